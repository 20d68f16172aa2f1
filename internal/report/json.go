package report

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/lbsim/lbsim/internal/support/prose"
)

// WriteJSON writes an indented document. Its values are exact, and escaped where a terminal or a CI runner would obey them.
func WriteJSON(w io.Writer, doc any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(doc); err != nil {
		return err
	}
	// The encoder leaves the C1 controls as they are, and among them are a newline and an escape.
	escaped := c1Controls.ReplaceAllStringFunc(text.String(), func(s string) string { return fmt.Sprintf(`\u%04x`, []rune(s)[0]) })
	_, err := io.WriteString(w, prose.Uncommand(escaped, `\u005b`))
	return err
}

var c1Controls = regexp.MustCompile(`[\x{7f}-\x{9f}]`)
