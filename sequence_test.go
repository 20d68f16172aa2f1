package lbsim_test

import (
	"errors"
	"flag"
	"fmt"
	"runtime/metrics"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/report/recording"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/bubble"
)

var sequences = flag.Int("sequences", 24, "how many random sequences of steps to run")

// A line is a step, and its doc string if it takes one.
type line struct{ text, doc string }

func oneOf(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }

func drawManifest(t *rapid.T) string {
	const aws, azure = "service.beta.kubernetes.io/aws-load-balancer-", "service.beta.kubernetes.io/azure-"
	name := oneOf(t, "web", "web", "api")
	switch oneOf(t, "service", "service", "service", "deployment", "ingress") {
	case "deployment":
		return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: api}, spec: "+
			"{replicas: %s, selector: {matchLabels: {app: api}}, "+
			"template: {metadata: {labels: {app: api}}, spec: {%s containers: [{name: c, image: i, ports: [{containerPort: 8080}], %s}]}}}}",
			oneOf(t, "0", "1", "3"), oneOf(t, "", "", "hostNetwork: true,"),
			oneOf(t, "", "lifecycle: {preStop: {sleep: {seconds: 5}}}", "readinessProbe: {httpGet: {path: /, port: 8080}}"))
	case "ingress":
		return fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {rules: [{http: {paths: "+
			"[{path: %s, pathType: Prefix, backend: {service: {name: %s, port: {number: 80}}}}]}}]}}", oneOf(t, "/", "/cart"), name)
	}
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s, annotations: "+
		"{%s}}, spec: {%s, selector: {app: %s}, ports: [%s]}}", name,
		oneOf(t, "", "", aws+"type: nlb", aws+"type: external, "+aws+"nlb-target-type: ip, "+aws+
			"scheme: internet-facing", aws+"proxy-protocol: '*'",
			azure+"load-balancer-internal: 'true', networking.gke.io/load-balancer-type: Internal", azure+
				"disable-load-balancer-floating-ip: 'true'"),
		oneOf(t, "type: LoadBalancer", "type: LoadBalancer", "type: LoadBalancer, externalTrafficPolicy: Local",
			"type: ClusterIP", "type: NodePort",
			"type: LoadBalancer, sessionAffinity: ClientIP", "type: LoadBalancer, loadBalancerSourceRanges: [198.51.100.0/24]"),
		oneOf(t, name, name, name, "none"),
		oneOf(t, "{port: 80, targetPort: 8080}", "{port: 80, targetPort: 8080}", "{port: 81, targetPort: 8080}", "{port: 80, targetPort: 9}",
			"{port: 80, targetPort: 8080, protocol: UDP}", "{name: a, port: 80, targetPort: 8080}, {name: b, port: 443, targetPort: http}"))
}

func drawTraffic(t *rapid.T) string {
	client := oneOf(t, "an internet client", "an internet client", "a VPC client",
		"a VPC client in another region", `pod "web-1"`, `node "node-1"`)
	kind := oneOf(t, "HTTP", "HTTP", "HTTP", "HTTPS", "TCP", "UDP")
	to := oneOf(t, `service "web"`, `service "web"`, `service "api"`, `ingress "web"`,
		`the former address of service "web"`, `node "node-2"`) +
		" on " + oneOf(t, "port 80", "port 80", "port 80", "port 81", `the node port of service "web"`)
	return oneOf(t, client+" sends 3 "+kind+" requests to "+to, client+" keeps sending 1 "+kind+
		" request per second to "+to, client+" opens a connection to "+to)
}

