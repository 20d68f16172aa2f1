package aws

import (
	"cmp"
	"maps"
	"net/netip"
)

type instance struct {
	resource
	// iface stays after termination, though it is no longer in the account.
	iface                 *iface
	image, size, launched string
	terminated            bool
}

func (c *Cloud) findInstance(id string) (*instance, error) {
	return find(&c.instances, kind{"i", "instance", "InvalidInstanceID.NotFound"}, id)
}

// instanceAddress counts up from the subnet's eleventh address, so that the
// addresses of nodes are easy to read and one that has gone is not soon reused.
func (c *Cloud) instanceAddress(s *subnet) netip.Addr {
	a := s.lastInstance
	if !a.IsValid() {
		a = s.cidr.Addr()
		for range 10 {
			a = a.Next()
		}
	}
	for range 1 << (32 - s.cidr.Bits()) {
		if a = a.Next(); !s.cidr.Contains(a) {
			a = s.cidr.Addr()
		}
		if s.usable(a) && !c.addresses.taken(a) {
			s.lastInstance = a
			return a
		}
	}
	return netip.Addr{}
}

func subnetFull(s *subnet) error {
	return refuse("InsufficientFreeAddressesInSubnet",
		"There are not enough free addresses in subnet '%s' to satisfy the requested number of instances.", s.id)
}

func (c *Cloud) newInstance(spec Instance) (*instance, error) {
	s, err := c.findSubnet(spec.Subnet)
	if err != nil {
		return nil, err
	}
	if len(spec.Groups) == 0 {
		spec.Groups = one(s.vpc.defaultGroup.id)
	}
	groups, err := c.interfaceGroups(s.vpc, spec.Groups)
	if err != nil {
		return nil, err
	}
	if !spec.Address.IsValid() {
		if spec.Address = c.instanceAddress(s); !spec.Address.IsValid() {
			return nil, subnetFull(s)
		}
	} else if c.addresses.taken(spec.Address) {
		return nil, refuse("InvalidIPAddress.InUse", "Address %s is in use.", spec.Address)
	}
	id := c.newID("i", s.id, spec.Tags["Name"])
	in := &instance{
		resource: c.newResource(id, maps.Clone(spec.Tags)), image: "ami-00000000000000000", size: "m5.large", launched: timestamp(),
	}
	in.iface = &iface{
		resource: c.newResource("eni"+id[len("i"):], nil),
		subnet:   s, address: spec.Address, pods: spec.Pods.Masked(), groups: groups, instance: in,
	}
	c.addInterface(in.iface)
	c.instances.put(in)
	return in, nil
}

// terminate also takes the instance out of every balancer, as AWS does.
func (c *Cloud) terminate(in *instance) {
	if in.terminated {
		return
	}
	in.terminated = true
	c.removeInterface(in.iface)
	for _, b := range c.classics.all() {
		b.deregister(in.id)
	}
	for _, g := range c.targetGroups.all() {
		for key := range g.targets {
			if key.id == in.id {
				g.deregister(key)
			}
		}
	}
}

type instanceState struct {
	Code int    `xml:"code"`
	Name string `xml:"name"`
}

func (in *instance) state() instanceState {
	if in.terminated {
		return instanceState{48, "terminated"}
	}
	return instanceState{16, "running"}
}

type instanceDescription struct {
	ID         string                 `xml:"instanceId"`
	Image      string                 `xml:"imageId"`
	Type       string                 `xml:"instanceType"`
	Launched   string                 `xml:"launchTime"`
	State      instanceState          `xml:"instanceState"`
	Zone       string                 `xml:"placement>availabilityZone"`
	DNSName    string                 `xml:"privateDnsName"`
	Subnet     string                 `xml:"subnetId,omitempty"`
	VPC        string                 `xml:"vpcId,omitempty"`
	Address    string                 `xml:"privateIpAddress,omitempty"`
	Groups     []groupIdentifier      `xml:"groupSet>item"`
	Interfaces []interfaceDescription `xml:"networkInterfaceSet>item"`
	Tags       []ec2Tag               `xml:"tagSet>item"`
}

func (in *instance) describe() instanceDescription {
	i := in.iface
	d := instanceDescription{
		ID: in.id, Image: in.image, Type: in.size, Launched: in.launched, State: in.state(), Zone: i.subnet.zone.Name, Tags: in.tags.ec2(),
	}
	if !in.terminated {
		d.DNSName, d.Subnet, d.VPC, d.Address = i.dnsName(), i.subnet.id, i.subnet.vpc.id, i.address.String()
		d.Groups, d.Interfaces = identify(i.groups), []interfaceDescription{i.describe()}
	}
	return d
}

