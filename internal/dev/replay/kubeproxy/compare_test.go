package kubeproxy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// A sample counts how exchanges ended.
type sample map[observation]int

func (s sample) size() (n int) {
	for _, count := range s {
		n += count
	}
	return n
}

func (s sample) String() string {
	var parts []string
	for o, count := range s {
		parts = append(parts, fmt.Sprintf("%v (%d)", o, count))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

// sample turns a recorded outcome into counts. One that gives none went the same way on every try.
func (o *outcome) sample(tries int) sample {
	s := sample{}
	for pod, a := range o.Pods {
		s[observation{result: "delivered", pod: pod, address: a.SawIP, portKept: a.SourcePortKept}] = a.Count
	}
	counts := o.Counts
	if counts == nil {
		counts = map[string]int{o.Result: tries}
	}
	for result, n := range counts {
		switch result {
		case "delivered":
		case "dropped":
			s[observation{result: result}] = n
		case "forwarded-untranslated":
			s[observation{result: result, address: o.LeftWithSource}] = n
		default:
			s[observation{result: result, by: o.By, address: o.ICMPFrom}] = n
		}
	}
	return s
}

// matches compares the outcome of a single exchange, in the fields that were recorded.
func (o *outcome) matches(got observation) error {
	want := observation{
		result: o.Result, by: cmp.Or(o.By, got.by), pod: o.Pod, address: cmp.Or(o.SawIP, o.ICMPFrom, o.LeftWithSource, got.address),
	}
	if got.portKept = false; got != want {
		return differ(got, want)
	}
	return nil
}

func differ(model, recorded any) error {
	return fmt.Errorf("the model gives %v; kube-proxy gave %v", model, recorded)
}

// explains reports whether a recorded sample could have been drawn from the model's shares.
func (s sample) explains(recorded sample) bool {
	for _, o := range slices.Concat(slices.Collect(maps.Keys(s)), slices.Collect(maps.Keys(recorded))) {
		if !plausible(recorded[o], recorded.size(), s[o], s.size()) {
			return false
		}
	}
	return true
}

// plausible is a binomial test of k in n against the model's share of hits in
// tries. What the model never or always does must never or always be recorded.
func plausible(k, n, hits, tries int) bool {
	const oddsOfAFalseAlarm = 1e-6
	if hits == 0 || hits == tries {
		return k == n*hits/tries
	}
	p := float64(hits) / float64(tries)
	logFactorial := func(n int) float64 { v, _ := math.Lgamma(float64(n + 1)); return v }
	var atMost, atLeast float64
	for i := 0; i <= n; i++ {
		chance := math.Exp(logFactorial(n) - logFactorial(i) - logFactorial(n-i) + float64(i)*math.Log(p) + float64(n-i)*math.Log1p(-p))
		if i <= k {
			atMost += chance
		}
		if i >= k {
			atLeast += chance
		}
	}
	return min(atMost, atLeast) > oddsOfAFalseAlarm
}

// answer renders an HTTP outcome without what depends on the time of day.
func (o outcome) answer() string {
	headers, body := maps.Clone(o.Headers), o.Body
	delete(headers, "Content-Length")
	var health struct{ Healthy, NodeEligible *bool }
	if json.Unmarshal([]byte(body), &health) == nil && health.Healthy != nil {
		encoded, _ := json.Marshal(health)
		body = string(encoded)
	}
	return fmt.Sprintf("%s %d %v %q", o.Result, o.Status, headers, body)
}
