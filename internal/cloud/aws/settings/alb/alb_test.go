package alb

import (
	"maps"
	"strings"
	"testing"
)

func TestPairs(t *testing.T) {
	for text, want := range map[string]map[string]string{
		"":                  {},
		" a = 1 , b=x=y":    {"a": "1", "b": "x=y"},
		`methods=GET\,POST`: {"methods": "GET,POST"},
		"a=1,":              {"a": "1,"},
		"a=1,b":             nil,
		"=1":                nil,
	} {
		got, err := Annotations{string(Tags): text}.Pairs(Tags)
		if (err != nil) != (want == nil) || !maps.Equal(got, want) {
			t.Errorf("%q: %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestACertificatesWildcardCoversOneLabel(t *testing.T) {
	for host, want := range map[string]bool{"a.example.com": true, "*.example.com": true, "a.b.example.com": false, "example.com": false} {
		if Covers("*.example.com", host) != want {
			t.Errorf("%s: want %v", host, want)
		}
	}
}

func TestRedactionHidesSecretsAndKeepsWhatDiffers(t *testing.T) {
	for key, template := range map[Key]string{
		Tags:             "token=SECRET",
		LoginOIDC:        `{"issuer": "https://id.example.com/SECRET", "clientSecret": "SECRET", "secretName": "oidc"}`,
		LoginCognito:     `{"userPoolClientID": "SECRET"`,
		Conditions + "a": `[{"field": "http-header", "httpHeaderConfig": {"httpHeaderName": "X-Token", "values": ["SECRET"]}}]`,
		Actions + "a":    `{"type": "fixed-response", "fixedResponseConfig": {"statusCode": "200", "messageBody": "SECRET"}}`,
	} {
		for _, row := range Table() {
			if !row.Matches(string(key)) {
				continue
			}
			one, other := row.Redact(strings.ReplaceAll(template, "SECRET", "hunter2")),
				row.Redact(strings.ReplaceAll(template, "SECRET", "hunter3"))
			if strings.Contains(one, "hunter") || one == other {
				t.Errorf("%s: %s and %s", key, one, other)
			}
		}
	}
}
