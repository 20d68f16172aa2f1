package gce

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/internal/alloc"
	"github.com/lbsim/lbsim/internal/support/apicall"
)

const maxBody = 4 << 20

// A request is one call, after routing.
type request struct {
	ref
	version, project, method string
	query                    url.Values
	body                     []byte
}

// ServeHTTP serves the Compute API under /compute/, parts of two others under /certificatemanager/ and
// /networksecurity/, and OAuth tokens at /token for clients that insist on one. No call needs a token.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if req.URL.Path == "/token" && req.Method == http.MethodPost {
		respond(w, http.StatusOK, "v1", struct {
			Token string `json:"access_token"`
			Type  string `json:"token_type"`
			Life  int    `json:"expires_in"`
		}{"lbsim-" + alloc.Hex(c.config.Seed, 32, "token"), "Bearer", 3600})
		return
	}
	if c.serveTrust(w, req) {
		return
	}
	r, routed := c.route(req)
	call := fakecloud.Call{Action: req.Method + " " + req.URL.Path}
	var reply any
	var err *apiError
	if routed {
		call = fakecloud.Call{Action: c.service(r) + "." + r.method, Write: c.writes(r)}
		reply, err = c.serve(req, r, call.Action)
		call.Resource = r.name
	} else {
		err = refuse(http.StatusNotFound, "notFound", "The requested URL %s was not found on this server.", req.URL.Path)
	}
	if err != nil {
		call.Code, call.Message = err.reason, err.message
	}
	if err != nil && !err.late {
		respond(w, err.status, "v1", err.wire())
	} else {
		respond(w, http.StatusOK, r.version, reply)
	}
	apicall.Answered(req.Context(), c.config, call)
}

// route reads the path and finds the method that it names.
func (c *Cloud) route(req *http.Request) (*request, bool) {
	p := strings.Split(strings.Trim(req.URL.Path, "/"), "/")
	if len(p) < 4 || p[0] != "compute" || !slices.Contains([]string{"v1", "beta", "alpha"}, p[1]) ||
		p[2] != "projects" || slices.Contains(p, "") {
		return nil, false
	}
	r := &request{version: p[1], project: p[3], query: req.URL.Query()}
	r.scope = Global
	p = p[4:]
	switch {
	case len(p) == 0:
		p = []string{"projects", r.project}
	case p[0] == "aggregated" && len(p) == 2:
		r.collection, r.method = p[1], "aggregatedList"
		k := c.kinds[r.collection]
		return r, req.Method == http.MethodGet && k != nil && k.has(r.method)
	case p[0] == "regions" || p[0] == "zones":
		if len(p) > 2 {
			r.scope, p = Scope(p[0]+"/"+p[1]), p[2:]
			if isPlace(p[0]) {
				return nil, false
			}
		}
	case len(p) == 3 && predatesScopes(p[0], p[2]):
	case p[0] == "global" && len(p) > 1 && !isPlace(p[1]) && (len(p) != 4 || !predatesScopes(p[1], p[3])):
		p = p[1:]
	default:
		return nil, false
	}
	r.collection = p[0]
	switch len(p) {
	case 1:
		r.method = map[string]string{http.MethodGet: "list", http.MethodPost: "insert"}[req.Method]
	case 2:
		r.name = p[1]
		r.method = map[string]string{
			http.MethodGet: "get", http.MethodPut: "update", http.MethodPatch: "patch", http.MethodDelete: "delete",
		}[req.Method]
	case 3:
		r.name, r.method = p[1], p[2]
		if req.Method != http.MethodPost {
			return nil, false
		}
	}
	return r, c.offers(r, len(p) == 3)
}

// predatesScopes reports whether a global method's path has no "global" in it.
func predatesScopes(collection, verb string) bool {
	return strings.HasPrefix(collection, "targetHttp") && (verb == "setUrlMap" || verb == "setSslCertificates")
}

func (c *Cloud) offers(r *request, isVerb bool) bool {
	k := c.kinds[r.collection]
	switch {
	case r.collection == "operations" && isVerb:
		return r.method == "wait"
	case r.collection == "operations" || isPlace(r.collection):
		return r.method == "get" || r.method == "list"
	case k == nil || c.exists(r.scope) && !k.homes.hold(r.scope):
		return false
	case isVerb:
		return k.verbs[r.method].run != nil
	}
	return k.has(r.method)
}

