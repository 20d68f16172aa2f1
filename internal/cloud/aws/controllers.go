package aws

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider"
	awsprovider "github.com/lbsim/lbsim/provider/aws"
)

func (a *account) providerConfig() awsprovider.Config {
	return awsprovider.Config{Region: region, ClusterID: clusterID, VPC: a.vpc, Subnet: a.firstSubnet}
}

func (a *account) Provider(ctx context.Context, env provider.Env) (cloudprovider.Interface, []cloud.Loop, error) {
	p, err := awsprovider.New(ctx, env, a.providerConfig())
	return p.Cloud, cloud.Loops(settings.LBCName, p.Own), err
}

func (a *account) ClusterName() string { return clusterID }

func (a *account) SystemObjects() []runtime.Object { return nil }

// Admit leaves Services alone: the webhook that hands every new one to the AWS
// Load Balancer Controller is not installed.
func (a *account) Admit(ctx context.Context, client kubernetes.Interface, o metav1.Object) error {
	if pod, ok := o.(*corev1.Pod); ok {
		return awsprovider.AdmitPod(ctx, client, a.providerConfig(), pod)
	}
	return nil
}
