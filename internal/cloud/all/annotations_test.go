package all

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/annotation"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/environment/load"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/certs"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// The findings and the manual quote each cloud's table, and its provider does not. These tests tie the two together.

const (
	service = `
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: %s, selector: {app: web}, ports: [%s]}
`
	ingress = `---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  rules: [{host: a.example.com, http: {paths: [{path: /a, pathType: ImplementationSpecific, backend: {service: {name: web, port: %s}}}]}}]
`
)

// A shape is a front door that gets a load balancer.
type shape struct {
	kind        string
	annotations map[string]string
	// udp makes the Service's port UDP, and both adds a UDP one. byAction has the Ingress's backend name an action.
	udp, both, byAction bool
	legacy              bool
	// certificate names one that the account has, and more is another manifest. Either may be empty.
	certificate, more string
	// stated is the spec of an Environment, or empty.
	stated string
}

func (s shape) String() string {
	type fields shape
	return fmt.Sprintf("%+v", fields(s))
}

// with takes keys and values in turn. A key with no domain follows the prefix.
func with(kind, prefix string, pairs ...string) shape {
	s := shape{kind: kind, annotations: map[string]string{}}
	for pair := range slices.Chunk(pairs, 2) {
		key := pair[0]
		if !strings.Contains(key, "/") {
			key = prefix + key
		}
		s.annotations[key] = pair[1]
	}
	return s
}

const (
	class, beta      = "kubernetes.io/ingress.class", "service.beta.kubernetes.io/"
	elb, alb         = beta + "aws-load-balancer-", "alb.ingress.kubernetes.io/"
	azureLB, nodeLB  = beta + "azure-load-balancer-", beta + "linode-loadbalancer-"
	gkeType, someARN = "networking.gke.io/load-balancer-type", "arn:aws:acm:us-east-1:000000000000:certificate/none"
)

func agic(more ...string) shape {
	s := with("ingress", "", append(more, class, "azure/application-gateway")...)
	s.stated = "{cloud: azure, controllers: {application-gateway-kubernetes-ingress: {}}}"
	return s
}

func shapes(cloudName string) []shape {
	plain := with("service", "")
	switch cloudName {
	case "aws":
		external := with("service", elb, "type", "external", "nlb-target-type", "instance")
		return []shape{plain, with("service", elb, "type", "nlb"), external, with("ingress", "", class, "alb")}
	case "azure":
		return []shape{plain, with("service", azureLB, "internal", "true"), with("service", azureLB, "health-probe-protocol", "http"), agic()}
	case "gce":
		return []shape{plain, with("service", "", gkeType, "Internal"), with("ingress", "", class, "gce")}
	}
	udp, legacy := with("service", nodeLB, "nodebalancer-type", "premium"), plain
	udp.udp, legacy.legacy = true, true
	return []shape{plain, legacy, udp, with("service", nodeLB, "check-type", "http_body", "check-body", "web")}
}

// An example is a value that acts, and the shape that it needs for that.
type example struct {
	value string
	on    shape
}

