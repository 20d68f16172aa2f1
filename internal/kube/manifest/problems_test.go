package manifest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// expectProblems wants one problem for each entry, which lists its texts between bars.
func expectProblems(t *testing.T, err error, want ...string) {
	t.Helper()
	problems, _ := errors.AsType[manifest.Problems](err)
	if len(problems) != len(want) {
		t.Fatalf("want %d problems, got:\n%v", len(want), err)
	}
	for i, texts := range want {
		for text := range strings.SplitSeq(texts, "|") {
			if !strings.Contains(problems[i].String(), text) {
				t.Errorf("want %q in:\n%s", text, problems[i])
			}
		}
	}
}

const oldIngress = `apiVersion: extensions/v1beta1
kind: Ingress
metadata: {name: web}
spec:
  backend: {serviceName: fallback, servicePort: http}
  rules:
  - http:
      paths:
      - {path: /, backend: {serviceName: web, servicePort: 80}}
`

func TestProblems(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"unquoted boolean": {edited(`"café"`, "yes"),
			[]string{`:6: metadata.annotations[example.com/note] must be text|put it in quotes: "yes"`}},
		"unquoted JSON":    {edited(`"café"`, `{"ingress": true}`), []string{":6: |single quotes"}},
		"unquoted star":    {edited(`"café"`, "*"), []string{":6: invalid YAML|in quotes"}},
		"unknown anchor":   {edited(`"café"`, "*nope"), []string{":6: |unknown anchor"}},
		"quoted port":      {edited("80", `"80"`), []string{":14: spec.ports[0].port must be a whole number|without quotes"}},
		"huge port":        {edited("80", "99999999999"), []string{":14: |32 bits"}},
		"ports not a list": {edited("- port", "  port"), []string{":13: spec.ports must be a list"}},
		"matchLabels": {edited("selector:\n    app: web", "selector:\n    matchLabels: {app: web}"),
			[]string{":12: |without matchLabels"}},
		"misspelt field":    {edited("selector", "selctor"), []string{`:11: unknown field "spec.selctor"|did you mean "selector"`}},
		"field too deep":    {edited("  type:", "  annotations: {}\n  type:"), []string{":10: |move it to metadata.annotations"}},
		"field too shallow": {service + "  targetPort: 80\n", []string{":15: |move it to spec.ports[].targetPort"}},
		"bad indentation":   {edited("  selector:\n    app", "  selector:\n    a: b\n   app"), []string{":13: invalid YAML"}},
		"lost indentation":  {" " + edited("\n", "\n ", "spec:", "x: y") + "\nspec: {}", []string{"invalid YAML"}},
		"open quote":        {edited(`é"`, "é"), []string{"close the bracket or quote"}},
		"colour codes":      {edited("web\nspec", "\x1b[0mweb\nspec"), []string{":8: |colour codes"}},
		"Latin-1":           {edited("é", "\xe9"), []string{":6: |UTF-8"}},
		"bad JSON":          {"{\n\t\"kind\": \"Service\"\n\t\"apiVersion\": \"v1\"\n}", []string{":3: invalid JSON"}},
		"Markdown fence":    {"```yaml\n" + service + "```\n", []string{":1: a Markdown code fence", ":16: a Markdown code fence"}},
		"no-break space":    {edited("type: ", "type:\u00A0"), []string{":10: a no-break space"}},
		"no-break indent":   {edited("  - port", "\u00A0 ports2:\n  - port"), []string{":14: a no-break space"}},
		"half-curly quotes": {edited(`é"`, "é”"), []string{":6: curly quotes"}},
		"template":          {edited("name: web", "name: {{ .Release.Name }}"), []string{":4: an unrendered|helm template"}},
		"no name":           {edited("  name: web\n", ""), []string{":3: Service is missing metadata.name"}},
		"no kind":           {edited("kind", "Kind"), []string{`:1: missing kind|write "kind" for "Kind"`}},
		"lower-case kind":   {edited("Service", "service"), []string{":2: no matches|kind: Service"}},
		"wrong group":       {edited("Service", "Deployment"), []string{":1: no matches|apiVersion: apps/v1"}},
		"misspelt group":    {edited("v1", "networking.k8.io/v1", "Service", "Ingress"), []string{":1: |apiVersion: networking.k8s.io/v1"}},
		"removed version": {edited("v1", "policy/v1beta1", "Service", "PodDisruptionBudget"),
			[]string{":1: |removed in Kubernetes 1.25|policy/v1"}},
		"not an object": {"Error: chart not found\n---\nplain words\n---\n- a\n",
			[]string{":1: missing apiVersion and kind", ":3: |found text", ":5: |found a list"}},
		"custom kind's meta": {edited("v1", "example.com/v1", `"café"`, "1", "selector", "anything"), []string{":6: |must be text"}},
		"all at once": {
			edited(`"café"`, "true", "  type", "\ttype", "    app: web\n  ports", "    app: {{ .Values.app }}-x\n  ports") +
				"---\n" + edited("web", "other", "80", "“80”"),
			[]string{":6: |must be text", ":10: a tab", ":12: an unrendered", ":29: curly quotes"},
		},
		"template directives": {
			"{{- if .Values.on }}\n" + edited("  type: LoadBalancer",
				"  {{- if .Values.lb }}\n  type: LoadBalancer\n  {{- else }}\n  type: NodePort"),
			[]string{":1: an unrendered", ":11: an unrendered", ":13: an unrendered"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := manifest.Options{Strict: true}.Parse("web.yaml", []byte(c.text))
			expectProblems(t, err, c.want...)
			if _, err := manifest.Parse("web.yaml", []byte(c.text)); err == nil {
				t.Error("accepted without Strict, though kubectl refuses it")
			}
		})
	}
}

