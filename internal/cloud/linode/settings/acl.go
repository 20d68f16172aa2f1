package settings

import (
	"encoding/json"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// An acl is the JSON in the firewall-acl annotation.
type acl struct {
	AllowList *AddressList `json:"allowList"`
	DenyList  *AddressList `json:"denyList"`
}

type AddressList struct {
	IPv4 []string `json:"ipv4"`
	IPv6 []string `json:"ipv6"`
}

func ACLOf(svc *corev1.Service) (acl, error) {
	var a acl
	if err := json.Unmarshal([]byte(svc.Annotations[FirewallACLKey]), &a); err != nil {
		return a, err
	}
	if (a.AllowList == nil) == (a.DenyList == nil) {
		return a, errors.New("specify either an allowList or a denyList for a firewall")
	}
	return a, nil
}

// ACL returns the networks, as written, in a Service's firewall-acl annotation. At most one list has any.
func ACL(svc *corev1.Service) (allowed, denied []string) {
	switch a, err := ACLOf(svc); {
	case err != nil:
		return nil, nil
	case a.AllowList != nil:
		return slices.Concat(a.AllowList.IPv4, a.AllowList.IPv6), nil
	default:
		return nil, slices.Concat(a.DenyList.IPv4, a.DenyList.IPv6)
	}
}
