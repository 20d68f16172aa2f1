package aws

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/informers"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// A controlPlane is an account, a Kubernetes API and the provider, without traffic.
// The test stands in for Kubernetes' service controller.
type controlPlane struct {
	*testing.T
	account   *account
	api       *apiserver.Server
	nodes     []*corev1.Node
	balancers cloudprovider.LoadBalancer
	ctx       context.Context
	kill      context.CancelFunc

	mu    sync.Mutex
	calls []url.Values
	// lastCall, if not zero, is the call after which the provider dies, without its reply.
	lastCall int
	// failure is how the AWS Load Balancer Controller's latest reconcile ended.
	failure error
}

func withControlPlane(t *testing.T, test func(*controlPlane)) {
	synctest.Test(t, func(t *testing.T) {
		network := sim.NewNetwork(sim.Config{Seed: 1})
		defer network.Close()
		p := &controlPlane{T: t, api: apiserver.New(apiserver.Config{Seed: 1})}
		defer p.api.Close()
		opened, err := Definition().Open(cloud.Config{
			Config: fakecloud.Config{Network: network, Seed: 1}, Zones: 3, Pods: netip.MustParsePrefix("10.240.0.0/12"),
		})
		p.must(err)
		p.account = opened.(*account)
		for range 3 {
			p.addNode()
		}
		p.start()
		defer func() { p.kill() }()
		test(p)
	})
}

func (p *controlPlane) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// start runs a new provider, which knows nothing of an earlier one.
func (p *controlPlane) start() {
	if p.kill != nil {
		p.kill()
		synctest.Wait()
	}
	p.lastCall = 0
	p.ctx, p.kill = context.WithCancel(p.Context())
	env := provider.Env{
		Endpoint: "http://aws.invalid", HTTP: &http.Client{Transport: p},
		Client: p.api.Client(), Informers: informers.NewSharedInformerFactory(p.api.Client(), 0),
		OnReconcile: func(provider.Object) func(error) { return func(err error) { p.failure = err } },
	}
	made, controllers, err := p.account.Provider(p.ctx, env)
	p.must(err)
	p.balancers, _ = made.LoadBalancer()
	env.Informers.Start(p.ctx.Done())
	for _, run := range controllers {
		go run.Run(p.ctx)
	}
	synctest.Wait()
}

func (p *controlPlane) RoundTrip(req *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(req.Body)
	req.Body = io.NopCloser(bytes.NewReader(body))
	resp, err := fakecloud.Transport(p.account).RoundTrip(req)
	form, _ := url.ParseQuery(string(body))
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.calls = append(p.calls, form); len(p.calls) == p.lastCall {
		p.kill()
		return nil, context.Canceled
	}
	return resp, err
}

func (p *controlPlane) addNode() {
	n := len(p.nodes) + 1
	name := fmt.Sprint("node-", n)
	machine, err := p.account.AddMachine(cloud.MachineSpec{
		Name: name, Zone: (n - 1) % 3, Pods: netip.MustParsePrefix(fmt.Sprintf("10.240.%d.0/24", n)),
	})
	p.must(err)
	node, err := p.api.Client().CoreV1().Nodes().Create(p.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{ProviderID: machine.ProviderID},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}, metav1.CreateOptions{})
	p.must(err)
	p.nodes = append(p.nodes, node)
}

// annotated returns a Service with the given names and values of aws-load-balancer-* annotations.
func annotated(name string, settings ...string) *corev1.Service {
	svc := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default", Annotations: map[string]string{}},
		Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt32(8080)}},
		},
	}
	for i := 0; i < len(settings); i += 2 {
		svc.Annotations[keyPrefix+settings[i]] = settings[i+1]
	}
	return svc
}

func (p *controlPlane) create(svc *corev1.Service) *corev1.Service {
	svc, err := p.api.Client().CoreV1().Services("default").Create(p.Context(), svc, metav1.CreateOptions{})
	p.must(err)
	synctest.Wait()
	return svc
}

func (p *controlPlane) latest(svc *corev1.Service) *corev1.Service {
	svc, err := p.api.Client().CoreV1().Services("default").Get(p.Context(), svc.Name, metav1.GetOptions{})
	p.must(err)
	return svc
}

func (p *controlPlane) edit(svc *corev1.Service, change func(*corev1.Service)) *corev1.Service {
	svc = p.latest(svc)
	change(svc)
	svc, err := p.api.Client().CoreV1().Services("default").Update(p.Context(), svc, metav1.UpdateOptions{})
	p.must(err)
	return svc
}

// sync has whichever controller owns the Service finish with it, and returns its hostname.
func (p *controlPlane) sync(svc *corev1.Service) (string, error) {
	status, err := p.balancers.EnsureLoadBalancer(p.ctx, defaultClusterID, svc, p.nodes)
	if errors.Is(err, cloudprovider.ImplementedElsewhere) {
		p.pause()
		status, err = &p.latest(svc).Status.LoadBalancer, p.failure
	}
	if err != nil || len(status.Ingress) == 0 {
		return "", err
	}
	return status.Ingress[0].Hostname, nil
}

// remove cleans up as the service controller does, and then waits for the other controller.
func (p *controlPlane) remove(svc *corev1.Service) error {
	_ = p.api.Client().CoreV1().Services("default").Delete(p.Context(), svc.Name, metav1.DeleteOptions{}) // it may have gone
	_, exists, err := p.balancers.GetLoadBalancer(p.ctx, defaultClusterID, svc)
	if exists {
		err = p.balancers.EnsureLoadBalancerDeleted(p.ctx, defaultClusterID, svc)
	}
	p.pause()
	return err
}

func (p *controlPlane) pause() {
	time.Sleep(10 * time.Second)
	synctest.Wait()
}
