package apiserver

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/apiserver/warning"
	"github.com/lbsim/lbsim/internal/kube/kubectl"
	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// command is a recorded kubectl command line.
type command struct {
	verb, kind, name string
	flags            map[string]string
}

// outcome is what a command did here.
type outcome struct {
	err        error
	verdicts   []string // "created", "configured"…, one for each object applied
	warnings   []string
	stored     *unstructured.Unstructured
	passedOver string
}

var shellWord = regexp.MustCompile(`(?:'[^']*'|[^\s'])+`)

func parseCommand(line string) (c command, passedOver string) {
	c.flags = map[string]string{}
	var operands []string
	words := shellWord.FindAllString(line, -1)
	for i := 1; i < len(words); i++ {
		flag, value, joined := strings.Cut(words[i], "=")
		switch flag {
		case "-f", "-p", "-n", "--namespace", "--type", "--subresource":
			if !joined && i+1 < len(words) {
				i++
				value = words[i]
			}
		case "--validate", "--server-side", "--wait":
		default:
			if strings.HasPrefix(flag, "-") {
				return c, "kubectl's own flag " + flag
			}
			operands = append(operands, strings.Split(words[i], "/")...)
			continue
		}
		c.flags[flag] = strings.Trim(value, "'")
	}
	operands = append(operands, "", "", "")
	c.verb, c.kind, c.name = operands[0], operands[1], operands[2]
	_, readsManifest := c.flags["-f"]
	switch {
	case readsManifest && (c.verb == "apply" || c.verb == "create" || c.verb == "replace"):
	case !readsManifest && (c.verb == "patch" || c.verb == "delete" || c.verb == "get") && c.name != "":
	default:
		return c, "kubectl's own command " + c.verb
	}
	return c, ""
}

func (c command) run(ctx context.Context, client kubectl.Client, input string) (got outcome) {
	client.Namespace = cmp.Or(c.flags["-n"], c.flags["--namespace"], "default")
	client.FieldValidation = cmp.Or(map[string]string{"warn": "Warn", "false": "Ignore", "ignore": "Ignore"}[c.flags["--validate"]], "Strict")
	ctx = warning.Collect(ctx, &got.warnings)
	switch c.verb {
	case "delete":
		_, got.err = client.Delete(ctx, c.kind, c.name)
	case "get":
		got.stored, got.err = client.Get(ctx, c.kind, c.name)
	case "patch":
		got.stored, got.err = c.patch(ctx, client)
	default:
		var objects []manifest.Object
		objects, got.err = manifest.Options{AllowUnknownFields: client.FieldValidation != "Strict"}.Parse("STDIN", []byte(input))
		if len(objects) == 0 && got.err == nil {
			got.passedOver = "kubectl's own refusal of empty input"
		}
		for _, o := range objects {
			c.write(ctx, client, o, &got)
		}
	}
	return got
}

// patch goes to the API directly: package kubectl has no subresources or patch types.
func (c command) patch(ctx context.Context, client kubectl.Client) (*unstructured.Unstructured, error) {
	ref, err := client.Find(ctx, c.kind, c.name)
	if err != nil {
		return nil, err
	}
	patchType := cmp.Or(map[string]types.PatchType{"merge": types.MergePatchType, "json": types.JSONPatchType}[c.flags["--type"]],
		types.StrategicMergePatchType)
	return client.Dynamic.Resource(ref.Kind.GroupVersionResource()).Namespace(ref.Namespace).
		Patch(ctx, ref.Name, patchType, []byte(c.flags["-p"]), metav1.PatchOptions{}, strings.Fields(c.flags["--subresource"])...)
}

func (c command) write(ctx context.Context, client kubectl.Client, o manifest.Object, got *outcome) {
	kind, namespace := kinds.Of(o.GroupVersionKind()), ""
	if kind.Namespaced {
		namespace = cmp.Or(o.GetNamespace(), client.Namespace)
	}
	resource := client.Dynamic.Resource(kind.GroupVersionResource()).Namespace(namespace)
	var err error
	switch _, serverSide := c.flags["--server-side"]; {
	case serverSide:
		got.passedOver = "kubectl's own flag --server-side"
	case c.verb == "create":
		got.stored, err = resource.Create(ctx, o.Unstructured, metav1.CreateOptions{FieldValidation: client.FieldValidation})
	case c.verb == "replace":
		got.stored, err = resource.Update(ctx, o.Unstructured, metav1.UpdateOptions{FieldValidation: client.FieldValidation})
	default:
		var result kubectl.Result
		result, err = client.Apply(ctx, o.Unstructured)
		got.stored, got.warnings = result.Object, append(got.warnings, result.Warnings...)
		got.verdicts = append(got.verdicts, string(result.Outcome))
	}
	got.err = cmp.Or(got.err, err)
}