// examples has those that act on none of the usual shapes, or with none of the usual values.
func examples() map[string]example {
	external := func(more ...string) shape {
		return with("service", elb, append(more, "type", "external", "nlb-target-type", "instance")...)
	}
	ingress := func(more ...string) shape { return with("ingress", alb, append(more, class, "alb")...) }
	login := ingress("certificate-arn", someARN, "auth-type", "cognito", "auth-idp-cognito",
		`{"userPoolARN": "arn:aws:cognito-idp:us-east-1:000000000000:userpool/a", "userPoolClientID": "b", "userPoolDomain": "c"}`)
	login.certificate = someARN
	plain, secure, byAction, both := with("service", ""), ingress("certificate-arn", someARN), ingress(), external()
	secure.certificate, byAction.byAction, both.both = someARN, true, true
	backed := with("service", "", "cloud.google.com/l4-rbs", "enabled")
	legacy, udp := with("service", nodeLB, "protocol", "https"), with("service", nodeLB, "check-type", "connection")
	legacy.legacy, udp.udp = true, true
	legacy.more = "{apiVersion: v1, kind: Secret, metadata: {name: mine}, stringData: {tls.crt: a, tls.key: b}}"
	const appgw = "appgw.ingress.kubernetes.io/"
	sticky, draining := agic(appgw+"cookie-based-affinity", "true"), agic(appgw+"connection-draining", "true")
	configured := with("ingress", "")
	configured.more = "{apiVersion: networking.gke.io/v1beta1, kind: FrontendConfig, metadata: " +
		"{name: mine}, spec: {redirectToHttps: {enabled: true}}}"
	configured.annotations["ingress.gcp.kubernetes.io/pre-shared-cert"], configured.certificate = "own", "own"
	subsetting := with("service", "", gkeType, "Internal")
	subsetting.stated = "{cloud: gce, controllers: {ingress-gce: {subsetting: true}}}"
	return map[string]example{
		elb + "type":                                {"nlb", plain},
		elb + "nlb-target-type":                     {"ip", external()},
		elb + "connection-draining-timeout":         {"17", with("service", elb, "connection-draining-enabled", "true")},
		elb + "enable-tcp-udp-listener":             {"true", both},
		elb + "ssl-ports":                           {"443", with("service", elb, "ssl-cert", someARN)},
		elb + "ssl-negotiation-policy":              {"ELBSecurityPolicy-TLS-1-2-2017-01", external("ssl-cert", someARN)},
		elb + "alpn-policy":                         {"HTTP2Only", external("ssl-cert", someARN)},
		elb + "manage-backend-security-group-rules": {"false", external("disable-nlb-sg", "true")},
		elb + "healthcheck-path":                    {"/up", external("healthcheck-protocol", "HTTP")},
		elb + "healthcheck-success-codes":           {"200", external("healthcheck-protocol", "HTTP")},
		alb + "manage-backend-security-group-rules": {"maybe", ingress("security-groups", "nodes")},
		alb + "ssl-policy":                          {"ELBSecurityPolicy-TLS-1-2-2017-01", secure},
		alb + "actions.*":                           {`{"type": "fixed-response", "fixedResponseConfig": {"statusCode": "200"}}`, byAction},
		alb + "conditions.*":                        {`[{"field": "path-pattern", "pathPatternConfig": {"values": ["/a"]}}]`, ingress()},
		alb + "transforms.*":                        {`[{"type": "url-rewrite", "urlRewriteConfig": {"rewrites": []}}]`, ingress()},
		alb + "use-regex-path-match":                {"true", ingress()},
		alb + "auth-on-unauthenticated-request":     {"deny", login},
		alb + "auth-scope":                          {"email", login},
		alb + "auth-session-cookie":                 {"mine", login},

		beta + "azure-deny-all-except-load-balancer-source-ranges": {"true", with("service", beta, "azure-allowed-ip-ranges", "192.0.2.0/24")},
		appgw + "cookie-based-affinity-distinct-name":              {"true", sticky},
		appgw + "connection-draining-timeout":                      {"17", draining},

		gkeType:                                        {"Internal", plain},
		"cloud.google.com/load-balancer-type":          {"Internal", plain},
		"cloud.google.com/l4-rbs":                      {"enabled", plain},
		"networking.gke.io/load-balancer-ip-addresses": {"mine", backed},
		"networking.gke.io/load-balancer-subnet":       {"mine", subsetting},
		class:                                          {"gce-internal", with("ingress", "")},
		"networking.gke.io/v1beta1.FrontendConfig":     {"mine", configured},

		nodeLB + "tls":               {`[{"tls-secret-name": "mine", "port": 80}]`, legacy},
		nodeLB + "check-body":        {"other", with("service", nodeLB, "check-type", "http_body", "check-body", "web")},
		nodeLB + "udp-check-port":    {"17", udp},
		nodeLB + "nodebalancer-type": {"premium", plain},
	}
}

