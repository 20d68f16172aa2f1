package linode

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/linode/settings"
	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// A rig drives the provider against the fake, without the service controller.
type rig struct {
	cloud.Cloud
	t      *testing.T
	api    *apiserver.Server
	nodes  []*corev1.Node
	faults fakecloud.Faults
	calls  []fakecloud.Call
	// diesAfter, if positive, is the call whose reply the controller does not live to see.
	diesAfter int
	balancers cloudprovider.LoadBalancer
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newRig(t *testing.T, legacy bool) *rig {
	r := &rig{t: t, api: apiserver.New(apiserver.Config{Seed: 1})}
	network := sim.NewNetwork(sim.Config{Seed: 1})
	t.Cleanup(network.Close)
	t.Cleanup(r.api.Close)
	r.Cloud = must(Definition().Open(cloud.Config{Legacy: legacy, Config: fakecloud.Config{
		Network: network, Seed: 1, Faults: &r.faults, OnCall: func(c fakecloud.Call) { r.calls = append(r.calls, c) },
	}}))
	for _, name := range []string{"node-1", "node-2"} {
		machine := must(r.AddMachine(cloud.MachineSpec{Name: name}))
		r.nodes = append(r.nodes, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: machine.Annotations},
			Status:     corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: machine.Address.String()}}},
		})
	}
	r.restart()
	return r
}

func (r *rig) restart() {
	r.diesAfter = 0
	p, _, err := r.Provider(r.t.Context(), provider.Env{
		Endpoint: "http://linode.invalid", HTTP: &http.Client{Transport: r}, Client: r.api.Client(),
	})
	r.balancers, _ = must(p, err).LoadBalancer()
}

func (r *rig) dead() bool { return r.diesAfter > 0 && len(r.calls) >= r.diesAfter }

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host != "linode.invalid" {
		r.t.Errorf("a call was addressed to %s", req.URL.Host)
	}
	if !r.dead() {
		if resp, err := fakecloud.Transport(r.Cloud).RoundTrip(req); !r.dead() {
			return resp, err
		}
	}
	return nil, errors.New("the controller has died")
}

// service makes a Service for port 80. Each setting is "suffix=value".
func service(annotations ...string) *corev1.Service {
	svc := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web", Annotations: map[string]string{}},
		Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Name: "web", Port: 80, Protocol: corev1.ProtocolTCP}},
		},
	}
	for _, setting := range annotations {
		suffix, value, _ := strings.Cut(setting, "=")
		svc.Annotations[settings.Prefix+suffix] = value
	}
	return svc
}

func (r *rig) create(svc *corev1.Service) *corev1.Service {
	return must(r.api.Client().CoreV1().Services("default").Create(r.t.Context(), svc, metav1.CreateOptions{}))
}

// ensure syncs svc and records its status, as the service controller does.
func (r *rig) ensure(svc *corev1.Service) error {
	status, err := r.balancers.EnsureLoadBalancer(r.t.Context(), r.ClusterName(), svc, r.nodes)
	if err != nil {
		return err
	}
	svc.Status.LoadBalancer = *status
	svc.ResourceVersion = must(r.api.Client().CoreV1().Services("default").UpdateStatus(r.t.Context(), svc, metav1.UpdateOptions{})).
		ResourceVersion
	return nil
}

func (r *rig) remove(svc *corev1.Service) error {
	return r.balancers.EnsureLoadBalancerDeleted(context.WithoutCancel(r.t.Context()), r.ClusterName(), svc)
}

func certificate(hosts ...string) tls.Certificate {
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: hosts}
	return tls.Certificate{
		Certificate: [][]byte{must(x509.CreateCertificate(rand.Reader, template, template, public, private))}, PrivateKey: private,
	}
}
