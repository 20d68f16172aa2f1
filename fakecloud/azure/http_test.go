package azure_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/sim"
)

const version = "?api-version=2026-01-01"

func call(h http.Handler, method, path, body string, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, endpoint+path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer any")
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func TestRawRequests(t *testing.T) {
	const subscription = "/subscriptions/" + azure.Subscription
	form := []string{"Content-Type", "application/x-www-form-urlencoded"}
	inAccount(t, func(a *account) {
		for _, c := range []struct {
			method, path, body string
			header             []string
			status             int
			holds              string
		}{
			// What cloud-provider-azure asks when it starts and when it deletes.
			{"GET", "/adfs/.well-known/openid-configuration", "", nil, 200, `"token_endpoint":"` + endpoint + `/adfs/oauth2/token"`},
			{"POST", "/adfs/oauth2/token", "grant_type=client_credentials", form, 200, `"access_token"`},
			{"GET", subscription + "/providers/Microsoft.Compute" + version, "", nil, 200, `"zones":["1","2","3"]`},
			{"GET", network + "privateLinkServices" + version, "", nil, 200, `{"value":[]}`},
			{"GET", group + "/providers/Microsoft.Compute/availabilitySets" + version, "", nil, 200, `{"value":[]}`},
			{"GET", network + "networkSecurityGroups/nsg" + version, "", nil, 200, `"securityRules":[]`},
			{"GET", "/metadata/endpoints?api-version=2019-05-01", "", nil, 200, `[{`},

			{"GET", strings.ToLower(subnetID) + version, "", nil, 200, `"10.0.0.0/17"`},
			{"GET", subscription + "/providers/Microsoft.Network/virtualNetworks" + version, "", nil, 200, `"name":"vnet"`},
			{"PUT", subscription + "/resourcegroups/edge" + version, `{"location":"East US"}`, nil, 201, `"name":"edge"`},
			{"GET", subscription + "/resourcegroups" + version, "", nil, 200, `"name":"edge"`},
			{"DELETE", subscription + "/resourcegroups/edge" + version, "", nil, 200, ""},
			{"GET", subscription + "/resourcegroups/edge" + version, "", nil, 404, "ResourceGroupNotFound"},
			{"DELETE", group + version, "", nil, 409, "ResourceGroupDeletionBlocked"},

			{"POST", "/adfs/oauth2/token", "grant_type=password", form, 400, "unsupported_grant_type"},
			{"GET", subnetID + version, "", []string{"Authorization", ""}, 401, "AuthenticationFailed"},
			{"GET", subnetID, "", nil, 400, "MissingApiVersionParameter"},
			{"GET", "/" + version, "", nil, 404, "MissingSubscription"},
			{"GET", "/subscriptions/other" + version, "", nil, 404, "SubscriptionNotFound"},
			{"GET", network + "azureFirewalls" + version, "", nil, 404, "InvalidResourceType"},
			{"GET", subscription + "/providers/Microsoft.Web" + version, "", nil, 404, "InvalidResourceNamespace"},
			{"PUT", group + "/providers/Microsoft.Compute/virtualMachines/vm" + version, "{}", nil, 405, "MethodNotAllowed"},
			{"PUT", network + "loadBalancers/lb" + version, `{"location":`, nil, 400, "InvalidRequestContent"},
			{"PUT", network + "loadBalancers/lb" + version, strings.Repeat(" ", 4<<20+1), nil, 413, "RequestContentTooLarge"},
		} {
			w := call(a.Cloud, c.method, c.path, c.body, c.header...)
			if w.Code != c.status || !strings.Contains(w.Body.String(), c.holds) {
				t.Errorf("%s %s: got %d %s, want %d with %s", c.method, c.path, w.Code, w.Body, c.status, c.holds)
			}
		}
	})
}

// FuzzPut checks that any document is stored or refused, and that what is stored can be put on the network.
func FuzzPut(f *testing.F) {
	kinds := []string{"loadBalancers/x", "publicIPAddresses/x", "networkSecurityGroups/nsg", "networkSecurityGroups/nsg/securityRules/x",
		"virtualNetworks/vnet", "virtualNetworks/vnet/subnets/x", "networkInterfaces/vm-nic", "publicIPPrefixes/x", "privateLinkServices/x"}
	for i, seed := range []any{balancer("x", privateFrontend("front", "10.0.1.1")), standardAddress(), nil, inboundRule(500, "Internet")} {
		body, _ := json.Marshal(seed)
		f.Add(uint8(i), string(body))
	}
	for i := range kinds {
		f.Add(uint8(i),
			`{"location":"eastus","properties":{"frontendIPConfigurations":[null],"ipConfigurations":[{"name":"a"}],"subnets":[{}]}}`)
	}
	f.Fuzz(func(t *testing.T, kind uint8, body string) {
		n := sim.NewNetwork(sim.Config{})
		defer n.Close()
		c := azure.New(fakecloud.Config{Network: n})
		if _, err := c.AddMachine("vm", 1, netip.Addr{}); err != nil {
			t.Fatal(err)
		}
		path := network + kinds[int(kind)%len(kinds)] + version
		w := call(c, "PUT", path, body)
		if w.Code >= 500 || !json.Valid(w.Body.Bytes()) {
			t.Fatalf("got %d %s", w.Code, w.Body)
		}
		if read := call(c, "GET", path, ""); w.Code < 300 && read.Code != 200 {
			t.Fatalf("stored, and then read as %d %s", read.Code, read.Body)
		}
		n.Advance(1)
	})
}
