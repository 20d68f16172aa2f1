package azure

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/azure/settings/agic"
	"github.com/lbsim/lbsim/internal/cloud/remedy"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
)

const agicInEnvironment = "controllers." + agic.Name

func annotate(key agic.Key, value string) finding.Edit { return finding.Annotate(string(key), value) }

func (a *account) gatewayIntent(ing *networkingv1.Ingress) cloud.Intent {
	intent := cloud.Intent{Claimed: true, Pools: a.poolsOf(ing)}
	if intent.Private, _ = privacy(ing); intent.Private == "" && a.flags().Private {
		intent.Private = "the controller's setting usePrivateIP"
	}
	if ranges := a.gatewayRanges(); ranges != nil {
		intent.ConnectsFrom = [][]netip.Prefix{ranges}
	}
	if path := agic.ProbePath.Get(ing); path != "" {
		intent.ProbePaths = []string{path}
	}
	intent.Advise(cloud.MakePrivate, fmt.Sprintf(`set %s to "true".`, agic.PrivateAddress), annotate(agic.PrivateAddress, "true"))
	intent.Advise(cloud.ChangeProbePath,
		fmt.Sprintf("set %s to a path that answers 200 to 399, or list the status in %s. Without it the probe takes the "+
			"readiness probe's path, if that container declares the target port, "+
			"and else the Ingress's own path.", agic.ProbePath, agic.ProbeStatuses.Short()))
	intent.Advise(cloud.WaitLonger, fmt.Sprintf("raise %s (in seconds), or make the application answer sooner.", agic.RequestTimeout))
	intent.Advise(cloud.ChangeIdleTimeout,
		fmt.Sprintf("send something more often, or for a WebSocket raise %s (in seconds).", agic.RequestTimeout))
	intent.Advise(cloud.ReorderRules,
		"write the narrower path first: the gateway tries paths as they are written, and a Prefix of /a also takes /ab. "+
			fmt.Sprintf("To put a host ahead of a wildcard, give it an Ingress of its own with a lower %s.", agic.Priority))
	intent.Advise(cloud.OutrankOthers,
		"put the rules of one host in one Ingress, with the narrower path first: Ingresses are merged in order of name. "+
			fmt.Sprintf("To put a host ahead of a wildcard, give its Ingress a lower %s.", agic.Priority))
	intent.Advise(cloud.FillPool,
		"ask for a path that a rule takes, and see that its Service has pods. The controller sends every other request to an empty pool.")
	intent.Advise(cloud.SpeakGRPC,
		"put the gRPC service behind a LoadBalancer Service or another proxy: Application Gateway speaks only HTTP/1.1 to pods.")
	intent.Advise(cloud.SendProxyHeader,
		"turn the PROXY protocol off in the application, and read X-Forwarded-For: Application Gateway sends no such header.")
	intent.Advise(cloud.EnforceSources,
		"admit only those ranges in the network security group of the gateway's subnet. No annotation of this controller does it.")
	return intent
}

// poolsOf names an Ingress's own pools on the gateway, which all Ingresses share. It is never nil.
func (a *account) poolsOf(ing *networkingv1.Ingress) []string {
	own := []string{}
	for _, p := range a.GatewayPools(gatewayName) {
		named := func(b *networkingv1.IngressServiceBackend) bool {
			return p.Settings == agic.SettingsName(ing, b, int32(p.Port))
		}
		if slices.ContainsFunc(agic.Backends(ing), named) || len(ing.Spec.Rules) == 0 && p.Settings == agic.DefaultSettings {
			own = append(own, p.Name)
		}
	}
	return own
}

func hasGatewayAnnotation(ing *networkingv1.Ingress) bool {
	for key := range ing.Annotations {
		if strings.HasPrefix(key, agic.Prefix) {
			return true
		}
	}
	return false
}

func namesGateway(class string) bool {
	letters := strings.NewReplacer("-", "", "_", "", ".", "").Replace(strings.ToLower(class))
	return slices.ContainsFunc([]string{"applicationgateway", "appgateway", "appgw", "agic"}, func(word string) bool {
		return strings.Contains(strings.ReplaceAll(letters, "magic", ""), word)
	})
}

// unclaimedIngress is zero for one that is meant for a third party's controller.
func (a *account) unclaimedIngress(ing *networkingv1.Ingress) finding.Finding {
	class, field := frontdoor.IngressClass(ing)
	flags, classes := a.flags(), a.classes()
	given := slices.IndexFunc(classes, func(c *networkingv1.IngressClass) bool { return c.Name == class })
	annotated, wanted := ing.Annotations[frontdoor.ClassAnnotation] != "", flags.ControllerName()
	f := finding.Finding{Severity: finding.Error, Code: finding.NoController, Field: field}
	switch {
	case flags.Takes(ing, classes):
		f.Message = "Only the Application Gateway Ingress Controller takes this Ingress, and the Environment says that it is not installed."
		f.Fix = "install it, or name the class of another controller."
	case annotated && namesGateway(class):
		f.Message = fmt.Sprintf("The Application Gateway Ingress Controller takes the annotation %s only with the value %q, "+
			"and reads it ahead of spec.ingressClassName.",
			frontdoor.ClassAnnotation, wanted)
		if class != agic.ChartClass && a.config.Stated.Controllers.AGIC == nil {
			f.Severity = finding.Warning // a cluster with two gateways gives each its own value
		}
		return f.With(finding.Fix{
			Text: fmt.Sprintf("write %q, or state in the Environment's %s.ingressClass the value that yours is installed with.",
				wanted, agicInEnvironment),
			Edits: []finding.Edit{finding.Annotate(frontdoor.ClassAnnotation, wanted)},
		})
	case class == "" && hasGatewayAnnotation(ing):
		f.Severity, f.Message = finding.Warning, "It has the annotations of an Application Gateway and no class. "+
			"That controller's class is not the default, unless it was installed so."
		return f.With(finding.Fix{
			Text: fmt.Sprintf("set spec.ingressClassName to %q, or state %s.defaultClass in the Environment.",
				flags.ClassName(), agicInEnvironment),
			Edits: []finding.Edit{finding.Set(finding.Path{"spec", "ingressClassName"}, flags.ClassName())},
		})
	case given >= 0 && namesGateway(classes[given].Spec.Controller) || given < 0 && namesGateway(class):
		f.Message = fmt.Sprintf("The Application Gateway Ingress Controller takes the IngressClass %q, whose controller must be %s.",
			flags.ClassName(), wanted)
		f.Fix = fmt.Sprintf("name that class, or state in the Environment's %s the className and the "+
			"ingressClass that yours is installed with.", agicInEnvironment)
		if a.config.Stated.Controllers.AGIC == nil {
			f.Severity = finding.Warning
		}
	case strings.Contains(strings.ToLower(class), "azure"):
		return finding.Warn(finding.NotModelled, nil,
			fmt.Sprintf("The class %q belongs to one of Azure's ingress add-ons that lbsim does not model, "+
				"such as Application Gateway for Containers.", class),
			"test this Ingress on a real cluster.")
	default:
		return finding.Finding{}
	}
	return f
}

