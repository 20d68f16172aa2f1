package proxies

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/provider"
)

// A Setting is one row of a proxy's table. From the table come its manual page, the findings about
// settings that are unknown or not modelled, and what lbsim check keeps of the manifests.
type Setting struct {
	// In is one place or several. An annotation's Key follows one of the proxy's Prefixes, and a flag's has no dashes.
	In Place
	// Key may hold a "*" for each part that varies. A flag's and a variable's are compared in any case.
	Key              string
	Meaning, Default string
	Effect           Effect
	// Explains holds, for one that is NotModelled, the errors that lbsim may see only because it leaves the setting out.
	Explains []finding.Code
	// Plain keeps its value in lbsim check although it is not Modelled, for the translator to read. It must hold no secret.
	Plain bool
	// Redact, if not nil, returns what lbsim check keeps of its value, whatever its Effect.
	Redact func(string) string
}

// A Place is where a setting is written.
type Place uint8

// The places.
const (
	Flag Place = 1 << iota
	Env
	ConfigMap
	// Annotation is on a front door, and ServiceAnnotation on a Service behind one.
	Annotation
	ServiceAnnotation
	PodAnnotation
	// Field is in a custom kind. Such a row is only for the manual.
	Field
)

// String is for the manual.
func (p Place) String() string {
	var names []string
	for i, name := range []string{"flag", "variable", "ConfigMap", "annotation", "Service annotation", "pod annotation", "field"} {
		if p&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// An Effect is how far lbsim follows a setting.
type Effect uint8

// The effects.
const (
	Modelled    Effect = iota
	NoTraffic          // it has no bearing on traffic
	LeftOut            // it changes something other than where a single request goes, and gets a note
	NotModelled        // it makes the results that it touches inconclusive
)

// Rows returns one for each of some keys, which are parted by white space.
func Rows(in Place, effect Effect, meaning, keys string, explains ...finding.Code) (rows []Setting) {
	for key := range strings.FieldsSeq(keys) {
		rows = append(rows, Setting{In: in, Key: key, Meaning: meaning, Effect: effect, Explains: explains})
	}
	return rows
}

// Lookup returns the first row for a key in a place. An annotation's key is given whole.
func (p *Proxy) Lookup(in Place, key string) (Setting, bool) {
	anyCase := in&(Flag|Env) != 0
	if anyCase {
		key = strings.ToLower(key)
	} else if in&(Annotation|ServiceAnnotation|PodAnnotation) != 0 {
		prefix, meant := p.PrefixOf(key)
		if key = key[len(prefix):]; !meant {
			return Setting{}, false
		}
	}
	for _, s := range p.Settings {
		if s.In&in != 0 && (anyCase && fits(strings.ToLower(s.Key), key) || fits(s.Key, key)) {
			return s, true
		}
	}
	return Setting{}, false
}

func fits(pattern, key string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == key
	}
	matched, _ := path.Match(pattern, key)
	return matched
}

// PrefixOf returns the one of its Prefixes that an annotation has.
func (p *Proxy) PrefixOf(key string) (string, bool) {
	for _, prefix := range p.Prefixes {
		if strings.HasPrefix(key, prefix) {
			return prefix, true
		}
	}
	return "", false
}

// Keeps reports whether lbsim check needs a setting's value.
func (s Setting) Keeps() bool { return s.Effect == Modelled || s.Plain }

// review returns what the table has to say of one setting. Shown is its key as the user wrote it.
func (p *Proxy) review(in Place, key, shown, value string, field []string) []finding.Finding {
	s, known := p.Lookup(in, key)
	switch _, meant := p.PrefixOf(key); {
	case !known && (in == ConfigMap || meant):
		return []finding.Finding{p.unknown(in, key, field)}
	case !known || value == "" || value == "false" && s.Default != "true" || value == s.Default:
	case s.Effect == NotModelled:
		f := finding.Warn(finding.NotModelled, field, fmt.Sprintf("With %s set, %s does something that lbsim does not model.", shown, p.Name),
			"try what it changes on a real cluster; these results leave it out.")
		f.Explains = s.Explains
		return []finding.Finding{f}
	case s.Effect == LeftOut:
		return []finding.Finding{{Severity: finding.Note, Code: finding.Assumed, Field: field, Fix: finding.NothingToFix,
			Message: fmt.Sprintf("The setting %s is left out. It does not change which Service a request goes to.", shown)}}
	}
	return nil
}

func (p *Proxy) unknown(in Place, key string, field []string) finding.Finding {
	prefix, _ := p.PrefixOf(key)
	var keys []string
	for _, s := range p.Settings {
		if s.In&in != 0 {
			keys = append(keys, s.Key)
		} else if s.Key == key[len(prefix):] {
			return finding.Warn(finding.AnnotationIgnored, field,
				fmt.Sprintf("The setting %s has no effect here: %s reads it only as: %s.", key, p.Name, s.In),
				"move it there, or remove it.")
		}
	}
	fix := "check its spelling against the proxy's page in lbsim's manual, or remove it."
	if nearest, near := suggest.Nearest(key[len(prefix):], keys); near {
		fix = "did you mean " + prefix + nearest + "?"
	}
	return finding.Warn(finding.AnnotationUnknown, field,
		fmt.Sprintf("The setting %s is not one that %s knows, so it does nothing.", key, p.Name), fix)
}

// ReviewAnnotations returns the table's findings about those of an object.
func (p *Proxy) ReviewAnnotations(in Place, annotations map[string]string) (found []finding.Finding) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if _, meant := p.PrefixOf(key); meant {
			found = append(found, p.review(in, key, key, annotations[key], finding.AnnotationField(key))...)
		}
	}
	return found
}

