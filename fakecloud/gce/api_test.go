package gce_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/sim"
)

func TestOperationsTakeTime(t *testing.T) {
	run(t, func(r *rig) {
		start := time.Now()
		op := get(r, r.Addresses.Insert(project, region, &compute.Address{Name: "web"}))
		r.equal("status", op.Status, "RUNNING")
		r.equal("selfLink", op.SelfLink, "https://www.googleapis.com/compute/v1/projects/"+project+"/"+regional+"operations/"+op.Name)
		r.equal("pending", r.cloud.Pending(), "[addresses.insert of web is running]")
		r.equal("polled status", get(r, r.RegionOperations.Get(project, region, op.Name)).Status, "RUNNING")
		r.equal("status after wait", get(r, r.RegionOperations.Wait(project, region, op.Name)).Status, "DONE")
		r.equal("time taken", time.Since(start), time.Second)
		r.equal("pending", r.cloud.Pending(), "[]")
		r.equal("listed", len(get(r, r.RegionOperations.List(project, region)).Items), 1)
		r.refused(errorOf(r.GlobalOperations.Wait(project, op.Name)), "404 notFound")
	})
}

func TestVersionsShareOneStore(t *testing.T) {
	run(t, func(r *rig) {
		r.do(r.client("beta").HealthChecks.Insert(project, httpCheck("web", 80)))
		r.do(r.BackendServices.Insert(project, &compute.BackendService{
			Name: "web", HealthChecks: []string{"https://compute.googleapis.com/compute/alpha/projects/" + project + "/global/healthChecks/web"},
		}))
		for _, version := range []string{"v1", "beta", "alpha"} {
			service := get(r, r.client(version).BackendServices.Get(project, "web"))
			r.equal("link", service.HealthChecks[0], "https://www.googleapis.com/compute/"+version+"/projects/"+project+"/global/healthChecks/web")
		}
	})
}

func TestListsFilterAndPage(t *testing.T) {
	run(t, func(r *rig) {
		for i := range 1100 {
			_, err := r.cloud.AddInstance(gce.Instance{Name: fmt.Sprint("many-", i), Zone: zone})
			r.ok(err)
		}
		var pages []int
		r.ok(r.Instances.List(project, zone).Filter("name eq many.*").Pages(r.Context(), func(page *compute.InstanceList) error {
			pages = append(pages, len(page.Items))
			r.cloud.RemoveInstance(page.Items[0].Name) // must not shift the next page
			return nil
		}))
		r.equal("pages", pages, "[500 500 100]")
		r.equal("short page", len(get(r, r.Instances.List(project, zone).MaxResults(3)).Items), 3)
		r.equal("zones", len(get(r, r.Zones.List(project).Filter("region eq .*/regions/"+region)).Items), 4)
		r.equal("subnets", len(get(r, r.Subnetworks.List(project, region).Filter("(network eq .*/default$) (name ne clients)")).Items), 1)
		r.equal("aggregated", len(get(r, r.Instances.AggregatedList(project).Filter("name = node-1")).Items["zones/"+zone].Instances), 1)
		r.refused(errorOf(r.Instances.List(project, zone).Filter("name eq (")), "400 invalid: Invalid value for field 'filter'")
		r.refused(errorOf(r.Instances.List(project, zone).MaxResults(501)), "'maxResults'")
		r.refused(errorOf(r.Instances.List(project, zone).PageToken("nonsense")), "'pageToken'")
	})
}

func TestWhatExistsFromTheStart(t *testing.T) {
	run(t, func(r *rig) {
		r.equal("project", get(r, r.Projects.Get(fmt.Sprint(get(r, r.Projects.Get(project)).Id))).Name, project)
		r.equal("zones", len(get(r, r.Regions.Get(project, region)).Zones), 4)
		r.equal("subnets", len(get(r, r.Networks.Get(project, gce.Network)).Subnetworks), 2)
		r.equal("pod range", get(r, r.Subnetworks.Get(project, region, gce.Subnetwork)).SecondaryIpRanges[0].IpCidrRange, "10.240.0.0/12")
		node := get(r, r.Instances.Get(project, zone, "node-1"))
		r.equal("tags", node.Tags.Items, []string{gce.NodeTag})
		r.equal("alias", node.NetworkInterfaces[0].AliasIpRanges[0].IpCidrRange, "10.240.1.0/24")
		r.equal("created", r.cloud.Created(), "[]")
		r.refused(errorOf(r.Instances.Get(project, region+"-b", "node-1")), "404 notFound")
		r.refused(errorOf(r.Instances.List(project, "mars-1a")), "Unknown zone.")
		r.refused(errorOf(r.Firewalls.List("other")), "404 notFound: The resource 'projects/other'")
	})
}

