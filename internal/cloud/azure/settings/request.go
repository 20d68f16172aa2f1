package settings

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A Request is what a Service names in an Azure account, as the controller reads it.
// A field that the controller would not read for this Service is empty.
type Request struct {
	Internal bool
	// Subnet is for an internal frontend; ResourceGroup, AddressName and PrefixID for a public one.
	Subnet, ResourceGroup, AddressName, PrefixID string
	// Address is the frontend's, as written.
	Address string
	// Ranges and ServiceTags are the sources that it allows, by field or annotation.
	Ranges      []netip.Prefix
	ServiceTags []string
	// InvalidRanges are dropped, and make the controller deny every other source.
	InvalidRanges []string
	// ProbePaths are named by annotations, read or not.
	ProbePaths []string
	// Unserved holds the ports that get no rule, each with the annotation that says so.
	Unserved map[uint16]string
}

// RequestOf reads a Service.
func RequestOf(svc *corev1.Service) Request {
	s := Service{Service: svc}
	a := s.Access()
	r := Request{
		Internal: s.Internal(), Subnet: s.Subnet(), Address: s.Address(),
		Ranges: slices.Concat(a.Field.Valid, a.Annotated.Valid), ServiceTags: a.Tags,
		InvalidRanges: slices.Concat(a.Field.Invalid, a.Annotated.Invalid), Unserved: map[uint16]string{},
	}
	if !r.Internal {
		r.ResourceGroup, r.AddressName, r.PrefixID = s.Group(), s.Annotations[KeyAddressName], s.Annotations[KeyPrefixID]
	}
	keys := []string{keyProbe + probePath}
	for _, p := range svc.Spec.Ports {
		keys = append(keys, portKey(keyPortProbe+probePath, p.Port))
		if key := portKey(keyNoRule, p.Port); s.Flag(key) {
			r.Unserved[uint16(p.Port)] = key
		}
	}
	for _, key := range keys {
		if path, found := s.Lookup(key); found {
			r.ProbePaths = append(r.ProbePaths, "/"+strings.TrimPrefix(path, "/"))
		}
	}
	return r
}
