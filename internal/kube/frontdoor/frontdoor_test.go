package frontdoor_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
)

func TestEachRuleOfAnIngressHasASampleThatOnlyItTakes(t *testing.T) {
	var ing networkingv1.Ingress
	if err := yaml.Unmarshal([]byte(`
metadata: {name: shop, namespace: edge}
spec:
  defaultBackend: {service: {name: rest, port: {number: 80}}}
  rules:
  - host: "*.example.com"
    http: {paths: [{path: /my cart/*, backend: {service: {name: cart, port: {name: http}}}}]}
  - http: {paths: [{backend: {service: {name: web, port: {number: 8080}}}}]}
`), &ing); err != nil {
		t.Fatal(err)
	}
	door, _ := frontdoor.Read(&ing)
	var got []string
	for _, r := range door.Routes {
		if b := r.Backends[0]; r.Port == 80 {
			got = append(got, fmt.Sprintf("%s%s to %s:%s", r.Sample.Host, r.Sample.Path, b.Service, b.Port.String()))
		}
	}
	want := []string{"lbsim.example.com/my%20cart/lbsim to service/edge/cart:http",
		"/ to service/edge/web:8080", "/lbsim to service/edge/rest:80"}
	if diff := cmp.Diff(want, got); diff != "" || door.ID.String() != "ingress/edge/shop" {
		t.Error(door.ID, diff)
	}
}

func TestAKindKnownByNameIsAFrontDoorOnlyInItsOwnGroup(t *testing.T) {
	for document, want := range map[string]bool{
		"{apiVersion: projectcontour.io/v1, kind: HTTPProxy}":                                     true,
		"{apiVersion: example.com/v1, kind: HTTPProxy}":                                           false,
		"{apiVersion: traefik.io/v1alpha1, kind: IngressRoute}":                                   true,
		"{apiVersion: networking.istio.io/v1, kind: VirtualService, spec: {gateways: [mesh, a]}}": true,
		"{apiVersion: networking.istio.io/v1, kind: VirtualService, spec: {gateways: [mesh]}}":    false,
		"{apiVersion: networking.istio.io/v1, kind: VirtualService}":                              false,
		"{apiVersion: cilium.io/v2, kind: CiliumNetworkPolicy}":                                   false,
	} {
		var u unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(document), &u); err != nil {
			t.Fatal(err)
		}
		if door, got := frontdoor.Named(&u, kinds.Portable()); got != want || got && door.Unmodelled == "" {
			t.Errorf("%s: %t, %+v", document, got, door)
		}
	}
}
