package cloud

import (
	"crypto/tls"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

// A Reviewer reads manifests as someone who knows the cloud. It says what an
// object asks for, never what becomes of traffic: that is for packets to show.
// An object is a *corev1.Service or a *networkingv1.Ingress.
type Reviewer interface {
	// Intent says what the object asks of this cloud.
	Intent(o metav1.Object) Intent
	// Review returns findings that the annotation table cannot express, such as
	// a field that the controller ignores or a setting that is not modelled. The
	// caller fills in Cloud, Object, File and Line. All holds every object applied.
	Review(o metav1.Object, all []runtime.Object) []finding.Finding
	// Remedy returns the fix for an error of the controller, or "" if it knows none.
	Remedy(o metav1.Object, failure string) string
	// WhyUnregistered says why the controller leaves a node out of the object's
	// balancer, where that is for a reason of this cloud's. Otherwise it is zero.
	WhyUnregistered(o metav1.Object, node *corev1.Node) Omission
	// Assume makes what the objects name in the account, well formed and not
	// there: certificates, addresses, subnets, groups. It is for lbsim check.
	Assume(all []runtime.Object, certificate func(hosts ...string) tls.Certificate) []Assumption
}

// Intent is what the author of an object wants from a cloud.
type Intent struct {
	// Claimed is true if one of the cloud's modelled controllers takes the object.
	Claimed bool
	// Unclaimed is the finding for an object that is not claimed although it looks
	// meant for this cloud: no-controller or not-modelled. Zero means a third party's.
	Unclaimed finding.Finding
	// Private quotes the setting that shows that it is meant to be internal,
	// whether or not the controller reads it; PrivateFix says how to make it so.
	Private, PrivateFix string
	// Sources are the only clients that it means to admit, by any field or
	// annotation, whether or not the controller reads it. None means all.
	Sources []netip.Prefix
	// SourcesFix says how to have them enforced on this cloud.
	SourcesFix string
	// AdmitFix, if not empty, says how to let in one of the Sources that the manifest's own wording shuts out.
	AdmitFix string
	// Unserved holds the ports that it asks the balancer to leave out, each with the setting that does.
	Unserved map[uint16]string
	// Denied are the clients that it asks to have kept out by name.
	Denied []netip.Prefix
	// SourcesIn names the setting that holds Denied, or Sources if that is not loadBalancerSourceRanges.
	SourcesIn string
	// BypassFix says how to make callers in the cluster go through the balancer, if this cloud has a way.
	BypassFix string
	// ConnectsFrom holds sets of ranges. The balancer's proxies or probes come from
	// anywhere in a set, so a firewall must admit all of it.
	ConnectsFrom [][]netip.Prefix
	// TimeoutFix, if not empty, says how to give targets longer to answer on this cloud.
	TimeoutFix string
	// Preserved is true if it asks for its load balancer to outlive it.
	Preserved bool
	// GateFix says how to keep a new pod from being Ready until its target is healthy, if this cloud has a way.
	GateFix string
	// ProbePaths are the health check paths that it names.
	ProbePaths []string
	// ProbePathFix and IdleFix, if not empty, say how to change the health check's
	// path and the idle timeout on this cloud.
	ProbePathFix, IdleFix string
}

// An Omission is why a node is not a target.
type Omission struct {
	// Why completes "node-1 is not a target: …".
	Why, Fix string
	// Intended is true if the object asked for it, as with a node selector.
	Intended bool
}

// An Assumption is something made up so that a manifest can be checked.
type Assumption struct {
	// For is the object that names it.
	For metav1.Object
	// What is a sentence, such as `Certificate "arn:…" exists.`
	What string
	// Step is the Gherkin step, without its keyword, that makes the same thing in a scenario.
	Step string
	// Object, if not nil, is for the caller to create, such as a TLS Secret that an annotation names.
	Object runtime.Object
	// NodeLabels are for the caller to put on every node.
	NodeLabels map[string]string
}
