package fleet_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// endpoints renders each as "address:port" and its true conditions.
func (c *cluster) endpoints(service string) string {
	var all []string
	for _, slice := range c.slices(service) {
		for _, e := range slice.Endpoints {
			text := e.Addresses[0]
			for _, p := range slice.Ports {
				text += fmt.Sprint(":", *p.Port)
			}
			for i, holds := range []*bool{e.Conditions.Ready, e.Conditions.Serving, e.Conditions.Terminating} {
				if ptr.Deref(holds, false) {
					text += []string{" ready", " serving", " terminating"}[i]
				}
			}
			if e.Hints != nil {
				text += " for " + e.Hints.ForZones[0].Name
			}
			all = append(all, text)
		}
	}
	return strings.Join(all, ", ")
}

func TestEndpointsFollowAPodsLife(t *testing.T) {
	withCluster(t, 1, func(c *cluster) {
		web, spec := deployment("web", 0)
		spec.Containers[0].ReadinessProbe, spec.Containers[0].Lifecycle = readinessProbe(10, 10), preStop("sleep", "10")
		svc := service("web", intstr.FromString("http"))
		svc.Spec.TrafficDistribution = ptr.To(corev1.ServiceTrafficDistributionPreferSameZone)
		c.create(web, svc)
		c.expect("placeholders", fmt.Sprint(len(c.slices("web"))), "1")

		c.must(c.Scale("web", 1))
		time.Sleep(5 * time.Second)
		c.expect("starting", c.endpoints("web"), "10.240.1.2:8080")
		c.settle()
		c.expect("running", c.endpoints("web"), "10.240.1.2:8080 ready serving for zone-1")
		c.must(c.Scale("web", 0))
		time.Sleep(5 * time.Second)
		c.expect("in preStop", c.endpoints("web"), "10.240.1.2:8080 serving terminating")
		c.settle()
		c.expect("gone", c.endpoints("web"), "")

		c.do(c.api.CoreV1().Services("default").Delete(c.ctx, "web", metav1.DeleteOptions{}))
		c.expect("slices", fmt.Sprint(len(c.slices("web"))), "0")
	})
}

func TestPublishNotReadyAndUnknownPortName(t *testing.T) {
	withCluster(t, 1, func(c *cluster) {
		web, spec := deployment("web", 1)
		spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/never"}}
		svc := service("web", intstr.FromString("https"))
		svc.Spec.PublishNotReadyAddresses = true
		c.create(web, svc)
		c.expect("endpoints", c.endpoints("web"), "10.240.1.2 ready")
	})
}

func TestSlicesHoldAHundredAndEndpointsStayPut(t *testing.T) {
	withCluster(t, 3, func(c *cluster) {
		web, _ := deployment("web", 130)
		c.create(web, service("web", intstr.FromInt32(8080)))
		c.do(c.deletePod("web-1"))
		var got []string
		for _, slice := range c.slices("web") {
			got = append(got, fmt.Sprint(len(slice.Endpoints), " from ", slice.Endpoints[0].TargetRef.Name))
		}
		c.expect("slices", strings.Join(got, ", "), "100 from web-2, 30 from web-101")
	})
}

//nolint:staticcheck // Endpoints are deprecated, and still mirrored.
func TestEndpointsAreMirrored(t *testing.T) {
	withCluster(t, 1, func(c *cluster) {
		svc := service("web", intstr.FromInt32(8080))
		svc.Spec.Selector = nil
		c.create(svc)
		_, err := c.api.CoreV1().Endpoints("default").Create(c.ctx, &corev1.Endpoints{
			ObjectMeta: metav1.ObjectMeta{Name: "web"},
			Subsets: []corev1.EndpointSubset{{
				Addresses:         []corev1.EndpointAddress{{IP: "10.0.9.1"}},
				NotReadyAddresses: []corev1.EndpointAddress{{IP: "10.0.9.2"}},
				Ports:             []corev1.EndpointPort{{Port: 5432}},
			}},
		}, metav1.CreateOptions{})
		c.do(err)
		c.expect("endpoints", c.endpoints("web"), "10.0.9.1:5432 ready, 10.0.9.2:5432")
	})
}
