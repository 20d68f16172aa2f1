package behaviour

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// A mismatch is one way in which one request ends differently.
type mismatch struct {
	Request
	code     finding.Code
	topic    Topic
	old, new answer
	// before and after, if not empty, add to the answers' own words.
	before, after string
	// login is the setting that asks for one, on the side that has it.
	login setting
}

// A comparison is of two sides that got the same requests.
type comparison struct {
	old, new *Side
}

// weightSlack is the percentage points by which a rotation's shares move with where it began.
const weightSlack = 3

func (c comparison) mismatches(i int) (found []mismatch) {
	r, old, new := c.old.requests[i], c.old.answers[i], c.new.answers[i]
	add := func(code finding.Code, topic Topic, before, after string) {
		found = append(found, mismatch{Request: r, code: code, topic: topic, old: old, new: new, before: before, after: after})
	}
	changed := func(topic Topic, before, after string) { add(finding.BehaviourChanged, topic, before, after) }
	matching := func(otherwise Topic) Topic {
		if r.Edge.isMatching() {
			return r.Edge
		}
		return otherwise
	}
	switch {
	case old.unsent || new.unsent, (r.Edge == BodySize || r.Edge == SlowAnswer) && old.location+new.location != "":
		return nil
	case old.served != new.served:
		code, topic := c.judgeReach(r, old, new)
		add(code, topic, "", "")
	case !old.served && old.location != new.location:
		// The edges of a route that only one side has add nothing to its plain request.
		if old.rank() > 1 && new.rank() > 1 || r.Edge == "" || r.Edge == PlainHTTP {
			changed(matching(Redirect), "", "")
		}
	case !old.served && old.status != new.status && old.status != 0 && new.status != 0:
		if old.location != "" {
			changed(Redirect, "", "")
		} else if r.Edge == "" || min(old.status, new.status) < http.StatusBadRequest {
			changed(matching(Status), "", "")
		}
	case old.served:
		if !sameBackends(r, old, new) {
			changed(matching(Backend), detail(old, new), detail(new, old))
			return found
		}
		if old.status != new.status {
			changed(Status, "", "")
		}
		if (old.failures > 0) != (new.failures > 0) {
			changed(Failure, "", "")
		}
		if old.url != new.url && (r.Edge == DotsAndSlashes || r.Edge == Query) {
			changed(r.Edge, "", "")
		} else if old.url != new.url {
			changed(Rewrite, "", "")
		} else if old.host != new.host {
			changed(Rewrite, "for the host "+old.host, "for the host "+new.host)
		}
		if old.client != new.client && old.client != "" && new.client != "" {
			changed(ClientAddress, "with "+old.client, "with "+new.client)
		}
		// A value that check has hidden may be the same.
		if old.hsts != new.hsts && (old.hsts == "" || new.hsts == "" || !strings.Contains(old.hsts+new.hsts, input.Redacted)) {
			changed(HSTS, hstsOf(old), hstsOf(new))
		}
		found = append(found, c.logins(r, old, new)...)
	}
	if a, b := old.certificate, new.certificate; a != nil && b != nil && r.Host != "" && old.rank() > 2 && new.rank() > 2 &&
		(a.fits != b.fits || a.secret != b.secret && a.secret != "" && b.secret != "") {
		changed(Certificate, a.describe(r.Host), b.describe(r.Host))
	}
	return found
}

