package load

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

type validator struct {
	spec     environment.Spec
	source   manifest.Object
	problems manifest.Problems
	// undecoded counts the first problems, whose fields were left out. What follows from that is not said again.
	undecoded int
	// cloud is zero if the spec names none that exists.
	cloud cloud.Definition
}

// fault reports a problem with a field below spec.
func (v *validator) fault(field, message, fix string) {
	field = strings.TrimSuffix("spec."+field, ".")
	if slices.ContainsFunc(v.problems[:v.undecoded], func(p manifest.Problem) bool { return strings.HasPrefix(p.Message, field+" ") }) {
		return
	}
	v.problems = append(v.problems, manifest.Problem{
		File: v.source.File, Line: v.source.LineOfField(field), Message: field + ": " + message, Fix: fix,
	})
}

// validate lays the spec over its preset, and returns its cloud.
func (v *validator) validate(clouds []cloud.Definition) cloud.Definition {
	v.findCloud(clouds)
	v.checkChoices("", reflect.ValueOf(v.spec))
	v.checkControllers()
	v.checkNetwork()
	v.checkPools()
	v.checkApplications()
	for i, text := range v.spec.Ignore {
		if _, err := finding.ParseExemption(text); err != nil {
			v.fault(fmt.Sprintf("ignore[%d]", i), err.Error(), "")
		}
	}
	if v.cloud.Name == "" {
		return v.cloud
	}
	own := v.cloud.Environment
	v.checkZones()
	v.checkRoom()
	for _, name := range slices.Sorted(maps.Keys(v.spec.Quotas)) {
		if _, known := own.Defaults.Quotas[name]; !known {
			v.fault("quotas["+name+"]", fmt.Sprintf("%s has no quota %q", v.cloud.Title, name),
				choice(name, slices.Sorted(maps.Keys(own.Defaults.Quotas))))
		} else if v.spec.Quotas[name] < 0 {
			v.fault("quotas["+name+"]", "a quota cannot be negative", "give zero or more")
		}
	}
	if own.Check != nil {
		for _, f := range own.Check(own.Filled(v.spec)) {
			message, fix, _ := strings.Cut(f.Message, ": ")
			v.fault(f.Field, message, fix)
		}
	}
	return v.cloud
}

func (v *validator) findCloud(clouds []cloud.Definition) {
	s := v.spec
	byCloud, isCloud := Named(strings.ToLower(s.Cloud), clouds)
	byPreset, isPreset := Named(s.Preset, clouds)
	switch isCloud = isCloud && byCloud.Spec.Preset == ""; {
	case isCloud:
		v.cloud = byCloud.Cloud
	case s.Cloud != "":
		v.fault("cloud", fmt.Sprintf("there is no cloud %q", s.Cloud), choice(s.Cloud, cloudNames(clouds)))
	}
	switch isPreset = isPreset && byPreset.Spec.Preset != ""; {
	case s.Preset == "" && s.Cloud == "" && v.undecoded == 0:
		v.fault("", "it names no preset and no cloud", "add preset: with one of "+strings.Join(presetNames(clouds), ", "))
	case s.Preset == "":
	case !isPreset:
		v.fault("preset", fmt.Sprintf("there is no preset %q", s.Preset), choice(s.Preset, presetNames(clouds)))
		// The rest is most likely meant for the nearest one.
		nearest, _ := suggest.Nearest(s.Preset, presetNames(clouds))
		if near, ok := Named(nearest, clouds); ok && !isCloud {
			v.cloud = near.Cloud
		}
	case isCloud && byPreset.Cloud.Name != v.cloud.Name:
		v.fault("cloud", fmt.Sprintf("the preset %s is on %s, not %s", s.Preset, byPreset.Cloud.Title, v.cloud.Title), "remove cloud")
		v.cloud = byPreset.Cloud
	default:
		v.cloud, v.spec = byPreset.Cloud, s.Over(byPreset.Spec)
	}
	v.spec.Cloud = v.cloud.Name
}

