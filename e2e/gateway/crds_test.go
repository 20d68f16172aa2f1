package gateway

import (
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	v1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/conformance"

	"github.com/lbsim/lbsim/internal/kube/gateway/crd"
)

var (
	objectsFlag = flag.Int("objects", 6000, "how many objects to generate")
	seedFlag    = flag.Uint64("seed", 1, "what they are generated from")
)

// published returns the specs, by kind, in the suite's manifests and the API's examples, some of which are invalid on purpose.
func published() map[string][]any {
	specs := map[string][]any{}
	module := os.Getenv("GATEWAY_API")
	for _, files := range []fs.FS{&conformance.Manifests, os.DirFS(module + "/examples/standard"),
		os.DirFS(module + "/hack/invalid-examples/standard")} {
		_ = fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, _ error) error {
			data, _ := fs.ReadFile(files, path)
			for reader := kubeyaml.NewYAMLToJSONDecoder(bytes.NewReader(data)); strings.HasSuffix(path, ".yaml"); {
				u := &unstructured.Unstructured{}
				if err := reader.Decode(u); err != nil {
					break
				} else if u.GroupVersionKind().Group == v1.GroupName {
					specs[u.GetKind()] = append(specs[u.GetKind()], u.Object["spec"])
				}
			}
			return nil
		})
	}
	return specs
}

// TestCRDs offers the same objects to the real definitions and to lbsim's rules.
func TestCRDs(t *testing.T) {
	s, g, specs := startServer(t), generator{rand.New(rand.NewPCG(*seedFlag, 0))}, published()
	// Most of the rules are for these two.
	turns := slices.Clone(s.crds)
	for _, definition := range s.crds {
		if kind := definition.Spec.Names.Kind; kind == "HTTPRoute" || kind == "Gateway" {
			turns = append(turns, definition, definition, definition, definition)
		}
	}
	counts, messages := map[string]int{}, map[string]bool{}
	for n := 0; n < *objectsFlag && counts[""] < 10; n++ {
		definition := turns[n%len(turns)]
		kind, spec := definition.Spec.Names.Kind, definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
		content := runtime.DeepCopyJSONValue(pick(g, specs[kind]...))
		for range 1 + g.IntN(3) {
			content = g.change(&spec, content)
		}
		ours := &unstructured.Unstructured{Object: map[string]any{"apiVersion": v1.GroupVersion.String(), "kind": kind, "spec": content}}
		ours.SetName("generated")
		if kind != "GatewayClass" {
			ours.SetNamespace("default")
		}
		given, theirs := ours.DeepCopy(), ours.DeepCopy()
		err := s.client.Create(t.Context(), theirs, client.DryRunAll, client.FieldValidation("Strict"))
		crd.Default(ours)
		outcome, difference := compare(ours, theirs, err, messages)
		if counts[outcome]++; difference != "" {
			t.Errorf("%s\nin %s", difference, must(given.MarshalJSON()))
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("result: %d objects %s", counts[outcome], outcome)
	}
	t.Logf("result: %d different messages of the CRDs' own rules were given by both", len(messages))
}

func compare(ours, theirs *unstructured.Unstructured, err error, messages map[string]bool) (outcome, difference string) {
	faults := crd.Validate(ours, nil)
	status, _ := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil && len(faults) > 0:
		return "", "only lbsim refuses: " + faults.ToAggregate().Error()
	case err == nil && !reflect.DeepEqual(ours.Object["spec"], theirs.Object["spec"]):
		return "", "the defaults differ:\n" + string(must(ours.MarshalJSON())) + string(must(theirs.MarshalJSON()))
	case err == nil:
		return "are taken by both, with the same defaults", ""
	case strings.Contains(err.Error(), "unknown field"):
		return "have a field that lbsim's reader of manifests is for", ""
	case !apierrors.IsInvalid(err):
		return "", err.Error()
	}
	said := ""
	if len(faults) > 0 {
		said = faults.ToAggregate().Error()
	}
	for _, cause := range status.ErrStatus.Details.Causes {
		// What follows the value in a fault is a rule's own message, unless it is a simple one's or the rule could not be run.
		_, message, _ := strings.Cut(strings.TrimPrefix(cause.Message, "Invalid value: "), `"object": `)
		if message == "" {
			message = strings.TrimPrefix(strings.TrimPrefix(cause.Message, "Invalid value: "), `"array": `)
		}
		switch {
		case !strings.HasPrefix(cause.Message, "Invalid value: ") || strings.Contains(message, " in body ") || strings.HasPrefix(message, `"`) ||
			strings.Contains(message, "evaluating rule") || strings.Contains(message, "validation rules were not checked"):
		case strings.Contains(said, message):
			messages[message] = true
		case strings.HasPrefix(message, "sectionName must be unique") && strings.Contains(string(must(ours.MarshalJSON())), `"port"`):
			return "have parents that differ only by port, as the experimental channel allows", ""
		default:
			return "", "lbsim does not say " + message + ", and says: " + said
		}
	}
	if len(faults) == 0 {
		return "", "only the real CRD refuses: " + err.Error()
	}
	return "are refused by both", ""
}
