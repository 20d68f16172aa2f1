package linode

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/linode/internal/wire"
	"github.com/lbsim/lbsim/internal/support/apicall"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

const maxBody = 8 << 20

// A request is a call whose path has been taken apart.
type request struct {
	*http.Request
	// ids are the numbers in the path, and address the IP address in it.
	ids     []int
	address netip.Addr
	body    []byte
}

// A route is one operation. Its handler runs under the lock.
type route struct {
	// pattern is the method and the path below the version; name is the operation's name in linodego.
	pattern, name string
	handle        func(request) (any, error)
}

// public reports whether the operation needs no token.
func (r route) public() bool {
	return strings.HasPrefix(r.pattern, "GET /regions") || r.pattern == "GET /linode/types"
}

// done is the reply to a deletion.
type done struct{}

func (c *Cloud) routeTable() []route {
	const (
		configs  = " /nodebalancers/{id}/configs"
		nodes    = configs + "/{id}/nodes"
		firewall = " /networking/firewalls/{id}"
		reserved = " /networking/reserved/ips"
	)
	return []route{
		{"GET /nodebalancers", "ListNodeBalancers", c.listBalancers},
		{"POST /nodebalancers", "CreateNodeBalancer", c.createBalancer},
		{"GET /nodebalancers/{id}", "GetNodeBalancer", c.onBalancer(c.getBalancer)},
		{"PUT /nodebalancers/{id}", "UpdateNodeBalancer", c.onBalancer(c.updateBalancer)},
		{"DELETE /nodebalancers/{id}", "DeleteNodeBalancer", c.onBalancer(c.deleteBalancer)},
		{"GET /nodebalancers/{id}/firewalls", "ListNodeBalancerFirewalls", c.onBalancer(c.listBalancerFirewalls)},
		{"GET /nodebalancers/{id}/vpcs", "ListNodeBalancerVPCConfigs",
			c.onBalancer(func(r request, _ *balancer) (any, error) { return listNothing(r) })},
		{"GET" + configs, "ListNodeBalancerConfigs", c.onBalancer(c.listConfigs)},
		{"POST" + configs, "CreateNodeBalancerConfig", c.onBalancer(c.createConfig)},
		{"GET" + configs + "/{id}", "GetNodeBalancerConfig", c.onConfig(c.getConfig)},
		{"PUT" + configs + "/{id}", "UpdateNodeBalancerConfig", c.onConfig(c.updateConfig)},
		{"DELETE" + configs + "/{id}", "DeleteNodeBalancerConfig", c.onConfig(c.deleteConfig)},
		{"POST" + configs + "/{id}/rebuild", "RebuildNodeBalancerConfig", c.onConfig(c.rebuildConfig)},
		{"GET" + nodes, "ListNodeBalancerNodes", c.onConfig(c.listNodes)},
		{"POST" + nodes, "CreateNodeBalancerNode", c.onConfig(c.createNode)},
		{"GET" + nodes + "/{id}", "GetNodeBalancerNode", c.onNode(c.getNode)},
		{"PUT" + nodes + "/{id}", "UpdateNodeBalancerNode", c.onNode(c.updateNode)},
		{"DELETE" + nodes + "/{id}", "DeleteNodeBalancerNode", c.onNode(c.deleteNode)},

		{"GET /networking/firewalls", "ListFirewalls", c.listFirewalls},
		{"POST /networking/firewalls", "CreateFirewall", c.createFirewall},
		{"GET" + firewall, "GetFirewall", c.onFirewall(c.getFirewall)},
		{"PUT" + firewall, "UpdateFirewall", c.onFirewall(c.updateFirewall)},
		{"DELETE" + firewall, "DeleteFirewall", c.onFirewall(c.deleteFirewall)},
		{"GET" + firewall + "/rules", "GetFirewallRules", c.onFirewall(c.getRules)},
		{"PUT" + firewall + "/rules", "UpdateFirewallRules", c.onFirewall(c.updateRules)},
		{"GET" + firewall + "/devices", "ListFirewallDevices", c.onFirewall(c.listDevices)},
		{"POST" + firewall + "/devices", "CreateFirewallDevice", c.onFirewall(c.createDevice)},
		{"GET" + firewall + "/devices/{id}", "GetFirewallDevice", c.onFirewall(c.getDevice)},
		{"DELETE" + firewall + "/devices/{id}", "DeleteFirewallDevice", c.onFirewall(c.deleteDevice)},

		{"GET" + reserved, "ListReservedIPAddresses", c.listReserved},
		{"POST" + reserved, "ReserveIPAddress", c.createReserved},
		{"GET" + reserved + "/{address}", "GetReservedIPAddress", c.getReserved},
		{"DELETE" + reserved + "/{address}", "DeleteReservedIPAddress", c.deleteReserved},

		{"GET /linode/instances", "ListInstances", c.listInstances},
		{"GET /linode/instances/{id}", "GetInstance", c.getInstance},
		{"GET /linode/instances/{id}/ips", "GetInstanceIPAddresses", c.getInstanceAddresses},
		{"GET /linode/instances/{id}/firewalls", "ListInstanceFirewalls", c.listInstanceFirewalls},
		{"GET /linode/types", "ListTypes", listTypes},
		{"GET /regions", "ListRegions", c.listRegions},
		{"GET /regions/" + c.config.Region, "GetRegion", func(request) (any, error) { return c.theRegion(), nil }},
		{"GET /vpcs", "ListVPCs", listNothing},
		{"GET /profile", "GetProfile", getProfile},
	}
}

