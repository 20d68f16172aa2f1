package aws

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

const keyPrefix = "service.beta.kubernetes.io/aws-load-balancer-"

// setting returns the annotation aws-load-balancer-NAME.
func setting(svc *corev1.Service, name string) string { return svc.Annotations[keyPrefix+name] }

// listIn returns the items of the annotation aws-load-balancer-NAME.
func listIn(svc *corev1.Service, name string) []string {
	return settings.Key(keyPrefix + name).List(svc)
}

func (a *account) Intent(o metav1.Object) cloud.Intent {
	switch o := o.(type) {
	case *corev1.Service:
		return a.serviceIntent(o)
	case *networkingv1.Ingress:
		return a.ingressIntent(o)
	}
	if b := a.bindingIn(o); b != nil {
		return a.bindingIntent(b)
	}
	return cloud.Intent{}
}

func (a *account) serviceIntent(svc *corev1.Service) cloud.Intent {
	owner := a.cluster().OwnerOf(svc)
	var intent cloud.Intent
	if svc.Spec.LoadBalancerClass == nil {
		intent.Advise(cloud.PinController, "create the Service with spec.loadBalancerClass: "+settings.Class+", which means the same on both.")
	}
	if owner == settings.Nobody {
		intent.Unclaimed = a.unclaimed(svc)
		return intent
	}
	intent.Claimed, intent.Sources = true, cloud.Networks(cloud.RangesOf(svc))
	if owner == settings.LBC && len(settings.SecurityGroups.List(svc)) == 0 {
		intent.Sources = append(intent.Sources, a.rangesOf(settings.PrefixLists.List(svc))...)
	}
	intent.Private, _ = privacy(svc)
	intent.Advise(cloud.EnforceSources, sourcesFix(svc, owner))
	intent.Advise(cloud.CrossZones,
		`for that, set aws-load-balancer-cross-zone-load-balancing-enabled to "true". AWS charges for traffic between zones.`,
		finding.Annotate(keyPrefix+"cross-zone-load-balancing-enabled", "true"))
	adviseOnProtocols(&intent, owner)
	a.adviseOnScheme(&intent, svc, owner)
	if owner != settings.NLB {
		intent.Advise(cloud.SendProxyHeader, `set aws-load-balancer-proxy-protocol to "*", and call the pods only through the load balancer; `+
			`or turn the PROXY protocol off in the application.`,
			finding.Annotate(keyPrefix+"proxy-protocol", "*"))
	}
	if owner == settings.LBC && a.cluster().IPTargets(svc) {
		intent.Advise(cloud.GateReadiness, gateFix(settings.IsAuto(svc)))
	}
	if path := setting(svc, "healthcheck-path"); path != "" {
		intent.ProbePaths = []string{path}
	}
	return intent
}

func gateFix(auto bool) string {
	return "label the namespace " + settings.GateLabel(auto) + "=enabled."
}

// privacy takes any of the annotations as the wish to be internal, whichever the controller reads.
func privacy(o metav1.Object) (private string, stated bool) {
	annotations := o.GetAnnotations()
	for _, key := range []string{keyPrefix + "scheme", string(alb.Scheme)} {
		if scheme := annotations[key]; strings.EqualFold(scheme, "internal") {
			return fmt.Sprintf("%s: %q", strings.TrimPrefix(key, "service.beta.kubernetes.io/"), scheme), true
		}
	}
	internal := annotations[keyPrefix+"internal"]
	if internal != "" && !meansNo(internal) {
		return fmt.Sprintf("aws-load-balancer-internal: %q", internal), true
	}
	return "", internal != "" || annotations[keyPrefix+"scheme"]+annotations[string(alb.Scheme)] != ""
}

func (a *account) adviseOnScheme(intent *cloud.Intent, svc *corev1.Service, owner settings.Owner) {
	if owner != settings.LBC {
		intent.Advise(cloud.MakePrivate,
			`delete the Service and create it again with aws-load-balancer-internal: "true". `+
				`cloud-provider-aws reads only that annotation, and only at creation.`,
			finding.Annotate(keyPrefix+"internal", "true"))
		return
	}
	intent.Advise(cloud.MakePrivate, `set aws-load-balancer-scheme to "internal". The load balancer is replaced, under a new hostname.`,
		finding.Annotate(keyPrefix+"scheme", "internal"))
	if _, stated := privacy(svc); !stated && a.cluster().For(settings.IsAuto(svc)).Scheme() == "internal" {
		// No edit: a fix never widens exposure by itself.
		intent.Advise(cloud.MakePublic,
			`set aws-load-balancer-scheme to "internet-facing" if the internet should reach it, or to "internal" to say that it should not.`)
	}
}

func sourcesFix(svc *corev1.Service, owner settings.Owner) string {
	switch {
	case owner != settings.NLB && setting(svc, "security-groups") != "":
		return "put the ranges in the groups that aws-load-balancer-security-groups names, or remove that annotation: " +
			"the controller writes no rules in them."
	case owner == settings.NLB:
		return "keep preserve_client_ip.enabled at true, and remove wider rules from the nodes' security group: it is this NLB's only firewall."
	}
	return "remove wider rules from the load balancer's security groups."
}

// unclaimed is zero for a Service that is not meant for AWS's controllers.
func (a *account) unclaimed(svc *corev1.Service) finding.Finding {
	var class string
	if svc.Spec.LoadBalancerClass != nil {
		class = *svc.Spec.LoadBalancerClass
	}
	classField := []string{"spec", "loadBalancerClass"}
	switch {
	case class == settings.AutoClass:
		return noAutoMode(classField, "recreate the Service with spec.loadBalancerClass: "+settings.Class)
	case a.cluster().Orphaned(svc):
		field := classField
		if class == "" {
			field = annotationField("type")
		}
		return finding.Finding{
			Severity: finding.Error, Code: finding.NoController, Field: field,
			Message: "Only the AWS Load Balancer Controller takes this Service, and the Environment says that it is not installed.",
			Fix:     `install it, or recreate the Service with aws-load-balancer-type: "nlb" and no class, for cloud-provider-aws.`,
		}
	case strings.Contains(strings.ToLower(class), "aws"):
		return finding.Finding{
			Severity: finding.Error, Code: finding.NoController, Field: classField,
			Message: fmt.Sprintf("No controller has the class %q, and cloud-provider-aws skips every Service with a class.", class),
			Fix:     "recreate the Service with spec.loadBalancerClass: service.k8s.aws/nlb.",
		}
	case class == "" && svc.Spec.Type == corev1.ServiceTypeLoadBalancer:
		return finding.Finding{
			Severity: finding.Error, Code: finding.NoController, Field: annotationField("type"),
			Message: `cloud-provider-aws skips a Service of aws-load-balancer-type "external", ` +
				`and the AWS Load Balancer Controller takes it only with a target type.`,
			Fix: `set aws-load-balancer-nlb-target-type to "instance" or "ip".`,
		}
	}
	return finding.Finding{}
}
