package podspec_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
		if got, assumed := podspec.PreStop(spec), podspec.Assumptions(spec); got != c.want || len(assumed) > 0 != c.assumed {
			t.Errorf("%q: got %v and %q, want %v", c.command, got, assumed, c.want)
		}
	}
}

func FuzzPreStop(f *testing.F) {
	f.Add("sleep 99999999999999999999d; sleep infinity")
	f.Fuzz(func(t *testing.T, script string) {
		if got := podspec.PreStop(hooked("sh", "-c", script)); got < 0 {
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
