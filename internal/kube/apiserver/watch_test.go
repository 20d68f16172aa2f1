package apiserver_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/internal/kube/servicecontroller"
)

// must fails the test by panicking, so that it can wrap a call with two results.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func balancer(name string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: named(name), Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}},
	}
}

func inBubble(t *testing.T, f func(t *testing.T, ctx context.Context, client kubernetes.Interface)) {
	synctest.Test(t, func(t *testing.T) {
		server := apiserver.New(apiserver.Config{Seed: 1})
		ctx, cancel := context.WithCancel(t.Context())
		defer server.Close()
		defer synctest.Wait()
		defer cancel()
		f(t, ctx, server.Client())
	})
}

func drain(w watch.Interface) (seen []string) {
	for {
		synctest.Wait()
		select {
		case event := <-w.ResultChan():
			seen = append(seen, fmt.Sprint(event.Type, " ", event.Object.(metav1.Object).GetName()))
		default:
			return seen
		}
	}
}

func TestWatchTakesUpWhereTheListEnded(t *testing.T) {
	inBubble(t, func(t *testing.T, ctx context.Context, client kubernetes.Interface) {
		nodes := client.CoreV1().Nodes()
		for _, name := range []string{"same", "changed", "gone"} {
			must(nodes.Create(ctx, &corev1.Node{ObjectMeta: named(name)}, metav1.CreateOptions{}))
		}
		list := must(nodes.List(ctx, metav1.ListOptions{}))
		check(nodes.Delete(ctx, "gone", metav1.DeleteOptions{}))
		must(nodes.Patch(ctx, "changed", types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{}))
		must(nodes.Create(ctx, &corev1.Node{ObjectMeta: named("new")}, metav1.CreateOptions{}))

		got := strings.Join(drain(must(nodes.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion}))), ", ")
		if want := "DELETED gone, MODIFIED changed, ADDED new"; got != want {
			t.Errorf("saw %q, want %q", got, want)
		}
	})
}

func TestWatchFollowsItsSelector(t *testing.T) {
	inBubble(t, func(t *testing.T, ctx context.Context, client kubernetes.Interface) {
		nodes := client.CoreV1().Nodes()
		w := must(nodes.Watch(ctx, metav1.ListOptions{LabelSelector: "pool=a"}))
		must(nodes.Create(ctx, &corev1.Node{ObjectMeta: named("n")}, metav1.CreateOptions{}))
		for _, pool := range []string{"a", "a", "b"} {
			must(nodes.Patch(ctx, "n", types.StrategicMergePatchType,
				fmt.Appendf(nil, `{"metadata":{"labels":{"pool":%q}}}`, pool), metav1.PatchOptions{}))
		}
		if got, want := strings.Join(drain(w), ", "), "ADDED n, DELETED n"; got != want {
			t.Errorf("saw %q, want %q", got, want)
		}
	})
}

func TestUnreadWatchLosesNothingAndAnOldOneExpires(t *testing.T) {
	inBubble(t, func(t *testing.T, ctx context.Context, client kubernetes.Interface) {
		const count = 5000
		nodes := client.CoreV1().Nodes()
		start := metav1.ListOptions{ResourceVersion: must(nodes.List(ctx, metav1.ListOptions{})).ResourceVersion}
		w := must(nodes.Watch(ctx, start))
		for i := range count {
			must(nodes.Create(ctx, &corev1.Node{ObjectMeta: named(fmt.Sprint("node-", i))}, metav1.CreateOptions{}))
		}
		check(nodes.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
		if got := len(drain(w)); got != 2*count {
			t.Errorf("saw %d events, want %d", got, 2*count)
		}
		if _, err := nodes.Watch(ctx, start); !apierrors.IsResourceExpired(err) {
			t.Errorf("a watch from before the forgotten deletions gave %v", err)
		}
	})
}

// oneAddress is a cloud that gives every Service the same address.
type oneAddress struct{ cloudprovider.Interface }

type oneBalancer struct{ cloudprovider.LoadBalancer }

func (oneAddress) LoadBalancer() (cloudprovider.LoadBalancer, bool) { return oneBalancer{}, true }

func (oneBalancer) EnsureLoadBalancer(context.Context, string, *corev1.Service, []*corev1.Node) (*corev1.LoadBalancerStatus, error) {
	return &corev1.LoadBalancerStatus{Ingress: []corev1.LoadBalancerIngress{{IP: "198.18.0.1"}}}, nil
}

func (oneBalancer) GetLoadBalancer(context.Context, string, *corev1.Service) (*corev1.LoadBalancerStatus, bool, error) {
	return nil, false, nil
}

func TestServiceControllerRunsOnIt(t *testing.T) {
	inBubble(t, func(t *testing.T, ctx context.Context, client kubernetes.Interface) {
		must(client.CoreV1().Nodes().Create(ctx, &corev1.Node{ObjectMeta: named("node-1")}, metav1.CreateOptions{}))
		factory := informers.NewSharedInformerFactory(client, 0)
		core := factory.Core().V1()
		controller := must(servicecontroller.New(oneAddress{}, client, core.Services(), core.Nodes(), "test"))
		factory.Start(ctx.Done())
		synctest.Wait()
		go controller.Run(ctx, 1)
		time.Sleep(servicecontroller.HeadStart)

		services := client.CoreV1().Services("default")
		must(services.Create(ctx, balancer("web"), metav1.CreateOptions{}))
		synctest.Wait()
		web := must(services.Get(ctx, "web", metav1.GetOptions{}))
		if addresses := web.Status.LoadBalancer.Ingress; len(web.Finalizers) != 1 || len(addresses) != 1 || addresses[0].IPMode == nil {
			t.Fatalf("finalizers %v, status %v", web.Finalizers, web.Status)
		}
		events := must(client.CoreV1().Events("").List(ctx, metav1.ListOptions{FieldSelector: "involvedObject.name=web"}))
		if len(events.Items) != 2 {
			t.Errorf("want Ensuring and Ensured, made in one instant; got %v", events.Items)
		}

		check(services.Delete(ctx, "web", metav1.DeleteOptions{}))
		synctest.Wait()
		if left := must(core.Services().Lister().List(labels.Everything())); len(left) != 0 {
			t.Errorf("still there: %v", left)
		}
	})
}
