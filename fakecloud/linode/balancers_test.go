package linode_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/linode/linodego"

	"github.com/lbsim/lbsim/fakecloud/linode"
)

func TestNodeBalancerLifecycle(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	nb := must(a.CreateNodeBalancer(ctx, webBalancer("web")))
	equal(t, "type", nb.Type, linodego.NBTypeCommon)
	if diff := cmp.Diff(nb, must(a.GetNodeBalancer(ctx, nb.ID))); diff != "" || nb.Created == nil {
		t.Errorf("read back differently, or without a date: %s", diff)
	}
	for _, address := range []string{*nb.IPv4, *nb.IPv6, *nb.Hostname} {
		view, _ := a.cloud.Balancer(address)
		equal(t, "the balancer at "+address, view.Name, "web")
	}

	must(a.UpdateNodeBalancer(ctx, nb.ID, linodego.NodeBalancerUpdateOptions{Tags: &[]string{"one", "two"}}))
	fails(t, errorOf(a.UpdateNodeBalancer(ctx, nb.ID, linodego.NodeBalancerUpdateOptions{Tags: &[]string{"x"}})), "[tags[0]]")
	updated := must(a.UpdateNodeBalancer(ctx, nb.ID, linodego.NodeBalancerUpdateOptions{ClientConnThrottle: new(4)}))
	equal(t, "after two updates and a refusal", fmt.Sprint(*updated.Label, updated.Tags, updated.ClientConnThrottle), "web[one two] 4")

	succeeds(t, a.DeleteNodeBalancer(ctx, nb.ID))
	fails(t, errorOf(a.GetNodeBalancer(ctx, nb.ID)), "[404] Not found")
	fails(t, a.DeleteNodeBalancer(ctx, nb.ID), "[404] Not found")
	equal(t, "resources left", len(a.cloud.Created()), 0)
	if again := must(a.CreateNodeBalancer(ctx, webBalancer("web"))); again.ID == nb.ID || *again.IPv4 == *nb.IPv4 {
		t.Error("a new NodeBalancer got the ID or the address of a deleted one")
	}
}

func TestIdentityDoesNotDependOnOrder(t *testing.T) {
	made := func(labels ...string) (all []string) {
		a := newAccount(t)
		for _, label := range labels {
			must(a.CreateNodeBalancer(t.Context(), webBalancer(label)))
		}
		for _, nb := range must(a.ListNodeBalancers(t.Context(), nil)) {
			all = append(all, fmt.Sprint(nb.ID, *nb.Label, *nb.IPv4))
		}
		return all
	}
	if diff := cmp.Diff(made("one", "two", "three"), made("three", "one", "two")); diff != "" {
		t.Error(diff)
	}
}

