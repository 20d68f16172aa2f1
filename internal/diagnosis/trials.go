package diagnosis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// A Cost is what one route's clients met during a trial.
type Cost struct {
	world.Batch
	// Moved is true if the change gave the front door another address.
	Moved bool
}

func provisionOf(all []world.Provision, id provider.Object) (world.Provision, bool) {
	if i := slices.IndexFunc(all, func(p world.Provision) bool { return p.ID == id }); i >= 0 {
		return all[i], true
	}
	return world.Provision{}, false
}

func (s *subject) isCost(b world.Batch) bool {
	return b.Trial == nil || slices.ContainsFunc(s.verdict.Costs, func(c Cost) bool { return c.Batch.Batch == b.Batch })
}

// measures reports whether a batch shows what its trial lost. What was broken already, or is taken away on purpose, is no outage.
func (s *subject) measures(b world.Batch) bool {
	before, _ := provisionOf(b.Trial.Before, b.For)
	after, remains := provisionOf(b.Trial.After, b.For)
	moved := after.Address() != before.Address()
	called := func(r frontdoor.Route) bool { return b.Request.Calls(r.Port, r.Protocol, r.Sample.Host, r.Sample.Path) }
	switch {
	case b.FailedBefore() && slices.ContainsFunc(before.Served(), func(r frontdoor.Route) bool { return called(r) && r.Answer != 0 }):
		return false // that status is the rule's own answer
	case b.FailedBefore():
		s.say(finding.Note, finding.Assumed,
			fmt.Sprintf("Requests to port %d failed before %s too, so what it loses there was not measured.", b.Request.Port, b.During),
			finding.NothingToFix)
		return false
	case !remains, !moved && slices.ContainsFunc(before.Served(), called) && !slices.ContainsFunc(after.Served(), called):
		return false
	case !moved && after.On(s.routeOf(b)).KeptOut(b.Client):
		s.say(finding.Warning, finding.NotModelled,
			"No client was found that both the old and the new source ranges admit, so what the change loses was not measured.",
			"nothing, if all of its present clients are meant to be shut out.", "spec", "loadBalancerSourceRanges")
		return false
	}
	s.verdict.Costs = append(s.verdict.Costs, Cost{b, moved})
	return true
}

// readCost makes one finding of all the ways in which a change failed a batch's requests.
func (s *subject) readCost(b world.Batch) {
	if b.Trial != nil && !s.measures(b) {
		return
	}
	if b.Failed() == 0 {
		s.noteLags(b)
		return
	}
	alone := *s
	alone.drafts = nil
	alone.readFailures(b)
	lost := &draft{cause: costOf(b), fix: "make the change in steps that each leave a healthy target."}
	races, _ := s.readRaces(b)
	switch {
	case b.Request.Address != s.Address():
		lost.cause, lost.fix = lost.cause+" The old address stops answering, and stays so.",
			"keep the old load balancer until its clients have moved."
	case races != nil:
		lost = races
		for _, other := range alone.drafts[1:] {
			lost.cause += "\n" + other.message()
		}
	case len(alone.drafts) > 0:
		first := alone.drafts[0]
		lost.cause, lost.fix, lost.edits = lost.cause+" "+first.cause, first.fix, first.edits
	}
	s.report(s.ID, finding.Finding{
		Severity: finding.Error, Code: finding.RequestsLost, Message: lost.cause, Fix: lost.fix, Edits: lost.edits, Timing: lost.timing,
	})
}

// readTrial reports what went wrong in a change apart from its traffic.
func (d *diagnoser) readTrial(t *world.Trial) {
	for _, r := range t.Refused {
		for _, problem := range r.Object.Refusal(r.Err) {
			f := finding.Finding{
				Severity: finding.Error, Code: finding.ProvisioningFailed, Line: problem.Line,
				Message: "The API server refuses the change, so the object stays as it was: " + problem.Message,
				Fix: fmt.Sprintf("keep the old value, or create a second %s with the new one, move the clients, and delete the first.",
					r.Object.GetKind()),
			}
			if _, exists := d.world.Source(world.ID(r.Object)); !exists {
				f.Message = "The API server refuses the new object: " + problem.Message
				f.Fix = "keep the name of the object that it replaces, or delete that one in an earlier change: " +
					"the old objects are still there when the new ones are applied."
			}
			d.reportAt(r.Object, f)
		}
	}
	for _, id := range t.Skipped {
		source, _ := d.world.Source(id)
		d.report(id, finding.Warn(finding.NotModelled, nil,
			fmt.Sprintf("%s %q does not replace its pods by itself, so it was not rolled out.",
				source.GetKind(), id.Name), "write a scenario that replaces them as you would."))
	}
	served := slices.DeleteFunc(slices.Clone(t.Before), func(p world.Provision) bool { return !p.Provisioned })
	switch {
	case t.Stalled == nil:
	case len(served) == 0 && t.Change == "apply":
		// A first installation may be slow without being broken. The requests show which it is.
		d.report(t.About, finding.Warn(finding.ChangeStalled, nil, "The requests were sent although "+t.Stalled.Error(),
			"nothing, if it is meant to take so long."))
	default:
		d.report(t.About, finding.Finding{
			Severity: finding.Error, Code: finding.ChangeStalled,
			Message: fmt.Sprintf("After %.0f minutes, %s has not finished:\n  %s",
				t.Stalled.After.Minutes(), t.Name, strings.Join(t.Stalled.Waiting, "\n  ")),
			Fix: "give it what it waits for: room in the PodDisruptionBudget or the update strategy, more replicas, or more nodes.",

			Candidates: d.roomToRoll(t.About),
		})
	}
	for _, before := range served {
		after, remains := provisionOf(t.After, before.ID)
		if !remains {
			after.FrontDoor = d.world.FrontDoor(before.ID)
		}
		if i := slices.IndexFunc(t.Pruned, func(o manifest.Object) bool { return world.ID(o) == before.ID }); i >= 0 {
			d.readPruned(t, before, t.Pruned[i])
		} else if !d.servedOnly(t, before) {
			d.compare(before, after)
		}
	}
}

