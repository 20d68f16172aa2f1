package apiserver

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	fakediscovery "k8s.io/client-go/discovery/fake"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"
	appsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	fakeappsv1 "k8s.io/client-go/kubernetes/typed/apps/v1/fake"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	fakecorev1 "k8s.io/client-go/kubernetes/typed/core/v1/fake"
	discoveryv1 "k8s.io/client-go/kubernetes/typed/discovery/v1"
	fakediscoveryv1 "k8s.io/client-go/kubernetes/typed/discovery/v1/fake"
	networkingv1 "k8s.io/client-go/kubernetes/typed/networking/v1"
	fakenetworkingv1 "k8s.io/client-go/kubernetes/typed/networking/v1/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

// clientset uses client-go's generated fakes only to turn calls into actions.
// A Fake locks itself for the whole of a call, so each use of a busy group gets
// its own: callers do not queue, and OnWrite may call back.
type clientset struct {
	*fake.Clientset
	server *Server
}

func newClientset(s *Server) clientset {
	c := clientset{&fake.Clientset{}, s}
	s.serve(&c.Fake)
	return c
}

func (c clientset) CoreV1() corev1.CoreV1Interface {
	return &fakecorev1.FakeCoreV1{Fake: c.server.serve(&clienttesting.Fake{})}
}

func (c clientset) AppsV1() appsv1.AppsV1Interface {
	return &fakeappsv1.FakeAppsV1{Fake: c.server.serve(&clienttesting.Fake{})}
}

func (c clientset) DiscoveryV1() discoveryv1.DiscoveryV1Interface {
	return &fakediscoveryv1.FakeDiscoveryV1{Fake: c.server.serve(&clienttesting.Fake{})}
}

func (c clientset) NetworkingV1() networkingv1.NetworkingV1Interface {
	return &fakenetworkingv1.FakeNetworkingV1{Fake: c.server.serve(&clienttesting.Fake{})}
}

func (c clientset) Discovery() discovery.DiscoveryInterfaces {
	return &fakediscovery.FakeDiscovery{Fake: &clienttesting.Fake{}}
}

// serve makes the server answer the Fake's calls.
func (s *Server) serve(f *clienttesting.Fake) *clienttesting.Fake {
	calls := 0 // guarded by the Fake's lock
	f.AddReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if calls++; calls%64 == 0 {
			// A Fake logs every call. Clearing waits for this one to return.
			go f.ClearActions()
		}
		obj, err := s.react(action)
		return true, obj, err
	})
	f.AddWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
		w, err := s.watch(requestOf(action), action.(clienttesting.WatchActionImpl).ListOptions, kinds.Object.DeepCopyObject)
		return true, w, err
	})
	return f
}

func requestOf(action clienttesting.Action) request {
	return request{
		ctx: context.Background(), resource: action.GetResource(), namespace: action.GetNamespace(), subresource: action.GetSubresource(),
	}
}

// react answers an action, whose object is already a copy of the caller's.
func (s *Server) react(action clienttesting.Action) (runtime.Object, error) {
	r := requestOf(action)
	switch a := action.(type) {
	case clienttesting.GetActionImpl:
		r.name = a.Name
		return copied(s.get(r))
	case clienttesting.ListActionImpl:
		return s.typedList(r, a.Kind, a.ListOptions)
	case clienttesting.CreateActionImpl:
		if obj, ok := a.Object.(kinds.Object); ok {
			r.dryRun = len(a.CreateOptions.DryRun) > 0
			return copied(s.create(r, obj))
		}
	case clienttesting.UpdateActionImpl:
		if obj, ok := a.Object.(kinds.Object); ok {
			r.dryRun = len(a.UpdateOptions.DryRun) > 0
			return copied(s.update(r, obj))
		}
	case clienttesting.PatchActionImpl:
		r.name, r.dryRun, r.fieldValidation = a.Name, len(a.PatchOptions.DryRun) > 0, a.PatchOptions.FieldValidation
		return copied(s.patch(r, a.PatchType, a.Patch))
	case clienttesting.DeleteActionImpl:
		r.name = a.Name
		return nil, s.delete(r, a.DeleteOptions)
	case clienttesting.DeleteCollectionActionImpl:
		return nil, s.deleteCollection(r, a.DeleteOptions, a.ListOptions)
	}
	return nil, r.unsupported(action.GetVerb())
}

func copied(obj kinds.Object, err error) (runtime.Object, error) {
	if err != nil {
		return nil, err
	}
	return obj.DeepCopyObject(), nil
}

func (s *Server) typedList(r request, kind schema.GroupVersionKind, options metav1.ListOptions) (runtime.Object, error) {
	stored, revision, err := s.list(r, options)
	if err != nil {
		return nil, err
	}
	kind.Kind += "List"
	list, err := scheme.Scheme.New(kind)
	if err != nil {
		return nil, err
	}
	items := make([]runtime.Object, len(stored))
	for i, obj := range stored {
		items[i] = obj.DeepCopyObject()
	}
	list.(metav1.ListInterface).SetResourceVersion(revision)
	return list, meta.SetList(list, items)
}
