package check

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/prose"
)

// Gherkin's keywords.
const (
	given = "Given"
	when  = "When"
	then  = "Then"
)

// A script is the steps that do in a scenario what a session did.
type script []*step

// A step with no text has been struck out. It has at most one of doc, table and objects.
type step struct {
	keyword, text string
	doc           string
	table         [][]string
	objects       []*unstructured.Unstructured
}

// sayApply writes objects into the script, with no secret among them.
func (s *session) sayApply(objects []manifest.Object) *step {
	var shown []*unstructured.Unstructured
	for _, o := range objects {
		u := o.DeepCopy()
		switch typed, _ := o.Typed(); typed := typed.(type) {
		case *corev1.Secret:
			if u = s.disguise(typed, u); u == nil {
				continue
			}
		case *corev1.Service:
			// What was assumed about an address reaches its Service on admission.
			if typed.Spec.LoadBalancerIP != "" && s.world.Cloud.Admit(s.world.Context(), s.world.Client, typed) == nil {
				u.SetAnnotations(typed.Annotations)
			}
		}
		if input.IsWorkload(o) {
			spec, _, _ := unstructured.NestedFieldNoCopy(u.Object, input.PodField(o, "spec")...)
			trim(spec)
			unstructured.RemoveNestedField(u.Object, "spec", "volumeClaimTemplates")
		}
		shown = append(shown, u)
	}
	line := s.say(when, "I apply:")
	if line.objects = shown; len(shown) == 0 {
		line.text = ""
	}
	return line
}

// disguise has a step make a Secret that holds a usable key pair, and returns
// any other with its values replaced, so that it fails in the same way.
func (s *session) disguise(secret *corev1.Secret, u *unstructured.Unstructured) *unstructured.Unstructured {
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	for key, value := range secret.StringData {
		data[key] = []byte(value)
	}
	if pair, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey]); err == nil {
		s.say(given, "a TLS secret %q for %q", secret.Namespace+"/"+secret.Name, append(slices.Clone(pair.Leaf.DNSNames), "example.com")[0])
		return nil
	}
	hidden := map[string]string{}
	for key, value := range data {
		if hidden[key] = ""; len(value) > 0 {
			hidden[key] = base64.StdEncoding.EncodeToString([]byte("{}"))
		}
	}
	delete(u.Object, "stringData")
	_ = unstructured.SetNestedStringMap(u.Object, hidden, "data") // the top level is always a map
	return u
}

// trim takes from a pod's spec what has no bearing on traffic and may hold a password.
func trim(spec any) {
	pod, _ := spec.(map[string]any)
	for _, field := range []string{"volumes", "securityContext", "imagePullSecrets"} {
		delete(pod, field)
	}
	for _, list := range []string{"containers", "initContainers"} {
		containers, _ := pod[list].([]any)
		for _, c := range containers {
			container, _ := c.(map[string]any)
			for _, field := range []string{"command", "args", "env", "envFrom", "volumeMounts", "volumeDevices", "resources", "securityContext"} {
				delete(container, field)
			}
		}
	}
}

// Feature returns the check as Gherkin, with a scenario for each cloud.
func (r *Report) Feature() ([]byte, error) {
	var b strings.Builder
	b.WriteString("Feature: The manifests get working load balancers\n")
	fmt.Fprintf(&b, "  Written by lbsim check, with --seed %d. The Given steps are what it assumed:\n  change them to match your cluster and your application.\n", r.Seed)
	for _, o := range r.Clouds {
		fmt.Fprintf(&b, "\n  Scenario: On %s\n", o.Title)
		previous := ""
		for _, line := range o.script {
			if line.text == "" {
				continue
			}
			keyword := line.keyword
			if keyword == previous {
				keyword = "And"
			}
			argument, err := line.argument()
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&b, "    %s %s\n", keyword, line.text)
			for _, text := range argument {
				b.WriteString("      " + text + "\n")
			}
			previous = line.keyword
		}
	}
	return []byte(b.String()), nil
}

func (line *step) argument() ([]string, error) {
	documents := make([]string, len(line.objects))
	for i, u := range line.objects {
		text, err := yaml.Marshal(u.Object)
		if err != nil {
			return nil, err
		}
		documents[i] = string(text)
	}
	doc := strings.ReplaceAll(line.doc+strings.Join(documents, "---\n"), `"""`, `\"\"\"`)
	if doc == "" {
		return prose.Table(line.table), nil
	}
	return strings.Split(`"""yaml`+"\n"+doc+`"""`, "\n"), nil
}
