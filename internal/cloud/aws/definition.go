package aws

import (
	fake "github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
)

// Definition describes AWS. What it lacks is what a Service without annotations
// lacks, which gets a Classic Load Balancer.
func Definition() cloud.Definition {
	return cloud.Definition{
		Name: "aws", Title: "AWS", MaxZones: fake.Zones,
		Throttled: "Throttling", Broken: "InternalFailure",
		Annotations: settings.Annotations(),
		Prefixes:    []string{"service.beta.kubernetes.io/aws-"},
		Lacks: map[cloud.Need]string{
			cloud.ClientAddress:   "a Classic Load Balancer is a proxy, so pods never see the client's address",
			cloud.SessionAffinity: "cloud-provider-aws refuses sessionAffinity: ClientIP",
			cloud.LoadBalancerIP:  "cloud-provider-aws refuses spec.loadBalancerIP",
			cloud.NoNodePorts:     "a Classic Load Balancer sends to node ports",
			cloud.ShortCircuit:    "status holds a hostname, which kube-proxy does not serve",
			cloud.UDP:             "a Classic Load Balancer does not carry UDP",
		},
		Steps: steps(),
		New: func(config cloud.Config) (cloud.Cloud, error) {
			a, err := newAccount(config)
			if err != nil {
				return nil, err
			}
			return a, nil
		},
	}
}
