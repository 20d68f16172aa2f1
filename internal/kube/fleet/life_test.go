package fleet_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/kube/fleet"
)

func TestReadinessFollowsTheProbe(t *testing.T) {
	withCluster(t, 1, func(c *cluster) {
		answer := func(status int) {
			c.do(c.Behave("web", func(b *echo.Behaviour) { b.SetStatus("/ready", status, nil) }))
		}
		web, spec := deployment("web", 1)
		spec.Containers[0].ReadinessProbe = readinessProbe(7, 5)
		c.create(web)
		c.expectGap("web-1 starts", "web-1 is ready", 10*time.Second)

		broken := time.Now()
		answer(503)
		c.expect("time to notice", c.when("web-1 is not ready").Sub(broken).Truncate(time.Second).String(), "15s")
		c.do(c.Scale("web", 2))
		c.expectPods("web-1@node-1? web-2@node-1?")
		c.expect("why", c.pod("web-2").Why, "its readiness probe of /ready gets status 503")
		answer(200)
		c.expectPods("web-1@node-1 web-2@node-1")
	})
}

func TestReadinessGates(t *testing.T) {
	withCluster(t, 1, func(c *cluster) {
		web, spec := deployment("web", 1)
		spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/registered"}}
		c.create(web)
		c.expect("why", c.pod("web-1").Why, "its readiness gate example.com/registered is not true")

		patch := `{"status":{"conditions":[{"type":"example.com/registered","status":"True"}]}}`
		_, err := c.api.CoreV1().Pods("default").Patch(c.ctx, "web-1", types.StrategicMergePatchType,
			[]byte(patch), metav1.PatchOptions{}, "status")
		c.do(err)
		c.expectPods("web-1@node-1")

		c.must(c.RollOut("web"))
		c.expectIn(c.stuck(), "waits for pod web-2, which is not ready: its readiness gate example.com/registered")
	})
}

func TestStopping(t *testing.T) {
	for _, want := range []struct {
		preStop     string
		keepServing time.Duration
		term, exit  time.Duration
		how         string
	}{
		{"true", 0, 0, 0, "stops serving"},
		{"sleep 10", 5 * time.Second, 10 * time.Second, 15 * time.Second, "stops serving"},
		{"sleep 10", time.Minute, 10 * time.Second, 30 * time.Second, "is killed"},
		{"sleep 90", 0, 30 * time.Second, 30 * time.Second, "stops serving"},
		{"sleep 90", time.Minute, 30 * time.Second, 32 * time.Second, "is killed"},
	} {
		withCluster(t, 1, func(c *cluster) {
			c.must(c.Behave("web", func(b *echo.Behaviour) { b.KeepServing = want.keepServing }))
			web, spec := deployment("web", 1)
			spec.Containers[0].Lifecycle = preStop("/bin/sh", "-c", want.preStop)
			c.create(web)
			c.do(c.Scale("web", 0))
			c.expectGap("web-1 is terminating", "web-1 gets SIGTERM", want.term)
			c.expectGap("web-1 is terminating", "web-1 "+want.how, want.exit)
			c.expectPods("")
		})
	}
}

func TestListeningPorts(t *testing.T) {
	for _, want := range []struct {
		declares, generous bool
		ports              string
	}{
		{true, false, "[8080/TCP 9090/TCP] []"},
		{true, true, "[3000/TCP 8080/TCP 9090/TCP] [3000/TCP]"},
		{false, false, "[3000/TCP 9090/TCP] []"},
	} {
		withCluster(t, 1, func(c *cluster) {
			web, spec := deployment("web", 1)
			spec.Containers[0].ReadinessProbe = readinessProbe(0, 1)
			if !want.declares {
				spec.Containers[0].Ports = nil
			}
			c.create(web)
			c.create(service("web", intstr.FromInt32(3000)))
			c.expect("open and assumed", fmt.Sprint(c.pod("web-1").Ports, c.pod("web-1").AssumedPorts), want.ports)
		}, func(config *fleet.Config) { config.OpenTargetPorts = want.generous })
	}
}

func TestAFailedNode(t *testing.T) {
	withCluster(t, 2, func(c *cluster) {
		web, _ := deployment("web", 2)
		c.create(web, daemonSet("agent"))
		c.do(c.FailNode("node-2"))
		c.expectGap("node-2 fails", "node-2 is marked NotReady", 50*time.Second)
		c.expectPods("agent-1@node-1 agent-2@node-2? web-1@node-1 web-2@node-2?")

		time.Sleep(10 * time.Minute)
		c.settle()
		c.expectGap("node-2 is marked NotReady", "web-2 is terminating", 5*time.Minute)
		c.expectPods("agent-1@node-1 agent-2@node-2? web-1@node-1 web-2@node-2? web-3@node-1")

		c.do(c.api.CoreV1().Nodes().Delete(c.ctx, "node-2", metav1.DeleteOptions{}))
		c.expectPods("agent-1@node-1 web-1@node-1 web-3@node-1")
	})
}

func TestANodeKeepsItsPodsWithoutAProviderID(t *testing.T) {
	withCluster(t, 1, func(c *cluster) {
		c.do(c.AddPods("web", []string{"node-1"}, 80))
		c.do(c.DropProviderID("node-1"))
		node, err := c.api.CoreV1().Nodes().Get(c.ctx, "node-1", metav1.GetOptions{})
		c.must(err)
		c.expect("provider ID and zone", node.Spec.ProviderID+node.Labels[corev1.LabelTopologyZone], "zone-1")
		c.expectPods("web-1@node-1")
	})
}

func TestDrainRespectsBudgets(t *testing.T) {
	withCluster(t, 2, func(c *cluster) {
		web, _ := deployment("web", 4)
		c.create(web, daemonSet("agent"), budget("web", 3))
		c.do(c.Drain("node-1"))
		c.expectGap("web-5 is ready", "web-3 is evicted", 0)
		c.expectPods("agent-1@node-1 agent-2@node-2 web-2@node-2 web-4@node-2 web-5@node-2 web-6@node-2")

		c.must(c.Drain("node-2"))
		c.expect("reason", c.stuck(), "the drain of node-2 cannot evict pod web-4: PodDisruptionBudget web needs 3 ready pods and has 3")
		_, err := c.api.CoreV1().Nodes().Patch(c.ctx, "node-2", types.MergePatchType,
			[]byte(`{"spec":{"unschedulable":false}}`), metav1.PatchOptions{})
		c.do(err)
	})
}
