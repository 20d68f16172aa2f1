package gce

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	cloudprovider "k8s.io/cloud-provider"

	fake "github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/annotation"
	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/provider"
	gke "github.com/lbsim/lbsim/provider/gce"
)

const legacyController = "GKE's Ingress controller as documented in 2020: it makes no firewall rule for the proxy-only subnet, " +
	"and an internal Ingress cannot serve HTTP beside HTTPS"

func controllers() []cloud.Controller {
	ingress := cloud.Controller{Name: settings.IngressController, Title: "the Ingress and NEG controllers", Program: "glbc"}
	ingress.Args = []string{
		"--kubeconfig={kubeconfig}", "--config-file-path={cloud-config}", "--running-in-cluster=false", "--leader-elect=false",
		"--healthz-port=0",
		// As GKE runs it.
		"--enable-finalizer-add", "--enable-finalizer-remove", "--enable-v2-frontend-namer",
		// Its own waits of a second, two minutes and ten minutes, at envtest's usual speed.
		"--gce-operation-poll-interval=50ms", "--neg-gc-period=6s", "--sync-period=30s",
		// At this level it logs where each sync begins and ends.
		"--v=4",
	}
	ingress.Partner = func(o metav1.Object) string {
		if ing, ok := o.(*networkingv1.Ingress); ok && len(settings.ManagedNames(ing)) > 0 {
			return "gke-managed-certs"
		}
		return ""
	}
	return []cloud.Controller{{Name: "cloud-provider-gcp"}, ingress}
}

func customKinds() []kinds.Custom {
	const group = "networking.gke.io"
	installed := []kinds.Custom{
		kinds.NewCustom(kinds.Setting, "cloud.google.com", "BackendConfig", "v1", "v1beta1"),
		kinds.NewCustom(kinds.Setting, group, "FrontendConfig", "v1beta1"),
		kinds.NewCustom(kinds.Setting, group, settings.ManagedKind, "v1"),
	}
	for i := range installed {
		installed[i].Installed = true
		installed[i].Plain = []string{"healthCheck", "securityPolicy", "sessionAffinity",
			"secretName", "sslPolicy", "redirectToHttps", "domains"}
	}
	return append(installed,
		kinds.NewCustom(kinds.Record, group, "ServiceNetworkEndpointGroup", "v1beta1"),
		kinds.NewCustom(kinds.FrontDoor, group, "MultiClusterIngress", "v1"))
}

// cluster is what an account knows of the cluster in it.
type cluster struct {
	// provider is the latest one, or nil while an outside controller is in charge.
	provider atomic.Pointer[settings.PathFinder]
}

func annotations() []annotation.Row { return settings.Annotations() }

func annotationPrefixes() []string {
	return []string{
		"networking.gke.io/", "cloud.google.com/", "alpha.cloud.google.com/", "beta.cloud.google.com/",
		"ingress.gcp.kubernetes.io/", "kubernetes.io/ingress.",
	}
}

func (a *account) Provider(ctx context.Context, env provider.Env) (cloudprovider.Interface, []cloud.Loop, error) {
	p, err := gke.New(ctx, env, gke.Config{
		Project: fake.Project, Region: a.config.Region, Network: fake.Network, Subnetwork: a.network.Nodes.Name, NodeTag: fake.NodeTag,
		ClusterID: a.clusterID(), SharedVPC: a.SharedVPC, Legacy: a.config.Legacy, Features: a.features,
	})
	if err != nil {
		return nil, nil, err
	}
	if finder, ok := p.Cloud.(settings.PathFinder); ok {
		a.cluster.provider.Store(&finder)
	}
	return p.Cloud, cloud.Loops(settings.IngressController, p.Own), nil
}

func (a *account) clusterID() string {
	id := sha256.Sum256(fmt.Append(nil, "cluster ", a.config.Seed))
	return fmt.Sprintf("%x", id[:8])
}

func (a *account) ClusterName() string { return "kubernetes" }

// SystemObjects is the default backend. GKE's has a node port, which here could collide with one that a manifest asks for.
func (a *account) SystemObjects() []runtime.Object {
	labels, port := map[string]string{"k8s-app": "glbc"}, intstr.FromInt32(8080)
	return []runtime.Object{
		&corev1.Service{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
			ObjectMeta: metav1.ObjectMeta{
				Namespace: metav1.NamespaceSystem, Name: "default-http-backend",
				Annotations: map[string]string{negKey: `{"ingress":true}`},
			},
			Spec: corev1.ServiceSpec{Selector: labels, Ports: []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: port}}},
		},
		&appsv1.Deployment{
			TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "l7-default-backend"},
			Spec: appsv1.DeploymentSpec{
				Replicas: new(int32(1)), Selector: &metav1.LabelSelector{MatchLabels: labels},
				Template: corev1.PodTemplateSpec{
					ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{cloud.DefaultStatusAnnotation: "404"}},
					Spec: corev1.PodSpec{Containers: []corev1.Container{{
						Name: "default-http-backend", Image: "registry.k8s.io/ingress-gce-404-server-with-metrics",
						Ports:         []corev1.ContainerPort{{ContainerPort: port.IntVal}},
						LivenessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: port}}},
					}}},
				},
			},
		},
	}
}

func (a *account) Admit(ctx context.Context, client kubernetes.Interface, o metav1.Object) error {
	if a.features.NoIngress {
		return nil
	}
	return gke.Admit(ctx, client, o, a.SharedVPC())
}
