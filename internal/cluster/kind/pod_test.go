package kind

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/cluster/kind/agent"
)

func TestRewriteKeepsOnlyWhatBearsOnTraffic(t *testing.T) {
	elsewhere := &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Host: "db.example.com", Port: intstr.FromInt32(80)}},
	}
	spec := corev1.PodSpec{
		HostPID: true, NodeName: "node-2", TerminationGracePeriodSeconds: new(int64(160)),
		Volumes:        []corev1.Volume{{Name: "root", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/"}}}},
		InitContainers: []corev1.Container{{Name: "migrate", Image: "migrate"}},
		Containers: []corev1.Container{{
			Name: "web", Image: "nginx", Args: []string{"-g"}, Ports: []corev1.ContainerPort{{ContainerPort: 80}},
			SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
			ReadinessProbe: &corev1.Probe{
				ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/ready", Port: intstr.FromInt32(80)}}, PeriodSeconds: 25,
			},
			Lifecycle: &corev1.Lifecycle{
				PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"sh", "-c", "sleep 130"}}},
			},
		}, {Name: "logs", Image: "shipper", ReadinessProbe: elsewhere}},
	}
	(&loan{realCluster: &realCluster{echoImage: "echo"}, Want: cluster.Want{Speed: 10}}).rewrite(&spec)

	web, logs := spec.Containers[0], spec.Containers[1]
	for claim, holds := range map[string]bool{
		"every container runs the echo image": web.Image == "echo" && logs.Image == "echo" && web.Args == nil && len(spec.InitContainers) == 0,
		"only the first serves":               web.Command[1] == "pod" && logs.Command[1] == "idle",
		"no privilege is left":                !spec.HostPID && web.SecurityContext == nil,
		"only the agent's folder is mounted":  len(spec.Volumes) == 1 && spec.Volumes[0].HostPath.Path == agent.Folder,
		"the kubelet calls no other host":     logs.ReadinessProbe == nil,
		"placement and ports stay": spec.NodeName == "node-2" && web.Ports[0].ContainerPort == 80 &&
			web.ReadinessProbe.HTTPGet.Path == "/ready",
		"durations follow the speed": web.Lifecycle.PreStop.Sleep.Seconds == 13 &&
			*spec.TerminationGracePeriodSeconds == 16 && web.ReadinessProbe.PeriodSeconds == 3,
	} {
		if !holds {
			t.Errorf("not so: %s", claim)
		}
	}
}