func (s shape) objects(t *testing.T, row annotation.Row, value string) (all []manifest.Object, annotated metav1.Object) {
	const tcp, udp = "{name: http, port: 80}", "{name: dns, port: 80, protocol: UDP}"
	text := fmt.Sprintf(service, "LoadBalancer", tcp)
	switch {
	case s.udp:
		text = fmt.Sprintf(service, "LoadBalancer", udp)
	case s.both:
		text = fmt.Sprintf(service, "LoadBalancer", tcp+", "+udp)
	case s.byAction:
		text = fmt.Sprintf(service+ingress, "NodePort", tcp, "{name: use-annotation}")
	case s.kind == "ingress":
		text = fmt.Sprintf(service+ingress, "NodePort", tcp, "{number: 80}")
	}
	all, err := manifest.Options{Namespace: "default"}.Load(strings.NewReader(text+"---\n"+s.more), "-")
	if err != nil {
		t.Fatal(err)
	}
	at := map[string]int{"ingress": 1}
	all[at[s.kind]].SetAnnotations(s.annotations)
	if row.Key == "" {
		return all, nil
	}
	on := all[at[row.Kind]]
	annotations := map[string]string{}
	maps.Copy(annotations, on.GetAnnotations())
	annotations[keyOf(row)] = value
	on.SetAnnotations(annotations)
	typed, err := on.Typed()
	if err != nil {
		t.Fatal(err)
	}
	return all, typed.(metav1.Object)
}

func keyOf(row annotation.Row) string {
	if strings.Contains(row.Key, "listener-attributes") {
		return strings.Replace(row.Key, "*", map[string]string{"ingress": "HTTP-80", "": "TCP-80"}[row.Kind], 1)
	}
	return strings.Replace(row.Key, "*", map[string]string{"ingress": "web", "": "80"}[row.Kind], 1)
}

func (s shape) environment(t *testing.T) environment.Spec {
	if s.stated == "" {
		return environment.Spec{}
	}
	e, err := load.Parse("", []byte("{apiVersion: lbsim.io/v1, kind: Environment, spec: "+s.stated+"}"), 1, Clouds())
	if err != nil {
		t.Fatal(err)
	}
	return e.Spec
}

func (s shape) unread(t *testing.T, row annotation.Row, value string) bool {
	_, o := s.objects(t, row, value)
	var u annotation.Unread
	if row.Unread != nil {
		u = row.Unread(o, s.legacy)
	} else if row.UnreadIn != nil {
		u = row.UnreadIn(o, s.environment(t))
	}
	return u.Why != "" && !u.Misread
}

type recorder struct {
	http.RoundTripper
	mu    sync.Mutex
	calls []string
}

func (r *recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	r.mu.Lock()
	r.calls = append(r.calls, req.Method+" "+req.URL.String()+" "+string(body))
	r.mu.Unlock()
	return r.RoundTripper.RoundTrip(req)
}

// An outcome is the distinct API calls that make and then delete a shape, and what it was on the network meanwhile.
type outcome struct {
	Calls     []string
	Refusal   string
	Addresses []string
	plan      sim.Plan
}

func (o outcome) diff(other outcome) string { return gocmp.Diff(o, other, cmpopts.IgnoreUnexported(o)) }

func (s shape) provision(t *testing.T, c cloud.Definition, row annotation.Row, value string) (o outcome) {
	objects, _ := s.objects(t, row, value)
	var r recorder
	synctest.Test(t, func(t *testing.T) {
		config := world.Config{Cloud: c, Setup: world.SetupOf(c, s.environment(t)), Seed: 1}
		config.Legacy = s.legacy
		config.Provider = func(ctx context.Context, w *world.World, env provider.Env) (cloudprovider.Interface, []cloud.Loop, error) {
			r.RoundTripper, env.HTTP = env.HTTP.Transport, &http.Client{Transport: &r}
			return w.Cloud.Provider(ctx, env)
		}
		w, err := world.New(config)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = w.Close() }()
		if s.certificate != "" {
			if pair, err := certs.New("a.example.com"); err != nil || w.Cloud.AddCertificate(s.certificate, pair) != nil {
				t.Fatal("the account takes no certificate")
			}
		}
		o.Refusal = fmt.Sprint(w.Change(true, func() error { return w.Apply(objects...) }))
		door, _ := w.Find(s.kind, "web")
		o.Addresses = door.Addresses
		w.Network.Do(func() { o.plan = w.Network.Plan() })
		_ = w.Change(true, func() error { return w.Delete(s.kind, "web") })
	})
	slices.Sort(r.calls)
	o.Calls = slices.Compact(r.calls)
	return o
}

