package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/annotation"
)

// withAnnotations returns a cloud's page with a fresh table between its markers.
func withAnnotations(repository fs.FS, path string, c cloud.Definition) (string, error) {
	const begin, end = "<!-- annotations -->\n", "<!-- /annotations -->"
	page, err := fs.ReadFile(repository, path)
	if err != nil {
		return "", err
	}
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", fmt.Errorf("%s needs the lines %s and %s", path, strings.TrimSpace(begin), end)
	}
	effects := map[annotation.Effect]string{
		annotation.Modelled:    "Modelled",
		annotation.Partly:      "Partly modelled",
		annotation.NoTraffic:   "No bearing on traffic",
		annotation.NotModelled: "Not modelled",
		annotation.Ignored:     "Ignored, as on the cloud",
		annotation.Status:      "Written by the controller",
	}
	var table strings.Builder
	table.WriteString(header("Annotation", "On", "Meaning", "Default", "In lbsim"))
	for _, a := range c.Annotations {
		table.WriteString(row("`"+a.Key+"`", cmp.Or(a.Kind, "service"), literal(a.Meaning), literal(a.Default), effects[a.Effect]))
	}
	return before + begin + "\n" + table.String() + "\n" + end + after, nil
}
