package cloud

import (
	"fmt"
	"net/netip"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
)

// DefaultBalanced returns o if it is a Service that Kubernetes' service controller hands to the provider.
func DefaultBalanced(o any) (*corev1.Service, bool) {
	svc, ok := o.(*corev1.Service)
	return svc, ok && svc.Spec.Type == corev1.ServiceTypeLoadBalancer && svc.Spec.LoadBalancerClass == nil
}

// RangesOf returns a Service's loadBalancerSourceRanges as written, from the field or else from the annotation.
func RangesOf(svc *corev1.Service) []string {
	if list := svc.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey]; len(svc.Spec.LoadBalancerSourceRanges) == 0 && list != "" {
		return strings.Split(list, ",")
	}
	return svc.Spec.LoadBalancerSourceRanges
}

// ListIn returns a [Definition.Allowed] for an annotation that lists ranges with commas.
func ListIn(key string) func(metav1.Object) ([]string, string) {
	return func(o metav1.Object) ([]string, string) { return strings.Split(o.GetAnnotations()[key], ","), key }
}

// Networks parses ranges, and passes over what is not one.
func Networks(texts []string) []netip.Prefix {
	var networks []netip.Prefix
	for _, text := range texts {
		if network, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil {
			networks = append(networks, network.Masked())
		}
	}
	return networks
}

// On makes the Run of a [Step] from a function of the adapter's own type.
func On[Account Cloud](run func(a Account, groups []string) error) func(Cloud, []string) error {
	return func(c Cloud, groups []string) error { return run(c.(Account), groups) }
}

// An AddressBook holds the names of reserved addresses, for a cloud that finds
// none by name. An adapter embeds it. The zero value is empty.
type AddressBook struct{ addresses sync.Map }

// NameAddress enters an address under a name.
func (b *AddressBook) NameAddress(name string, address netip.Addr) { b.addresses.Store(name, address) }

// ReservedAddress implements [Console].
func (b *AddressBook) ReservedAddress(name string) (netip.Addr, bool) {
	entry, _ := b.addresses.Load(name)
	address, found := entry.(netip.Addr)
	return address, found
}

// SecretAssumer returns what offers try a TLS Secret in an object's namespace, unless all holds it or it has been offered.
func SecretAssumer(all []runtime.Object, try func(Assumption) bool) func(o metav1.Object, name string, hosts ...string) {
	present := map[string]bool{}
	for _, o := range all {
		if secret, ok := o.(*corev1.Secret); ok {
			present[secret.Namespace+"/"+secret.Name] = true
		}
	}
	return func(o metav1.Object, name string, hosts ...string) {
		key := o.GetNamespace() + "/" + name
		if !present[key] && len(validation.IsDNS1123Subdomain(name)) == 0 {
			shown := strings.TrimPrefix(key, metav1.NamespaceDefault+"/")
			present[key] = try(Assumption{
				For: o, What: fmt.Sprintf("The TLS Secret %q exists.", shown),
				Step: fmt.Sprintf("a TLS secret %q for %q", shown, strings.Join(hosts, ", ")),
			})
		}
	}
}
