// Package provider holds what the load-balancer providers in its subpackages
// share. Each of those does what a cloud's own controllers do, through that
// cloud's official SDK.
package provider

import (
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	cloudprovider "k8s.io/cloud-provider"
)

// Env is all that a provider knows of the outside. It reads no environment
// variable, credential file or metadata service.
type Env struct {
	// Endpoint is the base URL of the cloud's API, without a path.
	Endpoint string
	// HTTP carries every call to the cloud.
	HTTP *http.Client
	// Seed fixes the jitter of retries.
	Seed uint64

	Client  kubernetes.Interface
	Dynamic dynamic.Interface
	// Informers is started by the caller, after the provider has asked for what it needs.
	Informers informers.SharedInformerFactory

	// OnReconcile, if not nil, is told when a controller of the provider's own
	// starts on an object, and done is told how that ended.
	OnReconcile func(Object) (done func(error))
	// OnWork, if not nil, is told in place of OnReconcile, and also learns whose work it is.
	OnWork func(Work) (done func(error))
}

// Work is one controller's reconcile of one object.
type Work struct {
	// Controller is the upstream project that is modelled, such as "ingress-gce".
	Controller string
	// Task tells apart a controller's loops that work on the same object. It is empty for the main one.
	Task   string
	Object Object
}

// Working reports the start of a reconcile to OnWork, or else to OnReconcile.
func (e Env) Working(w Work) (done func(error)) {
	if e.OnWork == nil {
		return e.Reconciling(w.Object)
	}
	return e.OnWork(w)
}

// Reconciling reports the start of a reconcile to OnReconcile, if there is one.
func (e Env) Reconciling(o Object) (done func(error)) {
	if e.OnReconcile == nil {
		return func(error) {}
	}
	return e.OnReconcile(o)
}

// Controllers is what a provider adds to a cluster.
type Controllers struct {
	// Cloud is for Kubernetes' service controller to drive. It offers load balancers only.
	Cloud cloudprovider.Interface
	// Own are the provider's other controllers. Once Env.Informers has been started,
	// call each on a goroutine of its own. It runs until its context ends.
	Own []func(context.Context)
}

// An Object names a Kubernetes object.
type Object struct {
	// Kind is in lower case, such as "service".
	Kind, Namespace, Name string
}

// ObjectOf names o, which is of the given kind.
func ObjectOf(kind string, o metav1.Object) Object {
	return Object{kind, o.GetNamespace(), o.GetName()}
}

// String returns "kind/namespace/name", or "kind/name" outside a namespace.
func (o Object) String() string {
	if o.Namespace == "" {
		return o.Kind + "/" + o.Name
	}
	return o.Kind + "/" + o.Namespace + "/" + o.Name
}
