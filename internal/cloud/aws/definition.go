package aws

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fake "github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/gateways"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

// Definition describes AWS. What it lacks is what a Service without annotations
// lacks, which gets a Classic Load Balancer.
func Definition() cloud.Definition {
	return cloud.Definition{
		Name: "aws", Title: "AWS", MaxZones: fake.Zones,
		Throttled: "Throttling", Broken: "InternalFailure",
		Controllers: []cloud.Controller{
			{Name: "cloud-provider-aws", Program: "aws-cloud-controller-manager",
				Args: append([]string{"--cloud-provider=aws"}, cloud.ManagerArgs()...)},
			{Name: settings.LBCName, Title: "the AWS Load Balancer Controller", Program: settings.LBCName, Admits: true, Args: []string{
				"--kubeconfig={kubeconfig}", "--enable-leader-election=false", "--health-probe-bind-addr=0",
				// These waits, of 15 seconds and 2 minutes by default, follow no speed. A step must not end during the second.
				"--targetgroupbinding-requeue-duration=2s", "--lb-stabilization-monitor-interval=400ms",
			}},
		},
		Kinds: append(slices.Concat(controllerKinds(), gateways.Kinds()),
			kinds.NewCustom(kinds.Policy, "vpcresources.k8s.aws", "SecurityGroupPolicy", "v1beta1"),
			kinds.NewCustom(kinds.Policy, "networking.k8s.aws", "ClusterNetworkPolicy", "v1alpha1"),
			kinds.NewCustom(kinds.Policy, "networking.k8s.aws", "ApplicationNetworkPolicy", "v1alpha1"),
		),
		Gateways:    gateways.Implementations(),
		Annotations: append(settings.Annotations(), alb.Table()...),
		Prefixes:    []string{"service.beta.kubernetes.io/aws-", alb.Prefix},
		Lacks: map[cloud.Need]string{
			cloud.ClientAddress:   "a Classic Load Balancer is a proxy, so pods never see the client's address",
			cloud.SessionAffinity: "cloud-provider-aws refuses sessionAffinity: ClientIP",
			cloud.LoadBalancerIP:  "cloud-provider-aws refuses spec.loadBalancerIP",
			cloud.NoNodePorts:     "a Classic Load Balancer sends to node ports",
			cloud.ShortCircuit:    "status holds a hostname, which kube-proxy does not serve",
			cloud.UDP:             "a Classic Load Balancer does not carry UDP",
		},
		Privacy: privacy, Allowed: cloud.ListIn(string(alb.InboundCIDRs)),
		Environment: environments(), Variants: variants, ImpliedZones: impliedZones, ImpliedNetwork: impliedNetwork,
		FitProxy: fitProxy,
		Steps:    append(steps(), accountSteps()...),
		New: func(config cloud.Config) (cloud.Cloud, error) {
			a, err := newAccount(config)
			if err != nil {
				return nil, err
			}
			return a, nil
		},
	}
}

// fitProxy makes it public under either controller, and an NLB if it is to see its clients' addresses.
func fitProxy(svc *corev1.Service, _ string) {
	metav1.SetMetaDataAnnotation(&svc.ObjectMeta, string(settings.Scheme), "internet-facing")
	if svc.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal {
		metav1.SetMetaDataAnnotation(&svc.ObjectMeta, string(settings.Type), "nlb")
		metav1.SetMetaDataAnnotation(&svc.ObjectMeta, string(settings.CrossZone), "true")
	}
}
