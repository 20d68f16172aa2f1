package linode_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/linode/linodego"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/linode"
)

func TestPaging(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	for i := range 130 {
		must(a.cloud.AddInstance(fmt.Sprint("node-", i), netip.Addr{}))
	}
	seen := map[int]bool{}
	for _, instance := range must(a.ListInstances(ctx, nil)) {
		seen[instance.ID] = true
	}
	equal(t, "instances", len(seen), 130)
	equal(t, "calls for 130 at the default size", len(a.calls), 2)

	last := &linodego.ListOptions{PageOptions: &linodego.PageOptions{Page: 6}, PageSize: 25}
	equal(t, "the last page", len(must(a.ListInstances(ctx, last))), 5)
	equal(t, "pages and results", fmt.Sprint(last.Pages, last.Results), "6 130")
	equal(t, "a page past the end", len(must(a.ListInstances(ctx, linodego.NewListOptions(9, "")))), 0)
	fails(t, errorOf(a.ListInstances(ctx, &linodego.ListOptions{PageSize: 501})), "[page_size] Must be 25-500")
}

func TestFilters(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	made := map[string]*linodego.NodeBalancer{}
	for label, tags := range map[string][]string{"ant": {"red"}, "bee": {"red", "gold"}, "cat": nil} {
		options := webBalancer(label)
		options.Tags = tags
		made[label] = must(a.CreateNodeBalancer(ctx, options))
	}
	for filter, want := range map[string]string{
		`{"label": "bee"}`:                                                                  "bee",
		`{"ipv4": "` + *made["cat"].IPv4 + `"}`:                                             "cat",
		`{"ipv6": "` + *made["ant"].IPv6 + `"}`:                                             "ant",
		fmt.Sprintf(`{"id": %d}`, made["ant"].ID):                                           "ant",
		`{"ipv4": "192.0.2.1"}`:                                                             "",
		`{"tags": "red", "label": {"+neq": "ant"}}`:                                         "bee",
		`{"+order_by": "label", "+order": "desc", "id": {"+gt": 99}}`:                       "catbeeant",
		`{"+and": [{"label": {"+gte": "bee"}}, {"label": {"+lt": "cat"}}]}`:                 "bee",
		`{"+or": [{"tags": "gold"}, {"label": {"+contains": "ca"}}], "+order_by": "label"}`: "beecat",
	} {
		got := ""
		for _, nb := range must(a.ListNodeBalancers(ctx, &linodego.ListOptions{Filter: filter})) {
			got += *nb.Label
		}
		equal(t, filter, got, want)
	}
	for _, filter := range []string{`{`, `{"colour": "red"}`, `{"label": {"+like": "a"}}`,
		`{"+or": 1}`, `{"+order_by": "colour"}`, `{"+order": "up"}`} {
		fails(t, errorOf(a.ListNodeBalancers(ctx, &linodego.ListOptions{Filter: filter})), "[400] [X-Filter]")
	}
}

func TestWhatAControllerReadsAsItStarts(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	made := must(a.cloud.AddInstance("node-1", netip.Addr{}))
	equal(t, "private address in range", linode.PrivateNetwork().Contains(made.Private), true)
	equal(t, "second address", must(a.GetInstance(ctx, made.ID)).IPv4[1].String(), made.Private.String())
	equal(t, "private address", must(a.GetInstanceIPAddresses(ctx, made.ID)).IPv4.Private[0].Address, made.Private.String())
	equal(t, "region", must(a.GetRegion(ctx, linode.Region)).Status, "ok")
	equal(t, "user", must(a.GetProfile(ctx)).Username, "lbsim")
	equal(t, "VPCs", len(must(a.ListVPCs(ctx, nil))), 0)
	a.cloud.RemoveInstance("node-1")
	fails(t, errorOf(a.GetInstance(ctx, made.ID)), "[404]")
}

