package aws

import (
	"encoding/json"
	"iter"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud"
)

// A recordedPhase is the calls that cloud-provider-aws v1.37.1 made after one change.
type recordedPhase struct {
	Phase string
	Calls []struct {
		Action string
		Params map[string]string
	}
}

// callShape is an action with the names of its parameters. Values are identifiers that differ from run to run.
func callShape(action string, parameters iter.Seq[string]) string {
	index := regexp.MustCompile(`\.\d+`)
	var names []string
	for name := range parameters {
		if name != "Action" && name != "Version" {
			names = append(names, index.ReplaceAllString(name, ".N"))
		}
	}
	slices.Sort(names)
	return action + " " + strings.Join(slices.Compact(names), " ")
}

func TestProviderCallsAsUpstreamWasRecordedTo(t *testing.T) {
	data, err := os.ReadFile("../../../fakecloud/aws/testdata/aws-controller-calls.json")
	if err != nil {
		t.Fatal(err)
	}
	var recording struct{ Phases []recordedPhase }
	if err := json.Unmarshal(data, &recording); err != nil {
		t.Fatal(err)
	}
	withControlPlane(t, func(p *controlPlane) {
		changes := recordedChanges(p)
		for _, phase := range recording.Phases {
			change, known := changes[phase.Phase]
			if !known {
				p.Fatalf("no change for the phase %q", phase.Phase)
			}
			p.calls = nil
			change()
			var want, got []string
			for _, call := range phase.Calls {
				// The recording's mock lacked an NLB attribute, which upstream therefore set.
				if call.Action != "ModifyLoadBalancerAttributes" || call.Params["LoadBalancerArn"] == "" {
					want = append(want, callShape(call.Action, maps.Keys(call.Params)))
				}
			}
			for _, call := range p.calls {
				got = append(got, callShape(call.Get("Action"), maps.Keys(call)))
			}
			// The mock also let go of a security group at once, where AWS takes a moment.
			got = slices.CompactFunc(got, func(a, b string) bool { return a == b && strings.HasPrefix(a, "DeleteSecurityGroup") })
			if diff := cmp.Diff(want, got); diff != "" {
				p.Errorf("%s (-upstream +ours):\n%s", phase.Phase, diff)
			}
		}
	})
}

func recordedChanges(p *controlPlane) map[string]func() {
	var nlb, web *corev1.Service
	ensure := func(svc *corev1.Service) {
		hostname, err := p.sync(svc)
		p.must(err)
		svc.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{Hostname: hostname}}
	}
	update := func(services ...*corev1.Service) {
		for _, svc := range services {
			p.must(p.balancers.UpdateLoadBalancer(p.ctx, defaultClusterID, svc, p.nodes))
		}
	}
	applyWeb := func() { web = p.create(annotated("web")); ensure(web) }
	deleteWeb := func() { p.must(p.remove(web)) }
	addNode := func() { p.addNode(); update(nlb, web) }
	var providerID string
	return map[string]func(){
		"start": func() {},
		"apply nlb-local.yaml": func() {
			nlb = annotated("service1", "type", "nlb", "internal", "0.0.0.0/0", "backend-protocol", "http")
			nlb.Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
			nlb = p.create(nlb)
			ensure(nlb)
		},
		"apply web.yaml": applyWeb,
		"add node-4":     addNode,
		"revoke the NLB rules out of band, then wait": func() {
			p.must(p.account.LoseRules(nlb, cloud.AllRules))
			revokeICMP := "/?Action=RevokeSecurityGroupIngress&Version=2016-11-15&IpProtocol=icmp&FromPort=3&ToPort=4&CidrIp=0.0.0.0/0&GroupId=" +
				p.account.nodeGroup
			p.account.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, revokeICMP, nil))
			p.pause()
		},
		"add node-5 after the revocation": addNode,
		"switch service1 to Cluster policy": func() {
			nlb = p.edit(nlb, func(svc *corev1.Service) { svc.Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyCluster })
			ensure(nlb)
		},
		"delete service1": func() { p.must(p.remove(nlb)) },
		"delete web":      deleteWeb,
		"apply web.yaml with three nodes that have no providerID": func() {
			providerID = p.nodes[0].Spec.ProviderID
			for _, node := range p.nodes {
				node.Spec.ProviderID = ""
			}
			applyWeb()
		},
		"set providerID on node-1": func() { p.nodes[0].Spec.ProviderID = providerID; update(web) },
		"delete web (second time)": deleteWeb,
		"apply web.yaml with node-7 normal, node-8 untagged, node-9 excluded by label": func() {
			p.addNode()
			p.must(tagInstance(p.account, []string{"node-6", "no"}))
			applyWeb()
		},
	}
}
