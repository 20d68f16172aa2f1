package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/kube/fleet"
)

func TestPodsGoRoundRobin(t *testing.T) {
	withCluster(t, 3, func(c *cluster) {
		web, _ := deployment("web", 4)
		odd, spec := deployment("odd", 3)
		spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: "zone-1"}
		c.create(web, odd, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "bare"}, Spec: template("bare").Spec})
		c.expectPods("bare-1@node-1 odd-1@node-1 odd-2@node-3 odd-3@node-1 web-1@node-1 web-2@node-2 web-3@node-3 web-4@node-1")
		c.expect("a bare Pod's node", c.pod("default/bare").Object.Spec.NodeName, "node-1")

		gone := c.pod("web-4").Address
		c.must(c.Scale("web", 1))
		c.do(c.api.AppsV1().Deployments("default").Delete(c.ctx, "odd", metav1.DeleteOptions{}))
		c.expectPods("bare-1@node-1 web-1@node-1")
		c.expect("a gone pod's address", c.NameOf(gone), "web-4")

		c.do(c.deletePod("web-1"))
		c.expectPods("bare-1@node-1 web-5@node-2")
	})
}

func TestAPodThatFitsNowhereIsSettledAndSaysWhy(t *testing.T) {
	withCluster(t, 2, func(c *cluster) {
		web, spec := deployment("web", 3)
		spec.Containers[0].Ports[0].HostPort = 80
		c.create(web)
		c.expectPods("web-1@node-1 web-2@node-2 web-3@?")
		c.expectIn(c.pod("web-3").Why, "2 nodes had the host port 80/TCP in use")
		c.addNode(3)
		c.settle()
		c.expectPods("web-1@node-1 web-2@node-2 web-3@node-3")
	})
}

func TestRollingUpdateKeepsItsLimits(t *testing.T) {
	for _, limits := range [][2]int{{1, 0}, {0, 1}, {2, 3}, {10, 0}} {
		withCluster(t, 3, func(c *cluster) {
			const replicas = 7
			web, spec := deployment("web", replicas)
			spec.Containers[0].ReadinessProbe = readinessProbe(4, 2)
			web.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{
				MaxSurge: ptr.To(intstr.FromInt(limits[0])), MaxUnavailable: ptr.To(intstr.FromInt(limits[1])),
			}
			c.create(web)
			c.must(c.RollOut("web"))
			most, fewest := 0, replicas
			for range 1000 {
				time.Sleep(100 * time.Millisecond)
				live, ready := 0, 0
				for _, p := range c.Pods() {
					if !p.Terminating {
						live++
						if p.Ready {
							ready++
						}
					}
				}
				most, fewest = max(most, live), min(fewest, ready)
			}
			c.settle()
			c.expect("most live and fewest ready", fmt.Sprint(most, fewest), fmt.Sprint(replicas+min(limits[0], replicas), replicas-limits[1]))
			c.expect("pods and the first", fmt.Sprint(len(c.Pods()), c.Pods()[0].Name), "7web-8")
		})
	}
}

func TestMinReadySecondsPacesARollout(t *testing.T) {
	withCluster(t, 2, func(c *cluster) {
		web, _ := deployment("web", 2)
		web.Spec.MinReadySeconds = 60
		c.create(web)
		c.do(c.RollOut("web"))
		c.expectGap("web-3 is ready", "web-1 is terminating", time.Minute)
		c.expectPods("web-3@node-1 web-4@node-2")
	})
}

func TestRecreateWaitsForTheOldPodsToGo(t *testing.T) {
	withCluster(t, 2, func(c *cluster) {
		web, spec := deployment("web", 2)
		web.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
		spec.Containers[0].Lifecycle = preStop("sleep", "10")
		c.create(web)
		c.do(c.RollOut("web"))
		c.expectGap("web-2 is gone", "web-3 is scheduled", 0)
	})
}

func TestARolloutThatCannotFinishSaysWhy(t *testing.T) {
	withCluster(t, 2, func(c *cluster) {
		web, _ := deployment("web", 2)
		c.create(web)
		patch := func(selector string) {
			body := `{"spec":{"template":{"spec":{"nodeSelector":` + selector + `}}}}`
			_, err := c.api.AppsV1().Deployments("default").Patch(c.ctx, "web", types.MergePatchType, []byte(body), metav1.PatchOptions{})
			c.must(err)
		}
		patch(`{"disk":"ssd"}`)
		c.expect("reason", c.stuck(),
			`the rollout of "web" waits for pod web-3, which is not ready: it cannot be scheduled: 2 nodes did not match the nodeSelector disk=ssd`)
		patch("null")
		c.settle()
		c.expectPods("web-1@node-1 web-2@node-2")
	})
}

