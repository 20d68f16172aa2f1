package conformance_test

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/conformance"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/scenario/suite"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// A defect is what a provider gets wrong.
type defect struct {
	misread                                func(*corev1.Service)
	forgets                                cloud.Rules
	oneNode, staleNodes, staleSpec         bool
	leaks, hidesDeleteErrors, hidesAddress bool
}

type brokenProvider struct {
	cloudprovider.Interface
	balancer brokenBalancer
}

func (p brokenProvider) LoadBalancer() (cloudprovider.LoadBalancer, bool) { return p.balancer, true }

type brokenBalancer struct {
	cloudprovider.LoadBalancer
	defect
	console cloud.Console
}

func (b brokenBalancer) distort(svc *corev1.Service, nodes []*corev1.Node) (*corev1.Service, []*corev1.Node) {
	if b.misread != nil {
		svc = svc.DeepCopy()
		b.misread(svc)
	}
	if b.oneNode {
		nodes = nodes[:min(1, len(nodes))]
	}
	return svc, nodes
}

func (b brokenBalancer) EnsureLoadBalancer(
	ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node,
) (*corev1.LoadBalancerStatus, error) {
	if b.staleSpec && len(svc.Status.LoadBalancer.Ingress) > 0 {
		return &svc.Status.LoadBalancer, nil
	}
	svc, nodes = b.distort(svc, nodes)
	status, err := b.LoadBalancer.EnsureLoadBalancer(ctx, cluster, svc, nodes)
	if err == nil && b.forgets != 0 {
		_ = b.console.LoseRules(svc, b.forgets) // a Service may have none
	}
	if b.hidesAddress {
		status = &corev1.LoadBalancerStatus{}
	}
	return status, err
}

func (b brokenBalancer) UpdateLoadBalancer(ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node) error {
	if b.staleNodes {
		return nil
	}
	svc, nodes = b.distort(svc, nodes)
	return b.LoadBalancer.UpdateLoadBalancer(ctx, cluster, svc, nodes)
}

func (b brokenBalancer) EnsureLoadBalancerDeleted(ctx context.Context, cluster string, svc *corev1.Service) error {
	if b.leaks {
		return nil
	}
	if err := b.LoadBalancer.EnsureLoadBalancerDeleted(ctx, cluster, svc); !b.hidesDeleteErrors {
		return err
	}
	return nil
}

func (d defect) provider(ctx context.Context, w *world.World, env provider.Env) (cloudprovider.Interface, []cloud.Loop, error) {
	sound, others, err := w.Cloud.Provider(ctx, env)
	if err != nil {
		return nil, nil, err
	}
	balancer, _ := sound.LoadBalancer()
	return brokenProvider{sound, brokenBalancer{balancer, d, w.Cloud}}, others, nil
}

// runCore runs part of AWS's core profile, up to the first scenario that fails.
func runCore(t *testing.T, d defect) (conformance.Report, *report.Result) {
	t.Helper()
	aws, err := all.Select("aws")
	if err != nil {
		t.Fatal(err)
	}
	var failed *report.Result
	errFailed := errors.New("a scenario has failed")
	options := runner.Options{
		Clouds: all.Clouds(), Library: steps.NewLibrary(all.Clouds()), Seed: 1, Concurrency: 1,
		Configure: func(_ suite.Job, c *world.Config) { c.Provider = d.provider },
		OnResult: func(r *report.Result) error {
			if r.Status != report.Failed {
				return nil
			}
			failed = r
			return errFailed
		},
	}
	var paths []string
	for _, name := range []string{"lifecycle", "nodes", "local-policy", "source-ranges", "controller"} {
		paths = append(paths, "portable/"+name+".feature")
	}
	paths = append(paths, "aws/nlb-annotations.feature")
	jobs, err := conformance.Plan(aws[0], options.Library, paths, "~@quirk", nil)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := conformance.Run(t.Context(), t, jobs, options, nil, 0)
	if err != nil && !errors.Is(err, errFailed) {
		t.Fatal(err)
	}
	return outcome.Report(), failed
}

func TestAProviderWithNoDefectConforms(t *testing.T) {
	t.Parallel()
	if r, _ := runCore(t, defect{}); !r.Conforms(false) {
		t.Errorf("%+v", r.Profiles)
	}
}

func TestBrokenProvidersFail(t *testing.T) {
	t.Parallel()
	for name, d := range map[string]defect{
		"no health check rule":  {forgets: cloud.HealthCheckRules},
		"no client rule":        {forgets: cloud.ClientRules},
		"wrong port":            {misread: func(s *corev1.Service) { s.Spec.Ports[0].Port++ }},
		"wrong node port":       {misread: func(s *corev1.Service) { s.Spec.Ports[0].NodePort++ }},
		"source ranges ignored": {misread: func(s *corev1.Service) { s.Spec.LoadBalancerSourceRanges = nil }},
		"Local taken for Cluster": {misread: func(s *corev1.Service) {
			s.Spec.ExternalTrafficPolicy, s.Spec.HealthCheckNodePort = "Cluster", 0
		}},
		"only one node":        {oneNode: true},
		"nodes never updated":  {staleNodes: true},
		"edits never applied":  {staleSpec: true},
		"a leak on delete":     {leaks: true},
		"delete errors hidden": {hidesDeleteErrors: true},
		"no address in status": {hidesAddress: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, failed := runCore(t, d)
			if r.Conforms(false) || failed == nil {
				t.Fatalf("it conforms:\n%s", r.Summary())
			}
			t.Logf("%s: %s", conformance.Place(failed.Scenario), failed.Failure.Seen)
		})
	}
}