func TestOnlyStrictRefusesWhatKubectlTakes(t *testing.T) {
	for text, want := range map[string]string{
		service + "  type: NodePort\n":                `:15: duplicate key "type", also on line 10`,
		service + "kind: Service\n":                   `:15: duplicate key "kind"|"---"`,
		service + "---\n" + service:                   ":16: duplicate object|web.yaml:1",
		edited(`"café"`, "“true”"):                    ":6: curly quotes",
		edited(`"café"`, "'{“ingress”: true}'"):       ":6: curly quotes",
		edited(`"café"`, `"arn:{{ .Values.arn }}"`):   ":6: an unrendered",
		edited("name: web", `name: "{{ app_name }}"`): ":4: an unrendered",
	} {
		if _, err := manifest.Parse("web.yaml", []byte(text)); err != nil {
			t.Error(err)
		}
		_, err := manifest.Options{Strict: true}.Parse("web.yaml", []byte(text))
		expectProblems(t, err, want)
	}
}

func TestLegitimateBracesQuotesAndTabs(t *testing.T) {
	objects := parse(t, `apiVersion: v1
kind: ConfigMap
metadata:
  name: templates
  annotations: {description: the team’s “best” templates}
data:
  chart: "{{ .Values.name }}"
  Makefile: |
    all:
    	echo “{{ .Release.Name }}”
---
apiVersion: v1
kind: Pod
metadata:
  name: web
  annotations: {vault.hashicorp.com/agent-inject-template-db: '{{ with secret "db" }}{{ .Data }}{{ end }}'}
spec:
  containers: [{name: web, image: web, args: ["--format={{ .Name }}"]}]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: web}
spec: {summary: "{{ $labels.pod }} is down"}
`)
	if len(objects) != 3 {
		t.Errorf("%d objects", len(objects))
	}
}

func TestOldIngressComesBackConverted(t *testing.T) {
	_, err := manifest.Parse("web.yaml", []byte(oldIngress))
	expectProblems(t, err, ":1: extensions/v1beta1 Ingress was removed in Kubernetes 1.22|defaultBackend|name: "+
		"http|number: 80|pathType: ImplementationSpecific")
	problems, _ := errors.AsType[manifest.Problems](err)
	converted := problems[0].Example
	parse(t, converted)
}

func TestSecretsStayOutOfProblems(t *testing.T) {
	_, err := manifest.Parse("s.yaml",
		[]byte("{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: hunter2!}, stringData: {b: 271828}}"))
	expectProblems(t, err, "data[a] is not valid base64", "stringData[b] must be text")
	if strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "271828") {
		t.Error(err)
	}
}

func TestLimits(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	for name, c := range map[string][2]string{
		"size":            {strings.Repeat(" ", 64<<20+1), "size limit of 64 MiB"},
		"nesting":         {"a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "limit of 200 levels"},
		"endless nesting": {"a: " + strings.Repeat("[", 1<<20), "limit of 200 levels"},
		"JSON nesting":    {strings.Repeat(`{"a":`, 1<<18), "limit of 200 levels"},
		"alias in itself": {"a: &a [*a]", "limit of 200 levels"},
		"aliases":         {laughs, "alias expansion is over the limit"},
		"long alias":      {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 1000) + "]", "alias expansion"},
		"objects":         {strings.Repeat("a: b\n---\n", 60_000), "limit of 50000 objects"},
		"items":           {"kind: List\nitems:\n" + strings.Repeat("- a: b\n", 60_000), "limit of 50000 objects"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := manifest.Parse("big.yaml", []byte(c[0]))
			expectProblems(t, err, c[1])
		})
	}
	_, err := manifest.Parse("big.yaml", []byte(strings.Repeat("a: b\n---\n", 1000)))
	if problems, _ := errors.AsType[manifest.Problems](err); len(problems) != 201 ||
		!strings.Contains(problems[200].Message, "after 200 problems") {
		t.Errorf("%d problems", len(problems))
	}
}
