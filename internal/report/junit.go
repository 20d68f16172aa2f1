package report

import (
	"encoding/xml"
	"io"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/support/prose"
)

// JUnit is a report in the XML that CI systems read.
type JUnit struct {
	XMLName xml.Name `xml:"testsuites"`
	JUnitTotals
	Suites []*JUnitSuite `xml:"testsuite"`
}

// JUnitTotals are the attributes that the report and each suite have.
type JUnitTotals struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     float64 `xml:"time,attr"`
}

// A JUnitSuite is a group of cases.
type JUnitSuite struct {
	JUnitTotals
	Cases []JUnitCase `xml:"testcase"`
}

// A JUnitCase is one test.
type JUnitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Status  Status        `xml:"status,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Time    float64       `xml:"time,attr"`
	Failure *JUnitMessage `xml:"failure"`
	Skipped *JUnitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

// A JUnitMessage says why a case failed or was skipped.
type JUnitMessage struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// Add puts a case in the last suite if that has the given name, and otherwise in a new one.
func (j *JUnit) Add(suite string, c JUnitCase) {
	if suite = prose.Guard(suite); len(j.Suites) == 0 || j.Suites[len(j.Suites)-1].Name != suite {
		j.Suites = append(j.Suites, &JUnitSuite{JUnitTotals: JUnitTotals{Name: suite}})
	}
	s := j.Suites[len(j.Suites)-1]
	c.Name, c.Class = prose.Guard(c.Name), prose.Guard(c.Class)
	for _, m := range []*JUnitMessage{c.Failure, c.Skipped} {
		if m != nil {
			m.Message = prose.Guard(m.Message)
		}
	}
	s.Cases = append(s.Cases, c)
	s.Time = seconds(time.Duration((s.Time + c.Time) * float64(time.Second)))
	for _, totals := range []*JUnitTotals{&j.JUnitTotals, &s.JUnitTotals} {
		totals.Tests++
		if c.Failure != nil {
			totals.Failures++
		} else if c.Skipped != nil {
			totals.Skipped++
		}
	}
}

// Write writes the document.
func (j *JUnit) Write(w io.Writer) error {
	text, err := xml.MarshalIndent(j, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+prose.Uncommand(string(text), "&#91;")+"\n")
	return err
}

func seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}

func writeJUnit(w io.Writer, all []*Result, took time.Duration) error {
	doc := &JUnit{JUnitTotals: JUnitTotals{Name: "lbsim", Time: seconds(took)}}
	for _, r := range all {
		c := JUnitCase{Name: r.Title(), Class: r.Feature, Status: r.Status, File: r.File, Line: r.Line, Time: seconds(r.Took())}
		switch r.Status {
		case Failed:
			step := r.Steps[r.Failure.Step]
			seen, _, _ := strings.Cut(r.Failure.Seen, "\n")
			c.Failure = &JUnitMessage{step.Keyword + step.Text + ": " + prose.Sentence(seen), Indent("", Palette(false).Explanation(r))}
		case Skipped:
			c.Skipped = &JUnitMessage{Message: r.Reason}
		case Passed:
			c.Output = console{}.remarks(r)
		}
		doc.Add(r.Feature, c)
	}
	return doc.Write(w)
}
