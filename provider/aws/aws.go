// Package aws gives Services and Ingresses their load balancers on AWS, as two upstream
// controllers do side by side: kubernetes/cloud-provider-aws v1.37.1 (Classic
// and Network Load Balancers) and kubernetes-sigs/aws-load-balancer-controller
// v3.7.1 (Network Load Balancers for Services that ask for it, Application Load
// Balancers for Ingresses, and either for Gateways). It keeps their quirks, because its purpose is to predict a real cluster.
package aws

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
	"github.com/lbsim/lbsim/provider/aws/internal/ccm"
	"github.com/lbsim/lbsim/provider/aws/internal/lbc"
	"github.com/lbsim/lbsim/provider/internal/only"
)

// Config says where the cluster is.
type Config struct {
	Region string
	// ClusterID completes the tag kubernetes.io/cluster/ID.
	ClusterID string
	VPC       string
	// Subnet is the one that cloud-provider-aws runs in, and uses when all others are tagged for other clusters.
	Subnet string

	// NoLBC leaves the AWS Load Balancer Controller out, with its webhooks.
	NoLBC bool
	// ServiceWebhook turns on the webhook that gives each new LoadBalancer Service that controller's class.
	ServiceWebhook bool
	// DefaultTargetType and DefaultScheme are its flags --default-target-type and
	// --default-load-balancer-scheme. Empty means instance, and internal.
	DefaultTargetType, DefaultScheme string
	// NoAutoMode leaves unserved what names EKS Auto Mode's classes.
	// AutoModeClaims gives its class to each new LoadBalancer Service without one.
	NoAutoMode, AutoModeClaims bool
}

func (c Config) cluster() settings.Cluster {
	return settings.Cluster{
		NoLBC: c.NoLBC, ServiceWebhook: c.ServiceWebhook, DefaultTargetType: c.DefaultTargetType, DefaultScheme: c.DefaultScheme,
		NoAutoMode: c.NoAutoMode, AutoClaims: c.AutoModeClaims,
	}
}

// New returns cloud-provider-aws as the Cloud, and the AWS Load Balancer Controller as its Own.
func New(_ context.Context, env provider.Env, config Config) (provider.Controllers, error) {
	account, err := open(env, config)
	if err != nil {
		return provider.Controllers{}, err
	}
	controllers := provider.Controllers{Cloud: only.Balancers("aws", ccm.New(account, config.Subnet))}
	if !config.NoLBC || !config.NoAutoMode {
		controllers.Own = append(controllers.Own, lbc.New(env, account, config.cluster()).Run)
	}
	return controllers, nil
}

func open(env provider.Env, config Config) (*api.Account, error) {
	// The SDK would take an empty endpoint to mean the real AWS.
	if env.Endpoint == "" || env.HTTP == nil {
		return nil, errors.New("the AWS provider needs an endpoint and an HTTP client")
	}
	if config.Region == "" || config.ClusterID == "" || config.VPC == "" {
		return nil, errors.New("the AWS provider needs a region, a cluster ID and a VPC")
	}
	return api.Open(env, config.Region, config.ClusterID, config.VPC), nil
}

// A Webhook changes or refuses an object that is about to be stored. Old is nil unless it replaces one.
// Pods, Services and Ingresses are in their own types, and custom kinds are unstructured.
type Webhook func(ctx context.Context, o, old metav1.Object) error

// NewWebhook returns all the admission webhooks of the AWS Load Balancer Controller as one. It needs no informers.
func NewWebhook(env provider.Env, config Config) (Webhook, error) {
	account, err := open(env, config)
	if err != nil {
		return nil, err
	}
	return lbc.Webhooks{Account: account, Flags: config.cluster(), Client: env.Client, Dynamic: env.Dynamic}.Admit, nil
}

// AdmitPod adds readiness gates to a pod that is about to be created, for the target groups of
// its Services' own load balancers. A [Webhook] also knows those of Ingresses and TargetGroupBindings.
func AdmitPod(ctx context.Context, client kubernetes.Interface, config Config, pod *corev1.Pod) error {
	return lbc.Webhooks{Account: &api.Account{Cluster: config.ClusterID}, Flags: config.cluster(), Client: client}.Admit(ctx, pod, nil)
}
