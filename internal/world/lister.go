package world

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
)

// uncached returns an informer whose lister gets a Service from the API itself.
// On virtual time a cache's lag has no length, so whether the service controller
// saw its own last write, such as a finalizer's removal, would be up to Go's
// scheduler and not to the seed.
func (w *World) uncached(informer coreinformers.ServiceInformer) coreinformers.ServiceInformer {
	if w.Config.onRealClock() {
		return informer
	}
	return uncachedInformer{informer, w}
}

type uncachedInformer struct {
	coreinformers.ServiceInformer
	world *World
}

func (i uncachedInformer) Lister() corelisters.ServiceLister {
	return uncachedLister{i.ServiceInformer.Lister(), i.world}
}

type uncachedLister struct {
	corelisters.ServiceLister
	world *World
}

func (l uncachedLister) Services(namespace string) corelisters.ServiceNamespaceLister {
	return uncachedNamespace{l.ServiceLister.Services(namespace), l.world, namespace}
}

type uncachedNamespace struct {
	corelisters.ServiceNamespaceLister
	world     *World
	namespace string
}

func (n uncachedNamespace) Get(name string) (*corev1.Service, error) {
	return n.world.Client.CoreV1().Services(n.namespace).Get(n.world.ctx, name, metav1.GetOptions{})
}
