package traefik

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

const (
	middlewareKind = "Middleware"
	crdSuffix      = "@kubernetescrd"
)

// A middleware is a Middleware object as Traefik reads it.
type middleware struct {
	namespace, name string
	// kind is the one key of its spec.
	kind string
	spec
	// made is true if it stands in for one that the files lack.
	made bool
	// fault says why Traefik cannot build it.
	fault error
}

type spec struct {
	StripPrefix *struct {
		Prefixes   []string `json:"prefixes"`
		ForceSlash bool     `json:"forceSlash"`
	} `json:"stripPrefix"`
	StripPrefixRegex *struct {
		Regex []string `json:"regex"`
	} `json:"stripPrefixRegex"`
	AddPrefix *struct {
		Prefix string `json:"prefix"`
	} `json:"addPrefix"`
	ReplacePath *struct {
		Path string `json:"path"`
	} `json:"replacePath"`
	ReplacePathRegex *replacement    `json:"replacePathRegex"`
	RedirectRegex    *replacement    `json:"redirectRegex"`
	RedirectScheme   *schemeRedirect `json:"redirectScheme"`
	IPAllowList      *allowList      `json:"ipAllowList"`
	IPWhiteList      *allowList      `json:"ipWhiteList"`
	Headers          *headers        `json:"headers"`
	Buffering        *struct {
		MaxRequestBodyBytes int64 `json:"maxRequestBodyBytes"`
	} `json:"buffering"`
	Retry *struct {
		Attempts int `json:"attempts"`
	} `json:"retry"`
	Chain *struct {
		Middlewares []struct {
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		} `json:"middlewares"`
	} `json:"chain"`
}

type replacement struct {
	Regex       string `json:"regex"`
	Replacement string `json:"replacement"`
	Permanent   bool   `json:"permanent"`
}

type schemeRedirect struct {
	Scheme    string             `json:"scheme"`
	Port      intstr.IntOrString `json:"port"`
	Permanent bool               `json:"permanent"`
}

func portText(port string) intstr.IntOrString { return intstr.FromString(port) }

type allowList struct {
	SourceRange []string `json:"sourceRange"`
	IPStrategy  struct {
		Depth       int      `json:"depth"`
		ExcludedIPs []string `json:"excludedIPs"`
	} `json:"ipStrategy"`
}

type headers struct {
	Request  map[string]string `json:"customRequestHeaders"`
	Response map[string]string `json:"customResponseHeaders"`
	// These two turn requests away.
	AllowedHosts []string `json:"allowedHosts"`
	SSLRedirect  bool     `json:"sslRedirect"`
}

func (s spec) allowList() *allowList { return cmp.Or(s.IPAllowList, s.IPWhiteList) }

func (s spec) editsPath() bool {
	return s.StripPrefix != nil || s.StripPrefixRegex != nil || s.AddPrefix != nil || s.ReplacePath != nil || s.ReplacePathRegex != nil
}

var separators = regexp.MustCompile(`[^\pL\pN]+`)

// reference is how other providers name one of its custom objects (provider.Normalize).
func reference(namespace, name string) string {
	return strings.Trim(separators.ReplaceAllString(namespace+"-"+name, "-"), "-") + crdSuffix
}

// custom returns the objects of a kind that its CRD provider reads. Release 3 reads only the new group.
func (c *controller) custom(kind string) []*unstructured.Unstructured {
	all := c.cluster.Custom(group, kind)
	if found := image.FindStringSubmatch(path.Base(c.Container.Image)); c.Made() != "" || found != nil && found[3] == "2" {
		all = append(c.cluster.Custom(oldGroup, kind), all...)
	}
	return slices.DeleteFunc(all, func(u *unstructured.Unstructured) bool {
		return !c.watches("providers.kubernetescrd", u.GetNamespace())
	})
}

func (c *controller) readMiddlewares() {
	c.middlewares = map[string]middleware{}
	for _, u := range c.custom(middlewareKind) {
		m := middleware{namespace: u.GetNamespace(), name: u.GetName(), made: proxies.IsMade(u)}
		written, _, _ := unstructured.NestedMap(u.Object, "spec")
		if m.spec, m.fault = proxies.SpecOf[spec](u); len(written) != 1 {
			m.fault = fmt.Errorf("its spec has %s, where one is needed", prose.Count(len(written), "kind"))
		} else {
			m.kind, m.fault = slices.Collect(maps.Keys(written))[0], cmp.Or(m.fault, m.validate())
		}
		c.middlewares[reference(m.namespace, m.name)] = m
	}
}

func (s spec) validate() error {
	var expressions []string
	switch {
	case s.StripPrefixRegex != nil:
		expressions = s.StripPrefixRegex.Regex
	case s.ReplacePathRegex != nil || s.RedirectRegex != nil:
		expressions = []string{cmp.Or(s.ReplacePathRegex, s.RedirectRegex).Regex}
	case s.RedirectScheme != nil && s.RedirectScheme.Scheme == "":
		return errors.New("it has no scheme")
	case s.AddPrefix != nil && s.AddPrefix.Prefix == "":
		return errors.New("it has no prefix")
	case s.allowList() != nil:
		_, err := proxies.Ranges(strings.Join(s.allowList().SourceRange, ","))
		return err
	}
	for _, expression := range expressions {
		if _, err := regexp.Compile(expression); err != nil {
			return err
		}
	}
	return nil
}

// longestChain bounds chains that hold each other many times over.
const longestChain = 100

