package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

// identified checks apiVersion, kind and name, and reports whether a server
// would know the kind.
func (d *document) identified(o Object) bool {
	var missing []string
	fix := "every object needs apiVersion, kind and metadata.name; a values or configuration file is not a manifest"
	for _, name := range []string{"apiVersion", "kind"} {
		if text, _ := o.Object[name].(string); text == "" {
			missing = append(missing, name)
			if near, ok := suggest.Nearest(name, slices.Collect(maps.Keys(o.Object))); ok && near != name {
				fix = fmt.Sprintf("write %q for %q", name, near)
			}
		}
	}
	if len(missing) > 0 {
		d.shapeFault(o.line(), "missing "+strings.Join(missing, " and "), fix)
		return false
	}
	if o.IsOwn() {
		return true
	}
	if o.GroupVersionKind().Group == "kustomize.config.k8s.io" {
		d.fault(o.line("kind"), "this is a kustomization, not a rendered manifest",
			"name its folder, in which it must be called kustomization.yaml")
		return false
	}
	if metadata, _ := o.Object["metadata"].(map[string]any); (metadata["name"] == nil || metadata["name"] == "") &&
		o.GetGenerateName() == "" {
		d.shapeFault(o.line("metadata"), o.GetKind()+" is missing metadata.name", `add "name:", indented under "metadata:"`)
	}
	return d.served(o)
}

func (d *document) served(o Object) bool {
	gvk := o.GroupVersionKind()
	if release := removedIn(gvk); release != "" {
		p := Problem{File: d.file, Line: o.LineOf("apiVersion"), Fix: migration(o)}
		p.Message = fmt.Sprintf("%s %s was removed in Kubernetes %s", o.GetAPIVersion(), gvk.Kind, release)
		if gvk.Kind == "Ingress" {
			p.Example = convertedIngress(o)
		}
		if !d.explained[o.line("apiVersion")] {
			d.report(p)
		}
		return false
	}
	if custom, _ := kinds.Find(d.Custom, gvk.GroupKind()); custom.Type != nil && !slices.Contains(custom.Versions, gvk.Version) {
		message := fmt.Sprintf("no matches for kind %q in version %q", gvk.Kind, o.GetAPIVersion())
		if slices.Contains(custom.Retired, gvk.Version) {
			message = fmt.Sprintf("%s %s is no longer served by today's CRDs", o.GetAPIVersion(), gvk.Kind)
		}
		d.fault(o.line("apiVersion"), message, "write apiVersion: "+custom.Current().GroupVersion().String())
		return false
	}
	if kinds.Of(gvk).Type != nil || isCustom(gvk) {
		return true
	}
	at, fix := "kind", "check apiVersion and kind against kubectl api-resources"
	var names []string
	for _, kind := range kinds.Known(d.Custom) {
		names = append(names, kind.Kind)
	}
	if name, ok := suggest.Nearest(o.GetKind(), names); ok {
		fix = fmt.Sprintf("write apiVersion: %s and kind: %s", currentVersion(name, d.Custom), name)
		if name == o.GetKind() {
			at = "apiVersion"
		}
	}
	d.fault(o.line(at), fmt.Sprintf("no matches for kind %q in version %q", o.GetKind(), o.GetAPIVersion()), fix)
	return false
}

// isCustom reports whether a CRD could serve the kind, and its group does not
// look like a slip for the Ingress's.
func isCustom(gvk schema.GroupVersionKind) bool {
	if _, slip := suggest.Nearest(gvk.Group, []string{"networking.k8s.io"}); slip && gvk.Kind == "Ingress" {
		return false
	}
	return strings.Contains(gvk.Group, ".") && !kinds.IsBuiltIn(gvk.Group)
}

func currentVersion(kind string, custom []kinds.Custom) string {
	for _, k := range kinds.Known(custom) {
		if k.Kind == kind {
			return k.GroupVersion().String()
		}
	}
	return ""
}

// removedIn follows the Deprecated API Migration Guide on kubernetes.io.
func removedIn(gvk schema.GroupVersionKind) string {
	switch gvk.GroupVersion().String() {
	case "extensions/v1beta1":
		if gvk.Kind == "Ingress" {
			return "1.22"
		}
		return "1.16"
	case "apps/v1beta1", "apps/v1beta2":
		return "1.16"
	case "networking.k8s.io/v1beta1":
		if gvk.Kind == "Ingress" || gvk.Kind == "IngressClass" {
			return "1.22"
		}
	case "admissionregistration.k8s.io/v1beta1":
		if strings.HasSuffix(gvk.Kind, "WebhookConfiguration") {
			return "1.22"
		}
	case "rbac.authorization.k8s.io/v1beta1", "apiextensions.k8s.io/v1beta1", "apiregistration.k8s.io/v1beta1":
		return "1.22"
	case "scheduling.k8s.io/v1beta1", "coordination.k8s.io/v1beta1", "certificates.k8s.io/v1beta1", "storage.k8s.io/v1beta1":
		if slices.Contains([]string{"PriorityClass", "Lease", "CertificateSigningRequest", "StorageClass", "CSIDriver", "CSINode"}, gvk.Kind) {
			return "1.22"
		}
	case "policy/v1beta1", "batch/v1beta1", "discovery.k8s.io/v1beta1", "events.k8s.io/v1beta1", "autoscaling/v2beta1", "node.k8s.io/v1beta1":
		return "1.25"
	case "autoscaling/v2beta2", "flowcontrol.apiserver.k8s.io/v1beta1":
		return "1.26"
	case "flowcontrol.apiserver.k8s.io/v1beta2":
		return "1.29"
	case "flowcontrol.apiserver.k8s.io/v1beta3":
		return "1.32"
	}
	return ""
}

func migration(o Object) string {
	switch o.GetKind() {
	case "Ingress":
		return "write it for networking.k8s.io/v1:"
	case "PodSecurityPolicy":
		return "remove it; Pod Security Admission took its place"
	case "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet":
		return "write apiVersion: apps/v1, with a spec.selector that matches the template's labels"
	}
	if version := currentVersion(o.GetKind(), nil); version != "" {
		return "write apiVersion: " + version
	}
	return "write apiVersion: " + o.GroupVersionKind().Group + "/v1"
}
