package ccm

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	corev1 "k8s.io/api/core/v1"
	servicehelpers "k8s.io/cloud-provider/service/helpers"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

func classicAttributes(svc *corev1.Service) (*types.LoadBalancerAttributes, error) {
	read := reader{svc: svc}
	attributes := &types.LoadBalancerAttributes{
		AccessLog: &types.AccessLog{
			EmitInterval:   read.number(settings.AccessLogInterval),
			Enabled:        read.flag(settings.AccessLog),
			S3BucketName:   api.Optional(settings.AccessLogBucket.In(svc)),
			S3BucketPrefix: api.Optional(settings.AccessLogPrefix.In(svc)),
		},
		ConnectionDraining:     &types.ConnectionDraining{Enabled: read.flag(settings.Draining), Timeout: read.number(settings.DrainingTimeout)},
		ConnectionSettings:     &types.ConnectionSettings{IdleTimeout: cmp.Or(read.number(settings.IdleTimeout), new(int32(60)))},
		CrossZoneLoadBalancing: &types.CrossZoneLoadBalancing{Enabled: read.flag(settings.CrossZone)},
	}
	return attributes, read.err
}

// setClassicAttributes reads and then writes whatever it read, as upstream does:
// its comparison of the two never holds.
func (b *Balancers) setClassicAttributes(ctx context.Context, name string, attributes *types.LoadBalancerAttributes) error {
	if _, err := b.ELB.DescribeLoadBalancerAttributes(ctx, &elb.DescribeLoadBalancerAttributesInput{LoadBalancerName: &name}); err != nil {
		return err
	}
	_, err := b.ELB.ModifyLoadBalancerAttributes(ctx,
		&elb.ModifyLoadBalancerAttributesInput{LoadBalancerName: &name, LoadBalancerAttributes: attributes})
	return api.Quote("Unable to update load balancer attributes during attribute sync", err)
}

// classicTarget is what the one health check probes, such as "HTTP:31000/healthz".
// Under the Cluster policy it is the first port, whatever others the Service has.
func classicTarget(r *request) (string, error) {
	protocol, port := "TCP", int64(0)
	if len(r.listeners) > 0 {
		port = int64(*r.listeners[0].InstancePort)
	}
	path, localPort := servicehelpers.GetServiceHealthCheckPathPort(r.svc)
	if backend := strings.ToLower(settings.BackendProtocol.In(r.svc)); path != "" {
		protocol = "HTTP"
	} else if backend == "https" || backend == "ssl" {
		protocol = "SSL"
	}
	switch named, set := settings.CheckPort.Lookup(r.svc); {
	case !set && path != "":
		port = int64(localPort)
	case set && named != api.TrafficPort:
		var err error
		if port, err = strconv.ParseInt(named, 10, 0); err != nil {
			return "", err
		}
	}
	protocol = settings.CheckProtocol.Or(r.svc, protocol)
	target := fmt.Sprintf("%s:%d", protocol, port)
	if strings.EqualFold(protocol, "HTTP") || strings.EqualFold(protocol, "HTTPS") {
		target += cmp.Or(settings.CheckPath.In(r.svc), path, "/")
	}
	return target, nil
}

func classicCadence(svc *corev1.Service) (cadence, error) {
	c := cadence{interval: 10, timeout: 5, healthy: 2, unhealthy: 6}
	if _, err := c.override(svc); err != nil {
		return c, api.Wrap("failed parsing health check annotation value", err)
	}
	var faults []string
	atLeast := func(field string, value, least int32) {
		if value < least {
			faults = append(faults, fmt.Sprintf("%s must be at least %d", field, least))
		}
	}
	atLeast("HealthyThreshold", c.healthy, 2)
	atLeast("Interval", c.interval, 5)
	atLeast("Timeout", c.timeout, 2)
	atLeast("UnhealthyThreshold", c.unhealthy, 2)
	if len(faults) > 0 {
		return c, fmt.Errorf("some of the load balancer health check parameters are invalid: HealthCheck validation errors: %s",
			strings.Join(faults, "; "))
	}
	return c, nil
}

func (b *Balancers) setClassicCheck(ctx context.Context, r *request, lb *classic) (err error) {
	if path, port := servicehelpers.GetServiceHealthCheckPathPort(r.svc); path != "" {
		defer func() {
			err = api.Quote(fmt.Sprintf("Failed to ensure health check for localized service %s on node port %d", r.name, port), err)
		}()
	}
	target, err := classicTarget(r)
	if err != nil {
		return err
	}
	c, err := classicCadence(r.svc)
	if err != nil {
		return api.Quote(fmt.Sprintf("cannot update health check for load balancer %q", r.name), err)
	}
	check := &types.HealthCheck{
		Target: &target, Interval: &c.interval, Timeout: &c.timeout, HealthyThreshold: &c.healthy, UnhealthyThreshold: &c.unhealthy,
	}
	if reflect.DeepEqual(check, lb.HealthCheck) {
		return nil
	}
	_, err = b.ELB.ConfigureHealthCheck(ctx, &elb.ConfigureHealthCheckInput{LoadBalancerName: &r.name, HealthCheck: check})
	return api.Quote(fmt.Sprintf("error configuring load balancer health check for %q", r.name), err)
}
