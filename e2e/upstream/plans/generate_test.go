//go:build e2e

package plans

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
)

// A sample is Ingresses that are meant as one group, and the objects that they name. Its name begins each of its namespaces.
type sample struct {
	name              string
	others, ingresses []*unstructured.Unstructured
}

// A generator makes one sample from a seed and its number alone.
type generator struct {
	*rand.Rand
	sample
	// spoilt is the bad value that the sample is to have, or nil. Used is true once it has.
	spoilt   *string
	used     bool
	nodePort int32
	// agreed are the annotations that the members mostly share.
	agreed map[string]string
}

// generate makes the even samples of good values, though some mixes of those fail. The odd
// ones take each bad value in turn, and are small, so that no other fault is likely to hide it.
func generate(seed uint64, number int) sample {
	var spoilt *string
	if number%2 == 1 {
		bad := badValues()
		spoilt = bad[rand.New(rand.NewPCG(seed, 0)).Perm(len(bad))[number/2%len(bad)]]
	}
	for random := rand.New(rand.NewPCG(seed, uint64(number))); ; {
		g := &generator{Rand: random, spoilt: spoilt, nodePort: 30000 + int32(number%100)*10}
		g.name = fmt.Sprintf("g%04d", number)
		if g.group(); g.used || spoilt == nil {
			return g.sample
		}
	}
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

// upTo returns from 1 to most, or 1 in a small sample.
func (g *generator) upTo(most int) int {
	if g.spoilt != nil {
		return 1
	}
	return 1 + g.IntN(most)
}

func (g *generator) spoils(s setting) bool {
	for i := range s.bad {
		if &s.bad[i] == g.spoilt {
			return true
		}
	}
	return false
}

// wants makes a rare setting rarer in a small sample.
func (g *generator) wants(s setting, percent int) bool {
	if g.spoilt != nil && percent <= 30 {
		percent /= 4
	}
	return g.spoils(s) && !g.used || g.chance(percent) && !g.spoils(s)
}

func (g *generator) value(s setting) string {
	value := s.good[g.IntN(len(s.good))]
	if g.spoils(s) {
		value, g.used = *g.spoilt, true
	}
	return strings.ReplaceAll(value, "OWN", g.name)
}

func (g *generator) annotate(annotations map[string]string, percent int, all ...setting) {
	for _, s := range all {
		if g.wants(s, percent) {
			annotations[alb.Prefix+s.key] = g.value(s)
		}
	}
}

func wire(apiVersion, kind string, o any) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(o))}
	u.SetAPIVersion(apiVersion)
	u.SetKind(kind)
	delete(u.Object, "status")
	return u
}

func (g *generator) group() {
	members := g.upTo(4)
	namespaces := []string{g.name}
	if members > 1 && g.chance(40) {
		namespaces = append(namespaces, g.name+"-b")
	}
	class := alb.ChartClass
	if g.chance(30) && g.spoilt == nil || slices.ContainsFunc(append(params, paramsName), g.spoils) {
		class = g.class()
	}
	g.agreed = map[string]string{}
	g.annotate(g.agreed, 15, shared...)
	if g.annotate(g.agreed, 60, listenPorts); g.spoilt != nil && !g.spoils(listenPorts) {
		// Some values are read only for one protocol.
		g.agreed[string(alb.ListenPorts)] = `[{"HTTP":80},{"HTTPS":443}]`
	}
	if strings.Contains(g.agreed[string(alb.ListenPorts)], "443") {
		g.annotate(g.agreed, 30, sslRedirect)
	}
	grouped := map[string]string{}
	if members > 1 || g.chance(20) {
		g.annotate(grouped, 100, groupName)
	}
	for _, i := range g.Perm(members) {
		ing := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{
			Namespace: namespaces[g.IntN(len(namespaces))], Name: []string{"shop", "admin", "shop-2", "z.internal-tools"}[i],
			Annotations: map[string]string{},
		}}
		for key, value := range grouped {
			ing.Annotations[key] = value
		}
		g.member(ing, class, members)
		g.ingresses = append(g.ingresses, wire("networking.k8s.io/v1", "Ingress", ing))
	}
	for _, name := range namespaces {
		g.namespace(name)
	}
}

func (g *generator) namespace(name string) {
	g.others = append(g.others,
		wire("v1", "Namespace", &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"team": "shop"}}}),
		wire("v1", "Secret", &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "oidc"},
			Data:       map[string][]byte{"clientID": []byte("id\n"), "clientSecret": []byte("none")},
		}))
	for _, service := range []string{"web", "api"} {
		svc := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: service, Annotations: map[string]string{}}}
		svc.Spec.Selector = map[string]string{"app": service}
		svc.Spec.Ports = []corev1.ServicePort{
			{Name: "http", Port: 80, TargetPort: intstr.FromInt32(8080)}, {Name: "admin", Port: 9090, TargetPort: intstr.FromString("admin")},
		}
		if service == "web" || g.chance(70) {
			svc.Spec.Type = corev1.ServiceTypeNodePort
			svc.Spec.Ports[0].NodePort, svc.Spec.Ports[1].NodePort, g.nodePort = g.nodePort, g.nodePort+1, g.nodePort+2
		}
		if g.chance(30) {
			g.annotate(svc.Annotations, 15, append(targets, targetType, serviceTags)...)
			g.login(svc.Annotations, 15)
		}
		g.others = append(g.others, wire("v1", "Service", svc))
	}
}

