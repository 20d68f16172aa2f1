package rules

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Of a pod's spec, only what bears on its placement, ports, probes and
// shutdown is defaulted and checked.

func defaultPod(pod *corev1.Pod) {
	defaultPodSpec(&pod.Spec)
	if !pod.Spec.HostNetwork {
		return
	}
	for _, container := range pod.Spec.Containers {
		for i := range container.Ports {
			defaultZero(&container.Ports[i].HostPort, container.Ports[i].ContainerPort)
		}
	}
}

func defaultPodSpec(s *corev1.PodSpec) {
	defaultZero(&s.RestartPolicy, corev1.RestartPolicyAlways)
	defaultZero(&s.DNSPolicy, corev1.DNSClusterFirst)
	defaultZero(&s.SchedulerName, corev1.DefaultSchedulerName)
	defaultTo(&s.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	for _, containers := range [][]corev1.Container{s.InitContainers, s.Containers} {
		for _, container := range containers {
			for i := range container.Ports {
				defaultZero(&container.Ports[i].Protocol, corev1.ProtocolTCP)
			}
			defaultProbe(container.LivenessProbe)
			defaultProbe(container.ReadinessProbe)
			defaultProbe(container.StartupProbe)
		}
	}
}

func defaultProbe(p *corev1.Probe) {
	if p == nil {
		return
	}
	defaultZero(&p.TimeoutSeconds, 1)
	defaultZero(&p.PeriodSeconds, 10)
	defaultZero(&p.SuccessThreshold, 1)
	defaultZero(&p.FailureThreshold, 3)
	if p.HTTPGet != nil {
		defaultZero(&p.HTTPGet.Path, "/")
		defaultZero(&p.HTTPGet.Scheme, corev1.URISchemeHTTP)
	}
}

func (r *report) pod(pod, old *corev1.Pod) {
	r.podSpec(spec(), &pod.Spec)
	if old != nil {
		r.forbiddenIf(!equality.Semantic.DeepEqual(fixedPart(pod), fixedPart(old)), spec(),
			"pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,"+
				"`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),"+
				"`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)")
	}
}

// fixedPart is the pod's spec without what an update may change.
func fixedPart(pod *corev1.Pod) *corev1.PodSpec {
	s := pod.Spec.DeepCopy()
	s.ActiveDeadlineSeconds, s.Tolerations, s.SchedulingGates = nil, nil, nil
	for _, containers := range [][]corev1.Container{s.InitContainers, s.Containers} {
		for i := range containers {
			containers[i].Image = ""
		}
	}
	return s
}

func (r *report) podSpec(at *field.Path, s *corev1.PodSpec) {
	r.requiredIf(len(s.Containers) == 0, at.Child("containers"), "")
	names, hostPorts := map[string]bool{}, map[string]bool{}
	for i := range s.Containers {
		container := at.Child("containers").Index(i)
		r.container(container, &s.Containers[i], names)
		r.lifecycle(container.Child("lifecycle"), s.Containers[i].Lifecycle, s.TerminationGracePeriodSeconds)
		for j, port := range s.Containers[i].Ports {
			if port.HostPort == 0 {
				continue
			}
			hostPort := container.Child("ports").Index(j).Child("hostPort")
			r.portNumber(hostPort, port.HostPort)
			unique(r, hostPort, fmt.Sprintf("%s/%s/%d", port.HostIP, port.Protocol, port.HostPort), hostPorts)
			r.invalidIf(s.HostNetwork && port.HostPort != port.ContainerPort, hostPort, port.HostPort,
				"must match `containerPort` when `hostNetwork` is true")
		}
	}
	for i := range s.InitContainers {
		container := at.Child("initContainers").Index(i)
		r.container(container, &s.InitContainers[i], names)
		r.lifecycle(container.Child("lifecycle"), s.InitContainers[i].Lifecycle, s.TerminationGracePeriodSeconds)
	}
	oneOf(r, at.Child("restartPolicy"), s.RestartPolicy, corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	oneOf(r, at.Child("dnsPolicy"), s.DNSPolicy, corev1.DNSClusterFirstWithHostNet, corev1.DNSClusterFirst, corev1.DNSDefault, corev1.DNSNone)
	r.add(metavalidation.ValidateLabels(s.NodeSelector, at.Child("nodeSelector"))...)
	if s.NodeName != "" {
		r.name(at.Child("nodeName"), s.NodeName, validation.IsDNS1123Subdomain)
	}
	for i, gate := range s.ReadinessGates {
		r.invalid(at.Child("readinessGates").Index(i).Child("conditionType"), gate.ConditionType,
			validation.IsQualifiedName(string(gate.ConditionType))...)
	}
	for i, toleration := range s.Tolerations {
		r.toleration(at.Child("tolerations").Index(i), toleration)
	}
	for i, c := range s.TopologySpreadConstraints {
		at := at.Child("topologySpreadConstraints").Index(i)
		r.invalidIf(c.MaxSkew <= 0, at.Child("maxSkew"), c.MaxSkew, "must be greater than zero")
		r.requiredIf(c.TopologyKey == "", at.Child("topologyKey"), "can not be empty")
		oneOf(r, at.Child("whenUnsatisfiable"), c.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
	}
}

// lifecycle checks the sleep actions (KEP-3960, and KEP-4818 for zero). In spite of the message, one may equal the grace period.
func (r *report) lifecycle(at *field.Path, l *corev1.Lifecycle, grace *int64) {
	if l == nil || grace == nil {
		return
	}
	check := func(name string, h *corev1.LifecycleHandler) {
		if h != nil && h.Sleep != nil {
			r.invalidIf(h.Sleep.Seconds < 0 || h.Sleep.Seconds > *grace, at.Child(name, "sleep"), h.Sleep.Seconds,
				fmt.Sprintf("must be non-negative and less than terminationGracePeriodSeconds (%d)", *grace))
		}
	}
	check("postStart", l.PostStart)
	check("preStop", l.PreStop)
}

func (r *report) container(at *field.Path, c *corev1.Container, names map[string]bool) {
	r.name(at.Child("name"), c.Name, validation.IsDNS1123Label)
	unique(r, at.Child("name"), c.Name, names)
	r.requiredIf(strings.TrimSpace(c.Image) == "", at.Child("image"), "")
	portNames := map[string]bool{}
	for i, port := range c.Ports {
		at := at.Child("ports").Index(i)
		if port.Name != "" {
			r.name(at.Child("name"), port.Name, validation.IsValidPortName)
			unique(r, at.Child("name"), port.Name, portNames)
		}
		if port.ContainerPort == 0 {
			r.add(field.Required(at.Child("containerPort"), ""))
		} else {
			r.portNumber(at.Child("containerPort"), port.ContainerPort)
		}
		r.protocol(at.Child("protocol"), port.Protocol)
	}
	r.probe(at.Child("livenessProbe"), c.LivenessProbe, false)
	r.probe(at.Child("readinessProbe"), c.ReadinessProbe, true)
	r.probe(at.Child("startupProbe"), c.StartupProbe, false)
}

func (r *report) probe(at *field.Path, p *corev1.Probe, readiness bool) {
	if p == nil {
		return
	}
	var handlers []string
	if p.Exec != nil {
		handlers = append(handlers, "exec")
		r.requiredIf(len(p.Exec.Command) == 0, at.Child("exec", "command"), "")
	}
	if p.HTTPGet != nil {
		handlers = append(handlers, "httpGet")
		r.portNumberOrName(at.Child("httpGet", "port"), p.HTTPGet.Port)
		oneOf(r, at.Child("httpGet", "scheme"), p.HTTPGet.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
	}
	if p.TCPSocket != nil {
		handlers = append(handlers, "tcpSocket")
		r.portNumberOrName(at.Child("tcpSocket", "port"), p.TCPSocket.Port)
	}
	if p.GRPC != nil {
		handlers = append(handlers, "grpc")
		r.portNumber(at.Child("grpc", "port"), p.GRPC.Port)
	}
	r.requiredIf(len(handlers) == 0, at, "must specify a handler type")
	for i, handler := range handlers {
		r.forbiddenIf(i > 0, at.Child(handler), "may not specify more than 1 handler type")
	}
	r.notNegative(at.Child("initialDelaySeconds"), p.InitialDelaySeconds)
	r.notNegative(at.Child("timeoutSeconds"), p.TimeoutSeconds)
	r.notNegative(at.Child("periodSeconds"), p.PeriodSeconds)
	r.notNegative(at.Child("successThreshold"), p.SuccessThreshold)
	r.notNegative(at.Child("failureThreshold"), p.FailureThreshold)
	r.invalidIf(!readiness && p.SuccessThreshold != 1, at.Child("successThreshold"), p.SuccessThreshold, "must be 1")
}

func (r *report) toleration(at *field.Path, t corev1.Toleration) {
	exists := t.Operator == corev1.TolerationOpExists
	r.invalidIf(t.Key == "" && !exists, at.Child("operator"), t.Operator,
		"operator must be Exists when `key` is empty, which means \"match all values and all keys\"")
	r.invalidIf(exists && t.Value != "", at.Child("operator"), t.Value, "value must be empty when `operator` is 'Exists'")
	if t.Operator != "" {
		oneOf(r, at.Child("operator"), t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
	}
	if t.Effect != "" {
		r.taintEffect(at.Child("effect"), t.Effect)
	}
}

func (r *report) taintEffect(at *field.Path, effect corev1.TaintEffect) {
	oneOf(r, at, effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
}
