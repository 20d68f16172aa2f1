package gce

import (
	"fmt"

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
		findings = append(findings, finding.Finding{Severity: finding.Warning, Code: finding.AnnotationIgnored, Message: message, Fix: fix, Field: field})
	}
	misspelt := func(o *unstructured.Unstructured, paths []string) {
		if len(paths) > 0 {
			ignored(fmt.Sprintf("%s %q sets %s, which GKE does not know: kubectl refuses such a field, or the API server drops it.", o.GetKind(), o.GetName(), prose.List(paths)),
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
			ignored(fmt.Sprintf("%s on Service %q names the port %q, which that Service does not have, so its BackendConfig is not used.", backendConfigKey, svc.Name, port),
				"use the name or the number of one of the Service's ports, not its targetPort.")
		}
	}
	return findings
}
