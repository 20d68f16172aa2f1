package world_test

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/bubble"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// onEveryNode keeps a pod wherever a balancer may send.
const onEveryNode = `
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: web, ports: [{containerPort: 8080}]}]
`

// A controller is one of those that lbsim renders, with what hands a Service to it.
type controller struct {
	name, cloud, annotations string
	// leaks are the kinds of resource that upstream leaves when it is cut short between deleting
	// a balancer and these. It then finds no balancer, and takes that for nothing left to do.
	leaks []string
}

const (
	awsKey       = "service.beta.kubernetes.io/aws-load-balancer-"
	awsOwnFacing = awsKey + "type: external, " + awsKey + "scheme: internet-facing, " + awsKey + "nlb-target-type: "
)

func controllers() []controller {
	return []controller{
		{"aws-classic", "aws", "", []string{"security group"}},
		{"aws-nlb", "aws", awsKey + "type: nlb", []string{"target group", "security group rule"}},
		{"aws-controller-instance", "aws", awsOwnFacing + "instance", nil},
		{"aws-controller-ip", "aws", awsOwnFacing + "ip", nil},
		{"azure", "azure", "", nil},
		{"azure-internal", "azure", `service.beta.kubernetes.io/azure-load-balancer-internal: "true"`, nil},
		{"gce", "gce", "", nil},
		{"gce-internal", "gce", "networking.gke.io/load-balancer-type: Internal", nil},
		{"linode", "linode", "", nil},
	}
}

// service returns a manifest. Spec holds further fields, each with a comma after it.
func (c controller) service(name, spec string, ports ...int) string {
	var list []string
	for _, port := range ports {
		list = append(list, fmt.Sprintf("{name: p%d, port: %d, targetPort: 8080}", port, port))
	}
	return fmt.Sprintf("apiVersion: v1\nkind: Service\nmetadata: {name: %s, annotations: "+
		"{%s}}\nspec: {%s selector: {app: web}, ports: [%s]}\n",
		name, c.annotations, spec, strings.Join(list, ", "))
}

// inWorld runs f in a world of two nodes that both have a pod.
func inWorld(t *testing.T, cloudName string, seed uint64, f func(*world.World) error) error {
	clouds, err := all.Select(cloudName)
	if err != nil {
		return err
	}
	b := bubble.Open(t)
	err = b.Do(func() error {
		w, err := world.New(world.Config{
			Cloud: clouds[0], Setup: world.Setup{Nodes: 2, Zones: 1}, Seed: seed, Pulse: func() error { b.Beat(); return nil },
		})
		if err != nil {
			return err
		}
		if err = w.Change(true, func() error { return apply(w, onEveryNode) }); err == nil {
			err = f(w)
		}
		if err != nil {
			err = fmt.Errorf("%w\n%s", err, story(w))
		}
		return errors.Join(err, w.Close())
	})
	return errors.Join(err, b.Close())
}

// story is the end of what the controllers did.
func story(w *world.World) string {
	const most = 60
	var lines []string
	for _, e := range w.Timeline() {
		if e.Kind != world.ClusterEvent {
			lines = append(lines, fmt.Sprintf("  %s %s %s", prose.Instant(e.At), e.Subject, e.Text))
		}
	}
	return strings.Join(lines[max(len(lines)-most, 0):], "\n")
}

func apply(w *world.World, text string) error {
	objects, err := manifest.Parse("test.yaml", []byte(text))
	if err != nil {
		return err
	}
	return w.Apply(objects...)
}

// serves checks that an object's balancer has just those ports, and a target on each node, and that requests succeed.
func serves(w *world.World, kind, name string, ports ...int) error {
	e, err := w.Find(kind, name)
	if err != nil {
		return err
	}
	b, ok := w.Balancer(e.Address())
	if failures := w.Failures(); !ok || len(failures) > 0 {
		return fmt.Errorf("%s has the address %q, and these fail: %v", name, e.Address(), failures)
	}
	place := sim.OnInternet
	if b.Internal {
		place = sim.InRegion
	}
	client, err := w.OutsideClient(place, netip.Addr{})
	if err != nil {
		return err
	}
	for _, port := range ports {
		batch, err := w.Send(client, e.ID, traffic.Request{Kind: traffic.HTTP, Address: e.Address(), Port: uint16(port)},
			traffic.Pace{Count: 6, PerSecond: 10})
		if err != nil {
			return err
		}
		if batch.Failed() > 0 {
			return fmt.Errorf("%s on port %d: %s %s", name, port, batch.Summary(), batch.Failures()[0].Fault.What())
		}
		if batch.Pods["l7-default-backend-1"] > 0 {
			return fmt.Errorf("%s on port %d leads to the default backend", name, port)
		}
	}
	if e.Service() == nil {
		return nil
	}
	var listening []int
	for _, l := range b.Listeners {
		listening = append(listening, int(l.Port))
	}
	if slices.Sort(listening); !slices.Equal(listening, ports) {
		return fmt.Errorf("%s listens on %v, want %v", name, listening, ports)
	}
	return targetsAgree(w, name, b)
}

func targetsAgree(w *world.World, name string, b world.Balancer) error {
	var want, got []string
	for _, n := range w.Fleet.Nodes() {
		if !n.Deleted {
			want = append(want, n.Name)
		}
	}
	for _, target := range b.Targets {
		node := w.Fleet.NameOf(target.Address)
		if pod, ok := w.Fleet.PodAt(target.Address); ok {
			node = pod.Node
		}
		if target.Health != sim.Draining && !slices.Contains(got, node) {
			got = append(got, node)
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		return fmt.Errorf("%s has targets on %v, want %v", name, got, want)
	}
	return nil
}

// nothingIsLeft lets the known leaks pass if the diagnosis names them.
func (c controller) nothingIsLeft(w *world.World) error {
	exposed, err := w.FrontDoors()
	if i := slices.IndexFunc(exposed, func(e frontdoor.FrontDoor) bool { return e.Object.GetDeletionTimestamp() != nil }); i >= 0 {
		return fmt.Errorf("%s is still being deleted: %v", exposed[i].ID, w.Failures())
	}
	d, failure := diagnosis.Of(w, nil)
	left := w.Cloud.Created()
	reported := slices.ContainsFunc(d.Findings, func(f finding.Finding) bool { return f.Code == finding.LeakedResource })
	unknown := func(r fakecloud.Resource) bool {
		// The AWS Load Balancer Controller forgets its backend group when it restarts.
		forgotten := w.Deaths() > 0 && r.Kind == "security group" && strings.Contains(r.Name, "k8s-traffic-")
		return !forgotten && !slices.Contains(c.leaks, r.Kind)
	}
	if slices.ContainsFunc(left, unknown) || reported != (len(left) > 0) {
		return fmt.Errorf("the cloud still holds %v, and the diagnosis is %v", left, d.Findings)
	}
	return errors.Join(err, failure)
}
