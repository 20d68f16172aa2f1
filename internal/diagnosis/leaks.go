package diagnosis

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/cloud/annotation"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/provider"
)

// reportLeaks names what the cloud holds for no object. Controllers share rules
// and groups between objects, so while any is left only whole balancers are judged.
func (d *diagnoser) reportLeaks() {
	w := d.world
	if !w.Idle() || len(w.Failures()) > 0 {
		return
	}
	left, holders := w.Cloud.Created(), w.Holders()
	inUse, wanted := map[string]bool{}, false
	for _, e := range d.doors {
		// An object that asks for no balancer may still have endpoint groups, which the controller notes on it.
		wanted = wanted || w.Cloud.Intent(e.Object).Claimed || len(e.Object.GetFinalizers()) > 0 || d.annotatedByCloud(e)
		if b, ok := w.Cloud.Balancer(e.Address()); ok {
			inUse[b.Kind+b.Name] = true
		}
	}
	for _, address := range slices.Sorted(maps.Keys(holders)) {
		holder := holders[address]
		b, exists := w.Cloud.Balancer(address)
		itself := func(r fakecloud.Resource) bool { return r.Name == b.Name }
		if !exists || inUse[b.Kind+b.Name] || !slices.ContainsFunc(left, itself) {
			continue
		}
		left, inUse[b.Kind+b.Name] = slices.DeleteFunc(left, itself), true
		if w.Cloud.Intent(holder.Object).Preserved {
			// What belongs to it stays too.
			wanted = true
		} else {
			d.report(holder.ID, finding.Finding{Severity: finding.Warning, Code: finding.LeakedResource,
				Message: fmt.Sprintf("%s %s still has this object's former address %s, and no controller looks after it.", b.Kind, b.Name, address),
				Fix:     "delete it by hand, with its rules, once its clients have moved."})
		}
	}
	if !wanted && len(left) > 0 {
		d.report(provider.Object{Kind: "cluster", Name: w.Cloud.ClusterName()}, finding.Finding{
			Severity: finding.Warning,
			Code:     finding.LeakedResource,
			Message:  "No object asks for a load balancer any more, and the cloud still holds:\n  " + strings.Join(prose.Strings(left), "\n  "),
			Fix:      "delete these by hand: the controller has lost track of them.",
		})
	}
}

// annotatedByCloud reports whether an object has a status annotation of this cloud's.
func (d *diagnoser) annotatedByCloud(e frontdoor.FrontDoor) bool {
	for key := range e.Object.GetAnnotations() {
		if row, known := lookUp(d.world.Config.Cloud, key, e.ID.Kind); known && row.Effect == annotation.Status {
			return true
		}
	}
	return false
}