func TestDaemonSetStrategies(t *testing.T) {
	withCluster(t, 2, func(c *cluster) {
		plain, surging, manual := daemonSet("plain"), daemonSet("surging"), daemonSet("manual")
		surging.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{
			MaxSurge: ptr.To(intstr.FromInt32(1)), MaxUnavailable: ptr.To(intstr.FromInt32(0)),
		}
		manual.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
		c.create(plain, surging, manual)
		for _, name := range []string{"plain", "surging", "manual"} {
			c.do(c.RollOut(name))
		}
		c.expectGap("plain-1 is gone", "plain-3 is scheduled", 0)
		c.expectGap("plain-3 is ready", "plain-2 is terminating", 0)
		c.expectGap("surging-3 is ready", "surging-1 is terminating", 0)
		c.addNode(3)
		c.settle()
		c.expectPods("manual-1@node-1 manual-2@node-2 plain-3@node-1 plain-4@node-2 surging-3@node-1 surging-4@node-2 " +
			"manual-3@node-3 plain-5@node-3 surging-5@node-3")
		c.expectIn(fmt.Sprint(c.Scale("plain", 2)), "cannot be scaled")
	})
}

func TestStatefulSetStartsInOrderAndRollsInReverse(t *testing.T) {
	withCluster(t, 3, func(c *cluster) {
		c.create(&appsv1.StatefulSet{
			ObjectMeta: metav1.ObjectMeta{Name: "db"},
			Spec:       appsv1.StatefulSetSpec{Replicas: ptr.To[int32](2), Selector: selector("db"), Template: template("db")},
		})
		c.expectGap("db-1 is ready", "db-2 is scheduled", 0)
		c.do(c.RollOut("db"))
		c.expectGap("db-2 is gone", "db-3 is scheduled", 0)
		c.expectGap("db-3 is ready", "db-1 is terminating", 0)
		c.do(c.Scale("db", 1))
		c.expect("the survivor", c.pod("db-4").Object.Labels[appsv1.StatefulSetPodNameLabel], "db-0")
		c.expectPods("db-4@node-1")
	})
}

func TestGroups(t *testing.T) {
	withCluster(t, 3, func(c *cluster) {
		c.do(c.AddPods("web", []string{"node-1"}, 80))
		c.do(c.AddPods("web", []string{"node-2", "node-2", "node-3"}, 8080))
		c.expectPods("web-1@node-2 web-2@node-2 web-3@node-3")
		c.expect("ports", fmt.Sprint(c.pod("web-1").Ports), "[8080/TCP 8080/UDP]")
		c.do(c.deletePod("web-3"))
		c.expectPods("web-1@node-2 web-2@node-2")
		c.do(c.Scale("web", 3))
		c.do(c.RollOut("web"))
		c.expectGap("web-5 is ready", "web-1 is terminating", 0)
		c.expectPods("web-5@node-2 web-6@node-2 web-7@node-3")
		c.do(c.Scale("web", 0))
		c.expectPods("")

		c.expectIn(fmt.Sprint(c.AddPods("web", []string{"node-9"}, 80)), `there is no node "node-9"; the cluster has node-1, node-2, node-3`)
		c.expectIn(fmt.Sprint(c.AddPods("Web!", []string{"node-1"}, 80)), "cannot name pods")
		c.expectIn(fmt.Sprint(c.RollOut("wbe")), "the cluster has web")
	})
}

func TestARefusedPodIsReportedAndTriedAgain(t *testing.T) {
	began := time.Time{}
	refuseAtFirst := func(config *fleet.Config) {
		began = time.Now()
		config.Admit = func(context.Context, metav1.Object) error {
			if time.Since(began) < time.Minute {
				return errors.New("webhook is down")
			}
			return nil
		}
	}
	withCluster(t, 1, func(c *cluster) {
		web, _ := deployment("web", 1)
		_, err := c.api.AppsV1().Deployments("default").Create(c.ctx, web, metav1.CreateOptions{})
		c.must(err)
		c.expect("still moving", c.stuck(), "")
		c.expect("failures", fmt.Sprint(c.Failures()), "[{deployment/default/web creating pod web-1: webhook is down}]")
		time.Sleep(2 * time.Minute)
		c.settle()
		c.expectPods("web-1@node-1")
	}, refuseAtFirst)
}

func TestTheSameStepsGiveTheSameHistory(t *testing.T) {
	histories := map[string]bool{}
	for range 5 {
		withCluster(t, 5, func(c *cluster) {
			web, _ := deployment("web", 9)
			api, _ := deployment("api", 4)
			c.create(web, api, daemonSet("agent"), service("web", intstr.FromString("http")))
			c.must(errors.Join(c.RollOut("web"), c.RollOut("agent"), c.Drain("node-2"),
				c.Behave("api", func(b *echo.Behaviour) { b.KeepServing = time.Second })))
			c.settle()
			histories[fmt.Sprint(c.timeline())] = true
		})
	}
	if len(histories) != 1 {
		t.Errorf("five runs gave %d histories", len(histories))
	}
}

func (c *cluster) timeline() (lines []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.events {
		lines = append(lines, e.at.Format(time.StampNano)+" "+e.text)
	}
	return lines
}