func usualValues() []string { return []string{"17", "true", "https", "false"} }

// handledAnyway has the keys that upstream's controller parses or sends also where they can have no effect, each with a value
// that it takes.
func handledAnyway() map[string]string {
	return map[string]string{
		elb + "connection-draining-timeout": "17",
		elb + "ssl-negotiation-policy":      "ELBSecurityPolicy-TLS-1-2-2017-01",
		elb + "ssl-ports":                   "80",
		nodeLB + "udp-check-port":           "17",
		azureLB + "resource-group":          "other",

		"appgw.ingress.kubernetes.io/cookie-based-affinity-distinct-name": "true",
	}
}

func TestAnAnnotationThatIsCalledUnreadChangesNoCall(t *testing.T) {
	for _, c := range Clouds() {
		for i, s := range shapes(c.Name) {
			t.Run(fmt.Sprint(c.Name, i), func(t *testing.T) {
				t.Parallel()
				without := s.provision(t, c, annotation.Row{}, "")
				if len(without.Addresses) == 0 {
					t.Fatalf("%v gets no load balancer", s)
				}
				for _, row := range c.Annotations {
					if _, taken := s.annotations[row.Key]; !taken && cmp.Or(row.Kind, "service") == s.kind {
						s.tryUnread(t, c, row, without)
					}
				}
			})
		}
	}
}

func (s shape) tryUnread(t *testing.T, c cloud.Definition, row annotation.Row, without outcome) {
	values := usualValues()
	value, handled := handledAnyway()[row.Key]
	if handled {
		values = []string{value}
	}
	i := slices.IndexFunc(values, func(value string) bool { return s.unread(t, row, value) })
	if i < 0 {
		if row.Effect == annotation.Ignored {
			t.Errorf("%s is listed as ignored, and gets no finding on %v", row.Key, s)
		}
		return
	}
	got := s.provision(t, c, row, values[i])
	if handled {
		got.Calls = without.Calls
	}
	if diff := without.diff(got); diff != "" || !reflect.DeepEqual(without.plan, got.plan) {
		t.Errorf("%s: %q is said to have no effect on %v, and changes the calls or the network:\n%s", row.Key, values[i], s, diff)
	}
}

func TestAnAnnotationThatIsCalledModelledChangesACall(t *testing.T) {
	for _, c := range Clouds() {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			plain := map[string]outcome{}
			acts := func(row annotation.Row, e example) bool {
				if row.Kind == "ingress" && e.on.kind != "ingress" || e.on.unread(t, row, e.value) {
					return false
				}
				if _, known := plain[e.on.String()]; !known {
					plain[e.on.String()] = e.on.provision(t, c, annotation.Row{}, "")
				}
				return plain[e.on.String()].diff(e.on.provision(t, c, row, e.value)) != ""
			}
			for _, row := range c.Annotations {
				// features/gce tries the one that is for a Gateway.
				if row.Effect != annotation.Modelled && row.Effect != annotation.Partly || row.Kind == "gateway" {
					continue
				}
				if !slices.ContainsFunc(candidates(c.Name, row), func(e example) bool { return acts(row, e) }) {
					t.Errorf("%s changes nothing on any %s: correct its effect, or give it an example", row.Key, cmp.Or(row.Kind, "service"))
				}
			}
		})
	}
}

func candidates(cloudName string, row annotation.Row) (all []example) {
	if e, ok := examples()[row.Key]; ok {
		return []example{e}
	}
	for _, s := range shapes(cloudName) {
		// A Service's ALB annotations are for the Ingress in front of it.
		if s.kind == "ingress" || !strings.HasPrefix(row.Key, alb) {
			for _, value := range usualValues() {
				all = append(all, example{value, s})
			}
		}
	}
	return all
}
