package linode

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/linode/settings"
	"github.com/lbsim/lbsim/internal/support/certs"
)

func (a *account) Assume(all []runtime.Object, certificate func(hosts ...string) tls.Certificate) []cloud.Assumption {
	secrets := map[string]bool{}
	for _, o := range all {
		if secret, ok := o.(*corev1.Secret); ok {
			secrets[secret.Namespace+"/"+secret.Name] = true
		}
	}
	var assumed []cloud.Assumption
	for _, o := range all {
		svc, ok := cloud.DefaultBalanced(o)
		if !ok {
			continue
		}
		for _, port := range settings.Ports(svc, a.legacy) {
			key := svc.Namespace + "/" + port.Secret
			if port.Protocol != "https" || secrets[key] || len(validation.IsDNS1123Subdomain(port.Secret)) > 0 {
				continue
			}
			host := svc.Name + ".example.com"
			secret, err := certs.Secret(svc.Namespace, port.Secret, certificate(host))
			if err != nil {
				continue
			}
			secrets[key] = true
			name := strings.TrimPrefix(cmp.Or(svc.Namespace, metav1.NamespaceDefault)+"/"+port.Secret, metav1.NamespaceDefault+"/")
			assumed = append(assumed, cloud.Assumption{
				For: svc, Object: secret,
				What: fmt.Sprintf("TLS Secret %q exists.", name), Step: fmt.Sprintf("a TLS secret %q for %q", name, host),
			})
		}
		if !a.legacy {
			assumed = append(assumed, a.assumeResources(svc)...)
		}
	}
	return assumed
}

// assumeResources makes what a Service names in the account. What is malformed or already there is left to the controller.
func (a *account) assumeResources(svc *corev1.Service) []cloud.Assumption {
	var assumed []cloud.Assumption
	made := func(what, step string, subject any) {
		assumed = append(assumed, cloud.Assumption{For: svc, What: fmt.Sprintf(what, subject), Step: fmt.Sprintf(step, subject)})
	}
	if id, err := strconv.Atoi(svc.Annotations[balancerIDKey]); err == nil {
		if _, err := a.AddBalancer(id); err == nil {
			made("NodeBalancer %d exists.", "a NodeBalancer with ID %d", id)
		}
	} else if address, err := netip.ParseAddr(svc.Annotations[reservedKey]); err == nil {
		if _, known := a.ReservedAddress(address.String()); !known && a.ReserveAddress(cloud.Reservation{Name: address.String(), Address: address}) == nil {
			made("Address %s is reserved and unassigned.", `a reserved external address "%[1]s" at "%[1]s"`, address)
		}
	}
	if id, err := strconv.Atoi(svc.Annotations[firewallIDKey]); err == nil && a.AddFirewall(id, netip.MustParsePrefix("0.0.0.0/0")) == nil {
		made("Cloud Firewall %d exists and admits every client.", `a Cloud Firewall with ID %d that allows "0.0.0.0/0"`, id)
	}
	return assumed
}
