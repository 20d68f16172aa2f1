package gce

import (
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	fake "github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

// managed holds the ManagedCertificates among some objects.
type managed []*unstructured.Unstructured

func managedAmong(all []runtime.Object) (found managed) {
	for _, o := range all {
		if u, ok := o.(*unstructured.Unstructured); ok && u.GetKind() == settings.ManagedKind {
			found = append(found, u)
		}
	}
	return found
}

func (m managed) named(namespace, name string) *unstructured.Unstructured {
	if i := slices.IndexFunc(m, func(u *unstructured.Unstructured) bool {
		return u.GetNamespace() == namespace && u.GetName() == name
	}); i >= 0 {
		return m[i]
	}
	return nil
}

// meant returns the fix for a name that is missing, if one that no Ingress uses is near it or in another namespace.
func (m managed) meant(ing *networkingv1.Ingress, name string, all []runtime.Object) (fix finding.Fix) {
	for _, u := range m {
		used := slices.ContainsFunc(all, func(o runtime.Object) bool {
			other, ok := o.(*networkingv1.Ingress)
			return ok && other.Namespace == u.GetNamespace() && slices.Contains(settings.ManagedNames(other), u.GetName())
		})
		switch _, near := suggest.Nearest(name, []string{u.GetName()}); {
		case used:
		case u.GetNamespace() == ing.Namespace && near:
			names := settings.ManagedNames(ing)
			names[slices.Index(names, name)] = u.GetName()
			edit := finding.Annotate(string(settings.ManagedCertificates), strings.Join(names, ","))
			return finding.Fix{Text: fmt.Sprintf("did you mean %q, which no Ingress uses?", u.GetName()), Edits: []finding.Edit{edit}}
		case u.GetName() == name:
			fix.Text = fmt.Sprintf("move the one in namespace %q to the Ingress's.", u.GetNamespace())
		}
	}
	return fix
}

// Survey has HTTPS requests for a rule without a host ask for a domain of its managed certificates, as clients will.
func (a *account) Survey(doors []frontdoor.FrontDoor, others []runtime.Object) []frontdoor.FrontDoor {
	certificates := managedAmong(others)
	doors = slices.Clone(doors)
	for i, door := range doors {
		ing, ok := door.Object.(*networkingv1.Ingress)
		if !ok {
			continue
		}
		var domains []string
		for _, name := range settings.ManagedNames(ing) {
			if u := certificates.named(ing.Namespace, name); u != nil {
				own, _ := settings.DomainsOf(u) // the review says what is wrong
				domains = append(domains, own...)
			}
		}
		free := slices.IndexFunc(domains, func(domain string) bool {
			return !slices.ContainsFunc(ing.Spec.Rules, func(r networkingv1.IngressRule) bool {
				suffix, wild := strings.CutPrefix(r.Host, "*")
				return r.Host == domain || wild && strings.HasSuffix(domain, suffix)
			})
		})
		doors[i].Routes = slices.Clone(door.Routes)
		for j, r := range door.Routes {
			if r.TLS && r.Sample.Host == "" && free >= 0 {
				doors[i].Routes[j].Sample.Host = domains[free]
			}
		}
	}
	return doors
}

// reviewManaged says what is taken to be issued, what cannot be, and which hosts that leaves without a certificate.
func (a *account) reviewManaged(ing *networkingv1.Ingress, all []runtime.Object) (findings []finding.Finding) {
	certificates, names := managedAmong(all), settings.ManagedNames(ing)
	say := func(severity finding.Severity, code finding.Code, fix finding.Fix, format string, args ...any) {
		f := finding.Finding{Severity: severity, Code: code, Field: finding.AnnotationField(string(settings.ManagedCertificates))}
		f.Message = fmt.Sprintf(format, args...)
		findings = append(findings, f.With(fix))
	}
	const issuing = "point each domain at the load balancer's address. Google issues the certificate only then, and can take an hour."
	var covered []string
	known := len(names) > 0 && len(ing.Spec.TLS)+len(settings.NamesIn(ing, settings.PreSharedCerts)) == 0
	for _, name := range names {
		u := certificates.named(ing.Namespace, name)
		if u == nil {
			known = false
			if fix := certificates.meant(ing, name, all); a.Has(fake.Global, "sslCertificates", name) {
				say(finding.Note, finding.Assumed, finding.Fix{Text: issuing}, "ManagedCertificate %q exists, and has been issued.", name)
			} else {
				if fix.Text == "" {
					fix.Text = "create it there, or correct the name."
				}
				say(finding.Error, finding.ProvisioningFailed, fix,
					"Namespace %q has no ManagedCertificate %q, so GKE attaches none of the Ingress's managed certificates.", ing.Namespace, name)
			}
			continue
		}
		domains, err := settings.DomainsOf(u)
		if covered = append(covered, domains...); err != nil {
			known = false
			say(finding.Error, finding.ProvisioningFailed,
				finding.Fix{Text: "list 1 to 100 domains in lower case, of up to 63 characters and without wildcards."},
				"ManagedCertificate %q cannot be issued: %v.", name, err)
			continue
		}
		say(finding.Note, finding.Assumed, finding.Fix{Text: issuing}, "ManagedCertificate %q has been issued, for %s.",
			name, prose.List(domains))
	}
	for _, rule := range ing.Spec.Rules {
		if known && rule.Host != "" && !strings.HasPrefix(rule.Host, "*") && !slices.Contains(covered, rule.Host) {
			say(finding.Warning, finding.TLSMismatch, finding.Fix{Text: "add it to the domains of a ManagedCertificate, or to a new one."},
				"None of its certificates is for %s, so clients that check them refuse HTTPS to that host.", rule.Host)
		}
	}
	return findings
}

// managedCertificates makes a cloud certificate stand in for each that may be in other files, or has a version that GKE has dropped.
func (s *assumer) managedCertificates(ing *networkingv1.Ingress, hosts []string) {
	certificates := managedAmong(s.all)
	for _, name := range settings.ManagedNames(ing) {
		u, domains := certificates.named(ing.Namespace, name), hosts
		if u != nil {
			domains, _ = settings.DomainsOf(u)
		}
		elsewhere := u == nil && certificates.meant(ing, name, s.all).Text == ""
		if (elsewhere || u != nil && u.GroupVersionKind().Version != "v1") && len(domains) > 0 && !s.Has(fake.Global, "sslCertificates", name) {
			s.note(ing, "", fmt.Sprintf("a cloud certificate %q for %q", name, strings.Join(domains, ", ")))
		}
	}
}
