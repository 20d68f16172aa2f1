package ccm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

const instanceCacheAge = 10 * time.Minute

// An instance is a node's machine.
type instance struct {
	id     string
	groups []ec2types.GroupIdentifier
}

// An instanceCache holds the latest listing of the cluster's instances.
type instanceCache = atomic.Pointer[listing]

type listing struct {
	taken time.Time
	byID  map[string]instance
}

// instancesOf maps nodes to instances, in order of ID. A node without a
// providerID, or whose instance lacks the cluster tag, is dropped without an event.
func (b *Balancers) instancesOf(ctx context.Context, svc *corev1.Service, nodes []*corev1.Node) ([]instance, error) {
	var ids []string
	wanted := settings.NodeLabels.Pairs(svc)
	for _, node := range nodes {
		if id, ok := settings.InstanceID(node.Spec.ProviderID); ok && settings.UnmetLabel(wanted, node) == "" {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)

	if cached := b.instances.Load(); cached != nil && time.Since(cached.taken) <= instanceCacheAge {
		if found := cached.find(ids); len(found) == len(ids) {
			return found, nil
		}
	}
	fresh := &listing{taken: time.Now(), byID: map[string]instance{}}
	all, err := b.Instances(ctx)
	if err != nil {
		return nil, api.Quote("error listing AWS instances", err)
	}
	for _, i := range all {
		if id := aws.ToString(i.InstanceId); b.tagged(i.Tags) {
			fresh.byID[id] = instance{id, i.SecurityGroups}
		}
	}
	b.instances.Store(fresh)
	return fresh.find(ids), nil
}

func (l *listing) find(ids []string) []instance {
	var found []instance
	for _, id := range ids {
		if i, ok := l.byID[id]; ok {
			found = append(found, i)
		}
	}
	return found
}

// nodeGroups returns the security groups to open, sorted: for each instance the
// one with the cluster tag, or else its only one.
func nodeGroups(instances []instance, tagged map[string]api.Group) ([]string, error) {
	chosen := map[string]bool{}
	for _, i := range instances {
		own := slices.DeleteFunc(slices.Clone(i.groups), func(g ec2types.GroupIdentifier) bool {
			_, ok := tagged[aws.ToString(g.GroupId)]
			return !ok
		})
		switch {
		case len(own) > 1:
			names := api.Map(own, func(g ec2types.GroupIdentifier) string {
				return fmt.Sprintf("%s(%s) ", aws.ToString(g.GroupId), aws.ToString(g.GroupName))
			})
			return nil, fmt.Errorf("Multiple tagged security groups found for instance %s; ensure only the k8s security group is tagged; "+
				"the tagged groups were %s", i.id, strings.Join(names, ""))
		case len(own) == 1:
			chosen[aws.ToString(own[0].GroupId)] = true
		case len(i.groups) > 1:
			return nil, fmt.Errorf("Multiple untagged security groups found for instance %s; ensure the k8s security group is tagged", i.id)
		case len(i.groups) == 1:
			chosen[aws.ToString(i.groups[0].GroupId)] = true
		}
	}
	return slices.Sorted(maps.Keys(chosen)), nil
}
