package lbc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/cert"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/world"
)

const loopback = "127.0.0.1"

// An Installation is what one life of the controller needs in its cluster.
type Installation struct {
	// Args are the controller's flags that depend on the world.
	Args []string

	client  kubernetes.Interface
	dynamic dynamic.Interface
	flags   settings.Cluster
	metrics string
	// loops is how many work loops the controller starts.
	loops int
}

// Install defines the controller's kinds, makes its chart's class, and points its webhooks at a free port.
// Their certificate goes in dir. Even after an error, the installation is to be removed.
func (s *Source) Install(ctx context.Context, w *world.World, vpc, dir string, gateways bool) (*Installation, error) {
	stated := w.Config.Cloud.Environment.Filled(w.Config.Environment)
	in := &Installation{client: w.Client, dynamic: w.Dynamic, flags: settings.ClusterOf(stated), loops: plainLoops}
	ports, err := freePorts(2)
	if err != nil {
		return in, err
	}
	in.metrics = net.JoinHostPort(loopback, ports[0])
	in.Args = []string{
		"--cluster-name=" + w.Cloud.ClusterName(), "--aws-region=" + stated.Region, "--aws-vpc-id=" + vpc,
		"--default-target-type=" + in.flags.TargetType(), "--default-load-balancer-scheme=" + in.flags.Scheme(),
		"--metrics-bind-addr=" + in.metrics, "--webhook-bind-port=" + ports[1], "--webhook-cert-dir=" + dir,
	}
	if !gateways {
		in.Args = append(in.Args, noGateways)
	} else {
		in.loops += gatewayLoops
		if err := in.defineGateways(ctx, s); err != nil {
			return in, err
		}
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return in, err
	}
	return in, errors.Join(
		os.WriteFile(filepath.Join(dir, "tls.crt"), certificate, 0o600), os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600),
		in.define(ctx, s.definitions), in.makeClass(ctx), in.hook(ctx, s, "https://"+net.JoinHostPort(loopback, ports[1]), certificate),
	)
}

func freePorts(n int) (ports []string, err error) {
	for range n {
		l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
		if err != nil {
			return nil, err
		}
		defer l.Close()
		ports = append(ports, strconv.Itoa(int(l.Addr().(*net.TCPAddr).AddrPort().Port())))
	}
	return ports, nil
}

// define replaces the cluster's own definitions, which have no schemas. Doing so again changes nothing.
func (in *Installation) define(ctx context.Context, definitions []*unstructured.Unstructured) error {
	resource := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	for _, u := range definitions {
		patch, err := json.Marshal(map[string]any{"spec": u.Object["spec"]})
		if err == nil {
			_, err = in.dynamic.Resource(resource).Patch(ctx, u.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
		}
		if err != nil {
			return fmt.Errorf("defining %s: %w", u.GetName(), err)
		}
	}
	return nil
}

func (in *Installation) makeClass(ctx context.Context) error {
	class := &networkingv1.IngressClass{
		ObjectMeta: metav1.ObjectMeta{Name: alb.ChartClass}, Spec: networkingv1.IngressClassSpec{Controller: alb.Controller},
	}
	_, err := in.client.NetworkingV1().IngressClasses().Create(ctx, class, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func (in *Installation) hook(ctx context.Context, s *Source, base string, certificate []byte) error {
	configuration := func(kind string, hooks []admissionv1.MutatingWebhook) []byte {
		c := admissionv1.MutatingWebhookConfiguration{
			TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: kind},
			ObjectMeta: metav1.ObjectMeta{Name: Name},
			Webhooks: slices.DeleteFunc(slices.Clone(hooks), func(h admissionv1.MutatingWebhook) bool {
				return h.Name == serviceWebhook && !in.flags.ServiceWebhook
			}),
		}
		for i, h := range c.Webhooks {
			// The longest that is allowed, for a busy machine.
			c.Webhooks[i].TimeoutSeconds = new(int32(30))
			c.Webhooks[i].ClientConfig = admissionv1.WebhookClientConfig{URL: new(base + *h.ClientConfig.Service.Path), CABundle: certificate}
		}
		data, _ := json.Marshal(c) // it holds nothing that JSON cannot
		return data
	}
	api, options := in.client.AdmissionregistrationV1(), metav1.PatchOptions{FieldManager: "lbsim"}
	_, mutating := api.MutatingWebhookConfigurations().
		Patch(ctx, Name, types.ApplyPatchType, configuration("MutatingWebhookConfiguration", s.mutating), options)
	_, validating := api.ValidatingWebhookConfigurations().
		Patch(ctx, Name, types.ApplyPatchType, configuration("ValidatingWebhookConfiguration", s.validating), options)
	return errors.Join(mutating, validating)
}

// Remove takes the webhooks away, since they fail closed without their controller.
// It returns once the API server has stopped calling them.
func (in *Installation) Remove() error {
	const patience, poll = time.Minute, 20 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	api := in.client.AdmissionregistrationV1()
	for _, remove := range []func(context.Context, string, metav1.DeleteOptions) error{
		api.MutatingWebhookConfigurations().Delete, api.ValidatingWebhookConfigurations().Delete,
	} {
		if err := remove(ctx, Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	// A binding passes through both kinds of webhook.
	binding := &unstructured.Unstructured{
		Object: map[string]any{"spec": map[string]any{"serviceRef": map[string]any{"name": "none", "port": "none"}}},
	}
	binding.SetGroupVersionKind(settings.APIVersion(false).WithKind(settings.BindingKind))
	binding.SetGenerateName("lbsim-")
	return wait.PollUntilContextCancel(ctx, poll, true, func(ctx context.Context) (bool, error) {
		_, err := in.dynamic.Resource(settings.Bindings(false)).Namespace(metav1.NamespaceDefault).
			Create(ctx, binding, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return !apierrors.IsInternalError(err), nil
	})
}
