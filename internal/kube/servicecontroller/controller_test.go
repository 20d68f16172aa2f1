package servicecontroller

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	cloudprovider "k8s.io/cloud-provider"
)

// A slowCloud takes a minute over each call, and counts them as they begin.
type slowCloud struct {
	cloudprovider.Interface
	balancer
	ensured, updated atomic.Int32
}

type balancer interface{ cloudprovider.LoadBalancer }

func (c *slowCloud) LoadBalancer() (cloudprovider.LoadBalancer, bool) { return c, true }

func (c *slowCloud) EnsureLoadBalancer(context.Context, string, *corev1.Service, []*corev1.Node) (*corev1.LoadBalancerStatus, error) {
	c.ensured.Add(1)
	time.Sleep(time.Minute)
	return &corev1.LoadBalancerStatus{}, nil
}

func (c *slowCloud) UpdateLoadBalancer(context.Context, string, *corev1.Service, []*corev1.Node) error {
	c.updated.Add(1)
	time.Sleep(time.Minute)
	return nil
}

// Under -race this also shows that the guard is enough: Services and nodes arrive together.
func TestTheGuardDelaysNoCallToTheCloud(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer func() { cancel(); time.Sleep(time.Hour) }()
		cloud, client := &slowCloud{}, fake.NewSimpleClientset()
		factory := informers.NewSharedInformerFactory(client, 0)
		c, err := New(cloud, client, factory.Core().V1().Services(), factory.Core().V1().Nodes(), "test")
		if err != nil {
			t.Fatal(err)
		}
		if q := queueOf(c.inner, "nodeQueue"); q == nil {
			t.Fatal("the controller's queues have changed: see whether this version still needs the guard")
		} else if _, guarded := (*q).(guardedQueue); !guarded {
			t.Fatal("the guard is not attached")
		}
		factory.Start(ctx.Done())
		synctest.Wait()
		go c.Run(ctx, 32)
		time.Sleep(HeadStart)

		const rounds = 20
		for i := range rounds {
			name := metav1.ObjectMeta{Name: fmt.Sprint("n", i)}
			if _, err := client.CoreV1().Nodes().Create(ctx, &corev1.Node{ObjectMeta: name}, metav1.CreateOptions{}); err != nil {
				t.Fatal(err)
			}
			svc := &corev1.Service{ObjectMeta: name, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer}}
			if _, err := client.CoreV1().Services("default").Create(ctx, svc, metav1.CreateOptions{}); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
		}
		if cloud.ensured.Load() != rounds || cloud.updated.Load() == 0 {
			t.Errorf("%d of %d Services and %d node syncs have reached the cloud, with no time gone",
				cloud.ensured.Load(), rounds, cloud.updated.Load())
		}
	})
}
