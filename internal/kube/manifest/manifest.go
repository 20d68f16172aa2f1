// Package manifest reads Kubernetes manifests as people have them, gives their
// values the meaning that kubectl does, and remembers the line of every field.
// It reports all that is wrong at once, each problem with its place and a fix.
package manifest

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// Limits on one call, far above what charts and cluster dumps need.
const (
	maxBytes    = 64 << 20
	maxObjects  = 50_000
	maxNesting  = 200
	maxAliased  = 500_000 // values that aliases expand to; 64 bytes of text count as one
	maxProblems = 200
)

// Options change what is accepted. The zero value accepts what kubectl apply does.
type Options struct {
	// Strict also refuses what kubectl would take and the author cannot have
	// meant: a duplicate key or object, curly quotes around a value, and a
	// template action left inside a string.
	Strict bool
	// AllowUnknownFields is kubectl's --validate=false.
	AllowUnknownFields bool
	// FirstLine is the line of its file on which the data begins, when it is
	// part of a larger one.
	FirstLine int
	// Namespace is where objects that name none will go ("default" if empty).
	// It serves only to tell duplicates: the objects are not changed.
	Namespace string
	// Custom are the kinds, beside the built-in ones, that a misspelt one may be taken for.
	Custom []kinds.Custom
	// Other, if not nil, is offered each document that has no kind, and reports whether it has taken it.
	Other func(Object) bool
	// OnFile, if not nil, is told each file that Load takes as input.
	OnFile func(path string)
	// Render, if not nil, is given each chart and kustomization that Load meets, and the objects of all the plain files.
	Render func(path string, kind Packaging, beside []Object) ([]Rendering, Problems)
}

// A Packaging is a way to generate manifests.
type Packaging string

// The packagings.
const (
	Chart         Packaging = "Helm chart"
	Kustomization Packaging = "kustomization"
)

// A Rendering is manifests that were generated from a file.
type Rendering struct {
	File, Text string
	// Line gives the line of File from which a line of Text comes, or the nearest.
	Line func(int) int
}

// Problem is one thing wrong with the input.
type Problem struct {
	File string
	// Line is zero when the problem is with the whole file.
	Line    int
	Message string
	// Fix may be empty. It is printed on one line, as File and Message are.
	Fix string
	// Example holds the lines, if any, that follow Fix.
	Example string
}

func (p Problem) String() string {
	text := p.File
	if p.Line > 0 {
		text += fmt.Sprint(":", p.Line)
	}
	text = prose.Guard(text + ": " + p.Message)
	if p.Fix != "" {
		text += "\n  fix: " + prose.Line(p.Fix)
	}
	for line := range strings.Lines(p.Example) {
		text += "\n    " + prose.Guard(strings.TrimSuffix(line, "\n"))
	}
	return text
}

// Problems is the type of every error that Parse and Load return.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Parse reads the objects in YAML or JSON, as kubectl apply would.
func Parse(name string, data []byte) ([]Object, error) { return Options{}.Parse(name, data) }

// Parse reads the objects in YAML or JSON, in their order, with lists opened.
// The name stands for the data in objects and problems.
func (o Options) Parse(name string, data []byte) ([]Object, error) {
	r := o.reader()
	r.read(name, data)
	return r.result()
}

// reader is the state of one call.
type reader struct {
	Options
	objects  []Object
	problems Problems
	bytes    int
	aliased  int
	stopped  bool // a limit was reached

	defined map[identity]Object
	fields  map[reflect.Type]map[string]reflect.Type
}

func (o Options) reader() *reader {
	return &reader{Options: o, defined: map[identity]Object{}, fields: map[reflect.Type]map[string]reflect.Type{}}
}

func (r *reader) report(p Problem) {
	if r.stopped {
		return
	}
	if len(r.problems) == maxProblems {
		r.stop(Problem{File: p.File, Line: p.Line, Message: fmt.Sprintf("stopped here, after %d problems", maxProblems)})
		return
	}
	r.problems = append(r.problems, p)
}

func (r *reader) stop(p Problem) {
	if !r.stopped {
		r.problems, r.stopped = append(r.problems, p), true
	}
}

func (r *reader) result() ([]Object, error) {
	if len(r.problems) > 0 {
		return nil, r.problems
	}
	return r.objects, nil
}

func (r *reader) read(name string, data []byte) { r.readFrom(name, data, nil) }

func (r *reader) readFrom(name string, data []byte, source *Rendering) {
	if r.bytes += len(data); r.bytes > maxBytes {
		r.stop(tooLarge(name))
		return
	}
	text, ok := r.text(name, data)
	if !ok {
		return
	}
	for _, d := range r.split(name, text, source) {
		if r.stopped {
			return
		}
		before := len(r.problems)
		d.read()
		slices.SortStableFunc(r.problems[before:], func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	}
}

func tooLarge(name string) Problem {
	return Problem{
		File:    name,
		Message: fmt.Sprintf("the input is over the size limit of %d MiB", maxBytes>>20),
		Fix:     "pass only the namespaces or charts that have load balancers",
	}
}

func tooMany(name string) Problem {
	return Problem{File: name, Message: fmt.Sprintf("the input is over the limit of %d objects", maxObjects), Fix: tooLarge(name).Fix}
}
