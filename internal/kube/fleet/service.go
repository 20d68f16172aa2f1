package fleet

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/kube/fleet/endpoints"
)

// A service is all that goes by one Service's name. Any part may be missing.
type service struct {
	key
	obj    *corev1.Service
	slices map[string]*discoveryv1.EndpointSlice
	// manual is the Endpoints object that a user wrote.
	manual *corev1.Endpoints //nolint:staticcheck // Deprecated, and still mirrored.
}

func compareServices(a, b *service) int { return compareKeys(a.key, b.key) }

// touchService returns a name's record, marked to be looked at again.
func (f *Fleet) touchService(k key) *service {
	s := f.services[k]
	if s == nil {
		s = &service{key: k, slices: map[string]*discoveryv1.EndpointSlice{}}
		f.services[k] = s
	}
	f.staleServices.add(s)
	return s
}

func (f *Fleet) sawService(obj *corev1.Service, gone bool) {
	s := f.touchService(keyOf(obj))
	before := s.obj
	if s.obj = obj; gone {
		s.obj = nil
		f.servicesBySelector.Set(s, obj.Namespace, nil)
	} else if before == nil || !sameTargets(before, obj) {
		f.servicesBySelector.Set(s, obj.Namespace, obj.Spec.Selector)
		// Pods may have a new port to open.
		for _, p := range f.selectedBy(obj) {
			f.stalePods.add(p)
		}
	}
}

func sameTargets(a, b *corev1.Service) bool {
	return maps.Equal(a.Spec.Selector, b.Spec.Selector) && slices.EqualFunc(a.Spec.Ports, b.Spec.Ports, func(p, q corev1.ServicePort) bool {
		return p.Port == q.Port && p.TargetPort == q.TargetPort && p.Protocol == q.Protocol
	})
}

func (f *Fleet) sawEndpoints(obj *corev1.Endpoints, gone bool) { //nolint:staticcheck // Deprecated, and still mirrored.
	s := f.touchService(keyOf(obj))
	if s.manual = obj; gone || obj.Labels[discoveryv1.LabelSkipMirror] == "true" {
		s.manual = nil
	}
}

func (f *Fleet) sawSlice(obj *discoveryv1.EndpointSlice, gone bool) {
	at := keyOf(obj)
	if owner := f.sliceOwners[at]; owner != nil {
		if !gone && !newer(obj, owner.slices[obj.Name]) {
			return
		}
		delete(owner.slices, obj.Name)
		delete(f.sliceOwners, at)
		f.touchService(owner.key)
	}
	if name := obj.Labels[discoveryv1.LabelServiceName]; name != "" && !gone {
		f.keepSlice(f.touchService(key{Namespace: obj.Namespace, Name: name}), obj)
	}
}

func (f *Fleet) keepSlice(s *service, obj *discoveryv1.EndpointSlice) {
	s.slices[obj.Name], f.sliceOwners[keyOf(obj)] = obj, s
}

// servicesOf returns the Services that select a pod, in no order.
func (f *Fleet) servicesOf(obj *corev1.Pod) (all []*service) {
	for s := range f.servicesBySelector.Candidates(obj.Namespace, obj.Labels) {
		if endpoints.Selects(s.obj, obj) {
			all = append(all, s)
		}
	}
	return all
}

func (f *Fleet) touchServices(obj *corev1.Pod) {
	for _, s := range f.servicesOf(obj) {
		f.staleServices.add(s)
	}
}

func (f *Fleet) selectedBy(svc *corev1.Service) (all []*pod) {
	for p := range f.podsByLabel.Candidates(svc.Namespace, svc.Spec.Selector) {
		if endpoints.Selects(svc, p.obj) {
			all = append(all, p)
		}
	}
	slices.SortFunc(all, comparePods)
	return all
}

func (s *service) sortedSlices() (all []*discoveryv1.EndpointSlice) {
	for _, name := range slices.Sorted(maps.Keys(s.slices)) {
		all = append(all, s.slices[name])
	}
	return all
}

func (f *Fleet) syncService(s *service) {
	err := f.writeSlices(s)
	f.attempt("service/"+s.String(), err, func() { f.touchService(s.key) })
	f.translate(s)
	if s.obj == nil && s.manual == nil && len(s.slices) == 0 {
		delete(f.services, s.key)
	}
}

func (f *Fleet) writeSlices(s *service) error {
	have := slices.DeleteFunc(s.sortedSlices(), func(slice *discoveryv1.EndpointSlice) bool { return !endpoints.Managed(slice) })
	var want []*discoveryv1.EndpointSlice
	switch {
	case s.obj == nil || s.obj.Spec.Type == corev1.ServiceTypeExternalName:
	case endpoints.HasSelector(s.obj):
		var backends []endpoints.Backend
		for _, p := range f.selectedBy(s.obj) {
			if p.address.IsValid() && p.obj.Status.PodIP != "" {
				backends = append(backends, endpoints.Backend{Pod: p.obj, Zone: p.node.zone()})
			}
		}
		want = endpoints.FromPods(s.obj, backends, have)
	case s.manual != nil:
		want = endpoints.Mirror(s.obj, s.manual.Subsets, have)
	}

	api := f.config.Client.DiscoveryV1().EndpointSlices(s.Namespace)
	for _, slice := range want {
		var err error
		switch known := s.slices[slice.Name]; {
		case known == nil:
			slice, err = api.Create(f.ctx, slice, metav1.CreateOptions{})
		case endpoints.Same(known, slice):
			continue
		default:
			slice.ResourceVersion = known.ResourceVersion
			slice, err = api.Update(f.ctx, slice, metav1.UpdateOptions{})
		}
		if err != nil {
			return err
		}
		f.keepSlice(s, slice)
		f.wrote = true
	}
	for _, slice := range have {
		if slices.ContainsFunc(want, func(kept *discoveryv1.EndpointSlice) bool { return kept.Name == slice.Name }) {
			continue
		}
		if err := api.Delete(f.ctx, slice.Name, exactly(slice)); unlessGone(err) != nil {
			return err
		}
		delete(s.slices, slice.Name)
		delete(f.sliceOwners, keyOf(slice))
		f.buried[slice.UID], f.wrote = true, true
	}
	return nil
}
