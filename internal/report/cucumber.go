package report

import (
	"io"
	"strings"
)

// The types below are Cucumber's JSON report (https://github.com/cucumber/cucumber-json-schema).

type cucumberHeading struct {
	ID          string        `json:"id"`
	Keyword     string        `json:"keyword"`
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Line        int           `json:"line"`
	Tags        []cucumberTag `json:"tags,omitempty"`
}

type cucumberTag struct {
	Name string `json:"name"`
	Line int    `json:"line"`
}

type cucumberFeature struct {
	URI string `json:"uri"`
	cucumberHeading
	Elements []cucumberElement `json:"elements"`
}

type cucumberElement struct {
	cucumberHeading
	Type  string         `json:"type"`
	Steps []cucumberStep `json:"steps"`
}

type cucumberStep struct {
	Keyword   string             `json:"keyword"`
	Name      string             `json:"name"`
	Line      int                `json:"line"`
	DocString *cucumberDocString `json:"doc_string,omitempty"`
	Rows      []cucumberRow      `json:"rows,omitempty"`
	Result    cucumberResult     `json:"result"`
}

type cucumberDocString struct {
	Value       string `json:"value"`
	ContentType string `json:"content_type"`
	Line        int    `json:"line"`
}

type cucumberRow struct {
	Cells []string `json:"cells"`
}

type cucumberResult struct {
	Status   Status `json:"status"`
	Error    string `json:"error_message,omitempty"`
	Duration int64  `json:"duration,omitempty"`
}

func cucumberID(name string) string { return strings.ReplaceAll(strings.ToLower(name), " ", "-") }

func writeCucumber(w io.Writer, all []*Result) error {
	features := []*cucumberFeature{}
	for _, r := range all {
		if len(features) == 0 || features[len(features)-1].URI != r.File {
			features = append(features, &cucumberFeature{
				URI: r.File, cucumberHeading: cucumberHeading{ID: cucumberID(r.Feature), Keyword: "Feature", Name: r.Feature, Line: r.FeatureLine},
			})
		}
		f := features[len(features)-1]
		f.Elements = append(f.Elements, cucumberElementOf(r))
	}
	return WriteJSON(w, features)
}

func cucumberElementOf(r *Result) cucumberElement {
	e := cucumberElement{Type: "scenario", cucumberHeading: cucumberHeading{
		ID: cucumberID(r.Feature + ";" + r.Title()), Keyword: "Scenario", Name: r.Title(),
		Description: strings.TrimSpace(console{}.remarks(r)), Line: r.Line,
	}}
	for _, tag := range r.Tags {
		e.Tags = append(e.Tags, cucumberTag{tag, r.Line})
	}
	for i, step := range r.Steps {
		s := cucumberStep{
			Keyword: step.Keyword,
			Name:    step.Text,
			Line:    step.Line,
			Result:  cucumberResult{Status: r.Outcomes[i].Status, Duration: r.Outcomes[i].Took.Nanoseconds()},
		}
		if step.DocString != nil {
			s.DocString = &cucumberDocString{HideKeys(step.DocString.Content), step.DocString.MediaType, step.DocString.Line}
		}
		for _, cells := range step.Table {
			s.Rows = append(s.Rows, cucumberRow{cells})
		}
		if s.Result.Status == Failed {
			s.Result.Error = Indent("", Palette(false).Explanation(r))
		}
		e.Steps = append(e.Steps, s)
	}
	return e
}
