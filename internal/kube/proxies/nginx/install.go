package nginx

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/kube/proxies"
)

// release is the name that the chart gives the controller's objects.
const release = "ingress-nginx-controller"

// chart has what every installation shares.
func chart(namespace, name, class, controller string, flags ...string) proxies.Chart {
	probe := &corev1.Probe{
		ProbeHandler:        corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: healthPath, Port: intstr.FromInt32(healthPort)}},
		InitialDelaySeconds: 10,
	}
	return proxies.Chart{
		Namespace: namespace, Name: name, Class: class, Controller: controller, Data: map[string]string{}, HealthPath: healthPath,
		Container: corev1.Container{
			Name: "controller", ReadinessProbe: probe,
			Args: append([]string{
				"/" + program, "--ingress-class=" + class, "--controller-class=" + controller,
				"--publish-service=" + namespace + "/" + name, "--configmap=" + namespace + "/" + name,
			}, flags...),
			Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 80}, {Name: "https", ContainerPort: 443}},
		},
		Ports: []corev1.ServicePort{
			{Name: "http", Port: 80, TargetPort: intstr.FromString("http")}, {Name: "https", Port: 443, TargetPort: intstr.FromString("https")},
		},
	}
}

// install follows the values of chart 4.15.1.
func install(how proxies.Installation) ([]runtime.Object, error) {
	class, instance, resource := cmp.Or(how.Settings["ingress-class"], defaultClass), name, release
	if class != defaultClass {
		// A second installation needs names of its own.
		instance = strings.Trim(strings.ReplaceAll(class[:min(len(class), 32)], ".", "-"), "-")
		resource = "nginx-" + instance + "-controller"
	}
	c := chart(name, resource, class, cmp.Or(how.Settings["controller-class"], defaultController), "--validating-webhook=:8443")
	c.Labels = map[string]string{
		"app.kubernetes.io/name": name, "app.kubernetes.io/instance": instance, "app.kubernetes.io/component": "controller",
	}
	c.Container.Image, c.Grace = "registry.k8s.io/ingress-nginx/controller:v1.15.1", 300
	c.Container.Ports = append(c.Container.Ports, corev1.ContainerPort{Name: "webhook", ContainerPort: 8443})
	c.Container.Lifecycle = &corev1.Lifecycle{
		PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"/wait-shutdown"}}},
	}
	for i, port := range c.Ports {
		c.Ports[i].AppProtocol = new(port.Name)
	}
	p := Proxy()
	for _, key := range slices.Sorted(maps.Keys(how.Settings)) {
		if key == "ingress-class" || key == "controller-class" {
			continue
		} else if _, known := p.Lookup(proxies.ConfigMap, key); known {
			c.Data[key] = how.Settings[key]
		} else if _, known := p.Lookup(proxies.Flag, key); known {
			c.Container.Args = append(c.Container.Args, "--"+key+"="+how.Settings[key])
		} else {
			return nil, fmt.Errorf("ingress-nginx has no flag and no key in its ConfigMap that is called %q", key)
		}
	}
	return c.Objects(how), nil
}

// asCharted returns a controller with the chart's settings, for its webhook's opinion.
func asCharted(cluster *proxies.Cluster) *controller {
	return &controller{cluster: cluster, flags: values{}, global: values{}, minor: 15}
}
