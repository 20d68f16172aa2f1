//go:build e2e

package proxies

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/certs"
)

var (
	sets     = flag.Int("sets", 60, "how many sets of Ingresses to generate, and half as many of HTTPRoutes")
	requests = flag.Int("requests", 50, "how many requests to send to each")
	seed     = flag.Uint64("seed", 1, "what they are generated from")
)

var classes = []string{
	"{apiVersion: " + gatewayAPI + ", kind: GatewayClass, metadata: {name: traefik}, spec: {controllerName: traefik.io/gateway-controller}}",
	"{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: traefik}, spec: {controller: traefik.io/ingress-controller}}",
	"{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: other}, spec: {controller: example.com/other}}",
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(t *testing.T, documents []string) []manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("set.yaml", []byte(strings.Join(documents, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func (s *set) addCertificates() {
	for name, host := range map[string]string{"exact": "a.example.com", "wild": "*.example.com"} {
		data := must(certs.Secret(s.namespace, name, must(certs.New(host)))).Data
		s.add("v1", "Secret", name, "type: kubernetes.io/tls\ndata: "+string(must(json.Marshal(data))))
	}
}

func TestTraefik(t *testing.T) {
	real := newRig(t)
	t.Run("Ingresses", func(t *testing.T) { compare(t, real, 0, *sets, generate, ready) })
	t.Run("HTTPRoutes", func(t *testing.T) { compare(t, real, *sets, *sets/2, generateRoutes, ready, readyRoute) })
}

// compare tries so many sets from a number on. Each is served once the hosts answer.
func compare(t *testing.T, real rig, first, sets int, generate func(dice, int) set, hosts ...string) {
	statuses, compared, tied := map[string]int{}, 0, 0
	for n := first; n < first+sets; n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			d := dice{rand.New(rand.NewPCG(*seed, uint64(n)))} //nolint:gosec // It must be repeatable.
			s := generate(d, n)
			s.addCertificates()
			real.start(t, s, hosts)
			model, turned := newModel(t, s, false), newModel(t, s, true)
			for range *requests {
				r := d.request()
				want, got := send(r), model.send(r)
				// Traefik does not define the order of routers with one priority.
				if got != turned.send(r) {
					tied++
					continue
				}
				compared++
				statuses[strings.Fields(want)[0]]++
				if got != want {
					t.Errorf("from %s: %+v\nTraefik: %s\nlbsim:   %s", r.from, r, want, got)
				}
			}
			if t.Failed() {
				t.Logf("%s\n%s", strings.Join(s.flags, " "), strings.Join(s.ingresses, "---\n"))
			}
		})
	}
	t.Logf("compared %d requests over %d sets, and left out %d that two routers of one priority take; Traefik's answers: %v",
		compared, sets, tied, statuses)
}
