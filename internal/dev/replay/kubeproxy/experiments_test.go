package kubeproxy

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// many is the size of a sample that stands for the model's true shares.
const many = 2000

// seconds reads a time out of a sentence.
func seconds(pattern, text string, otherwise time.Duration) time.Duration {
	if m := find(pattern, text); m != nil {
		if d, err := time.ParseDuration(m[1] + "s"); err == nil {
			return d
		}
	}
	return otherwise
}

func (l *lab) wait() time.Duration { return seconds(`([\d.]+) s wait`, l.Note+l.Change, patience) }

func (l *lab) checkHealth(want *outcome) error {
	got, err := l.request()
	if err == nil && got.answer() != want.answer() {
		return differ(got.answer(), want.answer())
	}
	return err
}

func (l *lab) checkBurst(want *outcome) error {
	tries := 30
	if m := find(`(\d+) tries`, l.Note); m != nil {
		tries, _ = strconv.Atoi(m[1])
	}
	return l.compareBurst(want.sample(tries))
}

// compareBurst wants the very same counts, unless chance is at work.
func (l *lab) compareBurst(recorded sample) error {
	got := l.burst(*l.Entry, max(recorded.size(), 1), l.wait())
	switch {
	case maps.Equal(got, recorded):
		return nil
	case l.Service.SessionAffinity == corev1.ServiceAffinityClientIP && len(got) == 1 && len(recorded) == 1:
		return fmt.Errorf("%w: %w", errOtherChoice, differ(got, recorded))
	case l.limitsICMP() || len(got) == 1 && len(recorded) == 1:
		return differ(got, recorded)
	}
	// A small sample is quick, and may misjudge the shares.
	for _, size := range []int{many / 16, many} {
		if got = l.burst(*l.Entry, size, l.wait()); got.explains(recorded) {
			return nil
		}
	}
	return differ(got, recorded)
}

func (l *lab) checkSlowError(want *outcome) error {
	began := l.net.Now()
	if err := want.matches(l.once(*l.Entry, l.wait())); err != nil {
		return err
	}
	if took := (l.net.Now() - began).Seconds(); math.Abs(took-want.AfterSeconds) > 0.5 {
		return differ(took, want.AfterSeconds)
	}
	return nil
}

func (l *lab) checkEstablished(want *outcome) error {
	f := l.open(*l.Entry)
	before := f.exchange(patience)
	if err := want.Before.matches(before); err != nil {
		if before.pod != want.Before.Pod && len(l.Endpoints) > 1 {
			return fmt.Errorf("%w: %w", errOtherChoice, err)
		}
		return fmt.Errorf("before: %w", err)
	}
	if err := l.change(); err != nil {
		return err
	}
	end := l.net.Now() + seconds(`read after ([\d.]+) s`, l.Change, 3*time.Second)
	for every := seconds(`a datagram every ([\d.]+) s`, l.Change, 0); every > 0 && l.net.Now() < end; l.net.Sleep(every) {
		f.exchange(patience)
	}
	l.net.Sleep(end - l.net.Now())

	if after := f.exchange(l.wait()); want.SameFlowAfter != nil {
		err := want.SameFlowAfter.matches(after)
		// A cleared UDP flow chooses again.
		if err != nil && after.pod != before.pod && want.SameFlowAfter.Pod != before.pod && len(ptr.Deref(l.EndpointsAfter, nil)) > 1 {
			return fmt.Errorf("%w: %w", errOtherChoice, err)
		} else if err != nil {
			return fmt.Errorf("the same flow afterwards: %w", err)
		}
	}
	if want.NewFlowsAfter != nil {
		if err := l.compareBurst(want.NewFlowsAfter.sample(10)); err != nil {
			return fmt.Errorf("new flows afterwards: %w", err)
		}
	}
	return nil
}

