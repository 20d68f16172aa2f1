package fleet_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// churn makes random changes without waiting for any to finish, and checks where they end.
func (c *cluster) churn(random *rand.Rand) {
	web, spec := deployment("web", 4)
	web.Spec.MinReadySeconds = random.Int32N(3)
	spec.Containers[0].ReadinessProbe, spec.Containers[0].Lifecycle = readinessProbe(random.Int32N(3),
		1), preStop("sleep", fmt.Sprint(random.IntN(3)))
	spec.TerminationGracePeriodSeconds = ptr.To(random.Int64N(4))
	agent := daemonSet("agent")
	agent.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{}
	if random.IntN(2) == 0 {
		agent.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{
			MaxSurge: ptr.To(intstr.FromInt32(2)), MaxUnavailable: ptr.To(intstr.FromInt32(0)),
		}
	}
	c.create(web, agent, service("web", intstr.FromString("http")), &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: "db"},
		Spec:       appsv1.StatefulSetSpec{Replicas: ptr.To[int32](2), Selector: selector("db"), Template: template("db")},
	})

	want, made := map[string]int{"web": 4, "db": 2, "agent": 3}, 3
	for range 12 {
		// Node-1 is left alone, so that every pod has somewhere to go.
		node := fmt.Sprintf("node-%d", 2+random.IntN(made-1))
		switch name := []string{"web", "db"}[random.IntN(2)]; random.IntN(7) {
		case 0:
			want[name] = random.IntN(7)
			c.must(c.Scale(name, want[name]))
		case 1:
			c.must(c.RollOut(name))
		case 2:
			c.must(c.RollOut("agent"))
		case 3:
			pods := c.Pods()
			if len(pods) > 0 {
				_ = c.deletePod(pods[random.IntN(len(pods))].Name) // it may just have gone
			}
		case 4:
			_ = c.Drain(node) // it may have been deleted
		case 5:
			made++
			want["agent"]++
			c.addNode(made)
		case 6:
			if c.api.CoreV1().Nodes().Delete(c.ctx, node, metav1.DeleteOptions{}) == nil {
				want["agent"]--
			}
		}
		time.Sleep(time.Duration(random.IntN(3)*random.IntN(1500)) * time.Millisecond)
	}
	c.settle()

	var ready, listed []string
	for _, p := range c.Pods() {
		if want[p.Workload]--; !p.Ready || p.Terminating {
			c.t.Errorf("%s is not ready: %s", p.Name, p.Why)
		}
		if p.Workload == "web" {
			ready = append(ready, p.Address.String())
		}
	}
	c.expect("missing pods", fmt.Sprint(want), "map[agent:0 db:0 web:0]")
	for _, e := range c.slices("web")[0].Endpoints {
		listed = append(listed, e.Addresses[0])
	}
	c.expect("endpoints", fmt.Sprint(slices.Sorted(slices.Values(listed))), fmt.Sprint(slices.Sorted(slices.Values(ready))))
	objects, err := c.api.CoreV1().Pods("").List(c.ctx, metav1.ListOptions{})
	c.must(err)
	c.expect("pod objects", fmt.Sprint(len(objects.Items)), fmt.Sprint(len(c.Pods())))
}

func FuzzOverlappingChangesConvergeTheSameWay(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		var histories [2][]string
		for i := range histories {
			withCluster(t, 3, func(c *cluster) {
				c.churn(rand.New(rand.NewPCG(seed, 0)))
				histories[i] = c.timeline()
			})
		}
		if !slices.Equal(histories[0], histories[1]) {
			t.Errorf("two runs differ:\n%q\n%q", histories[0], histories[1])
		}
	})
}
