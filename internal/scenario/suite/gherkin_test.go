package suite

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const sample = `Feature: Ports
  Background:
    Given a cluster with 3 nodes

  @web
  Scenario Outline: Port <port>
    When I apply:
      """yaml
      port: <port>
      """
    Examples:
      | port |
      | 80   |
      | 443  |
`

func TestEncodingsAndLineEndingsReadAlike(t *testing.T) {
	want, problems := parse("a.feature", []byte(sample))
	if len(problems) > 0 || len(want) != 2 || want[1].Line != 14 || want[1].Steps[1].DocString.Content != "port: 443" {
		t.Fatalf("got %+v, %v", want, problems)
	}
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, text := range map[string]string{
		"CRLF": crlf, "BOM": "\uFEFF" + sample, "UTF-16": utf16, "tabs": strings.ReplaceAll(sample, "  ", "\t"),
	} {
		got, problems := parse("a.feature", []byte(text))
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(Scenario{})); diff != "" || len(problems) > 0 {
			t.Errorf("%s: %v\n%s", name, problems, diff)
		}
	}
}

func TestTags(t *testing.T) {
	for expression, want := range map[string]bool{
		"": true, "@a": true, "a": true, "~@a": false, "@c,@b": true, "@a && @c": false, "@a,@c && ~@d": true,
	} {
		if filter, err := parseTags(expression); err != nil || filter.admits([]string{"@a", "@b"}) != want {
			t.Errorf("%q: want %v (%v)", expression, want, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("# language: fr\nFonctionnalité: a\nScénario: b\nSoit c\n| d |\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, problems := parse("a.feature", data)
		for _, p := range problems {
			if p.File == "" || p.Message == "" {
				t.Errorf("an empty problem: %+v", p)
			}
		}
	})
}
