package lbsim_test

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/lbsim/lbsim/fakecloud"
	fakelinode "github.com/lbsim/lbsim/fakecloud/linode"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/linode"
	"github.com/lbsim/lbsim/sim"
)

// The parts without a Suite: a provider makes a load balancer in a fake cloud.
func Example_parts() {
	network := sim.NewNetwork(sim.Config{})
	defer network.Close()
	account := fakelinode.New(fakecloud.Config{Network: network, Seed: 1})
	instance, err := account.AddInstance("node-1", netip.Addr{})
	if err != nil {
		panic(err)
	}

	ctx := context.Background()
	env := provider.Env{
		Endpoint: "http://linode.invalid", HTTP: &http.Client{Transport: fakecloud.Transport(account)}, Client: fake.NewClientset(),
	}
	controllers, err := linode.New(ctx, env, linode.Config{Region: fakelinode.Region})
	if err != nil {
		panic(err)
	}
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "1234"},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Protocol: "TCP", Port: 80, NodePort: 30080}}},
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "node-1"},
		Status:     corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: instance.Private.String()}}},
	}
	balancers, _ := controllers.Cloud.LoadBalancer()
	status, err := balancers.EnsureLoadBalancer(ctx, "kubernetes", service, []*corev1.Node{node})
	if err != nil {
		panic(err)
	}

	made, _ := account.Balancer(status.Ingress[0].IP)
	fmt.Println(made.Kind, made.Listeners[0].Port, "to", made.Listeners[0].BackendPort)
	// Output: NodeBalancer 80 to 30080
}
