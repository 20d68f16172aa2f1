package ccm

import (
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

const (
	legacyClusterTag = "KubernetesCluster"
	serviceTag       = "kubernetes.io/service-name"
	ownedLifecycle   = "owned"
)

// tagged reports whether a resource belongs to the cluster, alone or shared.
func (b *Balancers) tagged(tags []ec2types.Tag) bool {
	return b.owned(tags) || api.HasTag(tags, b.ClusterTag())
}

// owned reports whether a resource belongs to the cluster alone.
func (b *Balancers) owned(tags []ec2types.Tag) bool {
	legacy, _ := api.Tag(tags, legacyClusterTag)
	lifecycle, _ := api.Tag(tags, b.ClusterTag())
	return legacy == b.Cluster || lifecycle == ownedLifecycle
}

func (b *Balancers) groupTags(svc *corev1.Service) map[string]string {
	tags := settings.Tags.Pairs(svc)
	tags[b.ClusterTag()] = ownedLifecycle
	return tags
}

func (b *Balancers) balancerTags(svc *corev1.Service) map[string]string {
	tags := b.groupTags(svc)
	tags[serviceTag] = svc.Namespace + "/" + svc.Name
	return tags
}