func TestNames(t *testing.T) {
	run(t, func(r *rig) {
		insert := func(name string) call[*compute.Operation] {
			return r.Addresses.Insert(project, region, &compute.Address{Name: name})
		}
		for _, name := range []string{"Web", "1web", "web-", "web.example", "~web", strings.Repeat("a", 64)} {
			r.faulty(insert(name), "name")
		}
		r.refuses(insert(""), "400 required")
		r.do(insert(strings.Repeat("a", 63)), insert("web"), r.GlobalAddresses.Insert(project, &compute.Address{Name: "web"}))
		r.refuses(insert("web"), "409 alreadyExists")
		r.refuses(r.Addresses.Delete(project, region, "gone"), "404 notFound")
	})
}

func TestFingerprints(t *testing.T) {
	run(t, func(r *rig) {
		r.classicBalancer()
		service := get(r, r.BackendServices.Get(project, "web"))
		service.TimeoutSec = 40
		r.do(r.BackendServices.Update(project, "web", service))
		r.refuses(r.BackendServices.Update(project, "web", service), "412 conditionNotMet")
		r.refuses(r.UrlMaps.Update(project, "web", &compute.UrlMap{DefaultService: service.SelfLink}), "412 conditionNotMet")
		r.refuses(r.TargetHttpProxies.Patch(project, "web", &compute.TargetHttpProxy{Description: "new"}), "412 conditionNotMet")
		r.do(r.BackendServices.Patch(project, "web", &compute.BackendService{Description: "new"}))
		patched := get(r, r.BackendServices.Get(project, "web"))
		r.equal("after a patch", []any{patched.Description, patched.TimeoutSec, len(patched.Backends), patched.Id == service.Id},
			"[new 40 1 true]")
	})
}

func TestResourcesInUseCannotBeDeleted(t *testing.T) {
	run(t, func(r *rig) {
		r.classicBalancer()
		r.equal("created", r.cloud.Created(),
			"[URL map web backend service web forwarding rule web health check web network endpoint group web in "+zone+" target HTTP proxy web]")
		order := []call[*compute.Operation]{
			r.GlobalForwardingRules.Delete(project, "web"), r.TargetHttpProxies.Delete(project, "web"), r.UrlMaps.Delete(project, "web"),
			r.BackendServices.Delete(project, "web"), r.HealthChecks.Delete(project, "web"), r.NetworkEndpointGroups.Delete(project, zone, "web"),
		}
		for _, c := range order[1:] {
			r.refuses(c, "400 resourceInUseByAnotherResource")
			r.refuses(c, "is already being used by")
		}
		r.do(order...)
		r.equal("created", r.cloud.Created(), "[]")
	})
}

func TestQuotas(t *testing.T) {
	run(t, func(r *rig) {
		r.targetPool()
		r.ok(r.cloud.SetQuota("BACKEND_SERVICES", 1))
		r.ok(r.cloud.SetQuota("IN_USE_ADDRESSES", 1))
		r.do(r.BackendServices.Insert(project, &compute.BackendService{Name: "a"}),
			r.ForwardingRules.Insert(project, region, externalRule("a", "", "80")))
		second := r.BackendServices.Insert(project, &compute.BackendService{Name: "b"})
		r.refuses(second, "403 quotaExceeded: Quota 'BACKEND_SERVICES' exceeded. Limit: 1.0 globally.")
		r.refuses(r.ForwardingRules.Insert(project, region, externalRule("b", "", "80")),
			"Quota 'IN_USE_ADDRESSES' exceeded. Limit: 1.0 in region")
		r.do(r.BackendServices.Delete(project, "a"), second)
		r.equal("usage", get(r, r.Projects.Get(project)).Quotas[0].Usage, 1)
		if r.cloud.SetQuota("CPUS", 1) == nil {
			r.Error("an unknown quota was accepted")
		}
	})
}

func TestFaultsAndCalls(t *testing.T) {
	run(t, func(r *rig) {
		insert := r.RegionHealthChecks.Insert(project, region, httpCheck("web", 80))
		for _, code := range gce.ErrorCodes() {
			r.faults.Refuse("healthChecks.insert", code, 1)
			r.refuses(insert, " "+code+": ")
		}
		r.calls = nil
		r.do(insert)
		r.equal("call", r.calls[0], fakecloud.Call{Action: "regionHealthChecks.insert", Resource: "web", Write: true})
		for _, c := range r.calls {
			r.equal(c.Action+" is listed", slices.Contains(gce.Actions(), c.Action), true)
		}
	})
}

func TestSharedVPCAndOrganisationPolicy(t *testing.T) {
	run(t, func(r *rig) {
		r.targetPool()
		r.internalService()
		r.cloud.ShareVPC()
		r.refuses(r.Firewalls.Insert(project, allow("web", "80")), "403 forbidden: Required 'compute.firewalls.create' permission")
		r.equal("rules that can be read", len(get(r, r.Firewalls.List(project)).Items), 1)
		r.cloud.ForbidExternalBalancers(true)
		r.refuses(r.ForwardingRules.Insert(project, region, externalRule("web", "", "80")),
			"412 conditionNotMet: Constraint constraints/compute.restrictLoadBalancerCreationForTypes violated")
		r.do(r.ForwardingRules.Insert(project, region, internalRule("web", "", "80")))
	})
}

