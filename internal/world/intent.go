package world

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

// Intent says what a front door's author wants of the world's cloud. A wish for privacy counts in
// any cloud's annotation, unless this cloud's own say public, and so does an allow list where this cloud has none.
func (w *World) Intent(o metav1.Object) cloud.Intent {
	intent := w.Cloud.Intent(o)
	if intent.Claimed && len(intent.Sources)+len(intent.Denied) == 0 {
		w.readForeignRanges(&intent, o)
	}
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

func (w *World) readForeignRanges(intent *cloud.Intent, o metav1.Object) {
	for _, other := range w.Config.Clouds {
		if other.Allowed == nil || other.Name == w.Config.Cloud.Name {
			continue
		}
		written, key := other.Allowed(o)
		ranges := cloud.Networks(written)
		if len(ranges) == 0 {
			continue
		}
		intent.Sources, intent.SourcesIn = ranges, key
		if _, isService := o.(*corev1.Service); isService {
			intent.Advise(cloud.EnforceSources, fmt.Sprintf("put the ranges in spec.loadBalancerSourceRanges: only %s reads %s.", other.Title, key),
				finding.Set(finding.Path{"spec", "loadBalancerSourceRanges"}, ranges))
		}
	}
}

// privateElsewhere quotes the annotation of a cloud that lbsim lacks (kubernetes.io, "Service", "Internal load balancer").
func privateElsewhere(o metav1.Object) string {
	for _, wish := range []struct{ key, value string }{
		{"service.beta.kubernetes.io/alibaba-cloud-loadbalancer-address-type", "intranet"},
		{"service.beta.kubernetes.io/cce-load-balancer-internal-vpc", "true"},
		{"service.beta.kubernetes.io/do-loadbalancer-network", "internal"},
		{"service.beta.kubernetes.io/scw-loadbalancer-private", "true"},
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
