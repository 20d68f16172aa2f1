package gce

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	fake "github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/provider"
)

func policyKinds() (all []kinds.Custom) {
	for _, name := range settings.PolicyKinds() {
		k := kinds.NewCustom(kinds.Setting, settings.PolicyGroup, name, "v1")
		k.API, k.Installed, k.Verbatim = gateway.API, true, []string{"targetRef"}
		k.Plain = []string{"config", "sessionAffinity", "securityPolicy", "sslPolicy"}
		all = append(all, k)
	}
	return all
}

// Webhook adds to Admit the rules of the policies' CRDs.
func (a *account) Webhook(env provider.Env) (func(ctx context.Context, o, old metav1.Object) error, error) {
	policies := policyKinds()
	return func(ctx context.Context, o, old metav1.Object) error {
		u, custom := o.(*unstructured.Unstructured)
		if !custom && old == nil {
			return a.Admit(ctx, env.Client, o)
		} else if !custom {
			return nil
		}
		if kind, own := kinds.Find(policies, u.GroupVersionKind().GroupKind()); own {
			if errs := settings.ValidatePolicy(u); len(errs) > 0 {
				return apierrors.NewInvalid(kind.GroupKind, u.GetName(), errs)
			}
		}
		return nil
	}, nil
}

// servedGateways returns those among some objects that are of a modelled class.
func servedGateways(all []runtime.Object) []*gateway.Gateway {
	if !slices.ContainsFunc(all, func(o runtime.Object) bool {
		u, _ := o.(*unstructured.Unstructured)
		return gateway.Is(u, gateway.GatewayKind)
	}) {
		return nil
	}
	return slices.DeleteFunc(gateway.Index(all).Resolve(settings.Gateways()).Served, func(g *gateway.Gateway) bool {
		_, modelled := settings.BalancerOf(g)
		return !modelled
	})
}

// backendsOf returns those of some routes that get requests.
func backendsOf(routes ...*gateway.Route) (all []gateway.Backend) {
	for _, r := range routes {
		for _, b := range r.References() {
			if b.Weight > 0 && settings.Usable(b) {
				all = append(all, b)
			}
		}
	}
	return all
}

func (a *account) GatewayIntent(g *gateway.Gateway, r *gateway.Route) cloud.Intent {
	balancer, modelled := settings.BalancerOf(g)
	if !modelled || a.features.NoIngress {
		return cloud.Intent{}
	}
	intent := cloud.Intent{Claimed: true, Pools: []string{}, ConnectsFrom: [][]netip.Prefix{rangesIn(fake.FrontEndRanges()...)}}
	if proxies, ok := a.ProxyOnlySubnet(); ok {
		intent.ConnectsFrom = append(intent.ConnectsFrom, []netip.Prefix{proxies})
	}
	if intent.Private, _ = privacy(g); balancer.Internal() {
		intent.Private = "gatewayClassName: " + settings.InternalClass
	}
	routes := []*gateway.Route{r}
	if r == nil {
		// The others are tried as front doors of their own.
		routes = slices.DeleteFunc(settings.RoutesOf(g),
			func(r *gateway.Route) bool { return g.Resolution.Entrance(r.RouteObject) == g.Gateway })
	}
	backends, clusterID := backendsOf(routes...), a.clusterID()
	for _, b := range backends {
		intent.Pools = append(intent.Pools, a.PoolName(scopeOf(!balancer.Regional), settings.BackendName(clusterID, g, b)))
		health, _ := settings.HealthOf(g, b)
		if _, probe := health.Probe(); probe != nil && probe.RequestPath != "" {
			intent.ProbePaths = append(intent.ProbePaths, probe.RequestPath)
		}
	}
	if len(backends) > 0 {
		intent.ProbePathFix = func(pod *corev1.Pod, path string) finding.Fix {
			i := slices.IndexFunc(backends, func(b gateway.Backend) bool {
				return pod != nil && pod.Namespace == b.Namespace && settings.Selects(b.Service, pod)
			})
			return healthFix(g, backends[max(i, 0)], path, probedPort(pod, path))
		}
	}
	adviseGateway(&intent)
	return intent
}

// probedPort returns the port on which a pod's readiness probe asks for a path, or zero. The pod may be nil.
func probedPort(pod *corev1.Pod, path string) (port corev1.ContainerPort) {
	for _, c := range cmp.Or(pod, &corev1.Pod{}).Spec.Containers {
		if p := c.ReadinessProbe; p != nil && p.HTTPGet != nil && p.HTTPGet.Path == path {
			for _, declared := range c.Ports {
				if p.HTTPGet.Port == intstr.FromString(declared.Name) || p.HTTPGet.Port.IntVal == declared.ContainerPort {
					return declared
				}
			}
			return corev1.ContainerPort{ContainerPort: p.HTTPGet.Port.IntVal}
		}
	}
	return port
}

