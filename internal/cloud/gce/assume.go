package gce

import (
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	fake "github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
)

// An assumer makes things up. What the cloud refuses to make is not well formed, and is left for the controller to report.
type assumer struct {
	*account
	all    []runtime.Object
	try    func(cloud.Assumption) bool
	secret func(o metav1.Object, name string, hosts ...string)
	// subnets and addresses count those that have been made up.
	subnets, addresses int
}

func (a *account) Assume(all []runtime.Object, try func(cloud.Assumption) bool) {
	s := &assumer{account: a, all: all, try: try, secret: cloud.SecretAssumer(all, try)}
	// Under --from, one Service comes twice.
	sharers := map[string]sets.Set[string]{}
	for _, o := range all {
		if svc, ok := o.(*corev1.Service); ok {
			sharers[svc.Spec.LoadBalancerIP] = sets.New(svc.Namespace + "/" + svc.Name).Union(sharers[svc.Spec.LoadBalancerIP])
		}
	}
	// Given addresses go first, so that no range or address that is made up takes their place.
	for _, o := range all {
		if svc, ok := o.(*corev1.Service); ok && a.request(svc).Claimed {
			s.loadBalancerIP(svc, len(sharers[svc.Spec.LoadBalancerIP]) > 1)
		}
	}
	for _, o := range all {
		switch o := o.(type) {
		case *corev1.Service:
			if r := a.request(o); r.Claimed && r.Internal && r.Subnet != "" && !a.Has(fake.Regional, "subnetworks", r.Subnet) {
				s.subnet(o, r.Subnet)
			}
			s.namedAddress(o)
		case *networkingv1.Ingress:
			if r := a.request(o); r.Claimed {
				s.frontend(o, r)
				s.certificates(o, r)
				s.policies(o)
			}
		}
	}
	for _, g := range servedGateways(all) {
		s.gateway(g)
	}
}

func (s *assumer) note(o metav1.Object, what, step string) bool {
	return s.try(cloud.Assumption{For: o, What: what, Step: step})
}

func (s *assumer) makesAddresses() bool { return s.config.Stated.Network.Addresses == nil }

// subnet takes the first free range.
func (s *assumer) subnet(svc *corev1.Service, name string) {
	for spare := range s.network.Spare() {
		if s.note(svc, fmt.Sprintf("The subnet %q exists.", name), fmt.Sprintf(`the VPC has a subnet %q at %q`, name, spare)) {
			return
		}
	}
}

func (s *assumer) loadBalancerIP(svc *corev1.Service, shared bool) {
	ip, _ := netip.ParseAddr(svc.Spec.LoadBalancerIP)
	if _, reserved := s.AddressAt(ip); reserved || !ip.Is4() {
		return
	}
	s.addresses++
	r, name := s.request(svc), fmt.Sprintf("address-%d", s.addresses)
	if !r.Internal && s.makesAddresses() {
		kind := "external"
		if r.StandardTier {
			kind = "Standard tier"
		}
		s.note(svc,
			fmt.Sprintf("%s is reserved as a regional %s address.", ip, kind), fmt.Sprintf("a reserved %s address %q at %q", kind, name, ip))
	}
	if !r.Internal {
		return
	}
	s.subnetAround(svc, ip, r.Subnet)
	if shared && s.makesAddresses() {
		s.note(svc,
			fmt.Sprintf("%s is reserved with the purpose SHARED_LOADBALANCER_VIP.",
				ip), fmt.Sprintf("a reserved shared internal address %q at %q", name, ip))
	}
}

// namedAddress reserves the first address that a Service of ingress-gce's names.
func (s *assumer) namedAddress(svc *corev1.Service) {
	r, names := s.request(svc), settings.L4Addresses(svc)
	if !r.Claimed || !s.isL4(svc) || len(names) == 0 || !s.makesAddresses() || s.Has(fake.Regional, "addresses", names[0]) {
		return
	}
	step := fmt.Sprintf("a reserved external address %q", names[0])
	switch {
	case r.Internal && r.Subnet != "":
		step = fmt.Sprintf("a reserved internal address %q in subnet %q", names[0], r.Subnet)
	case r.Internal:
		step = fmt.Sprintf("a reserved shared internal address %q", names[0])
	case r.StandardTier:
		step = fmt.Sprintf("a reserved Standard tier address %q", names[0])
	}
	s.note(svc, fmt.Sprintf("The regional address %q is reserved.", names[0]), step)
}

