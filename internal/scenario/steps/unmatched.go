package steps

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/internal/world"
)

// A NoEffect is the error of an earlier step that has turned out to do nothing.
type NoEffect struct {
	// Step is what [Scenario.Step] was when it ran.
	Step int
	Why  string
}

func (n *NoEffect) Error() string { return "the step had no effect: " + n.Why }

// A podStep is a step about how some pods behave, which may come before they do.
type podStep struct {
	world *world.World
	step  int
	name  string
	// port is 0 if it names none.
	port uint16
	// past holds the pods of that name that had gone before it.
	past map[types.UID]bool
	// running is true if past also holds those that had started, which the step does not affect.
	running bool
	// met is true once there has been such a pod, and ports are the TCP ports of all of them.
	met   bool
	ports []uint16
}

func newPodStep(w *world.World, step int, name string, port uint16) *podStep {
	p := &podStep{world: w, step: step, name: name, port: port, past: map[types.UID]bool{}}
	for _, pod := range w.Fleet.AllPods() {
		if pod.Gone && pod.IsCalled(name) {
			p.past[pod.Object.UID] = true
		}
	}
	return p
}

// onlyLater passes over the pods that have already started without the step's delay.
func (p *podStep) onlyLater() {
	for _, pod := range p.world.Fleet.Pods() {
		if pod.IsCalled(p.name) && pod.Address.IsValid() && pod.Started.IsZero() {
			p.past[pod.Object.UID], p.running = true, true
		}
	}
}

// matched looks at the pods that there have been, and reports whether the step has found what it names.
func (p *podStep) matched() bool {
	for _, pod := range p.world.Fleet.AllPods() {
		if !pod.IsCalled(p.name) || p.past[pod.Object.UID] {
			continue
		}
		p.met = true
		for _, port := range append(podspec.Declared(&pod.Object.Spec), pod.Ports...) {
			if port.Protocol == corev1.ProtocolTCP && !slices.Contains(p.ports, port.Number) {
				p.ports = append(p.ports, port.Number)
			}
		}
	}
	return p.met && (p.port == 0 || slices.Contains(p.ports, p.port))
}

// whyUnmatched is given the world that the scenario ended in.
func (p *podStep) whyUnmatched(last *world.World) string {
	switch {
	case p.met && len(p.ports) == 0:
		return fmt.Sprintf("pods %q never listen on port %d, or on any TCP port", p.name, p.port)
	case p.met:
		var ports []string
		for _, port := range slices.Sorted(slices.Values(p.ports)) {
			ports = append(ports, strconv.Itoa(int(port)))
		}
		return fmt.Sprintf("pods %q never listen on TCP port %d; they have %s", p.name, p.port, prose.List(ports))
	case last != p.world:
		return fmt.Sprintf("a later step started a new cluster before there were pods %q; put this step after that one", p.name)
	case p.running:
		return fmt.Sprintf("the pods called %q had started before it, and no others came; put it earlier, or roll them out", p.name)
	case len(p.past) > 0:
		return fmt.Sprintf("the pods called %q had gone before it, and no others came", p.name)
	}
	return fmt.Sprintf("there never was a pod called %q, or one of a workload of that name%s", p.name, p.otherNames())
}

func (p *podStep) otherNames() string {
	var workloads, pods []string
	for _, pod := range p.world.Fleet.AllPods() {
		prefix := ""
		if strings.Contains(p.name, "/") {
			prefix = pod.Namespace + "/"
		}
		workloads, pods = append(workloads, prefix+pod.Workload), append(pods, prefix+pod.Name)
	}
	if near, ok := suggest.Nearest(p.name, slices.Concat(workloads, pods)); ok {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	if len(workloads) == 0 {
		return "; the cluster had no pods"
	}
	return "; the cluster had pods of " + prose.List(slices.Compact(slices.Sorted(slices.Values(workloads))))
}
