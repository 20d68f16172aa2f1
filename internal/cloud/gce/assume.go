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
	// subnets maps a range to its name.
	subnets   map[netip.Prefix]string
	addresses int
}

func (a *account) Assume(all []runtime.Object, try func(cloud.Assumption) bool) {
	s := &assumer{account: a, all: all, try: try, secret: cloud.SecretAssumer(all, try), subnets: map[netip.Prefix]string{}}
	// Under --from, one Service comes twice.
	sharers := map[string]sets.Set[string]{}
	for _, o := range all {
		if svc, ok := o.(*corev1.Service); ok {
			sharers[svc.Spec.LoadBalancerIP] = sets.New(svc.Namespace + "/" + svc.Name).Union(sharers[svc.Spec.LoadBalancerIP])
		}
	}
	// Given addresses go first, so that no range or address that is made up takes their place.
	for _, o := range all {
		if svc, ok := o.(*corev1.Service); ok && settings.RequestOf(svc).Claimed {
			s.loadBalancerIP(svc, len(sharers[svc.Spec.LoadBalancerIP]) > 1)
		}
	}
	for _, o := range all {
		switch o := o.(type) {
		case *corev1.Service:
			if r := settings.RequestOf(o); r.Claimed && r.Internal && r.Subnet != "" && !a.Has(fake.Regional, "subnetworks", r.Subnet) {
				s.subnet(o, r.Subnet)
			}
		case *networkingv1.Ingress:
			if r := settings.RequestOf(o); r.Claimed {
				s.frontend(o, r)
				s.certificates(o, r)
				s.policies(o)
			}
		}
	}
}

func (s *assumer) note(o metav1.Object, what, step string) bool {
	return s.try(cloud.Assumption{For: o, What: what, Step: step})
}

// subnet takes the first free range between the nodes and the clients.
func (s *assumer) subnet(svc *corev1.Service, name string) {
	for third := 128; third < 200; third++ {
		if s.note(svc, fmt.Sprintf("The subnet %q exists.", name), fmt.Sprintf(`the VPC has a subnet %q at "10.0.%d.0/24"`, name, third)) {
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
	r, name := settings.RequestOf(svc), fmt.Sprintf("address-%d", s.addresses)
	if !r.Internal {
		kind := "external"
		if r.StandardTier {
			kind = "Standard tier"
		}
		s.note(svc,
			fmt.Sprintf("%s is reserved as a regional %s address.", ip, kind), fmt.Sprintf("a reserved %s address %q at %q", kind, name, ip))
		return
	}
	s.subnetAround(svc, ip, r.Subnet)
	if shared {
		s.note(svc,
			fmt.Sprintf("%s is reserved with the purpose SHARED_LOADBALANCER_VIP.", ip), fmt.Sprintf("a reserved shared internal address %q at %q", name, ip))
	}
}

// subnetAround takes an internal address to be in the subnet that its Service
// means. The ranges here are not the user's, so an annotation steers the Service to the subnet that does hold it.
func (s *assumer) subnetAround(svc *corev1.Service, ip netip.Addr, named string) {
	steer := func(subnet string) {
		s.try(cloud.Assumption{For: svc, Annotations: map[string]string{subnetKey: subnet}})
	}
	// A subnet keeps its first two and last two addresses for itself.
	within := netip.PrefixFrom(ip, 24).Masked()
	for !within.Contains(ip.Prev().Prev()) || !within.Contains(ip.Next().Next()) {
		if within.Bits() == 16 {
			return
		}
		within = netip.PrefixFrom(ip, within.Bits()-1).Masked()
	}
	if s.subnets[within] == "" {
		name := named
		if name == "" || s.Has(fake.Regional, "subnetworks", name) {
			name = fmt.Sprintf("subnet-%d", len(s.subnets)+1)
		}
		what := fmt.Sprintf("%s is a free address of the nodes' subnet.", ip)
		if named != "" {
			what = fmt.Sprintf("The subnet %q exists, and %s is a free address of it.", named, ip)
		}
		if !s.note(svc, what, fmt.Sprintf("the VPC has a subnet %q at %q", name, within)) {
			// The range is taken, most likely by the nodes.
			steer(fake.Subnetwork)
			return
		}
		s.subnets[within] = name
	}
	steer(s.subnets[within])
}

func (s *assumer) frontend(ing *networkingv1.Ingress, r settings.Request) {
	if _, exists := s.ProxyOnlySubnet(); r.Internal && !exists {
		for _, within := range []string{"10.129.0.0/23", "172.31.254.0/23"} {
			if s.note(ing, "The region has an active proxy-only subnet.", fmt.Sprintf("the VPC has a proxy-only subnet %q", within)) {
				break
			}
		}
	}
	// The annotation says which kind of address the author has, even where the class needs the other.
	global := ing.Annotations[regionalAddressKey] == ""
	if r.Address == "" || s.Has(scopeOf(global), "addresses", r.Address) {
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
	for _, name := range security {
		if !s.Has(fake.Global, "securityPolicies", name) {
			s.note(ing, fmt.Sprintf("The Cloud Armor policy %q exists.", name), fmt.Sprintf("a Cloud Armor policy %q", name))
		}
	}
	if ssl != "" && !s.Has(fake.Global, "sslPolicies", ssl) {
		s.note(ing, fmt.Sprintf("The SSL policy %q exists.", ssl), fmt.Sprintf("an SSL policy %q", ssl))
	}
}
