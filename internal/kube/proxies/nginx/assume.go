package nginx

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/provider"
)

// assume installs it for the first class that names it and that none of its instances is for. What the Ingresses
// need of its settings is taken to be so, since their authors would have noticed otherwise.
func assume(cluster *proxies.Cluster) (a proxies.Assumption, needed bool) {
	var instances []*controller
	for _, in := range cluster.Instances {
		if in.Proxy.Name == name {
			instances = append(instances, newController(in, cluster))
		}
	}
	charted := asCharted(cluster)
	a.Settings = charted.global
	charted.flags = charted.global
	for _, ing := range cluster.Ingresses {
		class, owner, named := classOf(cluster, ing)
		if !named || slices.ContainsFunc(instances, func(c *controller) bool { return c.takes(ing) || c.isMeantFor(class) }) {
			continue
		}
		if !needed {
			needed, a.For = true, ing
			if class != defaultClass {
				a.Settings["ingress-class"], a.Settings["controller-class"] = class, owner
			} else if owner != defaultController {
				a.Settings["controller-class"] = owner
			}
			a.What = fmt.Sprintf(`Class %q is served by ingress-nginx, as its chart installs it in namespace %q, behind a public load balancer.`,
				class, name)
		}
		if class != cmp.Or(a.Settings["ingress-class"], defaultClass) && owner != cmp.Or(a.Settings["controller-class"], defaultController) {
			continue
		}
		for f := charted.refusal(ing); f != nil && f.lifted != nil; f = charted.refusal(ing) {
			maps.Copy(a.Settings, f.lifted)
		}
		read := charted.read(ing)
		if read.own.on("ssl-passthrough", false) {
			a.Settings["enable-ssl-passthrough"] = "true"
		}
		// Lists need the client's address, and an expression with no host takes the health check's path.
		takesProbes := slices.ContainsFunc(read.rules, func(r *rule) bool { return r.host == "" && r.usesRegex() })
		a.Local = a.Local || len(read.allow)+len(read.deny) > 0 || takesProbes
	}
	return a, needed
}

// isMeantFor reports whether the user's own controller is likely to be the one that a class is for, whether or not it takes it.
func (c *controller) isMeantFor(class string) bool {
	own := cmp.Or(c.flags["ingress-class"], defaultClass)
	_, near := suggest.Nearest(class, []string{own})
	return c.Made() == "" && (class == own || class == defaultClass || near)
}

var nginxWord = regexp.MustCompile(`(^|[-.])nginx($|[-.])`)

// classOf returns an Ingress's class and its controller, and reports whether they name ingress-nginx. F5's also goes by "nginx".
func classOf(cluster *proxies.Cluster, ing *networkingv1.Ingress) (class, controller string, named bool) {
	class = cmp.Or(cluster.ClassName(ing), ing.Annotations[frontdoor.ClassAnnotation])
	if len(validation.IsDNS1123Subdomain(class)) > 0 {
		return class, "", false
	}
	if defined := cluster.Class(class); defined != nil {
		controller = defined.Spec.Controller
		return class, controller, strings.HasPrefix(controller, "k8s.io/") && strings.Contains(controller, "nginx") &&
			!strings.ContainsAny(controller, `;"\`)
	}
	if controller = defaultController; class != defaultClass {
		controller = "k8s.io/" + class
	}
	return class, controller, nginxWord.MatchString(class) &&
		(hasPrefixed(ing, prefix) || !hasPrefixed(ing, "nginx.org/") && !hasPrefixed(ing, "nginx.com/"))
}

func hasPrefixed(ing *networkingv1.Ingress, prefix string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(ing.Annotations)), func(key string) bool { return strings.HasPrefix(key, prefix) })
}

// decline says why the controller passes over an Ingress that looks meant for it.
func (c *controller) decline(ing *networkingv1.Ingress) {
	class, _, named := classOf(c.cluster, ing)
	_, field := frontdoor.IngressClass(ing)
	own := cmp.Or(c.flags["ingress-class"], defaultClass)
	why, fix := "", fmt.Sprintf("set spec.ingressClassName to the controller's class, %q.", own)
	switch {
	case c.Made() != "":
		return
	case class == "" && hasPrefixed(ing, prefix):
		why = "it has no class, and no IngressClass is the default"
	case !named || !c.isMeantFor(class):
		return
	case !c.watches(ing.Namespace):
		why, fix = "it is outside the namespaces that the controller watches",
			"move it, or widen --watch-namespace or --watch-namespace-selector."
	case ing.Spec.IngressClassName == nil:
		why = fmt.Sprintf("its class annotation is %q, and the controller's --ingress-class is %q", class, own)
	case c.cluster.Class(class) == nil:
		if why = fmt.Sprintf("there is no IngressClass %q", class); class == own {
			fix = "add the IngressClass, with the controller " + cmp.Or(c.flags["controller-class"], defaultController) + "."
		}
	default:
		why, fix = fmt.Sprintf("IngressClass %q has another controller than its --controller-class", class), "make the two agree."
	}
	if c.Declined == nil {
		c.Declined = map[provider.Object]finding.Finding{}
	}
	c.Declined[provider.ObjectOf("ingress", ing)] = finding.Warn(finding.NoController, field,
		"The ingress-nginx in "+c.ID.String()+" passes over it: "+why+".", fix)
}
