package gce

import (
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fake "github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
)

// A failure is the text of a controller's error.
type failure string

func (f failure) says(parts ...string) bool {
	for _, part := range parts {
		if !strings.Contains(string(f), part) {
			return false
		}
	}
	return true
}

// after returns the name that follows a marker.
func (f failure) after(marker string) string {
	_, rest, _ := strings.Cut(string(f), marker)
	if end := strings.IndexAny(rest, `"' `); end >= 0 {
		return rest[:end]
	}
	return rest
}

func (a *account) Remedy(o metav1.Object, text string) string {
	f := failure(text)
	for _, remedy := range []func(metav1.Object, failure) string{specRemedy, a.addressRemedy, a.certificateRemedy, a.projectRemedy} {
		if fix := remedy(o, f); fix != "" {
			return fix
		}
	}
	return ""
}

// specRemedy is for what is wrong within the manifests.
func specRemedy(_ metav1.Object, f failure) string {
	switch {
	case f.says("could not find service"):
		return fmt.Sprintf("create the Service %s, or correct the backend's name; it must be in the Ingress's namespace.", f.after(`could not find service "`))
	case f.says("could not find port"):
		return fmt.Sprintf("give the backend the port or the name of an entry in spec.ports of the Service %s, not its targetPort.", f.after(`in service "`))
	case f.says("when not using NEGs"):
		return fmt.Sprintf(`annotate the Service %s with %s: '{"ingress": true}'.`, f.after(`service "`), negKey)
	case f.says("/networkEndpointGroups/", "not found"):
		return fmt.Sprintf(`an internal Ingress sends only to NEGs: annotate each of its Services with %s: '{"ingress": true}'.`, negKey)
	case f.says("NEG annotation is invalid"):
		return fmt.Sprintf(`write %s as JSON, such as '{"ingress": true}', with no quotes around true.`, negKey)
	case f.says("doesn't exist in the service"):
		return "list only ports of the Service under exposed_ports."
	case f.says("custom neg name"):
		return `remove the names from exposed_ports, or remove "ingress": true.`
	case f.says("invalid wildcard"):
		return "leave out the * with pathType Prefix or Exact (Prefix / matches everything), or keep it and use pathType ImplementationSpecific."
	case f.says("Invalid value", "pathRules"):
		return "a path may have * only as a final /*, and no ? or #; GKE matches no regular expressions. Use pathType Prefix with a plain path."
	case f.says("Backend is not a service"):
		return "give the backend a service; GKE's Ingress does not support resource backends."
	case f.says("no BackendConfig for service port"):
		return fmt.Sprintf("create the BackendConfig that %s on the Service %s names, in the same namespace.", backendConfigKey, f.after(`on service "`))
	case f.says("error getting BackendConfig"):
		return fmt.Sprintf(`write %s as '{"default": "NAME"}' or '{"ports": {"80": "NAME"}}'.`, backendConfigKey)
	case f.says("BackendConfig", "is not valid"):
		return fmt.Sprintf("correct that field of the BackendConfig %s.", f.after("BackendConfig "))
	case f.says("app-protocols"):
		return `write cloud.google.com/app-protocols as '{"PORT-NAME": "HTTPS"}', with HTTP, HTTPS or HTTP2.`
	case f.says("error ensuring health check", "imeoutSec"):
		return "keep the timeout within the interval: set timeoutSec and checkIntervalSec together in the BackendConfig's healthCheck (both default to 15), " +
			"or keep the readiness probe's timeoutSeconds within its periodSeconds."
	case f.says("error ensuring health check", "is not valid"):
		return "set the BackendConfig's healthCheck.type to HTTP, HTTPS or HTTP2."
	case f.says("security policies not supported"):
		return "remove spec.securityPolicy from the BackendConfigs of an internal Ingress."
	case f.says("cannot enable HTTPS Redirects"):
		return "remove redirectToHttps from the FrontendConfig; only an external Ingress can redirect."
	case f.says("mixed protocol"):
		return "use one Service for TCP and another for UDP; they can share a reserved address through spec.loadBalancerIP."
	case f.says("only TCP and UDP"):
		return "use TCP or UDP; a GCE load balancer carries no SCTP."
	case f.says("unsupported network tier"):
		return `set cloud.google.com/network-tier to "Standard" or "Premium".`
	case f.says("with no hosts"):
		return "add a node, or take the label node.kubernetes.io/exclude-from-external-load-balancers off one."
	}
	return ""
}