// ServeHTTP answers a call under /v4 or /v4beta.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	pattern, req := parsePath(r)
	call := fakecloud.Call{Action: pattern, Resource: r.URL.Path, Write: r.Method != http.MethodGet}
	var reply []byte
	var err error
	if i := slices.IndexFunc(c.routes, func(rt route) bool { return rt.pattern == pattern }); i >= 0 {
		call.Action = c.routes[i].name
		reply, err = c.answer(c.routes[i], req)
	} else {
		err = c.noRoute(pattern)
	}

	status := http.StatusOK
	if err != nil {
		refusal := wire.Refuse(http.StatusInternalServerError, err.Error())
		errors.As(err, &refusal)
		status, call.Code, call.Message = refusal.Status, strconv.Itoa(refusal.Status), refusal.Error()
		reply, _ = json.Marshal(refusal) // strings always encode
	}
	// linodego takes any other spelling, even with a charset, for a proxy's error page.
	w.Header().Set("Content-Type", "application/json")
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "5")
	}
	w.WriteHeader(status)
	_, _ = w.Write(reply)
	apicall.Answered(r.Context(), c.config, call)
}

func (c *Cloud) answer(rt route, req request) ([]byte, error) {
	scheme, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	if !rt.public() && (!strings.EqualFold(scheme, "Bearer") || token == "") {
		return nil, wire.Refuse(http.StatusUnauthorized, "Invalid Token")
	}
	if code, refused := c.config.Faults.Refusal(rt.name, rt.pattern); refused {
		if refusal := refusalFor(code); refusal != nil {
			return nil, refusal
		}
		return nil, wire.Refuse(http.StatusBadRequest, code)
	}
	var err error
	if req.body, err = io.ReadAll(io.LimitReader(req.Body, maxBody+1)); err != nil {
		return nil, wire.Refuse(http.StatusBadRequest, "Invalid JSON")
	}
	if len(req.body) > maxBody {
		return nil, wire.Refuse(http.StatusRequestEntityTooLarge, "Request Entity Too Large")
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	reply, err := rt.handle(req)
	if err != nil {
		return nil, err
	}
	if req.Method != http.MethodGet {
		c.config.Network.Reconfigure(c.plan)
	}
	return json.Marshal(reply)
}

func parsePath(r *http.Request) (pattern string, req request) {
	req.Request = r
	segments := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	if segments[0] != "v4" && segments[0] != "v4beta" {
		return r.Method + " " + r.URL.Path + " (outside /v4)", req
	}
	for i, segment := range segments {
		if id, err := strconv.Atoi(segment); err == nil {
			req.ids, segments[i] = append(req.ids, id), "{id}"
		} else if address, err := netip.ParseAddr(segment); err == nil {
			req.address, segments[i] = address, "{address}"
		} else if strings.HasPrefix(segment, "{") {
			segments[i] = "?" // not a way to spell a parameter
		}
	}
	return r.Method + " /" + strings.Join(segments[1:], "/"), req
}

func (c *Cloud) noRoute(pattern string) error {
	_, path, _ := strings.Cut(pattern, " ")
	if slices.ContainsFunc(c.routes, func(rt route) bool { return strings.HasSuffix(rt.pattern, " "+path) }) {
		return wire.Refuse(http.StatusMethodNotAllowed, "Method Not Allowed")
	}
	return wire.NotFound()
}

// refusals are the errors that a fault can ask for, by status or by reason.
func refusals() []*wire.Error {
	return []*wire.Error{
		wire.Refuse(http.StatusBadRequest, "Bad Request"),
		wire.Refuse(http.StatusBadRequest, "Linode busy."),
		wire.Refuse(http.StatusUnauthorized, "Invalid Token"),
		wire.Refuse(http.StatusForbidden, "Unauthorized"),
		wire.NotFound(),
		wire.Refuse(http.StatusRequestTimeout, "Request Timeout"),
		wire.Refuse(http.StatusTooManyRequests, "Too many requests"),
		wire.Refuse(http.StatusInternalServerError, "Internal Server Error"),
		wire.Refuse(http.StatusBadGateway, "Bad Gateway"),
		wire.Refuse(http.StatusServiceUnavailable, "Service Unavailable"),
		wire.Refuse(http.StatusGatewayTimeout, "Gateway Timeout"),
	}
}

func refusalFor(code string) *wire.Error {
	for _, r := range refusals() {
		if code == strconv.Itoa(r.Status) || strings.EqualFold(strings.TrimSuffix(code, "."), strings.TrimSuffix(r.Error(), ".")) {
			return r
		}
	}
	return nil
}

// CheckRefusal says what is wrong with a refusal for [fakecloud.Faults]. An
// action is linodego's name for it, such as "CreateNodeBalancer", or its route,
// such as "PUT /nodebalancers/{id}". A code is an HTTP status or its reason.
func (c *Cloud) CheckRefusal(action, code string) error {
	known := action == "*" || slices.ContainsFunc(c.routes, func(rt route) bool {
		return strings.EqualFold(action, rt.name) || strings.EqualFold(action, rt.pattern)
	})
	if !known {
		var names []string
		for _, rt := range c.routes {
			names = append(names, rt.name, rt.pattern)
		}
		if near := suggest.Near(action, names, 3); len(near) > 0 {
			return fmt.Errorf("there is no action %q on Linode; the nearest are %s", action, strings.Join(near, ", "))
		}
		return fmt.Errorf(`there is no action %q on Linode: give linodego's name, such as "CreateNodeBalancer", `+
			`or a route, such as "POST /nodebalancers"`, action)
	}
	if refusalFor(code) == nil {
		var codes []string
		for _, r := range refusals() {
			codes = append(codes, fmt.Sprintf("%d %q", r.Status, r.Error()))
		}
		return fmt.Errorf("there is no error %q on Linode; give a status or a reason from: %s", code, strings.Join(codes, ", "))
	}
	return nil
}
