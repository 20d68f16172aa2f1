package ingress

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"

	"github.com/lbsim/lbsim/provider/internal/control"
)

func backendConfigs() []schema.GroupVersionResource {
	return []schema.GroupVersionResource{
		{Group: "cloud.google.com", Version: "v1", Resource: "backendconfigs"},
		{Group: "cloud.google.com", Version: "v1beta1", Resource: "backendconfigs"},
	}
}

func frontendConfigs() []schema.GroupVersionResource {
	return []schema.GroupVersionResource{{Group: "networking.gke.io", Version: "v1beta1", Resource: "frontendconfigs"}}
}

func managedCertificates() []schema.GroupVersionResource {
	return []schema.GroupVersionResource{{Group: "networking.gke.io", Version: "v1", Resource: "managedcertificates"}}
}

// A configWatch reads BackendConfigs, FrontendConfigs and ManagedCertificates. It watches a kind only
// once something names one, because a cluster need not have their definitions.
type configWatch struct {
	client  dynamic.Interface
	changed func(namespace string)

	// watched belongs to the controller's one worker.
	watched map[schema.GroupVersionResource]bool
	running sync.WaitGroup
}

// follow is like get, and has changes reported from now until ctx ends.
func (w *configWatch) follow(
	ctx context.Context, versions []schema.GroupVersionResource, namespace, name string,
) (*unstructured.Unstructured, error) {
	for _, resource := range versions {
		if w.watched[resource] {
			continue
		}
		informer := dynamicinformer.NewFilteredDynamicInformer(w.client, resource, metav1.NamespaceAll, 0, nil, nil).Informer()
		err := control.OnChange(informer, func(before, after *unstructured.Unstructured) {
			w.changed(control.Latest(before, after).GetNamespace())
		})
		if err != nil {
			return nil, err
		}
		if w.watched == nil {
			w.watched = map[schema.GroupVersionResource]bool{}
		}
		w.watched[resource] = true
		w.running.Go(func() { informer.RunWithContext(ctx) })
	}
	return w.get(ctx, versions, namespace, name)
}

// get returns nil if there is no such object.
func (w *configWatch) get(
	ctx context.Context, versions []schema.GroupVersionResource, namespace, name string,
) (*unstructured.Unstructured, error) {
	for _, resource := range versions {
		o, err := w.client.Resource(resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
		if !apierrors.IsNotFound(err) {
			return o, err
		}
	}
	return nil, nil
}
