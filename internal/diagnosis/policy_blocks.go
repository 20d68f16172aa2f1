package diagnosis

import (
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/policy"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// A blockage is a flow that a pod's policies refuse.
type blockage struct {
	policy.Flow
	plugin   policy.Plugin
	refusing policy.Set
	pod      fleet.PodInfo
	// peer is the other end's address, and client nil for a probe.
	peer   netip.Addr
	client *traffic.Client
	trace  *sim.Trace
	// entry is the Service whose node port or external address the flow came by, or nil.
	entry *corev1.Service
}

// forwarded reports whether any node may pass the flow on, under its own address.
func (b blockage) forwarded() bool {
	return b.entry != nil && b.entry.Spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal
}

func (b blockage) rules() []policy.Rule { return b.refusing.Rules(b.Direction) }

func protocolOf(b world.Batch) sim.Protocol {
	if b.Request.Kind == traffic.UDP {
		return sim.UDP
	}
	return sim.TCP
}

func (s *subject) blockageAt(fault sim.Hop, trace *sim.Trace, client *traffic.Client) (b blockage, current bool) {
	filter := s.world.Fleet.Filter()
	if filter == nil {
		return b, false
	}
	b = blockage{plugin: filter.Plugin, peer: fault.Src.Addr(), client: client, trace: trace}
	crossing, own := sim.Crossing{
		Egress: fault.Cause == sim.PolicyEgress, Protocol: fault.Protocol(), Src: fault.Src, Dst: fault.Dst,
	}, fault.Dst.Addr()
	if crossing.Egress {
		b.peer, own = own, b.peer
	}
	b.pod, _ = s.world.Fleet.PodAt(own)
	if b.Flow = filter.Flow(crossing); b.Pod == nil {
		return b, false
	}
	if !crossing.Egress && b.Peer.Pod == nil && trace.NodeSaw.IsValid() && trace.NodeSaw != fault.Dst {
		port := int32(trace.NodeSaw.Port())
		for _, svc := range s.servicesOf(b.Pod) {
			if svc.Spec.ExternalTrafficPolicy != "" && slices.ContainsFunc(svc.Spec.Ports, func(p corev1.ServicePort) bool {
				return p.NodePort == port || p.Port == port && (b.entry == nil || svc == s.Service())
			}) {
				b.entry = svc
			}
		}
	}
	b.refusing = filter.Policies.Refusing(b.Flow)
	return b, len(b.refusing) > 0
}

func (d *diagnoser) servicesOf(pod *corev1.Pod) (services []*corev1.Service) {
	for _, door := range d.doors {
		if svc := door.Service(); svc != nil && pod != nil && world.Selects(svc, pod) {
			services = append(services, svc)
		}
	}
	return services
}

// explainPolicy words a drop at a pod's interface, which a probe (when client is nil) or a request met.
func (s *subject) explainPolicy(fault sim.Hop, trace *sim.Trace, client *traffic.Client) *draft {
	c := &draft{code: finding.PolicyBlocksClient}
	if client == nil {
		c.code = finding.PolicyBlocksHealthCheck
	}
	b, current := s.blockageAt(fault, trace, client)
	if !current {
		c.cause = fmt.Sprintf("NetworkPolicy %s dropped packets from %s to %s, at pod %s.",
			fault.Subject, fault.Src.Addr(), fault.Dst, fault.Where)
		c.fix = "apply the rule that admits them no later than the policy that isolates the pods."
		return c
	}
	c.cause = fmt.Sprintf("NetworkPolicy %s %s pod %s, and no ",
		fault.Subject, prose.Pick(len(b.refusing), "isolates", "isolate"), b.pod.Name)
	if b.Direction == policy.Ingress {
		c.cause += fmt.Sprintf("ingress rule admits %s on port %s.", s.nameOfPeer(b), b.Port)
	} else {
		c.cause += fmt.Sprintf("egress rule lets it call %s on port %s.", s.nameOfPeer(b), b.Port)
	}
	for _, explain := range []func(blockage) (why, fix string){s.impliedIngress, s.servicePortInRule, s.listedClients, s.missingRule} {
		if why, fix := explain(b); fix != "" {
			c.cause, c.fix = c.cause+why, fix
			break
		}
	}
	s.excuseBlockage(b)
	return c
}

func (s *subject) nameOfPeer(b blockage) string {
	switch name := s.world.Fleet.NameOf(b.peer); {
	case b.Peer.Pod != nil:
		return "pod " + b.Peer.Pod.Namespace + "/" + name
	case name != "":
		return fmt.Sprintf("%s at %s", name, b.peer)
	case b.client == nil:
		return "the health check from " + b.peer.String()
	case s.fromBalancer(b):
		return "the load balancer at " + b.peer.String()
	}
	return b.peer.String()
}

func (s *subject) fromBalancer(b blockage) bool {
	return b.Direction == policy.Ingress && b.Peer.Pod == nil && !s.world.Fleet.IsNode(b.peer) && (b.client == nil || !b.client.Owns(b.peer))
}

// impliedIngress covers a policy that was written for egress alone.
func (s *subject) impliedIngress(b blockage) (why, fix string) {
	written, found := s.writtenAs(b.refusing[0])
	if !found || b.Direction != policy.Ingress || len(b.refusing) > 1 || written.Spec.PolicyTypes != nil ||
		written.Spec.Ingress != nil || written.Spec.Egress == nil {
		return "", ""
	}
	s.mend(b.refusing[0], finding.Set(finding.Path{"spec", "policyTypes"}, []networkingv1.PolicyType{networkingv1.PolicyTypeEgress}))
	return " It has only egress rules, and a policy without policyTypes always isolates for ingress too.",
		fmt.Sprintf("give NetworkPolicy %q policyTypes: [Egress].", written.Name)
}

// servicePortInRule covers a rule for the right peer that has a number or a name of the Service's.
func (s *subject) servicePortInRule(b blockage) (why, fix string) {
	var aliases []intstr.IntOrString
	for _, svc := range s.servicesOf(b.Destination()) {
		for _, p := range svc.Spec.Ports {
			if target, ok := podspec.Target(&b.Destination().Spec, p); ok && target == b.Port {
				aliases = append(aliases, intstr.FromInt32(p.Port), intstr.FromInt32(p.NodePort), intstr.FromString(p.Name))
			}
		}
	}
	peer := b.Peer
	if b.forwarded() {
		peer = policy.Peer{World: true}
	}
	for _, r := range b.rules() {
		i := slices.IndexFunc(r.Ports, func(p networkingv1.NetworkPolicyPort) bool {
			return p.Port != nil && p.EndPort == nil && *p.Protocol == b.Port.Protocol && slices.Contains(aliases, *p.Port)
		})
		if i < 0 || !r.CoversPeer(peer) {
			continue
		}
		// The pod may have that port too.
		if own, ok := podspec.Target(&b.Destination().Spec, corev1.ServicePort{Protocol: b.Port.Protocol, TargetPort: *r.Ports[i].Port}); ok &&
			slices.Contains(podspec.Declared(&b.Destination().Spec), own) {
			continue
		}
		s.mend(r.Policy, finding.Set(finding.Path{"spec", b.Direction.String(), fmt.Sprint(r.Index), "ports", fmt.Sprint(i), "port"},
			b.Port.Number))
		return fmt.Sprintf(" Its rule has port %s, which is the Service's. A policy sees packets after kube-proxy has translated them.",
				r.Ports[i].Port),
			fmt.Sprintf("in NetworkPolicy %q, replace port %s with the pod's, %d.", r.Policy.Name, r.Ports[i].Port, b.Port.Number)
	}
	return "", ""
}

// listedClients covers policies that name their clients' ranges. A wider rule would undo that, so none is offered.
func (s *subject) listedClients(b blockage) (why, fix string) {
	listed := s.allowList(b.refusing, b.Flow)
	if len(listed) == 0 || b.Direction != policy.Ingress || b.Peer.Pod != nil || b.client == nil && !b.forwarded() {
		return "", ""
	}
	why = fmt.Sprintf(" It admits %s", prose.List(prose.Strings(listed)))
	move := fmt.Sprintf("restrict the clients at the load balancer, and in the policy admit %s.", s.describeRule(s.peersFor(b), b))
	switch {
	case b.forwarded() && s.Balancer.KeepsSource():
		return why + ", and under externalTrafficPolicy: Cluster a node puts its own address in place of the client's.",
			fmt.Sprintf("give Service %q externalTrafficPolicy: Local, or %s", b.entry.Name, move)
	case b.forwarded() || s.fromBalancer(b):
		return why + ", and the packets do not have the client's address. A policy reads no PROXY header and no X-Forwarded-For.", move
	}
	return why + ".", fmt.Sprintf("add %s to an ipBlock of NetworkPolicy %q if it should get in.", b.peer, b.refusing[0].Name)
}

func (s *subject) missingRule(b blockage) (why, fix string) {
	anyPeer := func(test func(policy.Rule, policy.RulePeer) bool) bool {
		return slices.ContainsFunc(b.rules(), func(r policy.Rule) bool {
			return r.CoversPort(b.Flow) && slices.ContainsFunc(r.Peers, func(p policy.RulePeer) bool { return test(r, p) })
		})
	}
	switch {
	case b.plugin.ByIdentity && anyPeer(func(_ policy.Rule, p policy.RulePeer) bool { return p.Holds(b.peer) }):
		why = fmt.Sprintf(" On %s an ipBlock never matches a pod or a node.", b.plugin.Title)
	case b.Peer.Pod != nil && anyPeer(func(_ policy.Rule, p policy.RulePeer) bool {
		return p.Pods != nil && p.Namespaces == nil && p.Pods.Matches(labels.Set(b.Peer.Pod.Labels))
	}):
		why = " A podSelector without a namespaceSelector takes only pods of the policy's own namespace."
	case b.forwarded():
		why = " Under externalTrafficPolicy: Cluster the source is whichever node the connection enters."
	case s.fromBalancer(b) && anyPeer(func(_ policy.Rule, p policy.RulePeer) bool { return p.Pods != nil }):
		why = " The load balancer is outside the cluster, so no selector matches it, not even one for its controller's pods."
	}
	// A rule in a policy for the whole namespace opens more than it must.
	into, elsewhere := b.refusing[0], ", or to a new policy for these pods alone"
	for _, p := range slices.Backward(b.refusing) {
		if selector := p.Spec.PodSelector; len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 {
			into, elsewhere = p, ""
		}
	}
	peers := s.peersFor(b)
	for _, port := range s.portsFor(b) {
		s.mends = append(s.mends, mend{door: s.ID, policy: into, direction: b.Direction, peers: peers, port: port})
	}
	return why, fmt.Sprintf("add an %s rule for %s to NetworkPolicy %q%s.", b.Direction, s.describeRule(peers, b), into.Name, elsewhere)
}
