package podspec_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
)

func hooked(command ...string) *corev1.PodSpec {
	return &corev1.PodSpec{Containers: []corev1.Container{{
		Lifecycle: &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: command}}},
	}}}
}

func TestPreStop(t *testing.T) {
	for _, c := range []struct {
		command []string
		want    time.Duration
		assumed bool
	}{
		{[]string{"sleep", "15"}, 15 * time.Second, false},
		{[]string{"/bin/sleep", "1m", "0.5"}, 60500 * time.Millisecond, false},
		{[]string{"/bin/bash", "-ec", "sleep 5s && /bin/sleep '10'"}, 15 * time.Second, false},
		{[]string{"sh", "-c", "sleep 20; nginx -s quit"}, 20 * time.Second, true},
		{[]string{"sh", "-c", "sleep 3; while pgrep nginx; do sleep 1; done"}, 3 * time.Second, true},
		{[]string{"sh", "-c", "sleep $DELAY"}, 0, true},
		{[]string{"sh", "-c", "sleep 30 &"}, 0, true},
		{[]string{"/wait-shutdown"}, 0, true},
	} {
		spec := hooked(c.command...)
		got, _ := podspec.Hook(&spec.Containers[0])
		if assumed := podspec.Assumptions(spec); got != c.want || len(assumed) > 0 != c.assumed {
			t.Errorf("%q: got %v and %q, want %v", c.command, got, assumed, c.want)
		}
	}
}

func TestHookLength(t *testing.T) {
	for _, c := range []struct {
		script  string
		seconds time.Duration
		known   bool
	}{
		{"sleep $DRAIN", 20, true},
		{`sleep "${DRAIN}s" >/dev/null 2>&1 # for the balancer`, 20, true},
		{"sleep ${DRAIN:-5}; sleep ${EMPTY:-3}; sleep ${UNSET:-1}", 24, true},
		{"sleep $COPY", 20, true},
		{"N=7; sleep $N || sleep 60", 7, true},
		{"sleep $(DRAIN) && sleep 5", 0, true},
		{"sleep '$DRAIN'", 0, true},
		{"echo 'wait for it; sleep 9'; sleep 4", 4, true},
		{"nginx -s quit", 0, true},
		{"/usr/sbin/nginx -s quit; sleep 30", 0, true},
		{"sleep 5; kill -TERM 1; while pgrep app; do sleep 1; done", 5, true},
		{"sleep 2; sleep ${SHARED:-20}", 2, false},
		{"sleep 1; pkill app; sleep 20", 1, false},
		{"sleep $UNSET", 0, false},
		{"sleep $(cat /etc/drain)", 0, false},
		{"sleep $((DRAIN + 5))", 0, false},
		{"curl localhost/drain; sleep 6", 6, false},
		{"sh -c \"$SELF\"", 0, false},
	} {
		container := &hooked("sh", "-c", c.script).Containers[0]
		container.Env = []corev1.EnvVar{
			{Name: "DRAIN", Value: "20"}, {Name: "EMPTY"}, {Name: "COPY", Value: "$(DRAIN)"}, {Name: "SELF", Value: `sh -c "$SELF"`},
			{Name: "SHARED", ValueFrom: &corev1.EnvVarSource{}},
		}
		if got, known := podspec.Hook(container); got != c.seconds*time.Second || known != c.known {
			t.Errorf("%s: got %v and %t, want %d seconds and %t", c.script, got, known, c.seconds, c.known)
		}
	}
}

func TestSidecarsStopLastAndInReverse(t *testing.T) {
	sleeper := func(name, seconds string, policy *corev1.ContainerRestartPolicy) corev1.Container {
		c := hooked("sleep", seconds).Containers[0]
		c.Name, c.RestartPolicy = name, policy
		return c
	}
	always := new(corev1.ContainerRestartPolicyAlways)
	spec := &corev1.PodSpec{
		InitContainers: []corev1.Container{sleeper("mesh", "0", always), sleeper("migrate", "25", nil), sleeper("logs", "18", always)},
		Containers:     []corev1.Container{sleeper("web", "10", nil), sleeper("exporter", "0", nil)},
	}
	var got []string
	for _, s := range podspec.Stops(spec, 30*time.Second, 2*time.Second) {
		got = append(got, fmt.Sprint(s.Container.Name, " ", s.Term, " ", s.Exit))
	}
	if want := []string{"web 10s 12s", "exporter 0s 2s", "logs 18s 20s", "mesh 20s 20s"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestServer(t *testing.T) {
	probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(81)}}}
	spec := &corev1.PodSpec{Containers: []corev1.Container{
		{Name: "declares", Ports: []corev1.ContainerPort{{ContainerPort: 80}}}, {Name: "silent"}, {Name: "probes", LivenessProbe: probe},
	}}
	for port, want := range map[int32]string{80: "declares true", 81: "probes true", 82: "silent false"} {
		if c, stated := podspec.Server(spec, podspec.NewPort("", port)); fmt.Sprint(c.Name, " ", stated) != want {
			t.Errorf("port %d: got %s and %t, want %s", port, c.Name, stated, want)
		}
	}
}

func FuzzPreStop(f *testing.F) {
	f.Add("sleep 99999999999999999999d; sleep infinity")
	f.Fuzz(func(t *testing.T, script string) {
		if got, _ := podspec.Hook(&hooked("sh", "-c", script).Containers[0]); got < 0 {
			t.Errorf("got %v", got)
		}
	})
}

func TestNodeAffinity(t *testing.T) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"cores": "8"}}}
	for _, c := range []struct {
		key      string
		operator corev1.NodeSelectorOperator
		value    string
		fits     bool
	}{
		{"cores", "In", "8", true}, {"cores", "NotIn", "8", false}, {"disk", "NotIn", "ssd", true}, {"disk", "Exists", "", false},
		{"disk", "DoesNotExist", "", true}, {"cores", "Gt", "4", true}, {"cores", "Lt", "4", false}, {"disk", "Lt", "4", false},
	} {
		spec := &corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: c.key, Operator: c.operator, Values: []string{c.value}}},
			}}},
		}}}
		if why := podspec.Mismatch(spec, node); why == "" != c.fits {
			t.Errorf("%v: got %q", c, why)
		}
	}
}

func TestTolerations(t *testing.T) {
	node := &corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: "edge", Value: "yes", Effect: corev1.TaintEffectNoSchedule}}}}
	for toleration, fits := range map[corev1.Toleration]bool{
		{Operator: "Exists"}:                             true,
		{Key: "edge", Value: "yes"}:                      true,
		{Key: "edge", Value: "no"}:                       false,
		{Key: "edge", Value: "yes", Effect: "NoExecute"}: false,
	} {
		if why := podspec.Repelled(&corev1.PodSpec{Tolerations: []corev1.Toleration{toleration}}, node); why == "" != fits {
			t.Errorf("%v: got %q", toleration, why)
		}
	}
}
