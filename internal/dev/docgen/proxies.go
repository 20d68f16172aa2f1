package main

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/lbsim/lbsim/internal/kube/proxies"
)

// withSettings returns a proxy's page with a fresh table between its markers.
// Neighbouring rows that differ only in their keys share a line.
func withSettings(repository fs.FS, path string, p *proxies.Proxy) (string, error) {
	const begin, end = "<!-- settings -->\n", "<!-- /settings -->"
	page, err := fs.ReadFile(repository, path)
	if err != nil {
		return "", err
	}
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", fmt.Errorf("%s needs the lines %s and %s", path, strings.TrimSpace(begin), end)
	}
	effects := map[proxies.Effect]string{
		proxies.Modelled: "Modelled", proxies.NoTraffic: "No bearing on traffic", proxies.LeftOut: "Left out, with a note",
		proxies.NotModelled: "Not modelled",
	}
	var table strings.Builder
	table.WriteString(header("Setting", "In", "Meaning", "Default", "In lbsim"))
	var keys []string
	for i, s := range p.Settings {
		keys = append(keys, "`"+s.Key+"`")
		if i+1 < len(p.Settings) {
			if next := p.Settings[i+1]; next.In == s.In && next.Meaning == s.Meaning && next.Default == s.Default && next.Effect == s.Effect {
				continue
			}
		}
		table.WriteString(row(strings.Join(keys, ", "), s.In.String(), literal(s.Meaning), literal(s.Default), effects[s.Effect]))
		keys = nil
	}
	return before + begin + "\n" + table.String() + "\n" + end + after, nil
}
