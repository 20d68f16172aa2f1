package fleet_test

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/sim"
)

const client = "10.0.200.5"

// get asks a node's port for a path, and returns "200 web-1" or the cause of the failure.
func (c *cluster) get(node string, port uint16, path string) (string, *sim.Trace) {
	c.t.Helper()
	n, err := c.Node(node)
	c.must(err)
	trace, answer := &sim.Trace{}, make(chan string, 1)
	c.network.Do(func() {
		c.network.Go(func() {
			var reply []byte
			if conn, err := c.client.Dial(netip.AddrPortFrom(n.Address, port), 5*time.Second, trace); err == nil {
				_, _ = fmt.Fprintf(conn, "GET %s HTTP/1.0\r\n\r\n", path)
				reply, _ = io.ReadAll(conn)
				_ = conn.Close()
			}
			answer <- string(reply)
		})
	})
	words := strings.Fields(<-answer)
	if fault, failed := trace.Fault(); failed {
		return string(fault.Cause), trace
	}
	return words[1] + " " + words[len(words)-1], trace
}

func (c *cluster) expectAnswer(node string, port uint16, path, want string) {
	c.t.Helper()
	got, _ := c.get(node, port, path)
	c.expect(fmt.Sprintf("%s:%d%s", node, port, path), got, want)
}

func TestPodsAnswerThroughKubeProxy(t *testing.T) {
	withCluster(t, 2, func(c *cluster) {
		c.must(c.AddPods("web", []string{"node-1"}, 8080))
		c.create(service("web", intstr.FromInt32(8080)))
		got, trace := c.get("node-2", 30080, "/")
		c.expect("answer", got, "200 web-1")
		c.expect("peer", c.NameOf(trace.Arrival.Peer.Addr()), "node-2")

		c.addNode(3)
		c.settle()
		c.expectAnswer("node-3", 30080, "/", "200 web-1")
		c.do(c.Behave("default/web", func(b *echo.Behaviour) { b.Proxy = true }))
		c.expectAnswer("node-1", 30080, "/", "missing-proxy-header")
		c.do(c.Scale("web", 0))
		c.expectAnswer("node-1", 30080, "/", "no-endpoints")
	})
}

func TestKubeProxyLagsBehindAPodThatStops(t *testing.T) {
	withCluster(t, 2, func(c *cluster) {
		c.must(c.AddPods("web", []string{"node-1"}, 8080))
		c.create(service("web", intstr.FromInt32(8080)))
		c.must(errors.Join(c.SetProxyLag(20*time.Second), c.FreezeProxy("node-2", true), c.Scale("web", 0)))
		time.Sleep(time.Second / 2)
		c.expectAnswer("node-1", 30080, "/", "closed-port")
		time.Sleep(2 * time.Second)
		c.expectAnswer("node-1", 30080, "/", "no-such-pod")
		c.settle()
		c.expectAnswer("node-1", 30080, "/", "no-endpoints")
		c.expectAnswer("node-2", 30080, "/", "no-such-pod")
		c.do(c.FreezeProxy("node-2", false))
		c.expectAnswer("node-2", 30080, "/", "no-endpoints")
	})
}

func TestStoppingCutsARequestShortUnlessThePodKeepsServing(t *testing.T) {
	for keep, want := range map[time.Duration]string{0: "pod-stopped", 20 * time.Second: "200 web-1"} {
		withCluster(t, 1, func(c *cluster) {
			c.must(c.Behave("web", func(b *echo.Behaviour) { b.KeepServing = keep; b.SetDelay("/slow", 10*time.Second) }))
			c.must(c.AddPods("web", []string{"node-1"}, 8080))
			c.create(service("web", intstr.FromInt32(8080)))
			time.AfterFunc(time.Second, func() { _ = c.deletePod("web-1") })
			c.expectAnswer("node-1", 30080, "/slow", want)
		})
	}
}

func TestWrongHostnameAndFailedNode(t *testing.T) {
	withCluster(t, 1, func(c *cluster) {
		c.must(c.AddPods("web", []string{"node-1"}, 8080))
		svc := service("web", intstr.FromInt32(8080))
		svc.Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
		c.create(svc)
		c.do(c.SetProxyHostname("node-1", "node-1.corp"))
		c.expectAnswer("node-1", 30080, "/", "wrong-hostname")
		c.expectAnswer("node-1", 10256, "/healthz", "wrong-hostname")
		c.do(c.SetProxyHostname("node-1", "NODE-1"))
		c.expectAnswer("node-1", 30080, "/", "200 web-1")
		c.must(c.FailNode("node-1"))
		c.expectAnswer("node-1", 30080, "/", "machine-down")
	})
}

func TestHostNetworkAndHostPort(t *testing.T) {
	withCluster(t, 1, func(c *cluster) {
		shared, mapped := daemonSet("shared"), daemonSet("mapped")
		shared.Spec.Template.Spec.HostNetwork = true
		mapped.Spec.Template.Spec.Containers[0].Ports[0].HostPort = 80
		mapped.Spec.Template.Annotations = map[string]string{cloud.DefaultStatusAnnotation: "404"}
		mapped.Spec.Template.Spec.Containers[0].ReadinessProbe = readinessProbe(0, 1)
		c.create(shared, mapped)
		c.expectAnswer("node-1", 8080, "/", "200 shared-1")
		c.expectAnswer("node-1", 80, "/ready", "200 mapped-1")
		got, trace := c.get("node-1", 80, "/")
		c.expect("answer and peer", got+" "+trace.Arrival.Peer.Addr().String(), "404 mapped-1 "+client)

		c.do(errors.Join(c.RollOut("shared"), c.RollOut("mapped")))
		c.expectAnswer("node-1", 8080, "/", "200 shared-2")
		c.expectAnswer("node-1", 80, "/", "404 mapped-2")
	})
}

func TestOnlyARolloutWithoutPreStopLosesRequests(t *testing.T) {
	for sleep, loses := range map[string]bool{"0": true, "2": false} {
		withCluster(t, 2, func(c *cluster) {
			web, spec := deployment("web", 2)
			spec.Containers[0].ReadinessProbe, spec.Containers[0].Lifecycle = readinessProbe(3, 1), preStop("sleep", sleep)
			c.create(web, service("web", intstr.FromInt32(8080)))
			c.must(c.RollOut("web"))
			lost := 0
			for range 200 {
				if got, _ := c.get("node-1", 30080, "/"); !strings.HasPrefix(got, "200 ") {
					lost++
				}
				time.Sleep(100 * time.Millisecond)
			}
			c.expectPods("web-3@node-1 web-4@node-2")
			if lost > 0 != loses {
				t.Errorf("with a preStop of %s s, %d requests were lost", sleep, lost)
			}
		})
	}
}
