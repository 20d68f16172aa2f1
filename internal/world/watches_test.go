package world_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/internal/world"
)

// A busyCluster tells its watchers of each change to a Service far later than a world's quiet period.
type busyCluster struct{}

func (busyCluster) Close() error { return nil }

func (busyCluster) Lend(context.Context, cluster.Want) (cluster.Loan, error) {
	api := apiserver.New(apiserver.Config{})
	return cluster.Loan{Client: busyClient{api.Client()}, Dynamic: api.Dynamic(), Return: func() error { api.Close(); return nil }}, nil
}

type (
	busyClient   struct{ kubernetes.Interface }
	busyCore     struct{ corev1.CoreV1Interface }
	busyServices struct{ corev1.ServiceInterface }
)

func (c busyClient) CoreV1() corev1.CoreV1Interface { return busyCore{c.Interface.CoreV1()} }

func (c busyCore) Services(namespace string) corev1.ServiceInterface {
	return busyServices{c.CoreV1Interface.Services(namespace)}
}

func (s busyServices) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	prompt, err := s.ServiceInterface.Watch(ctx, options)
	if err != nil {
		return nil, err
	}
	events := make(chan watch.Event)
	go func() {
		defer prompt.Stop()
		for event := range prompt.ResultChan() {
			time.Sleep(2 * time.Second)
			select {
			case events <- event:
			case <-ctx.Done():
				return
			}
		}
	}()
	return watch.NewProxyWatcher(events), nil
}

func TestSettleWaitsForLaggingWatches(t *testing.T) {
	clouds, err := all.Select("linode")
	if err != nil {
		t.Fatal(err)
	}
	// The world takes this clock for the real one.
	synctest.Test(t, func(t *testing.T) {
		defer time.Sleep(time.Hour)
		w, err := world.New(world.Config{Cloud: clouds[0], Setup: world.Setup{Nodes: 1, Zones: 1}, Cluster: busyCluster{}})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = w.Close() }()
		if err := w.Change(true, func() error { return apply(w, controller{}.service("web", "type: LoadBalancer,", 80)) }); err != nil {
			t.Fatal(err)
		}
		svc, err := w.Client.CoreV1().Services("default").Get(w.Context(), "web", metav1.GetOptions{})
		if err != nil || len(svc.Status.LoadBalancer.Ingress) == 0 {
			t.Fatalf("the world settled before the Service had an address (%v)", err)
		}
	})
}
