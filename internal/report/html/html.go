// Package html writes the results of a run or a check as one HTML page
// that needs no network and no other file.
package html

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/report/recording"
	"github.com/lbsim/lbsim/internal/scenario/suite"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/safefile"
)

// FileName is the report's name among the artifacts.
const FileName = "report.html"

// detailBudget is the size past which entries lose their drawings and timelines. Failures come first, so they lose theirs last.
const detailBudget = 12 << 20

var (
	//go:embed assets/*.html
	templates embed.FS
	//go:embed assets/report.css
	style string
	//go:embed assets/report.js
	script string
)

// A Report is what one command found.
type Report struct {
	// Command is "run", "check" or "diff".
	Command     string
	Seed        uint64
	Interrupted bool
	Entries     []Entry
}

// An Entry is one scenario, or the check, on one cloud.
type Entry struct {
	Name, Cloud string
	// Place is its file and line, and Feature its feature's name.
	Place, Feature string
	Status         report.Status
	// Verdict is what a failed step saw, or why the scenario was skipped.
	Verdict string
	// Gaps says which front doors a check left untested or inconclusive, a sentence for each.
	Gaps     []string
	Steps    []Step
	Findings []finding.Finding
	// Path is that of the packet that shows the failure.
	Path            []recording.Hop
	Replay, Capture string
	Recording       *recording.Recording
}

// A Step is a line of a scenario and how it ended.
type Step struct {
	suite.Step
	Status report.Status
}

// Entries returns an entry for each result of a run.
func Entries(results []*report.Result) (entries []Entry) {
	for _, r := range results {
		e := Entry{
			Name: r.Name, Cloud: strings.TrimSuffix(r.Cloud+", "+r.Cluster, ", "), Place: fmt.Sprintf("%s:%d", r.File, r.Line), Feature: r.Feature,
			Status: r.Status, Verdict: prose.Sentence(r.Reason), Findings: r.Unmodelled,
			Replay: r.Replay(), Capture: r.Capture, Recording: r.Recording,
		}
		for i, outcome := range r.Outcomes {
			e.Steps = append(e.Steps, Step{r.Steps[i], outcome.Status})
		}
		if f := r.Failure; f != nil {
			if e.Verdict, e.Findings = prose.Sentence(f.Seen), f.Findings; f.Path != nil {
				e.Path = recording.Hops(f.Path)
			}
		}
		entries = append(entries, e)
	}
	return entries
}

// Write puts the report into a folder, whole or not at all.
func (r Report) Write(dir string) error {
	html, err := r.render(detailBudget)
	if err != nil {
		return fmt.Errorf("cannot make %s: %w", FileName, err)
	}
	return safefile.Write(filepath.Join(dir, FileName), html)
}

type page struct {
	Report
	Tally  map[string]int
	Clouds []string
	Policy string
	Style  template.CSS
	Script template.JS
}

// A card is an entry with its place on the page.
type card struct {
	Entry
	Number      int
	Open, Brief bool
}

func (r Report) render(budget int) ([]byte, error) {
	t, err := template.New("").Funcs(functions()).ParseFS(templates, "assets/*.html")
	if err != nil {
		return nil, err
	}
	p := page{Report: r, Tally: map[string]int{}, Style: template.CSS(style), Script: template.JS(script)}
	p.Policy = fmt.Sprintf("default-src 'none'; style-src '%s'; script-src '%s'; base-uri 'none'; form-action 'none'",
		digest(style), digest(script))
	for _, e := range r.Entries {
		if p.Tally[string(e.Status)]++; !slices.Contains(p.Clouds, e.Cloud) {
			p.Clouds = append(p.Clouds, e.Cloud)
		}
	}
	slices.Sort(p.Clouds)
	order := []report.Status{report.Failed, report.Passed, report.Skipped}
	entries := slices.SortedStableFunc(slices.Values(r.Entries), func(a, b Entry) int {
		return slices.Index(order, a.Status) - slices.Index(order, b.Status)
	})

	var html bytes.Buffer
	if err := t.ExecuteTemplate(&html, "top", p); err != nil {
		return nil, err
	}
	for i, e := range entries {
		open := i == 0 && (e.Status == report.Failed || len(e.Gaps) > 0 || len(entries) == 1)
		c := card{Entry: e, Number: i + 1, Open: open, Brief: html.Len() > budget}
		if err := t.ExecuteTemplate(&html, "entry", c); err != nil {
			return nil, err
		}
	}
	err = t.ExecuteTemplate(&html, "bottom", p)
	return html.Bytes(), err
}

