package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lbsim/lbsim/internal/behaviour"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// A DiffReport is what lbsim diff found.
type DiffReport struct {
	Strict bool
	Seed   uint64
	Ignore []finding.Exemption
	Clouds []*Comparison
}

// A Comparison is the diff on one cloud.
type Comparison struct {
	Cloud, Title string
	// Compared counts the different requests that both sides got.
	Compared int
	// Differences has new exposure first.
	Differences []Difference
	// Untested is what is the same on both sides and could not be run, or differs beyond what lbsim can send.
	Untested []Untested
	// Assumed is what was made up on either side, in sentences.
	Assumed []string
	// Asked is false if neither side has a front door.
	Asked bool
}

// A Difference is the requests that end differently for one cause, with one as its example.
type Difference struct {
	Cloud   string          `json:"cloud"`
	Code    finding.Code    `json:"code"`
	Topic   behaviour.Topic `json:"topic,omitempty"`
	Client  string          `json:"client"`
	Request string          `json:"request"`
	Before  string          `json:"before"`
	After   string          `json:"after"`
	Cause   string          `json:"cause"`
	// File and Line are those of the setting responsible, or of the rule. Side is "old" or "new".
	File string `json:"file"`
	Line int    `json:"line"`
	Side string `json:"side"`
	// Objects are the front doors that it touches, and Requests counts the requests.
	Objects  []string `json:"objects"`
	Requests int      `json:"requests"`
	Ignored  bool     `json:"ignored,omitempty"`
	// Grave is true if an internal load balancer becomes public.
	Grave bool `json:"-"`

	rank int
	used []finding.Exemption
}

// Failed reports whether there is a difference that is not accepted or, if strict, something untested.
func (r *DiffReport) Failed() bool {
	return slices.ContainsFunc(r.Clouds, func(c *Comparison) bool { return c.failed(r.Strict) })
}

func (c *Comparison) failed(strict bool) bool {
	return slices.ContainsFunc(c.Differences, func(d Difference) bool { return !d.Ignored }) || strict && len(c.Untested) > 0
}

// IdleIgnores returns the exemptions that cover no difference.
func (r *DiffReport) IdleIgnores() []finding.Exemption {
	return slices.DeleteFunc(slices.Clone(r.Ignore), func(e finding.Exemption) bool {
		// One for what is not modelled also accepts what is untested.
		return e.Code == finding.NotModelled || slices.ContainsFunc(r.Clouds, func(c *Comparison) bool {
			return slices.ContainsFunc(c.Differences, func(d Difference) bool { return slices.Contains(d.used, e) })
		})
	})
}

// Report words the differences as findings, for the formats that check has too. Each that is not accepted fails it.
func (r *DiffReport) Report() *Report {
	report := &Report{Strict: true, Seed: r.Seed, Diff: r}
	for _, c := range r.Clouds {
		o := &Outcome{Cloud: c.Cloud, Title: c.Title, Asked: c.Asked, Untested: c.Untested, Failed: c.failed(r.Strict)}
		for _, u := range c.Untested {
			if r.Strict {
				o.Open = append(o.Open, u.Object)
			}
		}
		for _, d := range c.Differences {
			o.Findings = append(o.Findings, d.finding())
		}
		report.Clouds = append(report.Clouds, o)
	}
	return report
}

func (d Difference) finding() finding.Finding {
	f := finding.Finding{
		Cloud: d.Cloud, Severity: finding.Warning, Code: d.Code, Topic: string(d.Topic), Object: d.Objects[0], File: d.File, Line: d.Line,
		Message: d.Cause, Ignored: d.Ignored, Fix: fmt.Sprintf("undo that, or accept it with --ignore %s:%s.",
			d.Code, cmp.Or(string(d.Topic), d.Objects[0])),
	}
	if d.Grave {
		f.Severity = finding.Error
	}
	if d.Request != "" {
		f.Example = &finding.Example{Client: d.Client, Request: d.Request, Before: d.Before, After: d.After}
	}
	if others := d.Objects[1:]; len(others) > 0 {
		f.Message += " The same goes for " + prose.List(others) + "."
	}
	return f
}
