//go:build e2e

package proxies

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/cluster/envtest"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/gateway/crd"
	"github.com/lbsim/lbsim/internal/support/child"
)

const patience = time.Minute

// A rig is a real API server and the application's pods, for one real Traefik after another.
type rig struct {
	api        dynamic.Interface
	kubeconfig string
}

func newRig(t *testing.T) rig {
	if os.Getenv("TRAEFIK") == "" {
		t.Fatal("run this with make e2e-proxies, which gives it a network namespace and the programs")
	}
	servers := must(envtest.Definition().Flags(pflag.NewFlagSet("", pflag.ContinueOnError))(t.Context(), io.Discard))
	t.Cleanup(func() { _ = servers.Close() })
	loan := must(servers.Lend(t.Context(), cluster.Want{Fail: func(err error) { t.Error(err) }}))
	r := rig{loan.Dynamic, filepath.Join(t.TempDir(), "kubeconfig")}
	if err := os.WriteFile(r.kubeconfig, loan.Kubeconfig, 0o600); err != nil {
		t.Fatal(err)
	}
	// Traefik waits for each of its kinds. These definitions take any spec.
	var definitions []string
	for _, kind := range strings.Fields("IngressRoute IngressRouteTCP IngressRouteUDP Middleware " +
		"MiddlewareTCP ServersTransport ServersTransportTCP " +
		"TLSOption TLSStore TraefikService") {
		definitions = append(definitions,
			fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.traefik.io},
  spec: {group: traefik.io, scope: Namespaced, names: {kind: %[2]s, plural: %[1]s},
    versions: [{name: v1alpha1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, strings.ToLower(kind)+"s", kind))
	}
	r.create(t, slices.Concat(definitions, classes))
	for name, address := range pods {
		if name == "shut" {
			continue
		}
		l := must(net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(address, podPort))))
		t.Cleanup(func() { _ = l.Close() })
		go func() {
			for c, err := l.Accept(); err == nil; c, err = l.Accept() {
				go application(c, name)
			}
		}()
	}
	return r
}

// create tries again for a while, since a kind that was just defined is not served at once.
func (r rig) create(t *testing.T, documents []string) {
	for _, o := range parse(t, documents) {
		api := r.api.Resource(kinds.Of(o.GroupVersionKind()).GroupVersionResource()).Namespace(o.GetNamespace())
		// The server has the Gateway API's kinds without their schemas.
		crd.Default(o.Unstructured)
		var err error
		if !eventually(func() bool {
			_, err = api.Create(t.Context(), o.Unstructured, metav1.CreateOptions{})
			return err == nil
		}) {
			t.Fatalf("%s %s: %v", o.GetKind(), o.GetName(), err)
		}
	}
}

func eventually(done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// start returns once Traefik serves a set, which it shows by answering a request for each of some hosts.
func (r rig) start(t *testing.T, s set, hosts []string) {
	r.create(t, slices.Concat([]string{"{apiVersion: v1, kind: Namespace, metadata: {name: " + s.namespace + "}}"}, s.documents, s.ingresses))
	traefik := must(child.Start(t.TempDir(), []string{"KUBECONFIG=" + r.kubeconfig}, os.Getenv("TRAEFIK"), s.flags...))
	t.Cleanup(traefik.Kill)
	for _, host := range hosts {
		got, probe := "", request{from: netip.MustParseAddr(clients[0]), port: own, method: "GET", host: host, uri: "/"}
		if !eventually(func() bool { got = send(probe); return strings.HasPrefix(got, "200 backend=one") }) {
			t.Fatalf("Traefik never serves the set: %s\n%s", got, traefik.LastLines(20))
		}
	}
}

func send(r request) string {
	dialer := net.Dialer{LocalAddr: net.TCPAddrFromAddrPort(netip.AddrPortFrom(r.from, 0))}
	c, err := dialer.Dial("tcp", netip.AddrPortFrom(proxyAddress, r.port).String())
	if err != nil {
		return err.Error()
	}
	_ = c.SetDeadline(time.Now().Add(patience))
	return ask(c, r)
}
