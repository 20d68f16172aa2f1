package frontdoor

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/provider"
)

func listServices(ctx context.Context, client kubernetes.Interface) ([]metav1.Object, error) {
	list, err := client.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return pointers(list.Items), nil
}

func readService(o metav1.Object) (FrontDoor, bool) {
	svc, ok := o.(*corev1.Service)
	if !ok {
		return FrontDoor{}, false
	}
	door := FrontDoor{Kind: "Service", Exposed: svc.Spec.Type == corev1.ServiceTypeLoadBalancer}
	if class := svc.Spec.LoadBalancerClass; class != nil {
		door.Class, door.ClassField = *class, []string{"spec", "loadBalancerClass"}
	}
	for _, status := range svc.Status.LoadBalancer.Ingress {
		door.Addresses = append(door.Addresses, cmp.Or(status.IP, status.Hostname))
	}
	for i, port := range svc.Spec.Ports {
		door.Routes = append(door.Routes, Route{
			Port: uint16(port.Port), Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP), Field: []string{"spec", "ports", strconv.Itoa(i)},
			TLS:      port.Port == 443 || strings.HasPrefix(port.Name, "https") || strings.EqualFold(ptr.Deref(port.AppProtocol, ""), "https"),
			Backends: []Backend{{Service: provider.ObjectOf("service", svc), Port: intstr.FromInt32(port.Port), Weight: 1}},
		})
	}
	return door, true
}
