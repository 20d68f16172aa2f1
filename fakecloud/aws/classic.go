package aws

import (
	"maps"
	"slices"
	"strconv"

	"github.com/lbsim/lbsim/fakecloud/internal/alloc"
)

// A classic is a Classic Load Balancer. Its name is its identifier.
type classic struct {
	balancer
	// listeners are in the order of their ports.
	listeners  []classicListener
	check      classicCheck
	attributes classicAttributes
	members    map[string]*instance
	// departed holds instances that were members, and may still be draining.
	departed map[string]*instance
	policies map[string]policy
	// The names of policies, by listener port and by instance port.
	listenerPolicies, backendPolicies map[int][]string
}

type classicRef struct{ LoadBalancerName string }

func (c *Cloud) findClassic(name string) (*classic, error) {
	b, ok := c.classics.get(name)
	if !ok {
		return nil, refuse("LoadBalancerNotFound", "There is no ACTIVE Load Balancer named '%s'", name)
	}
	return b, nil
}

type createClassicReply struct{ DNSName string }

func (c *Cloud) createClassic(in *struct {
	LoadBalancerName, Scheme                   string
	Listeners                                  []classicListener
	AvailabilityZones, Subnets, SecurityGroups []string
	Tags                                       []tag
}) (createClassicReply, error) {
	t, badTags := tags{}.withELB(in.Tags)
	listeners, badListeners := c.withListeners(nil, in.Listeners)
	switch err := firstError(checkBalancerName(in.LoadBalancerName), badTags, badListeners); {
	case err != nil:
		return createClassicReply{}, err
	case in.Scheme != "" && in.Scheme != "internal" && in.Scheme != "internet-facing":
		return createClassicReply{}, refuse("InvalidScheme", "Invalid scheme '%s'", in.Scheme)
	case len(in.AvailabilityZones) > 0:
		return createClassicReply{}, misconfigured("Default VPC not found: specify subnets instead of Availability Zones")
	}
	b := &classic{
		balancer: balancer{
			resource: c.newResource(in.LoadBalancerName, t), name: in.LoadBalancerName, created: timestamp(),
			internal: in.Scheme == "internal", interfaceNote: "ELB " + in.LoadBalancerName, product: classicProduct,
		},
		listeners: listeners, attributes: defaultClassicAttributes(),
		check:   classicCheck{"TCP:80", 30, 5, 2, 10},
		members: map[string]*instance{}, departed: map[string]*instance{}, policies: map[string]policy{},
		listenerPolicies: map[int][]string{}, backendPolicies: map[int][]string{},
	}
	if old, ok := c.classics.get(b.name); ok {
		if old.internal != b.internal || !slices.Equal(old.listeners, listeners) || !sameSet(old.subnetIDs(), in.Subnets) {
			return createClassicReply{}, refuse("DuplicateLoadBalancerName",
				"Load Balancer named %s already exists and it is configured with different parameters.", b.name)
		}
		return createClassicReply{old.hostname}, nil
	}
	if err := c.checkQuota(quotaClassics, len(c.classics.byID)+1, "TooManyLoadBalancers", "Classic Load Balancers"); err != nil {
		return createClassicReply{}, err
	}
	// The number is settled before the subnets are checked, and counted only after,
	// so that the attempts that fail do not change the addresses of the one that works.
	number := alloc.Number(c.config.Seed, b.label(), strconv.Itoa(c.generations[b.label()]))%9e8 + 1e8
	b.hostname = b.name + "-" + strconv.FormatUint(number, 10) + "." + c.region() + ".elb.amazonaws.com"
	if b.internal {
		b.hostname = "internal-" + b.hostname
	}
	nodes, err := c.layOut(&b.balancer, inSubnets(in.Subnets))
	if err != nil {
		return createClassicReply{}, err
	}
	v := nodes[0].subnet.vpc
	if len(in.SecurityGroups) == 0 {
		in.SecurityGroups = one(v.defaultGroup.id)
	}
	if b.groups, err = c.balancerGroups(v, in.SecurityGroups); err != nil {
		return createClassicReply{}, err
	}
	c.generations[b.label()]++
	c.place(&b.balancer, nodes)
	c.classics.put(b)
	return createClassicReply{b.hostname}, nil
}

type listenerDescription struct {
	Listener    classicListener
	PolicyNames []string `xml:"PolicyNames>member"`
}

type backendDescription struct {
	InstancePort int
	PolicyNames  []string `xml:"PolicyNames>member"`
}

type classicDescription struct {
	LoadBalancerName, DNSName, CanonicalHostedZoneNameID string
	Scheme, VPCId, CreatedTime                           string
	HealthCheck                                          classicCheck

	PublicName     string                `xml:"CanonicalHostedZoneName,omitempty"`
	Listeners      []listenerDescription `xml:"ListenerDescriptions>member"`
	Backends       []backendDescription  `xml:"BackendServerDescriptions>member"`
	Policies       []string              `xml:"Policies>OtherPolicies>member"`
	Zones          []string              `xml:"AvailabilityZones>member"`
	Subnets        []string              `xml:"Subnets>member"`
	Instances      []instanceRef         `xml:"Instances>member"`
	SecurityGroups []string              `xml:"SecurityGroups>member"`
	SourceOwner    string                `xml:"SourceSecurityGroup>OwnerAlias"`
	SourceGroup    string                `xml:"SourceSecurityGroup>GroupName"`
}

