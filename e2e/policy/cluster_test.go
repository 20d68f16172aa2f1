package policy_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mattfenwick/cyclonus/pkg/generator"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/cloud/linode"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/world"
)

// cyclonus's own layout: three pods in each of three namespaces, each serving these ports.
var (
	namespaces = []string{"x", "y", "z"}
	podNames   = []string{"a", "b", "c"}
	ports      = []port{{80, corev1.ProtocolTCP}, {80, corev1.ProtocolUDP}, {81, corev1.ProtocolTCP}, {81, corev1.ProtocolUDP}}
)

type port struct {
	number   int32
	protocol corev1.Protocol
}

func (p port) name() string {
	return fmt.Sprintf("serve-%d-%s", p.number, strings.ToLower(string(p.protocol)))
}

// serviceOffset makes each Service's ports differ from its pod's, so that judging before translation would show.
const serviceOffset = 1000

// selectorLabel keeps a Service with its pod when a case changes the pod's other labels.
const selectorLabel = "lbsim.io/pod"

// A cluster is lbsim's world, and beside it what the actions should have made of it, which is all that cyclonus is told.
type cluster struct {
	*world.World
	namespaces map[string]labels.Set
	// pods and policies are by "namespace/name".
	pods     map[string]labels.Set
	policies map[string]*networkingv1.NetworkPolicy
}

func newCluster(plugin environment.Plugin) (*cluster, error) {
	definition := linode.Definition()
	spec := environment.Spec{Cloud: definition.Name, Network: environment.Network{Plugin: plugin}}
	w, err := world.New(world.Config{Cloud: definition, Setup: world.SetupOf(definition, spec), Seed: 1})
	if err != nil {
		return nil, err
	}
	c := &cluster{w, map[string]labels.Set{}, map[string]labels.Set{}, map[string]*networkingv1.NetworkPolicy{}}
	var actions []*generator.Action
	for _, namespace := range namespaces {
		actions = append(actions, generator.CreateNamespace(namespace, labels.Set{"ns": namespace}))
		for _, name := range podNames {
			actions = append(actions, generator.CreatePod(namespace, name, labels.Set{"pod": name}))
		}
	}
	return c, c.perform(actions)
}

func (c *cluster) perform(actions []*generator.Action) error {
	for _, a := range actions {
		if err := c.act(a); err != nil {
			return err
		}
		c.Quiesce()
	}
	return c.Settle()
}

func (c *cluster) act(a *generator.Action) error {
	switch {
	case a.CreatePolicy != nil:
		return c.setPolicy(a.CreatePolicy.Policy)
	case a.UpdatePolicy != nil:
		return c.setPolicy(a.UpdatePolicy.Policy)
	case a.DeletePolicy != nil:
		name := a.DeletePolicy.Namespace + "/" + a.DeletePolicy.Name
		delete(c.policies, name)
		return c.Delete("networkpolicy", name)
	case a.CreateNamespace != nil:
		return c.setNamespace(a.CreateNamespace.Namespace, a.CreateNamespace.Labels)
	case a.SetNamespaceLabels != nil:
		return c.setNamespace(a.SetNamespaceLabels.Namespace, a.SetNamespaceLabels.Labels)
	case a.DeleteNamespace != nil:
		name := a.DeleteNamespace.Namespace
		maps.DeleteFunc(c.pods, func(pod string, _ labels.Set) bool { return strings.HasPrefix(pod, name+"/") })
		maps.DeleteFunc(c.policies, func(_ string, p *networkingv1.NetworkPolicy) bool { return p.Namespace == name })
		delete(c.namespaces, name)
		return c.Delete("namespace", name)
	case a.CreatePod != nil:
		return c.setPod(a.CreatePod.Namespace, a.CreatePod.Pod, a.CreatePod.Labels)
	case a.SetPodLabels != nil:
		return c.setPod(a.SetPodLabels.Namespace, a.SetPodLabels.Pod, a.SetPodLabels.Labels)
	case a.DeletePod != nil:
		name := a.DeletePod.Namespace + "/" + a.DeletePod.Pod
		delete(c.pods, name)
		return errors.Join(c.Delete("pod", name), c.Delete("service", name))
	}
	return errors.New("the test does not know this action")
}

// setPolicy gives lbsim the policy as it was generated, and keeps it with the policyTypes that cyclonus's matcher needs.
func (c *cluster) setPolicy(generated *networkingv1.NetworkPolicy) error {
	p := generated.DeepCopy()
	if len(p.Spec.PolicyTypes) == 0 {
		if p.Spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}; len(p.Spec.Egress) > 0 {
			p.Spec.PolicyTypes = append(p.Spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		}
	}
	c.policies[p.Namespace+"/"+p.Name] = p
	return c.Create(generated)
}

func (c *cluster) setNamespace(name string, set labels.Set) error {
	c.namespaces[name] = labels.Merge(set, labels.Set{corev1.LabelMetadataName: name})
	return c.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}})
}

func (c *cluster) setPod(namespace, name string, set labels.Set) error {
	selector := labels.Set{selectorLabel: name}
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels.Merge(set, selector)}
	server, service := corev1.Container{Name: "server", Image: "server"}, corev1.ServiceSpec{Selector: selector}
	for _, p := range ports {
		server.Ports = append(server.Ports, corev1.ContainerPort{Name: p.name(), ContainerPort: p.number, Protocol: p.protocol})
		service.Ports = append(service.Ports, corev1.ServicePort{
			Name: p.name(), Port: p.number + serviceOffset, TargetPort: intstr.FromInt32(p.number), Protocol: p.protocol,
		})
	}
	c.pods[namespace+"/"+name] = meta.Labels
	return c.Create(&corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: []corev1.Container{server}}},
		&corev1.Service{ObjectMeta: meta, Spec: service})
}

func (c *cluster) podNames() []string { return slices.Sorted(maps.Keys(c.pods)) }
