package gateways

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
)

// Review says what a proxy's table has to say of the fields of an object that bears on an entry. The object may be nil.
// A row's key is the kind and one or two fields, with dots between them.
func (b *Builder) Review(p *proxies.Proxy, e gateway.Entry, u *unstructured.Unstructured) {
	if u == nil {
		return
	}
	spec, _ := u.Object["spec"].(map[string]any)
	for _, outer := range slices.Sorted(maps.Keys(spec)) {
		keys := []string{outer}
		inner, _ := spec[outer].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(inner)) {
			keys = append(keys, outer+"."+key)
		}
		for _, key := range keys {
			setting := fmt.Sprintf("%s %s/%s sets %s", u.GetKind(), u.GetNamespace(), u.GetName(), key)
			switch row, _ := p.Lookup(proxies.Field, u.GetKind()+"."+key); row.Effect {
			case proxies.NotModelled:
				b.Say(e, e.Unknown(setting+", which lbsim does not model."))
			case proxies.LeftOut:
				b.Say(e, finding.Finding{Severity: finding.Note, Code: finding.Assumed, Fix: finding.NothingToFix,
					Message: setting + ", which is left out. It does not change which Service a request goes to."})
			}
		}
	}
}

// Fields returns a function that adds a modelled row to a table.
func Fields(rows *[]proxies.Setting) func(key, otherwise, meaning string) {
	return func(key, otherwise, meaning string) {
		*rows = append(*rows, proxies.Setting{In: proxies.Field, Key: key, Default: otherwise, Meaning: meaning})
	}
}

// Fixes are the ways that the Gateway API itself has.
func Fixes() proxies.Fixes {
	return proxies.Fixes{
		proxies.SendTLS:         {Text: "add a BackendTLSPolicy for the Service."},
		proxies.SendPlain:       {Text: "remove the Service's BackendTLSPolicy."},
		proxies.SendGRPC:        {Text: "use a GRPCRoute, or give the Service's port appProtocol: kubernetes.io/h2c."},
		proxies.SendHTTP1:       {Text: "use an HTTPRoute, and take appProtocol off the Service's port."},
		proxies.WaitLonger:      {Text: "raise timeouts.request in the rule."},
		proxies.StopRedirecting: {Text: "give the route that redirects the sectionName of the plain listener alone."},
		proxies.MatchPath: {Text: "give each rule a host and a path of its own. " +
			"Of two that are alike the older route's wins, and files have no age. " +
			"A PathPrefix covers all that is under it, and a * in it stands for itself."},
	}
}

// Duration reads one in which zero means for ever.
func Duration(text string, otherwise time.Duration) time.Duration {
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return cmp.Or(d, proxies.Never)
	}
	return otherwise
}
