// Package load reads an Environment from a preset's name, a file or the manifests, and says all that is wrong with it.
package load

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

// Loaded is an Environment that has been checked. Its spec lies over its preset, and names its cloud.
type Loaded struct {
	environment.Environment
	Cloud cloud.Definition
	// Source is zero for a preset that was only named.
	Source manifest.Object
}

// Names returns what stands for an Environment without a file: each preset, and each cloud for its default cluster.
func Names(clouds []cloud.Definition) []string {
	return append(presetNames(clouds), cloudNames(clouds)...)
}

func presetNames(clouds []cloud.Definition) (names []string) {
	for _, c := range clouds {
		for _, p := range c.Environment.Presets {
			names = append(names, p.Name)
		}
	}
	return names
}

func cloudNames(clouds []cloud.Definition) (names []string) {
	for _, c := range clouds {
		names = append(names, c.Name)
	}
	return names
}

// Named returns the Environment that one of [Names] stands for.
func Named(name string, clouds []cloud.Definition) (*Loaded, bool) {
	for _, c := range clouds {
		preset, isPreset := c.Environment.Preset(name)
		if isPreset || c.Name == name {
			e := environment.New(name, environment.Spec{Preset: preset.Name, Cloud: c.Name}.Over(preset.Spec))
			return &Loaded{Environment: e, Cloud: c}, true
		}
	}
	return nil, false
}

// A Reader returns a file's content, and its name for messages.
type Reader func(path string) (name string, data []byte, err error)

// Find returns the Environment with one of [Names], or else the one in a file.
func Find(nameOrPath string, read Reader, clouds []cloud.Definition) (*Loaded, error) {
	if e, found := Named(nameOrPath, clouds); found {
		return e, nil
	}
	name, data, err := read(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) || err != nil && !strings.ContainsAny(nameOrPath, `./\`) {
		return nil, fmt.Errorf("there is no preset or file %q: %s", nameOrPath, choice(nameOrPath, Names(clouds)))
	} else if err != nil {
		return nil, err
	}
	return Parse(name, data, 0, clouds)
}

// Parse reads the one Environment in some text, which begins on a line of its file.
func Parse(name string, data []byte, firstLine int, clouds []cloud.Definition) (*Loaded, error) {
	objects, err := manifest.Options{Strict: true, FirstLine: firstLine}.Parse(name, data)
	if err != nil {
		return nil, err
	}
	e, err := Among(objects, clouds)
	if e == nil && err == nil {
		err = manifest.Problems{{File: name, Line: firstLine, Message: "there is no Environment here",
			Fix: fmt.Sprintf("one begins with apiVersion: %s and kind: %s; lbsim env show eks prints one",
				environment.APIVersion, environment.Kind)}}
	}
	return e, err
}

// Among returns the Environment that stands among some manifests, or nil if there is none.
func Among(objects []manifest.Object, clouds []cloud.Definition) (*Loaded, error) {
	own := slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool { return !o.IsOwn() })
	if len(own) == 0 {
		return nil, nil
	}
	e, problems := decode(own[0], clouds)
	for _, o := range own[1:] {
		problems = append(problems, manifest.Problem{File: o.File, Line: o.Line,
			Message: fmt.Sprintf("a second Environment; the first is at %s:%d", own[0].File, own[0].Line),
			Fix:     "keep each in a file of its own, and choose one with --env"})
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return e, nil
}

func decode(o manifest.Object, clouds []cloud.Definition) (*Loaded, manifest.Problems) {
	if o.GetAPIVersion() != environment.APIVersion || o.GetKind() != environment.Kind {
		return nil, manifest.Problems{{File: o.File, Line: o.Line, Message: fmt.Sprintf("lbsim has no %s in %s", o.GetKind(), o.GetAPIVersion()),
			Fix: fmt.Sprintf("write apiVersion: %s and kind: %s", environment.APIVersion, environment.Kind)}}
	}
	e, problems := manifest.Decode[environment.Environment](o)
	v := &validator{spec: e.Spec, source: o, problems: problems, undecoded: len(problems)}
	loaded := &Loaded{Environment: e, Source: o}
	loaded.Cloud = v.validate(clouds)
	loaded.Spec = v.spec
	slices.SortStableFunc(v.problems, func(a, b manifest.Problem) int { return cmp.Compare(a.Line, b.Line) })
	return loaded, v.problems
}

// Contradicts returns the problem, if any, with using e where these clouds were asked for.
func (e *Loaded) Contradicts(asked []cloud.Definition) error {
	if len(asked) == 1 && asked[0].Name == e.Cloud.Name {
		return nil
	}
	message := fmt.Sprintf("the Environment is on %s, and --cloud names %s", e.Cloud.Title, prose.List(cloudNames(asked)))
	const fix = "leave --cloud out"
	if e.Source.File == "" {
		return fmt.Errorf("%s\n  fix: %s", message, fix)
	}
	field := "cloud"
	if e.Spec.Preset != "" {
		field = "preset"
	}
	return manifest.Problems{{File: e.Source.File, Line: e.Source.LineOf("spec", field), Message: message, Fix: fix}}
}

// choice names the nearest of some names, or else all of them.
func choice(given string, names []string) string {
	if nearest, ok := suggest.Nearest(given, names); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(names) == 0 {
		return "remove it"
	}
	return "choose from " + strings.Join(names, ", ")
}
