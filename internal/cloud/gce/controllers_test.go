package gce

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/internal/kube/kubectl"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/certs"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func selfSigned(hosts ...string) tls.Certificate {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{DNSNames: hosts}
	return tls.Certificate{
		PrivateKey: key, Certificate: [][]byte{must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))},
	}
}

func testAccount(t *testing.T, onCall func(fakecloud.Call)) *account {
	start := time.Now()
	network := sim.NewNetwork(sim.Config{Clock: func() time.Duration { return time.Since(start) }})
	t.Cleanup(network.Close)
	return must(Definition().Open(cloud.Config{
		Config: fakecloud.Config{Network: network, Seed: 1, OnCall: onCall}, Zones: 2, Pods: netip.MustParsePrefix("10.240.0.0/12"),
	})).(*account)
}

// A rig is an account and an API server with two nodes, and controllers that can crash.
type rig struct {
	*account
	t     *testing.T
	api   *apiserver.Server
	nodes []*corev1.Node

	// The controllers crash just after the write with the number crashAt.
	writes  atomic.Int64
	crashAt int64
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	service cloudprovider.LoadBalancer
}

func newRig(t *testing.T, crashAt int64) *rig {
	r := &rig{t: t, api: apiserver.New(apiserver.Config{Seed: 1}), crashAt: crashAt}
	r.account = testAccount(t, func(call fakecloud.Call) {
		if call.Write && call.Code == "" && r.writes.Add(1) == r.crashAt {
			r.cancel()
		}
	})
	for i := range 2 {
		name := fmt.Sprintf("node-%d", i+1)
		machine := must(r.AddMachine(cloud.MachineSpec{Name: name, Zone: i, Pods: netip.MustParsePrefix(fmt.Sprintf("10.240.%d.0/24", i))}))
		r.nodes = append(r.nodes, must(r.api.Client().CoreV1().Nodes().Create(t.Context(), &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{ProviderID: machine.ProviderID},
			Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		}, metav1.CreateOptions{})))
	}
	if err := r.AddProxyOnlySubnet(netip.MustParsePrefix("10.129.0.0/23")); err != nil {
		t.Fatal(err)
	}
	r.start()
	t.Cleanup(func() {
		r.cancel()
		r.running.Wait()
		r.api.Close()
	})
	return r
}

func (r *rig) start() {
	r.running.Wait()
	ctx, cancel := context.WithCancel(r.t.Context())
	r.ctx, r.cancel = ctx, cancel
	factory := informers.NewSharedInformerFactory(r.api.Client(), 0)
	p, controllers, err := r.Provider(ctx, provider.Env{
		Endpoint: "http://gce.invalid", HTTP: &http.Client{Transport: fakecloud.Transport(r.account)},
		Client: r.api.Client(), Dynamic: r.api.Dynamic(), Informers: factory,
	})
	if err != nil {
		r.t.Fatal(err)
	}
	r.service, _ = p.LoadBalancer()
	factory.Start(ctx.Done())
	for _, run := range controllers {
		r.running.Go(func() { run.Run(ctx) })
	}
}

// change applies a manifest, or deletes what "delete KIND NAME" names.
func (r *rig) change(text string) {
	client := kubectl.Client{Dynamic: r.api.Dynamic()}
	if words := strings.Fields(text); words[0] == "delete" {
		must(client.Delete(r.t.Context(), words[1], words[2]))
		return
	}
	for _, o := range must(manifest.Parse("test.yaml", []byte(text))) {
		must(client.Apply(r.t.Context(), o.Unstructured))
	}
}

// settle gives the controllers time, and stands in for the service controller on the Service "lb".
func (r *rig) settle() {
	for {
		switch svc, err := r.api.Client().CoreV1().Services("default").Get(r.t.Context(), "lb", metav1.GetOptions{}); {
		case err != nil:
		case svc.DeletionTimestamp != nil:
			_ = r.service.EnsureLoadBalancerDeleted(r.ctx, "", svc)
		default:
			_, _ = r.service.EnsureLoadBalancer(r.ctx, "", svc, r.nodes)
		}
		time.Sleep(2 * time.Minute)
		if r.ctx.Err() == nil {
			return
		}
		r.start()
	}
}

func service(name, annotations, spec string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Service\nmetadata: {name: %s, annotations: {%s}}\nspec: {ports: [{port: 80}], %s}\n---\n",
		name, annotations, spec)
}

func ingress(annotations, spec string) string {
	return fmt.Sprintf("apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: web, annotations: {%s}}\n"+
		"spec: {defaultBackend: {service: {name: web, port: {number: 80}}}, %s}\n---\n", annotations, spec)
}

