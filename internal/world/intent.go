package world

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud"
)

// Intent says what a front door's author wants of the world's cloud. A wish for privacy counts in
// any cloud's annotation, unless this cloud's own say public.
func (w *World) Intent(o metav1.Object) cloud.Intent {
	intent := w.Cloud.Intent(o)
	if _, stated := w.Config.Cloud.Privacy(o); stated || !intent.Claimed || intent.Private != "" {
		return intent
	}
	for _, other := range w.Config.Clouds {
		private, _ := other.Privacy(o)
		intent.Private = cmp.Or(intent.Private, private)
	}
	intent.Private = cmp.Or(intent.Private, privateElsewhere(o))
	return intent
}

// privateElsewhere quotes the annotation of a cloud that lbsim lacks (kubernetes.io, "Service", "Internal load balancer").
func privateElsewhere(o metav1.Object) string {
	for _, wish := range []struct{ key, value string }{
		{"service.beta.kubernetes.io/alibaba-cloud-loadbalancer-address-type", "intranet"},
		{"service.beta.kubernetes.io/cce-load-balancer-internal-vpc", "true"},
		{"service.beta.kubernetes.io/oci-load-balancer-internal", "true"},
		{"service.beta.kubernetes.io/openstack-internal-load-balancer", "true"},
		{"service.kubernetes.io/ibm-load-balancer-cloud-provider-ip-type", "private"},
	} {
		if strings.EqualFold(o.GetAnnotations()[wish.key], wish.value) {
			return fmt.Sprintf("%s: %q", wish.key, wish.value)
		}
	}
	return ""
}
