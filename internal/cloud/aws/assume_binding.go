package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/environment"
)

// mostGroups is how many security groups a load balancer may be in.
const mostGroups = 5

// assumeFront makes a binding's target group, and a load balancer that passes connections on to it.
func (s *assumer) assumeFront(b *settings.Binding, cluster alb.Cluster) {
	if _, exists := s.fake.FrontOf(b.TargetGroup()); exists || b.TargetGroup() == "" || !cluster.Flags.Runs(b.Auto()) {
		return
	}
	kind, protocol := "ip", "TCP"
	if svc := cluster.Service(b.Namespace, b.Spec.Service.Name); svc != nil {
		if port, _ := settings.PortOf(svc, b.Spec.Service.Port); port.Protocol == corev1.ProtocolUDP {
			protocol = "UDP"
		}
		if hasNodePorts(svc) {
			kind = "instance"
		}
	}
	own := "front-" + b.Namespace + "-" + b.Name
	groups, opened := []string{own}, false
	s.note("", fmt.Sprintf("a security group %q", own))
	s.note("", fmt.Sprintf(`security group %q admits "0.0.0.0/0" to every port`, own))
	for _, rule := range ptr.Deref(b.Spec.Networking, settings.Networking{}).Ingress {
		for _, peer := range rule.From {
			if peer.Group != nil {
				s.assumeGroup(peer.Group.ID)
				if _, exists := s.groupID(peer.Group.ID); exists && !slices.Contains(groups, peer.Group.ID) && len(groups) < mostGroups {
					groups = append(groups, peer.Group.ID)
				}
				opened = true
			} else if block := cloud.Networks([]string{ptr.Deref(peer.Block, settings.IPBlock{}).CIDR}); len(block) > 0 {
				opened = opened || environment.Holds(block[0], s.Layout().Private)
			}
		}
	}
	kind, protocol = cmp.Or(b.Spec.TargetType, kind), cmp.Or(b.Spec.Protocol, protocol)
	s.note(fmt.Sprintf("Target group %q exists, for %s targets, and an internal load balancer forwards port 80 to it. "+
		"Its health check is not known.", b.TargetGroup(), kind),
		fmt.Sprintf("a target group %q for %s targets over %s behind an internal load balancer on port 80 in security group %q",
			b.TargetGroup(), kind, protocol, strings.Join(groups, ", ")))
	if !opened {
		s.note("The nodes' security group admits that load balancer. "+
			"The controller sees to that only if spec.networking names its security group or its subnets.",
			fmt.Sprintf("security group %q admits security group %q to every port", s.nodesGroup(), own))
	}
}

// assumeTargetGroup makes one that an action forwards to, of the type that a binding gives it.
func (s *assumer) assumeTargetGroup(group, protocol string, all []runtime.Object) {
	kind := "ip"
	for _, o := range all {
		if u, ok := o.(*unstructured.Unstructured); ok && s.bindingIn(u) != nil &&
			(s.bindingIn(u).Spec.ARN == group || s.bindingIn(u).GroupName() == group) {
			kind = cmp.Or(s.bindingIn(u).Spec.TargetType, kind)
			s.note("The nodes' security group admits the whole VPC.",
				fmt.Sprintf(`security group %q admits "%s" to every port`, s.nodesGroup(), s.Layout().Private))
		}
	}
	if _, exists := s.fake.FrontOf(group); !exists {
		s.note(fmt.Sprintf("Target group %q exists, and no other load balancer uses it.", group),
			fmt.Sprintf("a target group %q for %s targets over %s", group, kind, protocol))
	}
}

// nodesGroup names the nodes' security group as steps do.
func (a *account) nodesGroup() string {
	if _, exists := a.groupID(nodeGroupName); exists {
		return nodeGroupName
	}
	return a.nodeGroup
}