const (
	internal = typeKey + ": Internal"
	withNEGs = negKey + `: '{"ingress": true}'`
)

func TestControllersConvergeAfterACrashAtAnyWrite(t *testing.T) {
	pair := must(certs.Secret("default", "tls", selfSigned("example.com"))).Data
	secret := fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: tls}\nstringData: {tls.crt: %q, tls.key: %q}\n---\n",
		pair["tls.crt"], pair["tls.key"])
	const redirect = "apiVersion: networking.gke.io/v1beta1\nkind: FrontendConfig\nmetadata: {name: " +
		"web}\nspec: {redirectToHttps: {enabled: true}}\n---\n"
	for name, changes := range map[string][]string{
		"Service": {
			service("lb", "", "type: LoadBalancer"),
			service("lb", "", "type: LoadBalancer, externalTrafficPolicy: Local"),
			service("lb", internal, "type: LoadBalancer, externalTrafficPolicy: Local"),
			service("lb", internal, "type: LoadBalancer, externalTrafficPolicy: Cluster"),
			service("lb", "", "type: LoadBalancer, externalTrafficPolicy: Cluster"),
			"delete service lb",
		},
		"Ingress": {
			service("web", "", "type: NodePort") + ingress("", ""),
			secret + redirect + service("web", withNEGs, "type: NodePort") + ingress("networking.gke.io/v1beta1.FrontendConfig: web",
				"tls: [{secretName: tls}]"),
			ingress(classKey+": gce-internal", ""),
			"delete ingress web",
		},
	} {
		t.Run(name, func(t *testing.T) {
			run := func(crashAt int64) (held [][]fakecloud.Resource, writes int64) {
				synctest.Test(t, func(t *testing.T) {
					r := newRig(t, crashAt)
					for _, change := range changes {
						r.change(change)
						r.settle()
						held = append(held, r.Created())
					}
					writes = r.writes.Load()
				})
				return held, writes
			}
			want, writes := run(0)
			for i, held := range want {
				if last := i == len(want)-1; last != (len(held) == 0) {
					t.Fatalf("after change %d the cloud holds %v", i+1, held)
				}
			}
			for crashAt := int64(1); crashAt <= writes; crashAt++ {
				if got, _ := run(crashAt); !cmp.Equal(want, got) {
					t.Errorf("crash at write %d of %d (-want +got):\n%s", crashAt, writes, cmp.Diff(want, got))
				}
			}
		})
	}
}

func TestResyncsWriteNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 0)
		r.change(`apiVersion: cloud.google.com/v1
kind: BackendConfig
metadata: {name: web}
spec:
  timeoutSec: 40
  connectionDraining: {drainingTimeoutSec: 0}
  sessionAffinity: {affinityType: GENERATED_COOKIE}
  healthCheck: {port: 9090, type: HTTPS}
  customRequestHeaders: {headers: []}
  logging: {enable: false}
  iap: {enabled: false}
---
` + service("web", withNEGs+", "+backendConfigKey+`: '{"default": "web"}'`, "") + ingress("", ""))
		r.settle()
		if ing := must(r.api.Client().NetworkingV1().Ingresses("default").Get(t.Context(), "web", metav1.GetOptions{})); len(
			ing.Status.LoadBalancer.Ingress) != 1 {
			t.Fatalf("the Ingress has the status %v", ing.Status)
		}
		before := r.writes.Load()
		time.Sleep(time.Hour)
		if more := r.writes.Load() - before; more != 0 {
			t.Errorf("%d writes while nothing changed", more)
		}
	})
}

func TestSharedVPCAsksAnAdministrator(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 0)
		r.ShareVPC()
		r.change(service("web", withNEGs, "") + ingress(classKey+": gce-internal", "") + service("lb", "", "type: LoadBalancer"))
		r.settle()
		asked := map[string]string{}
		for _, event := range must(r.api.Client().CoreV1().Events("default").List(t.Context(), metav1.ListOptions{})).Items {
			asked[event.Type+" "+event.Reason] += event.Message
		}
		for reason, want := range map[string]string{
			"Normal XPN":                      "--allow tcp:80 --source-ranges 10.129.0.0/23,130.211.0.0/22,35.191.0.0/16",
			"Normal LoadBalancerManualChange": "--allow tcp:10256",
		} {
			if !strings.Contains(asked[reason], want) {
				t.Errorf("%s events say %q, want %q", reason, asked[reason], want)
			}
		}
	})
}