func (a *account) addressRemedy(o metav1.Object, f failure) string {
	request := settings.RequestOf(o)
	switch {
	case f.says("neither static nor assigned"):
		reserve := fmt.Sprintf("reserve an external address in the region (gcloud compute addresses create NAME --region %s) and put its IP in spec.loadBalancerIP.", fake.Region)
		ip, _ := netip.ParseAddr(f.after(`requested ip "`))
		if address, _ := a.AddressAt(ip); address.Global {
			return fmt.Sprintf("%s is a global address, which only an Ingress can use: %s", ip, reserve)
		}
		if ip.IsPrivate() {
			return fmt.Sprintf("%s is a private address: set the annotation %s: Internal, or %s", ip, typeKey, reserve)
		}
		return reserve
	case f.says("network tier", "expected"):
		return "set cloud.google.com/network-tier to the tier of the reserved address, or reserve one in the other tier."
	case f.says("doesn't translate to an existing static IP"):
		return a.missingAddress(request)
	case f.says("both global-static-ip and regional-static-ip"):
		return "keep global-static-ip-name for the class gce, or regional-static-ip-name for gce-internal, and remove the other."
	case f.says("purpose=PRIVATE"):
		return fmt.Sprintf("take the address from an ordinary subnet, such as %q; the proxy-only subnet is for the proxies alone.", fake.Subnetwork)
	case f.says("outside the subnetwork"), f.says("expected address type"):
		if _, isService := o.(*corev1.Service); isService {
			return fmt.Sprintf("use an internal address in the nodes' subnet, or name the address's subnet in the annotation %s.", subnetKey)
		}
		return "name an address of type INTERNAL, reserved in a subnet of the cluster's region."
	case f.says("IP_IN_USE_BY_ANOTHER_RESOURCE"):
		return "use a free address, or reserve this one with --purpose SHARED_LOADBALANCER_VIP so that forwarding rules on different ports can share it."
	case f.says("in-use and would result in a conflict"):
		return "use another address: forwarding rules can share one only if their port ranges do not overlap, and a Service's rule spans its lowest to its highest port."
	}
	return ""
}

func (a *account) missingAddress(request settings.Request) string {
	create := fmt.Sprintf("gcloud compute addresses create %s --global", request.Address)
	if request.Internal {
		create = fmt.Sprintf("gcloud compute addresses create %s --region %s --subnet %s", request.Address, fake.Region, fake.Subnetwork)
	}
	if _, err := netip.ParseAddr(request.Address); err == nil {
		return "put the name of the reserved address in the annotation, not its IP."
	}
	switch address, exists := a.AddressNamed(request.Address); {
	case exists && address.Global:
		return fmt.Sprintf("%s is global, and an internal Ingress needs a regional internal address: %s.", request.Address, create)
	case exists:
		return fmt.Sprintf("%s is regional, and an external Ingress needs a global address: %s. If the Ingress should be internal, set the annotation %s: gce-internal.",
			request.Address, create, classKey)
	}
	return fmt.Sprintf("reserve the address, which the controller never does for you: %s.", create)
}

func (a *account) certificateRemedy(o metav1.Object, f failure) string {
	switch {
	case f.says("both HTTP and HTTPS are disabled"):
		return fmt.Sprintf("add spec.tls or ingress.gcp.kubernetes.io/pre-shared-cert, or remove %s.", allowHTTPKey)
	case f.says("invalid internal ingress https config") && a.config.Legacy:
		return fmt.Sprintf(`set the annotation %s: "false".`, allowHTTPKey)
	case f.says("invalid internal ingress https config"):
		return fmt.Sprintf(`set the annotation %s: "false", or name an address with the purpose SHARED_LOADBALANCER_VIP in %s.`, allowHTTPKey, regionalAddressKey)
	case f.says("error initializing translator env", "not found"):
		return fmt.Sprintf("create the Secret in the Ingress's namespace: kubectl create secret tls %s --namespace %s --cert FILE --key FILE.", f.after(`secrets "`), o.GetNamespace())
	case f.says(`secret "" does not exist`):
		return "give every entry of spec.tls a secretName, or remove the entry."
	case f.says("does not specify"), f.says("Cert creation failures"):
		return "put a PEM certificate in the Secret's tls.crt and its PEM key, RSA-2048 or ECDSA P-256, in tls.key."
	case f.says("/sslCertificates/", "not found"):
		name, where, scope := f.after("/sslCertificates/"), "--global", "an external Ingress needs a global certificate"
		if settings.RequestOf(o).Internal {
			where, scope = "--region "+fake.Region, "an internal Ingress needs a regional certificate"
		}
		return fmt.Sprintf("%s: gcloud compute ssl-certificates create %s %s --certificate FILE --private-key FILE.", scope, name, where)
	}
	return ""
}

// projectRemedy is for what the project lacks or forbids.
func (a *account) projectRemedy(o metav1.Object, f failure) string {
	switch {
	case f.says("proxy-only subnetwork is required"):
		return fmt.Sprintf("create one: gcloud compute networks subnets create proxy-only --purpose REGIONAL_MANAGED_PROXY --role ACTIVE --region %s --network %s --range 10.129.0.0/23.",
			fake.Region, fake.Network)
	case f.says("/subnetworks/"):
		return fmt.Sprintf("create the subnet %s in %s, or correct the annotation %s.", f.after("/subnetworks/"), fake.Region, subnetKey)
	case f.says("/securityPolicies/"):
		return fmt.Sprintf("create the Cloud Armor policy: gcloud compute security-policies create %s.", f.after("/securityPolicies/"))
	case f.says("/sslPolicies/"):
		return fmt.Sprintf("create the SSL policy: gcloud compute ssl-policies create %s.", f.after("/sslPolicies/"))
	case f.says("restrictLoadBalancerCreationForTypes"):
		return "the organisation forbids external load balancers: ask for an exception, or " + a.Intent(o).PrivateFix
	case f.says("Quota '"):
		return fmt.Sprintf("ask for more of the quota %s, or delete what the project no longer uses.", f.after("Quota '"))
	case f.says("Required '"):
		return fmt.Sprintf("grant the cluster's service account the permission %s.", f.after("Required '"))
	}
	return ""
}
