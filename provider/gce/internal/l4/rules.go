package l4

import (
	"context"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	servicehelpers "k8s.io/cloud-provider/service/helpers"

	"github.com/lbsim/lbsim/provider/gce/internal/api"
)

// The timing of every probe, in seconds and probes.
const (
	probeInterval, probeTimeout  = 8, 1
	healthyAfter, unhealthyAfter = 1, 3
)

// kubeProxyHealthPort answers for the node as a whole.
const kubeProxyHealthPort = 10256

// A check is what the balancer asks each node.
type check struct {
	name, path, description string
	port                    int64
	// other is the check that the Service would have under the other traffic policy.
	other string
}

// check is the Service's own under Local policy. Otherwise all Services share one.
func (b balancer) check() check { return b.checkBeside("k8s-" + b.ClusterID + "-node") }

func (b balancer) checkBeside(shared string) check {
	if path, port := servicehelpers.GetServiceHealthCheckPathPort(b.svc); path != "" {
		return check{name: b.name, path: path, description: b.description(), port: int64(port), other: shared}
	}
	return check{name: shared, path: "/healthz", port: kubeProxyHealthPort, other: b.name}
}

func (b balancer) clientRuleName() string { return "k8s-fw-" + b.name }

func (b balancer) ensureClientRule(ctx context.Context, address string) error {
	return b.admitClients(ctx, b.clientRuleName(), address, map[string][]int{string(b.protocol()): b.ports()})
}

func (b balancer) admitClients(ctx context.Context, name, address string, ports map[string][]int) error {
	ranges := map[string][]string{}
	for protocol, numbers := range ports {
		ranges[protocol] = portRanges(numbers)
	}
	sources, err := servicehelpers.GetLoadBalancerSourceRanges(b.svc)
	if err != nil {
		return err
	}
	return b.EnsureRule(ctx, api.Rule{
		Name: name,
		Description: fmt.Sprintf(`{"kubernetes.io/service-name":"%s/%s", "kubernetes.io/service-ip":"%s"}`,
			b.svc.Namespace, b.svc.Name, address),
		Sources: sources.StringSlice(), Destination: address,
		Ports: ranges,
	}, b.askAdmin(ctx))
}

func (b balancer) ensureProbeRule(ctx context.Context, name string, c check) error {
	return b.EnsureRule(ctx, api.Rule{
		Name: name, Description: c.description,
		Sources: append(api.ProbeRanges(), "209.85.152.0/22", "209.85.204.0/22"),
		Ports:   map[string][]string{"tcp": {strconv.FormatInt(c.port, 10)}},
	}, b.askAdmin(ctx))
}

// releaseCheck deletes a health check and then its firewall rule, unless another balancer uses the check.
func (b balancer) releaseCheck(ctx context.Context, deleteCheck func(context.Context, string) error, name, rule string) error {
	if err := deleteCheck(ctx, name); err != nil {
		return api.IgnoreInUse(err)
	}
	return b.DeleteRule(ctx, rule, b.askAdmin(ctx))
}

func (b balancer) askAdmin(ctx context.Context) func(string) {
	return func(message string) { b.events().Normal(ctx, b.svc, "LoadBalancerManualChange", "%s", message) }
}

// ports returns the Service's ports in order.
func (b balancer) ports() []int {
	return api.Set(api.Map(b.svc.Spec.Ports, func(p corev1.ServicePort) int { return int(p.Port) }))
}

// portRanges writes sorted ports with each run as one range.
func portRanges(ports []int) []string {
	var ranges []string
	for len(ports) > 0 {
		n := 1
		for n < len(ports) && ports[n] == ports[0]+n {
			n++
		}
		if n == 1 {
			ranges = append(ranges, strconv.Itoa(ports[0]))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d-%d", ports[0], ports[n-1]))
		}
		ports = ports[n:]
	}
	return ranges
}
