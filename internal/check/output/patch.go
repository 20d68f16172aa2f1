package output

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/manifest/patch"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// writePatch writes the verified edits as a unified diff. Those that no file can take go above it as comments, which git apply
// passes over.
func writePatch(w io.Writer, r *check.Report, _ report.Palette) error {
	text, byHand := patchOf(r)
	var lines []string
	for _, m := range byHand {
		why := "cannot be changed safely as text"
		if m.Before.Rendered() {
			why = "is rendered, so change its values, its template or its overlay"
		} else if m.Before.File == manifest.Stdin {
			why = "is not a file"
		}
		lines = append(lines, prose.Line(fmt.Sprintf("# %s:%d %s. The verified edits, and the fields that bear on traffic after them:",
			m.Before.File, m.Before.Line, why)))
		for _, line := range append(editLines(m.Edits), printableLines(m.Shown)...) {
			lines = append(lines, "#   "+strings.TrimPrefix(line, "# "))
		}
	}
	_, err := io.WriteString(w, report.Indent("", lines)+text)
	return err
}

func patchOf(r *check.Report) (text string, byHand []check.Mend) {
	var files []string
	mends := map[string][]check.Mend{}
	for _, m := range r.Mends {
		if file := m.Before.File; m.Before.Rendered() || file == manifest.Stdin {
			byHand = append(byHand, m)
		} else if mends[file] = append(mends[file], m); !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	for _, file := range files {
		if diff, err := patchFile(file, mends[file]); err == nil {
			text += diff
		} else {
			byHand = append(byHand, mends[file]...)
		}
	}
	return text, byHand
}

func patchFile(file string, mends []check.Mend) (string, error) {
	// A pipe cannot be read twice.
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return "", patch.ErrUnsafe
	}
	data, err := manifest.ReadFile(file)
	if err != nil {
		return "", err
	}
	changes := make([]patch.Change, len(mends))
	for i, m := range mends {
		if changes[i].After = m.After; m.Before.Unstructured != nil {
			changes[i].Before = m.Before.Object
		}
	}
	after, err := patch.Text(string(data), changes)
	if err != nil {
		return "", err
	}
	name := filepath.ToSlash(relative(file))
	return udiff.ToUnified(label("a/"+name), label("b/"+name), string(data), udiff.Lines(string(data), after), udiff.DefaultContextLines)
}

// relative returns the path from the working folder, without links, which git does not follow.
func relative(file string) string {
	here, _ := os.Getwd()
	resolve := func(path string) string {
		if !filepath.IsAbs(path) {
			path = filepath.Join(here, path)
		}
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return target
		}
		return path
	}
	if path, err := filepath.Rel(resolve(here), resolve(file)); err == nil {
		return path
	}
	return file
}

// label writes a name as git does: in quotes if it has a special character, and with a tab after it if it has a space.
func label(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		return strings.ReplaceAll(strconv.Quote(name), `\x1b`, `\033`)
	} else if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// editLines words edits as YAML comments.
func editLines(edits []finding.Edit) (lines []string) {
	for _, e := range edits {
		path, _ := e.Path.MarshalText()
		switch {
		case e.Remove:
			lines = append(lines, fmt.Sprintf("# in %s, remove %s", e.Object, path))
		case len(e.Path) == 0:
			lines = append(lines, "# add "+e.Object)
		default:
			lines = append(lines, fmt.Sprintf("# in %s, set %s to %s", e.Object, path, e.Value))
		}
		lines[len(lines)-1] = prose.Line(lines[len(lines)-1])
	}
	return lines
}

func printableLines(text string) []string {
	return strings.Split(strings.TrimSuffix(prose.Printable(text), "\n"), "\n")
}
