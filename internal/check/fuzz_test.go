package check_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest"
)

const annotated = `
apiVersion: v1
kind: Service
metadata: {name: web, annotations: %s}
spec: {type: %s, selector: {app: web}, ports: [{name: http, port: 80, targetPort: 8080}]}
`

const annotatedIngress = `---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, annotations: %s}
spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
`

// variants are the annotations that choose each of a cloud's controllers and products. With nil there is an Ingress.
func variants(cloudName string) []map[string]string {
	const aws = "service.beta.kubernetes.io/aws-load-balancer-"
	return map[string][]map[string]string{
		"aws":    {{}, {aws + "type": "nlb"}, {aws + "type": "nlb-ip"}},
		"azure":  {{}, {"service.beta.kubernetes.io/azure-load-balancer-internal": "true"}},
		"gce":    {{}, {"networking.gke.io/load-balancer-type": "Internal"}, nil},
		"linode": {{}, {"service.beta.kubernetes.io/linode-loadbalancer-check-type": "http"}},
	}[cloudName]
}

// tryAnnotation checks one value. The API server may refuse it; otherwise whatever fails must have a finding with a fix.
func tryAnnotation(t *testing.T, c cloud.Definition, variant, row int, value string) {
	a, others := c.Annotations[row%len(c.Annotations)], variants(c.Name)[variant%len(variants(c.Name))]
	key := strings.Replace(a.Key, "*", "80", 1)
	on := map[bool]map[string]string{false: {}, true: {}}
	maps.Copy(on[false], others)
	on[a.Kind == "ingress"][key] = value
	onService, _ := json.Marshal(on[false])
	onIngress, _ := json.Marshal(on[true])
	text := fmt.Sprintf(annotated, onService, "LoadBalancer")
	if others == nil || a.Kind == "ingress" {
		text = fmt.Sprintf(annotated+annotatedIngress, onService, "NodePort", onIngress)
	}

	var r *check.Report
	objects, err := manifest.Parse("fuzz.yaml", []byte(text))
	if err == nil {
		r, err = check.Run(t.Context(), t, objects,
			check.Options{Known: all.Clouds(), Clouds: []cloud.Definition{c}, Nodes: 2, Zones: 1, Seed: 1})
	}
	if _, refused := errors.AsType[manifest.Problems](err); refused {
		return
	} else if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	o := r.Clouds[0]
	for _, f := range o.Findings {
		if f.Message == "" || f.Fix == "" && f.Severity == finding.Error ||
			strings.Contains(f.Message+f.Fix, "%!") && !strings.Contains(value, "%") {
			t.Errorf("%s: %+v", text, f)
		}
	}
	failed := slices.ContainsFunc(o.Results, func(r check.Result) bool { return !r.Inconclusive && (!r.Provisioned || r.Succeeded < r.Sent) })
	if failed && !slices.ContainsFunc(o.Findings,
		func(f finding.Finding) bool { return f.Severity == finding.Error || f.Severity == finding.Warning }) {
		t.Errorf("%s: nothing explains %+v", text, o.Results)
	}
}

func FuzzAnnotationOnAnyCloud(f *testing.F) {
	clouds := all.Clouds()
	for i, value := range []string{"", "true", "-1", "99999999999", "a=b,,", "10.0.0.1/8",
		"null", `{"80":null}`, "[null]", "::/0", "*", "http"} {
		f.Add(uint8(i), uint8(i/len(clouds)), uint8(5*i), value)
	}
	f.Fuzz(func(t *testing.T, on, variant, row uint8, value string) {
		tryAnnotation(t, clouds[int(on)%len(clouds)], int(variant), int(row), value)
	})
}
