package gce_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"net/netip"
	"path"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	compute "google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/sim"
)

const (
	project = gce.Project
	region  = gce.Region
	zone    = region + "-a"

	global   = "global/"
	regional = "regions/" + region + "/"
	zonal    = "zones/" + zone + "/"
)

// A rig is a project with the instances node-1 and node-2, and the official client.
type rig struct {
	*testing.T
	*compute.Service
	cloud  *gce.Cloud
	net    *sim.Network
	nodes  []*sim.Node
	faults fakecloud.Faults
	calls  []fakecloud.Call
}

func newRig(t *testing.T, seed uint64) *rig {
	r := &rig{T: t, net: sim.NewNetwork(sim.Config{Seed: seed})}
	t.Cleanup(r.net.Close)
	var err error
	r.cloud, err = gce.New(fakecloud.Config{
		Network: r.net, Seed: seed, Faults: &r.faults, OnCall: func(c fakecloud.Call) { r.calls = append(r.calls, c) },
	}, netip.MustParsePrefix("10.240.0.0/12"))
	r.ok(err)
	for i := 1; i <= 2; i++ {
		name, pods := fmt.Sprint("node-", i), netip.MustParsePrefix(fmt.Sprintf("10.240.%d.0/24", i))
		addr, err := r.cloud.AddInstance(gce.Instance{Name: name, Zone: zone, Pods: pods})
		r.ok(err)
		r.net.Do(func() {
			r.nodes = append(r.nodes, r.net.AddNode(sim.NodeConfig{Name: name, Zone: zone, Address: addr, Pods: pods}))
		})
	}
	r.Service = r.client("v1")
	return r
}

// run gives a test a rig on virtual time.
func run(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) { test(newRig(t, 1)) })
}

func (r *rig) client(version string) *compute.Service {
	service, err := compute.NewService(r.Context(), option.WithEndpoint("http://compute.invalid/compute/"+version+"/"),
		option.WithHTTPClient(&http.Client{Transport: fakecloud.Transport(r.cloud)}))
	r.ok(err)
	return service
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) equal(what string, got, want any) {
	r.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Errorf("%s = %v, want %v", what, got, want)
	}
}

type call[T any] interface {
	Do(...googleapi.CallOption) (T, error)
}

func get[T any](r *rig, c call[T]) T {
	r.Helper()
	v, err := c.Do()
	r.ok(err)
	return v
}

func errorOf[T any](c call[T]) error {
	_, err := c.Do()
	return err
}

// try makes a change and waits for it, as Kubernetes' controllers do.
func (r *rig) try(c call[*compute.Operation]) error {
	r.Helper()
	op, err := c.Do()
	if err != nil {
		return err
	}
	switch {
	case op.Zone != "":
		op = get(r, r.ZoneOperations.Wait(project, path.Base(op.Zone), op.Name))
	case op.Region != "":
		op = get(r, r.RegionOperations.Wait(project, path.Base(op.Region), op.Name))
	default:
		op = get(r, r.GlobalOperations.Wait(project, op.Name))
	}
	r.equal("status after wait", op.Status, "DONE")
	if op.Error != nil {
		e := op.Error.Errors[0]
		return &googleapi.Error{Code: int(op.HttpErrorStatusCode), Message: e.Message, Errors: []googleapi.ErrorItem{{Reason: e.Code}}}
	}
	return nil
}

func (r *rig) do(calls ...call[*compute.Operation]) {
	r.Helper()
	for _, c := range calls {
		r.ok(r.try(c))
	}
}

// refused checks that "STATUS REASON: MESSAGE" holds the wanted text.
func (r *rig) refused(err error, want string) {
	r.Helper()
	var e *googleapi.Error
	if !errors.As(err, &e) {
		r.Errorf("got %v, want a refusal with %q", err, want)
	} else if got := fmt.Sprintf("%d %s: %s", e.Code, e.Errors[0].Reason, e.Message); !strings.Contains(got, want) {
		r.Errorf("refused with %q, want %q", got, want)
	}
}

func (r *rig) refuses(c call[*compute.Operation], want string) {
	r.Helper()
	r.refused(r.try(c), want)
}

// faulty checks that a change is refused for the value of one field.
func (r *rig) faulty(c call[*compute.Operation], field string) {
	r.Helper()
	r.refused(r.try(c), "400 invalid: Invalid value for field 'resource."+field+"'")
}

func instances(names ...string) []*compute.InstanceReference {
	var refs []*compute.InstanceReference
	for _, name := range names {
		refs = append(refs, &compute.InstanceReference{Instance: zonal + "instances/" + name})
	}
	return refs
}

func httpCheck(name string, port int64) *compute.HealthCheck {
	check := &compute.HTTPHealthCheck{Port: port, RequestPath: "/healthz"}
	if port == 0 {
		check.PortSpecification = "USE_SERVING_PORT"
	}
	return &compute.HealthCheck{Name: name, Type: "HTTP", HttpHealthCheck: check}
}

func allow(name string, ports string, sources ...string) *compute.Firewall {
	return &compute.Firewall{
		Name: name, SourceRanges: sources, Allowed: []*compute.FirewallAllowed{{IPProtocol: "tcp", Ports: []string{ports}}},
	}
}

