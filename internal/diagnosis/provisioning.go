package diagnosis

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud/remedy"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

const retryFix = "mend what the error names. The controller tries again by itself, with a growing delay."

// readOwnership reports who has the object in hand, and how its latest reconcile ended.
func (s *subject) readOwnership() {
	if failure, failing := s.failures[s.ID]; failing {
		s.reportFailure(failure)
	}
	for _, f := range s.world.Cloud.Review(s.Object, s.applied) {
		s.report(s.ID, f)
	}
	for _, setting := range s.Balancer.NotModelled {
		s.say(finding.Warning, finding.NotModelled,
			fmt.Sprintf("%s %s has a setting that lbsim does not act on: %s", s.Balancer.Kind, s.Balancer.Name, setting),
			"try what it changes on the real cloud; these results leave it out.")
	}
	switch {
	case gateway.Is(s.Object) && s.Intent.Unclaimed.Code != "":
		s.report(s.ID, s.Intent.Unclaimed)
	case !s.Exposed || s.Intent.Claimed || gateway.Is(s.Object):
	case s.Intent.Unclaimed.Code != "":
		s.report(s.ID, s.Intent.Unclaimed)
	default:
		s.reportThirdParty()
	}
}

// reportFailure gives an error that stops several objects to the one that causes it.
func (s *subject) reportFailure(failure world.Failure) {
	message := prose.Sentence("The controller fails: " + failure.String())
	if shared, ok := errors.AsType[*remedy.Shared](failure.Err); ok && shared.Culprit != s.ID {
		s.say(finding.Note, finding.ProvisioningFailed,
			fmt.Sprintf("The controller makes no change for it while %s, which shares its load balancer, is in error.",
				shared.Culprit), "mend that one.")
		return
	} else if ok {
		message += fmt.Sprintf(" That also stops every change to %s, on the same load balancer.", prose.List(prose.Strings(shared.Stopped)))
	}
	fix := s.world.Cloud.Remedy(remedy.Failure{Object: s.Object, Text: failure.String(), Code: failure.Code})
	fix.Text = cmp.Or(fix.Text, retryFix)
	s.report(s.ID, finding.Finding{Severity: finding.Error, Code: finding.ProvisioningFailed, Message: message}.With(fix))
}

func (s *subject) reportThirdParty() {
	message := fmt.Sprintf("No controller of %s takes this %s.", s.world.Config.Cloud.Title, s.Kind)
	if s.Class != "" {
		message = fmt.Sprintf("Class %q is not one of %s's, and lbsim does not run its controller.", s.Class, s.world.Config.Cloud.Title)
	}
	s.say(finding.Note, finding.NoController, message, "nothing, if another controller in the cluster serves it.")
}

// reportOtherFailures covers what fails and is no front door.
func (d *diagnoser) reportOtherFailures() {
	for _, o := range slices.SortedFunc(maps.Keys(d.failures),
		func(a, b provider.Object) int { return cmp.Compare(a.String(), b.String()) }) {
		d.report(o, finding.Finding{
			Severity: finding.Error, Code: finding.ProvisioningFailed, Message: "The controller fails: " + d.failures[o].String(), Fix: retryFix,
		})
	}
	for _, f := range d.world.Fleet.Failures() {
		o := provider.Object{Name: f.Object}
		if parts := strings.SplitN(f.Object, "/", 3); len(parts) == 3 {
			o = provider.Object{Kind: parts[0], Namespace: parts[1], Name: parts[2]}
		}
		d.report(o, finding.Finding{
			Severity: finding.Error,
			Code:     finding.ProvisioningFailed,
			Message:  "The API server refuses what this needs: " + f.Err.Error(),
			Fix:      retryFix,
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