func (c *Cloud) service(r *request) string {
	switch k := c.kinds[r.collection]; {
	case k != nil && r.method != "aggregatedList":
		return k.service(r.scope)
	case r.collection != "operations":
		return r.collection
	case r.scope == Global:
		return "globalOperations"
	case r.scope.isRegion():
		return "regionOperations"
	}
	return "zoneOperations"
}

func (c *Cloud) writes(r *request) bool {
	k := c.kinds[r.collection]
	return k != nil && (slices.Contains(strings.Fields(k.methods), r.method) || k.verbs[r.method].writes)
}

// serve answers a routed request. With a late error, it also returns the failed operation.
func (c *Cloud) serve(req *http.Request, r *request, action string) (any, *apiError) {
	var readErr error
	if r.body, readErr = io.ReadAll(io.LimitReader(req.Body, maxBody+1)); readErr != nil {
		return nil, refuse(http.StatusBadRequest, "badRequest", "The request's body could not be read.")
	}
	if r.method == "insert" {
		var named struct{ Name string }
		_ = json.Unmarshal(r.body, &named) // decoding proper reports what is wrong
		r.name = named.Name
	}
	switch kind, place, _ := strings.Cut(string(r.scope), "s/"); {
	case len(r.body) > maxBody:
		return nil, refuse(http.StatusRequestEntityTooLarge, "requestTooLarge", "Request payload size exceeds the limit: %d bytes.", maxBody)
	case r.project != Project && r.project != projectNumber && (r.project != HostProject || !c.sharedVPC):
		return nil, notFound("projects/" + r.project)
	case !c.exists(r.scope):
		return nil, invalid(kind, place, "Unknown "+kind+".")
	}
	general := r.collection + "." + r.method
	if code, refused := c.config.Faults.Refusal(action, general, "compute."+action, "compute."+general); refused {
		quota := "API_REQUESTS"
		if k := c.kinds[r.collection]; k != nil && k.quota != "" {
			quota = k.quota
		}
		return nil, injected(code, general, r.path(), quota)
	}
	if r.method == "wait" {
		c.await(req.Context(), r.ref)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case r.collection == "operations":
		return c.readOperations(r)
	case isPlace(r.collection):
		return c.readPlaces(r)
	case !c.writes(r):
		return c.read(r)
	case c.sharedVPC && r.collection == "firewalls":
		return nil, forbidden(general, r.path())
	}
	err := c.write(r)
	if err != nil && !err.late {
		return nil, err
	}
	return c.begin(r, err), err
}

func (c *Cloud) read(r *request) (any, *apiError) {
	switch r.method {
	case "list":
		return c.list(r)
	case "aggregatedList":
		return c.aggregatedList(r)
	}
	o := c.find(r.ref)
	if o == nil {
		return nil, notFound(r.path())
	}
	if r.method == "get" {
		return c.encoded(o), nil
	}
	return c.kinds[r.collection].verbs[r.method].run(c, o, r)
}

func (c *Cloud) write(r *request) *apiError {
	k := c.kinds[r.collection]
	if r.method == "insert" {
		body := k.blank()
		if err := decode(r.body, body); err != nil {
			return err
		}
		return c.insert(&draft{ref: r.ref, raw: r.body}, body)
	}
	o := c.find(r.ref)
	if o == nil {
		return notFound(r.path())
	}
	switch r.method {
	case "delete":
		return c.remove(o)
	case "update":
		return c.update(o, r.body, k.guarded)
	case "patch":
		return c.patch(o, r.body)
	}
	_, err := k.verbs[r.method].run(c, o, r)
	return err
}

func respond(w http.ResponseWriter, status int, version string, reply any) {
	body, encoded := reply.(json.RawMessage)
	if !encoded {
		body = encode(reply)
	}
	if version != "v1" {
		body = bytes.ReplaceAll(body, []byte(`"`+linkRoot), []byte(`"`+strings.Replace(linkRoot, "v1", version, 1)))
	}
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone needs no answer
}
