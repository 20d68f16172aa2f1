package apiserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/internal/kube/kubectl"
)

type recording struct {
	Kubernetes string
	Cases      []recordedCase
}

type recordedCase struct {
	ID    string
	Steps []step
}

type step struct {
	Command, Manifest string
	Accepted          bool
	Stdout, Error     string
	Warnings          []string
	Stored            map[string]any
}

func load(t *testing.T, dir string) recording {
	data, err := os.ReadFile(filepath.Join(dir, "apiserver.json"))
	if err != nil {
		t.Fatal(err)
	}
	var r recording
	if err := json.Unmarshal(data, &r); err != nil || len(r.Cases) == 0 {
		t.Fatalf("no cases in %s: %v", dir, err)
	}
	return r
}

// replay returns the first difference, or the kind of step that cannot be replayed.
func replay(t *testing.T, c recordedCase) (difference, passedOver string) {
	// The ports that the seed draws may be ones that a later step asks for by
	// number. The real server could have drawn them too, but did not.
	for seed := uint64(1); ; seed++ {
		var collided bool
		if difference, passedOver, collided = replayWith(t, c, seed); !collided || seed == 5 {
			return difference, passedOver
		}
	}
}

func replayWith(t *testing.T, c recordedCase, seed uint64) (difference, passedOver string, collided bool) {
	server := apiserver.New(apiserver.Config{Seed: seed})
	defer server.Close()
	drawn := allocations{ours: map[string]string{}, theirs: map[string]string{}}
	for i, s := range c.Steps {
		drawn.written += s.Command + s.Manifest
		command, passedOver := parseCommand(s.Command)
		if passedOver != "" {
			return "", passedOver, false
		}
		got := command.run(t.Context(), kubectl.Client{Dynamic: server.Dynamic()}, s.Manifest)
		if got.passedOver != "" {
			return "", got.passedOver, false
		}
		if difference := compare(s, got, &drawn); difference != "" {
			return fmt.Sprintf("step %d (%s): %s", i+1, s.Command, difference), "", drawn.collides(s)
		}
	}
	return "", "", false
}

func TestReplay(t *testing.T) {
	if dir := os.Getenv("LBSIM_REPLAY_CASES"); dir != "" {
		replayAll(t, load(t, dir))
		return
	}
	replayAll(t, load(t, "../testdata"))
	replayAll(t, load(t, "../testdata/edges"))
}

func replayAll(t *testing.T, r recording) {
	agree, passedOver, byKind := 0, 0, map[string]int{}
	for _, c := range r.Cases {
		switch difference, kind := replay(t, c); {
		case difference != "":
			t.Errorf("%s: %s", c.ID, difference)
		case kind != "":
			passedOver++
			byKind[kind]++
		default:
			agree++
		}
	}
	fmt.Printf("kube-apiserver %s: %d of %d cases agree, %d disagree, %d passed over\n",
		r.Kubernetes, agree, len(r.Cases), len(r.Cases)-agree-passedOver, passedOver)
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		fmt.Printf("  %d passed over: %s\n", byKind[kind], kind)
	}
	if passedOver*20 > len(r.Cases) {
		t.Errorf("%d of %d cases were passed over, which is more than 5%%", passedOver, len(r.Cases))
	}
}

// TestReplayNoticesDifferences falsifies recordings, one aspect at a time.
func TestReplayNoticesDifferences(t *testing.T) {
	cases := map[string]recordedCase{}
	for _, c := range load(t, "../testdata").Cases {
		cases[c.ID] = c
	}
	for _, edit := range []struct{ id, from, to string }{
		{"defaults-clusterip", `"Accepted":true`, `"Accepted":false`},
		{"defaults-clusterip", `"sessionAffinity":"None"`, `"sessionAffinity":"ClientIP"`},
		{"defaults-clusterip", `web created`, `web unchanged`},
		{"nodeport-explicit", `"nodePort":30080`, `"nodePort":30081`},
		{"nodeport-tcp-udp-same-port-auto", `"nodePort":30377`, `"nodePort":30378`},
		{"hcnp-policy-round-trip", `31579`, `30525`},
		{"hcnp-change", `Forbidden: field is immutable`, `Forbidden: some other reason`},
		{"port-zero", `spec.ports[0].targetPort`, `spec.ports[1].targetPort`},
		{"port-quoted", `spec.ports.port of`, `spec.ports.nodePort of`},
		{"unknown-field", `\"spec.externalTraficPolicy`, `\"spec.other`},
		{"ranges-host-bits", `is ambiguous`, `is odd`},
	} {
		text, _ := json.Marshal(cases[edit.id])
		var falsified recordedCase
		if err := json.Unmarshal([]byte(strings.Replace(string(text), edit.from, edit.to, 1)), &falsified); err != nil {
			t.Fatal(err)
		}
		if difference, _ := replay(t, falsified); difference == "" {
			t.Errorf("%s still agrees with %s for %s", edit.id, edit.to, edit.from)
		}
	}
}
