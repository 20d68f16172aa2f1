package alb

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider"
)

const trafficPort = "traffic-port"

// A TargetGroup is for one port of one Service in one member (pkg/ingress/model_build_target_group.go).
type TargetGroup struct {
	// ID is how its tag names it, whatever else about it changes.
	ID, Name string
	Member   *Member
	// Owner asks for it, and Namespace is its Service's.
	Owner     provider.Object
	Namespace string
	Service   settings.ServiceRef
	// TargetPort is where its targets listen: a node port, or a pod's port by number or name.
	TargetPort                    intstr.IntOrString
	TargetType, Protocol, Version string
	Port                          int32
	Check                         Check
	Attributes, Tags, NodeLabels  map[string]string
	MultiCluster                  bool
	// Nodes, if not nil, takes the place of NodeLabels.
	Nodes *metav1.LabelSelector
}

// A Check is a target group's health check. Codes are gRPC's for that version.
type Check struct {
	Protocol, Port, Path, Codes           string
	Interval, Timeout, Healthy, Unhealthy int32
}

// TargetTypeOf returns that of one of the member's Services, as it is written.
func (c Cluster) TargetTypeOf(m *Member, service string) string {
	return cmp.Or(m.Params.TargetType, c.Over(m, service).Or(TargetType, c.Flags.For(m.Auto).TargetType()))
}

func (b *builder) targetGroup(m *Member, svc *corev1.Service, ref intstr.IntOrString) (id string, err error) {
	id = fmt.Sprintf("%s-%s:%s", m.Key(), svc.Name, ref.String())
	if slices.ContainsFunc(b.model.TargetGroups, func(g *TargetGroup) bool { return g.ID == id }) {
		return id, nil
	}
	port, err := settings.PortOf(svc, ref)
	if err != nil {
		return "", err
	}
	a := b.Over(m, svc.Name)
	g := &TargetGroup{
		ID: id, Member: m, Owner: provider.ObjectOf("ingress", m), Namespace: m.Namespace,
		Service:    settings.ServiceRef{Name: svc.Name, Port: ref},
		TargetType: b.TargetTypeOf(m, svc.Name), Protocol: a.Or(BackendProtocol, HTTP), Version: a.Or(BackendVersion, "HTTP1"),
	}
	switch {
	case g.TargetType != "instance" && g.TargetType != "ip":
		return "", fmt.Errorf("unknown targetType: %s", g.TargetType)
	case g.Protocol != HTTP && g.Protocol != HTTPS:
		return "", fmt.Errorf("backend protocol must be within [HTTP, HTTPS]: %s", g.Protocol)
	case !slices.Contains([]string{"HTTP1", "HTTP2", "GRPC"}, g.Version):
		return "", fmt.Errorf("backend protocol version must be within [HTTP1, HTTP2, GRPC]: %s", g.Version)
	}
	var badAttributes, badTags, badLabels, noPort error
	badCheck := g.readCheck(a, svc)
	g.Attributes, badAttributes = a.Pairs(GroupAttributes)
	g.Tags, badTags = m.tagsWith(svc)
	// A named target port has no one number; each pod is registered with its own.
	g.TargetPort, g.Port = port.TargetPort, cmp.Or(port.TargetPort.IntVal, 1)
	if g.TargetType == "instance" {
		g.TargetPort, g.Port = intstr.FromInt32(port.NodePort), port.NodePort
		g.NodeLabels, badLabels = a.Pairs(NodeLabels)
	}
	if g.Port == 0 {
		noPort = errors.New("TargetGroup port is empty. When using Instance targets, your service be must of type 'NodePort' or 'LoadBalancer'")
	}
	onIngress, badOnIngress := m.Settings.Flag(MultiCluster)
	onService, badOnService := Annotations(svc.Annotations).Flag(MultiCluster)
	g.MultiCluster = onIngress || onService
	g.Name = GeneratedName(svc.Namespace, svc.Name, b.Cluster.Name, b.ID.String(), m.Namespace, m.Name, string(svc.UID), ref.String(),
		strconv.Itoa(int(g.Port)), g.TargetType, g.Protocol, g.Version)
	b.model.TargetGroups = append(b.model.TargetGroups, g)
	return id, cmp.Or(badCheck, badAttributes, badTags, noPort, badLabels, badOnIngress, badOnService)
}

func (m *Member) tagsWith(svc *corev1.Service) (map[string]string, error) {
	tags, badOwn := m.Settings.Pairs(Tags)
	more, badMore := Annotations(svc.Annotations).Pairs(Tags)
	if err := cmp.Or(badMore, badOwn); err != nil {
		return nil, err
	}
	maps.Copy(tags, more)
	maps.Copy(tags, asMap(m.Params.Tags))
	return tags, nil
}

// readCheck takes no notice of the pods' readiness probes, nor of a Service's healthCheckNodePort.
func (g *TargetGroup) readCheck(a Annotations, svc *corev1.Service) error {
	path, codes := "/", "200"
	if g.Version == "GRPC" {
		path, codes = "/AWS.ALB/healthcheck", "12"
	}
	k := &g.Check
	k.Protocol, k.Path, k.Codes = a.Or(CheckProtocol, g.Protocol), a.Or(CheckPath, path), a.Or(CheckCodes, codes)
	var errs [6]error
	k.Port, errs[0] = g.CheckPort(a.Or(CheckPort, trafficPort), svc)
	if k.Protocol != HTTP && k.Protocol != HTTPS {
		errs[1] = errors.New("healthCheckProtocol must be within [HTTP, HTTPS]")
	}
	k.Interval, errs[2] = a.Number(CheckInterval, 15)
	k.Timeout, errs[3] = a.Number(CheckTimeout, 5)
	k.Healthy, errs[4] = a.Number(CheckHealthy, 2)
	k.Unhealthy, errs[5] = a.Number(CheckUnhealthy, 2)
	return cmp.Or(errs[:]...)
}

// CheckPort takes a number as a port of the target, and a name as one of the Service.
func (g *TargetGroup) CheckPort(text string, svc *corev1.Service) (string, error) {
	given := intstr.Parse(text)
	if text == trafficPort || given.Type == intstr.Int {
		return given.String(), nil
	}
	switch port, err := settings.PortOf(svc, given); {
	case err != nil:
		return "", fmt.Errorf("failed to resolve healthCheckPort: %w", err)
	case g.TargetType == "instance":
		return strconv.Itoa(int(port.NodePort)), nil
	case port.TargetPort.Type == intstr.Int:
		return port.TargetPort.String(), nil
	}
	return "", errors.New("cannot use named healthCheckPort for IP TargetType when service's targetPort is a named port")
}
