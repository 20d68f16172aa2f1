package azure

import (
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/azure/settings/agic"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
)

// assumeGateway makes what the Application Gateway's Ingresses name, on the gateway and in the cluster.
func (a *account) assumeGateway(all []runtime.Object, try func(cloud.Assumption) bool) {
	if !environment.On(a.agic().Installed) {
		return
	}
	stated, classes := a.statedAGIC(), classesIn(all)
	var taken []*networkingv1.Ingress
	for _, o := range all {
		ing, ok := o.(*networkingv1.Ingress)
		if !ok {
			continue
		}
		if class := a.missingClass(ing, classes); class != nil {
			classes = append(classes, class)
			try(cloud.Assumption{
				For: ing, What: fmt.Sprintf("IngressClass %q exists, and is the Application Gateway Ingress Controller's.", class.Name), Object: class,
			})
		}
		if a.flags().Takes(ing, classes) {
			taken = append(taken, ing)
		}
	}
	if len(taken) > 0 && a.config.Stated.Controllers.AGIC == nil {
		try(cloud.Assumption{
			For: taken[0], What: "The cluster runs the Application Gateway Ingress Controller, with a Standard_v2 gateway that can reach the pods.",
		})
	}
	secret, made := cloud.SecretAssumer(all, try), map[string]bool{}
	once := func(ing *networkingv1.Ingress, what, step string) {
		if !made[what] {
			made[what] = try(cloud.Assumption{For: ing, What: what, Step: "the Application Gateway " + step})
		}
	}
	for _, ing := range taken {
		if agic.PrivateAddress.On(ing) && stated.PrivateFrontend == nil && !a.flags().Private {
			once(ing, "The Application Gateway has a private frontend.", "has a private frontend")
		}
		if name := agic.Certificate.Get(ing); name != "" {
			hosts := hostsOf(taken, func(other *networkingv1.Ingress, _ string) bool { return agic.Certificate.Get(other) == name })
			once(ing, fmt.Sprintf("The Application Gateway has the certificate %q.", name),
				fmt.Sprintf("has a certificate %q for %q", name, strings.Join(hosts, ", ")))
		}
		for _, name := range agic.RootNames(ing) {
			once(ing, fmt.Sprintf("The Application Gateway trusts the root certificate %q.", name),
				fmt.Sprintf("trusts a root certificate %q", name))
		}
		for _, tls := range ing.Spec.TLS {
			secret(ing, tls.SecretName, hostsOf(taken, func(other *networkingv1.Ingress, host string) bool {
				return other.Namespace == ing.Namespace && agic.SecretFor(other, host, anySecret) == tls.SecretName
			})...)
		}
	}
}

// missingClass returns the IngressClass that an Ingress names, if that seems to be this controller's under another name than the chart's.
func (a *account) missingClass(ing *networkingv1.Ingress, classes []*networkingv1.IngressClass) *networkingv1.IngressClass {
	name, _ := frontdoor.IngressClass(ing)
	if a.config.Stated.Controllers.AGIC != nil || ing.Annotations[frontdoor.ClassAnnotation] != "" ||
		name == agic.ChartClass || !namesGateway(name) ||
		slices.ContainsFunc(classes, func(c *networkingv1.IngressClass) bool { return c.Name == name }) {
		return nil
	}
	return &networkingv1.IngressClass{
		TypeMeta:   metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "IngressClass"},
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: networkingv1.IngressClassSpec{Controller: agic.Controller},
	}
}

// hostsOf returns the hosts of the listeners of some rules. A certificate needs one, so there is always one.
func hostsOf(all []*networkingv1.Ingress, picks func(ing *networkingv1.Ingress, host string) bool) (hosts []string) {
	for _, ing := range all {
		for _, rule := range ing.Spec.Rules {
			if picks(ing, rule.Host) {
				hosts = append(append(hosts, rule.Host), agic.MoreHosts.List(ing)...)
			}
		}
	}
	slices.Sort(hosts)
	if hosts = slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return host == "" }); len(hosts) == 0 {
		return []string{"lbsim.example"}
	}
	return hosts
}
