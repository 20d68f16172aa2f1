package proxies

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// A Chart is the objects that most proxies are installed as.
type Chart struct {
	// Name is that of its Deployment, its LoadBalancer Service and its ConfigMap.
	Namespace, Name string
	Labels          map[string]string
	Replicas        int32
	Container       corev1.Container
	// Annotations are its pods'. Grace is their terminationGracePeriodSeconds.
	Annotations map[string]string
	Grace       int64
	Ports       []corev1.ServicePort
	// Data, if not nil, makes a ConfigMap.
	Data map[string]string
	// Class, if not empty, makes an IngressClass for Controller.
	Class, Controller string
	DefaultClass      bool
	// HealthPath is what a load balancer is to probe on its traffic ports, if it must be told.
	HealthPath string
}

// Objects returns them in the order in which to apply them. The Service is the last but one, and the Deployment the last.
func (c Chart) Objects(how Installation) []runtime.Object {
	meta := metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Name}
	objects := []runtime.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.Namespace}}}
	if c.Class != "" {
		class := &networkingv1.IngressClass{
			ObjectMeta: metav1.ObjectMeta{Name: c.Class}, Spec: networkingv1.IngressClassSpec{Controller: c.Controller},
		}
		if c.DefaultClass {
			class.Annotations = map[string]string{networkingv1.AnnotationIsDefaultIngressClass: "true"}
		}
		objects = append(objects, class)
	}
	if c.Data != nil {
		objects = append(objects, &corev1.ConfigMap{ObjectMeta: meta, Data: c.Data})
	}
	svc := &corev1.Service{
		ObjectMeta: meta, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Selector: c.Labels, Ports: c.Ports},
	}
	if how.Local {
		svc.Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
	}
	if how.Fit != nil {
		how.Fit(svc, c.HealthPath)
	}
	return append(objects, svc, &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: new(max(c.Replicas, 1)), Selector: &metav1.LabelSelector{MatchLabels: c.Labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: c.Labels, Annotations: c.Annotations},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{c.Container}, TerminationGracePeriodSeconds: new(c.Grace)},
		},
	}})
}

// Mark gives objects, and the pods of workloads, their [MadeAnnotation], unless they have one.
func Mark(objects []runtime.Object, made string) []runtime.Object {
	mark := map[string]string{MadeAnnotation: made}
	for _, object := range objects {
		o := object.(metav1.Object)
		o.SetAnnotations(labels.Merge(mark, o.GetAnnotations()))
		if w, ok := WorkloadOf(o); ok {
			w.Template.Annotations = labels.Merge(mark, w.Template.Annotations)
		}
	}
	return objects
}

// Operate returns all that the proxies' operators keep in a cluster.
func Operate(all []*Proxy, c *Cluster) (objects []runtime.Object) {
	for _, p := range all {
		if p.Operate != nil {
			objects = append(objects, Mark(p.Operate(c), Operated)...)
		}
	}
	return objects
}

// Foresee returns the cluster that some objects will make, once the operators have acted on them.
func Foresee(all []*Proxy, objects []runtime.Object) *Cluster {
	read := func(objects []runtime.Object) *Cluster {
		typed := make([]metav1.Object, len(objects))
		for i, o := range objects {
			typed[i] = o.(metav1.Object)
		}
		return NewCluster(all, typed)
	}
	return read(slices.Concat(Operate(all, read(objects)), objects))
}
