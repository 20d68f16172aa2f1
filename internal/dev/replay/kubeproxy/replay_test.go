package kubeproxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func load(t *testing.T, dir string) recording {
	t.Helper()
	path := filepath.Join(dir, "kube-proxy.json")
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v (LBSIM_REPLAY_CASES is best given as an absolute path)", err)
	}
	var r recording
	if err := json.Unmarshal(data, &r); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	if len(r.Cases) == 0 || len(r.Topology.Nodes) == 0 {
		t.Fatalf("%s has no cases or no topology", path)
	}
	return r
}

func TestReplay(t *testing.T) {
	r := load(t, cmp.Or(os.Getenv("LBSIM_REPLAY_CASES"), "../testdata"))
	agree, skipped, kinds := 0, 0, map[string]int{}
	for _, c := range r.Cases {
		if kind := passedOver(c); kind != "" {
			kinds[kind]++
			skipped++
		} else if err := replay(r.Topology, c); err != nil {
			t.Errorf("%s: %v", c.ID, err)
		} else {
			agree++
		}
	}
	fmt.Printf("kube-proxy: %d of %d cases agree, %d disagree, %d passed over\n", agree, len(r.Cases), len(r.Cases)-agree-skipped, skipped)
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		fmt.Printf("  passed over, %s: %d\n", kind, kinds[kind])
	}
	if skipped*20 > len(r.Cases) {
		t.Error("more than 5% of the cases were passed over")
	}
}

// passedOver names the kind of a case that packets cannot show.
func passedOver(c recordedCase) string {
	switch o := c.Outcome.IPTables; {
	case c.Entry == nil:
		return "process logs"
	case o != nil && len(o.IdleMs)+len(o.BackToBackMs) > 0:
		return "timing samples"
	}
	return ""
}

// errOtherChoice ends a run whose one random choice of a pod was not the recording's.
var errOtherChoice = errors.New("the model never chooses the recorded pod")

func replay(top topology, c recordedCase) error {
	want := c.Outcome.IPTables
	var experiment func(*lab, *outcome) error
	switch {
	case want == nil:
		return errors.New("the case has no iptables outcome")
	case c.Entry.Kind == "http":
		experiment = (*lab).checkHealth
	case c.Service == nil:
		return errors.New("the case has no Service")
	case want.Trials > 0:
		return checkAffinityScope(top, c, want)
	case want.Before != nil:
		experiment = (*lab).checkEstablished
	case want.PodSequence != nil:
		experiment = (*lab).checkSequence
	case want.StillOnOldPod != nil:
		experiment = (*lab).checkStickyPodStops
	case want.AfterSeconds > 0:
		experiment = (*lab).checkSlowError
	default:
		experiment = (*lab).checkBurst
	}
	const seeds = 64
	for seed := uint64(1); ; seed++ {
		if err := run(top, c, seed, func(l *lab) error { return experiment(l, want) }); !errors.Is(err, errOtherChoice) || seed == seeds {
			return err
		}
	}
}

// The replay is worth something only if it can fail. Each of these falsifies the
// committed recording's setup, and must be noticed in some case of the group.
func TestReplayNoticesAWrongModel(t *testing.T) {
	r := load(t, "../testdata")
	noAffinity := func(c *recordedCase) { c.Service.SessionAffinity = corev1.ServiceAffinityNone }
	for group, falsify := range map[string]func(*recordedCase){
		"matrix/":                        func(c *recordedCase) { c.Service.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal },
		"source-ranges/":                 func(c *recordedCase) { c.Service.LoadBalancerSourceRanges = nil },
		"affinity/":                      noAffinity,
		"affinity-scope/acrossFrontends": noAffinity,
		"affinity-scope/timeout-idle":    func(c *recordedCase) { c.Service.AffinityTimeoutSeconds = nil },
		"distribution/":                  func(c *recordedCase) { c.Endpoints = c.Endpoints[1:] },
		"icmp-rate-limit/":               func(c *recordedCase) { c.NodeSetup = "" },
		"established/":                   func(c *recordedCase) { c.EndpointsAfter = &c.Endpoints },
		"health-check-node-port/":        func(c *recordedCase) { c.Endpoints = nil },
	} {
		noticed := slices.ContainsFunc(r.Cases, func(c recordedCase) bool {
			if !strings.HasPrefix(c.ID, group) {
				return false
			}
			service := *c.Service
			c.Service = &service
			falsify(&c)
			return replay(r.Topology, c) != nil
		})
		if !noticed {
			t.Errorf("%s: every falsified case still agrees", group)
		}
	}
}