// The values are those in linodego's recordings of the real API.
func TestConfigDefaults(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	nb := must(a.CreateNodeBalancer(ctx, linodego.NodeBalancerCreateOptions{Region: linode.Region}))
	equal(t, "label", *nb.Label, fmt.Sprint("balancer", nb.ID))

	got := must(a.CreateNodeBalancerConfig(ctx, nb.ID, linodego.NodeBalancerConfigCreateOptions{Port: 80, CheckInterval: 60}))
	want := &linodego.NodeBalancerConfig{
		ID: got.ID, NodeBalancerID: nb.ID, Port: 80, Protocol: "http", ProxyProtocol: "none", Algorithm: "roundrobin", Stickiness: "none",
		Check: "none", CheckInterval: 60, CheckTimeout: 30, CheckAttempts: 3, CheckPassive: true, CipherSuite: "recommended",
		UDPCheckPort: 80, UDPSessionTimeout: 16, NodesStatus: &linodego.NodeBalancerNodeStatus{},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	got = must(a.CreateNodeBalancerConfig(ctx, nb.ID, linodego.NodeBalancerConfigCreateOptions{Port: 80, Protocol: "udp", CheckInterval: 60}))
	want.ID, want.Protocol, want.Stickiness, want.CipherSuite, want.CheckPassive = got.ID, "udp", "session", "none", false
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestConfigAndNodeLifecycle(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	nb := must(a.CreateNodeBalancer(ctx, webBalancer("web")))
	options := *webBalancer("").Configs[0]
	fails(t, errorOf(a.CreateNodeBalancerConfig(ctx, nb.ID, options)), "Another config is already using port 80")
	options.Port = 81
	config := must(a.CreateNodeBalancerConfig(ctx, nb.ID, options))
	equal(t, "nodes of a config that was posted with some", len(must(a.ListNodeBalancerNodes(ctx, nb.ID, config.ID, nil))), 0)

	must(a.UpdateNodeBalancerConfig(ctx, nb.ID, config.ID, linodego.NodeBalancerConfigUpdateOptions{Port: 82, Check: "connection"}))
	config = must(a.GetNodeBalancerConfig(ctx, nb.ID, config.ID))
	equal(t, "updated config", fmt.Sprintf("%d %s %s", config.Port, config.Protocol, config.Check), "82 tcp connection")

	node := must(a.CreateNodeBalancerNode(ctx, nb.ID, config.ID, options.Nodes[0]))
	equal(t, "status of a new node", node.Status, "Unknown")
	must(a.UpdateNodeBalancerNode(ctx, nb.ID, config.ID, node.ID, linodego.NodeBalancerNodeUpdateOptions{Mode: "drain", Weight: 7}))
	a.network.Advance(2 * time.Minute) // nothing is at the node's address
	node = must(a.GetNodeBalancerNode(ctx, nb.ID, config.ID, node.ID))
	equal(t, "updated node", fmt.Sprintf("%s %s %d %s", node.Label, node.Mode, node.Weight, node.Status), "node-1 drain 7 DOWN")

	succeeds(t, a.DeleteNodeBalancerNode(ctx, nb.ID, config.ID, node.ID))
	fails(t, errorOf(a.GetNodeBalancerNode(ctx, nb.ID, config.ID, node.ID)), "[404]")
	succeeds(t, a.DeleteNodeBalancerConfig(ctx, nb.ID, config.ID))
	fails(t, errorOf(a.GetNodeBalancerConfig(ctx, nb.ID, config.ID)), "[404]")
	equal(t, "configs left", len(must(a.ListNodeBalancerConfigs(ctx, nb.ID, nil))), 1)
}

func TestRebuildKeepsNamedNodesAndDropsTheRest(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	nb := must(a.CreateNodeBalancer(ctx, webBalancer("web")))
	config := must(a.ListNodeBalancerConfigs(ctx, nb.ID, nil))[0]
	first := must(a.ListNodeBalancerNodes(ctx, nb.ID, config.ID, nil))[0]
	kept := linodego.NodeBalancerConfigRebuildNodeOptions{NodeBalancerNodeCreateOptions: first.GetCreateOptions(), ID: first.ID}
	added := linodego.NodeBalancerConfigRebuildNodeOptions{
		NodeBalancerNodeCreateOptions: linodego.NodeBalancerNodeCreateOptions{Address: "192.168.130.2:30080", Label: "node-2"},
	}
	rebuild := func(nodes ...linodego.NodeBalancerConfigRebuildNodeOptions) ([]linodego.NodeBalancerNode, error) {
		options := config.GetRebuildOptions()
		options.Nodes = nodes
		err := errorOf(a.RebuildNodeBalancerConfig(ctx, nb.ID, config.ID, options))
		return must(a.ListNodeBalancerNodes(ctx, nb.ID, config.ID, nil)), err
	}

	if nodes := must(rebuild(added, kept)); len(nodes) != 2 || nodes[0].ID != first.ID || nodes[1].ID == first.ID {
		t.Errorf("got %+v, want node-1 with its old ID and node-2 with a new one", nodes)
	}
	if nodes := must(rebuild(added)); len(nodes) != 1 || nodes[0].Label != "node-2" {
		t.Errorf("got %+v, want only node-2", nodes)
	}
	fails(t, errorOf(rebuild(kept)), "[nodes[0].id]")
	fails(t, errorOf(rebuild()), "[nodes] nodes is required")
}

func TestCertificatesAreNeverShown(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	options := webBalancer("web")
	options.Configs[0].Protocol = "https"
	options.Configs[0].SSLCert, options.Configs[0].SSLKey = keyPair("www.example.com")
	nb := must(a.CreateNodeBalancer(ctx, options))
	config := must(a.ListNodeBalancerConfigs(ctx, nb.ID, nil))[0]
	equal(t, "certificate and key", config.SSLCert+config.SSLKey, "<REDACTED><REDACTED>")
	if reply := a.raw("GET", fmt.Sprintf("/v4/nodebalancers/%d/configs", nb.ID), "").Body.String(); strings.Contains(reply,
		strings.Split(options.Configs[0].SSLKey, "\n")[1]) {
		t.Error("the reply holds the key")
	}
	equal(t, "common name after an update",
		must(a.UpdateNodeBalancerConfig(ctx, nb.ID, config.ID, config.GetUpdateOptions())).SSLCommonName, "www.example.com")
	fails(t, errorOf(a.RebuildNodeBalancerConfig(ctx, nb.ID, config.ID, config.GetRebuildOptions())), "[ssl_cert]")
}

func TestCreationRefusals(t *testing.T) {
	type (
		balancer = linodego.NodeBalancerCreateOptions
		config   = linodego.NodeBalancerConfigCreateOptions
	)
	cert, key := keyPair("a")
	_, otherKey := keyPair("b")
	https := func(cert, key string) func(*balancer, *config) {
		return func(_ *balancer, c *config) { c.Protocol, c.SSLCert, c.SSLKey = "https", cert, key }
	}
	for want, spoil := range map[string]func(*balancer, *config){
		"[region] region is required":            func(b *balancer, _ *config) { b.Region = "" },
		"[region] region is not valid":           func(b *balancer, _ *config) { b.Region = "mars" },
		"[label] Length must be 3-32 characters": func(b *balancer, _ *config) { b.Label = new("ab") },
		"[label] Must only use":                  func(b *balancer, _ *config) { b.Label = new("a b c") },
		"[label] Label must be unique":           func(b *balancer, _ *config) { b.Label = new("taken") },
		"[client_conn_throttle] Must be 0-20":    func(b *balancer, _ *config) { b.ClientConnThrottle = new(21) },
		"[client_udp_sess_throttle]":             func(b *balancer, _ *config) { b.ClientUDPSessThrottle = new(-1) },
		"[type]":                                 func(b *balancer, _ *config) { b.Type = "gold" },
		"[firewall_id]":                          func(b *balancer, _ *config) { b.FirewallID = 1 },
		"[ipv4] Must be a valid":                 func(b *balancer, _ *config) { b.IPv4 = new("x") },
		"[ipv4] Invalid":                         func(b *balancer, _ *config) { b.IPv4 = new("198.18.0.9") },
		"[subnet_id]":                            func(b *balancer, _ *config) { b.VPCs = []linodego.NodeBalancerVPCOptions{{SubnetID: 1}} },
		"[configs[1].port] Another config":       func(b *balancer, c *config) { b.Configs = append(b.Configs, c) },
		"[configs[0].port] Must be 1-65535":      func(_ *balancer, c *config) { c.Port = 65536 },
		"[configs[0].protocol] Must be one of":   func(_ *balancer, c *config) { c.Protocol = "sctp" },
		"[configs[0].algorithm]":                 func(_ *balancer, c *config) { c.Algorithm = "ring_hash" },
		"[configs[0].stickiness] Must be one of": func(_ *balancer, c *config) { c.Protocol, c.Stickiness = "udp", "table" },
		"http_cookie requires protocol 'http'":   func(_ *balancer, c *config) { c.Stickiness = "http_cookie" },
		"Proxy protocol requires":                func(_ *balancer, c *config) { c.Protocol, c.ProxyProtocol = "http", "v1" },
		"[configs[0].proxy_protocol] Must":       func(_ *balancer, c *config) { c.ProxyProtocol = "v3" },
		"[configs[0].cipher_suite]":              func(_ *balancer, c *config) { c.CipherSuite = "weak" },
		"[configs[0].check]":                     func(_ *balancer, c *config) { c.Check = "ping" },
		"[configs[0].check_interval]":            func(_ *balancer, c *config) { c.CheckInterval = 3601 },
		"[configs[0].check_timeout] Must":        func(_ *balancer, c *config) { c.CheckTimeout = 31 },
		"less than check_interval":               func(_ *balancer, c *config) { c.CheckInterval, c.CheckTimeout = 5, 5 },
		"[configs[0].check_attempts]":            func(_ *balancer, c *config) { c.CheckAttempts = 31 },
		"[configs[0].udp_check_port]":            func(_ *balancer, c *config) { c.UDPCheckPort = new(0) },
		"check_path is required":                 func(_ *balancer, c *config) { c.Check = "http" },
		"[configs[0].check_path] Must only":      func(_ *balancer, c *config) { c.CheckPath = "/a b" },
		"check_body is required":                 func(_ *balancer, c *config) { c.Check, c.CheckPath = "http_body", "/" },
		"must be provided when using 'https'":    https("", ""),
		"SSL certificate: no PEM data":           https("text", key),
		"private key: no PEM data":               https(cert, "text"),
		"must not have a passphrase":             https(cert, strings.ReplaceAll(key, "PRIVATE", "ENCRYPTED PRIVATE")),
		"does not match":                         https(cert, otherKey),
		"Must be in address:port format":         func(_ *balancer, c *config) { c.Nodes[0].Address = ":30080" },
		"Must begin with 192.168":                func(_ *balancer, c *config) { c.Nodes[0].Address = "203.0.113.1:80" },
		"[configs[0].nodes[0].label] Length":     func(_ *balancer, c *config) { c.Nodes[0].Label = "n1" },
		"[configs[0].nodes[0].weight]":           func(_ *balancer, c *config) { c.Nodes[0].Weight = 256 },
		"[configs[0].nodes[0].mode]":             func(_ *balancer, c *config) { c.Nodes[0].Mode = "sleep" },
		"at most 1000 nodes":                     func(_ *balancer, c *config) { c.Nodes = slices.Repeat(c.Nodes, 1001) },
	} {
		t.Run(want, func(t *testing.T) {
			a := newAccount(t)
			must(a.CreateNodeBalancer(t.Context(), webBalancer("taken")))
			options := webBalancer("web")
			spoil(&options, options.Configs[0])
			err := errorOf(a.CreateNodeBalancer(t.Context(), options))
			fails(t, err, "[400] ")
			fails(t, err, want)
			equal(t, "resources after a refusal", len(a.cloud.Created()), 1)
		})
	}
}

func TestReservedAddress(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	fails(t, errorOf(a.ReserveIPAddress(ctx, linodego.ReserveIPOptions{})), "region is required")
	address := must(a.ReserveIPAddress(ctx, linodego.ReserveIPOptions{Region: linode.Region})).Address
	first, second := webBalancer("first"), webBalancer("second")
	first.IPv4, second.IPv4 = &address, &address

	nb := must(a.CreateNodeBalancer(ctx, first))
	fails(t, errorOf(a.CreateNodeBalancer(ctx, second)), "unassigned")
	succeeds(t, a.DeleteNodeBalancer(ctx, nb.ID))
	equal(t, "address", *must(a.CreateNodeBalancer(ctx, second)).IPv4, address)
	equal(t, "reserved", must(a.GetReservedIPAddress(ctx, address)).Reserved, true)

	succeeds(t, a.DeleteReservedIPAddress(ctx, address))
	fails(t, a.DeleteReservedIPAddress(ctx, address), "[404]")
	equal(t, "reservations", len(must(a.ListReservedIPAddresses(ctx, nil))), 0)
	fails(t, errorOf(a.cloud.ReserveAddress("private", netip.MustParseAddr("10.0.0.1"))), "only public IPv4")
}
