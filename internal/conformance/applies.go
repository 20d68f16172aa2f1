package conformance

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/conformance/lbc"
	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/scenario/suite"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// needs says which of a cloud's controllers a scenario sets to work.
type needs struct {
	legacy, manager, gateways atomic.Bool
	// forLBC is true if the scenario is rehearsed for the AWS Load Balancer Controller.
	forLBC  bool
	partner func(metav1.Object) string
	// others holds the names of the rest.
	others sync.Map
}

// whyNot is empty if the scenario is one for that controller alone.
func (n *needs) whyNot(c Controller) string {
	_, own := n.others.Load(c.replaces.Name)
	title, foreign := cmp.Or(c.replaces.Title, c.replaces.Name), false
	for name := range n.others.Range {
		foreign = foreign || name != c.replaces.Name
	}
	switch {
	case n.legacy.Load():
		return "it needs the legacy controller"
	case n.forLBC && foreign:
		return "its objects are for EKS Auto Mode, which is another controller"
	case n.forLBC && n.gateways.Load() && !c.source.HasGateways():
		return "it needs the Gateway API's CRDs: give --gateway-api"
	case n.forLBC && own:
		return "" // lbsim's cloud controller manager runs beside it
	case !c.manager && n.manager.Load():
		return "it needs the cloud controller manager"
	case !c.manager && !own:
		return "it gives " + title + " nothing to do"
	case foreign && c.manager:
		return "it needs a controller other than the cloud controller manager"
	case foreign:
		return "it needs a controller other than " + title
	}
	return ""
}

// markInapplicable skips the scenarios that are not for the controller under test. It finds them
// by running all on virtual time with lbsim's provider, and seeing which controllers take an object.
func markInapplicable(ctx context.Context, t *testing.T, jobs []suite.Job, o runner.Options, c Controller) ([]suite.Job, error) {
	seen := map[string]*needs{}
	for _, job := range jobs {
		seen[Place(job.Scenario)] = &needs{forLBC: c.source != nil, partner: c.replaces.Partner}
	}
	rehearsal := runner.Options{Clouds: o.Clouds, Library: o.Library, Seed: o.Seed, Concurrency: o.Concurrency}
	rehearsal.Configure = func(job suite.Job, config *world.Config) { config.Provider = seen[Place(job.Scenario)].provider }
	_, err := runner.Run(ctx, t, jobs, rehearsal)
	jobs = slices.Clone(jobs)
	for i, job := range jobs {
		if job.Skip == "" {
			jobs[i].Skip = seen[Place(job.Scenario)].whyNot(c)
		}
		if c.withGateways != nil {
			c.withGateways[Place(job.Scenario)] = seen[Place(job.Scenario)].gateways.Load()
		}
	}
	return jobs, err
}

func (n *needs) provider(ctx context.Context, w *world.World, env provider.Env) (cloudprovider.Interface, []cloud.Loop, error) {
	n.legacy.Store(w.Config.Legacy)
	working := env.OnWork
	env.OnWork = func(work provider.Work) func(error) {
		n.gateways.CompareAndSwap(false, work.Object.Kind == "gateway")
		// A controller's chores belong to no namespace.
		if n.forLBC && lbc.ForAutoMode(ctx, env, work.Object) {
			n.others.Store("EKS Auto Mode", true)
		} else if work.Object.Namespace != "" {
			n.others.Store(work.Controller, true)
		}
		return working(work)
	}
	if review := w.Kubectl.Review; n.forLBC {
		w.Kubectl.Review = func(ctx context.Context, o, old metav1.Object) error {
			if n.gateways.CompareAndSwap(false, lbc.IsForGateways(o)); lbc.Reviews(o) || lbc.IsForGateways(o) {
				n.others.Store(lbc.Name, true)
			}
			return review(ctx, o, old)
		}
	} else if n.partner != nil {
		w.Kubectl.Review = func(ctx context.Context, o, old metav1.Object) error {
			if name := n.partner(o); name != "" {
				n.others.Store(name, true)
			}
			return review(ctx, o, old)
		}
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

func (b notedBalancer) EnsureLoadBalancer(
	ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node,
) (*corev1.LoadBalancerStatus, error) {
	b.needs.manager.Store(true)
	return b.LoadBalancer.EnsureLoadBalancer(ctx, cluster, svc, nodes)
}
