package html

import (
	"context"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/report/recording"
	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/scenario/suite"
)

const manifest = `
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web, ports: [{containerPort: 8080}]}]}
`

const sends = `* an internet client sends 10 requests to service "web" on port 80`

// run returns the entry of a scenario with these lines.
func run(t *testing.T, lines ...string) Entry {
	t.Helper()
	files := fstest.MapFS{
		"a.feature": {Data: []byte("Feature: F\nScenario: S\n" + strings.Join(lines, "\n"))}, "web.yaml": {Data: []byte(manifest)},
	}
	o := runner.Options{Clouds: all.Clouds(), Library: steps.NewLibrary(all.Clouds()), Seed: 1, Concurrency: 1, Artifacts: t.TempDir()}
	jobs, err := suite.Plan(suite.Selection{Paths: []string{"a.feature"}, FS: files, Clouds: o.Clouds, Library: o.Library})
	if err != nil {
		t.Fatal(err)
	}
	results, err := runner.Run(context.Background(), t, jobs, o)
	if err != nil || results[0].Recording == nil {
		t.Fatalf("no recording: %v", err)
	}
	return Entries(results)[0]
}

func render(t *testing.T, budget int, entries ...Entry) string {
	t.Helper()
	page, err := Report{Command: "run", Entries: entries}.render(budget)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func faults(s recording.Scene) (columns []recording.Column) {
	for _, b := range slices.Concat(s.Columns[:]...) {
		if b.Fault {
			columns = append(columns, b.Column)
		}
	}
	return slices.Compact(columns)
}

func TestFailingHopIsMarked(t *testing.T) {
	for cause, want := range map[string][]recording.Column{
		`a firewall rule denies "203.0.113.0/24" to port 80`: {recording.InnerFirewalls},
		`a firewall rule denies health checks to port 10256`: {recording.Balancers},
		`pods "web" answer "/" with status 500`:              {recording.Pods},
		`pods "web" answer "/other" with status 500`:         nil,
	} {
		e := run(t, "* a cluster on Azure with 3 nodes", `* I apply "web.yaml"`, `* I patch service "web" with:`, `"""`,
			`metadata: {annotations: {service.beta.kubernetes.io/port_80_health-probe_port: "10256"}}`, `"""`, "* "+cause, sends)
		if got := faults(e.Recording.Scenes[0]); !slices.Equal(got, want) {
			t.Errorf("%s: faults in columns %v, want %v", cause, got, want)
		}
	}
}

func TestSceneKeepsItsOwnMoment(t *testing.T) {
	e := run(t, "* a cluster on Linode with 2 nodes", `* I apply "web.yaml"`, `* pods "web" fail their readiness check`,
		sends, `* pods "web" pass their readiness check`, sends)
	broken, mended := e.Recording.Scenes[0], e.Recording.Scenes[1]
	if broken.Columns[recording.Pods][0].Tone != recording.Bad || len(broken.Findings) == 0 || mended.Tone != recording.Good {
		t.Errorf("want unready pods with findings, then success; got %+v and %+v", broken, mended)
	}
	if !slices.ContainsFunc(mended.Paths[0].Hops, func(h recording.Hop) bool { return h.NewDst && strings.HasSuffix(h.Dst, ":8080") }) {
		t.Errorf("kube-proxy's rewrite is not marked in %+v", mended.Paths[0])
	}
}

func TestLargeClusterIsGrouped(t *testing.T) {
	e := run(t, "* a cluster on Azure with 100 nodes", `* I apply "web.yaml"`, `* "node-50" fails`, sends)
	var counts []int
	for _, b := range e.Recording.Scenes[0].Columns[recording.Nodes] {
		counts = append(counts, b.Count)
	}
	if !slices.Equal(counts, []int{2, 97, 1}) {
		t.Errorf("boxes hold %v nodes, want the 2 with pods, 97 without and the 1 that is down", counts)
	}
}

func TestLossIsSetAgainstStates(t *testing.T) {
	e := run(t, "* a cluster on Linode with 2 nodes", `* I apply "web.yaml"`,
		`* an internet client keeps sending 2 requests per second to service "web" on port 80`, "* 5 seconds pass",
		`* pods "web" fail their readiness check`, "* 5 seconds pass", "* some requests fail")
	loss := e.Recording.Loss
	states := func(lane recording.Lane) (all []string) {
		for _, s := range lane.Spans {
			all = append(all, s.State)
		}
		return all
	}
	if pod, target := states(loss.Pods[0]), states(loss.Targets[0]); !slices.Equal(pod, []string{"starting", "ready", "unready"}) ||
		!slices.Equal(target, []string{"initial", "healthy", "unhealthy"}) {
		t.Fatalf("the pod was %v and the target %v", pod, target)
	}
	if first, last := loss.Bars[0], loss.Bars[len(loss.Bars)-1]; first.Failed > 0 || last.Failed == 0 {
		t.Errorf("want loss at the end only, got %+v", loss.Bars)
	}
	if !strings.Contains(render(t, detailBudget, e), `class="lost" d="M`) {
		t.Error("the chart draws no loss")
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const hostile = `</title></pre></svg>"'><script>alert(1)</script><img src=//example.com/x>`
	const key = "-----BEGIN PRIVATE KEY-----\nc2VjcmV0c2VjcmV0\n-----END PRIVATE KEY-----"
	e := run(t, "* a cluster on Linode with 1 node", `* I apply "web.yaml"`, strings.Replace(sends, "port 80", "port 81", 1))
	e.Name, e.Feature, e.Place, e.Cloud, e.Replay, e.Capture, e.Verdict = hostile, hostile, hostile, hostile, hostile, "javascript:"+
		hostile, hostile+key
	e.Findings = []finding.Finding{{Object: hostile, File: hostile, Message: hostile + key, Fix: hostile}}
	e.Steps[0].Text, e.Steps[0].DocString, e.Steps[1].Table = hostile, &suite.DocString{Content: hostile + key}, [][]string{{hostile}}
	r := e.Recording
	r.Events[0].Subject, r.Events[0].Text, r.Loss.Pods[0].Name, r.Loss.Steps[0].Text = hostile, hostile+key, hostile, hostile
	scene := &r.Scenes[0]
	scene.Object, scene.Columns[recording.Pods][0].Title, scene.Paths[0].Title, scene.Paths[0].Hops[0].Where = hostile,
		hostile, hostile, hostile

	page := render(t, detailBudget, e)
	for _, unwanted := range []string{"<script>alert", "<img", `"'>`, `href="javascript`, "c2VjcmV0"} {
		if strings.Contains(page, unwanted) {
			t.Errorf("the page holds %s", unwanted)
		}
	}
	if !strings.Contains(html.UnescapeString(page), hostile) {
		t.Error("the text is lost")
	}
}

func TestPolicyAdmitsOnlyThePagesOwnCode(t *testing.T) {
	page := render(t, detailBudget)
	for _, element := range []string{"style", "script"} {
		source := regexp.MustCompile(`(?s)<` + element + `>(.*)</` + element + `>`).FindStringSubmatch(page)[1]
		if want := element + "-src '" + digest(source) + "';"; !strings.Contains(html.UnescapeString(page), want) {
			t.Errorf("the policy lacks %s", want)
		}
	}
	if found := regexp.MustCompile(`https?:|src=|@import`).FindString(page); found != "" {
		t.Errorf("the page reaches outside itself with %s", found)
	}
}

func TestFailuresComeFirstAndKeepTheirDetail(t *testing.T) {
	const budget = 200_000
	entries := slices.Repeat([]Entry{run(t, "* a cluster on Linode with 1 node", `* I apply "web.yaml"`, sends)}, 500)
	entries[499].Status = report.Failed
	page := render(t, budget, entries...)
	cards := strings.Split(page, `<details class="entry `)[1:]
	if len(cards) != 500 || !strings.HasPrefix(cards[0], "failed") || !strings.Contains(cards[0], "<svg") {
		t.Fatalf("want 500 entries with the failure first and drawn, got %d beginning %.80s", len(cards), cards[0])
	}
	if open := strings.Count(page, fmt.Sprintf("data-cloud=%q open", "linode")); open != 1 {
		t.Errorf("%d entries are open, want 1", open)
	}
	if len(page) > budget+500*1500 || !strings.Contains(cards[499], "left out to keep this file small") {
		t.Errorf("the page has %d bytes, and its last entry is %s", len(page), cards[499])
	}
}