// resolve returns the middlewares that some references come to, with chains opened. Within holds the chains that are open.
func (c *controller) resolve(ing *ingress, references, within []string) (chain []middleware) {
	for _, ref := range references {
		m, found := c.middlewares[ref]
		switch {
		case ing.dropped:
		case slices.Contains(within, ref) || len(chain) > longestChain:
			ing.drop(middlewaresKey, "the chain "+ref+" holds itself, or too much", "take it out of its own list.")
		case !found:
			c.reportMissing(ing, ref, within)
		case m.fault != nil:
			ing.drop(middlewaresKey, fmt.Sprintf("it cannot build Middleware %s/%s: %v", m.namespace, m.name, m.fault), "correct that Middleware.")
		case m.Chain != nil:
			var links []string
			for _, link := range m.Chain.Middlewares {
				if strings.Contains(link.Name, "@") {
					links = append(links, link.Name)
				} else {
					links = append(links, reference(cmp.Or(link.Namespace, m.namespace), link.Name))
				}
			}
			chain = append(chain, c.resolve(ing, links, append(within, ref))...)
		default:
			c.review(ing, m, chain)
			chain = append(chain, m)
		}
	}
	return chain
}

// guesses are the errors that a middleware which lbsim does not run may mend.
var guesses = []finding.Code{finding.ErrorResponse, finding.RedirectLoop, finding.RouteShadowed}

// nearMiddleware returns the reference of the one that is probably meant: it is spelt alike, or has that name without its namespace.
func nearMiddleware(cluster *proxies.Cluster, ref string) (string, bool) {
	name, _, _ := strings.Cut(ref, "@")
	var all []string
	for _, u := range slices.Concat(cluster.Custom(group, middlewareKind), cluster.Custom(oldGroup, middlewareKind)) {
		whole := reference(u.GetNamespace(), u.GetName())
		if whole == name+crdSuffix || u.GetName() == name {
			return whole, true
		}
		if own, beside := strings.CutPrefix(name, u.GetNamespace()+"-"); beside && len(suggest.Near(own, []string{u.GetName()}, 1)) > 0 {
			all = append(all, whole)
		}
	}
	return cmp.Or(all...), all != nil
}

// reportMissing is for a reference to nothing, with which Traefik makes no router.
func (c *controller) reportMissing(ing *ingress, ref string, within []string) {
	field := finding.AnnotationField(prefix + middlewaresKey)
	_, source, _ := strings.Cut(ref, "@")
	switch meant, near := nearMiddleware(c.cluster, ref); {
	case meant == ref:
		ing.drop(middlewaresKey, "it does not read the Middleware "+ref,
			"give the Middleware apiVersion: traefik.io/v1alpha1, and have --providers.kubernetesCRD cover its namespace.")
	case source != "" && source != "kubernetes" && "@"+source != crdSuffix:
		ing.say(finding.Warning, finding.NotModelled, field,
			fmt.Sprintf("The middleware %s comes from a provider that lbsim does not read.", ref),
			"try those rules on a real cluster; these results leave it out.", guesses...)
	case near:
		ing.drop(middlewaresKey, "there is no middleware "+ref, "did you mean "+meant+"?")
		mended := strings.Join(ing.settings.list(middlewaresKey), ",")
		if list := strings.Split(mended, ","); slices.Contains(list, ref) {
			list[slices.Index(list, ref)] = meant
			ing.Findings[len(ing.Findings)-1].Edits = []finding.Edit{finding.Annotate(prefix+middlewaresKey, strings.Join(list, ","))}
		}
	case len(within) > 0 || ing.Name == "":
		// lbsim check makes up only what an Ingress names itself.
		ing.dropped = true
		ing.say(finding.Warning, finding.NotModelled, field,
			fmt.Sprintf("The middleware %s is not there. Without it, Traefik leaves the Ingress out.", ref),
			"add that Middleware to the files.", guesses...)
	default:
		ing.drop(middlewaresKey, "there is no middleware "+ref, "add that Middleware, and name it as NAMESPACE-NAME"+crdSuffix+".")
	}
}

// review says what lbsim leaves out of a middleware that comes after some others.
func (c *controller) review(ing *ingress, m middleware, before []middleware) {
	field, what := finding.AnnotationField(prefix+middlewaresKey), m.kind
	switch row, known := c.Proxy.Lookup(proxies.Field, middlewareKind+"."+m.kind); {
	case m.made:
		ing.say(finding.Warning, finding.NotModelled, field,
			fmt.Sprintf("The middleware %s is not in the files, so what it does is not known.", reference(m.namespace, m.name)),
			"add that Middleware to the files. If there is none, Traefik answers 404.", guesses...)
		return
	case known && row.Effect == proxies.LeftOut:
		ing.say(finding.Note, finding.Assumed, field,
			fmt.Sprintf("The %s of Middleware %s/%s is left out. It does not change which Service a request goes to.",
				m.kind, m.namespace, m.name), finding.NothingToFix)
		return
	case !known || row.Effect == proxies.NotModelled:
	case m.allowList() != nil && len(m.allowList().IPStrategy.ExcludedIPs) > 0 && m.allowList().IPStrategy.Depth == 0:
		what = "ipStrategy.excludedIPs"
	case m.Headers != nil && (len(m.Headers.AllowedHosts) > 0 || m.Headers.SSLRedirect):
		what = "allowedHosts or sslRedirect"
	case (m.RedirectRegex != nil || m.RedirectScheme != nil) && slices.ContainsFunc(before, middleware.editsPath):
		what = "a redirect after a change of the path"
	default:
		return
	}
	ing.say(finding.Warning, finding.NotModelled, field,
		fmt.Sprintf("Middleware %s/%s has %s, which lbsim does not model.", m.namespace, m.name, what),
		"try those rules on a real cluster; these results leave it out.",
		append(slices.Clone(guesses), finding.SourceRangeBlocksClient, finding.SourceRangeNotEnforced)...)
}
