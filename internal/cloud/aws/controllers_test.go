package aws

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/annotation"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/remedy"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/provider"
)

func kindsOfService() map[string][]string {
	return map[string][]string{
		"Classic":                      {"proxy-protocol", "*"},
		"NLB":                          {"type", "nlb"},
		"AWS Load Balancer Controller": {"type", "external", "nlb-target-type", "instance"},
	}
}

// Each round kills the provider one call later in the life of a Service, until it lives through all of it.
func TestProviderConvergesAfterACrashAtAnyCall(t *testing.T) {
	for kind, settings := range kindsOfService() {
		t.Run(kind, func(t *testing.T) {
			for call, crashed := 1, true; crashed && !t.Failed(); call++ {
				withControlPlane(t, func(p *controlPlane) { crashed = liveThroughCrash(p, call, settings) })
			}
		})
	}
}

func liveThroughCrash(p *controlPlane, call int, settings []string) (crashed bool) {
	p.lastCall = call
	var madeBefore []url.Values
	persist := func(attempt func() error) {
		err := attempt()
		if p.ctx.Err() != nil {
			crashed, madeBefore = true, slices.Clone(p.calls)
			p.start()
			err = attempt()
		}
		if err != nil {
			p.Fatalf("after a crash at call %d: %v", call, err)
		}
	}
	serves := func(svc *corev1.Service) {
		var hostname string
		persist(func() (err error) { hostname, err = p.sync(svc); return err })
		lb, _ := p.account.Balancer(hostname)
		if len(lb.Listeners) != 1 || int32(lb.Listeners[0].Port) != svc.Spec.Ports[0].Port || len(lb.Targets) != len(p.nodes) {
			p.Fatalf("after a crash at call %d the balancer is %+v", call, lb)
		}
	}
	svc := p.create(annotated("web", settings...))
	serves(svc)
	svc = p.edit(svc, func(svc *corev1.Service) { svc.Spec.Ports[0].Port = 81 })
	serves(svc)
	crashedEarlier := crashed
	persist(func() error { return p.remove(svc) })

	// cloud-provider-aws finds things through what it has just deleted, so a crash then loses them.
	mayLeak := setting(svc, "type") != "external" && slices.ContainsFunc(madeBefore, func(c url.Values) bool {
		return c.Get("Action") == "DeleteLoadBalancer" || c.Get("Action") == "DeleteListener"
	})
	left := p.account.Created()
	// The AWS Load Balancer Controller forgets its backend group, and a deletion does not remind it.
	if crashed && !crashedEarlier && len(left) == 1 && strings.Contains(left[0].Name, "k8s-traffic-") {
		mayLeak = true
	}
	if len(left) > 0 && !mayLeak {
		p.Errorf("a crash at call %d leaves %v", call, left)
	}
	return crashed
}

func TestTagsAndAccessLogsReachAWS(t *testing.T) {
	for kind, settings := range kindsOfService() {
		t.Run(kind, func(t *testing.T) {
			withControlPlane(t, func(p *controlPlane) {
				_, err := p.sync(p.create(annotated("web", append(settings,
					"additional-resource-tags", "team=payments", "access-log-enabled", "true",
					"access-log-s3-bucket-name", "logs", "access-log-s3-bucket-prefix", "edge")...)))
				p.must(err)
				for value, action := range map[string]string{
					"payments": "CreateLoadBalancer", "logs": "ModifyLoadBalancerAttributes", "edge": "ModifyLoadBalancerAttributes",
				} {
					if !slices.ContainsFunc(p.calls, func(call url.Values) bool { return call.Get("Action") == action && carries(call, value) }) {
						p.Errorf("no %s carries %q", action, value)
					}
				}
			})
		})
	}
}

func carries(call url.Values, value string) bool {
	for name := range call {
		if call.Get(name) == value {
			return true
		}
	}
	return false
}

func TestProviderNeedsAnEndpoint(t *testing.T) {
	withControlPlane(t, func(p *controlPlane) {
		if _, _, err := p.account.Provider(p.ctx, provider.Env{}); err == nil {
			p.Error("made a provider that would call the real AWS")
		}
	})
}

// Whatever an annotation holds, the controller either serves the Service or refuses with a known remedy.
func FuzzAnnotation(f *testing.F) {
	// The API server refuses a key with "*" in it, and checks source ranges itself.
	table := slices.DeleteFunc(settings.Annotations(), func(a annotation.Row) bool {
		return strings.Contains(a.Key, "*") || a.Key == corev1.AnnotationLoadBalancerSourceRangesKey
	})
	for row := range table {
		f.Add(uint8(row), uint8(row), "=, x=y=z,-1")
	}
	kinds := []string{"", "nlb", "nlb-ip"}
	f.Fuzz(func(t *testing.T, kind, row uint8, value string) {
		annotation := table[int(row)%len(table)]
		svc := annotated("web", "type", kinds[int(kind)%len(kinds)])
		svc.Annotations[annotation.Key] = value
		withControlPlane(t, func(p *controlPlane) {
			svc := p.create(svc)
			annotation.UnreadIn(svc, environment.Spec{})
			if _, err := p.sync(svc); err != nil && p.account.Remedy(remedy.Failure{Object: svc, Text: err.Error()}).Text == "" {
				p.Errorf("no remedy for %v", err)
			}
		})
	})
}