// change does what the case's sentence says.
func (l *lab) change() error {
	svc, endpoints := ptr.To(*l.Service), ptr.Deref(l.EndpointsAfter, l.Endpoints)
	policy, ranges := find(`^(ex|in)ternalTrafficPolicy is changed to (\w+)`, l.Change),
		find(`^loadBalancerSourceRanges is set to ([\d./]+)`, l.Change)
	rerouted, vanished := find(`sending the LB IP to (\S+)`, l.Change), find(`(\w+)'s address disappears`, l.Change)
	switch {
	case strings.HasPrefix(l.Change, "the Service and its EndpointSlice are deleted"):
		svc = nil
	case policy != nil && policy[1] == "ex":
		svc.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicy(policy[2])
	case policy != nil:
		svc.InternalTrafficPolicy = ptr.To(corev1.ServiceInternalTrafficPolicy(policy[2]))
	case ranges != nil:
		svc.LoadBalancerSourceRanges = ranges[1:]
	case rerouted != nil && l.nodes[rerouted[1]] != nil:
		l.net.Route(l.LoadBalancerIPs, l.nodes[rerouted[1]])
	case vanished != nil:
		l.removePod(vanished[1])
	case l.EndpointsAfter == nil:
		return unknown("change", l.Change)
	}
	l.program(svc, endpoints)
	return nil
}

// checkSequence compares how often a connection goes where the one before it
// went, which tells affinity, chance and round robin apart.
func (l *lab) checkSequence(want *outcome) error {
	every := seconds(`one connection every ([\d.]+) s`, l.Change, 0)
	var got []string
	for range many / 5 {
		got = append(got, l.once(*l.Entry, patience).pod)
		l.net.Sleep(every)
	}
	repeats := func(pods []string) int { return len(pods) - len(slices.Compact(slices.Clone(pods))) }
	if !plausible(repeats(want.PodSequence), len(want.PodSequence)-1, repeats(got), len(got)-1) {
		return differ(got[:min(len(want.PodSequence), len(got))], want.PodSequence)
	}
	for _, pod := range want.PodSequence {
		if !slices.Contains(got, pod) {
			return fmt.Errorf("%w, %s", errOtherChoice, pod)
		}
	}
	return nil
}

func (l *lab) checkStickyPodStops(want *outcome) error {
	if !strings.Contains(l.Change, "stuck to becomes terminating+serving") {
		return unknown("change", l.Change)
	}
	old := l.once(*l.Entry, patience).pod
	endpoints := slices.Clone(l.Endpoints)
	for i, e := range endpoints {
		if e.Pod == old {
			endpoints[i].Ready, endpoints[i].Serving, endpoints[i].Terminating = new(false), new(true), new(true)
		}
	}
	l.program(l.Service, endpoints)
	pods := map[string]bool{}
	for o := range l.burst(*l.Entry, 30, patience) {
		pods[o.pod] = true
	}
	if pods[""] || len(pods) != want.DistinctPodsAfter || pods[old] != *want.StillOnOldPod {
		return differ(fmt.Sprint(pods, " after ", old), fmt.Sprint(want.DistinctPodsAfter, " pods, the old one: ", *want.StillOnOldPod))
	}
	return nil
}

// checkAffinityScope compares how often a second way in leads to the pod that the first did.
func checkAffinityScope(top topology, c recordedCase, want *outcome) error {
	const trials = 200
	same := 0
	for seed := range uint64(trials) {
		err := run(top, c, seed, func(l *lab) error {
			second, err := l.secondEntry()
			if first := l.once(*l.Entry, patience).pod; err == nil && first != "" && first == l.once(second, patience).pod {
				same++
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	// Eight trials cannot tell chance from certainty by a test so lenient, so "always" must match as such.
	if !plausible(want.SamePod, want.Trials, same, trials) || want.SamePod == want.Trials && same < trials {
		return differ(fmt.Sprintf("the same pod %d times in %d", same, trials), fmt.Sprintf("%d in %d", want.SamePod, want.Trials))
	}
	return nil
}

func (l *lab) secondEntry() (e entry, err error) {
	e = *l.Entry
	nodePort := func(name string) { e.DstIP, e.DstPort = l.nodes[name].Host().Address(), uint16(l.Service.NodePort) }
	client, node := find(`a second client \(([\d.]+)\)`, l.Change), find(`the NodePort of (\S+)`, l.Change)
	switch {
	case client != nil:
		e.SrcIP, err = netip.ParseAddr(client[1])
	case node != nil && l.nodes[node[1]] != nil:
		nodePort(node[1])
	case strings.Contains(l.Change, "nodeIP:nodePort of the same node"):
		nodePort(l.EntryNode)
	case strings.Contains(l.Change, "the UDP port"):
		e.Protocol = corev1.ProtocolUDP
	default:
		err = unknown("change", l.Change)
	}
	return e, err
}
