package gce

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
)

func objects(text string) []runtime.Object {
	var all []runtime.Object
	for _, o := range must(manifest.Parse("test.yaml", []byte(text))) {
		o.SetNamespace("default")
		if typed, err := o.Typed(); err == nil && typed != nil {
			all = append(all, typed)
		} else {
			all = append(all, o.Unstructured)
		}
	}
	return all
}

func TestIntent(t *testing.T) {
	for _, test := range []struct {
		manifest         string
		claimed, private bool
		code             finding.Code
	}{
		{ingress("", ""), true, false, ""},
		{ingress(classKey+": gce-internal", ""), true, true, ""},
		{ingress(internal, ""), true, true, ""},
		{ingress("", "ingressClassName: gce"), false, false, finding.NoController},
		{ingress(classKey+": gce-external", ""), false, false, finding.NoController},
		{ingress(classKey+": gce-regional-external", ""), false, false, finding.NotModelled},
		{ingress("", "ingressClassName: nginx"), false, false, ""},
		{service("lb", typeKey+": INTERNAL", "type: LoadBalancer"), true, true, ""},
		{service("lb", "", "type: LoadBalancer, loadBalancerClass: networking.gke.io/l4-regional-internal"), false, false, finding.NotModelled},
		{service("lb", "", "type: LoadBalancer, loadBalancerClass: networking.gke.io/l4"), false, false, finding.NoController},
		{service("lb", "", "type: LoadBalancer, loadBalancerClass: example.com/lb"), false, false, ""},
	} {
		got := testAccount(t, nil).Intent(objects(test.manifest)[0].(metav1.Object))
		if got.Claimed != test.claimed || (got.Private != "") != test.private || got.Unclaimed.Code != test.code {
			t.Errorf("%sgot %+v", test.manifest, got)
		}
	}
}

func TestAssumeMakesWhatIsNamedAndWellFormed(t *testing.T) {
	for _, test := range []struct {
		manifest string
		steps    []string
	}{
		{ingress(classKey+": gce-internal, "+regionalAddressKey+": vip", "tls: [{secretName: tls, hosts: [a.example]}]"), []string{
			`the VPC has a proxy-only subnet "10.129.0.0/23"`, `a reserved shared internal address "vip"`, `a TLS secret "tls" for "a.example"`,
		}},
		{ingress("kubernetes.io/ingress.global-static-ip-name: 192.0.2.1, ingress.gcp.kubernetes.io/pre-shared-cert: 'a, Not_A_Name'", ""), []string{
			`a cloud certificate "a" for "example.com"`,
		}},
		{service("a", "", "type: LoadBalancer, loadBalancerIP: 192.0.2.1") + service("b", "", "type: LoadBalancer, loadBalancerIP: 192.0.2.1"), []string{
			`a reserved external address "address-1" at "192.0.2.1"`,
		}},
		{service("a", "", "type: LoadBalancer, loadBalancerIP: 10.1.2.3"), nil},
		{service("a", internal+", "+subnetKey+": front", "type: LoadBalancer, loadBalancerIP: 10.50.1.1"), []string{
			`the VPC has a subnet "front" at "10.50.0.0/23"`,
		}},
		{"apiVersion: networking.gke.io/v1beta1\nkind: FrontendConfig\nmetadata: {name: web}\nspec: {sslPolicy: modern}\n---\n" +
			ingress("networking.gke.io/v1beta1.FrontendConfig: web", ""), []string{`an SSL policy "modern"`}},
	} {
		var steps []string
		for _, made := range testAccount(t, nil).Assume(objects(test.manifest), selfSigned) {
			steps = append(steps, made.Step)
		}
		if diff := cmp.Diff(test.steps, steps); diff != "" {
			t.Errorf("%s(-want +got):\n%s", test.manifest, diff)
		}
	}
}

func TestAnAssumedInternalAddressIsInItsServicesSubnet(t *testing.T) {
	a, all := testAccount(t, nil), objects(service("a", internal, "type: LoadBalancer, loadBalancerIP: 10.128.0.50"))
	made := a.Assume(all, selfSigned)
	svc := all[0].(*corev1.Service)
	if err := a.Admit(t.Context(), nil, svc); err != nil {
		t.Fatal(err)
	}
	if subnet := svc.Annotations[subnetKey]; len(made) != 1 || subnet == "" || !strings.Contains(made[0].Step, subnet) {
		t.Errorf("assumed %+v, and the Service is in subnet %q", made, subnet)
	}
}
