// Package lbc puts the real AWS Load Balancer Controller in a world: it installs what the
// controller's chart would, and follows its reconciles.
package lbc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
)

// Name is that of the controller, and of its preset.
const Name = settings.LBCName

const (
	module         = "sigs.k8s.io/aws-load-balancer-controller/v3"
	serviceWebhook = "mservice." + settings.APIGroup
)

// A Source is what the controller's own manifests install.
type Source struct {
	dir string
	// gateways are the definitions that only Gateways need.
	definitions, gateways []*unstructured.Unstructured
	mutating              []admissionv1.MutatingWebhook
	// validating have no field that the mutating kind lacks.
	validating []admissionv1.MutatingWebhook
}

// ReadSource reads the CRDs and the webhooks in a checkout of the controller, or in its Go module.
// It leaves out those of QUIC, target control and Global Accelerator, which lbsim does not model.
func ReadSource(dir string) (*Source, error) {
	const fix = "\n  fix: give --source the folder of the controller's source, such as the Dir that `go mod download -json " +
		module + "@VERSION` prints"
	if dir == "" {
		return nil, errors.New("the preset " + Name + " installs the controller's own CRDs and webhooks" + fix)
	}
	s := &Source{dir: dir}
	if err := errors.Join(s.readDefinitions(dir), s.readWebhooks(dir)); err != nil {
		return nil, fmt.Errorf("%w"+fix, err)
	}
	return s, nil
}

func (s *Source) readDefinitions(dir string) error {
	file := filepath.Join(dir, "helm", Name, "crds", "crds.yaml")
	all, err := documents[unstructured.Unstructured](file)
	if err != nil {
		return err
	}
	for _, resource := range []string{settings.Bindings(false).Resource, settings.ClassParams(false).Resource} {
		i := slices.IndexFunc(all, func(u *unstructured.Unstructured) bool { return u.GetName() == resource+"."+settings.APIGroup })
		if i < 0 {
			return fmt.Errorf("%s does not define %s", file, resource)
		}
		s.definitions = append(s.definitions, all[i])
	}
	return nil
}

// readWebhooks adds to each the selectors that kustomize would.
func (s *Source) readWebhooks(dir string) error {
	dir = filepath.Join(dir, "config", "webhook")
	byName := map[string]admissionv1.MutatingWebhook{}
	for _, file := range []string{"manifests.yaml", "pod_mutator_patch.yaml", "service_mutator_patch.yaml",
		"ingressclassparams_validator_patch.yaml"} {
		configurations, err := documents[admissionv1.MutatingWebhookConfiguration](filepath.Join(dir, file))
		if err != nil {
			return err
		}
		for _, c := range configurations {
			for _, hook := range c.Webhooks {
				if base, patched := byName[hook.Name]; patched {
					base.NamespaceSelector, base.ObjectSelector = hook.NamespaceSelector, hook.ObjectSelector
					hook = base
				}
				byName[hook.Name] = hook
			}
		}
	}
	for _, name := range []string{"mpod", "mservice", "mtargetgroupbinding", "vingress", "vingressclassparams", "vtargetgroupbinding"} {
		switch hook := byName[name+"."+settings.APIGroup]; {
		case hook.ClientConfig.Service == nil || hook.ClientConfig.Service.Path == nil:
			return fmt.Errorf("%s has no webhook %s with a path", dir, name)
		case name[0] == 'm':
			s.mutating = append(s.mutating, hook)
		default:
			s.validating = append(s.validating, hook)
		}
	}
	return nil
}

func documents[T any](file string) (all []*T, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(data)); ; {
		var document *T
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return all, nil
		case err != nil:
			return nil, fmt.Errorf("%s: %w", file, err)
		case document != nil:
			all = append(all, document)
		}
	}
}
