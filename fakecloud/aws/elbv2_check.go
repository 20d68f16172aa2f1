package aws

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/sim"
)

const trafficPort = "traffic-port"

type groupCheck struct {
	protocol, port, path, statuses        string
	interval, timeout, healthy, unhealthy int
}

type matcher struct {
	HttpCode, GrpcCode string `xml:",omitempty"`
}

// checkParameters are a health check as requests and replies write it.
type checkParameters struct {
	HealthCheckProtocol, HealthCheckPort                  string
	HealthCheckPath                                       string `xml:",omitempty"`
	HealthCheckEnabled                                    *bool
	HealthCheckIntervalSeconds, HealthCheckTimeoutSeconds *int
	HealthyThresholdCount, UnhealthyThresholdCount        *int
	Matcher                                               *matcher
}

// with returns the check as a request leaves it. The defaults are the API reference's, under CreateTargetGroup.
// Version is that of the target group, and empty for one of a Network Load Balancer.
func (h groupCheck) with(in checkParameters, version string) (groupCheck, error) {
	protocol, timeout := "TCP", 10
	if version != "" {
		protocol, timeout = "HTTP", 5
	}
	h.protocol, h.port = cmp.Or(in.HealthCheckProtocol, h.protocol, protocol), cmp.Or(in.HealthCheckPort, h.port, trafficPort)
	if h.protocol == "HTTP" && version == "" {
		timeout = 6
	}
	h.interval, h.timeout = valueOr(in.HealthCheckIntervalSeconds, cmp.Or(h.interval, 30)),
		valueOr(in.HealthCheckTimeoutSeconds, cmp.Or(h.timeout, timeout))
	h.healthy, h.unhealthy = valueOr(in.HealthyThresholdCount, cmp.Or(h.healthy, 5)),
		valueOr(in.UnhealthyThresholdCount, cmp.Or(h.unhealthy, 2))
	port, badPort := strconv.ParseUint(h.port, 10, 16)
	switch err := firstError(
		within("healthCheckIntervalSeconds", h.interval, 5, 300), within("healthCheckTimeoutSeconds", h.timeout, 2, 120),
		within("healthyThresholdCount", h.healthy, 2, 10), within("unhealthyThresholdCount", h.unhealthy, 2, 10),
	); {
	case err != nil:
		return h, err
	case !valueOr(in.HealthCheckEnabled, true):
		return h, invalid("Health check enabled must be true for target groups with target type 'instance' or 'ip'")
	case h.port != trafficPort && (badPort != nil || port == 0):
		return h, invalid("Health check port '%s' must be 'traffic-port' or a number from 1 to 65535", h.port)
	case version != "" && h.timeout >= h.interval:
		return h, invalid("Health check timeout '%d' must be smaller than the interval '%d'", h.timeout, h.interval)
	case h.timeout > h.interval:
		return h, invalid("Health check timeout '%d' must be smaller than or equal to the interval '%d'", h.timeout, h.interval)
	case isHTTP(h.protocol):
		return h.withRequest(in, version)
	case version != "":
		return h, invalid("Health check protocol '%s' is not supported for target groups with protocol HTTP or HTTPS", h.protocol)
	case h.protocol != "TCP":
		return h, invalid("Health check protocol '%s' must be one of 'TCP, HTTP, HTTPS'", h.protocol)
	case in.HealthCheckPath != "":
		return h, invalid("Health check paths are not supported for TCP health checks")
	case in.Matcher != nil:
		return h, invalid("Health check matchers are not supported for TCP health checks")
	}
	h.path, h.statuses = "", ""
	return h, nil
}

// withRequest is the part of with for the path and the matcher.
func (h groupCheck) withRequest(in checkParameters, version string) (groupCheck, error) {
	m := valueOr(in.Matcher, matcher{})
	path, statuses, given, other := "/", "200", m.HttpCode, m.GrpcCode
	switch version {
	case "":
		statuses = "200-399"
	case "GRPC":
		path, statuses, given, other = "/AWS.ALB/healthcheck", "12", m.GrpcCode, m.HttpCode
	}
	h.path, h.statuses = cmp.Or(in.HealthCheckPath, h.path, path), cmp.Or(given, h.statuses, statuses)
	switch {
	case !isPath(h.path):
		return h, invalid("Health check path '%s' must begin with a '/' character, and contain only printable ASCII characters without spaces",
			h.path)
	case other != "":
		return h, invalid("A health check matcher must have gRPC codes if the protocol version is GRPC, and HTTP codes otherwise")
	}
	_, err := parseStatuses(h.statuses, version)
	return h, err
}

// parseStatuses reads "200", "200,202" or "200-299".
func parseStatuses(text, version string) ([]sim.StatusRange, error) {
	kind, least, most := "HTTP", 200, 499
	switch version {
	case "":
		most = 599
	case "GRPC":
		kind, least, most = "GRPC", 0, 99
	}
	var ranges []sim.StatusRange
	for part := range strings.SplitSeq(text, ",") {
		low, high, isRange := strings.Cut(part, "-")
		if !isRange {
			high = low
		}
		from, badLow := strconv.Atoi(low)
		to, badHigh := strconv.Atoi(high)
		if badLow != nil || badHigh != nil || from < least || to > most || from > to {
			return nil, invalid("Health check matcher %s code '%s' must be within '%d-%d' inclusive", kind, text, least, most)
		}
		ranges = append(ranges, sim.StatusRange{From: from, To: to})
	}
	return ranges, nil
}

// portFor returns the port that is probed on a target that is registered with the given one.
func (h groupCheck) portFor(targetPort int) int {
	if port, err := strconv.Atoi(h.port); err == nil {
		return port
	}
	return targetPort
}
