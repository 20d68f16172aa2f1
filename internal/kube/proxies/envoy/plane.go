package envoy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/gateways"
)

const (
	ownNamespace = "envoy-gateway-system"

	readyPath, readyPort, metricsPort = "/ready", 19003, 19001
	// mostReplicas bounds what a slip can ask for.
	mostReplicas = 100
)

// proxySettings is the spec of an EnvoyProxy.
type proxySettings struct {
	Merge     bool   `json:"mergeGateways"`
	MergeType string `json:"mergeType"`
	Routing   string `json:"routingType"`
	Shutdown  struct {
		Drain    string `json:"drainTimeout"`
		MinDrain string `json:"minDrainDuration"`
	} `json:"shutdown"`
	Provider struct {
		Kubernetes struct {
			Service struct {
				gateways.ServiceShape
				Name  string          `json:"name"`
				Patch *gateways.Patch `json:"patch"`
			} `json:"envoyService"`
			Deployment struct {
				Replicas int32 `json:"replicas"`
			} `json:"envoyDeployment"`
			Scaler struct {
				Replicas int32 `json:"minReplicas"`
			} `json:"envoyHpa"`
			DaemonSet *struct{} `json:"envoyDaemonSet"`
			SamePorts bool      `json:"useListenerPortAsContainerPort"`
		} `json:"kubernetes"`
	} `json:"provider"`
	// from holds the objects that it was read from.
	from []*unstructured.Unstructured
}

func classSettings(g *gateway.Gateway) *unstructured.Unstructured {
	ref := g.Class.Spec.ParametersRef
	if ref == nil || ref.Kind != proxyKind {
		return nil
	}
	return g.Resolution.Find(string(ref.Group), proxyKind, string(ptr.Deref(ref.Namespace, "")), ref.Name)
}

// settingsOf gives a Gateway's own EnvoyProxy the place of its class's, unless it asks for a merge or the class shares one proxy.
func settingsOf(g *gateway.Gateway) (s proxySettings) {
	class := classSettings(g)
	from, ref := []*unstructured.Unstructured{class}, g.Infrastructure().ParametersRef
	shared := gateway.SpecOf[proxySettings](class).Merge
	if ref != nil && !shared {
		own := g.Resolution.Find(group, proxyKind, g.Namespace, ref.Name)
		if from = append(from, own); cmp.Or(gateway.SpecOf[proxySettings](own).MergeType, "Replace") == "Replace" {
			from = from[1:]
		}
	}
	from = slices.DeleteFunc(from, func(u *unstructured.Unstructured) bool { return u == nil })
	s = gateway.SpecOf[proxySettings](from...)
	s.from, s.Merge = from, shared
	return s
}

// port follows servicePortToContainerPort: Envoy does not run as root.
func (s proxySettings) port(listener v1.PortNumber) uint16 {
	const privileged, shift = 1024, 10000
	if listener < privileged && !s.Provider.Kubernetes.SamePorts {
		listener += shift
	}
	return uint16(listener)
}

// hashedName follows ExpectedResourceHashedName.
func hashedName(owner string) string {
	const longest = 48
	sum, readable := sha256.Sum256([]byte(owner)), strings.NewReplacer("/", "-", ".", "-").Replace(owner)
	return fmt.Sprintf("envoy-%s-%x", strings.TrimSuffix(readable[:min(len(readable), longest)], "-"), sum[:4])
}

func operate(c *proxies.Cluster) (objects []runtime.Object) {
	var planes []*gateways.Plane
	for _, g := range c.Resolve(implementation).Served {
		p := planeFor(g)
		if i := slices.IndexFunc(planes, func(other *gateways.Plane) bool { return other.Name == p.Name }); i < 0 {
			planes = append(planes, p)
		} else if p.Shared {
			planes[i].Gateways = append(planes[i].Gateways, g)
		}
	}
	for _, p := range planes {
		objects = append(objects, p.Objects(c)...)
	}
	return objects
}

func planeFor(g *gateway.Gateway) *gateways.Plane {
	const grace = 360
	s := settingsOf(g)
	k := s.Provider.Kubernetes
	p := &gateways.Plane{
		Gateways: []*gateway.Gateway{g}, Port: s.port, Shape: k.Service.ServiceShape, Shared: s.Merge, EveryNode: k.DaemonSet != nil,
		Guessed: gateway.IsMade(g.Class) && len(s.from) == 0 ||
			slices.ContainsFunc(s.from, func(u *unstructured.Unstructured) bool { return gateway.IsMade(u) }),
		Chart: proxies.Chart{
			Namespace: ownNamespace, Name: hashedName(g.Namespace + "/" + g.Name), Grace: grace,
			Labels:    map[string]string{nameLabel: gateways.NameLabel(g), namespaceLabel: g.Namespace},
			Replicas:  min(max(k.Deployment.Replicas, k.Scaler.Replicas), mostReplicas),
			Container: corev1.Container{Name: "envoy", Image: "docker.io/envoyproxy/envoy", ReadinessProbe: gateways.Ready(readyPath, readyPort)},
		},
	}
	if s.Merge {
		p.Name, p.Labels = hashedName(g.Class.Name), map[string]string{classLabel: g.Class.Name}
	}
	p.Labels["app.kubernetes.io/name"], p.Labels["app.kubernetes.io/component"], p.Labels["app.kubernetes.io/managed-by"] = "envoy",
		"proxy", "envoy-gateway"
	p.Name, p.Shape.Policy = cmp.Or(k.Service.Name, p.Name), cmp.Or(p.Shape.Policy, corev1.ServiceExternalTrafficPolicyLocal)
	if k.Service.Patch != nil {
		p.Shape.Patches = []gateways.Patch{*k.Service.Patch}
	}
	return p
}