// servedOnly reports whether an operator made a front door for others that a trial has pruned. They are reported in its place.
func (d *diagnoser) servedOnly(t *world.Trial, entry world.Provision) bool {
	_, written := d.world.Source(entry.ID)
	_, remains := provisionOf(t.After, entry.ID)
	return len(t.Pruned) > 0 && !written && !remains &&
		slices.ContainsFunc(t.Before, func(p world.Provision) bool { return p.Entry == entry.ID })
}

// readPruned reports a deleted front door's address, unless another serves its hosts there.
func (d *diagnoser) readPruned(t *world.Trial, before world.Provision, source manifest.Object) {
	sharesHost := func(after world.Provision) bool {
		return slices.ContainsFunc(before.Routes, func(r frontdoor.Route) bool {
			return r.Rule != nil && r.Rule.Host != "" && slices.ContainsFunc(after.Routes, func(other frontdoor.Route) bool {
				return other.Rule != nil && other.Rule.Host == r.Rule.Host
			})
		})
	}
	successors := slices.DeleteFunc(slices.Clone(t.After), func(after world.Provision) bool { return !sharesHost(after) })
	message := fmt.Sprintf("It is deleted, and its address %s with it.", before.Address())
	if len(successors) == 0 {
		successors = t.After
	} else {
		message = fmt.Sprintf("It is deleted, and %s serves its hosts at another address than %s.", successors[0].ID, before.Address())
	}
	if !slices.ContainsFunc(successors, func(after world.Provision) bool { return after.Address() == before.Address() }) {
		d.reportAt(source, finding.Finding{
			Severity: finding.Error, Code: finding.AddressChanged, Field: []string{"metadata", "name"}, Message: message + mustFollow,
			Fix: "keep this " + before.Kind + " beside what replaces it, move DNS, and delete it in a later change.",
		})
	}
}

const mustFollow = " DNS records, allow lists and clients that hold the old one must follow."

// isPruned reports whether a trial has deleted a batch's front door. That its requests then fail is what the change asks for.
func isPruned(b world.Batch) bool {
	return b.Trial != nil && len(b.Trial.Pruned) > 0 &&
		!slices.ContainsFunc(b.Trial.After, func(p world.Provision) bool { return p.ID == b.For })
}

// compare reports what the clients of a front door can no longer count on.
func (d *diagnoser) compare(before, after world.Provision) {
	if after.Address() == before.Address() {
		now := after.Served()
		for _, r := range before.Served() {
			if !slices.ContainsFunc(now, func(other frontdoor.Route) bool { return other.Port == r.Port && other.Protocol == r.Protocol }) {
				d.report(before.ID, finding.Warn(finding.NoListener, []string{"spec", "ports"},
					fmt.Sprintf("%s port %d is no longer served.", r.Protocol, r.Port), "nothing, if its clients have moved."))
			}
		}
		return
	}
	if before.Gateway.Name != "" && before.Gateway != before.ID && before.Gateway == after.Gateway {
		return // it is said of the Gateway
	}
	message := fmt.Sprintf("The address changes from %s to %s.", before.Address(), after.Address())
	if after.Address() == "" {
		message = fmt.Sprintf("The change takes away the address %s.", before.Address())
	}
	d.report(before.ID, finding.Finding{
		Severity: finding.Error, Code: finding.AddressChanged,
		Message: message + mustFollow,
		Fix:     "create a second " + before.Kind + " with the new settings, move DNS to it, and delete the first once its traffic has stopped.",
	})
}
