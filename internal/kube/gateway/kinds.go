// Package gateway is the Gateway API as every implementation shares it: which routes attach to which listeners, which
// references are allowed, the order of rules, and the status that follows. An [Implementation] holds only its differences.
// It follows the comments in apis/v1 of release 1.6, and knows nothing of packets.
package gateway

import (
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

// API is what findings call it. An implementation's own kinds have it as theirs too, which keeps them in lbsim check.
const API = "the Gateway API"

// The kinds.
const (
	ClassKind     = "GatewayClass"
	GatewayKind   = "Gateway"
	SetKind       = "ListenerSet"
	GrantKind     = "ReferenceGrant"
	TLSPolicyKind = "BackendTLSPolicy"

	HTTPRoute = "HTTPRoute"
	GRPCRoute = "GRPCRoute"
	TLSRoute  = "TLSRoute"
	TCPRoute  = "TCPRoute"
	UDPRoute  = "UDPRoute"
)

// RouteKinds returns the five.
func RouteKinds() []string { return []string{HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute} }

func declare[T any](role kinds.Role, versions, retired string) kinds.Custom {
	t := reflect.TypeFor[T]()
	k := kinds.NewCustom(role, v1.GroupName, t.Name(), strings.Fields(versions)...)
	k.API, k.Type, k.Retired, k.Installed = API, t, strings.Fields(retired), true
	// What is left to hide is the value of a header that a filter sets.
	k.Verbatim = strings.Fields(`controllerName parametersRef gatewayClassName listeners addresses allowedListeners infrastructure tls
		defaultScope parentRef parentRefs useDefaultGateways hostnames matches name namespace group kind type timeouts retry sessionPersistence
		requestRedirect urlRewrite requestMirror cors remove protocol from to targetRefs validation`)
	return k
}

// Kinds returns those of the standard channel.
func Kinds() []kinds.Custom {
	return []kinds.Custom{
		declare[v1.GatewayClass](kinds.Setting, "v1 v1beta1", "v1alpha2"),
		declare[v1.Gateway](kinds.FrontDoor, "v1 v1beta1", "v1alpha2"),
		declare[v1.ListenerSet](kinds.Setting, "v1", ""),
		declare[v1.HTTPRoute](kinds.FrontDoor, "v1 v1beta1", "v1alpha2"),
		declare[v1.GRPCRoute](kinds.FrontDoor, "v1", "v1alpha2"),
		declare[v1.TLSRoute](kinds.FrontDoor, "v1", "v1alpha2 v1alpha3"),
		declare[v1.TCPRoute](kinds.FrontDoor, "v1", "v1alpha2"),
		declare[v1.UDPRoute](kinds.FrontDoor, "v1", "v1alpha2"),
		declare[v1.ReferenceGrant](kinds.Setting, "v1 v1beta1", "v1alpha2"),
		declare[v1.BackendTLSPolicy](kinds.Setting, "v1", "v1alpha2 v1alpha3"),
	}
}

// Is reports whether an object is of the API's group, and of one of some kinds if any are given.
func Is(o metav1.Object, kinds ...string) bool {
	u, ok := o.(*unstructured.Unstructured)
	return ok && u != nil && strings.HasPrefix(u.GetAPIVersion(), v1.GroupName+"/") &&
		(len(kinds) == 0 || slices.Contains(kinds, u.GetKind()))
}
