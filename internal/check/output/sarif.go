package output

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/report"
)

// The parts of OASIS's Static Analysis Results Interchange Format 2.1.0 that code scanning reads.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name           string      `json:"name"`
				InformationURI string      `json:"informationUri"`
				Rules          []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifRule struct {
		ID               finding.Code `json:"id"`
		ShortDescription sarifText    `json:"shortDescription"`
		FullDescription  sarifText    `json:"fullDescription"`
		Help             sarifHelp    `json:"help"`
		HelpURI          string       `json:"helpUri"`
	}
	sarifHelp struct {
		Text     string `json:"text"`
		Markdown string `json:"markdown"`
	}
	sarifResult struct {
		RuleID       finding.Code      `json:"ruleId"`
		RuleIndex    int               `json:"ruleIndex"`
		Level        finding.Severity  `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
		Properties   map[string]string `json:"properties"`
	}
	sarifLocation struct {
		Physical *sarifPlace `json:"physicalLocation,omitempty"`
		Logical  []sarifName `json:"logicalLocations"`
	}
	sarifPlace struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	}
	sarifName struct {
		Name string `json:"fullyQualifiedName"`
	}
)

func writeSARIF(w io.Writer, r *check.Report, _ report.Palette) error {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.InformationURI, driver.Rules = "lbsim", "https://github.com/lbsim/lbsim", []sarifRule{}
	repeats := map[string]int{}
	for _, o := range r.Clouds {
		for _, f := range slices.Concat(o.Findings, untestedAsFindings(r, o)) {
			// Code scanning would open an alert for each, suppressed or not.
			if f.Ignored || f.Code == finding.Assumed {
				continue
			}
			if e := f.Example; e != nil {
				f.Message += fmt.Sprintf(" %s, from %s. Before: %s. After: %s.", e.Request, e.Client, e.Before, e.After)
			}
			rule := ruleFor(f.Code)
			if !slices.Contains(driver.Rules, rule) {
				driver.Rules = append(driver.Rules, rule)
			}
			// The message is left out of the fingerprint, because it holds addresses that an edit elsewhere can move.
			key := fmt.Sprint(f.Cloud, " ", f.Code, " ", f.Object)
			repeats[key]++
			result := sarifResult{
				RuleID: f.Code, RuleIndex: slices.Index(driver.Rules, rule), Level: f.Severity,
				Message:      sarifText{fmt.Sprintf("%s on %s: %s\nFix: %s", f.Object, o.Title, f.Message, f.Fix)},
				Locations:    []sarifLocation{{placeOf(f), []sarifName{{f.Object}}}},
				Fingerprints: map[string]string{"lbsim/v1": fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, key, repeats[key])))},
				Properties:   map[string]string{"cloud": f.Cloud},
			}
			run.Results = append(run.Results, result)
		}
	}
	return report.WriteJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

const manual = "https://github.com/lbsim/lbsim/blob/main/docs/"

var manualLink = regexp.MustCompile(`\[([^]]*)\]\(([^)]*)\)`)

func ruleFor(code finding.Code) sarifRule {
	entry, page := finding.Entry{
		Cause: "The front door got no request that should succeed.", Fix: "Test it on a real cluster.",
	}, "check.md#nothing-passes-untested"
	if i := slices.Index(finding.Codes(), code); i >= 0 {
		entry, page = finding.Catalogue()[i], "findings.md#"+string(code)
	}
	help := entry.Cause + "\n\nFix: " + entry.Fix
	return sarifRule{
		ID: code, ShortDescription: sarifText{strings.ReplaceAll(string(code), "-", " ")},
		FullDescription: sarifText{manualLink.ReplaceAllString(entry.Cause, "$1")},
		Help:            sarifHelp{manualLink.ReplaceAllString(help, "$1"), manualLink.ReplaceAllString(help, "[$1]("+manual+"$2)")},
		HelpURI:         manual + page,
	}
}

// untestedAsFindings puts untested front doors under a rule of their own, since code scanning shows only results.
func untestedAsFindings(r *check.Report, o *check.Outcome) (findings []finding.Finding) {
	for _, gap := range Gaps(o) {
		if !gap.Untested {
			continue
		}
		f := finding.Finding{
			Cloud: o.Cloud, Severity: finding.Warning, Code: "untested", Object: gap.Object, File: gap.File, Line: gap.Line,
			Message: "It was " + gap.String() + ".", Fix: "test it on a real cluster.", Ignored: !gap.Open && r.Diff == nil,
		}
		if r.Strict && gap.Open {
			f.Severity = finding.Error
		}
		findings = append(findings, f)
	}
	return findings
}

func placeOf(f finding.Finding) *sarifPlace {
	if f.File == "" {
		return nil
	}
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(f.File))}
	if f.File == manifest.Stdin {
		uri.Path = "stdin"
	} else if filepath.IsAbs(f.File) {
		uri.Scheme = "file"
	}
	place := &sarifPlace{}
	place.Artifact.URI, place.Region.StartLine = uri.String(), max(f.Line, 1)
	return place
}
