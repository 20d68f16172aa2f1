package fleet_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// grow gives a cluster a DaemonSet, and 20 Services with a pod on every 20th node each.
func (c *cluster) grow(nodes int) {
	objects := []metav1.Object{daemonSet("agent")}
	for i := range 20 {
		name := fmt.Sprintf("app%d", i)
		d, _ := deployment(name, int32(nodes/20))
		svc := service(name, intstr.FromString("http"))
		svc.Spec.Ports[0].NodePort += int32(i)
		objects = append(objects, d, svc)
	}
	c.create(objects...)
}

func TestAThousandNodes(t *testing.T) {
	const nodes = 1000
	withCluster(t, nodes, func(c *cluster) {
		c.grow(nodes)
		c.do(c.RollOut("app0"))
		c.expect("pods", fmt.Sprint(len(c.Pods())), "2000")
		got, _ := c.get("node-1000", 30099, "/")
		c.expectIn(got, "200 app19-")
	})
}

func TestAHugeReplicaCountIsCutShort(t *testing.T) {
	withCluster(t, 1, func(c *cluster) {
		web, _ := deployment("web", 100_000)
		_, err := c.api.AppsV1().Deployments("default").Create(c.ctx, web, metav1.CreateOptions{})
		c.must(err)
		c.expect("still moving", c.stuck(), "")
		c.expect("pods", fmt.Sprint(len(c.Pods())), "1253")
		c.expectIn(fmt.Sprint(c.Failures()), "1 node had no pod address left")
	})
}
