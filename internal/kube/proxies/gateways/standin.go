package gateways

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/sim"
)

const (
	standInName, standInImage = "a stand-in gateway", "gateway-stand-in"
	// standInController is that of a class that is not in the files, and whose name gives no hint.
	standInController = "lbsim.io/stand-in"
)

// StandIn is the proxy for every class that lbsim does not know. It does what the API asks, and no more.
// Known are the controllers that it leaves alone.
func StandIn(known []v1.GatewayController) *proxies.Proxy {
	implementation := &gateway.Implementation{
		Title: standInName, Controller: standInController, Protocols: gateway.AllProtocols(), Backends: []string{"*"},
		Others: func(name v1.GatewayController) bool {
			// Clouds run these outside the cluster, and lbsim has them there.
			return !slices.Contains(known, name) && name != "networking.gke.io/gateway" && !strings.HasPrefix(string(name), "gateway.k8s.aws/")
		},
		CheckGateway: noteStandIn,
	}
	return &proxies.Proxy{
		Name: standInName, Gateway: func(*proxies.Cluster) *gateway.Implementation { return implementation },
		Recognise: func(pod *corev1.PodTemplateSpec) string {
			if len(pod.Spec.Containers) > 0 && pod.Spec.Containers[0].Image == standInImage {
				return pod.Spec.Containers[0].Name
			}
			return ""
		},
		Translate: func(in proxies.Instance, c *proxies.Cluster) proxies.Config {
			config := proxies.Config{Fixes: Fixes()}
			b := Builder{Cluster: c, Config: &config}
			b.Pool = func(e gateway.Entry, _ gateway.Backend, p *sim.Pool) { HeedRule(e.Rule, p) }
			b.Serve(Own(in, c.Resolve(implementation))...)
			Publish(in, c, &config)
			return config
		},
		Operate: func(c *proxies.Cluster) (objects []runtime.Object) {
			for _, g := range c.Resolve(implementation).Served {
				objects = append(objects, Plane{Gateways: []*gateway.Gateway{g}, Guessed: true, Chart: proxies.Chart{
					Namespace: g.Namespace, Name: PlaneName(g), Labels: map[string]string{v1.GatewayNameLabelKey: NameLabel(g)}, Grace: 30,
					Container: corev1.Container{Name: "proxy", Image: standInImage},
				}}.Objects(c)...)
			}
			return objects
		},
	}
}

func noteStandIn(g *gateway.Gateway) {
	if gateway.IsMade(g) {
		return
	}
	g.Remarks = append(g.Remarks, finding.Finding{
		Severity: finding.Note, Code: finding.Assumed, Field: []string{"spec", "gatewayClassName"},
		Message: fmt.Sprintf("lbsim does not know the controller of class %q. It is taken to do all that the Gateway API asks, "+
			"in a proxy behind a LoadBalancer Service.", g.Class.Name),
		Fix: "check that it supports what the routes use. If it is one that lbsim knows, add the GatewayClass to the files.",
	})
}
