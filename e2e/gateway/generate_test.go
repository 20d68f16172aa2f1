package gateway

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// A generator makes values from the real CRD's schema, so it knows nothing of lbsim's. They are as JSON gives them.
type generator struct{ *rand.Rand }

type shape = apiextensionsv1.JSONSchemaProps

var words = append(
	strings.Fields(`a b web web.example.com *.example.com * *.* Upper_Case a..b 10.0.0.1 ::1 example.com/x Service Secret Gateway
	gateway.networking.k8s.io HTTP HTTPS TLS TCP UDP IPAddress Hostname NamedAddress System / /a /a/ a/b //a /a/./b /a/../b /a/.. /a/.
	/a%2fb /a%2Fb /a#b /a?b /%zz
	1s 0s 10m 1h30m 1.5s 1d https://a.example.com http://*.example.com:8080 spiffe://example.com/a pkg.Service Do 1st`),
	"", "a b", strings.Repeat("a", 64), strings.Repeat("a", 254), strings.Repeat("a", 1025), strings.Repeat("a.", 127)+"a/b")

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

// value is nearly always one that the schema's simple rules take.
func (g generator) value(s *shape, odd bool) any {
	switch {
	case odd && g.oneIn(12):
		return pick[any](g, "text", int64(1), true, []any{}, map[string]any{})
	case len(s.Enum) > 0 && !odd:
		var value any
		check(json.Unmarshal(pick(g, s.Enum...).Raw, &value))
		if number, is := value.(float64); is {
			return int64(number)
		}
		return value
	case s.Type == "string":
		return g.text(s, odd)
	case s.Type == "integer" && odd:
		return int64(pick(g, ptr.Deref(s.Minimum, 0), ptr.Deref(s.Maximum, 1000))) + pick[int64](g, -1, 0, 1)
	case s.Type == "integer":
		return pick[int64](g, 1, 80, 100)
	case s.Type == "boolean":
		return g.oneIn(2)
	case s.Type == "array":
		size := 1 + g.Int64N(2)
		if odd {
			size = min(pick(g, 0, ptr.Deref(s.MaxItems, 3), ptr.Deref(s.MaxItems, 3)+1), 70)
		}
		items := []any{}
		for range size {
			items = append(items, g.value(s.Items.Schema, false))
		}
		return items
	}
	content := map[string]any{}
	for i := 0; s.AdditionalProperties != nil && i < map[bool]int{false: 1, true: 20}[odd]; i++ {
		content[pick(g, words...)] = g.value(s.AdditionalProperties.Schema, false)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if slices.Contains(s.Required, name) || g.oneIn(len(s.Properties)) {
			content[name] = g.value(new(s.Properties[name]), false)
		}
	}
	return content
}

func (g generator) text(s *shape, odd bool) string {
	pattern := regexp.MustCompile(s.Pattern)
	for range 200 {
		word := pick(g, words...)
		if size := int64(len(word)); odd || pattern.MatchString(word) && size >= ptr.Deref(s.MinLength, 0) &&
			size <= ptr.Deref(s.MaxLength, 99) {
			return word
		}
	}
	return "a"
}

// change returns a value with one part added, repeated, replaced or taken out.
func (g generator) change(s *shape, value any) any {
	switch v := value.(type) {
	case []any:
		if s.Items == nil || len(v) == 0 || g.oneIn(12) {
			break
		}
		i := g.IntN(len(v))
		if g.oneIn(6) {
			v, i = append(v, runtime.DeepCopyJSONValue(v[i])), len(v)
			if g.oneIn(2) {
				return v
			}
		}
		v[i] = g.change(s.Items.Schema, v[i])
		return v
	case map[string]any:
		names := slices.Sorted(maps.Keys(s.Properties))
		if len(names) == 0 || g.oneIn(20) {
			break
		}
		// Most of the rules lie deep in what is there already.
		name := pick(g, names...)
		for try := 0; try < 3 && (v[name] == nil || s.Properties[name].Type == "string" && g.oneIn(2)); try++ {
			name = pick(g, names...)
		}
		if v[name] != nil && g.oneIn(10) {
			delete(v, name)
		} else {
			v[name] = g.change(new(s.Properties[name]), v[name])
		}
		return v
	}
	return g.value(s, g.oneIn(3))
}
