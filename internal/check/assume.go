package check

import (
	"crypto/tls"
	"errors"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/certs"
	"github.com/lbsim/lbsim/provider"
)

// assume makes what the manifests name and do not give.
func (s *session) assume() error {
	if err := s.world.Change(true, s.assumeAccount); err != nil {
		return err
	}
	nodes, err := s.world.Nodes()
	s.before, s.objects = s.fit(s.in.Before, nodes), s.fit(s.in.Objects, nodes)
	for _, o := range s.objects {
		// How pods stop and where they go next matters only when they are replaced.
		if input.IsWorkload(o) && (s.Rollout || s.Drain || s.From != nil) {
			for _, what := range podspec.Assumptions(&input.Template(o).Spec) {
				s.remarks = append(s.remarks, input.Assumed(o, what, "write a scenario if the pods behave otherwise."))
			}
		}
	}
	return err
}

func (s *session) assumeAccount() error {
	var all []runtime.Object
	sources := map[provider.Object]manifest.Object{}
	for _, o := range slices.Concat(s.in.Before, s.in.Objects) {
		sources[input.ID(o)] = o
		if typed, err := o.Typed(); err == nil {
			all = append(all, typed)
		} else {
			all = append(all, o.DeepCopy())
		}
	}
	var errs []error
	labels := map[string][]string{}
	for _, a := range s.world.Cloud.Assume(all, certificateFor) {
		id := provider.ObjectOf("service", a.For)
		if _, isIngress := a.For.(*networkingv1.Ingress); isIngress {
			id.Kind = "ingress"
		}
		if a.NodeLabels != nil && len(s.in.Nodes) > 0 {
			continue
		}
		for key, value := range a.NodeLabels {
			if !slices.Contains(labels[key], value) {
				labels[key] = append(labels[key], value)
			}
		}
		s.remarks = append(s.remarks, input.Assumed(sources[id], a.What, "check that this is so before you deploy."))
		if a.Object != nil {
			errs = append(errs, s.world.Create(a.Object))
		}
		if a.Step != "" {
			s.say(given, "%s", a.Step)
		}
	}
	return errors.Join(append(errs, s.labelNodes(labels))...)
}

// certificateFor is given hosts before an API server has judged them.
func certificateFor(hosts ...string) tls.Certificate {
	cert, err := certs.New(hosts...)
	if err != nil {
		cert, _ = certs.New("example.com")
	}
	return cert
}
