package gce

import (
	"cmp"
	"strings"

	compute "google.golang.org/api/compute/v1"
)

func legacyHealthCheckKind() *kind {
	return &kind{
		collection: "httpHealthChecks", title: "HTTP health check", homes: inGlobal,
		methods: "insert delete update patch", quota: "HEALTH_CHECKS",
		schema: schemaOf(func(d *draft, h *compute.HttpHealthCheck) {
			d.timing(&h.CheckIntervalSec, &h.TimeoutSec, &h.HealthyThreshold, &h.UnhealthyThreshold)
			d.between("port", &h.Port, 80, 1, 65535)
			d.probeRequest("", h.Host, &h.RequestPath)
		}, nil),
	}
}

func healthCheckKind() *kind {
	return &kind{
		collection: "healthChecks", title: "health check", homes: inGlobal | inRegion,
		methods: "insert delete update patch", quota: "HEALTH_CHECKS",
		schema: schemaOf(admitHealthCheck, nil),
	}
}

func (d *draft) timing(interval, timeout, healthy, unhealthy *int64) {
	d.between("checkIntervalSec", interval, 5, 1, 300)
	d.between("timeoutSec", timeout, 5, 1, 300)
	d.between("healthyThreshold", healthy, 2, 1, 10)
	d.between("unhealthyThreshold", unhealthy, 2, 1, 10)
	// Equal values are accepted, whatever the message says.
	d.require(*timeout <= *interval, "timeoutSec", *timeout, "TimeoutSec should be less than checkIntervalSec.")
}

func (d *draft) probeRequest(within, host string, path *string) {
	*path = cmp.Or(*path, "/")
	unfit := func(r rune) bool { return r <= ' ' || r > '~' }
	d.require(strings.HasPrefix(*path, "/") && !strings.ContainsFunc(*path, unfit), within+"requestPath", *path,
		"Must be a path that starts with '/'.")
	d.require(!strings.ContainsFunc(host, unfit), within+"host", host, "Must be a host name.")
}

// A probe is the part of a health check that depends on its type. The pointers lead into the resource.
type probe struct {
	field                    string
	port                     *int64
	portSpecification, proxy *string
	path                     *string // nil unless it speaks HTTP
	host, request, response  string
}

// probeOf returns the settings for the check's type, if it has them.
func probeOf(h *compute.HealthCheck) (probe, bool) {
	web := func(field string, w *compute.HTTPHealthCheck) (probe, bool) {
		if w == nil {
			return probe{field: field}, false
		}
		return probe{field, &w.Port, &w.PortSpecification, &w.ProxyHeader, &w.RequestPath, w.Host, "", w.Response}, true
	}
	stream := func(field string, s *compute.TCPHealthCheck) (probe, bool) {
		if s == nil {
			return probe{field: field}, false
		}
		return probe{field, &s.Port, &s.PortSpecification, &s.ProxyHeader, nil, "", s.Request, s.Response}, true
	}
	switch h.Type {
	case "HTTP":
		return web("httpHealthCheck", h.HttpHealthCheck)
	case "HTTPS":
		return web("httpsHealthCheck", (*compute.HTTPHealthCheck)(h.HttpsHealthCheck))
	case "HTTP2":
		return web("http2HealthCheck", (*compute.HTTPHealthCheck)(h.Http2HealthCheck))
	case "SSL":
		return stream("sslHealthCheck", (*compute.TCPHealthCheck)(h.SslHealthCheck))
	case "GRPC":
		if g := h.GrpcHealthCheck; g != nil {
			return probe{field: "grpcHealthCheck", port: &g.Port, portSpecification: &g.PortSpecification, proxy: new(string)}, true
		}
		return probe{field: "grpcHealthCheck"}, false
	}
	return stream("tcpHealthCheck", h.TcpHealthCheck)
}

func admitHealthCheck(d *draft, h *compute.HealthCheck) {
	d.timing(&h.CheckIntervalSec, &h.TimeoutSec, &h.HealthyThreshold, &h.UnhealthyThreshold)
	d.require(h.Type != "", "type", h.Type, "The type of the health check must be specified.")
	d.oneOf("type", &h.Type, "TCP", "SSL", "HTTP", "HTTPS", "HTTP2", "GRPC")
	p, ok := probeOf(h)
	if !d.require(ok, "type", h.Type, "The field "+p.field+" must be specified for this type.") {
		return
	}
	within := p.field + "."
	d.oneOf(within+"proxyHeader", p.proxy, "NONE", "PROXY_V1")
	if *p.portSpecification == "USE_SERVING_PORT" {
		d.require(*p.port == 0, within+"port", *p.port, "Port cannot be specified when portSpecification is USE_SERVING_PORT.")
	} else {
		d.require(*p.portSpecification == "" || *p.portSpecification == "USE_FIXED_PORT", within+"portSpecification", *p.portSpecification,
			"Must be USE_FIXED_PORT or USE_SERVING_PORT.")
		preset := int64(443)
		if h.Type == "TCP" || h.Type == "HTTP" {
			preset = 80
		}
		d.between(within+"port", p.port, preset, 1, 65535)
	}
	if p.path != nil {
		d.probeRequest(within, p.host, p.path)
	}
}