// Review returns all the findings about its own objects.
func (r *Running) Review() []Finding {
	found, p := slices.Clone(r.Findings), r.Proxy
	add := func(about provider.Object, all []finding.Finding) {
		for _, f := range all {
			found = append(found, Finding{about, f})
		}
	}
	for _, a := range r.Arguments() {
		add(r.ID, p.review(Flag, a.Name, "--"+a.Name, a.Value, r.ContainerField("args")))
	}
	for _, v := range r.Container.Env {
		add(r.ID, p.review(Env, v.Name, v.Name, cmp.Or(v.Value, "set"), r.ContainerField("env")))
	}
	for _, key := range slices.Sorted(maps.Keys(r.Template.Annotations)) {
		if _, known := p.Lookup(PodAnnotation, key); known {
			add(r.ID, p.review(PodAnnotation, key, key, r.Template.Annotations[key], r.PodField(finding.AnnotationField(key)...)))
		}
	}
	if m := r.ConfigMap; m != nil {
		for _, key := range slices.Sorted(maps.Keys(m.Data)) {
			add(provider.ObjectOf("configmap", m), p.review(ConfigMap, key, key, m.Data[key], []string{"data", key}))
		}
	}
	return found
}

// Ranges reads addresses and ranges that are parted by commas. Its error quotes the first that is neither.
func Ranges(list string) (ranges []netip.Prefix, err error) {
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if a, err := netip.ParseAddr(item); err == nil {
			ranges = append(ranges, netip.PrefixFrom(a, a.BitLen()))
		} else if p, err := netip.ParsePrefix(item); err == nil {
			ranges = append(ranges, p.Masked())
		} else {
			return nil, fmt.Errorf("%q is not an address or a range", item)
		}
	}
	return ranges, nil
}

// Everyone holds every IPv4 address.
func Everyone() []netip.Prefix { return []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0)} }

var rangeLike = regexp.MustCompile(`^[\s\d.:/xXa-fA-F]*$`)

// RedactRanges keeps of a list what is an address or a range, or a slip for one.
func RedactRanges(list string) string {
	items := strings.Split(list, ",")
	for i, item := range items {
		if !rangeLike.MatchString(item) {
			items[i] = "redacted"
		}
	}
	return strings.Join(items, ",")
}
