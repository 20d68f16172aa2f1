package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/report/html"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/safefile"
)

// destinations keeps what a command writes apart from what it reads, and each report from the others.
type destinations struct {
	inputs []fs.FileInfo
	// taken holds the files that have been claimed. "" is standard output.
	taken []string
}

// protect marks the file at a path as an input, by whichever name or link it is reached.
func (d *destinations) protect(path string) {
	if info, err := os.Stat(path); err == nil {
		d.protectFile(info)
	}
}

func (d *destinations) protectAll(paths []string) {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		d.protect(path)
	}
}

func (d *destinations) protectFile(info fs.FileInfo) {
	if info.Mode().IsRegular() {
		d.inputs = append(d.inputs, info)
	}
}

// claimFormat reads NAME[:FILE] and claims the file, which is "" for standard output.
func (d *destinations) claimFormat(spec string) (name, file string, err error) {
	name, file, toFile := strings.Cut(spec, ":")
	switch {
	case toFile && file == "":
		return "", "", fmt.Errorf("--format %s names no file after the colon", prose.Line(spec))
	case d.isTaken(file):
		return "", "", fmt.Errorf("two formats would write to the same place: give one a file of its own, as in --format %s:report.txt",
			prose.Line(name))
	}
	return name, file, d.claim("--format "+spec, file)
}

// claim finds out before any work is done whether a flag's file can be written.
func (d *destinations) claim(flag, file string) error {
	if d.isTaken(file) {
		return fmt.Errorf("%s would write to the same place as another report: give each a file of its own", prose.Line(flag))
	}
	if d.taken = append(d.taken, file); file == "" {
		return nil
	}
	if err := d.spare(flag, file); err != nil {
		return err
	}
	return safefile.Check(file)
}

func (d *destinations) isTaken(file string) bool {
	return file != os.DevNull && slices.ContainsFunc(d.taken, func(other string) bool {
		return other == file || other != "" && file != "" && safefile.Same(other, file)
	})
}

// spare refuses a file that is an input. It also refuses other manifests, which may have come through a pipe.
func (d *destinations) spare(flag, file string) error {
	info, err := os.Stat(file)
	isInput := err == nil && slices.ContainsFunc(d.inputs, func(input fs.FileInfo) bool { return os.SameFile(input, info) })
	switch {
	case isInput && strings.HasSuffix(file, ".feature"):
		return fmt.Errorf("%s would overwrite a feature file: name another file", prose.Line(flag))
	case !safefile.IsStream(file) && manifest.HeldBy(file):
		return fmt.Errorf("%s would overwrite a manifest: name another file", prose.Line(flag))
	case isInput:
		return fmt.Errorf("%s would overwrite an input: name another file", prose.Line(flag))
	}
	return nil
}

// claimFolder makes a folder, and looks at the files in it that end in suffix, which may be replaced.
func (d *destinations) claimFolder(flag, dir, suffix string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("cannot make the folder for %s: %s", flag, prose.Line(err.Error()))
	}
	entries, _ := os.ReadDir(dir) // a folder may be writable and not readable
	for _, entry := range entries {
		if file := filepath.Join(dir, entry.Name()); strings.HasSuffix(file, suffix) {
			if err := d.spare(fmt.Sprintf("--%s, with %s,", flag, file), file); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *destinations) claimArtifacts(dir string) error {
	if dir == "" {
		return nil
	}
	if err := d.claimFolder("artifacts", dir, ".pcapng"); err != nil {
		return err
	}
	page := filepath.Join(dir, html.FileName)
	return d.claim("--artifacts, with "+page+",", page)
}
