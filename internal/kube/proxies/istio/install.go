package istio

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/kube/proxies/gateways"
)

const release = "istio-ingressgateway"

func usualLabels() map[string]string {
	return map[string]string{"istio": "ingressgateway", "app": release}
}

// install follows the chart "gateway", with what the injector adds to its pods.
func install(how proxies.Installation) ([]runtime.Object, error) {
	c := proxies.Chart{
		Namespace: rootNamespace, Name: release, Labels: usualLabels(), Grace: 30,
		Annotations: map[string]string{templatesAnnotation: "gateway"},
		Container: corev1.Container{Name: "istio-proxy", Image: "auto", ReadinessProbe: &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: readyPath, Port: intstr.FromInt32(statusPort)}},
			PeriodSeconds: 2,
		}},
		Ports: []corev1.ServicePort{{Name: "status-port", Port: statusPort}, {Name: "http2", Port: 80}, {Name: "https", Port: 443}},
	}
	var config []string
	for _, key := range slices.Sorted(maps.Keys(how.Settings)) {
		var err error
		switch value := how.Settings[key]; key {
		case "name":
			c.Name = value
		case "namespace":
			c.Namespace = value
		case "labels":
			c.Labels, err = labels.ConvertSelectorToLabelsMap(value)
		case "ports":
			for written := range strings.SplitSeq(value, ",") {
				var number uint64
				if number, err = strconv.ParseUint(written, 10, 16); err == nil {
					c.Ports = append(c.Ports, corev1.ServicePort{Name: "tcp-" + written, Port: int32(number)})
				}
			}
		case "numTrustedProxies":
			config = append(config, key+": "+value)
		case "proxyProtocol":
			config = append(config, key+": "+map[bool]string{true: "{}", false: "null"}[value == "true"])
		default:
			return nil, fmt.Errorf("the settings of Istio are name, namespace, labels, ports, numTrustedProxies and proxyProtocol, and not %q", key)
		}
		if err != nil {
			return nil, fmt.Errorf("in the setting %s: %w", key, err)
		}
	}
	if config != nil {
		c.Annotations[annotationPrefix+"config"] = "gatewayTopology: {" + strings.Join(config, ", ") + "}"
	}
	return append(c.Objects(how), gateways.Class(implementation.Classes[0], implementation.Controller)), nil
}

// assume installs the pods that a VirtualService's Gateway selects and the files lack.
func assume(cluster *proxies.Cluster) (a proxies.Assumption, needed bool) {
	o := read(cluster)
	for _, vs := range o.virtualServices {
		for _, key := range vs.gatewayKeys() {
			a.For = vs.Object
			g := cmp.Or(o.gateway(key), o.nearGateway(key))
			if g != nil && !slices.ContainsFunc(o.instances(),
				func(in proxies.Instance) bool { return hasLabels(in, g.Selector) || o.nearlySelects(g, in) }) {
				a.Settings = o.installationFor(g)
				a.What = fmt.Sprintf("Istio is installed, with a gateway in namespace %q as its chart makes it, behind a public load balancer.",
					cmp.Or(a.Settings["namespace"], rootNamespace))
				return a, true
			}
		}
	}
	return a, false
}

// installationFor returns the settings under which a Gateway has pods, its ports and, if the files hold that, its Secret.
func (o objects) installationFor(g *gateway) map[string]string {
	settings, own := map[string]string{}, labels.Set(usualLabels())
	if !labels.ValidatedSetSelector(g.Selector).Matches(own) {
		own = g.Selector
		settings["labels"], settings["name"] = own.String(), fmt.Sprintf("%s-%d", release, len(o.instances())+1)
	}
	var ports []string
	for _, other := range o.gateways {
		for i := 0; i < len(other.Servers) && labels.ValidatedSetSelector(other.Selector).Matches(own); i++ {
			s := other.Servers[i]
			if number := strconv.Itoa(int(s.Port.Number)); !slices.Contains(append([]string{"80", "443", "15021", "0"}, ports...), number) {
				ports = append(ports, number)
			}
			if settings["labels"] != "" && s.TLS != nil && o.cluster.Secret(other.GetNamespace(), s.TLS.CredentialName) != nil {
				settings["namespace"] = other.GetNamespace()
			}
		}
	}
	if ports != nil {
		settings["ports"] = strings.Join(ports, ",")
	}
	return settings
}
