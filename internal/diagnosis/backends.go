package diagnosis

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/fleet/kubeproxy"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/provider"
)

// readBackends reports what the model guesses or leaves out between the Services behind an object and their pods.
func (s *subject) readBackends() {
	s.readStops()
	s.readProbedPorts()
	if s.verdict != nil && !s.stalled {
		s.readPending()
	}
	for _, svc := range s.world.BackendServices(s.FrontDoor) {
		for _, f := range Replaced(svc) {
			s.report(provider.ObjectOf("service", svc), f)
		}
		for _, sentence := range kubeproxy.NotModelled(svc) {
			s.say(finding.Warning, finding.NotModelled, sentence, tryForReal)
		}
		pod, found := s.podOf(svc)
		for i, port := range svc.Spec.Ports {
			if !found || !s.Uses(provider.ObjectOf("service", svc), port) {
				continue
			}
			if target, ok := podspec.Target(&pod.Object.Spec, port); ok {
				s.readAssumedPort(svc, i, pod, target)
				s.readPolicies(pod, target)
				s.readCustomPolicies(pod.Object)
			}
		}
	}
}

// readPending warns of pods that no node takes, where others still serve.
func (s *subject) readPending() {
	pods := s.world.PodsBehind(s.FrontDoor)
	pending := slices.DeleteFunc(slices.Clone(pods), func(p fleet.PodInfo) bool { return p.Node != "" || p.Terminating })
	if len(pending) > 0 && slices.ContainsFunc(pods, func(p fleet.PodInfo) bool { return p.Ready }) {
		s.say(finding.Warning, finding.NoEndpoints,
			fmt.Sprintf("%d of its %d pods %s pending. %s is not ready: %s.",
				len(pending), len(pods), prose.Pick(len(pending), "is", "are"), pending[0].Name, pending[0].Why),
			"add nodes, or lower the replicas or loosen their rules.")
	}
}

func (d *diagnoser) podOf(svc *corev1.Service) (fleet.PodInfo, bool) {
	for _, e := range d.readyEndpoints(svc) {
		if e.TargetRef != nil {
			pod, err := d.world.Fleet.Pod(svc.Namespace + "/" + e.TargetRef.Name)
			return pod, err == nil
		}
	}
	return fleet.PodInfo{}, false
}

func (s *subject) readAssumedPort(svc *corev1.Service, index int, pod fleet.PodInfo, target podspec.Port) {
	which, until, fix := "pods", "", fmt.Sprintf("correct targetPort, or add containerPort %d if the application listens there.",
		target.Number)
	if !slices.Contains(pod.AssumedPorts, target) {
		i := slices.IndexFunc(s.assuming, func(old fleet.PodInfo) bool {
			return old.Namespace == pod.Namespace && old.Workload == pod.Workload && slices.Contains(old.AssumedPorts, target)
		})
		if i < 0 {
			return
		}
		pod, which, until, fix = s.assuming[i], "old pods", " until they have been replaced", replacedPortFix
	}
	s.report(provider.ObjectOf("service", svc), finding.Finding{
		Severity: finding.Warning, Code: finding.NothingListening, Field: []string{"spec", "ports", strconv.Itoa(index), "targetPort"}, Fix: fix,
		Message: fmt.Sprintf("Port %d leads to %s, and the %s of %s declare only %s. It was taken to be open; "+
			"if it is not, they refuse every request%s.",
			svc.Spec.Ports[index].Port, target, which, pod.Workload, prose.List(prose.Strings(podspec.Declared(&pod.Object.Spec))), until),
	})
}

// readProbedPorts warns of a health check that pods pass only because its port was taken to be open, or a policy to admit it.
func (s *subject) readProbedPorts() {
	for _, pool := range s.Balancer.Pools {
		for _, target := range pool.Targets {
			pod, isPod := s.world.Fleet.PodAt(target.Address)
			if !isPod || pool.Check == nil || pool.Check.Port == 0 || pool.Check.Port == target.Port {
				continue
			}
			port := podspec.NewPort(corev1.ProtocolTCP, int32(pool.Check.Port))
			s.readPolicies(pod, port)
			if isOwn(pod) && slices.Contains(pod.AssumedPorts, port) {
				s.say(finding.Warning, finding.NothingListening,
					fmt.Sprintf("The health check calls port %s, which the pods of %s do not declare. "+
						"It was taken to be open; if it is not, every target turns unhealthy.",
						port, pod.Workload),
					fmt.Sprintf("correct the health check's port, or add containerPort %d if the application listens there.", port.Number))
			}
		}
	}
}
