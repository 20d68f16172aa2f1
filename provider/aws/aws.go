// Package aws gives Services their load balancers on AWS, as two upstream
// controllers do side by side: kubernetes/cloud-provider-aws v1.37.1 (Classic
// and Network Load Balancers) and kubernetes-sigs/aws-load-balancer-controller
// v3.7.1 (Network Load Balancers for Services that ask for it). It keeps their
// quirks, because its purpose is to predict a real cluster.
package aws

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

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
}

// New returns cloud-provider-aws as the Cloud, and the AWS Load Balancer Controller as its Own.
func New(_ context.Context, env provider.Env, config Config) (provider.Controllers, error) {
	// The SDK would take an empty endpoint to mean the real AWS.
	if env.Endpoint == "" || env.HTTP == nil {
		return provider.Controllers{}, errors.New("the AWS provider needs an endpoint and an HTTP client")
	}
	if config.Region == "" || config.ClusterID == "" || config.VPC == "" {
		return provider.Controllers{}, errors.New("the AWS provider needs a region, a cluster ID and a VPC")
	}
	account := api.Open(env, config.Region, config.ClusterID, config.VPC)
	return provider.Controllers{
		Cloud: only.Balancers("aws", ccm.New(account, config.Subnet)),
		Own:   []func(context.Context){lbc.New(env, account).Run},
	}, nil
}

// AdmitPod does what the AWS Load Balancer Controller's webhook does to a pod
// that is about to be created: it adds readiness gates for its target groups.
func AdmitPod(ctx context.Context, client kubernetes.Interface, config Config, pod *corev1.Pod) error {
	return lbc.InjectGates(ctx, client, config.ClusterID, pod)
}
