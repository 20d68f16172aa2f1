package known

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/proxies"
)

// application is served by whichever proxy is installed. The objects named "fuzzed" are for FuzzCustomObject to make.
const application = `
apiVersion: v1
kind: Service
metadata: {name: web, namespace: default}
spec: {clusterIP: 10.96.0.9, selector: {app: web}, ports: [{name: http, port: 80, protocol: TCP}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: default
  annotations: {traefik.ingress.kubernetes.io/router.middlewares: default-fuzzed@kubernetescrd}
spec:
  tls: [{hosts: [a.example.com]}]
  rules: [{host: a.example.com, http: {paths: [{path: /a, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: edge, namespace: default}
spec: {selector: {istio: ingressgateway}, servers: [{hosts: ["*"], port: {number: 80, name: http, protocol: HTTP}}]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: web, namespace: default}
spec: {hosts: [a.example.com], gateways: [edge, fuzzed], http: [{route: [{destination: {host: web}}]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: own}
spec: {controllerName: %q}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: default}
spec: {gatewayClassName: own, listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: Same}}}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: default}
spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {type: PathPrefix, value: /}}], backendRefs: [{name: web, port: 80}]}]}
`

func installed(t *testing.T, p *proxies.Proxy) (objects []runtime.Object) {
	controller := "example.com/other"
	if p.Gateway != nil {
		controller = string(p.Gateway(&proxies.Cluster{}).Controller)
	}
	written, err := manifest.Options{}.Load(strings.NewReader(fmt.Sprintf(application, controller)), "-")
	if p.Install != nil && err == nil {
		objects, err = p.Install(proxies.Installation{})
	}
	if err != nil {
		t.Fatal(err)
	}
	var class *string
	for _, o := range objects {
		if c, ok := o.(*networkingv1.IngressClass); ok {
			class = &c.Name
		}
	}
	for _, o := range written {
		typed, err := o.Typed()
		if ing, ok := typed.(*networkingv1.Ingress); ok {
			ing.Spec.IngressClassName = class
		} else if err != nil {
			typed = o.Unstructured
		}
		objects = append(objects, typed)
	}
	return objects
}

// translate requires that a proxy makes the same of a cluster twice, and only listeners that a pod can run.
func translate(t *testing.T, objects []runtime.Object) {
	cluster := proxies.Foresee(Proxies(), objects)
	for _, in := range cluster.Instances {
		for _, ing := range cluster.Ingresses {
			if in.Proxy.Admit != nil {
				_ = in.Proxy.Admit(in, cluster, ing)
			}
		}
		first, second := proxies.Run(in, cluster), proxies.Run(in, cluster)
		if !reflect.DeepEqual(first.Pools, second.Pools) || len(first.Listeners) != len(second.Listeners) || first.Failure != second.Failure {
			t.Errorf("%s makes two things of one cluster", in.Proxy.Name)
		}
		for _, l := range first.Listeners {
			if l.Proxy == nil || l.Ports.From != l.Ports.To {
				t.Errorf("%s has a listener that a pod cannot run: %+v", in.Proxy.Name, l)
			}
		}
	}
	var doors []frontdoor.FrontDoor
	for _, o := range objects {
		if u, custom := o.(*unstructured.Unstructured); custom {
			if door, ok := frontdoor.Named(u, Kinds()); ok {
				doors = append(doors, door)
			}
		} else if door, ok := frontdoor.Read(o.(metav1.Object)); ok {
			doors = append(doors, door)
		}
	}
	proxies.Read(cluster, doors, func(door frontdoor.FrontDoor) bool { return door.Service() != nil && door.Exposed })
}

