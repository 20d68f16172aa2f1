package gce

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// reviewIngress reports the settings of BackendConfigs and FrontendConfigs that the controller carries on without.
func reviewIngress(ing *networkingv1.Ingress, all []runtime.Object) (findings []finding.Finding) {
	ignored := func(message, fix string, field ...string) {
		findings = append(findings, finding.Finding{
			Severity: finding.Warning, Code: finding.AnnotationIgnored, Message: message, Fix: fix, Field: field,
		})
	}
	misspelt := func(o *unstructured.Unstructured, paths []string) {
		if len(paths) > 0 {
			ignored(fmt.Sprintf("%s %q sets %s, which GKE does not know: kubectl refuses such a field, or the API server drops it.",
				o.GetKind(), o.GetName(), prose.List(paths)),
				"correct the spelling, capitals included.")
		}
	}
	parts := settings.PartsOf(ing, all)
	if name := ing.Annotations[frontendConfigKey]; parts.Frontend != nil {
		misspelt(parts.Frontend, settings.UnknownFields[settings.FrontendConfig](parts.Frontend))
	} else if name != "" {
		ignored(fmt.Sprintf("There is no FrontendConfig %q, so the load balancer is made without its redirect or SSL policy.", name),
			"create the FrontendConfig in the Ingress's namespace, or remove the annotation.", finding.AnnotationField(frontendConfigKey)...)
	}
	for _, o := range parts.Backends {
		misspelt(o, settings.UnknownFields[settings.BackendConfig](o))
	}
	for _, svc := range parts.Services {
		for _, port := range settings.StrayBackendConfigPorts(svc) {
			ignored(fmt.Sprintf("%s on Service %q names the port %q, which that Service does not have, so its BackendConfig is not used.",
				backendConfigKey, svc.Name, port),
				"use the name or the number of one of the Service's ports, not its targetPort.")
		}
	}
	return findings
}

// reviewNginxAnnotations names GKE's own way to each wish that is written for ingress-nginx.
func reviewNginxAnnotations(ing *networkingv1.Ingress) (findings []finding.Finding) {
	const (
		timeout  = "set spec.timeoutSec in a BackendConfig: GKE's default is 30 seconds."
		redirect = "turn on spec.redirectToHttps in a FrontendConfig."
		sources  = "name a Cloud Armor policy in a BackendConfig's spec.securityPolicy."
	)
	instead := map[string]string{
		"proxy-read-timeout": timeout, "proxy-send-timeout": timeout, "ssl-redirect": redirect, "force-ssl-redirect": redirect,
		"whitelist-source-range": sources, "allowlist-source-range": sources, "denylist-source-range": sources,
		"affinity":         "set spec.sessionAffinity in a BackendConfig.",
		"backend-protocol": "name the port's protocol in the Service's annotation cloud.google.com/app-protocols.",
		"rewrite-target":   "have the application serve the path as clients ask for it: GKE's Ingress does not rewrite.",
	}
	for _, key := range slices.Sorted(maps.Keys(ing.Annotations)) {
		if name, found := strings.CutPrefix(key, nginxPrefix); found {
			findings = append(findings, finding.Warn(finding.AnnotationIgnored, finding.AnnotationField(key),
				key+" has no effect. It is for ingress-nginx, and GKE's own controller serves this Ingress.",
				cmp.Or(instead[name], "remove it, or give the Ingress ingress-nginx's class.")))
		}
	}
	return findings
}
