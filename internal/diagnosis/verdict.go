package diagnosis

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// Verdict is [Of] for traffic that tries the manifests as a whole. That a client
// which they mean to keep out fails to get in is then no finding.
func Verdict(w *world.World, batches []world.Batch) (Diagnosis, error) {
	return diagnose(w, batches, true)
}

// Unwelcome reports whether an object means to keep a client out.
func Unwelcome(intent cloud.Intent, c *traffic.Client) bool {
	return keepsOut(intent, c) || intent.Private != "" && c.Place == sim.OnInternet
}

// setApart reads the traffic that is not to be judged as a client's in a steady state.
func (s *subject) setApart() {
	if !s.verdict {
		return
	}
	if s.intruders == nil {
		s.intruders = map[*traffic.Batch]bool{}
	}
	s.batches = slices.DeleteFunc(s.batches, func(b world.Batch) bool {
		if b.During != "" {
			s.readCost(b)
			return true
		}
		// Where it is public although meant to be private, the internet is all that there is to test it from.
		if s.intruders[b.Batch] = Unwelcome(s.intent, b.Client) && (s.balancer.Internal || keepsOut(s.intent, b.Client)); s.intruders[b.Batch] {
			s.readIntrusions(b)
		}
		return s.intruders[b.Batch]
	})
}

// readCost makes one finding of all the ways in which a change failed requests.
func (s *subject) readCost(b world.Batch) {
	if b.Failed() == 0 {
		return
	}
	alone := *s
	alone.clues = nil
	alone.readFailures(b)
	cause := &clue{fix: "make the change in steps that each leave a healthy target."}
	if b.Request.Address != s.Address() {
		cause = &clue{cause: "The old address stops answering, and stays so.", fix: "keep the old load balancer until its clients have moved."}
	} else if races, _ := s.readRaces(b); races != nil {
		message := races.cause
		for _, other := range alone.clues[1:] {
			message += "\n" + strings.Join(append([]string{other.cause}, other.effects...), " ")
		}
		s.say(finding.Error, finding.RequestsLost, message, races.fix)
		return
	} else if len(alone.clues) > 0 {
		cause = alone.clues[0]
	}
	s.say(finding.Error, finding.RequestsLost, strings.TrimSpace(costOf(b)+" "+cause.cause), cause.fix)
}

// readLimits notes what lets requests succeed and may yet surprise their owner.
func (s *subject) readLimits() {
	if throttle := s.balancer.Throttle(); throttle > 0 && !s.has(finding.Throttled) {
		s.note(&clue{code: finding.Throttled, severity: finding.Note, fix: "raise the throttle or set it to 0 if a proxy, a CDN or an office shares one address.",
			cause: fmt.Sprintf("%s resets connections past %d a second from one client address. The requests were paced below that.", s.balancer.Name, throttle)})
	}
	if s.Service == nil || s.Service.Spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal {
		return
	}
	for _, b := range s.batches {
		if s.world.PodsSee(b) == world.BalancerRole && len(b.ProxySources) == 0 && b.PodHeaders["X-Forwarded-For"] == nil {
			s.note(&clue{code: finding.ClientAddressHidden, severity: finding.Note, field: []string{"spec", "externalTrafficPolicy"},
				cause: "externalTrafficPolicy: Local does not show pods the client's address here: the load balancer connects from its own.",
				fix:   "if the address matters, turn the PROXY protocol on at both ends, or use an HTTP listener and read X-Forwarded-For."})
		}
	}
}

// explainTranslation rewords a refusal of a client whose own address is in the source ranges.
func (s *subject) explainTranslation(c *clue, client *traffic.Client, fault sim.Hop) {
	own, seen := client.Host.Address(), fault.Src.Addr()
	if c.code == finding.SourceRangeBlocksClient && seen != own && client.Owns(seen) && s.admits(own) {
		c.cause += fmt.Sprintf(" The load balancer faces the internet, so the client at %s arrives from a public address.", own)
		c.fix = "make the load balancer internal, or list the public addresses that its clients leave the VPC from."
	}
}

// An Exemption accepts the findings with a code, on one object or on all.
type Exemption struct {
	Code   finding.Code
	Object string
}

// ParseExemption reads CODE[:OBJECT].
func ParseExemption(text string) (Exemption, error) {
	code, object, _ := strings.Cut(strings.TrimSpace(text), ":")
	var known []string
	for _, c := range finding.Codes() {
		known = append(known, string(c))
	}
	if slices.Contains(known, code) {
		return Exemption{finding.Code(code), object}, nil
	}
	if nearest, ok := suggest.Nearest(code, known); ok {
		return Exemption{}, fmt.Errorf("there is no finding %q: did you mean %q?", code, nearest)
	}
	return Exemption{}, fmt.Errorf("there is no finding %q; the codes are %s", code, strings.Join(known, ", "))
}

func (e Exemption) String() string { return strings.TrimSuffix(string(e.Code)+":"+e.Object, ":") }

// Covers takes the object as kind/namespace/name, kind/name, namespace/name or name.
func (e Exemption) Covers(f finding.Finding) bool {
	parts := strings.Split(f.Object, "/")
	name := parts[len(parts)-1]
	names := []string{"", f.Object, name, parts[0] + "/" + name, strings.Join(parts[1:], "/")}
	return e.Code == f.Code && slices.Contains(names, strings.ToLower(e.Object))
}

// Fails reports whether a finding fails a check: an error, or when strict a warning too, that is not ignored.
func Fails(f finding.Finding, strict bool) bool {
	return !f.Ignored && (f.Severity == finding.Error || strict && f.Severity == finding.Warning)
}