func FuzzSetting(f *testing.F) {
	type row struct {
		*proxies.Proxy
		proxies.Setting
	}
	var rows []row
	for _, p := range Proxies() {
		for _, s := range p.Settings {
			if s.In != proxies.Field && p.Install != nil {
				rows = append(rows, row{p, s})
			}
		}
	}
	values := []string{"", "true", "-1", "99999999999999999999", "1.5h", "10.0.0.1/8, ::/0", "/$1(", ":80/udp", `{"a": [null]}`, "a/b"}
	for i := range rows {
		f.Add(uint16(i), values[i%len(values)])
	}
	f.Fuzz(func(t *testing.T, number uint16, value string) {
		r := rows[int(number)%len(rows)]
		key, objects := strings.ReplaceAll(r.Key, "*", "web"), installed(t, r.Proxy)
		annotate := func(o metav1.Object, place proxies.Place) {
			for _, prefix := range append(slices.Clone(r.Prefixes), "") {
				if r.In&place != 0 {
					o.SetAnnotations(labels.Merge(o.GetAnnotations(), labels.Set{prefix + key: value}))
				}
			}
		}
		for _, object := range objects {
			switch o := object.(type) {
			case *networkingv1.Ingress:
				annotate(o, proxies.Annotation)
			case *corev1.Service:
				annotate(o, proxies.ServiceAnnotation)
			case *corev1.ConfigMap:
				o.Data = labels.Merge(o.Data, labels.Set{key: value})
			case *appsv1.Deployment:
				annotate(&o.Spec.Template, proxies.PodAnnotation)
				if c := &o.Spec.Template.Spec.Containers[0]; r.In&proxies.Flag != 0 {
					c.Args = append(c.Args, "--"+key+"="+value)
				} else if r.In&proxies.Env != 0 {
					c.Env = append(c.Env, corev1.EnvVar{Name: key, Value: value})
				}
			}
		}
		translate(t, objects)
	})
}

func FuzzCustomObject(f *testing.F) {
	type kind struct {
		*proxies.Proxy
		number int
	}
	var all []kind
	for _, p := range Proxies() {
		for i := range p.Kinds {
			all = append(all, kind{p, i})
		}
	}
	const target = `"targetRefs": [{"group": "gateway.networking.k8s.io", "kind": "Gateway", "name": "edge"}]`
	for i := range all {
		for _, spec := range []string{
			`{"hosts": ["*"], "gateways": ["edge"], "http": [{"match": [{"uri": {"regex": "/(a)"}}], "rewrite": {"uri": "/"}, "timeout": "1s",
				"route": [{"destination": {"host": "web", "port": {"number": 80}}, "weight": 1}]}]}`,
			`{"selector": {"istio": "ingressgateway"}, "servers": [{"hosts": ["a/*"], "port": {"number": 443, "name": "a", "protocol": "HTTPS"},
				"tls": {"mode": "SIMPLE", "credentialName": "a"}}]}`,
			`{"host": "web", "subsets": [{"name": "a", "labels": {"a": "b"}}], "trafficPolicy": {"loadBalancer": {"simple": "RANDOM"}}}`,
			`{"replacePathRegex": {"regex": "^/(.*)", "replacement": "/$1"}}`, `{"ipAllowList": {"sourceRange": ["10.0.0.0/8"]}}`,
			`{"chain": {"middlewares": [{"name": "fuzzed"}]}}`,
			`{` + target + `, "timeout": {"http": {"requestTimeout": "1s"}}, "clientIPDetection": {"xForwardedFor": {"numTrustedHops": 1}}}`,
		} {
			f.Add(uint8(i), spec)
		}
	}
	f.Fuzz(func(t *testing.T, number uint8, text string) {
		k, u := all[int(number)%len(all)], &unstructured.Unstructured{}
		gvk := k.Kinds[k.number].Current().GroupVersionKind
		document := fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": {"namespace": "default", "name": "fuzzed"}, "spec": %s}`,
			gvk.GroupVersion(), gvk.Kind, text)
		if !json.Valid([]byte(text)) || u.UnmarshalJSON([]byte(document)) != nil || k.Validate != nil && k.Validate(u) != nil {
			return
		}
		translate(t, append(installed(t, k.Proxy), u))
	})
}