// drawLine takes any step's example, and more often the changes and the traffic that lead somewhere.
func drawLine(t *rapid.T, library *steps.Library, cloud string) line {
	var l line
	switch oneOf(t, "example", "example", "apply", "change", "traffic") {
	case "apply":
		return line{oneOf(t, "I apply:", "I apply without waiting:", "I try to apply:"), drawManifest(t)}
	case "traffic":
		return line{text: drawTraffic(t)}
	case "change":
		l.text = oneOf(t, `I delete service "web"`, `I delete service "api"`, `I delete ingress "web"`,
			`I delete deployment "api"`, `I delete node "node-1"`,
			`I delete pod "web-1"`, `I roll out "api"`, `I scale "web" to 0 replicas`, `I drain "node-1"`, `"node-1" fails`, "the controller stops")
	default:
		d := rapid.SampledFrom(library.Definitions).Filter(func(d *steps.Definition) bool {
			return d.Argument == "" && (d.Cloud == "" || d.Cloud == cloud) && !strings.HasPrefix(d.Example, "a cluster")
		}).Draw(t, "")
		l.text = d.Example
	}
	if _, found := library.Match(l.text+" without waiting", cloud); found && rapid.Bool().Draw(t, "") {
		l.text += " without waiting"
	}
	return l
}

// heapInUse is the live heap at the last collection.
func heapInUse() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// diagnoseAll reads a world in each way that lbsim has.
func diagnoseAll(w *world.World) error {
	d, err := diagnosis.Of(w, w.RecentTraffic())
	if err := errors.Join(err, w.FinishTraffic()); err != nil {
		return err
	}
	verdict, err := diagnosis.Judge(w, nil)
	(&recording.Recorder{Diagnose: true}).Finish(w)
	for _, f := range append(d.Findings, verdict.Findings...) {
		text := f.Message + " " + f.Fix
		if f.Message == "" || f.Fix == "" || strings.Contains(text, "%!") || strings.Contains(text, "invalid IP") ||
			strings.Contains(text, "invalid AddrPort") {
			err = errors.Join(err, fmt.Errorf("a finding is not whole: %+v", f))
		}
	}
	return err
}

// A step may fail, and the sequence goes on. lbsim itself must not.
func TestNoSequenceOfStepsPanicsOrRunsAway(t *testing.T) {
	const mostHeap = 512 << 20
	library, errRunaway := steps.NewLibrary(all.Clouds()), errors.New("the heap has run away")
	lines := rapid.Custom(func(t *rapid.T) []line {
		cloud := rapid.SampledFrom(all.Clouds()).Draw(t, "")
		zones := rapid.IntRange(1, min(cloud.MaxZones, 3)).Draw(t, "")
		all := []line{
			{text: fmt.Sprintf("a cluster on %s with 3 nodes in %d zones", cloud.Title, zones)},
			{text: `pods "web" on "node-1, node-2" listening on port 8080`}, {"I apply:", drawManifest(t)},
		}
		for range rapid.IntRange(4, 14).Draw(t, "") {
			all = append(all, drawLine(t, library, cloud.Name))
		}
		return all
	})
	for seed := range *sequences {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			sequence, b := lines.Example(seed), bubble.Open(t)
			first, _ := library.Match(sequence[0].text, "")
			clouds, _ := all.Select(first.NamedCloud())
			scenario := steps.Scenario{Config: world.Config{Cloud: clouds[0], Clouds: all.Clouds(), Seed: uint64(seed), Pulse: func() error {
				if b.Beat(); heapInUse() > mostHeap {
					return errRunaway
				}
				return nil
			}}}
			for _, l := range sequence {
				call, _ := library.Match(l.text, clouds[0].Name)
				call.DocString, call.ReadFile = l.doc, func(path string) (string, []byte, error) { return path, []byte(webService), nil }
				call.Locate = func(path string) steps.Location { return steps.Location{FS: fstest.MapFS{}, Name: path} }
				t.Log(l.text, l.doc)
				err := b.Do(func() error { return scenario.Run(call) })
				if errors.Is(err, errRunaway) || errors.Is(err, bubble.ErrFrozen) || strings.Contains(fmt.Sprint(err), "panic: ") {
					t.Fatal(err)
				}
			}
			if err := errors.Join(b.Do(func() error { return diagnoseAll(scenario.Started()) }), b.Do(scenario.Close), b.Close()); err != nil {
				t.Fatal(err)
			}
		})
	}
}