func (b *classic) describe() classicDescription {
	d := classicDescription{
		LoadBalancerName: b.name, DNSName: b.hostname, CanonicalHostedZoneNameID: "Z35SXDOTRQ7X7K",
		Scheme: b.scheme(), VPCId: b.vpc.id, CreatedTime: b.created, HealthCheck: b.check,
		Listeners: mapSlice(b.listeners, func(l classicListener) listenerDescription {
			return listenerDescription{l, b.listenerPolicies[l.LoadBalancerPort]}
		}),
		Backends: mapSlice(slices.Sorted(maps.Keys(b.backendPolicies)), func(port int) backendDescription {
			return backendDescription{port, b.backendPolicies[port]}
		}),
		Policies: slices.Sorted(maps.Keys(b.policies)),
		Zones:    mapSlice(b.nodes, func(n *iface) string { return n.subnet.zone.Name }),
		Subnets:  b.subnetIDs(), Instances: b.instanceRefs(),
		SecurityGroups: mapSlice(b.groups, idOf), SourceOwner: accountID, SourceGroup: b.groups[0].name,
	}
	if !b.internal {
		d.PublicName = b.hostname
	}
	return d
}

type classicsReply struct {
	Balancers  []classicDescription `xml:"LoadBalancerDescriptions>member"`
	NextMarker string               `xml:",omitempty"`
}

func (c *Cloud) describeClassics(in *struct {
	elbListing
	LoadBalancerNames []string
}) (classicsReply, error) {
	found, err := lookUp(in.LoadBalancerNames, c.findClassic)
	if err != nil {
		return classicsReply{}, err
	}
	if len(found) == 0 {
		found = c.classics.all()
	}
	found, next, err := elbPage(found, in.elbListing)
	return classicsReply{mapSlice(found, (*classic).describe), next}, err
}

// deleteClassic succeeds also when there is no such balancer, as on AWS.
func (c *Cloud) deleteClassic(in *classicRef) (none, error) {
	if b, ok := c.classics.get(in.LoadBalancerName); ok {
		c.place(&b.balancer, nil)
		c.classics.remove(b.id)
	}
	return none{}, nil
}

type classicSubnets struct {
	LoadBalancerName string   `xml:"-"`
	Subnets          []string `xml:"Subnets>member"`
}

func (c *Cloud) attachSubnets(in *classicSubnets) (classicSubnets, error) {
	b, err := c.findClassic(in.LoadBalancerName)
	if err != nil {
		return classicSubnets{}, err
	}
	wanted := slices.Compact(slices.Sorted(slices.Values(append(b.subnetIDs(), in.Subnets...))))
	err = c.moveTo(&b.balancer, inSubnets(wanted))
	return classicSubnets{Subnets: b.subnetIDs()}, err
}

func (c *Cloud) detachSubnets(in *classicSubnets) (classicSubnets, error) {
	b, err := c.findClassic(in.LoadBalancerName)
	if err != nil {
		return classicSubnets{}, err
	}
	kept := slices.DeleteFunc(b.subnetIDs(), func(id string) bool { return slices.Contains(in.Subnets, id) })
	if len(kept) == 0 {
		return classicSubnets{}, misconfigured("Requested configuration change for LoadBalancer %q is invalid because you attempted "+
			"to detach all the subnets for this LoadBalancer and a LoadBalancer cannot be attached to zero subnets in VPC.", b.name)
	}
	return classicSubnets{Subnets: kept}, c.moveTo(&b.balancer, inSubnets(kept))
}

type classicGroups struct {
	LoadBalancerName string   `xml:"-"`
	SecurityGroups   []string `xml:"SecurityGroups>member"`
}

func (c *Cloud) applySecurityGroups(in *classicGroups) (classicGroups, error) {
	b, err := c.findClassic(in.LoadBalancerName)
	if err != nil {
		return classicGroups{}, err
	}
	if len(in.SecurityGroups) == 0 {
		return classicGroups{}, invalid("At least one security group must be specified")
	}
	groups, err := c.balancerGroups(b.vpc, in.SecurityGroups)
	if err == nil {
		b.setGroups(groups)
	}
	return *in, err
}

type classicTagsRequest struct {
	LoadBalancerNames []string
	Tags              []tag
}

func (c *Cloud) taggedClassics(names []string) ([]*resource, error) {
	if err := within("loadBalancerNames", len(names), 1, maxTagged); err != nil {
		return nil, err
	}
	return lookUp(names, func(name string) (*resource, error) { return baseOf(c.findClassic(name)) })
}

func (c *Cloud) addClassicTags(in *classicTagsRequest) (none, error) {
	found, err := c.taggedClassics(in.LoadBalancerNames)
	if err != nil {
		return none{}, err
	}
	return none{}, addTo(found, in.Tags, tags.withELB)
}

func (c *Cloud) removeClassicTags(in *classicTagsRequest) (none, error) {
	found, err := c.taggedClassics(in.LoadBalancerNames)
	for _, r := range found {
		for _, t := range in.Tags {
			delete(r.tags, t.Key)
		}
	}
	return none{}, err
}

type elbTagDescription struct {
	LoadBalancerName string `xml:",omitempty"`
	ResourceArn      string `xml:",omitempty"`
	Tags             []tag  `xml:"Tags>member"`
}

type elbTagsReply struct {
	Descriptions []elbTagDescription `xml:"TagDescriptions>member"`
}

func (c *Cloud) describeClassicTags(in *classicTagsRequest) (elbTagsReply, error) {
	found, err := c.taggedClassics(in.LoadBalancerNames)
	return elbTagsReply{mapSlice(found, func(r *resource) elbTagDescription {
		return elbTagDescription{LoadBalancerName: r.id, Tags: r.tags.list()}
	})}, err
}
