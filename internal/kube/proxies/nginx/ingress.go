package nginx

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
)

// An ingress is one that the controller takes.
type ingress struct {
	*networkingv1.Ingress
	// own holds its annotations without their prefix, and values those over the ConfigMap's settings.
	own, values values
	rules       []*rule
	// dropped is true if the controller passes over it, and denied if it answers all its requests with 503.
	dropped, denied bool
	allow, deny     []netip.Prefix
	findings        []finding.Finding
}

// A rule is one path of an Ingress, or its default backend.
type rule struct {
	of         *ingress
	host, path string
	exact      bool
	backend    *networkingv1.IngressBackend
	field      []string
	// location serves it, or serves what it asks for in another rule's name. It is nil if there is none.
	location *location
}

func (ing *ingress) canary() bool { return ing.own.on("canary", false) }

func (ing *ingress) say(severity finding.Severity, code finding.Code, field []string, message, fix string) {
	f := finding.Finding{Severity: severity, Code: code, Field: field, Message: message, Fix: fix}
	if !slices.ContainsFunc(ing.findings, func(old finding.Finding) bool { return old.Message == message }) {
		ing.findings = append(ing.findings, f)
	}
}

func (c *controller) prefix() string {
	if custom := c.flags["annotations-prefix"]; custom != "" {
		return custom + "/"
	}
	return prefix
}

func (c *controller) field(key string) []string { return finding.AnnotationField(c.prefix() + key) }

func (c *controller) watches(name string) bool {
	if only := c.flags["watch-namespace"]; only != "" && only != name {
		return false
	}
	if selector, err := labels.Parse(c.flags["watch-namespace-selector"]); err == nil && !selector.Empty() {
		set := labels.Set{corev1.LabelMetadataName: name}
		if namespace := c.cluster.Namespace(name); namespace != nil {
			maps.Copy(set, namespace.Labels)
		}
		return selector.Matches(set)
	}
	return true
}

// takes follows GetIngressClass in internal/ingress/controller/store.
func (c *controller) takes(ing *networkingv1.Ingress) bool {
	if !c.watches(ing.Namespace) {
		return false
	}
	own := cmp.Or(c.flags["ingress-class"], defaultClass)
	if named := c.cluster.ClassName(ing); named != "" {
		class := c.cluster.Class(named)
		return class != nil && (class.Spec.Controller == cmp.Or(c.flags["controller-class"], defaultController) ||
			named == own && c.flags.on("ingress-class-by-name", false))
	}
	if class, annotated := ing.Annotations[frontdoor.ClassAnnotation]; annotated {
		return class == own
	}
	return c.flags.on("watch-ingress-without-class", false)
}

// readIngresses puts the oldest first, and of two that are as old the one whose name sorts last.
func (c *controller) readIngresses() {
	for _, ing := range c.cluster.Ingresses {
		if c.takes(ing) {
			c.ingresses = append(c.ingresses, c.read(ing))
		} else {
			c.decline(ing)
		}
	}
	slices.Reverse(c.ingresses)
	slices.SortStableFunc(c.ingresses, func(a, b *ingress) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
}

// inherited are the annotations that the ConfigMap has a default for.
var inherited = []string{
	"ssl-redirect", "force-ssl-redirect", "preserve-trailing-slash", "use-port-in-redirects", "proxy-body-size", "proxy-buffer-size",
	"proxy-connect-timeout", "proxy-read-timeout", "proxy-next-upstream", "proxy-next-upstream-tries", "service-upstream",
}

func (c *controller) read(object *networkingv1.Ingress) *ingress {
	ing := &ingress{Ingress: object, own: values{}, values: values{}}
	for _, whole := range slices.Sorted(maps.Keys(object.Annotations)) {
		key, ours := strings.CutPrefix(whole, c.prefix())
		value := object.Annotations[whole]
		if !ours || value == "" {
			continue
		}
		freeText := strings.HasSuffix(key, "-redirect") && !strings.Contains(key, "ssl") || key == "rewrite-target" || key == "app-root"
		if want := expected(key, value); want == "" || freeText && !c.validates() {
			ing.own[key] = value
		} else {
			ing.say(finding.Warning, finding.AnnotationIgnored, c.field(key),
				fmt.Sprintf("%s has no effect: ingress-nginx cannot use the value %q.", whole, value), "make it "+want+".")
		}
	}
	for _, key := range inherited {
		ing.values[key] = c.global[key]
	}
	maps.Copy(ing.values, ing.own)
	if fault := c.unreadable(object); fault != nil {
		ing.dropped = true
		ing.say(finding.Error, finding.ProvisioningFailed, fault.field,
			"ingress-nginx passes over the whole Ingress, and only logs why: "+fault.reason+".", fault.fix)
	}
	ing.allow = c.list(ing, "whitelist-source-range", "allowlist-source-range", "whitelist-source-range")
	ing.deny = c.list(ing, "denylist-source-range", "denylist-source-range")
	if len(ing.allow)+len(ing.deny) == 0 {
		// A location's own lists replace those of the http block.
		ing.deny = c.ranges("block-cidrs", nil)
	}
	ing.readRules()
	return ing
}

// list reads the first of some annotations that is there, or else a setting.
func (c *controller) list(ing *ingress, setting string, keys ...string) []netip.Prefix {
	for _, key := range keys {
		if ing.own[key] == "" {
			continue
		}
		ranges, err := proxies.Ranges(ing.own[key])
		if err != nil {
			ing.denied = true
			ing.say(finding.Error, finding.ErrorResponse, c.field(key),
				fmt.Sprintf("In %s, %v. ingress-nginx then answers every request for the Ingress with 503.", c.prefix()+key, err),
				"write ranges such as 198.51.100.0/24, with commas between them and none at the end.")
		}
		return ranges
	}
	return c.ranges(setting, nil)
}

func (ing *ingress) readRules() {
	for i, r := range ing.Spec.Rules {
		for j := 0; r.HTTP != nil && j < len(r.HTTP.Paths); j++ {
			p := &r.HTTP.Paths[j]
			// SetDefaultNGINXPathType in internal/k8s makes ImplementationSpecific a Prefix.
			ing.rules = append(ing.rules, &rule{
				of: ing, host: r.Host, path: cmp.Or(p.Path, "/"), exact: ptr.Deref(p.PathType, "") == networkingv1.PathTypeExact, backend: &p.Backend,
				field: []string{"spec", "rules", strconv.Itoa(i), "http", "paths", strconv.Itoa(j)},
			})
		}
	}
}

// usesRegex is true of a rule that turns every path of its host into a regular expression.
func (r *rule) usesRegex() bool {
	target := r.of.own["rewrite-target"]
	return r.of.own.on("use-regex", false) || target != "" && target != r.path
}
