package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

// document is the text between two separators.
type document struct {
	*reader
	origin
	text string
	// explained holds the lines whose fault is known, where more would be its symptoms.
	explained map[int]bool
	// repaired is set when the text was rewritten to get past a syntax error.
	repaired bool
}

// fault reports a problem on a line of the text.
func (d *document) fault(line int, message, fix string) {
	if !d.explained[line] {
		d.report(Problem{File: d.file, Line: d.lines.of(line), Message: message, Fix: fix})
	}
}

// cause reports a fault that accounts for whatever else is wrong on its line.
func (d *document) cause(line int, message, fix string) {
	d.fault(line, message, fix)
	if d.explained == nil {
		d.explained = map[int]bool{}
	}
	d.explained[line] = true
}

// shapeFault reports a problem with where things are, which a repair may have caused.
func (d *document) shapeFault(line int, message, fix string) {
	if !d.repaired {
		d.fault(line, message, fix)
	}
}

func (d *document) read() {
	before := len(d.problems)
	d.take(d.parse())
	if len(d.problems) > before && !d.repaired && !d.stopped && noBreakSpace.MatchString(d.text) {
		// Such text often parses, into something whose problems would only puzzle.
		symptoms := slices.Clone(d.problems[before:])
		d.problems, d.explained = d.problems[:before], nil
		if d.repair(strings.Split(d.text, "\n"), false); !d.repaired {
			d.problems = append(d.problems, symptoms...)
		}
	}
}

func (d *document) take(roots []*yaml.Node) {
	for _, root := range roots {
		if value, ok := d.value(root); ok && value != nil {
			d.object(root, value, schema.GroupVersionKind{})
		}
	}
}

func (d *document) parse() []*yaml.Node {
	if strings.Contains(d.text, "\nitems:\n") && strings.Count(d.text, "\n- ") > maxObjects {
		d.stop(tooMany(d.file)) // without the seconds that parsing it would take
		return nil
	}
	if short, ok := withoutSchemas(d.text); ok {
		if roots, err := parseYAML(short); err == nil {
			return roots
		}
	}
	var jsonError *syntaxError
	if trimmed := strings.TrimSpace(d.text); strings.HasPrefix(trimmed, "{") && !strings.HasPrefix(trimmed, "{{") {
		var roots []*yaml.Node
		if roots, jsonError = parseJSON(d.text); jsonError == nil {
			return roots
		}
	}
	roots, err := parseYAML(d.text)
	if err == nil {
		return roots
	}
	if strings.Contains(err.Error(), "exceeded max depth") {
		d.tooDeep(1)
		return nil
	}
	return d.explain(err, jsonError)
}

var errComplexKey = errors.New("a key must be text, not a map or a list")

func parseYAML(text string) (roots []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			keepBareTags(text, roots)
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		// This is how "name: {{ .Values.name }}" parses.
		if key := complexKey(&doc); key != nil {
			return nil, fmt.Errorf("line %d: %w", key.Line, errComplexKey)
		}
		roots = append(roots, doc.Content...)
	}
}

func complexKey(n *yaml.Node) *yaml.Node {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && resolved(child).Kind != yaml.ScalarNode {
			return child
		}
		if key := complexKey(child); key != nil {
			return key
		}
	}
	return nil
}

// object takes an object, or each item of a list. The items of a typed list,
// such as a ServiceList, may leave out the implied kind.
func (d *document) object(node *yaml.Node, value any, implied schema.GroupVersionKind) {
	content, ok := value.(map[string]any)
	if !ok {
		fix := "check that this is a manifest, and that nothing else was piped in with it"
		if _, isList := value.([]any); isList {
			fix = `separate the objects with "---" lines, or put them under "items" of an object of kind List`
		}
		d.shapeFault(node.Line, "expected a Kubernetes object, found "+describe(value), fix)
		return
	}
	o := Object{Unstructured: &unstructured.Unstructured{Object: content}, File: d.file, Line: d.lines.of(node.Line), Template: d.template}
	o.node, o.lines = node, d.lines
	if o.GetKind() == "" && o.GetAPIVersion() == "" && implied.Kind != "" {
		o.SetGroupVersionKind(implied)
	}
	if o.GetKind() == "" && d.Other != nil && d.Other(o) {
		return
	}
	if items, has := content["items"]; has && strings.HasSuffix(o.GetKind(), "List") {
		d.list(o, items)
		return
	}
	if d.Strict {
		d.lint(o, node, nil)
	}
	if !d.identified(o) {
		return
	}
	if !o.IsOwn() {
		d.checkFields(o)
		d.checkUnique(o)
	}
	if len(d.objects) == maxObjects {
		d.stop(tooMany(d.file))
	}
	d.objects = append(d.objects, o)
}

func (d *document) list(o Object, items any) {
	list, ok := items.([]any)
	if !ok && items != nil {
		d.shapeFault(o.line("items"), "items must be a list, but is "+describe(items), `begin each item with "- "`)
	}
	if len(d.objects)+len(list) > maxObjects {
		d.stop(tooMany(d.file))
	}
	implied := o.GroupVersionKind()
	implied.Kind = strings.TrimSuffix(implied.Kind, "List")
	_, itemsNode := child(o.node, "items")
	first := len(d.objects)
	for i, item := range list {
		if _, node := child(itemsNode, strconv.Itoa(i)); node != nil && item != nil && !d.stopped {
			d.object(node, item, implied)
		}
	}
	// The syntax of a large dump's pods would be a fifth of a check's memory. What is said of one is placed at its first line.
	const largeDump = 1000
	for i := first; i < len(d.objects) && len(list) > largeDump; i++ {
		if o := &d.objects[i]; o.GetKind() == "Pod" && o.Object["status"] != nil {
			o.node = &yaml.Node{Kind: yaml.MappingNode, Line: o.node.Line}
		}
	}
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func (d *document) checkUnique(o Object) {
	// Hooks come and go at different times, and often share a name.
	if _, isHook := o.GetAnnotations()["helm.sh/hook"]; !d.Strict || isHook || o.GetName() == "" {
		return
	}
	id := identity{kind: o.GroupVersionKind().GroupKind(), name: o.GetName()}
	if kinds.Of(o.GroupVersionKind()).Namespaced {
		id.namespace = cmp.Or(o.GetNamespace(), d.Namespace, "default")
	}
	if first, twice := d.defined[id]; twice {
		d.shapeFault(o.line(), fmt.Sprintf("duplicate object: %s %q is already defined at %s:%d",
			o.GetKind(), o.GetName(), first.File, first.Line),
			"remove or rename one of them; the later would replace the earlier")
		return
	}
	d.defined[id] = o
}
