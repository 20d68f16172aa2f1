package manifest

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

// fieldChecker compares an object with its Go type. A decoder would stop at
// the first value of the wrong type, and would not know its line.
type fieldChecker struct {
	*document
	object Object
	root   reflect.Type
	// prune has check take out of its value whatever does not fit.
	prune bool
}

// place is a field: its steps for LineOf, and its name as the API writes it.
type place struct {
	steps []string
	name  string
}

func (p place) field(name string) place {
	return place{append(slices.Clip(p.steps), name), strings.TrimPrefix(p.name+"."+name, ".")}
}

func (p place) item(key string) place {
	return place{append(slices.Clip(p.steps), key), p.name + "[" + key + "]"}
}

func (d *document) checkFields(o Object) {
	c := fieldChecker{document: d, object: o, root: kinds.Of(o.GroupVersionKind()).Type}
	if custom, declared := kinds.Find(d.Custom, o.GroupVersionKind().GroupKind()); declared && custom.Type != nil {
		c.root = custom.Type
	}
	if c.root == nil {
		c.root = reflect.TypeFor[metav1.PartialObjectMetadata]()
		c.check(place{}.field("metadata"), o.Object["metadata"], reflect.TypeFor[metav1.ObjectMeta]())
		return
	}
	c.check(place{}, o.Object, c.root)
}

// check returns the value, or nil if it does not fit.
func (c fieldChecker) check(at place, value any, t reflect.Type) any {
	if value == nil || c.stopped {
		return nil
	}
	if t = bare(t); reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		c.checkOwnFormat(at, value, t)
		return value
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return c.checkText(at, value, t)
	}
	switch v := value.(type) {
	case map[string]any:
		if t.Kind() == reflect.Struct || t.Kind() == reflect.Map {
			c.checkMap(at, v, t)
			return v
		}
	case []any:
		if t.Kind() == reflect.Slice && !isBytes(t) {
			for i, item := range v {
				if fitted := c.check(at.item(strconv.Itoa(i)), item, t.Elem()); c.prune {
					v[i] = fitted
				}
			}
			return v
		}
	default:
		if fits(value, t) {
			return value
		}
	}
	c.wrongType(at, value, t)
	return nil
}

func bare(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func isBytes(t reflect.Type) bool { return t == reflect.TypeFor[[]byte]() }

func fits(scalar any, t reflect.Type) bool {
	switch v := scalar.(type) {
	case string:
		if isBytes(t) {
			_, err := base64.StdEncoding.DecodeString(v)
			return err == nil
		}
		return t.Kind() == reflect.String
	case bool:
		return t.Kind() == reflect.Bool
	case int64:
		return reflect.Zero(t).CanInt() && !t.OverflowInt(v) || t.Kind() == reflect.Float64
	}
	return t.Kind() == reflect.Float64
}

func (c fieldChecker) checkMap(at place, content map[string]any, t reflect.Type) {
	for _, key := range slices.Sorted(maps.Keys(content)) {
		var fitted any
		if t.Kind() == reflect.Map {
			fitted = c.check(at.item(key), content[key], t.Elem())
		} else if fieldType, known := c.fieldsOf(t)[key]; known {
			fitted = c.check(at.field(key), content[key], fieldType)
		} else if !c.AllowUnknownFields && !c.stopped {
			c.shapeFault(c.object.line(at.field(key).steps...),
				fmt.Sprintf("unknown field %q in %s", at.field(key).name, c.object.GetKind()), c.placeFor(at, key, t))
		}
		if c.prune && fitted == nil {
			delete(content, key)
		} else if c.prune {
			content[key] = fitted
		}
	}
}

// fieldsOf lists a struct's fields by their JSON names.
func (r *reader) fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields, known := r.fields[t]
	if known || t.Kind() != reflect.Struct {
		return fields
	}
	fields = map[string]reflect.Type{}
	for f := range t.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name == "" && f.Anonymous {
			maps.Copy(fields, r.fieldsOf(bare(f.Type)))
		} else if name != "" && name != "-" {
			fields[name] = f.Type
		}
	}
	r.fields[t] = fields
	return fields
}