// checkChoices holds each field to the choices that its tag gives the JSON Schema.
func (v *validator) checkChoices(path string, value reflect.Value) {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Slice:
		for i := range value.Len() {
			v.checkChoices(fmt.Sprintf("%s[%d]", path, i), value.Index(i))
		}
	case reflect.Struct:
		for field, inner := range value.Fields() {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" {
				continue
			}
			at, choices := strings.TrimPrefix(path+"."+name, "."), choicesOf(field)
			switch {
			case inner.IsZero() && options == "":
				v.fault(at, "it is missing", "add "+name+":")
			case len(choices) > 0 && !inner.IsZero() && !slices.Contains(choices, inner.String()):
				v.fault(at, fmt.Sprintf("it cannot be %q", inner.String()), choice(inner.String(), choices))
			default:
				v.checkChoices(at, inner)
			}
		}
	}
}

func choicesOf(field reflect.StructField) (choices []string) {
	for option := range strings.SplitSeq(field.Tag.Get("jsonschema"), ",") {
		if one, ok := strings.CutPrefix(option, "enum="); ok {
			choices = append(choices, one)
		}
	}
	return choices
}

// checkControllers refuses another cloud's controller, whose settings could have no effect.
func (v *validator) checkControllers() {
	if v.cloud.Name == "" {
		return
	}
	defaults := reflect.ValueOf(v.cloud.Environment.Defaults.Controllers)
	for field, stated := range reflect.ValueOf(v.spec.Controllers).Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !stated.IsZero() && defaults.FieldByIndex(field.Index).IsZero() {
			v.fault("controllers."+name, v.cloud.Title+" does not run this controller", "remove it")
		}
	}
}

func (v *validator) checkApplications() {
	v.checkUnique("applications", namesOf(v.spec.Applications, func(a environment.Application) string { return a.Name }))
	for i, app := range v.spec.Applications {
		at := fmt.Sprintf("applications[%d].", i)
		namespace, name, qualified := strings.Cut(app.Name, "/")
		if app.Name != "" && (len(validation.IsDNS1123Subdomain(namespace)) > 0 || qualified && len(validation.IsDNS1123Subdomain(name)) > 0) {
			v.fault(at+"name", fmt.Sprintf("%q is not a workload's name", app.Name), "write NAME or NAMESPACE/NAME, in lower case")
		}
		for _, path := range slices.Sorted(maps.Keys(app.Answers)) {
			if status := app.Answers[path]; !strings.HasPrefix(path, "/") || strings.Contains(path, "?") {
				v.fault(at+"answers["+path+"]", fmt.Sprintf("%q is not a path", path), "begin it with a slash, and leave out any query")
			} else if status < 200 || status > 599 {
				v.fault(at+"answers["+path+"]", fmt.Sprintf("%d is not an HTTP status", status), "give one from 200 to 599")
			}
		}
		for field, ports := range map[string][]int{"proxyProtocol": app.ProxyProtocol, "tls": app.TLS, "grpc": app.GRPC} {
			for j, port := range ports {
				if len(validation.IsValidPortNum(port)) > 0 {
					v.fault(fmt.Sprintf("%s%s[%d]", at, field, j), fmt.Sprintf("%d is not a port", port), "give the container's port, from 1 to 65535")
				}
			}
		}
	}
}

func namesOf[T any](items []T, name func(T) string) (names []string) {
	for _, item := range items {
		names = append(names, name(item))
	}
	return names
}

func (v *validator) checkUnique(list string, names []string) {
	seen := map[string]bool{}
	for i, name := range names {
		if seen[name] {
			v.fault(fmt.Sprintf("%s[%d].name", list, i), fmt.Sprintf("%q is there twice", name), "merge the two, or rename one")
		}
		seen[name] = name != ""
	}
}
