package conformance

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/scenario/suite"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// needs says which of a cloud's controllers a scenario sets to work.
type needs struct{ legacy, manager, others atomic.Bool }

// whyNot is empty if the scenario applies to a cloud controller manager, or else to ingress-gce.
func (n *needs) whyNot(ingress bool) string {
	switch {
	case n.legacy.Load():
		return "it needs the legacy controller"
	case ingress && n.manager.Load():
		return "it needs the cloud controller manager"
	case ingress && !n.others.Load():
		return "it gives the Ingress and NEG controllers nothing to do"
	case !ingress && n.others.Load():
		return "it needs a controller other than the cloud controller manager"
	}
	return ""
}

// markInapplicable skips the scenarios that are not for the controller under test. It finds them
// by running all on virtual time with lbsim's provider, and seeing which controllers take an object.
func markInapplicable(ctx context.Context, t *testing.T, jobs []suite.Job, o runner.Options, ingress bool) ([]suite.Job, error) {
	seen := map[string]*needs{}
	for _, job := range jobs {
		seen[Place(job.Scenario)] = &needs{}
	}
	rehearsal := runner.Options{Clouds: o.Clouds, Library: o.Library, Seed: o.Seed, Concurrency: o.Concurrency}
	rehearsal.Configure = func(job suite.Job, config *world.Config) { config.Provider = seen[Place(job.Scenario)].provider }
	_, err := runner.Run(ctx, t, jobs, rehearsal)
	jobs = slices.Clone(jobs)
	for i, job := range jobs {
		if job.Skip == "" {
			jobs[i].Skip = seen[Place(job.Scenario)].whyNot(ingress)
		}
	}
	return jobs, err
}

func (n *needs) provider(ctx context.Context, w *world.World, env provider.Env) (cloudprovider.Interface, []func(context.Context), error) {
	n.legacy.Store(w.Config.Legacy)
	reconciling := env.OnReconcile
	env.OnReconcile = func(o provider.Object) func(error) {
		n.others.CompareAndSwap(false, o.Namespace != "")
		return reconciling(o)
	}
	c, others, err := w.Cloud.Provider(ctx, env)
	return notedCloud{c, n}, others, err
}

type notedCloud struct {
	cloudprovider.Interface
	needs *needs
}

func (c notedCloud) LoadBalancer() (cloudprovider.LoadBalancer, bool) {
	inner, ok := c.Interface.LoadBalancer()
	return notedBalancer{inner, c.needs}, ok
}

type notedBalancer struct {
	cloudprovider.LoadBalancer
	needs *needs
}

func (b notedBalancer) EnsureLoadBalancer(ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node) (*corev1.LoadBalancerStatus, error) {
	b.needs.manager.Store(true)
	return b.LoadBalancer.EnsureLoadBalancer(ctx, cluster, svc, nodes)
}
