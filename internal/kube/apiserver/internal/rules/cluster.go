package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func defaultNamespace(n *corev1.Namespace) {
	metav1.SetMetaDataLabel(&n.ObjectMeta, corev1.LabelMetadataName, n.Name)
}

func (r *report) node(n, old *corev1.Node) {
	for i, taint := range n.Spec.Taints {
		at := field.NewPath("metadata", "taints").Index(i)
		r.invalid(at.Child("key"), taint.Key, validation.IsQualifiedName(taint.Key)...)
		r.taintEffect(at.Child("effect"), taint.Effect)
	}
	if old != nil {
		r.forbiddenIf(old.Spec.ProviderID != "" && n.Spec.ProviderID != old.Spec.ProviderID, spec("providerID"),
			`node updates may not change providerID except from "" to valid`)
		r.forbiddenIf(len(old.Spec.PodCIDRs) > 0 && !slices.Equal(n.Spec.PodCIDRs, old.Spec.PodCIDRs), spec("podCIDRs"),
			`node updates may not change podCIDR except from "" to valid`)
	}
}

//nolint:staticcheck // Manifests still hold Endpoints.
func defaultEndpoints(e *corev1.Endpoints) {
	for _, subset := range e.Subsets {
		for i := range subset.Ports {
			defaultZero(&subset.Ports[i].Protocol, corev1.ProtocolTCP)
		}
	}
}

func defaultEndpointSlice(s *discoveryv1.EndpointSlice) {
	for i := range s.Ports {
		defaultTo(&s.Ports[i].Name, "")
		defaultTo(&s.Ports[i].Protocol, corev1.ProtocolTCP)
	}
}

func (r *report) endpointSlice(s, old *discoveryv1.EndpointSlice) {
	const mostEndpoints = 1000
	oneOf(r, field.NewPath("addressType"), s.AddressType, discoveryv1.AddressTypeFQDN,
		discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6)
	if old != nil {
		r.immutable(field.NewPath("addressType"), s.AddressType, old.AddressType)
	}
	if len(s.Endpoints) > mostEndpoints {
		r.add(field.TooMany(field.NewPath("endpoints"), len(s.Endpoints), mostEndpoints))
	}
	for i, endpoint := range s.Endpoints {
		at := field.NewPath("endpoints").Index(i).Child("addresses")
		r.requiredIf(len(endpoint.Addresses) == 0, at, "must contain at least 1 address")
		for j, address := range endpoint.Addresses {
			if s.AddressType != discoveryv1.AddressTypeFQDN {
				r.routableIP(at.Index(j), address)
			}
		}
	}
	names := map[string]bool{}
	for i, port := range s.Ports {
		at := field.NewPath("ports").Index(i)
		if *port.Name != "" {
			r.name(at.Child("name"), *port.Name, validation.IsDNS1123Label)
		}
		unique(r, at.Child("name"), *port.Name, names)
		r.protocol(at.Child("protocol"), *port.Protocol)
	}
}
