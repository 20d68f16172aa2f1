package endpoints

import (
	"fmt"
	"hash/fnv"
	"maps"
	"reflect"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// perSlice is kube-controller-manager's default --max-endpoints-per-slice.
const perSlice = 100

// pack puts members into slices, each with one set of ports. An endpoint stays
// in the slice that has it: moving it would take two writes, and between them
// a watcher would see it missing.
func pack(svc *corev1.Service, manager string, members []member, existing []*discoveryv1.EndpointSlice) []*discoveryv1.EndpointSlice {
	type place struct{ ports, endpoint string }
	home := map[place]string{}
	for _, s := range existing {
		ports := portsKey(s.Ports)
		for _, e := range s.Endpoints {
			home[place{ports, identity(e)}] = s.Name
		}
	}

	var all []*discoveryv1.EndpointSlice
	byName := map[string]*discoveryv1.EndpointSlice{}
	byPorts := map[string][]*discoveryv1.EndpointSlice{}
	add := func(name string, m member) {
		s := byName[name]
		if s == nil {
			s = newSlice(svc, manager, name)
			s.Ports = m.ports
			key := portsKey(m.ports)
			all, byName[name], byPorts[key] = append(all, s), s, append(byPorts[key], s)
		}
		s.Endpoints = append(s.Endpoints, m.endpoint)
	}

	var homeless []member
	for _, m := range members {
		if name, ok := home[place{portsKey(m.ports), identity(m.endpoint)}]; ok {
			add(name, m)
		} else {
			homeless = append(homeless, m)
		}
	}
	n := 0
	for _, m := range homeless {
		alike := byPorts[portsKey(m.ports)]
		if i := slices.IndexFunc(alike, func(s *discoveryv1.EndpointSlice) bool { return len(s.Endpoints) < perSlice }); i >= 0 {
			add(alike[i].Name, m)
			continue
		}
		for byName[sliceName(svc, n)] != nil {
			n++
		}
		add(sliceName(svc, n), m)
	}
	return all
}

// identity tells endpoints apart: pods on a host's network share an address.
func identity(e discoveryv1.Endpoint) string {
	switch {
	case e.TargetRef != nil:
		return e.TargetRef.Name
	case len(e.Addresses) > 0:
		return e.Addresses[0]
	}
	return ""
}

func portsKey(ports []discoveryv1.EndpointPort) string {
	var key []byte
	for _, p := range ports {
		key = append(append(key, ptr.Deref(p.Name, "")...), ptr.Deref(p.Protocol, "")...)
		key = append(strconv.AppendInt(key, int64(ptr.Deref(p.Port, 0)), 10), ' ')
	}
	return string(key)
}

// sliceName looks like a generated name, and is the same in every run.
func sliceName(svc *corev1.Service, n int) string {
	h := fnv.New32a()
	_, _ = h.Write([]byte(svc.Name))
	return fmt.Sprintf("%s-%05x", svc.Name, (h.Sum32()+uint32(n))&0xfffff)
}

func newSlice(svc *corev1.Service, manager, name string) *discoveryv1.EndpointSlice {
	labels := map[string]string{}
	maps.Copy(labels, svc.Labels)
	labels[discoveryv1.LabelServiceName], labels[discoveryv1.LabelManagedBy] = svc.Name, manager
	if svc.Spec.ClusterIP == corev1.ClusterIPNone {
		labels[corev1.IsHeadlessService] = ""
	}
	return &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Namespace: svc.Namespace, Labels: labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(svc, corev1.SchemeGroupVersion.WithKind("Service"))},
		},
		AddressType: discoveryv1.AddressTypeIPv4,
	}
}

// Same reports whether a slice already says what another does.
func Same(a, b *discoveryv1.EndpointSlice) bool {
	return maps.Equal(a.Labels, b.Labels) && sameItems(a.OwnerReferences, b.OwnerReferences) &&
		sameItems(a.Ports, b.Ports) && sameItems(a.Endpoints, b.Endpoints)
}

// sameItems takes an empty list and a nil one to be the same, as JSON does.
func sameItems[T any](a, b []T) bool { return len(a)+len(b) == 0 || reflect.DeepEqual(a, b) }
