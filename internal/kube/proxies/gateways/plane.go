package gateways

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
)

// A Plane is the Service and the pods that a controller makes for one Gateway, or for several.
type Plane struct {
	proxies.Chart
	Gateways []*gateway.Gateway
	// Port is as in a Dialect.
	Port func(v1.PortNumber) uint16
	// NamePort, if not nil, completes the Service's port for a listener.
	NamePort func(*gateway.Listener, *corev1.ServicePort)
	// Shared is true if several Gateways may use it. Their infrastructure then does not count.
	Shared bool
	// Guessed is true if the settings that shape it are not known.
	Guessed bool
	// EveryNode makes a DaemonSet.
	EveryNode bool
	Shape     ServiceShape
}

// A ServiceShape holds the fields of its Service that controllers let users set, under the names that they all give them.
type ServiceShape struct {
	Type        corev1.ServiceType                  `json:"type"`
	Policy      corev1.ServiceExternalTrafficPolicy `json:"externalTrafficPolicy"`
	Class       *string                             `json:"loadBalancerClass"`
	IP          string                              `json:"loadBalancerIP"`
	Ranges      []string                            `json:"loadBalancerSourceRanges"`
	NodePorts   *bool                               `json:"allocateLoadBalancerNodePorts"`
	Annotations map[string]string                   `json:"annotations"`
	Patches     []Patch                             `json:"patches"`
}

// A Patch changes the Service after all else. Its type is StrategicMerge if it is empty.
type Patch struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

// longestName is that of a Service.
const longestName = 63

// PlaneName joins a Gateway's name and its class's into one that a Service can have.
func PlaneName(g *gateway.Gateway) string {
	name := strings.ReplaceAll(g.Name+"-"+g.Class.Name, ".", "-")
	if name[0] < 'a' {
		name = "gateway-" + name
	}
	if len(name) > longestName {
		name = fmt.Sprintf("%.54s-%.8x", name, crc32.ChecksumIEEE([]byte(name)))
	}
	return name
}

// NameLabel is the value of the label by which a Gateway's pods are known.
func NameLabel(g *gateway.Gateway) string {
	if len(g.Name) > longestName {
		return PlaneName(g)
	}
	return g.Name
}

// Own returns the Gateway in whose namespace an instance runs, and whose name it has as a label. There is at most one.
func Own(in proxies.Instance, r *gateway.Resolution) []*gateway.Gateway {
	return slices.DeleteFunc(slices.Clone(r.Served), func(g *gateway.Gateway) bool {
		return g.Namespace != in.ID.Namespace || NameLabel(g) != in.Template.Labels[v1.GatewayNameLabelKey]
	})
}

// Publish names the Service that a controller has made for an instance.
func Publish(in proxies.Instance, c *proxies.Cluster, config *proxies.Config) {
	for _, svc := range c.Services {
		if in.SelectedBy(svc) && (config.Published.Name == "" || svc.Spec.Type == corev1.ServiceTypeLoadBalancer && proxies.IsMade(svc)) {
			config.Published = proxies.ServiceID(svc.Namespace, svc.Name)
		}
	}
}

// Objects returns none if no listener works, or if the cluster has what a real controller made, as a snapshot does.
func (p Plane) Objects(c *proxies.Cluster) []runtime.Object {
	ports, own := p.servicePorts(), p.Gateways[0].Infrastructure()
	if svc := c.Service(p.Namespace, p.Name); len(ports) == 0 || svc != nil && !proxies.IsMade(svc) {
		return nil
	}
	if p.Shared {
		own = v1.GatewayInfrastructure{}
	}
	p.Ports, p.Annotations = append(p.Ports, ports...), labels.Merge(p.Annotations, plain(own.Annotations))
	objects := p.Chart.Objects(proxies.Installation{})
	svc, workload := objects[1].(*corev1.Service), objects[2].(*appsv1.Deployment)
	workload.Spec.Template.Labels = labels.Merge(plain(own.Labels), p.Labels)
	svc.Labels, svc.Annotations = workload.Spec.Template.Labels, plain(own.Annotations)
	objects[1] = p.Shape.apply(svc)
	if p.EveryNode {
		objects[2] = &appsv1.DaemonSet{
			ObjectMeta: workload.ObjectMeta, Spec: appsv1.DaemonSetSpec{Selector: workload.Spec.Selector, Template: workload.Spec.Template},
		}
	}
	if c.Namespace(p.Namespace) != nil {
		objects = objects[1:]
	}
	if p.Guessed || slices.ContainsFunc(p.Gateways, func(g *gateway.Gateway) bool { return gateway.IsMade(g) }) {
		return proxies.Mark(objects, proxies.Installed)
	}
	return objects
}

