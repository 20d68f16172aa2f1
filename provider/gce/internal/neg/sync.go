package neg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"

	compute "google.golang.org/api/compute/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// maxBatch is how many endpoints one request may attach or detach.
const maxBatch = 500

// status is the value of the neg-status annotation.
type status struct {
	Groups map[string]string `json:"network_endpoint_groups"`
	Zones  []string          `json:"zones"`
}

// owner is a NEG's description.
type owner struct {
	Cluster   string `json:"cluster-uid"`
	Namespace string `json:"namespace"`
	Service   string `json:"service-name"`
	Port      string `json:"port"`
}

// ownerOf is zero for a NEG that someone else made.
func ownerOf(neg *compute.NetworkEndpointGroup) (o owner) {
	_ = json.Unmarshal([]byte(neg.Description), &o)
	return o
}

type endpoint struct {
	instance, ip string
	port         int64
}

func endpointOf(e *compute.NetworkEndpoint) endpoint {
	return endpoint{path.Base(e.Instance), e.IpAddress, e.Port}
}

func (e endpoint) resource() *compute.NetworkEndpoint {
	return &compute.NetworkEndpoint{Instance: e.instance, IpAddress: e.ip, Port: e.port}
}

func (c *Controller) sync(ctx context.Context, svc *corev1.Service, ports []port, announceZones bool) error {
	nodes, _ := c.cluster.Nodes.List(labels.Everything())
	now, before := status{Groups: map[string]string{}, Zones: settings.ZonesOf(nodes)}, status{}
	_ = json.Unmarshal([]byte(settings.NEGStatus.On(svc)), &before)
	for _, p := range ports {
		now.Groups[strconv.Itoa(int(p.Port))] = p.neg
	}
	for number, name := range before.Groups {
		if now.Groups[number] != name {
			c.Collect()
		}
	}
	var annotation []byte
	if told := now; len(ports) > 0 {
		if !announceZones && len(before.Zones) > 0 {
			told.Zones = before.Zones
		}
		annotation, _ = json.Marshal(told)
	}
	if err := control.Annotate(ctx, c.env.Client.CoreV1().Services(svc.Namespace), svc,
		map[string]string{string(settings.NEGStatus): string(annotation)}); err != nil {
		return err
	}

	// A zone that has just lost its last node keeps its NEGs, emptied.
	zones := api.Set(slices.Concat(now.Zones, before.Zones))
	wanted := api.Map(ports, func(p port) map[string][]endpoint { return c.endpointsByZone(svc, p) })
	err := control.Together(ctx, len(ports)*len(zones), func(n int) error {
		i, zone := n/len(zones), zones[n%len(zones)]
		return group{c, svc, ports[i], zone}.sync(ctx, wanted[i][zone], slices.Contains(now.Zones, zone))
	})
	if err != nil {
		c.events.Warning(ctx, svc, "SyncNetworkEndpointGroupFailed", "%v", err)
	}
	return err
}

// endpointsByZone includes pods that are not ready, or a gate could never open, but none that is terminating.
func (c *Controller) endpointsByZone(svc *corev1.Service, p port) map[string][]endpoint {
	byZone := map[string][]endpoint{}
	for number, endpoints := range c.cluster.EndpointsOf(svc, p.ServicePort) {
		for _, e := range endpoints {
			if e.NodeName == nil || e.TargetRef == nil || len(e.Addresses) == 0 || e.Conditions.Terminating != nil && *e.Conditions.Terminating {
				continue
			}
			if node, err := c.cluster.Nodes.Get(*e.NodeName); err == nil {
				zone := settings.ZoneOf(node)
				byZone[zone] = append(byZone[zone], endpoint{node.Name, e.Addresses[0], int64(number)})
			}
		}
	}
	for zone, endpoints := range byZone {
		slices.SortFunc(endpoints, func(a, b endpoint) int { return cmp.Or(cmp.Compare(a.ip, b.ip), cmp.Compare(a.port, b.port)) })
		byZone[zone] = slices.Compact(endpoints)
	}
	return byZone
}

// A group is the NEG of one port in one zone.
type group struct {
	*Controller
	svc  *corev1.Service
	port port
	zone string
}

func (g group) sync(ctx context.Context, want []endpoint, create bool) error {
	exists, err := g.ensure(ctx, create)
	if exists {
		err = g.fill(ctx, want)
	}
	if err != nil {
		return fmt.Errorf("Failed to sync NEG %q (will retry): %w", g.port.neg, err)
	}
	return nil
}