func gatewayRemedies() []remedy.Rule {
	const onGateway = " In a scenario, use the step: the Application Gateway "
	return []remedy.Rule{
		remedy.Says("NoPrivateIP").Fix(fmt.Sprintf("give the gateway a private frontend, or remove %s.%shas a private frontend.",
			agic.PrivateAddress, onGateway)),
		remedy.Says("RedirectWithNoTLS").Fix(fmt.Sprintf(`add spec.tls or %s, or set %s to "false".`, agic.Certificate, agic.Redirect.Short())),
		remedy.Says("NoPreInstalledSslCertificate").
			Fix("install the certificate on the gateway, or correct " + string(agic.Certificate) +
				"." + onGateway + `has a certificate "name" for "host".`),
		remedy.Says("NoPreInstalledRootCertificate").
			Fix("install the root certificate on the gateway, or correct " + string(agic.Roots) + ", whose list takes no spaces."),
		remedy.Says("SecretNotFound").Fix(
			"create the Secret in the Ingress's namespace, with the type kubernetes.io/tls, a certificate and its key."),
		remedy.Says("PortResolutionError").Fix("name one of the Service's TCP ports in the backend."),
		remedy.Says("no subnet for an Application Gateway").
			Fix("add the gateway's subnet to the Environment's network.subnets, and name it in " + agicInEnvironment + ".subnet."),
		remedy.Code("ApplicationGatewaySubnetCannotHaveOtherResources").Fix(
			"give the gateway a subnet that no node and no load balancer is in."),
		remedy.Code("ApplicationGatewaySubnetInbound*").Fix(
			"admit GatewayManager to TCP ports 65200-65535 in the security group of the gateway's subnet."),
		remedy.Code("ApplicationGatewayProbePathIsInvalid").Fix(fmt.Sprintf("start the path with a slash. The probe takes it from %s, "+
			"else from the pod's readiness or liveness probe, where the kubelet does without one, "+
			"else from %s.", agic.ProbePath, agic.PathPrefix.Short())),
		remedy.Code("ApplicationGatewayProbeProtocol*").Fix(
			fmt.Sprintf("set %s to what the pods speak on the target port, which makes the probe speak it too. "+
				"If their own probe uses another port, also set %s and %s.", agic.BackendProtocol, agic.ProbePort.Short(), agic.ProbePath.Short())),
		remedy.Code("ApplicationGatewayProbeStatusCodeIsInvalid").Fix(
			fmt.Sprintf(`write statuses and ranges in %s, such as "200-399, 401".`, agic.ProbeStatuses)),
		remedy.Code("ApplicationGatewayBackendPathIsInvalid").Fix(fmt.Sprintf("start %s with a slash.", agic.PathPrefix)),
		remedy.Code("ApplicationGatewayPathRuleInvalidCharacter").
			Fix("write a plain path with pathType: Prefix, or one that ends in *. The gateway knows no regular expressions."),
		remedy.Code("ApplicationGatewayHttpListenersUsingSameFrontendPort").Fix(
			fmt.Sprintf("name each host on only one listener. %s adds its hosts to "+
				"every rule of its Ingress, so use it with one host, and give Ingresses that share a host the same list.", agic.MoreHosts)),
		remedy.Code("ApplicationGatewayListenersOnOnePort*").Fix(
			fmt.Sprintf("use each port for HTTP or for HTTPS: change %s, or add the missing TLS.", agic.FrontendPort)),
		remedy.Code("ApplicationGatewayListenerHostNameIsInvalid").Fix(
			fmt.Sprintf("list bare host names in %s, with commas between them.", agic.MoreHosts)),
		remedy.Code("ApplicationGatewayRequestRoutingRulePriority*").Fix(fmt.Sprintf("give no two listeners the same %s. "+
			"It applies to each listener of its Ingress, so that may have only one host, and no %s.", agic.Priority, agic.Redirect.Short())),
		remedy.Code("ApplicationGatewayValueIsOutOfRange").Fix(
			"bring the annotation for that setting into the range that Azure's message gives."),
		remedy.Code("ApplicationGatewayLimitReached").Fix(
			"spread the Ingresses over several gateways, or put a proxy in the cluster behind this one."),
	}
}
