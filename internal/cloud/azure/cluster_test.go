package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/fakecloud"
	fake "github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// A cluster drives the provider by hand, in the place of the service controller.
type cluster struct {
	*account
	t      testing.TB
	client kubernetes.Interface
	nodes  []*corev1.Node
	faults fakecloud.Faults
	// onCall, if not nil, hears of each API call.
	onCall func(fakecloud.Call)

	balancers cloudprovider.LoadBalancer
	crash     context.CancelFunc
	informers informers.SharedInformerFactory
}

func inCluster(t *testing.T, nodes int, test func(*cluster)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		network, api := sim.NewNetwork(sim.Config{Seed: 1}), apiserver.New(apiserver.Config{Seed: 1})
		defer network.Close()
		defer api.Close()
		c := &cluster{t: t, client: api.Client()}
		made, err := Definition().Open(cloud.Config{Config: fakecloud.Config{Network: network, Seed: 1,
			Faults: &c.faults, OnCall: func(call fakecloud.Call) {
				if c.onCall != nil {
					c.onCall(call)
				}
			}}})
		c.ok(err)
		c.account = made.(*account)
		for i := range nodes {
			name := fmt.Sprint("node-", i+1)
			m, err := c.account.AddMachine(cloud.MachineSpec{Name: name})
			c.ok(err)
			node, err := c.client.CoreV1().Nodes().Create(t.Context(), &corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: name},
				Status:     corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: m.Address.String()}}},
			}, metav1.CreateOptions{})
			c.ok(err)
			c.nodes = append(c.nodes, node)
		}
		c.start()
		defer c.stop()
		test(c)
	})
}

func (c *cluster) ok(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cluster) start() {
	var ctx context.Context
	ctx, c.crash = context.WithCancel(c.t.Context())
	c.informers = informers.NewSharedInformerFactory(c.client, 0)
	p, _, err := c.Provider(ctx, provider.Env{
		Endpoint: "https://azure.invalid", HTTP: &http.Client{Transport: fakecloud.Transport(c)}, Client: c.client, Informers: c.informers,
	})
	c.ok(err)
	c.balancers, _ = p.LoadBalancer()
	c.informers.Start(ctx.Done())
	synctest.Wait()
}

func (c *cluster) stop() {
	c.crash()
	c.informers.Shutdown()
}

// service returns a Service on port 80. The annotations come in pairs, and their keys lack the prefix.
func service(name string, annotations ...string) *corev1.Service {
	svc := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Annotations: map[string]string{}},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}},
	}
	for i := 0; i < len(annotations); i += 2 {
		svc.Annotations[prefix+annotations[i]] = annotations[i+1]
	}
	return svc
}

// apply creates the Service, or gives an existing one its annotations.
func (c *cluster) apply(want *corev1.Service) *corev1.Service {
	services := c.client.CoreV1().Services("default")
	svc, err := services.Get(c.t.Context(), want.Name, metav1.GetOptions{})
	if err == nil {
		svc.Annotations = want.Annotations
		svc, err = services.Update(c.t.Context(), svc, metav1.UpdateOptions{})
	} else {
		svc, err = services.Create(c.t.Context(), want, metav1.CreateOptions{})
	}
	c.ok(err)
	synctest.Wait()
	return svc
}

// ensure reconciles the Service once, and writes its status.
func (c *cluster) ensure(svc *corev1.Service) error {
	status, err := c.balancers.EnsureLoadBalancer(context.Background(), c.ClusterName(), svc, c.nodes)
	if err != nil {
		return err
	}
	svc.Status.LoadBalancer = *status
	stored, err := c.client.CoreV1().Services("default").UpdateStatus(c.t.Context(), svc, metav1.UpdateOptions{})
	c.ok(err)
	*svc = *stored
	synctest.Wait()
	return nil
}

func (c *cluster) cleanUp(svc *corev1.Service) error {
	_, exists, err := c.balancers.GetLoadBalancer(context.Background(), c.ClusterName(), svc)
	if err != nil || !exists {
		return err
	}
	return c.balancers.EnsureLoadBalancerDeleted(context.Background(), c.ClusterName(), svc)
}

const networkPath = "/subscriptions/" + fake.Subscription + "/resourceGroups/rg/providers/Microsoft.Network/"

// call returns the API's answer, as compact JSON.
func (c *cluster) call(method, path, body string) string {
	c.t.Helper()
	r := httptest.NewRequest(method, networkPath+path+"?api-version=1", strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer test")
	w := httptest.NewRecorder()
	c.ServeHTTP(w, r)
	if w.Code >= http.StatusBadRequest {
		c.t.Fatalf("%s %s: %s", method, path, w.Body)
	}
	return w.Body.String()
}

func (c *cluster) shows(path string, parts ...string) {
	c.t.Helper()
	document := c.call("GET", path, "")
	for _, part := range parts {
		if !strings.Contains(document, part) {
			c.t.Errorf("%s lacks %s: %s", path, part, document)
		}
	}
}

// securityRules returns the group's rules as "priority sources > destinations ports".
func (c *cluster) securityRules() []string {
	var list struct {
		Value []struct {
			Properties struct {
				Priority                                          int
				SourceAddressPrefix, DestinationAddressPrefix     string
				SourceAddressPrefixes, DestinationAddressPrefixes []string
				DestinationPortRange                              string
				DestinationPortRanges                             []string
			}
		}
	}
	c.ok(json.Unmarshal([]byte(c.call("GET", "networkSecurityGroups/nsg/securityRules", "")), &list))
	var rules []string
	for _, r := range list.Value {
		p := r.Properties
		join := func(one string, many []string) string { return one + strings.Join(many, ",") }
		rules = append(rules, fmt.Sprintf("%d %s > %s %s", p.Priority, join(p.SourceAddressPrefix, p.SourceAddressPrefixes),
			join(p.DestinationAddressPrefix, p.DestinationAddressPrefixes), join(p.DestinationPortRange, p.DestinationPortRanges)))
	}
	return rules
}