// subnetAround takes an internal address to be in the subnet that its Service
// means. The ranges here are not the user's, so an annotation steers the Service to the subnet that does hold it.
func (s *assumer) subnetAround(svc *corev1.Service, ip netip.Addr, named string) {
	steer := func(subnet string) {
		key := subnetKey
		if settings.Subnet.On(svc) != "" && s.isL4(svc) {
			key = string(settings.Subnet)
		}
		s.try(cloud.Assumption{For: svc, Annotations: map[string]string{key: subnet}})
	}
	if name := s.SubnetAt(ip); name != "" && !s.network.SubnetsStated() {
		steer(name)
		return
	}
	// A subnet keeps its first two and last two addresses for itself.
	within, allowed := s.network.Around(ip, 2, 2)
	if !allowed {
		return
	}
	name := named
	if s.subnets++; name == "" || s.Has(fake.Regional, "subnetworks", name) {
		name = fmt.Sprintf("subnet-%d", s.subnets)
	}
	what := fmt.Sprintf("%s is a free address of the nodes' subnet.", ip)
	if named != "" {
		what = fmt.Sprintf("The subnet %q exists, and %s is a free address of it.", named, ip)
	}
	if s.note(svc, what, fmt.Sprintf("the VPC has a subnet %q at %q", name, within)) {
		steer(name)
	}
}

func (s *assumer) proxyOnlySubnet(o metav1.Object) {
	if _, exists := s.ProxyOnlySubnet(); exists || s.network.SubnetsStated() {
		return
	}
	for _, within := range []string{"10.129.0.0/23", "172.31.254.0/23"} {
		if s.note(o, "The region has an active proxy-only subnet.", fmt.Sprintf("the VPC has a proxy-only subnet %q", within)) {
			return
		}
	}
}

func (s *assumer) frontend(ing *networkingv1.Ingress, r settings.Request) {
	if r.Internal {
		s.proxyOnlySubnet(ing)
	}
	// The annotation says which kind of address the author has, even where the class needs the other.
	global := ing.Annotations[regionalAddressKey] == ""
	if r.Address == "" || !s.makesAddresses() || s.Has(scopeOf(global), "addresses", r.Address) {
		return
	}
	kind := "global external"
	if !global {
		kind = "internal"
		if r.HTTP && len(r.Certificates)+len(ing.Spec.TLS) > 0 {
			kind = "shared internal"
		}
	}
	s.note(ing, fmt.Sprintf("The %s address %q is reserved.", kind, r.Address), fmt.Sprintf("a reserved %s address %q", kind, r.Address))
}

func (s *assumer) certificates(ing *networkingv1.Ingress, r settings.Request) {
	var hosts []string
	for _, rule := range ing.Spec.Rules {
		if rule.Host != "" {
			hosts = append(hosts, rule.Host)
		}
	}
	if len(hosts) == 0 {
		hosts = []string{"example.com"}
	}
	for _, name := range r.Certificates {
		if !s.Has(scopeOf(!r.Internal), "sslCertificates", name) {
			s.note(ing,
				fmt.Sprintf("The certificate %q exists.", name), fmt.Sprintf("a cloud certificate %q for %q", name, strings.Join(hosts, ", ")))
		}
	}
	s.managedCertificates(ing, hosts)
	for _, entry := range ing.Spec.TLS {
		covers := entry.Hosts
		if len(covers) == 0 {
			covers = hosts
		}
		s.secret(ing, entry.SecretName, covers...)
	}
}

func (s *assumer) policies(ing *networkingv1.Ingress) {
	security, ssl := settings.PoliciesOf(ing, s.all)
	s.namedPolicies(ing, security, ssl)
}

func (s *assumer) namedPolicies(o metav1.Object, security []string, ssl string) {
	for _, name := range security {
		if !s.Has(fake.Global, "securityPolicies", name) {
			s.note(o, fmt.Sprintf("The Cloud Armor policy %q exists.", name), fmt.Sprintf("a Cloud Armor policy %q", name))
		}
	}
	if ssl != "" && !s.Has(fake.Global, "sslPolicies", ssl) {
		s.note(o, fmt.Sprintf("The SSL policy %q exists.", ssl), fmt.Sprintf("an SSL policy %q", ssl))
	}
}