func plain[K, V ~string](m map[K]V) map[string]string {
	all := map[string]string{}
	for key, value := range m {
		all[string(key)] = string(value)
	}
	return all
}

func (p Plane) servicePorts() (ports []corev1.ServicePort) {
	for _, g := range p.Gateways {
		for _, l := range g.Working() {
			port := corev1.ServicePort{Protocol: corev1.ProtocolTCP, Port: l.Port, TargetPort: intstr.FromInt32(l.Port)}
			if port.Name = fmt.Sprintf("%s-%d", strings.ToLower(string(l.Protocol)), l.Port); l.Protocol == v1.UDPProtocolType {
				port.Protocol = corev1.ProtocolUDP
			}
			if p.Port != nil {
				port.TargetPort = intstr.FromInt(int(p.Port(l.Port)))
			}
			if p.NamePort != nil {
				p.NamePort(l, &port)
			}
			same := func(other corev1.ServicePort) bool {
				return other.Port == port.Port && cmp.Or(other.Protocol, corev1.ProtocolTCP) == port.Protocol
			}
			if !slices.ContainsFunc(slices.Concat(p.Ports, ports), same) {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

func (s ServiceShape) apply(svc *corev1.Service) *corev1.Service {
	spec := &svc.Spec
	svc.Annotations, spec.Type = labels.Merge(s.Annotations, svc.Annotations), cmp.Or(s.Type, spec.Type)
	if spec.Type != corev1.ServiceTypeClusterIP {
		spec.ExternalTrafficPolicy = s.Policy
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		spec.LoadBalancerIP, spec.LoadBalancerSourceRanges, spec.AllocateLoadBalancerNodePorts = s.IP, s.Ranges, s.NodePorts
		if ptr.Deref(s.Class, "") != "" {
			spec.LoadBalancerClass = s.Class
		}
	}
	for _, patch := range s.Patches {
		if next, err := patch.Apply(svc); err == nil {
			next.Namespace, next.Name, svc = svc.Namespace, svc.Name, next
		}
	}
	return svc
}

// Apply returns a Service with the patch.
func (p Patch) Apply(svc *corev1.Service) (*corev1.Service, error) {
	data, err := json.Marshal(svc)
	switch {
	case err != nil:
	case p.Type == "JSONPatch":
		var steps jsonpatch.Patch
		if steps, err = jsonpatch.DecodePatch(p.Value); err == nil {
			data, err = steps.Apply(data)
		}
	case p.Type == "JSONMerge" || p.Type == "Merge":
		data, err = jsonpatch.MergePatch(data, p.Value)
	default:
		data, err = strategicpatch.StrategicMergePatch(data, p.Value, svc)
	}
	next := &corev1.Service{}
	return next, cmp.Or(err, json.Unmarshal(data, next))
}

// Ready is a probe of a path on a proxy's health port.
func Ready(path string, port int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(port)}}, PeriodSeconds: 2,
	}
}

// Class returns a GatewayClass as a chart makes it.
func Class(name string, controller v1.GatewayController) runtime.Object {
	return proxies.StandIn(kindOf(gateway.ClassKind), "", name, v1.GatewayClassSpec{ControllerName: controller})
}

// InstallClass is the Install of a controller that needs only its class.
func InstallClass(i *gateway.Implementation) func(proxies.Installation) ([]runtime.Object, error) {
	return func(how proxies.Installation) ([]runtime.Object, error) {
		if len(how.Settings) > 0 {
			return nil, fmt.Errorf("%s takes no settings here: apply a %s instead", i.Title, i.Parameters[0])
		}
		return []runtime.Object{Class(i.Classes[0], i.Controller)}, nil
	}
}
