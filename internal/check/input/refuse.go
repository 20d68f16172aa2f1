package input

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/kubectl"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world"
)

// Limits well above real use, so that a slip is refused rather than run for hours.
const (
	maxPods = 10_000
	// maxRoutes counts the ports of LoadBalancer Services and the paths of Ingresses.
	maxRoutes = 2_000
	// maxTargets bounds routes times nodes, each of which may be probed.
	maxTargets = 200_000
)

func (p *preparer) checkLimits() {
	nodes := cmp.Or(len(p.Input.Nodes), p.Options.Nodes)
	if nodes > world.MaxNodes {
		p.problems = append(p.problems, manifest.Problem{
			File: "--snapshot", Message: fmt.Sprintf("%d nodes are over the limit of %d", nodes, world.MaxNodes),
		})
		return
	}
	for _, objects := range [][]manifest.Object{p.Before, p.Objects} {
		var pods, routes int64
		for _, o := range objects {
			pods, routes = pods+podsOf(o, nodes), routes+int64(routesOf(o))
			problem := manifest.Problem{File: o.File, Line: o.Line, Fix: "check a few Services or Ingresses at a time"}
			switch {
			case pods > maxPods:
				problem.Line, problem.Fix = o.LineOf("spec", "replicas"), "lower the replicas: a few pods on each node show the same faults"
				problem.Message = fmt.Sprintf("with the replicas of %s, the input is over the limit of %d pods", world.ID(o), maxPods)
			case routes > maxRoutes:
				problem.Message = fmt.Sprintf("with %s, the input is over the limit of %d exposed ports and Ingress paths", world.ID(o), maxRoutes)
			case routes*int64(nodes) > maxTargets:
				problem.Message = fmt.Sprintf("with %s, the exposed ports and paths on %d nodes are over the limit of %d targets",
					world.ID(o), nodes, maxTargets)
			default:
				continue
			}
			p.problems = append(p.problems, problem)
			return
		}
	}
}

func podsOf(o manifest.Object, nodes int) int64 {
	replicas, given := number(o, "spec", "replicas")
	switch {
	case !IsWorkload(o):
		return 0
	case o.GetKind() == "DaemonSet":
		return int64(nodes)
	case given:
		return max(replicas, 0)
	}
	return 1
}

func routesOf(o manifest.Object) (routes int) {
	typed, _ := o.Typed()
	object, _ := typed.(metav1.Object)
	door, _ := frontdoor.Read(object)
	for _, r := range door.Routes {
		// A rule counts once, whatever ports it is served on.
		if door.Exposed && (r.Rule == nil || r.Port == door.Routes[0].Port) {
			routes++
		}
	}
	return routes
}

// validate offers each object to an API server with no cluster behind it, and keeps every refusal.
func (p *preparer) validate(objects []manifest.Object) {
	api := apiserver.New(apiserver.Config{Minor: p.Minor})
	defer api.Close()
	client := kubectl.Client{Dynamic: api.Dynamic()}
	objects = slices.Clone(objects)
	manifest.Sort(objects)
	var problems manifest.Problems
	for _, o := range objects {
		if _, err := client.Apply(context.Background(), o.Unstructured); err != nil {
			problems = append(problems, o.Refusal(err)...)
		}
	}
	slices.SortStableFunc(problems, func(a, b manifest.Problem) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	p.problems = append(p.problems, problems...)
}