// placeFor guesses whether an unknown field is misspelt or wrongly indented.
func (c fieldChecker) placeFor(at place, key string, parent reflect.Type) string {
	if c.object.GetKind() == "Ingress" {
		switch key {
		case "serviceName", "servicePort":
			return "that is the v1beta1 form; write service: {name: NAME, port: {number: PORT}}"
		case "backend":
			if at.name == "spec" {
				return `write "defaultBackend"`
			}
		}
	}
	if name, ok := suggest.Nearest(key, slices.Collect(maps.Keys(c.fieldsOf(parent)))); ok {
		return fmt.Sprintf("did you mean %q?", name)
	}
	if home, ok := c.homeOf(key, at, parent); ok {
		return fmt.Sprintf("move it to %s, and check the indentation", home)
	}
	if home, ok := c.homeOf(key, place{}, c.root); ok {
		return fmt.Sprintf("move it to %s, and check the indentation", home)
	}
	if c.object.IsOwn() {
		return "choose from " + strings.Join(slices.Sorted(maps.Keys(c.fieldsOf(parent))), ", ")
	}
	return "remove it, or check its indentation; kubectl explain lists the fields"
}

// homeOf finds the shallowest field so called, a few levels below a place.
func (c fieldChecker) homeOf(key string, from place, t reflect.Type) (string, bool) {
	const deepest = 5
	level := map[string]reflect.Type{from.name: t}
	for range deepest {
		next := map[string]reflect.Type{}
		for _, parent := range slices.Sorted(maps.Keys(level)) {
			for name, fieldType := range c.fieldsOf(level[parent]) {
				path := place{name: parent}.field(name).name
				if name == key {
					return path, true
				}
				if fieldType.Kind() == reflect.Slice {
					path, fieldType = path+"[]", fieldType.Elem()
				}
				if name != "status" && name != "managedFields" && name != "ownerReferences" {
					next[path] = bare(fieldType)
				}
			}
		}
		level = next
	}
	return "", false
}

// checkOwnFormat checks a type that decodes itself, such as a quantity or a port.
func (c fieldChecker) checkOwnFormat(at place, value any, t reflect.Type) {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, reflect.New(t).Interface())
	}
	switch {
	case err == nil:
	case t.Name() == "IntOrString":
		c.fault(c.object.line(at.steps...), fmt.Sprintf("%s must be a whole number or a name, but is %s", at.name, describe(value)),
			"give one number, or one name in quotes")
	default:
		c.fault(c.object.line(at.steps...), fmt.Sprintf("%s is not a valid %s: %v", at.name, t.Name(), err), "")
	}
}

func (c fieldChecker) wrongType(at place, value any, t reflect.Type) {
	line, node := c.object.find(at.steps)
	written := "VALUE"
	if node != nil && node.Value != "" && len(node.Value) < 80 && c.object.GetKind() != "Secret" {
		written = node.Value
	}
	report, wanted, fix := c.fault, "", ""
	_, isMap := value.(map[string]any)
	_, isList := value.([]any)
	switch key := at.steps[len(at.steps)-1]; {
	case isBytes(t):
		c.fault(line, at.name+" is not valid base64", "encode it, or put plain text under stringData")
		return
	case t.Kind() == reflect.String && key == "matchLabels":
		wanted, fix = "text", "a Service's selector is the labels themselves, without matchLabels"
	case t.Kind() == reflect.String && (isMap || isList):
		wanted, fix = "text", "if it is meant as JSON, put it in single quotes; otherwise check the indentation"
		report = c.shapeFault
	case t.Kind() == reflect.String:
		wanted, fix = "text", fmt.Sprintf("put it in quotes: %q", written)
	case t.Kind() == reflect.Bool:
		wanted, fix = "a boolean", "write true or false, without quotes"
	case t.Kind() == reflect.Slice:
		report, wanted, fix = c.shapeFault, "a list", `begin each item with "- "`
	case t.Kind() == reflect.Map || t.Kind() == reflect.Struct:
		report, wanted, fix = c.shapeFault, "a map", `write "key: value" lines below it, with a space after each colon and no "- "`
		if t.Name() == "ServiceBackendPort" {
			fix = "write port: {number: PORT} or port: {name: NAME}"
		}
	default:
		wanted, fix = fmt.Sprintf("a whole number of %d bits", t.Bits()), "write only its digits, without quotes"
	}
	report(line, fmt.Sprintf("%s must be %s, but is %s", at.name, wanted, describe(value)), fix)
}