// judgeReach is for a request that the application answers on one side only.
func (c comparison) judgeReach(r Request, old, new answer) (finding.Code, Topic) {
	code, served, stopped, there := finding.ExposureWidened, new, old, c.old
	if old.served {
		code, served, stopped, there = finding.AccessNarrowed, old, new, c.new
	}
	switch stopped.cause {
	case sim.Unreachable:
		if stopped.internal && !served.internal {
			return code, Public
		}
		return code, Clients
	case sim.ClientRefused, sim.SourceRange, sim.Denied, sim.NoRule, sim.PolicyIngress, sim.UntrustedClient:
		if r.Edge.isMatching() && there.serves(served, &r.Message) {
			return finding.BehaviourChanged, r.Edge
		}
		// What stops a client that both sides welcome is a fault.
		if r.Edge == Clients || stopped.cause == sim.ClientRefused || there.serves(served, nil) {
			return code, Clients
		}
		return finding.BehaviourChanged, Failure
	case sim.BodyTooLarge:
		return finding.BehaviourChanged, BodySize
	}
	topic := Route
	if r.Edge.isMatching() {
		topic = r.Edge
	}
	noRoute := []sim.Cause{sim.Unrouted, sim.FixedResponse, sim.NoListener, sim.UnknownServerName, sim.ClosedPort}
	broken := stopped.rank() > 0 && !slices.Contains(noRoute, stopped.cause) &&
		stopped.status != http.StatusNotFound && stopped.status != http.StatusForbidden
	switch {
	case r.Kind == traffic.HTTP && strings.HasPrefix(stopped.location, "https:"):
		return finding.BehaviourChanged, PlainHTTP
	case stopped.location != "" && topic == Route:
		return finding.BehaviourChanged, Redirect
	case stopped.location != "":
		return finding.BehaviourChanged, topic
	case r.Edge == Clients && stopped.cause == sim.FixedResponse:
		return code, Clients
	case (stopped.status == http.StatusUnauthorized || stopped.status == http.StatusForbidden) &&
		(r.Edge == "" || !there.serves(served, &r.Message)):
		return code, topic
	case broken && r.Delay > 0:
		return finding.BehaviourChanged, SlowAnswer
	case broken && r.Edge != DotsAndSlashes:
		return finding.BehaviourChanged, Failure
	case there.serves(served, &r.Message):
		return finding.BehaviourChanged, topic
	}
	return code, topic
}

// serves reports whether a side lets anybody reach the backend that gave an answer on the other.
// If as is not nil, only its client, header and method count.
func (s *Side) serves(like answer, as *Message) bool {
	for i, a := range s.answers {
		r := s.requests[i]
		if a.served && (as == nil || r.Client == as.Client && (r.Header == "" || r.Header == as.Header) &&
			(as.Method == "" || r.Method == as.Method)) && sharesBackend(a, like) {
			return true
		}
	}
	return false
}

func sharesBackend(a, b answer) bool {
	return len(a.shares)+len(b.shares) == 0 || slices.ContainsFunc(a.shares, func(s share) bool {
		return slices.ContainsFunc(b.shares, func(other share) bool { return s.same(other.backend) })
	})
}

// sameBackends leaves it to a route's plain request to compare its weights.
func sameBackends(r Request, old, new answer) bool {
	if r.Count < sharedCount {
		return sharesBackend(old, new) || len(old.route.Services()) > 1 || len(new.route.Services()) > 1
	}
	for _, s := range slices.Concat(old.shares, new.shares) {
		of := func(a answer) (percent int) {
			for _, other := range a.shares {
				if s.same(other.backend) {
					percent += other.percent
				}
			}
			return percent
		}
		if before, after := of(old), of(new); (before == 0) != (after == 0) || max(before-after, after-before) > weightSlack {
			return false
		}
	}
	return true
}

// detail tells apart two backends that have one name.
func detail(a, other answer) string {
	if len(a.shares) != 1 || a.backends() != other.backends() {
		return ""
	}
	return fmt.Sprintf("by %s on port %d", a.shares[0].workloads[0], a.shares[0].targetPort)
}

func hstsOf(a answer) string {
	if a.hsts == "" {
		return "without Strict-Transport-Security"
	}
	return "with Strict-Transport-Security: " + a.hsts
}

func (c *certificate) describe(host string) string {
	switch {
	case !c.fits:
		return "with a certificate that is not for " + host
	case c.secret != "":
		return fmt.Sprintf("with the certificate in Secret %q", c.secret)
	}
	return "with a certificate for " + host
}

// logins goes by the manifests, since lbsim lets every request through a login.
func (c comparison) logins(r Request, old, new answer) []mismatch {
	if r.Edge != "" {
		return nil
	}
	had, before := c.old.settings.login(old.door)
	has, after := c.new.settings.login(new.door)
	const with, without = "after a login", "with no login"
	switch {
	case before && !after:
		return []mismatch{{r, finding.ExposureWidened, Login, old, new, with, without, had}}
	case after && !before:
		return []mismatch{{r, finding.AccessNarrowed, Login, old, new, without, with, has}}
	}
	return nil
}
