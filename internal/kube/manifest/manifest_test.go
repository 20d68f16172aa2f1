package manifest_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/lbsim/lbsim/internal/kube/manifest"
)

const service = `apiVersion: v1
kind: Service
metadata:
  name: web
  annotations:
    example.com/note: "café"
  labels:
    app: web
spec:
  type: LoadBalancer
  selector:
    app: web
  ports:
  - port: 80
`

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(service) }

func parse(t *testing.T, text string) []manifest.Object {
	t.Helper()
	objects, err := manifest.Options{Strict: true}.Parse("web.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestInputAsPeopleHaveIt(t *testing.T) {
	want := parse(t, service)[0].Object
	asJSON, _ := yaml.YAMLToJSON([]byte(service))
	item := "- " + strings.ReplaceAll(service, "\n", "\n  ")
	for name, text := range map[string]string{
		"empty documents": "%YAML 1.1\n---\n# nothing\n--- # here\n\n---\n" + service + "...\n---\nnull\n---",
		"CRLF":            strings.ReplaceAll("---\n"+service, "\n", "\r\n"),
		"BOM":             "\uFEFF" + service,
		"joined with cat": "---\n\uFEFF---\n" + service,
		"PowerShell":      inUTF16(binary.LittleEndian, strings.ReplaceAll(service, "\n", "\r\n")),
		"UTF-16BE":        inUTF16(binary.BigEndian, service),
		"indented":        "  " + strings.ReplaceAll(service, "\n", "\n  "),
		"JSON":            strings.ReplaceAll(strings.ReplaceAll(string(asJSON), "{", "{\n\t"), "com/", `com\/`),
		"flow style":      strings.ReplaceAll(strings.ReplaceAll(string(asJSON), `"`, ""), ":", ": "),
		"List":            "apiVersion: v1\nkind: List\nitems:\n" + item,
		"ServiceList":     "apiVersion: v1\nkind: ServiceList\nitems:\n- " + item[strings.Index(item, "metadata"):],
		"anchors":         edited("labels:", "labels: &labels", "selector:\n    app: web", "selector:\n    <<: *labels"),
		"kubectl get": edited("  name: web\n", "  name: web\n  uid: 1a\n  resourceVersion: \"7\"\n  creationTimestamp: 2024-01-02T03:04:05Z\n"+
			"  finalizers: [service.kubernetes.io/load-balancer-cleanup]\n  managedFields:\n  - {manager: kubectl, fieldsV1: {f:spec: {.: {}}}}\n",
			"  annotations:\n", "  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: |\n      {\"a\":{\"b\":{}}}\n",
			"spec:\n", "status: {loadBalancer: {ingress: [{ip: 198.18.0.1}]}}\nspec:\n  clusterIP: 172.20.0.9\n  clusterIPs: [172.20.0.9]\n"),
	} {
		t.Run(name, func(t *testing.T) {
			objects := parse(t, text)
			if len(objects) != 1 {
				t.Fatalf("%d objects", len(objects))
			}
			manifest.Strip(objects[0].Unstructured)
			if diff := cmp.Diff(want, objects[0].Object); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestValuesMeanWhatTheyDoToKubectl(t *testing.T) {
	typed, err := parse(t, edited("port: 80", "port: 0443\n  publishNotReadyAddresses: yes"))[0].Typed()
	if err != nil {
		t.Fatal(err)
	}
	if spec := typed.(*corev1.Service).Spec; spec.Ports[0].Port != 291 || !spec.PublishNotReadyAddresses {
		t.Errorf("got %+v", spec)
	}
}

func TestLines(t *testing.T) {
	objects, err := manifest.Options{FirstLine: 101}.Parse("web.feature", []byte("# first\n---\n"+service))
	if err != nil {
		t.Fatal(err)
	}
	o := objects[0]
	got := []int{o.Line, o.LineOf("metadata", "annotations", "example.com/note"), o.LineOf("spec", "ports", "0", "port"),
		o.LineOf("spec", "ports", "7"), o.LineOf("status")}
	if diff := cmp.Diff([]int{103, 108, 116, 115, 103}, got); diff != "" {
		t.Error(diff)
	}

	o = parse(t, "---\n# Source: chart/templates/empty.yaml\n---\n# Source: chart/templates/service.yaml\n"+service)[0]
	if o.Template != "chart/templates/service.yaml" || o.File == o.Template || o.LineOf("spec") != 13 {
		t.Errorf("under Helm's comment: %s:%d", o.File, o.LineOf("spec"))
	}

	refusal := o.Refusal(apierrors.NewInvalid(schema.GroupKind{Kind: "Service"}, "web", field.ErrorList{
		field.Required(field.NewPath("spec", "ports").Index(0).Child("name"), ""),
		field.Required(field.NewPath("metadata", "annotations").Key("example.com/note"), ""),
	}))
	if len(refusal) != 2 || refusal[0].Line != 18 || refusal[1].Line != 10 {
		t.Errorf("refusal placed as:\n%v", refusal)
	}
}

func TestLargeSchemasAreLeftOut(t *testing.T) {
	objects := parse(t, definition(2000)+"---\n"+service)
	text, _ := objects[0].MarshalJSON()
	if len(text) > 500 || !strings.Contains(string(text), `"storage":true`) {
		t.Errorf("the definition became %.600s", text)
	}
	if want := strings.Count(definition(2000), "\n"); objects[0].LineOf("spec", "scope") != want || objects[1].Line != want+2 {
		t.Errorf("lines moved: %d and %d for a definition of %d", objects[0].LineOf("spec", "scope"), objects[1].Line, want)
	}
}

func definition(properties int) string {
	var text strings.Builder
	text.WriteString("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: things.example.com\n" +
		"spec:\n  versions:\n  - name: v1\n    schema:\n      openAPIV3Schema:\n        properties:\n")
	for i := range properties {
		fmt.Fprintf(&text,
			"          field%d:\n            description: |\n              Takes {{ .Values }} and “more”.\n\n            type: string\n", i)
	}
	return text.String() + "    storage: true\n  scope: Namespaced\n"
}

func BenchmarkLargeDefinition(b *testing.B) {
	data := []byte(definition(40_000))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := manifest.Parse("crd.yaml", data); err != nil {
			b.Fatal(err)
		}
	}
}

func TestSort(t *testing.T) {
	var text string
	for _, kind := range []string{"networking.k8s.io/v1 Ingress", "apps/v1 Deployment", "v1 Service", "v1 Secret",
		"cloud.google.com/v1 BackendConfig", "v1 Namespace"} {
		text += "---\n{metadata: {name: a}, apiVersion: " + strings.Replace(kind, " ", ", kind: ", 1) + "}\n"
	}
	objects := parse(t, text)
	manifest.Sort(objects)
	var got []string
	for _, o := range objects {
		got = append(got, o.GetKind())
	}
	if diff := cmp.Diff(strings.Fields("Namespace Secret BackendConfig Service Deployment Ingress"), got); diff != "" {
		t.Error(diff)
	}
}

func TestLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, text := range map[string]string{
		"app/b.yml": edited("name: web", "name: b"), "app/a/a.YAML": edited("name: web", "name: a"),
		"app/README.md": "# no", "app/.github/ci.yaml": "on: push",
		"chart/Chart.yaml": "name: x", "chart/values.yaml": "a: b", "empty/notes.txt": "",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	strict := manifest.Options{Strict: true}
	objects, err := strict.Load(strings.NewReader(service), "app", "./app/b.yml", "-")
	var got []string
	for _, o := range objects {
		got = append(got, filepath.ToSlash(o.File))
	}
	if diff := cmp.Diff([]string{"app/a/a.YAML", "app/b.yml", manifest.Stdin}, got); diff != "" || err != nil {
		t.Error(diff, err)
	}

	_, err = strict.Load(strings.NewReader(edited("name: web", "name: b\n  namespace: default")),
		"app/b.yaml", "chart", "empty", "app/b.yml", "-")
	expectProblems(t, err, "app/b.yaml: |did you mean app/b.yml", "empty: |holds no",
		"<stdin>:1: duplicate object|app/b.yml:1", "chart: |Helm chart")
}

func TestSortPutsNamedNodePortsFirst(t *testing.T) {
	objects := parse(t, service+"---\n"+edited("name: web", "name: fixed", "port: 80", "{port: 80, nodePort: 31000}"))
	if manifest.Sort(objects); objects[0].GetName() != "fixed" {
		t.Errorf("%s comes first", objects[0].GetName())
	}
}
