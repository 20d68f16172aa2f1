package diagnosis

import (
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/world"
)

// readLimits notes what lets a verdict pass and may yet surprise the owner.
func (s *subject) readLimits() {
	if throttle := s.Balancer.Throttle(); throttle > 0 && !s.has(finding.Throttled) {
		s.note(&draft{code: finding.Throttled, severity: finding.Note,
			cause: fmt.Sprintf("%s resets connections past %d a second from one client address. The requests were paced below that.",
				s.Balancer.Name, throttle),
			fix: "raise the throttle or set it to 0 if a proxy, a CDN or an office shares one address."})
	}
	if fix := s.Intent.Fix(cloud.MakePublic, ""); fix.Text != "" && s.Balancer.Internal && s.Intent.Private == "" {
		s.note(&draft{code: finding.UnreachableFromClient, severity: finding.Note, fix: fix.Text,
			cause: "Nothing says whether it is public, and its controller's default is internal: only clients in the VPC can reach it."})
	}
	holdsClient := func(r netip.Prefix) bool {
		return r.Addr().Is4() && (r.Bits() < 8 || r.Masked().Addr().Next().IsGlobalUnicast() && r.Addr().As4()[0] != 0)
	}
	if s.Provisioned && len(s.Intent.Sources) > 0 && !slices.ContainsFunc(s.Intent.Sources, holdsClient) {
		s.say(finding.Warning, finding.NotModelled,
			"The manifest admits no address that a simulated client can have, so no request was sent that should succeed.",
			"add an IPv4 range that holds a client, if any is meant to get in.", "spec", "loadBalancerSourceRanges")
	}
	if svc := s.Service(); svc == nil || svc.Spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal {
		return
	}
	for _, b := range s.batches {
		if s.world.PodsSee(b) == world.BalancerRole && len(b.ProxySources) == 0 && b.PodHeaders["X-Forwarded-For"] == nil {
			s.note(&draft{code: finding.ClientAddressHidden, severity: finding.Note, field: []string{"spec", "externalTrafficPolicy"},
				cause: "externalTrafficPolicy: Local does not show pods the client's address here: the load balancer connects from its own.",
				fix:   "if the address matters, turn the PROXY protocol on at both ends, or use an HTTP listener and read X-Forwarded-For."})
		}
	}
}
