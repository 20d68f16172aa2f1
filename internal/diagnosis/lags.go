package diagnosis

import (
	"fmt"
	"slices"
	"time"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/sim"
)

// lags names the delays that decide a pool's races. No cloud promises any of them.
func (h history) lags(pool sim.Pool) []string {
	if !h.targetsPods(pool) {
		return []string{"kube-proxy learns of endpoints within " + exactly(h.world.Fleet.ProxyLag())}
	}
	return []string{
		"a target's registration reaches the data plane in " + exactly(h.lag(sim.Registration, pool.AddLag)),
		"its deregistration in " + exactly(h.lag(sim.Deregistration, pool.RemoveLag)),
	}
}

func exactly(d time.Duration) string {
	if d == time.Second {
		return "1 second"
	}
	return fmt.Sprintf("%g seconds", d.Seconds())
}

// restsOn is the sentence that names the lags of some pools, or "" if there are none.
func (h history) restsOn(subject string, pools []sim.Pool) string {
	var lags []string
	for _, pool := range pools {
		for _, lag := range h.lags(pool) {
			if !slices.Contains(lags, lag) {
				lags = append(lags, lag)
			}
		}
	}
	if len(lags) == 0 {
		return ""
	}
	return subject + " on " + prose.Pick(len(lags), "an assumed lag: ", "assumed lags: ") + prose.List(lags) + "."
}

// noteLags says what it rests on that pods stopped under a batch and no request was lost.
func (s *subject) noteLags(b world.Batch) {
	h := s.history()
	if !slices.ContainsFunc(h.pods, func(p fleet.PodInfo) bool { return !p.Exited.IsZero() }) || len(b.Groups) == 0 {
		return
	}
	if pool := s.Balancer.Pool(b.Groups[0].Sample.Trace.Pool); pool.Name != "" {
		s.say(finding.Note, finding.Assumed, h.restsOn("That no request is lost when pods stop rests", []sim.Pool{pool})+
			" New pods are taken to listen a second after they are scheduled.",
			"if yours take longer, say so with the steps for lags and slow starts in the scenario that --emit-feature writes.")
	}
}
