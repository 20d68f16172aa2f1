package aws

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/gateways"
	"github.com/lbsim/lbsim/internal/kube/gateway"
)

// assumeForGateways makes the configurations first, since they name the rest.
func (a *account) assumeForGateways(all []runtime.Object, try func(cloud.Assumption) bool) {
	if !a.cluster().Runs(false) {
		return
	}
	// Of two versions of one object, the later is then the one that is found.
	all = slices.Clone(all)
	slices.Reverse(all)
	add := func(assumption cloud.Assumption) bool {
		made := try(assumption)
		if made && assumption.Object != nil {
			all = slices.Insert(all, 0, assumption.Object)
		}
		return made
	}
	var hosts []string
	for _, i := range gateways.Implementations() {
		about := func(g *gateway.Gateway) *assumer {
			return &assumer{account: a, about: g.Resolution.Find(v1.GroupName, gateway.GatewayKind, g.Namespace, g.Name),
				owner: settings.LBC, try: add}
		}
		var guesses configGuesses
		for _, g := range gateway.Index(latest(all)).Resolve(i).Served {
			guesses.add(about(g), g)
		}
		guesses.supply()
		for _, g := range gateway.Index(latest(all)).Resolve(i).Served {
			about(g).assumeAround(g, &hosts, &all)
		}
	}
}

// assumeAround makes what a Gateway's configurations name. Hosts are those that have been given certificates.
func (s *assumer) assumeAround(g *gateway.Gateway, hosts *[]string, all *[]runtime.Object) {
	m := gateways.Build(g, s.cluster(), s.ClusterName(), alb.Lookups{})
	if s.assumeSubnets(m.Subnets); m.Subnets == nil {
		s.assumeDiscoverable(m.Selector, !gateways.IsNetwork(g))
	}
	s.assumeAddresses(m.Config.Allocations())
	if s.assumeFrontGroups(m.SecurityGroups, m.NodeRules); len(m.SecurityGroups) > 0 && !m.NodeRules && !s.statesNodeGroups() {
		s.note("The nodes' security group admits its securityGroups. "+
			"The controller sees to that only if manageBackendSecurityGroupRules is true.", "")
	}
	s.assumePrefixLists(s.about, m.Config.PrefixLists, s.try)
	for _, group := range m.TargetGroups {
		if group.Nodes != nil {
			s.assumeLabels(group.Nodes.MatchLabels)
		}
	}
	for _, p := range gateways.PortsOf(g) {
		named := m.Config.ListenerOn(p).ARNs()
		for _, arn := range named {
			s.assumeCertificate(arn, cmp.Or(strings.Join(p.Hosts(), ", "), "example.com"))
		}
		lacking := slices.DeleteFunc(p.Hosts(), func(host string) bool { return slices.Contains(*hosts, host) })
		if p.NeedsCertificate() && len(named) == 0 && len(lacking) > 0 {
			*hosts = append(*hosts, lacking...)
			s.assumeDiscovered(lacking)
		}
		for _, r := range p.Routes() {
			for _, rule := range r.Rules {
				if p.Protocol == alb.HTTPS {
					s.assumeClient(r.Namespace, gateways.SettingsOf(g, r, rule).Secret(), *all)
				}
				for _, b := range rule.Backends {
					if b.Kind == gateways.GroupKind {
						s.assumeTargetGroup(b.Name, strings.NewReplacer(alb.HTTPS, alb.HTTP, "TLS", "TCP").Replace(p.Protocol), *all)
					}
				}
			}
		}
	}
}

// madeUpCertificate returns an ARN in the cluster's region that depends on a text.
func (a *account) madeUpCertificate(text string) string {
	h := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	return fmt.Sprintf("arn:aws:acm:%s:000000000000:certificate/%s-%s-%s-%s-%s", a.region(), h[:8], h[8:12], h[12:16], h[16:20], h[20:32])
}
