package aws

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// assumeForIngresses makes the classes first, since they decide which Ingresses are the controller's.
func (a *account) assumeForIngresses(all []runtime.Object, try func(cloud.Assumption) bool) {
	add := func(assumption cloud.Assumption) bool {
		made := try(assumption)
		if made && assumption.Object != nil {
			all = append(slices.Clip(all), assumption.Object)
		}
		return made
	}
	cluster := alb.NewCluster(a.cluster(), a.ClusterName(), all)
	for _, ing := range cluster.Ingresses {
		before := len(all)
		if a.assumeClass(cluster, ing, usesAutoMode(all), add); len(all) > before {
			cluster = alb.NewCluster(a.cluster(), a.ClusterName(), all)
		}
	}
	var hosts []string
	for _, ing := range cluster.Ingresses {
		m, err := cluster.Classify(ing)
		if m == nil || err != nil || !cluster.Flags.Runs(m.Auto) {
			continue
		}
		s := assumer{account: a, about: ing, owner: settings.LBC, try: add}
		s.assumePlace(m)
		s.assumeOwnGroups(cluster, m)
		a.assumePrefixLists(ing, m.List(alb.PrefixLists), try)
		for _, arn := range m.List(alb.Certificates) {
			s.assumeCertificate(arn, cmp.Or(strings.Join(m.Hosts(), ", "), "example.com"))
		}
		if lacking := slices.DeleteFunc(m.Hosts(), func(host string) bool { return slices.Contains(hosts, host) }); m.Discovers() &&
			len(lacking) > 0 {
			hosts = append(hosts, lacking...)
			s.assumeDiscovered(lacking)
		}
		for _, p := range m.AllPaths() {
			action, _ := m.ActionOf(p)
			s.assumeBehind(cluster, m, action, all)
		}
	}
	for _, o := range all {
		if u, ok := o.(*unstructured.Unstructured); ok && a.bindingIn(u) != nil {
			(&assumer{account: a, about: u, owner: settings.LBC, try: try}).assumeFront(a.bindingIn(u), cluster)
		}
	}
}

// assumePlace gives the load balancer the subnets that it names, or subnets in two zones to discover.
func (s *assumer) assumePlace(m *alb.Member) {
	selector := m.Params.Subnets
	switch {
	case selector != nil && selector.IDs != nil:
		s.assumeSubnets(selector.IDs)
	case selector == nil && m.Settings.Has(alb.Subnets):
		s.assumeSubnets(subnetsOn(m))
	default:
		s.assumeDiscoverable(selector, true)
	}
}

// assumeDiscoverable has the cluster's subnets match a selector, which may be nil.
func (s *assumer) assumeDiscoverable(selector *alb.SubnetSelector, twoZones bool) {
	if s.statesSubnets() {
		return
	}
	tags := []string{publicRoleTag + "=1", internalRoleTag + "=1"}
	if selector != nil {
		for _, key := range slices.Sorted(maps.Keys(selector.Tags)) {
			tag := key + "=" + cmp.Or(selector.Tags[key]...)
			tags = append(tags, tag)
			s.note(fmt.Sprintf("The cluster's subnets have the tag %s.", tag), fmt.Sprintf("the cluster's subnets have the tag %q", tag))
		}
	}
	if twoZones && len(s.clusterSubnets()) == 1 && len(s.config.ZoneNames) > 1 {
		zone := s.config.ZoneNames[1]
		s.note(fmt.Sprintf("The VPC has a subnet in %s too. An Application Load Balancer needs two zones.", zone),
			fmt.Sprintf(`a public subnet "second-zone" in zone %q tagged %q`, zone, strings.Join(tags, ", ")))
	}
}

// assumeOwnGroups makes the security groups that an Ingress names.
func (s *assumer) assumeOwnGroups(cluster alb.Cluster, m *alb.Member) {
	managed := slices.ContainsFunc(cluster.Ingresses, func(ing *networkingv1.Ingress) bool {
		if on, _ := alb.Annotations(ing.Annotations).Flag(alb.ManageNodeRules); !on {
			return false
		}
		other, _ := cluster.Classify(ing)
		return other != nil && other.Group == m.Group
	})
	s.assumeFrontGroups(m.Settings.List(alb.SecurityGroups), managed)
}

// assumeFrontGroups also opens the nodes to them, unless the controller is to.
func (s *assumer) assumeFrontGroups(names []string, managed bool) {
	for _, name := range names {
		if s.assumeGroup(name) {
			s.note(fmt.Sprintf("Security group %q admits everyone.", name), fmt.Sprintf(`security group %q admits "0.0.0.0/0" to every port`, name))
		}
		if !managed && !s.statesNodeGroups() {
			s.try(cloud.Assumption{
				For: s.about, Annotations: map[string]string{assumedNodeRule: "true"},
				Step: fmt.Sprintf("security group %q admits security group %q to every port", nodeGroupName, name),
			})
		}
	}
}

// assumePrefixLists has each hold one client on the internet and one in the VPC.
func (a *account) assumePrefixLists(o metav1.Object, ids []string, try func(cloud.Assumption) bool) {
	for _, id := range ids {
		if _, exists := a.prefixLists.Load(id); !exists && isID(id, "pl-") {
			try(cloud.Assumption{
				For: o, What: fmt.Sprintf("Prefix list %q exists, and holds the clients that should get in.", id),
				Step: fmt.Sprintf(`a prefix list %q that holds "203.0.113.0/28, %s"`, id, a.Layout().Clients),
			})
		}
	}
}

func (s *assumer) assumeDiscovered(hosts []string) {
	list := strings.Join(hosts, ", ")
	arn := s.madeUpCertificate(list)
	s.note(fmt.Sprintf("ACM holds an issued certificate for %s, in the cluster's region.", prose.List(hosts)),
		fmt.Sprintf("a cloud certificate %q for %q", arn, list))
}

// assumeBehind makes what one of an Ingress's actions needs: node labels, a login's Secret, and the user's own target groups.
func (s *assumer) assumeBehind(cluster alb.Cluster, m *alb.Member, action alb.Action, all []runtime.Object) {
	for _, t := range action.Targets() {
		if own := cmp.Or(t.TargetGroupARN, t.TargetGroupName); own != nil {
			s.assumeTargetGroup(*own, alb.HTTP, all)
		} else if cluster.TargetTypeOf(m, *t.ServiceName) != "ip" {
			wanted, _ := cluster.Over(m, *t.ServiceName).Pairs(alb.NodeLabels)
			s.assumeLabels(wanted)
		}
	}
	if ports, _ := m.Ports(); slices.Contains(slices.Collect(maps.Values(ports)), alb.HTTPS) {
		s.assumeClient(m.Namespace, cluster.LoginSettings(m, action).OIDCSecret(), all)
	}
}

// assumeClient makes the Secret of a login.
func (s *assumer) assumeClient(namespace, name string, all []runtime.Object) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 ||
		slices.ContainsFunc(all, func(o runtime.Object) bool {
			secret, ok := o.(*corev1.Secret)
			return ok && secret.Namespace == namespace && secret.Name == name
		}) {
		return
	}
	secret := &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Data: map[string][]byte{"clientID": []byte("assumed"), "clientSecret": []byte("assumed")},
	}
	s.try(cloud.Assumption{
		For: s.about, What: fmt.Sprintf("Secret %q exists, with the keys clientID and clientSecret.", name), Object: secret,
	})
}
