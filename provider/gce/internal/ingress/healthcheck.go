package ingress

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	compute "google.golang.org/api/compute/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
)

const systemDefaultPath = "/healthz"

func isSystemDefault(svc *corev1.Service) bool {
	return svc.Namespace+"/"+svc.Name == settings.SystemDefault().Service()
}

// A check is a health check of any of the three HTTP types. Times are in seconds.
type check struct {
	protocol, host, path string
	// port is 0 for the port that each endpoint serves on.
	port                         int64
	interval, timeout            int64
	healthyAfter, unhealthyAfter int64
}

// ensureCheck follows pkg/healthchecks in ingress-gce. A readiness probe counts
// only when the check is created; a BackendConfig counts at every sync.
func (p *pass) ensureCheck(ctx context.Context, b backend) error {
	checks := p.scope(p.routing.internal).HealthChecks
	existing, err := checks.Find(ctx, b.name)
	if err != nil {
		return err
	}
	fresh := p.inferCheck(b)
	want := fresh
	if existing != nil {
		want = checkOf(existing)
		want.protocol, want.port = fresh.protocol, fresh.port
	}
	want.override(b.config.HealthCheck)
	resource, err := want.resource(b.name)
	switch {
	case err != nil:
		return err
	case existing == nil:
		return checks.Insert(ctx, resource)
	case want != checkOf(existing):
		return checks.Update(ctx, b.name, resource)
	}
	return nil
}

func (p *pass) inferCheck(b backend) check {
	c := check{protocol: b.protocol, path: "/", interval: 15, timeout: 15, healthyAfter: 1, unhealthyAfter: 2}
	if !b.neg {
		c.port, c.interval, c.timeout, c.unhealthyAfter = int64(b.port.NodePort), 60, 60, 10
	}
	if isSystemDefault(b.svc) {
		c.path = systemDefaultPath
	}
	probe := readinessProbe(p.cluster.PodsOf(b.svc), b)
	if probe == nil {
		return c
	}
	c.path = pathOf(probe)
	if headers := probe.HTTPGet.HTTPHeaders; len(headers) == 1 {
		c.host = headers[0].Value
	}
	c.timeout, c.interval = int64(cmp.Or(probe.TimeoutSeconds, 1)), int64(cmp.Or(probe.PeriodSeconds, 10))
	if !b.neg {
		c.interval += 60
	}
	return c
}

func pathOf(probe *corev1.Probe) string { return "/" + strings.TrimPrefix(probe.HTTPGet.Path, "/") }

// readinessProbe returns the first probe that the load balancer could repeat: one
// on a declared container port that is the Service's target port.
func readinessProbe(pods []*corev1.Pod, b backend) *corev1.Probe {
	for _, pod := range pods {
		for _, container := range pod.Spec.Containers {
			probe := container.ReadinessProbe
			if probe == nil || !repeatable(probe.HTTPGet, b.protocol) {
				continue
			}
			for _, declared := range container.Ports {
				if isPort(b.port.TargetPort, declared) && isPort(probe.HTTPGet.Port, declared) {
					return probe
				}
			}
		}
	}
	return nil
}

func repeatable(get *corev1.HTTPGetAction, protocol string) bool {
	if get == nil || get.Host != "" || (get.Scheme == corev1.URISchemeHTTPS) != (protocol != "HTTP") {
		return false
	}
	return len(get.HTTPHeaders) == 0 || len(get.HTTPHeaders) == 1 && get.HTTPHeaders[0].Name == "Host"
}

func isPort(ref intstr.IntOrString, declared corev1.ContainerPort) bool {
	if ref.Type == intstr.String {
		return ref.StrVal == declared.Name
	}
	return ref.IntVal == declared.ContainerPort
}

func (c *check) override(config settings.HealthCheck) {
	set(&c.protocol, config.Type)
	set(&c.path, config.RequestPath)
	set(&c.port, config.Port)
	set(&c.interval, config.CheckIntervalSec)
	set(&c.timeout, config.TimeoutSec)
	set(&c.healthyAfter, config.HealthyThreshold)
	set(&c.unhealthyAfter, config.UnhealthyThreshold)
}

func set[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

func checkOf(h *compute.HealthCheck) check {
	c := check{
		protocol: h.Type, interval: h.CheckIntervalSec, timeout: h.TimeoutSec,
		healthyAfter: h.HealthyThreshold, unhealthyAfter: h.UnhealthyThreshold,
	}
	if request := cmp.Or(h.HttpHealthCheck, (*compute.HTTPHealthCheck)(h.HttpsHealthCheck),
		(*compute.HTTPHealthCheck)(h.Http2HealthCheck)); request != nil {
		c.host, c.path = request.Host, request.RequestPath
		if request.PortSpecification != "USE_SERVING_PORT" {
			c.port = request.Port
		}
	}
	return c
}

func (c check) resource(name string) (*compute.HealthCheck, error) {
	h := &compute.HealthCheck{
		Name: name, Description: "Kubernetes L7 health check.", Type: c.protocol,
		CheckIntervalSec: c.interval, TimeoutSec: c.timeout, HealthyThreshold: c.healthyAfter, UnhealthyThreshold: c.unhealthyAfter,
	}
	request := &compute.HTTPHealthCheck{Host: c.host, RequestPath: c.path, Port: c.port, PortSpecification: "USE_FIXED_PORT"}
	if c.port == 0 {
		request.PortSpecification = "USE_SERVING_PORT"
	}
	switch c.protocol {
	case "HTTP":
		h.HttpHealthCheck = request
	case "HTTPS":
		h.HttpsHealthCheck = (*compute.HTTPSHealthCheck)(request)
	case "HTTP2":
		h.Http2HealthCheck = (*compute.HTTP2HealthCheck)(request)
	default:
		return nil, fmt.Errorf(`Protocol %q is not valid, must be one of ["HTTP","HTTPS","HTTP2"]`, c.protocol)
	}
	return h, nil
}