func TestAddressesDependOnTheSeedAndNotOnOrder(t *testing.T) {
	address := func(seed uint64, names ...string) (a string) {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, seed)
			for _, name := range names {
				r.do(r.Addresses.Insert(project, region, &compute.Address{Name: name}))
			}
			a = get(r, r.Addresses.Get(project, region, "a")).Address
		})
		return a
	}
	if first := address(1, "a", "b"); first != address(1, "b", "a") || first == address(2, "a", "b") {
		t.Errorf("%s does not depend on the seed alone", first)
	}
}

func serve(h http.Handler, method, target, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, target, strings.NewReader(body)))
	return w
}

const root = "/compute/v1/projects/" + project + "/"

func TestRawRequests(t *testing.T) {
	run(t, func(r *rig) {
		for _, c := range []struct {
			method, target, body string
			status               int
			want                 string
		}{
			{"POST", "/token", "", 200, `"access_token"`},
			{"GET", "/", "", 404, "notFound"},
			{"GET", root + "global/disks", "", 404, "notFound"},
			{"GET", root + "global/targetPools", "", 404, "notFound"},
			{"GET", "/compute/v2/projects/" + project, "", 404, "notFound"},
			{"DELETE", root + zonal + "instances/node-1", "", 404, "notFound"},
			{"POST", root + "global/targetHttpProxies/web/setUrlMap", "{}", 404, "was not found on this server"},
			{"POST", root + "global/firewalls", "{", 400, "parseError"},
			{"POST", root + "global/firewalls", `{"name": 1}`, 400, "parseError"},
			{"POST", root + "global/firewalls", `{"name": "a", "allowed": [null]}`, 400, "parseError"},
			{"POST", root + "global/firewalls", strings.Repeat(" ", 5<<20), 413, "requestTooLarge"},
		} {
			if w := serve(r.cloud, c.method, c.target, c.body); w.Code != c.status || !strings.Contains(w.Body.String(), c.want) {
				r.Errorf("%s %s: got %d %s, want %d with %s", c.method, c.target, w.Code, w.Body, c.status, c.want)
			}
		}
	})
}

// Whatever is changed in a working load balancer, the answer is JSON and the result can be put on the network.
func FuzzChange(f *testing.F) {
	resources := []struct{ path, body string }{
		{"global/healthChecks", `{"name":"a","type":"HTTP","httpHealthCheck":{"port":80}}`},
		{zonal + "instanceGroups", `{"name":"a","namedPorts":[{"name":"http","port":80}]}`},
		{"global/backendServices", `{"name":"a","healthChecks":["global/healthChecks/a"],"backends":[{"group":"` +
			zonal + `instanceGroups/a"}]}`},
		{
			"global/urlMaps",
			`{"name":"a","defaultService":"global/backendServices/a","hostRules":[{"hosts":["*"],"pathMatcher":"m"}],` +
				`"pathMatchers":[{"name":"m","defaultUrlRedirect":{}}]}`,
		},
		{"global/targetHttpProxies", `{"name":"a","urlMap":"global/urlMaps/a"}`},
		{"global/forwardingRules", `{"name":"a","portRange":"80","target":"global/targetHttpProxies/a"}`},
		{"global/firewalls", `{"name":"a","sourceRanges":["10.0.0.0/8"],"allowed":[{"IPProtocol":"tcp","ports":["80-90"]}]}`},
		{regional + "targetPools", `{"name":"a","instances":["` + zonal + `instances/a"]}`},
		{regional + "forwardingRules", `{"name":"a","target":"` + regional + `targetPools/a"}`},
		{regional + "subnetworks", `{"name":"a","ipCidrRange":"10.1.0.0/24"}`},
		{regional + "addresses", `{"name":"a","addressType":"INTERNAL","address":"10.1.0.9"}`},
	}
	for i, resource := range resources {
		f.Add(uint8(i), true, resource.body)
		f.Add(uint8(i), false, strings.Replace(resource.body, `"a"`, `"b"`, 1))
	}
	f.Fuzz(func(t *testing.T, which uint8, patch bool, body string) {
		net := sim.NewNetwork(sim.Config{})
		defer net.Close()
		cloud, err := gce.New(fakecloud.Config{Network: net}, netip.Prefix{})
		if err != nil {
			t.Fatal(err)
		}
		for _, resource := range resources {
			if w := serve(cloud, "POST", root+resource.path, resource.body); w.Code != http.StatusOK {
				t.Fatal(w.Body)
			}
		}
		method, target := "POST", root+resources[int(which)%len(resources)].path
		if patch {
			method, target = "PATCH", target+"/a"
		}
		if w := serve(cloud, method, target, body); w.Code >= 500 || !json.Valid(w.Body.Bytes()) {
			t.Errorf("got %d %s", w.Code, w.Body)
		}
		net.Advance(time.Second)
		if len(net.Plan().Balancers) < 2 {
			t.Error("a load balancer has left the plan")
		}
	})
}
