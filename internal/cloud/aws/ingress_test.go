package aws

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/cloud/remedy"
)

func toWeb(paths ...string) networkingv1.IngressSpec {
	rule := networkingv1.IngressRule{}
	rule.HTTP = &networkingv1.HTTPIngressRuleValue{}
	for _, path := range paths {
		rule.HTTP.Paths = append(rule.HTTP.Paths, networkingv1.HTTPIngressPath{
			Path: path, PathType: new(networkingv1.PathTypeExact),
			Backend: networkingv1.IngressBackend{
				Service: &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}},
			},
		})
	}
	return networkingv1.IngressSpec{IngressClassName: new("alb"), Rules: []networkingv1.IngressRule{rule}}
}

// expose creates a NodePort Service and an Ingress, and returns that once the controller is done with it.
func (p *controlPlane) expose(annotations map[string]string, spec networkingv1.IngressSpec) *networkingv1.Ingress {
	svc := annotated("web")
	svc.Spec.Type = corev1.ServiceTypeNodePort
	p.create(svc)
	ingresses := p.api.Client().NetworkingV1().Ingresses("default")
	_, err := ingresses.Create(p.Context(), &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{Name: "shop", Annotations: annotations}, Spec: spec,
	}, metav1.CreateOptions{})
	p.must(err)
	p.pause()
	ing, err := ingresses.Get(p.Context(), "shop", metav1.GetOptions{})
	p.must(err)
	return ing
}

// Whatever an annotation holds, the controller either serves the Ingress or refuses with a known remedy.
func FuzzIngressAnnotation(f *testing.F) {
	table := alb.Table()
	for i, row := range table {
		if row.Kind == "ingress" {
			f.Add(uint8(i), "=, x=y=z,-1")
			f.Add(uint8(i), `[{"type": "forward", "field": "host-header"}]`)
		}
	}
	f.Fuzz(func(t *testing.T, row uint8, value string) {
		key := strings.Replace(table[int(row)%len(table)].Key, "*", "web", 1)
		servedOrExplained(t, map[string]string{key: value}, toWeb("/"))
	})
}

// The same holds for the JSON of an action, its conditions and its transforms together.
func FuzzRuleJSON(f *testing.F) {
	const hosts = `[{"field": "host-header", "hostHeaderConfig": {"values": ["*.example.com"]}}]`
	f.Add(`{"type": "fixed-response", "fixedResponseConfig": {"contentType": "text/plain", "statusCode": `+
		`"503", "messageBody": "a"}}`, hosts, "[]")
	f.Add(`{"type": "redirect", "redirectConfig": {"path": "/#{path}", "port": "443", "protocol": "HTTPS", "statusCode": "HTTP_301"}}`,
		`[{"field": "query-string", "queryStringConfig": {"values": [{"key": "v", "value": "2"}]}}]`, "null")
	f.Add(`{"type": "forward", "forwardConfig": {"targetGroups": [{"serviceName": "web", "servicePort": 80, "weight": 1}],
		"targetGroupStickinessConfig": {"enabled": true, "durationSeconds": 9}}}`,
		`[{"field": "source-ip", "sourceIpConfig": {"values": ["10.0.0.0/8"]}},
			{"field": "http-header", "httpHeaderConfig": {"httpHeaderName": "A", "regexValues": ["^b$"]}}]`,
		`[{"type": "url-rewrite", "urlRewriteConfig": {"rewrites": [{"regex": "^/(.*)$", "replace": "/$1"}]}}]`)
	f.Add(`{"type": "forward", "forwardConfig": {"targetGroups": [null]}}`, "[null]", "[null]")
	f.Fuzz(func(t *testing.T, action, conditions, transforms string) {
		const prefix = "alb.ingress.kubernetes.io/"
		spec := toWeb("/")
		spec.Rules[0].HTTP.Paths[0].Backend.Service.Port = networkingv1.ServiceBackendPort{Name: "use-annotation"}
		servedOrExplained(t, map[string]string{
			prefix + "actions.web": action, prefix + "conditions.web": conditions, prefix + "transforms.web": transforms,
		}, spec)
	})
}

func servedOrExplained(t *testing.T, annotations map[string]string, spec networkingv1.IngressSpec) {
	withControlPlane(t, func(p *controlPlane) {
		ing := p.expose(annotations, spec)
		events, err := p.api.Client().CoreV1().Events("default").List(p.Context(), metav1.ListOptions{})
		p.must(err)
		for _, e := range events.Items {
			if e.Type == corev1.EventTypeWarning && p.account.Remedy(remedy.Failure{Object: ing, Text: e.Message}).Text == "" {
				p.Errorf("%v: no remedy for %s", annotations, e.Message)
			}
		}
	})
}

func TestOnlyTheRulesThatChangeAreWritten(t *testing.T) {
	for _, c := range []struct {
		paths  []string
		writes []string
	}{
		{[]string{"/a", "/b"}, nil},
		{[]string{"/b", "/a"}, []string{"SetRulePriorities"}},
		{[]string{"/new", "/a", "/b"}, []string{"SetRulePriorities", "CreateRule"}},
		{[]string{"/a", "/c"}, []string{"ModifyRule"}},
		{[]string{"/b"}, []string{"SetRulePriorities", "DeleteRule"}},
	} {
		withControlPlane(t, func(p *controlPlane) {
			ing := p.expose(nil, toWeb("/a", "/b"))
			ing.Spec, ing.Annotations, p.calls = toWeb(c.paths...), map[string]string{"edited": "yes"}, nil
			_, err := p.api.Client().NetworkingV1().Ingresses("default").Update(p.Context(), ing, metav1.UpdateOptions{})
			p.must(err)
			p.pause()
			var writes []string
			for _, call := range p.calls {
				if action := call.Get("Action"); !strings.HasPrefix(action, "Describe") {
					writes = append(writes, action)
				}
			}
			if len(p.calls) == 0 || !slices.Equal(writes, c.writes) {
				p.Errorf("%q: %d calls with the writes %q, want %q", c.paths, len(p.calls), writes, c.writes)
			}
		})
	}
}