func (g *generator) class() string {
	spec := map[string]json.RawMessage{}
	for _, s := range params {
		if g.wants(s, 20) {
			spec[s.key] = json.RawMessage(g.value(s))
		}
	}
	p := &unstructured.Unstructured{}
	check(p.UnmarshalJSON(must(json.Marshal(map[string]any{
		"apiVersion": settings.APIVersion(false).String(), "kind": settings.ParamsKind,
		"metadata": map[string]string{"name": g.name}, "spec": spec,
	}))))
	class := &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: g.name}, Spec: networkingv1.IngressClassSpec{
		Controller: alb.Controller,
		Parameters: &networkingv1.IngressClassParametersReference{
			APIGroup: new(settings.APIGroup), Kind: settings.ParamsKind, Name: g.value(paramsName),
		},
	}}
	g.others = append(g.others, p, wire("networking.k8s.io/v1", "IngressClass", class))
	return g.name
}

func (g *generator) login(annotations map[string]string, percent int) {
	if !g.wants(login, percent) {
		return
	}
	for line := range strings.SplitSeq(g.value(login), "\n") {
		key, value, _ := strings.Cut(line, ": ")
		annotations[alb.Prefix+key] = value
	}
}

func (g *generator) member(ing *networkingv1.Ingress, class string, members int) {
	a := ing.Annotations
	switch {
	case g.chance(10) && g.spoilt == nil:
		a["kubernetes.io/ingress.class"] = alb.ChartClass
	case g.wants(className, 10) && (g.spoilt == nil || g.spoils(className)):
		ing.Spec.IngressClassName = new(g.value(className))
	default:
		ing.Spec.IngressClassName = &class
	}
	if members == 1 || g.chance(85) {
		for key, value := range g.agreed {
			a[key] = value
		}
	}
	if members > 1 {
		g.annotate(a, 1, append(shared, listenPorts)...)
	}
	g.annotate(a, 40, groupOrder)
	if ports, stated := a[string(alb.ListenPorts)]; strings.Contains(ports, "HTTPS") {
		g.annotate(a, 75, certificateARN)
	} else if !stated {
		g.annotate(a, 25, certificateARN)
	}
	g.annotate(a, 85, targetType)
	g.annotate(a, 10, append(targets, regexPaths)...)
	g.login(a, 20)

	for range g.upTo(3) * min(g.IntN(8), 1) {
		rule := networkingv1.IngressRule{Host: g.value(host)}
		if !g.chance(5) {
			rule.HTTP = &networkingv1.HTTPIngressRuleValue{}
			for range g.upTo(4) {
				rule.HTTP.Paths = append(rule.HTTP.Paths, g.path(a))
			}
		}
		ing.Spec.Rules = append(ing.Spec.Rules, rule)
	}
	if len(ing.Spec.Rules) == 0 && members > 1 {
		paths := &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{g.path(a)}}
		ing.Spec.Rules = []networkingv1.IngressRule{{IngressRuleValue: networkingv1.IngressRuleValue{HTTP: paths}}}
	}
	if len(ing.Spec.Rules) == 0 || g.chance(30/members) {
		ing.Spec.DefaultBackend = new(g.backend(a))
	}
	if g.wants(tlsHost, 20) {
		ing.Spec.TLS = []networkingv1.IngressTLS{{Hosts: of(g.value(tlsHost))}}
	}
}

func (g *generator) path(annotations map[string]string) networkingv1.HTTPIngressPath {
	kinds := []networkingv1.PathType{
		networkingv1.PathTypePrefix, networkingv1.PathTypePrefix, networkingv1.PathTypeExact, networkingv1.PathTypeImplementationSpecific,
	}
	kind, paths := kinds[g.IntN(len(kinds))], plainPath
	if kind == networkingv1.PathTypeImplementationSpecific {
		paths = specificPath
	}
	return networkingv1.HTTPIngressPath{PathType: &kind, Path: g.value(paths), Backend: g.backend(annotations)}
}

// backend also makes the annotations that go by its name.
func (g *generator) backend(annotations map[string]string) networkingv1.IngressBackend {
	name, port, _ := strings.Cut(g.value(backend), ":")
	named := func(s setting) setting { return setting{s.key + name, s.good, s.bad} }
	if port == alb.UseAnnotation {
		g.annotate(annotations, 90, named(action))
	}
	g.annotate(annotations, 12, named(conditions), named(transforms))
	ref := intstr.Parse(port)
	return networkingv1.IngressBackend{
		Service: &networkingv1.IngressServiceBackend{Name: name, Port: networkingv1.ServiceBackendPort{Name: ref.StrVal, Number: ref.IntVal}},
	}
}
