package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/kubectl"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/known"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// mostAssumptions bounds the installations of proxies. What needs more is untested.
const mostAssumptions = 50

// foresee returns the cluster that the manifests will make, with what has been assumed so far.
func (s *session) foresee() *proxies.Cluster {
	return proxies.Foresee(known.Proxies(), slices.Concat(s.installed, typed(slices.Concat(s.before, s.objects))))
}

// assumeProxies installs those that the manifests name and lack, and makes the certificates that proxies are to serve.
func (s *session) assumeProxies() error {
	cluster, done := s.foresee(), map[string]bool{}
	for _, p := range known.Proxies() {
		if p.Supply != nil && !s.Complete {
			if supplied := p.Supply(cluster); len(supplied) > 0 {
				s.supplyFor(supplied)
				cluster = s.foresee()
			}
		}
		for len(done) < mostAssumptions && p.Assume != nil && (p.Cloud == "" || p.Cloud == s.outcome.Title) {
			a, needed := p.Assume(cluster)
			line := installStep(p, a.Installation)
			if !needed || done[line.text] {
				break
			}
			objects, err := s.world.Chart(p, a.Installation)
			if err = cmp.Or(err, s.do(line)); err != nil {
				return err
			}
			done[line.text], s.installed = true, append(s.installed, objects...)
			s.note(s.doorOf(a.For).ID, a.What, "add its manifests to the files, to check them too.")
			cluster = s.foresee()
		}
	}
	s.dropStandInsFor(cluster.Instances)
	return s.assumeCertificates(cluster, s.assumeReferences(s.world.ReadGateways(cluster, nil).Resolutions))
}

// dropStandInsFor leaves out the pods that were made up for a Service which selects a proxy's.
func (s *session) dropStandInsFor(instances []proxies.Instance) {
	needless := func(o manifest.Object) bool {
		return s.in.StandIns[world.ID(o)] && slices.ContainsFunc(instances, func(in proxies.Instance) bool {
			return in.SelectedBy(&corev1.Service{
				ObjectMeta: metav1.ObjectMeta{Namespace: o.GetNamespace()}, Spec: corev1.ServiceSpec{Selector: input.Template(o).Labels},
			})
		})
	}
	s.before, s.objects = slices.DeleteFunc(s.before, needless), slices.DeleteFunc(s.objects, needless)
}

// operatedFor returns what the proxies' operators will make of some manifests, so that what those objects name is assumed too.
func operatedFor(objects []manifest.Object, installed []runtime.Object) (made []manifest.Object) {
	for _, p := range known.Proxies() {
		i := slices.IndexFunc(objects, func(o manifest.Object) bool {
			_, own := kinds.Find(p.Kinds, o.GroupVersionKind().GroupKind())
			return own && p.Gateway == nil || p.Gateway != nil && gateway.Is(o.Unstructured, gateway.GatewayKind)
		})
		if i < 0 || p.Operate == nil {
			continue
		}
		for _, o := range p.Operate(proxies.Foresee(nil, slices.Concat(installed, typed(objects)))) {
			at := objects[i]
			at.Unstructured, _ = kubectl.Unstructured(o) // an API object always converts
			made = append(made, at)
		}
	}
	return made
}

func (s *session) supplyFor(supplied []proxies.Supplied) {
	for _, o := range supplied {
		door := provider.ObjectOf(cmp.Or(s.doorOf(o.For).ID.Kind, "listenerset"), o.For)
		made := input.MadeUp(s.inFiles(door), o.Unstructured)
		if s.supply(append(s.namespaceFor(made), made)...); o.What != "" {
			s.note(door, o.What, "add it to the files, to check it too.")
		}
	}
}

// namespaceFor returns the Namespace of an object that was made up, unless the cluster will have it.
func (s *session) namespaceFor(o manifest.Object) []manifest.Object {
	name := o.GetNamespace()
	isIt := func(other manifest.Object) bool { return other.GetKind() == "Namespace" && other.GetName() == name }
	if name == "" || name == metav1.NamespaceDefault || name == metav1.NamespaceSystem ||
		slices.ContainsFunc(slices.Concat(s.before, s.objects), isIt) {
		return nil
	}
	return []manifest.Object{madeUpNamespace(o, name)}
}

func madeUpNamespace(origin manifest.Object, name string) manifest.Object {
	return input.MadeUp(origin, &corev1.Namespace{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: name},
	})
}

func installStep(p *proxies.Proxy, how proxies.Installation) step {
	line := given("%s is installed", p.Name)
	if how.Local {
		line.text += " with the Local traffic policy"
	}
	var settings []string
	for _, key := range slices.Sorted(maps.Keys(how.Settings)) {
		settings = append(settings, key+"="+how.Settings[key])
	}
	if settings != nil {
		line.text += fmt.Sprintf(" with %q", strings.Join(settings, "; "))
	}
	return line
}

// assumeCertificates makes one for all the hosts that name a Secret, since a certificate manager usually brings it.
func (s *session) assumeCertificates(cluster *proxies.Cluster, gateways []proxies.Door) error {
	var missing []string
	hosts, namedBy := map[string][]string{}, map[string]provider.Object{}
	want := func(by provider.Object, secrets []proxies.Secret) {
		for _, secret := range secrets {
			key, valid := secret.Namespace+"/"+secret.Name, len(validation.IsDNS1123Subdomain(secret.Name))+
				len(validation.IsDNS1123Label(secret.Namespace)) == 0
			if !valid || cluster.Secret(secret.Namespace, secret.Name) != nil {
				continue
			}
			if _, seen := hosts[key]; !seen {
				missing, namedBy[key] = append(missing, key), by
			}
			hosts[key] = append(hosts[key], secret.Hosts...)
		}
	}
	for _, g := range gateways {
		want(g.ID, g.Secrets)
	}
	for _, in := range cluster.Instances {
		running := proxies.Run(in, cluster)
		for _, door := range running.Doors {
			want(door.ID, door.Secrets)
		}
		want(in.ID, running.Secrets)
	}
	for _, key := range missing {
		names := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(hosts[key]))), func(host string) bool {
			return len(validation.IsDNS1123Subdomain(strings.ToLower(strings.TrimPrefix(host, "*.")))) > 0
		})
		line := given("a TLS secret %q for %q", key, cmp.Or(strings.Join(names, ", "), "example.com"))
		if s.do(line) != nil {
			continue
		}
		s.note(namedBy[key], fmt.Sprintf("The TLS Secret %q exists.", strings.TrimPrefix(key, metav1.NamespaceDefault+"/")), checkFirst)
		namespace, name, _ := strings.Cut(key, "/")
		made, err := s.world.Client.CoreV1().Secrets(namespace).Get(s.world.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		s.installed = append(s.installed, made)
	}
	return nil
}

// tested returns the front doors that have results of their own.
func (s *session) tested() ([]world.Provision, error) {
	doors, err := s.world.Provisions()
	return slices.DeleteFunc(doors, func(door world.Provision) bool {
		return s.world.StandsBehind(door.FrontDoor) && door.Intent.Private == "" && len(door.Intent.Sources) == 0
	}), err
}

// carries reports whether a route of the door in front of a proxy is one that the proxy's own doors are called through.
func carries(entry world.Provision, r frontdoor.Route, doors []world.Provision) bool {
	return slices.ContainsFunc(doors, func(door world.Provision) bool {
		return door.Entry == entry.ID && slices.ContainsFunc(door.Routes, func(inner frontdoor.Route) bool { return inner.Port == r.Port })
	})
}
