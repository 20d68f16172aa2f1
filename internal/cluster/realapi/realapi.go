// Package realapi lends a real API server, which no controller manager serves,
// to one world after another: it installs the clouds' custom resources, and
// removes whatever was created through its clients.
package realapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/apiserver/warning"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/gateway"
)

// Namespace is for lbsim's own objects, which are never cleaned away. Nor is anything that is older than it.
const Namespace = fleet.OwnNamespace

// An API is a real server's clients.
type API struct {
	Client  kubernetes.Interface
	Dynamic dynamic.Interface
	since   time.Time
	calls   atomic.Int64

	mu sync.Mutex
	// used holds the resources that may have something to remove.
	used map[schema.GroupVersionResource]bool
}

// Connect prepares a server for its first world.
func Connect(ctx context.Context, config *rest.Config) (*API, error) {
	a := &API{used: map[schema.GroupVersionResource]bool{}}
	for _, resource := range []string{"nodes", "pods", "services", "namespaces"} {
		a.used[corev1.SchemeGroupVersion.WithResource(resource)] = true
	}
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandlerWithContext = -1, warning.Handler{}
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return recorder{a, next} })
	var err error
	if a.Client, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if a.Dynamic, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	if err := a.defineResources(ctx); err != nil {
		return nil, fmt.Errorf("defining the custom resources: %w", err)
	}
	namespaces := a.Client.CoreV1().Namespaces()
	own, err := namespaces.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}}, metav1.CreateOptions{})
	if err == nil {
		// Timestamps are whole seconds, and what follows must be seen to be newer.
		time.Sleep(time.Second)
	} else if apierrors.IsAlreadyExists(err) {
		own, err = namespaces.Get(ctx, Namespace, metav1.GetOptions{})
	}
	if err != nil {
		return nil, err
	}
	a.since = own.CreationTimestamp.Time
	return a, nil
}

// defineResources defines the kinds that clouds' clusters have from the start, without schemas.
func (a *API) defineResources(ctx context.Context) error {
	definitions := a.Dynamic.Resource(schema.GroupVersionResource{
		Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions",
	})
	for _, k := range cloud.CustomKinds(all.Clouds()) {
		if k.Role == kinds.Record || k.Generated != nil {
			// Its controller makes these behind the recorder's back.
			a.used[k.Current().GroupVersionResource()] = true
		}
		if !k.Installed {
			continue
		}
		var versions []any
		for i, version := range k.Versions {
			open := map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}}
			served := map[string]any{"name": version, "served": true, "storage": i == 0, "schema": open}
			if k.API == gateway.API {
				served["subresources"] = map[string]any{"status": map[string]any{}}
			}
			versions = append(versions, served)
		}
		plural, scope := k.Current().Resource, "Cluster"
		if k.Current().Namespaced {
			scope = "Namespaced"
		}
		_, err := definitions.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
			// A group under k8s.io needs this annotation.
			"metadata": map[string]any{
				"name": plural + "." + k.Group, "annotations": map[string]any{"api-approved.kubernetes.io": "unapproved, a stand-in"},
			},
			"spec": map[string]any{
				"group": k.Group, "scope": scope, "names": map[string]any{"kind": k.Kind, "plural": plural}, "versions": versions,
			},
		}}, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	return nil
}

type recorder struct {
	api  *API
	next http.RoundTripper
}

func (r recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	if resource, ok := collection(req.URL.Path); ok && req.Method == http.MethodPost {
		r.api.mu.Lock()
		r.api.used[resource] = true
		r.api.mu.Unlock()
	}
	r.api.calls.Add(1)
	defer r.api.calls.Add(-1)
	return r.next.RoundTrip(req)
}

// Calling reports whether the server has yet to begin its answer to some call.
func (a *API) Calling() bool { return a.calls.Load() > 0 }

// collection reads a path such as /apis/apps/v1/namespaces/default/deployments.
func collection(path string) (schema.GroupVersionResource, bool) {
	parts := strings.Split(strings.Trim(path, "/"), "/")
	if parts[0] == "api" {
		parts = slices.Insert(parts, 1, "")
	}
	if len(parts) != 4 && (len(parts) != 6 || parts[3] != "namespaces") {
		return schema.GroupVersionResource{}, false
	}
	return schema.GroupVersionResource{Group: parts[1], Version: parts[2], Resource: parts[len(parts)-1]}, true
}

// Clean removes every Node, all else that the clients have made, and whatever is
// new of some other resources, heeding no finalizer and no grace period.
func (a *API) Clean(ctx context.Context) error {
	a.mu.Lock()
	resources := slices.Collect(maps.Keys(a.used))
	a.mu.Unlock()
	// Namespaces go last: in one that has gone, no finalizer can be removed.
	namespaces := corev1.SchemeGroupVersion.WithResource("namespaces")
	errs := make([]error, len(resources))
	var all sync.WaitGroup
	for i, resource := range resources {
		if resource != namespaces {
			all.Go(func() { errs[i] = a.empty(ctx, resource) })
		}
	}
	all.Wait()
	if err := errors.Join(append(errs, a.empty(ctx, namespaces))...); err != nil {
		return fmt.Errorf("cleaning the cluster: %w", err)
	}
	return nil
}

func (a *API) empty(ctx context.Context, resource schema.GroupVersionResource) error {
	const atOnce = 8
	list, err := a.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return unlessGone(err)
	}
	var removals sync.WaitGroup
	errs, turns := make([]error, len(list.Items)), make(chan struct{}, atOnce)
	for i, o := range list.Items {
		if resource.Resource != "nodes" && (o.GetNamespace() == Namespace || !o.GetCreationTimestamp().After(a.since)) {
			continue
		}
		turns <- struct{}{}
		removals.Go(func() {
			errs[i] = unlessGone(a.remove(ctx, resource, &o))
			<-turns
		})
	}
	removals.Wait()
	return cmp.Or(errs...)
}

func (a *API) remove(ctx context.Context, resource schema.GroupVersionResource, o *unstructured.Unstructured) error {
	client := a.Dynamic.Resource(resource).Namespace(o.GetNamespace())
	if len(o.GetFinalizers()) > 0 {
		if _, err := client.Patch(ctx, o.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`),
			metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	now := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if err := client.Delete(ctx, o.GetName(), now); err != nil || resource.Resource != "namespaces" {
		return err
	}
	namespaces := a.Client.CoreV1().Namespaces()
	namespace, err := namespaces.Get(ctx, o.GetName(), metav1.GetOptions{})
	if err == nil {
		namespace.Spec.Finalizers = nil
		_, err = namespaces.Finalize(ctx, namespace, metav1.UpdateOptions{})
	}
	return err
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