// healthFix edits a backend's HealthCheckPolicy, or spells out the one that it lacks.
func healthFix(g *gateway.Gateway, b gateway.Backend, path string, port corev1.ContainerPort) finding.Fix {
	health, policy := settings.HealthOf(g, b)
	is, probe := health.Probe()
	if probe == nil {
		is, probe = map[string]string{"HTTPS": "HTTPS", "HTTP2": "HTTP2"}[settings.BackendProtocol(b)], &settings.Probe{}
	}
	is = cmp.Or(is, "HTTP")
	wanted, written := map[string]any{"requestPath": path}, fmt.Sprintf("requestPath: %q", path)
	target := b.Port.TargetPort
	serving := cmp.Or(target.IntVal, b.Port.Port) == port.ContainerPort && target.StrVal == "" || target.StrVal != "" &&
		target.StrVal == port.Name
	if port.ContainerPort != 0 && (!serving || probe.Port != 0) {
		wanted["portSpecification"], wanted["port"] = "USE_FIXED_PORT", port.ContainerPort
		written += fmt.Sprintf(", portSpecification: USE_FIXED_PORT, port: %d", port.ContainerPort)
	}
	config := fmt.Sprintf("{type: %s, %s: {%s}}", is, settings.ProbeKey(is), written)
	if policy == nil {
		return finding.Fix{
			Text: fmt.Sprintf("GKE's Gateways read nothing from readiness probes. Add {apiVersion: networking.gke.io/v1, kind: HealthCheckPolicy, "+
				`metadata: {name: %[1]s, namespace: %[2]s}, spec: {targetRef: {group: "", kind: Service, name: %[1]s}, default: {config: %[3]s}}}.`,
				b.Name, b.Namespace, config),
			Edits: []finding.Edit{finding.Add("healthcheckpolicy/"+b.Namespace+"/"+b.Name, map[string]any{
				"apiVersion": "networking.gke.io/v1", "kind": "HealthCheckPolicy",
				"metadata": map[string]string{"name": b.Name, "namespace": b.Namespace},
				"spec": map[string]any{
					"targetRef": map[string]string{"group": "", "kind": "Service", "name": b.Name},
					"default":   map[string]any{"config": map[string]any{"type": is, settings.ProbeKey(is): wanted}},
				},
			})},
		}
	}
	if probe.Host != "" {
		wanted["host"] = probe.Host
	}
	edit := finding.Set(finding.Path{"spec", "default", "config"}, map[string]any{"type": is, settings.ProbeKey(is): wanted})
	edit.Object = policyID(policy).String()
	return finding.Fix{Text: fmt.Sprintf("set spec.default.config of HealthCheckPolicy %q to %s.", policy.GetName(), config),
		Edits: []finding.Edit{edit}}
}

func adviseGateway(intent *cloud.Intent) {
	intent.Advise(cloud.MakePrivate, "create the Gateway anew with gatewayClassName: "+settings.InternalClass+".")
	intent.Advise(cloud.EnforceSources, "name a Cloud Armor policy in a GCPBackendPolicy's spec.default.securityPolicy.")
	intent.Advise(cloud.ChangeProbePath,
		"make the path answer 200, or name one that does in spec.default.config.httpHealthCheck.requestPath of a "+
			"HealthCheckPolicy for the Service. GKE's Gateways read nothing from readiness probes.")
	intent.Advise(cloud.WaitLonger,
		"raise spec.default.timeoutSec in a GCPBackendPolicy for the Service, or make the application answer sooner. "+
			"GKE refuses a route's own timeouts.")
	intent.Advise(cloud.SpeakGRPC, "give the Service's port appProtocol: kubernetes.io/h2c, or HTTP2 if the pods serve TLS there.")
	intent.Advise(cloud.FillPool, "give the Service ready pods. If no route named it before this change, "+
		"first list it in the route with weight: 0, and switch once its pods are healthy.")
	intent.Advise(cloud.SpeakHTTP1, "take appProtocol off the Service's port, or have the pods speak HTTP/2.")
	intent.Advise(cloud.ChangeIdleTimeout, "send something at least every ten minutes, or have clients connect again.")
	intent.Advise(cloud.SendProxyHeader,
		"turn the PROXY protocol off in the application, and read X-Forwarded-For: GKE's Gateways send no PROXY header.")
}
