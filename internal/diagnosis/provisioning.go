package diagnosis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/provider"
)

const retryFix = "mend what the error names. The controller tries again by itself, with a growing delay."

// readOwnership reports who has the object in hand, and how its latest reconcile ended.
func (s *subject) readOwnership() {
	if err := s.failures[s.id]; err != nil {
		s.say(finding.Error, finding.ProvisioningFailed, "The controller fails: "+err.Error(), cmp.Or(s.world.Cloud.Remedy(s.Meta(), err.Error()), retryFix))
	}
	for _, f := range s.world.Cloud.Review(s.Meta(), s.applied) {
		s.report(s.id, f)
	}
	for _, setting := range s.balancer.NotModelled {
		s.say(finding.Warning, finding.NotModelled, fmt.Sprintf("%s %s has a setting that lbsim does not act on: %s", s.balancer.Kind, s.balancer.Name, setting),
			"try what it changes on the real cloud; these results leave it out.")
	}
	switch {
	case !s.WantsBalancer() || s.intent.Claimed:
	case s.intent.Unclaimed.Code != "":
		s.report(s.id, s.intent.Unclaimed)
	default:
		s.reportThirdParty()
	}
}

func (s *subject) reportThirdParty() {
	class := ""
	switch {
	case s.Service != nil && s.Service.Spec.LoadBalancerClass != nil:
		class = *s.Service.Spec.LoadBalancerClass
	case s.Ingress != nil && s.Ingress.Spec.IngressClassName != nil:
		class = *s.Ingress.Spec.IngressClassName
	case s.Ingress != nil:
		class = s.Ingress.Annotations["kubernetes.io/ingress.class"]
	}
	message := fmt.Sprintf("No controller of %s takes this %s.", s.world.Config.Cloud.Title, kindTitle(s.id.Kind))
	if class != "" {
		message = fmt.Sprintf("Class %q is not one of %s's, and lbsim does not run its controller.", class, s.world.Config.Cloud.Title)
	}
	s.say(finding.Note, finding.NoController, message, "nothing, if another controller in the cluster serves it.")
}

// reportOtherFailures covers what fails and is no Service or Ingress.
func (d *diagnoser) reportOtherFailures() {
	for _, o := range slices.SortedFunc(maps.Keys(d.failures), func(a, b provider.Object) int { return cmp.Compare(a.String(), b.String()) }) {
		d.report(o, finding.Finding{Severity: finding.Error, Code: finding.ProvisioningFailed, Message: "The controller fails: " + d.failures[o].Error(), Fix: retryFix})
	}
	for _, f := range d.world.Fleet.Failures() {
		o := provider.Object{Name: f.Object}
		if parts := strings.SplitN(f.Object, "/", 3); len(parts) == 3 {
			o = provider.Object{Kind: parts[0], Namespace: parts[1], Name: parts[2]}
		}
		d.report(o, finding.Finding{Severity: finding.Error, Code: finding.ProvisioningFailed, Message: "The API server refuses what this needs: " + f.Err.Error(), Fix: retryFix})
	}
}

// reportUnmodelledKinds names the objects that ask for a load balancer in a way that lbsim does not follow.
func (d *diagnoser) reportUnmodelledKinds() {
	for _, o := range d.applied {
		u, ok := o.(*unstructured.Unstructured)
		if !ok || UnmodelledAPI(u.GroupVersionKind()) == "" {
			continue
		}
		d.report(provider.ObjectOf(strings.ToLower(u.GetKind()), u), finding.Finding{
			Severity: finding.Warning, Code: finding.NotModelled,
			Message: "lbsim does not model " + UnmodelledAPI(u.GroupVersionKind()) + ", so it provisions and routes nothing for this " + u.GetKind(),
			Fix:     "try it on the real cloud; these results leave it out.",
		})
	}
}

// reportOrphans lists what a cluster that is gone has left in the cloud.
func (d *diagnoser) reportOrphans() {
	left := prose.Strings(d.world.Cloud.Created())
	if len(left) == 0 {
		return
	}
	d.report(provider.Object{Kind: "cluster", Name: d.world.Cloud.ClusterName()}, finding.Finding{
		Severity: finding.Warning, Code: finding.LeakedResource,
		Message: "Nothing is left to delete what the cluster made:\n  " + strings.Join(left, "\n  "),
		Fix:     "delete these by hand. Next time, delete the Ingresses and Services first and wait for them to go.",
	})
}
