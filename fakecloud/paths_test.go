package fakecloud_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/fakecloud/linode"
	"github.com/lbsim/lbsim/sim"
)

// FuzzRoutes gives the JSON APIs any method, path and query. Each must answer in JSON, and never blame itself.
func FuzzRoutes(f *testing.F) {
	const group, project = "/subscriptions/" + azure.Subscription + "/resourceGroups/" + azure.ResourceGroup +
		"/providers/", "/compute/v1/projects/" + gce.Project
	methods := []string{"GET", "PUT", "POST", "PATCH", "DELETE"}
	for i, path := range []string{
		group + "Microsoft.Network/virtualNetworks/vnet/subnets/nodes", group + "Microsoft.Compute/virtualMachines/vm/instanceView",
		group + "Microsoft.Network/loadBalancers", "/tenant/oauth2/v2.0/token",
		project + "/global/networks/default", project + "/regions/us-central1/targetPools/a/addInstance", project + "/aggregated/subnetworks",
		project + "/global/operations/a/wait", "/v4/nodebalancers/1/configs/2/nodes",
		"/v4/linode/instances", "/v4beta/networking/firewalls/1/devices",
	} {
		f.Add(uint8(0), path, "api-version=2026-01-01&maxResults=1&pageToken=a&page=2&page_size=25", "")
		f.Add(uint8(i), path, "api-version=2026-01-01", "{}")
	}
	f.Fuzz(func(t *testing.T, method uint8, path, query, body string) {
		for _, open := range []func(fakecloud.Config) (http.Handler, error){
			func(c fakecloud.Config) (http.Handler, error) {
				cloud := azure.New(c)
				_, err := cloud.AddMachine("vm", 1, netip.Addr{})
				return cloud, err
			},
			func(c fakecloud.Config) (http.Handler, error) { return gce.New(c, netip.Prefix{}) },
			func(c fakecloud.Config) (http.Handler, error) { return linode.New(c), nil },
		} {
			synctest.Test(t, func(t *testing.T) {
				network := sim.NewNetwork(sim.Config{})
				defer network.Close()
				cloud, err := open(fakecloud.Config{Network: network})
				if err != nil {
					t.Fatal(err)
				}
				r, w := httptest.NewRequest(methods[int(method)%len(methods)], "/", strings.NewReader(body)), httptest.NewRecorder()
				r.URL = &url.URL{Path: path, RawQuery: query}
				r.Header.Set("Authorization", "Bearer any")
				cloud.ServeHTTP(w, r)
				if w.Code >= http.StatusInternalServerError || w.Body.Len() > 0 && !json.Valid(w.Body.Bytes()) {
					t.Errorf("%T answers %s %s with %d %s", cloud, r.Method, r.URL, w.Code, w.Body)
				}
				time.Sleep(time.Minute)
				synctest.Wait()
				network.Advance(time.Second)
			})
		}
	})
}
