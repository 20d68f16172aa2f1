package check

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/diagnosis"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/gateways"
	"github.com/lbsim/lbsim/internal/kube/proxies/known"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

func (s *session) hasGateways() bool {
	return slices.ContainsFunc(slices.Concat(s.before, s.objects), func(o manifest.Object) bool { return gateway.Is(o.Unstructured) })
}

// assumeGateways makes the Gateways and the classes that the manifests name and lack.
func (s *session) assumeGateways() error {
	if !s.hasGateways() {
		return nil
	}
	var guesses gateways.Guesses
	guesses.All, guesses.Elsewhere = s.world.Implementations()
	read := func() gateways.Guesses {
		all := slices.Concat(s.before, s.objects)
		guesses.Objects, guesses.Hints = gateway.Index(typed(all)), nil
		for _, o := range all {
			if kind, _ := kinds.Find(s.world.Kubectl.Custom, o.GroupVersionKind().GroupKind()); kind.API == gateway.API ||
				len(gateway.TargetsOf(o.Unstructured)) > 0 {
				guesses.Hints = append(guesses.Hints, o.GroupVersionKind().Group)
			}
		}
		return guesses
	}
	// A ListenerSet that is made up needs a Gateway in turn.
	for round := 0; round < 2 && !s.Complete; round++ {
		s.supplyFor(read().Gateways())
	}
	s.supplyFor(read().Classes())
	s.labelNamespaces(read().Objects)
	// The Services that proxies get depend on which listeners work, and may name things in the cloud.
	cluster := s.foresee()
	err := s.assumeCertificates(cluster, s.assumeReferences(cluster.Resolutions(known.Proxies())))
	s.operated = operatedFor(slices.Concat(s.before, s.objects), s.installed)
	return err
}

// labelNamespaces gives one that is not in the files the labels by which a listener would allow its routes.
func (s *session) labelNamespaces(o *gateway.Objects) {
	for _, r := range o.Routes {
		own := o.Namespace(r.Namespace)
		if s.Complete || own != nil && !strings.Contains(own.Annotations[diagnosis.ReplacedAnnotation], diagnosis.ReplacedNamespace) {
			continue
		}
		wanted := labels.Set{}
		for _, ref := range r.Spec.ParentRefs {
			if id, _ := gateway.ParentID(ref, r.Namespace); o.GatewayOf(id) != nil {
				for _, l := range o.GatewayOf(id).Spec.Listeners {
					if from := l.AllowedRoutes.Namespaces; *from.From == v1.NamespacesFromSelector && ptr.Deref(ref.SectionName, l.Name) == l.Name {
						wanted = labels.Merge(satisfying(from.Selector), wanted)
					}
				}
			}
		}
		if delete(wanted, corev1.LabelMetadataName); len(wanted) == 0 {
			continue
		}
		id := provider.Object{Kind: "namespace", Name: r.Namespace}
		if own == nil {
			s.supply(madeUpNamespace(s.inFiles(r.ID), r.Namespace))
		}
		for _, objects := range [][]manifest.Object{s.before, s.objects} {
			if i := slices.IndexFunc(objects, func(o manifest.Object) bool { return world.ID(o) == id }); i >= 0 {
				objects[i].Unstructured = objects[i].DeepCopy()
				objects[i].SetLabels(labels.Merge(wanted, objects[i].GetLabels()))
			}
		}
		s.note(r.ID, fmt.Sprintf("Namespace %q has the labels %s, by which the Gateway allows routes.", r.Namespace, wanted),
			"add the Namespace to the files.")
	}
}

// satisfying returns the labels that a selector asks for.
func satisfying(selector *metav1.LabelSelector) labels.Set {
	wanted := labels.Set{}
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil || selector == nil {
		return wanted
	}
	for _, r := range selector.MatchExpressions {
		switch r.Operator {
		case metav1.LabelSelectorOpIn:
			wanted[r.Key] = r.Values[0]
		case metav1.LabelSelectorOpExists:
			wanted[r.Key] = "true"
		}
	}
	return labels.Merge(wanted, selector.MatchLabels)
}

// assumeReferences makes what Gateways and routes refer to, apart from Services. It returns the certificates that they name, by who does.
func (s *session) assumeReferences(resolutions []*gateway.Resolution) (named []proxies.Door) {
	described := func(namespace string) bool {
		return slices.ContainsFunc(slices.Concat(s.in.Before, s.in.Objects), func(o manifest.Object) bool {
			return o.GetNamespace() == namespace
		})
	}
	for _, r := range resolutions {
		if !s.Complete {
			s.supplyFor((&gateways.References{Resolution: r, Custom: s.world.Kubectl.Custom, Described: described}).Supply())
		}
		for _, g := range r.Served {
			door := proxies.Door{ID: g.ID}
			for _, l := range g.Listeners {
				hosts := []string{l.Host()}
				for _, route := range l.Routes {
					hosts = append(hosts, l.HostsOf(route)...)
				}
				for _, ref := range l.CertificateRefs {
					door.Secrets = append(door.Secrets, proxies.Secret{Namespace: ref.Namespace, Name: ref.Name, Hosts: hosts})
				}
			}
			if ref := g.ClientCertificateRef(); ref != nil {
				door.Secrets = append(door.Secrets, proxies.Secret{Namespace: ref.Namespace, Name: ref.Name})
			}
			named = append(named, door)
		}
	}
	return named
}
