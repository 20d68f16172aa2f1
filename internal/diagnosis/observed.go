package diagnosis

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud/remedy"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// Observed is what a dump of a running cluster says of one object. It goes with the object as
// JSON in [fleet.ObservedAnnotation], so that an emitted scenario has the same evidence.
type Observed struct {
	// Address is true of a front door that has one, and Exposure is "internal" or "public" where that address shows it.
	Address  bool   `json:"address,omitempty"`
	Exposure string `json:"exposure,omitempty"`
	// Unready completes "The pod is not ready: …". Gate is true if only a readiness gate holds it back.
	Unready string `json:"unready,omitempty"`
	Gate    bool   `json:"gate,omitempty"`
	// Warning quotes the latest Warning Event that nothing has overtaken, and Failing is true if that is a controller's failure.
	Warning string `json:"warning,omitempty"`
	Failing bool   `json:"failing,omitempty"`
	// Quiet is true if the dump has Events, and no such Warning is among them.
	Quiet bool `json:"quiet,omitempty"`
}

func observedIn(annotations map[string]string) (o Observed, found bool) {
	text, found := annotations[fleet.ObservedAnnotation]
	return o, found && json.Unmarshal([]byte(text), &o) == nil
}

// whyUnready prefers the real pod's own status to what the simulated one can say.
func whyUnready(pod fleet.PodInfo) (why, fix string) {
	seen, _ := observedIn(pod.Object.Annotations)
	if why, fix = seen.Unready, "mend what keeps the pods from being ready."; why == "" {
		why = pod.Why
	}
	if seen.Warning != "" {
		why += ". Its latest Event is " + seen.Warning
	}
	if seen.Gate {
		fix = "mend what keeps the gate shut. A load balancer's controller opens its gate once the pod passes the health check, " +
			"so compare that check's port and path with the pod's, and see that the firewall admits it."
	}
	return fmt.Sprintf("%s is not ready: %s.", pod.Name, strings.TrimSuffix(why, ".")), fix
}

// readObserved holds the simulation to what the real front door's status and Events say.
func (s *subject) readObserved() {
	seen, dumped := observedIn(s.Object.GetAnnotations())
	if !dumped || !s.Exposed || !s.Intent.Claimed {
		return
	}
	s.noteUnready()
	const account = "The likely cause is in the account, which an Environment (lbsim env import) can describe."
	failsHere := len(s.findings(finding.ProvisioningFailed)) > 0
	switch {
	case failsHere && seen.Failing:
		s.sayOfDump(finding.Note, "The real controller fails too. Its latest Event is "+seen.Warning, "compare the two errors.")
	case failsHere && seen.Address:
		s.sayOfDump(finding.Warning, "The real object has an address, and the simulated controller fails.",
			"describe the account in an Environment. If it still fails, the real load balancer may date from an earlier manifest, "+
				"and could not be made again.")
		for _, i := range s.findingsOn[s.ID.String()] {
			if f := &s.Findings[i]; seen.Quiet && f.Code == finding.ProvisioningFailed {
				f.Severity, f.Edits, f.Message = finding.Warning, nil, f.Message+" The dump has no such Event."
			}
		}
	case !s.Provisioned:
	case !seen.Address && seen.Warning == "":
		s.sayOfDump(finding.Error, "The real object has no address, and the simulated one gets one. The dump has no Event that says why.",
			"if it is not new, see that its controller is running, and read that controller's log. Events expire after an hour.")
	case !seen.Address:
		s.sayOfDump(finding.Error, "The real object has no address, and the simulated one gets one. Its latest Event is "+seen.Warning,
			s.remedyFor(seen)+" "+account)
	case seen.Failing:
		s.sayOfDump(finding.Error, "The real controller fails, and the simulated one does not. Its latest Event is "+seen.Warning,
			s.remedyFor(seen)+" "+account)
	case seen.Exposure == "public" && s.Balancer.Internal:
		s.sayOfDump(finding.Error, "The real object has a public address, and the simulated one is internal.",
			"create it again: a controller may not change the exposure of a load balancer that exists.")
	case seen.Exposure == "internal" && !s.Balancer.Internal:
		s.sayOfDump(finding.Warning, "The real object has an internal address, and the simulated one is public.",
			"say in the manifest that it is internal, or it may be public when it is next created.")
	case seen.Warning != "":
		s.sayOfDump(finding.Warning, "The real object has a Warning that the simulation does not explain: "+seen.Warning, s.remedyFor(seen))
	}
}

func (s *subject) sayOfDump(severity finding.Severity, message, fix string) {
	s.say(severity, finding.SnapshotDisagrees, message, fix, "status")
}

func (s *subject) remedyFor(seen Observed) string {
	if fix := s.world.Cloud.Remedy(remedy.Failure{Object: s.Object, Text: seen.Warning}); fix.Text != "" {
		return fix.Text
	}
	return "mend what the Event names."
}

// noteUnready names the dumped pods that are not ready, where others are and so the requests succeed.
func (s *subject) noteUnready() {
	pods := s.world.PodsBehind(s.FrontDoor)
	unready := slices.DeleteFunc(slices.Clone(pods), func(p fleet.PodInfo) bool { return p.Ready })
	if len(unready) > 0 && len(unready) < len(pods) && len(s.findings(finding.NoEndpoints)) == 0 {
		why, fix := whyUnready(unready[0])
		s.say(finding.Note, finding.NoEndpoints,
			fmt.Sprintf("%d of its %s %s no traffic. %s",
				len(unready), prose.Count(len(pods), "pod"), prose.Pick(len(unready), "gets", "get"), why), fix)
	}
}
