package lbc

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/gateway"
)

// noGateways turns off the loops that the controller would start on seeing the cluster's stand-ins for the CRDs.
const noGateways = "--feature-gates=ALBGatewayAPI=false,NLBGatewayAPI=false"

// ReadGatewayAPI reads the CRDs of the standard channel in a checkout of the Gateway API, or in its Go module, and the controller's own
// for it.
func (s *Source) ReadGatewayAPI(dir string) error {
	files, _ := filepath.Glob(filepath.Join(dir, "config", "crd", "standard",
		"*.yaml")) // a folder with a bad pattern in its name has none
	if len(files) == 0 {
		return errors.New(dir + " has no config/crd/standard/*.yaml" +
			"\n  fix: give --gateway-api the Dir that `go mod download -json sigs.k8s.io/gateway-api@VERSION` prints")
	}
	for _, file := range append([]string{filepath.Join(s.dir, "helm", Name, "crds", "gateway-crds.yaml")}, files...) {
		all, err := documents[unstructured.Unstructured](file)
		if err != nil {
			return err
		}
		s.gateways = append(s.gateways, slices.DeleteFunc(all, func(u *unstructured.Unstructured) bool {
			return u.GetKind() != "CustomResourceDefinition"
		})...)
	}
	return nil
}

// HasGateways reports whether the Gateway API's CRDs have been read.
func (s *Source) HasGateways() bool { return len(s.gateways) > 0 }

// defineGateways returns once the schemas are in force, since the controller counts on their defaults.
func (in *Installation) defineGateways(ctx context.Context, s *Source) error {
	const patience, poll = time.Minute, 50 * time.Millisecond
	refusesEmpty := func(ctx context.Context, k kinds.Custom) bool {
		empty, namespace := &unstructured.Unstructured{}, metav1.NamespaceDefault
		empty.SetGroupVersionKind(k.Current().GroupVersionKind)
		if empty.SetName("empty"); !k.Current().Namespaced {
			namespace = ""
		}
		_, err := in.dynamic.Resource(k.Current().GroupVersionResource()).Namespace(namespace).
			Create(ctx, empty, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return apierrors.IsInvalid(err)
	}
	inForce := func(ctx context.Context) (bool, error) {
		return !slices.ContainsFunc(gateway.Kinds(), func(k kinds.Custom) bool {
			return k.Role == kinds.FrontDoor && !refusesEmpty(ctx, k)
		}), nil
	}
	// A server that an earlier scenario used has them, and checking their rules again takes seconds.
	if done, _ := inForce(ctx); done {
		return nil
	} else if err := in.define(ctx, s.gateways); err != nil {
		return err
	} else if err := wait.PollUntilContextTimeout(ctx, poll, patience, true, inForce); err != nil {
		return fmt.Errorf("waiting for the Gateway API's schemas: %w", err)
	}
	return nil
}