func (g group) ensure(ctx context.Context, create bool) (exists bool, err error) {
	negs, name := g.cloud.NEGs(g.zone), g.port.neg
	us := owner{g.cloud.ClusterID, g.svc.Namespace, g.svc.Name, strconv.Itoa(int(g.port.Port))}
	neg, err := negs.Find(ctx, name)
	switch {
	case neg != nil && ownerOf(neg) != us:
		return false, fmt.Errorf("neg name %s is already in use, found conflicting description: %s", name, neg.Description)
	case neg != nil || err != nil || !create:
		return neg != nil, err
	}
	description, _ := json.Marshal(us)
	err = negs.Insert(ctx, &compute.NetworkEndpointGroup{
		Name: name, Description: string(description), NetworkEndpointType: "GCE_VM_IP_PORT",
		Network: g.cloud.NetworkLink(), Subnetwork: g.cloud.SubnetworkLink(g.cloud.Subnetwork),
	})
	if err == nil {
		g.events.Normal(ctx, g.svc, "Create", "Created NEG %q for %s/%s-%d in %q.", name, g.svc.Namespace, g.svc.Name, g.port.Port, g.zone)
	}
	return err == nil, err
}

func (g group) fill(ctx context.Context, want []endpoint) error {
	listed, err := g.list(ctx, g.zone, g.port.neg, "SKIP")
	if err != nil {
		return err
	}
	have := api.Map(listed, func(e *compute.NetworkEndpointWithHealthStatus) endpoint { return endpointOf(e.NetworkEndpoint) })
	negs, project := g.cloud.Compute.NetworkEndpointGroups, g.cloud.Project
	return errors.Join(
		g.change(ctx, "Detach", api.Without(have, want), func(batch []*compute.NetworkEndpoint) error {
			return api.Do(ctx, g.cloud,
				negs.DetachNetworkEndpoints(project, g.zone, g.port.neg,
					&compute.NetworkEndpointGroupsDetachEndpointsRequest{NetworkEndpoints: batch}))
		}),
		g.change(ctx, "Attach", api.Without(want, have), func(batch []*compute.NetworkEndpoint) error {
			return api.Do(ctx, g.cloud,
				negs.AttachNetworkEndpoints(project, g.zone, g.port.neg,
					&compute.NetworkEndpointGroupsAttachEndpointsRequest{NetworkEndpoints: batch}))
		}))
}

func (g group) change(ctx context.Context, verb string, endpoints []endpoint, call func([]*compute.NetworkEndpoint) error) error {
	return api.InBatches(api.Map(endpoints, endpoint.resource), maxBatch, func(batch []*compute.NetworkEndpoint) error {
		err := call(batch)
		if err == nil {
			g.events.Normal(ctx, g.svc, verb, "%s %d network endpoint(s) (NEG %q in zone %q)", verb, len(batch), g.port.neg, g.zone)
		}
		return err
	})
}

// list returns a NEG's endpoints. Health is SHOW or SKIP.
func (c *Controller) list(ctx context.Context, zone, name, health string) ([]*compute.NetworkEndpointWithHealthStatus, error) {
	var all []*compute.NetworkEndpointWithHealthStatus
	request := &compute.NetworkEndpointGroupsListEndpointsRequest{HealthStatus: health}
	err := c.cloud.Compute.NetworkEndpointGroups.ListNetworkEndpoints(c.cloud.Project, zone, name, request).
		Pages(ctx, func(page *compute.NetworkEndpointGroupsListNetworkEndpoints) error {
			all = append(all, page.Items...)
			return nil
		})
	return slices.DeleteFunc(all, func(e *compute.NetworkEndpointWithHealthStatus) bool { return e.NetworkEndpoint == nil }), err
}

// collect deletes the cluster's NEGs that no Service wants. One that a backend service still holds stays until that lets go.
func (c *Controller) collect(ctx context.Context) error {
	var unwanted []*compute.NetworkEndpointGroup
	err := c.cloud.Compute.NetworkEndpointGroups.AggregatedList(c.cloud.Project).
		Pages(ctx, func(page *compute.NetworkEndpointGroupAggregatedList) error {
			for _, inZone := range page.Items {
				unwanted = append(unwanted, slices.DeleteFunc(inZone.NetworkEndpointGroups, c.keeps)...)
			}
			return nil
		})
	if err != nil {
		return err
	}
	slices.SortFunc(unwanted, func(a, b *compute.NetworkEndpointGroup) int { return cmp.Compare(a.SelfLink, b.SelfLink) })
	return control.Together(ctx, len(unwanted), func(i int) error {
		neg := unwanted[i]
		// It may have become wanted again meanwhile.
		defer c.consider(ownerOf(neg).Namespace, ownerOf(neg).Service)
		return api.IgnoreInUse(c.cloud.NEGs(path.Base(neg.Zone)).Delete(ctx, neg.Name))
	})
}

func (c *Controller) keeps(neg *compute.NetworkEndpointGroup) bool {
	o := ownerOf(neg)
	if o.Cluster != c.cloud.ClusterID {
		return true
	}
	svc, err := c.cluster.Services.Services(o.Namespace).Get(o.Service)
	if err != nil {
		return false
	}
	ports, err := c.portsOf(svc)
	return err != nil || slices.ContainsFunc(ports, func(p port) bool { return p.neg == neg.Name })
}
