package gce

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fake "github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/environment"
	gke "github.com/lbsim/lbsim/provider/gce"
)

// featuresOf follows GKE's pages "LoadBalancer Service parameters" and "mixed-protocol load balancers".
// A cluster of no stated version has all that a Service can ask for by name, and nothing that it does not ask for.
func featuresOf(s environment.Spec) gke.Features {
	set, v := s.Controllers.IngressGCE, s.Kubernetes
	f := gke.Features{
		NoIngress:                !environment.On(set.HTTPLoadBalancing),
		Subsetting:               environment.On(set.Subsetting) || v.Minor >= subsettingMinor,
		BackendServicesByDefault: environment.On(set.BackendServicesByDefault),
		NoMixedInternal:          v.Below(36, 2), NoMixedExternal: v.Below(34, 1),
	}
	// That subsetting needs no add-on where it is always on is assumed.
	f.NoL4 = f.NoIngress && v.Minor < subsettingMinor
	f.NoExternalClass = v.Below(33, 1)
	f.NoInternalClass = f.NoExternalClass || v.Minor != 0 && !f.Subsetting
	return f
}

// isL4 reports whether a Service is for ingress-gce, and not for cloud-provider-gcp.
func (a *account) isL4(svc *corev1.Service) bool {
	return settings.L4{Subsetting: a.features.Subsetting, ByDefault: a.features.BackendServicesByDefault}.Takes(svc)
}

// request is what an object asks of this cluster's controllers.
func (a *account) request(o metav1.Object) settings.Request {
	r := settings.RequestOf(o)
	if svc, ok := o.(*corev1.Service); ok && a.isL4(svc) {
		r.Subnet = settings.L4Subnet(svc)
	}
	r.Claimed = r.Claimed && a.whyUnserved(o).Message == ""
	return r
}

// whyUnserved returns the finding for an object that another GKE cluster would serve and this one does not, or zero.
func (a *account) whyUnserved(o metav1.Object) finding.Finding {
	f := finding.Finding{Severity: finding.Error, Code: finding.NoController}
	svc, isService := o.(*corev1.Service)
	switch {
	case !settings.RequestOf(o).Claimed, isService && !a.isL4(svc):
	case a.features.NoL4, a.features.NoIngress && !isService:
		f.Message = "The cluster's HttpLoadBalancing add-on is off, so the controller that makes this kind of load balancer does not run."
		f.Fix = "turn it on: gcloud container clusters update CLUSTER --update-addons HttpLoadBalancing=ENABLED."
	case a.features.NoInternalClass && settings.HasClass(o, settings.L4Internal),
		a.features.NoExternalClass && settings.HasClass(o, settings.L4External):
		f.Field = []string{"spec", "loadBalancerClass"}
		needs, instead := "GKE 1.33.1", string(settings.RBS)+": enabled"
		if settings.Internal(svc) {
			needs, instead = needs+" and subsetting", typeKey+": Internal"
		}
		f.Message = fmt.Sprintf("The class %q needs %s, so no controller of this cluster takes this Service.",
			*svc.Spec.LoadBalancerClass, needs)
		f.Fix = fmt.Sprintf("upgrade the cluster to 1.%d, or remove spec.loadBalancerClass and set the annotation %s.", subsettingMinor, instead)
	}
	return f
}

// reviewL4 reports what depends on which controller has the Service.
func (a *account) reviewL4(svc *corev1.Service) (findings []finding.Finding) {
	internal := settings.Internal(svc)
	ignored := func(key settings.Key, applies bool, why, fix string) {
		if _, set := settings.First(svc, key); set && applies {
			findings = append(findings, finding.Warn(finding.AnnotationIgnored, finding.AnnotationField(string(key)), string(key)+" "+why, fix))
		}
	}
	if !a.isL4(svc) {
		const why = "is read only for a backend-service load balancer of ingress-gce's, which this Service does not have in this cluster."
		fix := "create the Service anew with spec.loadBalancerClass: " + classFor(svc)
		ignored(settings.AddressNames, true, why, fix+", or use spec.loadBalancerIP.")
		ignored(settings.Subnet, internal, why, fix+", or use "+subnetKey+".")
		return findings
	}
	reserved := slices.ContainsFunc(settings.L4Addresses(svc), func(name string) bool { return a.Has(fake.Regional, "addresses", name) })
	ignored(settings.AddressNames, !reserved, "names no address of the region, and the controller takes another without an event.",
		fmt.Sprintf("write the name, not the IP, of an address that is reserved in %s.", a.config.Region))
	old, since := a.features.NoMixedExternal, "1.34.1"
	if internal {
		old, since = a.features.NoMixedInternal, "1.36.2"
	}
	if old && settings.Mixed(svc) {
		findings = append(findings, finding.Warn(finding.AnnotationIgnored, []string{"spec", "ports"},
			fmt.Sprintf("Before GKE %s this load balancer gives every port the protocol of the first, %s.", since, svc.Spec.Ports[0].Protocol),
			"upgrade the cluster, or use one Service for TCP and another for UDP."))
	}
	return findings
}

// classFor returns the class of ingress-gce's that is as internal as a Service.
func classFor(svc metav1.Object) string {
	if settings.Internal(svc) {
		return settings.L4Internal
	}
	return settings.L4External
}

func whyOutsideSubset(svc *corev1.Service, node *corev1.Node) cloud.Omission {
	why := "ingress-gce gives a load balancer only a subset of the nodes"
	if _, labelled := node.Labels[corev1.LabelNodeExcludeBalancers]; labelled {
		why = "ingress-gce leaves out a node that has the label " + corev1.LabelNodeExcludeBalancers + ", whatever its value"
	} else if svc.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal {
		why = "under Local policy ingress-gce registers only the nodes that have one of the Service's pods"
	}
	return cloud.Omission{Why: why, Fix: finding.NothingToFix, Intended: true}
}
