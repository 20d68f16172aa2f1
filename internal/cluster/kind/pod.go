package kind

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/cluster/kind/agent"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
)

func (l *loan) scaled(d time.Duration) time.Duration { return time.Duration(float64(d) / l.Speed) }

// seconds scales a duration to the whole seconds that the API takes, rounding up.
func (l *loan) seconds(d time.Duration) int64 { return int64(math.Ceil(l.scaled(d).Seconds())) }

// Admit implements [fleet.Machines].
func (l *loan) Admit(ctx context.Context, pod *corev1.Pod) error {
	l.rewrite(&pod.Spec)
	// Admission refuses a pod whose account is missing, and no controller makes one.
	accounts := l.api.Client.CoreV1().ServiceAccounts(cmp.Or(pod.Namespace, metav1.NamespaceDefault))
	_, err := accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// rewrite makes a pod run the echo image. It keeps what bears on placement and on traffic, and
// drops the rest, so that a manifest can mount nothing, gain no privilege and run nothing of its own.
func (l *loan) rewrite(spec *corev1.PodSpec) {
	const volume, leastGrace = "lbsim", 2
	if len(spec.Containers) == 0 {
		return // the API server refuses it, and says why
	}
	// The first container serves every port, so its hook is the one that counts.
	sleep, _ := podspec.Hook(&spec.Containers[0])
	preStop, grace := l.seconds(sleep), l.seconds(podspec.Grace(spec))
	if podspec.Grace(spec) > 0 {
		grace = max(grace, leastGrace)
	}
	*spec = corev1.PodSpec{
		Containers:     spec.Containers,
		InitContainers: slices.DeleteFunc(spec.InitContainers, func(c corev1.Container) bool { return c.RestartPolicy == nil }),
		NodeName:       spec.NodeName, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
		TopologySpreadConstraints: spec.TopologySpreadConstraints,
		SchedulingGates:           spec.SchedulingGates, ReadinessGates: spec.ReadinessGates, Hostname: spec.Hostname, Subdomain: spec.Subdomain,
		HostNetwork: spec.HostNetwork, DNSPolicy: corev1.DNSDefault, TerminationGracePeriodSeconds: &grace,
		AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
		Volumes: []corev1.Volume{{Name: volume, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: agent.Folder}}}},
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i, c := range containers {
			containers[i] = corev1.Container{
				Name: c.Name, Image: l.echoImage, ImagePullPolicy: corev1.PullNever, Command: []string{"/" + agentName, "idle"},
				Ports: c.Ports, RestartPolicy: c.RestartPolicy,
			}
			// A sidecar's probe would wait for the first container, which starts only after it.
			if c.RestartPolicy == nil {
				containers[i].ReadinessProbe, containers[i].StartupProbe, containers[i].LivenessProbe = l.probe(c.ReadinessProbe),
					l.probe(c.StartupProbe), l.probe(c.LivenessProbe)
			}
			if live := containers[i].LivenessProbe; live != nil {
				// Controllers read it, but it restarts nothing, as on the embedded cluster.
				live.InitialDelaySeconds = math.MaxInt32
			}
		}
	}

	server := &spec.Containers[0]
	server.Command[1] = "pod"
	server.VolumeMounts = []corev1.VolumeMount{{Name: volume, MountPath: agent.Folder, ReadOnly: true}}
	server.Env = []corev1.EnvVar{
		{Name: agent.PodVariable, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.uid"}}},
	}
	if preStop > 0 && grace > 0 {
		server.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: min(preStop, grace)}}}
	}
	if server.ReadinessProbe == nil && !spec.HostNetwork {
		server.ReadinessProbe = &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(agent.ReadinessPort)}},
			PeriodSeconds: 1, FailureThreshold: 2, TimeoutSeconds: 5,
		}
	}
}

// probe shortens a probe's intervals. It drops one that the echo cannot answer, or that names another host.
func (l *loan) probe(p *corev1.Probe) *corev1.Probe {
	const defaultPeriod = 10
	if p == nil || (p.HTTPGet == nil || p.HTTPGet.Host != "") && (p.TCPSocket == nil || p.TCPSocket.Host != "") {
		return nil
	}
	p.InitialDelaySeconds = int32(l.seconds(podspec.Seconds(p.InitialDelaySeconds)))
	p.PeriodSeconds = int32(l.seconds(podspec.Seconds(cmp.Or(p.PeriodSeconds, defaultPeriod))))
	p.TerminationGracePeriodSeconds = nil
	return p
}
