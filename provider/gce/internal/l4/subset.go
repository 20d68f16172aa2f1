package l4

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	compute "google.golang.org/api/compute/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// How many nodes a balancer has (pkg/neg/syncers/subsets.go and endpoints_calculator.go in kubernetes/ingress-gce).
const (
	internalNodes, mostInternalLocal = 24, 250
	mostExternal, mostExternalLocal  = 250, 3000
	leastExternalInZone              = 3
)

// maxBatch is how many endpoints one request may attach or detach.
const maxBatch = 500

// candidate follows pkg/utils/zonegetter. A node need not be ready, and any value of the label keeps it out.
func candidate(node *corev1.Node) bool {
	_, excluded := node.Labels[corev1.LabelNodeExcludeBalancers]
	return !excluded && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == "ToBeDeletedByClusterAutoscaler" })
}

func (r regional) nodes() []*corev1.Node {
	nodes, _ := r.controller.cluster.Nodes.List(labels.Everything())
	return nodes
}

// ensureGroups returns the links of the Service's groups. One in a zone that has lost its nodes stays, to be emptied.
func (r regional) ensureGroups(ctx context.Context) (links []string, err error) {
	zones, err := r.Zones(ctx)
	if err != nil {
		return nil, err
	}
	inUse := settings.ZonesOf(r.nodes())
	for _, zone := range zones {
		group, err := r.NEGs(zone).Find(ctx, r.name)
		if err == nil && group == nil {
			if !slices.Contains(inUse, zone) {
				continue
			}
			err = r.NEGs(zone).Insert(ctx, &compute.NetworkEndpointGroup{
				Name: r.name, Description: r.description(), NetworkEndpointType: "GCE_VM_IP",
				Network: r.NetworkLink(), Subnetwork: r.SubnetworkLink(r.Subnetwork),
			})
		}
		if err != nil {
			return nil, err
		}
		links = append(links, r.NEGs(zone).Link(r.name))
	}
	return links, nil
}

func (r regional) deleteGroups(ctx context.Context) error {
	zones, err := r.Zones(ctx)
	for _, zone := range zones {
		err = errors.Join(err, r.NEGs(zone).Delete(ctx, r.name))
	}
	return err
}

func (c *Controller) reconcileMembers(ctx context.Context, o provider.Object) error {
	svc := c.service(ctx, o)
	if svc == nil || !c.serves(svc) {
		return ctx.Err()
	}
	err := c.regional(svc, settings.Internal(svc)).fillGroups(ctx)
	if err != nil {
		control.ServiceEvents(c.client, "neg-controller").Warning(ctx, svc, "SyncNetworkEndpointGroupFailed", "%v", err)
	}
	return err
}

// fillGroups passes over a group that is not there: whoever makes it asks again.
func (r regional) fillGroups(ctx context.Context) error {
	zones, err := r.Zones(ctx)
	if err != nil {
		return err
	}
	negs, have := r.Compute.NetworkEndpointGroups, map[string][]string{}
	for _, zone := range zones {
		err := negs.ListNetworkEndpoints(r.Project, zone, r.name, &compute.NetworkEndpointGroupsListEndpointsRequest{}).
			Pages(ctx, func(page *compute.NetworkEndpointGroupsListNetworkEndpoints) error {
				have[zone] = append(have[zone], api.Map(page.Items, func(e *compute.NetworkEndpointWithHealthStatus) string {
					return path.Base(e.NetworkEndpoint.Instance)
				})...)
				return nil
			})
		if api.IgnoreNotFound(err) != nil {
			return err
		}
	}
	want, exist := r.subset(have), slices.Sorted(maps.Keys(have))
	endpoints := func(names []string) []*compute.NetworkEndpoint {
		return api.Map(names, func(name string) *compute.NetworkEndpoint { return &compute.NetworkEndpoint{Instance: name} })
	}
	for _, zone := range exist {
		err = errors.Join(err, api.InBatches(endpoints(api.Without(want[zone], have[zone])),
			maxBatch, func(batch []*compute.NetworkEndpoint) error {
				request := &compute.NetworkEndpointGroupsAttachEndpointsRequest{NetworkEndpoints: batch}
				return api.Do(ctx, r.Client, negs.AttachNetworkEndpoints(r.Project, zone, r.name, request))
			}))
	}
	for _, zone := range exist {
		err = errors.Join(err, api.InBatches(endpoints(api.Without(have[zone], want[zone])),
			maxBatch, func(batch []*compute.NetworkEndpoint) error {
				request := &compute.NetworkEndpointGroupsDetachEndpointsRequest{NetworkEndpoints: batch}
				return api.Do(ctx, r.Client, negs.DetachNetworkEndpoints(r.Project, zone, r.name, request))
			}))
	}
	return err
}

// hosts counts the Service's pods that are not terminating, ready or not, and returns their nodes.
func (r regional) hosts() (pods int, nodes map[string]bool) {
	nodes = map[string]bool{}
	for _, e := range r.controller.cluster.Endpoints(r.svc) {
		if e.NodeName != nil && e.TargetRef != nil && (e.Conditions.Terminating == nil || !*e.Conditions.Terminating) {
			pods, nodes[*e.NodeName] = pods+1, true
		}
	}
	return pods, nodes
}

// subset picks the nodes of each zone. The zones take turns, and a node that is in a group stays there.
func (r regional) subset(have map[string][]string) map[string][]string {
	local := r.svc.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
	pods, hosts := r.hosts()
	byZone, rank, members := map[string][]string{}, map[string]string{}, 0
	for _, node := range r.nodes() {
		if zone := settings.ZoneOf(node); candidate(node) && (!local || hosts[node.Name]) {
			byZone[zone] = append(byZone[zone], node.Name)
			rank[node.Name] = settings.Hash(16, node.Name, r.name)
		}
	}
	for _, names := range have {
		for _, name := range names {
			members, rank[name] = members+1, " "+rank[name]
		}
	}
	var size int
	switch {
	case r.internal && local:
		size = mostInternalLocal
	case r.internal:
		size = internalNodes
	case local:
		size = mostExternalLocal
	default:
		size = max(members, min(mostExternal, max(pods, leastExternalInZone*len(byZone))))
	}
	zones, picked := slices.Sorted(maps.Keys(byZone)), map[string][]string{}
	longest := 0
	for _, names := range byZone {
		slices.SortFunc(names, func(a, b string) int { return cmp.Compare(rank[a], rank[b]) })
		longest = max(longest, len(names))
	}
	for turn := range longest {
		for _, zone := range zones {
			if size > 0 && turn < len(byZone[zone]) {
				size, picked[zone] = size-1, append(picked[zone], byZone[zone][turn])
			}
		}
	}
	return picked
}