func (r *rig) certificate(name, host string) *compute.SslCertificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	r.ok(err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{host}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	r.ok(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	r.ok(err)
	return &compute.SslCertificate{
		Name:        name,
		Certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		PrivateKey:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	}
}

// targetPool makes the pool "web" of both nodes, probed on port 8081.
func (r *rig) targetPool() {
	r.Helper()
	r.do(
		r.HttpHealthChecks.Insert(project, &compute.HttpHealthCheck{Name: "nodes", Port: 8081, RequestPath: "/healthz"}),
		r.TargetPools.Insert(project, region, &compute.TargetPool{Name: "web", HealthChecks: []string{global + "httpHealthChecks/nodes"}}),
		r.TargetPools.AddInstance(project, region, "web", &compute.TargetPoolsAddInstanceRequest{Instances: instances("node-1", "node-2")}),
	)
}

func externalRule(name, address, ports string) *compute.ForwardingRule {
	return &compute.ForwardingRule{Name: name, IPAddress: address, PortRange: ports, Target: regional + "targetPools/web"}
}

// internalService makes the backend service "ilb" over an instance group of both nodes.
func (r *rig) internalService() {
	r.Helper()
	r.do(
		r.InstanceGroups.Insert(project, zone, &compute.InstanceGroup{Name: "nodes"}),
		r.InstanceGroups.AddInstances(project, zone, "nodes",
			&compute.InstanceGroupsAddInstancesRequest{Instances: instances("node-1", "node-2")}),
		r.HealthChecks.Insert(project, httpCheck("nodes", 8081)),
		r.RegionBackendServices.Insert(project, region, &compute.BackendService{
			Name: "ilb", LoadBalancingScheme: "INTERNAL", HealthChecks: []string{global + "healthChecks/nodes"},
			Backends: []*compute.Backend{{Group: zonal + "instanceGroups/nodes"}},
		}),
	)
}

func internalRule(name, address string, ports ...string) *compute.ForwardingRule {
	return &compute.ForwardingRule{
		Name: name, IPAddress: address, Ports: ports, LoadBalancingScheme: "INTERNAL", BackendService: regional + "backendServices/ilb",
	}
}

func podEndpoint(host int) []*compute.NetworkEndpoint {
	return []*compute.NetworkEndpoint{{Instance: "node-1", IpAddress: fmt.Sprint("10.240.1.", host), Port: 8080}}
}

// podService returns a backend service in the scope, for a new NEG of the pod at 10.240.1.HOST.
func (r *rig) podService(scope, name string, host int) *compute.BackendService {
	r.Helper()
	r.do(
		r.NetworkEndpointGroups.Insert(project, zone, &compute.NetworkEndpointGroup{Name: name}),
		r.NetworkEndpointGroups.AttachNetworkEndpoints(project, zone, name,
			&compute.NetworkEndpointGroupsAttachEndpointsRequest{NetworkEndpoints: podEndpoint(host)}),
	)
	service := &compute.BackendService{
		Name: name, HealthChecks: []string{scope + "healthChecks/" + name},
		Backends: []*compute.Backend{{Group: zonal + "networkEndpointGroups/" + name, BalancingMode: "RATE", MaxRatePerEndpoint: 1}},
	}
	if scope == global {
		r.do(r.HealthChecks.Insert(project, httpCheck(name, 0)))
	} else {
		r.do(r.RegionHealthChecks.Insert(project, region, httpCheck(name, 0)))
		service.LoadBalancingScheme = "INTERNAL_MANAGED"
	}
	return service
}

// classicBalancer makes a classic Application Load Balancer, all named "web", and returns its address.
func (r *rig) classicBalancer() string {
	r.Helper()
	r.do(
		r.BackendServices.Insert(project, r.podService(global, "web", 10)),
		r.UrlMaps.Insert(project, &compute.UrlMap{Name: "web", DefaultService: global + "backendServices/web"}),
		r.TargetHttpProxies.Insert(project, &compute.TargetHttpProxy{Name: "web", UrlMap: global + "urlMaps/web"}),
		r.GlobalForwardingRules.Insert(project, &compute.ForwardingRule{Name: "web", PortRange: "80", Target: global + "targetHttpProxies/web"}),
	)
	return get(r, r.GlobalForwardingRules.Get(project, "web")).IPAddress
}

// internalProxy makes all of an internal Application Load Balancer but the forwarding rule, which it returns.
func (r *rig) internalProxy() *compute.ForwardingRule {
	r.Helper()
	r.do(
		r.RegionBackendServices.Insert(project, region, r.podService(regional, "inner", 10)),
		r.RegionUrlMaps.Insert(project, region, &compute.UrlMap{Name: "inner", DefaultService: regional + "backendServices/inner"}),
		r.RegionTargetHttpProxies.Insert(project, region, &compute.TargetHttpProxy{Name: "inner", UrlMap: regional + "urlMaps/inner"}),
	)
	return &compute.ForwardingRule{
		Name: "inner", LoadBalancingScheme: "INTERNAL_MANAGED", PortRange: "80", Target: regional + "targetHttpProxies/inner",
	}
}