func TestMalformedCalls(t *testing.T) {
	a := newAccount(t)
	for _, c := range []struct {
		method, target, body string
		status               int
		reason               string
	}{
		{"GET", "/v4/domains", "", 404, "Not found"},
		{"GET", "/nodebalancers", "", 404, "Not found"},
		{"GET", "/v4/nodebalancers/{id}", "", 404, "Not found"},
		{"PATCH", "/v4beta/nodebalancers", "", 405, "Method Not Allowed"},
		{"GET", "/v4/nodebalancers?page=0", "", 400, `"field":"page"`},
		{"POST", "/v4/nodebalancers", "{", 400, "Invalid JSON"},
		{"POST", "/v4/nodebalancers", `{"configs": [{"port": "80"}]}`, 400, `"field":"port","reason":"Must be of type Integer"`},
		{"POST", "/v4/nodebalancers", strings.Repeat(" ", 9<<20), 413, "Too Large"},
	} {
		reply := a.raw(c.method, c.target, c.body)
		if reply.Code != c.status || !strings.Contains(reply.Body.String(), c.reason) {
			t.Errorf("%s %s: got %d %s, want %d %s", c.method, c.target, reply.Code, reply.Body, c.status, c.reason)
		}
	}
	a.SetToken("")
	fails(t, errorOf(a.ListNodeBalancers(t.Context(), nil)), "[401] Invalid Token")
}

func TestFaultsAndQuotas(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	a.faults.Refuse("POST /nodebalancers", "Unauthorized", 1)
	fails(t, errorOf(a.CreateNodeBalancer(ctx, webBalancer("one"))), "[403] Unauthorized")
	equal(t, "recorded call", a.calls[0], fakecloud.Call{
		Action: "CreateNodeBalancer", Resource: "/v4/nodebalancers", Write: true, Code: "403", Message: "Unauthorized",
	})
	succeeds(t, a.cloud.SetQuota("nodebalancers", 1))
	must(a.CreateNodeBalancer(ctx, webBalancer("one")))
	fails(t, errorOf(a.CreateNodeBalancer(ctx, webBalancer("two"))), "Account Limit reached")

	fails(t, a.cloud.SetQuota("balancers", 1), `"nodebalancers"`)
	succeeds(t, a.cloud.CheckRefusal("RebuildNodeBalancerConfig", "429"))
	fails(t, a.cloud.CheckRefusal("CreateLoadBalancer", "500"), "nearest are CreateNodeBalancer")
	fails(t, a.cloud.CheckRefusal("*", "Throttling"), `429 "Too many requests"`)
}

// FuzzWrites checks that no body makes the fake fail, or hand the network a plan that it cannot run.
func FuzzWrites(f *testing.F) {
	f.Add(must(json.Marshal(webBalancer("other"))))
	f.Add(must(json.Marshal(officeFirewall("other").Rules)))
	f.Add([]byte(`{"port": 80, "check": "http_body", "check_path": "/", "check_body": "(?<=a", "nodes": ` +
		`[{"address": "192.168.1.1:1", "label": "abc"}]}`))
	f.Add([]byte(`{"configs": [null], "region": "us-east", "nodes": [null], "inbound": [null]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		a := newAccount(t)
		options := webBalancer("web")
		options.FirewallID = must(a.CreateFirewall(t.Context(), officeFirewall("office"))).ID
		nb := must(a.CreateNodeBalancer(t.Context(), options))
		config := must(a.ListNodeBalancerConfigs(t.Context(), nb.ID, nil))[0]
		for _, call := range [][2]string{
			{"POST", "/v4/nodebalancers"},
			{"POST", fmt.Sprintf("/v4/nodebalancers/%d/configs/%d/rebuild", nb.ID, config.ID)},
			{"PUT", fmt.Sprintf("/v4/networking/firewalls/%d/rules", options.FirewallID)},
		} {
			if reply := a.raw(call[0], call[1], string(body)); reply.Code >= 500 || !json.Valid(reply.Body.Bytes()) {
				t.Errorf("%s: %d %s", call, reply.Code, reply.Body)
			}
		}
		a.network.Advance(10 * time.Second)
	})
}