// digest lets the page's own style and script run, and no other.
func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// Label is the status in a word. A check that has gaps was not skipped as a whole.
func (c card) Label() string {
	if c.Status == report.Skipped && len(c.Gaps) > 0 {
		return "incomplete"
	}
	return string(c.Status)
}

// Codes lists, once each, the codes of the entry's errors and warnings.
func (c card) Codes() (codes []finding.Finding) {
	const most = 3
	for _, f := range c.Findings {
		if f.Severity != finding.Note && !f.Ignored && len(codes) < most &&
			!slices.ContainsFunc(codes, func(other finding.Finding) bool { return other.Code == f.Code }) {
			codes = append(codes, f)
		}
	}
	return codes
}

// A sceneView is a scene within its card.
type sceneView struct {
	recording.Scene
	Open bool
}

// Scenes returns the scenes without the findings that the card has already shown, and opens the one that says most.
func (c card) Scenes() (views []sceneView) {
	best := 0
	for i, s := range c.Recording.Scenes {
		s.Findings = slices.DeleteFunc(slices.Clone(s.Findings), func(f finding.Finding) bool {
			return slices.ContainsFunc(c.Findings, func(shown finding.Finding) bool {
				return shown.Object == f.Object && shown.Message == f.Message
			})
		})
		views = append(views, sceneView{Scene: s})
		if views[best].Tone != recording.Bad && s.Tone != recording.Plain || s.Tone == recording.Bad && c.Status == report.Failed {
			best = i
		}
	}
	if len(views) > 0 {
		views[best].Open = true
	}
	return views
}

// OwnWay returns the way that shows the failure, unless a scene shows it already.
func (c card) OwnWay() []recording.Hop {
	if c.Recording != nil && !c.Brief {
		for _, s := range c.Recording.Scenes {
			if slices.ContainsFunc(s.Paths, func(w recording.Path) bool { return slices.Equal(w.Hops, c.Path) }) {
				return nil
			}
		}
	}
	return c.Path
}

// Events is shorter for an entry that did not fail.
func (c card) Events() []recording.Event {
	const mostIfPassed = 80
	if c.Status == report.Failed {
		return c.Recording.Events
	}
	return recording.Shorten(c.Recording.Events, mostIfPassed)
}

func functions() template.FuncMap {
	return template.FuncMap{
		"text": text, "instant": prose.Instant, "count": prose.Count, "drawing": newDrawing, "chart": newChart,
		"table": func(rows [][]string) string { return strings.Join(prose.Table(rows), "\n") },
		"add":   func(a, b int) int { return a + b }, "consequences": consequences,
		"follows": func(all []finding.Finding, f finding.Finding) bool {
			return f.Follows != "" && slices.ContainsFunc(all, func(cause finding.Finding) bool {
				return cause.Follows == "" && cause.Key() == f.Follows
			})
		},
	}
}

func consequences(all []finding.Finding, cause finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(all), func(f finding.Finding) bool { return f.Follows != cause.Key() })
}

// text readies words that came from a user or a cloud: reports are shared more widely than manifests.
func text(s string) string {
	const longest = 4000
	return clip(prose.Printable(report.HideKeys(s)), longest)
}

func clip(s string, most int) string {
	if runes := []rune(s); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return s
}

// clipName cuts the middle out, since a workload's pods differ only at the end.
func clipName(s string, most int) string {
	if runes := []rune(s); len(runes) > most {
		head := (most - 1) / 2
		return string(runes[:head]) + "…" + string(runes[len(runes)-(most-1-head):])
	}
	return s
}
