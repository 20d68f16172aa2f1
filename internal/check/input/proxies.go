package input

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/known"
	"github.com/lbsim/lbsim/internal/world"
)

// instanceOf returns the proxy that a workload runs, if it runs one.
func instanceOf(o manifest.Object) (proxies.Instance, bool) {
	if !makesPods(o) {
		return proxies.Instance{}, false
	}
	return proxies.Recognise(known.Proxies(), proxies.Workload{ID: world.ID(o), Template: Template(o)})
}

func isProxysKind(o manifest.Object) bool {
	_, read := kinds.Find(known.Kinds(), o.GroupVersionKind().GroupKind())
	return read
}

// noteProxyMentions notes the ConfigMaps and Secrets that a proxy's flags, or an object of its kinds, may name.
func (c *catalogue) noteProxyMentions(o manifest.Object) {
	if in, ok := instanceOf(o); ok {
		for _, a := range in.Arguments() {
			c.configured[path.Base(a.Value)] = true
		}
	} else if isProxysKind(o) {
		noteStrings(o.Object["spec"], c.configured)
	}
}

func noteStrings(value any, into map[string]bool) {
	switch v := value.(type) {
	case map[string]any:
		for _, inner := range v {
			noteStrings(inner, into)
		}
	case []any:
		for _, inner := range v {
			noteStrings(inner, into)
		}
	case string:
		into[path.Base(v)] = true
	}
}

func (c *catalogue) configuresProxy(name string) bool {
	return c.configured[name] || slices.ContainsFunc(known.Proxies(), func(p *proxies.Proxy) bool {
		return slices.Contains(p.ConfigMaps, name)
	})
}

// keepOf returns what the check needs of a setting's value.
func keepOf(s proxies.Setting, value string) string {
	switch {
	case s.Redact != nil && value != "":
		return s.Redact(value)
	case s.Keeps(), value == s.Default:
		return value
	}
	return keepPlain(value)
}

// redactProxyAnnotation reports false for a key that is meant for no proxy.
func redactProxyAnnotation(key, value string) (string, bool) {
	meant := false
	for _, p := range known.Proxies() {
		if s, listed := p.Lookup(proxies.Annotation|proxies.ServiceAnnotation|proxies.PodAnnotation, key); listed {
			return keepOf(s, value), true
		}
		_, prefixed := p.PrefixOf(key)
		meant = meant || prefixed
	}
	return keepPlain(value), meant
}

// streamEntry is how a proxy's ConfigMap names a Service's port.
var streamEntry = regexp.MustCompile(`^[a-z0-9-]+/[a-z0-9-]+:[a-zA-Z0-9:-]+$`)

func redactConfigMap(o manifest.Object, whole *corev1.ConfigMap) {
	kept := map[string]string{}
	for key, value := range whole.Data {
		kept[key] = keepPlain(value)
		if _, err := strconv.Atoi(key); err == nil && streamEntry.MatchString(value) {
			kept[key] = value
		}
		for _, p := range known.Proxies() {
			if s, listed := p.Lookup(proxies.ConfigMap, key); listed {
				kept[key] = keepOf(s, value)
				break
			}
		}
	}
	_ = unstructured.SetNestedStringMap(o.Object, kept, "data") // the top level is always a map
}

var programWord = regexp.MustCompile(`^[\w./-]+$`)

// keepProxy gives a redacted container what its proxy reads: the words before the flags, and the flags and variables in its table.
func keepProxy(in proxies.Instance, c *corev1.Container) {
	for _, word := range slices.Concat(in.Container.Command, in.Container.Args) {
		if word == "--" {
			continue
		} else if strings.HasPrefix(word, "-") || !programWord.MatchString(word) {
			break
		}
		c.Args = append(c.Args, word)
	}
	for _, a := range in.Arguments() {
		if s, listed := in.Proxy.Lookup(proxies.Flag, a.Name); listed && s.Effect != proxies.NoTraffic {
			c.Args = append(c.Args, "--"+a.Name+"="+keepOf(s, a.Value))
		}
	}
	for _, v := range in.Container.Env {
		if s, listed := in.Proxy.Lookup(proxies.Env, v.Name); listed && s.Effect != proxies.NoTraffic {
			value, given := in.Env(v.Name)
			if !given {
				value = Redacted
			}
			c.Env = append(c.Env, corev1.EnvVar{Name: v.Name, Value: keepOf(s, value)})
		}
	}
}
