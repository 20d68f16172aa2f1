package nginx

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/proxies"
)

const webhook = "validate.nginx.ingress.kubernetes.io"

// A fault is why the controller will not have an Ingress.
type fault struct {
	reason, fix string
	field       []string
	// lifted holds the settings under which it would, if there are any.
	lifted map[string]string
}

// admit follows CheckIngress in internal/ingress/controller.
func admit(in proxies.Instance, cluster *proxies.Cluster, o metav1.Object) error {
	ing, ok := o.(*networkingv1.Ingress)
	if !ok {
		return nil
	}
	c := newController(in, cluster)
	if c.flags["validating-webhook"] == "" || !c.takes(ing) {
		return nil
	}
	if f := cmp.Or(c.refusal(ing), c.overlap(ing)); f != nil {
		return proxies.Refuse(webhook, f.reason, f.fix, f.field...)
	}
	return nil
}

func (c *controller) refusal(object *networkingv1.Ingress) *fault {
	ing := &ingress{Ingress: object}
	ing.readRules()
	for _, r := range ing.rules {
		i, _ := strconv.Atoi(r.field[2])
		j, _ := strconv.Atoi(r.field[5])
		if kind := ptr.Deref(object.Spec.Rules[i].HTTP.Paths[j].PathType, ""); c.strictPaths() &&
			kind != networkingv1.PathTypeImplementationSpecific &&
			!strictPath.MatchString(r.path) {
			return &fault{
				reason: fmt.Sprintf("ingress contains invalid paths: path %s cannot be used with pathType %s", r.path, kind),
				fix:    "use pathType: ImplementationSpecific for a regular expression.", field: append(r.field, "path"),
				lifted: map[string]string{"strict-validate-path-type": "false"},
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(object.Annotations)) {
		if c.prefix() != prefix && strings.HasPrefix(key, prefix) {
			return &fault{
				reason: "this deployment has a custom annotation prefix defined",
				fix:    "begin the key with " + c.prefix() + ".",
				field:  finding.AnnotationField(key),
			}
		}
		if !c.allowsSnippets() && strings.HasSuffix(key, "-snippet") {
			return &fault{
				reason: key + " annotation cannot be used. Snippet directives are disabled by the Ingress administrator",
				fix: `do without it, or set allow-snippet-annotations to "true" and annotations-risk-level ` +
					`to Critical in ingress-nginx's ConfigMap.`,
				field: finding.AnnotationField(key), lifted: map[string]string{"allow-snippet-annotations": "true"},
			}
		}
	}
	return c.unreadable(object)
}

// unreadable returns what makes the controller pass over an Ingress that is already in the cluster.
func (c *controller) unreadable(ing *networkingv1.Ingress) *fault {
	if c.flags.on("disable-catch-all", false) && ing.Spec.DefaultBackend != nil {
		return &fault{
			reason: "this deployment is trying to create a catch-all ingress while DisableCatchAll flag is set to true",
			fix:    "remove spec.defaultBackend.", field: []string{"spec", "defaultBackend"},
		}
	}
	read := &ingress{Ingress: ing}
	read.readRules()
	for _, r := range read.rules {
		if c.flags.on("deep-inspect", true) && unsafeText.MatchString(r.path) {
			return &fault{reason: "invalid http path: invalid value found: " + r.path, fix: "choose another path.", field: append(r.field, "path")}
		}
	}
	for _, whole := range slices.Sorted(maps.Keys(ing.Annotations)) {
		key, ours := strings.CutPrefix(whole, c.prefix())
		if f := c.unreadableAnnotation(key, ing.Annotations[whole]); ours && f != nil {
			f.field = finding.AnnotationField(whole)
			return f
		}
	}
	return nil
}

func (c *controller) unreadableAnnotation(key, value string) *fault {
	for word := range strings.SplitSeq(c.global["annotation-value-word-blocklist"], ",") {
		if word = strings.TrimSpace(word); word != "" && strings.Contains(value, word) {
			return &fault{reason: fmt.Sprintf("%s annotation contains invalid word %s", c.prefix()+key, word), fix: "do without that word."}
		}
	}
	if risk := riskOf(key); risk > c.mostRisk() {
		level := []string{"Low", "Medium", "High", "Critical"}[risk]
		return &fault{
			reason: fmt.Sprintf("annotation %s is too risky for environment", c.prefix()+key),
			lifted: map[string]string{"annotations-risk-level": level},
			fix:    "do without it, or set annotations-risk-level to " + level + " in ingress-nginx's ConfigMap.",
		}
	}
	// The parser of redirects is the only one here that does not fall back on a default.
	strict := []string{"permanent-redirect", "permanent-redirect-code", "temporal-redirect", "temporal-redirect-code", "from-to-www-redirect"}
	if want := expected(key, value); c.validates() && value != "" && want != "" && slices.Contains(strict, key) {
		return &fault{
			reason: fmt.Sprintf("annotation %s contains invalid value", c.prefix()+key), fix: "make it " + want + ".",
			lifted: map[string]string{"enable-annotation-validation": "false"},
		}
	}
	return nil
}

// overlap follows checkOverlap. A canary has no location of its own, so it meets nothing there, and nothing meets it.
func (c *controller) overlap(object *networkingv1.Ingress) *fault {
	marked := func(ing *networkingv1.Ingress) bool { return ing.Annotations[c.prefix()+"canary"] != "" }
	ing := &ingress{Ingress: object}
	ing.readRules()
	for _, other := range c.cluster.Ingresses {
		if marked(object) || marked(other) || other.Namespace == object.Namespace && other.Name == object.Name {
			continue
		}
		for _, r := range ing.rules {
			if r.backend.Service != nil && declares(other, r.host, r.path) && c.takes(other) {
				return &fault{
					reason: fmt.Sprintf("host %q and path %q is already defined in ingress %s/%s",
						cmp.Or(r.host, "_"), r.path, other.Namespace, other.Name),
					fix: "remove one of the two rules, or make one Ingress a canary.", field: r.field,
				}
			}
		}
	}
	return nil
}

func declares(ing *networkingv1.Ingress, host, path string) bool {
	return slices.ContainsFunc(ing.Spec.Rules, func(r networkingv1.IngressRule) bool {
		return r.Host == host && r.HTTP != nil && slices.ContainsFunc(r.HTTP.Paths, func(p networkingv1.HTTPIngressPath) bool {
			return cmp.Or(p.Path, "/") == path && p.Backend.Service != nil
		})
	})
}
