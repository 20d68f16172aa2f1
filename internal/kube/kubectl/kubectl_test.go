package kubectl_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/kubectl"
	"github.com/lbsim/lbsim/internal/kube/manifest"
)

const web = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}"

func newClient(t *testing.T) kubectl.Client {
	server := apiserver.New(apiserver.Config{})
	t.Cleanup(server.Close)
	return kubectl.Client{
		Dynamic: server.Dynamic(), Custom: []kinds.Custom{kinds.NewCustom(kinds.Setting, "cloud.google.com", "BackendConfig", "v1")},
	}
}

func tryApply(t *testing.T, c kubectl.Client, text string) (kubectl.Result, error) {
	t.Helper()
	objects, err := manifest.Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c.Apply(t.Context(), objects[0].Unstructured)
}

func apply(t *testing.T, c kubectl.Client, text string, want kubectl.Outcome) kubectl.Result {
	t.Helper()
	result, err := tryApply(t, c, text)
	if err != nil || result.Outcome != want {
		t.Fatalf("want %s, got %q, %v", want, result.Outcome, err)
	}
	return result
}

func TestApplyRemovesOnlyWhatItOnceSet(t *testing.T) {
	for kind, text := range map[string]string{
		"svc":           web,
		"BackendConfig": "{apiVersion: cloud.google.com/v1, kind: BackendConfig, metadata: {name: web}, spec: {timeoutSec: 5}}",
	} {
		c := newClient(t)
		annotated := strings.Replace(text, "name: web", "name: web, annotations: {mine: a, blank: null}", 1)
		apply(t, c, annotated, kubectl.Created)
		if _, err := c.Patch(t.Context(), kind, "web", []byte("metadata:\n  annotations:\n    theirs: b\n")); err != nil {
			t.Fatal(err)
		}
		if got := apply(t, c, annotated, kubectl.Unchanged).Object.GetAnnotations(); got["mine"] != "a" {
			t.Errorf("%s: %v", kind, got)
		}
		if got := apply(t, c, text, kubectl.Configured).Object.GetAnnotations(); got["mine"] != "" || got["theirs"] != "b" {
			t.Errorf("%s: %v", kind, got)
		}
	}
}

func TestAdmitActsOnCreationAndOutlastsTheNextApply(t *testing.T) {
	c, calls := newClient(t), 0
	c.Admit = func(_ context.Context, obj metav1.Object) error {
		calls++
		if obj.GetName() != "web" {
			return errors.New("denied")
		}
		obj.(*corev1.Service).Spec.LoadBalancerClass = new("example.com/" + obj.GetNamespace())
		return nil
	}
	apply(t, c, web, kubectl.Created)
	changed := apply(t, c, strings.Replace(web, "80", "81", 1), kubectl.Configured)
	if class, _, _ := unstructured.NestedString(changed.Object.Object, "spec",
		"loadBalancerClass"); class != "example.com/default" || calls != 1 {
		t.Errorf("class %q after %d calls", class, calls)
	}
	if _, err := tryApply(t, c, strings.Replace(web, "web", "other", 1)); err == nil || err.Error() != "denied" {
		t.Errorf("got %v", err)
	}
}

func TestObjectTooLargeToRecordIsAppliedWithAWarning(t *testing.T) {
	text := "{apiVersion: v1, kind: ConfigMap, metadata: {name: big}, data: {a: " + strings.Repeat("x", 300<<10) + "}}"
	if got := apply(t, newClient(t), text, kubectl.Created).Warnings; len(got) != 1 || !strings.Contains(got[0], "--server-side") {
		t.Errorf("warnings: %v", got)
	}
}

func TestFind(t *testing.T) {
	c := newClient(t)
	for _, text := range []string{
		web, strings.Replace(web, "web", "web, namespace: kube-system", 1), strings.Replace(web, "web", "metrics, namespace: kube-system", 1),
		"{apiVersion: v1, kind: Node, metadata: {name: node-1, namespace: ignored}}",
		"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: mice.example.com}," +
			" spec: {group: example.com, scope: Cluster, names: {kind: Mouse, plural: mice}, versions: [{name: v1}]}}",
		"{apiVersion: example.com/v1, kind: Mouse, metadata: {name: m}}",
	} {
		apply(t, c, text, kubectl.Created)
	}
	for query, want := range map[string]string{
		"Services metrics":            "service/kube-system/metrics",
		"svc default/web":             "service/default/web",
		"node node-1":                 "node/node-1",
		"mice.example.com m":          "mouse/m",
		"service web":                 `more than one service is called "web": write "default/web" or "kube-system/web"`,
		"service metric":              `there is no service "metric"; did you mean "metrics"?`,
		"service default/metrics":     `there is no service "default/metrics"; did you mean "kube-system/metrics"?`,
		"node worker":                 `there is no node "worker"; the cluster has node-1`,
		"ingress.networking.k8s.io a": `there is no ingress "a"; the cluster has no ingresses`,
		"deploymnet web":              `unknown kind "deploymnet"; did you mean "deployment"?`,
	} {
		kind, name, _ := strings.Cut(query, " ")
		ref, err := c.Find(t.Context(), kind, name)
		got := ref.String()
		if err != nil {
			got = err.Error()
		}
		if got != want || apierrors.IsNotFound(err) != strings.HasPrefix(want, "there is no") {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}

func TestPatchAndDelete(t *testing.T) {
	c := newClient(t)
	apply(t, c, web, kubectl.Created)
	for _, step := range [][2]string{
		{"spec: {externalTrafficPolicy: Local}", "patched"},
		{"spec: {externalTrafficPolicy: Local}", "unchanged"},
		{"spec: {externalTrafficPolicy: local}", `The Service "web" is invalid: spec.externalTrafficPolicy: Unsupported value`},
		{"spec: {externalTraficPolicy: Local}", `unknown field "spec.externalTraficPolicy"`},
		{"metadata: {annotations: {a: true}}", "metadata.annotations"},
		{"spec:\n\ttype: NodePort", "a tab in the indentation"},
		{"- op: add", "expected one map"},
	} {
		result, err := c.Patch(t.Context(), "service", "web", []byte(step[0]))
		got := string(result.Outcome)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, step[1]) {
			t.Errorf("%s: got %s, want %s", step[0], got, step[1])
		}
	}
	if _, err := c.Delete(t.Context(), "service", "web"); err != nil {
		t.Fatal(err)
	}
	if _, err := c.Get(t.Context(), "service", "web"); !apierrors.IsNotFound(err) {
		t.Errorf("after deletion: %v", err)
	}
}

// FuzzApply holds that no pair of manifests makes the client or the server panic.
func FuzzApply(f *testing.F) {
	const deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {a: b}}," +
		" template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a, ports: [{containerPort: 1}]}]}}}}"
	f.Add(web, strings.Replace(web, "LoadBalancer", "ExternalName, externalName: a.b", 1))
	f.Add(web, strings.Replace(web, "{port: 80}", "null, {name: a}", 1))
	f.Add(deployment, strings.Replace(deployment, "spec: {sel", "spec: {strategy: {type: Recreate}, sel", 1))
	f.Fuzz(func(t *testing.T, first, second string) {
		c := newClient(t)
		for _, text := range []string{first, second} {
			objects, _ := manifest.Parse("f.yaml", []byte(text))
			for _, o := range objects {
				if result, err := c.Apply(t.Context(), o.Unstructured); err == nil && result.Object.GetUID() == "" {
					t.Errorf("accepted but not stored: %v", result.Object)
				}
			}
		}
	})
}