type reservation struct {
	ID        string                `xml:"reservationId"`
	Owner     string                `xml:"ownerId"`
	Instances []instanceDescription `xml:"instancesSet>item"`
}

func reservationOf(in *instance) reservation {
	return reservation{"r" + in.id[len("i"):], accountID, []instanceDescription{in.describe()}}
}

// runInstances makes records only: no host on the network answers for them.
func (c *Cloud) runInstances(in *struct {
	ImageId, InstanceType, SubnetId string
	MinCount, MaxCount              int
	SecurityGroupId                 []string
	TagSpecification                []tagSpecification
}) (reservation, error) {
	const most = 1000
	t, badTags := tagsFor("instance", in.TagSpecification)
	s, noSubnet := c.findSubnet(in.SubnetId)
	switch err := firstError(badTags, noSubnet); {
	case err != nil:
		return reservation{}, err
	case in.ImageId == "":
		return reservation{}, missing("ImageId")
	case in.MinCount < 1 || in.MaxCount < in.MinCount:
		return reservation{}, badValue("minCount must be at least 1 and at most maxCount")
	case in.MinCount > most:
		return reservation{}, refuse("InstanceLimitExceeded", "You have requested more instances (%d) than your limit of %d allows.",
			in.MinCount, most)
	case in.MinCount > s.free():
		return reservation{}, subnetFull(s)
	}
	reply := reservation{Owner: accountID}
	for range min(in.MaxCount, s.free(), most) {
		made, err := c.newInstance(Instance{Subnet: s.id, Groups: in.SecurityGroupId, Tags: t})
		if err != nil {
			return reservation{}, err
		}
		made.image, made.size = in.ImageId, cmp.Or(in.InstanceType, made.size)
		reply.ID, reply.Instances = cmp.Or(reply.ID, reservationOf(made).ID), append(reply.Instances, made.describe())
	}
	return reply, nil
}

type instancesRequest struct {
	listing
	InstanceId []string
}

type instancesReply struct {
	Reservations []reservation `xml:"reservationSet>item"`
	Next         string        `xml:"nextToken,omitempty"`
}

func (c *Cloud) describeInstances(in *instancesRequest) (instancesReply, error) {
	running := func(field func(*iface) []string) func(*instance) []string {
		return func(in *instance) []string {
			if in.terminated {
				return nil
			}
			return field(in.iface)
		}
	}
	found, next, err := describe(&c.instances, c.findInstance, in.InstanceId, in.listing, fields[*instance]{
		"owner-id":            ours[*instance],
		"instance-id":         func(in *instance) []string { return one(in.id) },
		"instance-state-name": func(in *instance) []string { return one(in.state().Name) },
		"availability-zone":   func(in *instance) []string { return one(in.iface.subnet.zone.Name) },
		"vpc-id":              running(func(i *iface) []string { return one(i.subnet.vpc.id) }),
		"subnet-id":           running(func(i *iface) []string { return one(i.subnet.id) }),
		"private-dns-name":    running(func(i *iface) []string { return one(i.dnsName()) }),
		"private-ip-address":  running(func(i *iface) []string { return one(i.address.String()) }),
		"instance.group-id":   running(func(i *iface) []string { return mapSlice(i.groups, idOf) }),
	})
	return instancesReply{mapSlice(found, reservationOf), next}, err
}

type topologyReply struct {
	Instances []none `xml:"instanceSet>item"`
}

// describeInstanceTopology lists nothing, as for any instance that is not of an HPC or accelerated type.
func (c *Cloud) describeInstanceTopology(*instancesRequest) (topologyReply, error) {
	return topologyReply{}, nil
}

func (c *Cloud) setInstanceGroups(id string, groups []string) error {
	in, err := c.findInstance(id)
	if err != nil {
		return err
	}
	if in.terminated {
		return refuse("IncorrectInstanceState", "The instance '%s' is not in a state from which it can be modified.", id)
	}
	return c.setInterfaceGroups(in.iface, groups)
}

func (c *Cloud) modifyInstanceAttribute(in *struct {
	InstanceId string
	GroupId    []string
}) (ec2Done, error) {
	return done(c.setInstanceGroups(in.InstanceId, in.GroupId))
}

type stateChange struct {
	ID       string        `xml:"instanceId"`
	Previous instanceState `xml:"previousState"`
	Current  instanceState `xml:"currentState"`
}

type terminationReply struct {
	Instances []stateChange `xml:"instancesSet>item"`
}

func (c *Cloud) terminateInstances(in *struct{ InstanceId []string }) (terminationReply, error) {
	found, err := lookUp(in.InstanceId, c.findInstance)
	return terminationReply{mapSlice(found, func(in *instance) stateChange {
		before := in.state()
		c.terminate(in)
		return stateChange{in.id, before, in.state()}
	})}, err
}
