package linode

import (
	"fmt"
	"net/netip"

	"github.com/lbsim/lbsim/fakecloud/internal/alloc"
	"github.com/lbsim/lbsim/fakecloud/linode/internal/wire"
)

// InstanceType is the plan of every instance.
const InstanceType = "g6-standard-2"

// An Instance is a Linode.
type Instance struct {
	ID    int
	Label string
	// Private is its address on the simulated network. Public and IPv6 are only shown by the API.
	Private, Public, IPv6 netip.Addr
	HostUUID              string
}

type instance struct {
	Instance
	stamps wire.Stamps
}

// AddInstance starts an instance. Its private address is chosen for it, from
// the lower half of [PrivateNetwork], unless private is valid.
func (c *Cloud) AddInstance(label string, private netip.Addr) (Instance, error) {
	made := &instance{stamps: wire.NewStamps()}
	err := c.change(func() error {
		if c.byLabel[label] != nil {
			return fmt.Errorf("there is already an instance %q", label)
		}
		if !private.IsValid() {
			taken := func(a netip.Addr) bool { return c.byAddress[a] != nil }
			private, _ = alloc.Address(c.config.Seed, netip.PrefixFrom(PrivateNetwork().Addr(), 18), taken, "instance", label)
		}
		if !private.IsValid() || c.byAddress[private] != nil {
			return fmt.Errorf("no private address is free for instance %q", label)
		}
		public, err := c.newPublicAddress("instance", label)
		if err != nil {
			return err
		}
		id := c.newID("instance", label)
		made.Instance = Instance{id, label, private, public, ipv6For(id), alloc.Hex(c.config.Seed, 40, "host", label)}
		c.instances[id], c.byLabel[label], c.byAddress[private], c.byAddress[made.IPv6] = made, made, made, made
		if f := c.firewalls[c.instanceFirewall]; f != nil {
			c.attach(f, entity{entityInstance, id})
		}
		return nil
	})
	return made.Instance, err
}

// RemoveInstance ends an instance, if there is one. Backends that name its address stay in their configs.
func (c *Cloud) RemoveInstance(label string) {
	_ = c.change(func() error {
		if gone := c.byLabel[label]; gone != nil {
			delete(c.instances, gone.ID)
			delete(c.byLabel, label)
			delete(c.byAddress, gone.Private)
			delete(c.byAddress, gone.IPv6)
			c.detachEverywhere(entity{entityInstance, gone.ID})
		}
		return nil
	})
}

type instanceReply struct {
	ID    int    `json:"id"`
	Label string `json:"label"`
	wire.Stamps
	Region              string       `json:"region"`
	Type                string       `json:"type"`
	Status              string       `json:"status"`
	IPv4                []netip.Addr `json:"ipv4"`
	IPv6                netip.Prefix `json:"ipv6"`
	HostUUID            string       `json:"host_uuid"`
	Tags                []string     `json:"tags"`
	InterfaceGeneration string       `json:"interface_generation"`
}

func (c *Cloud) showInstance(i *instance) instanceReply {
	return instanceReply{
		ID: i.ID, Label: i.Label, Stamps: i.stamps, Region: c.config.Region, Type: InstanceType, Status: "running",
		IPv4: []netip.Addr{i.Public, i.Private}, IPv6: netip.PrefixFrom(i.IPv6, 128),
		HostUUID: i.HostUUID, Tags: []string{}, InterfaceGeneration: "legacy_config",
	}
}

func (c *Cloud) instanceFields(i *instance) map[string][]string {
	i = orZero(i)
	return map[string][]string{
		"id": number(i.ID), "label": {i.Label}, "region": {c.config.Region}, "tags": nil, "ipv4": {i.Public.String(), i.Private.String()},
	}
}

func (c *Cloud) listInstances(r request) (any, error) {
	return wire.List(r.Request, sortedValues(c.instances), c.instanceFields, c.showInstance)
}

func (c *Cloud) getInstance(r request) (any, error) {
	i, err := lookUp(c.instances, r.ids[0])
	if err != nil {
		return nil, err
	}
	return c.showInstance(i), nil
}

func (c *Cloud) getInstanceAddresses(r request) (any, error) {
	i, err := lookUp(c.instances, r.ids[0])
	if err != nil {
		return nil, err
	}
	var reply struct {
		IPv4 struct {
			Public  []addressReply `json:"public"`
			Private []addressReply `json:"private"`
		} `json:"ipv4"`
		IPv6 struct {
			SLAAC addressReply `json:"slaac"`
		} `json:"ipv6"`
	}
	reply.IPv4.Public = []addressReply{
		{Address: i.Public, Prefix: 24, Type: "ipv4", Public: true, Region: c.config.Region, InstanceID: &i.ID},
	}
	reply.IPv4.Private = []addressReply{{Address: i.Private, Prefix: 17, Type: "ipv4", Region: c.config.Region, InstanceID: &i.ID}}
	reply.IPv6.SLAAC = addressReply{Address: i.IPv6, Prefix: 64, Type: "ipv6", Public: true, Region: c.config.Region, InstanceID: &i.ID}
	return reply, nil
}

func (c *Cloud) listInstanceFirewalls(r request) (any, error) {
	i, err := lookUp(c.instances, r.ids[0])
	if err != nil {
		return nil, err
	}
	return wire.List(r.Request, c.firewallsOf(entity{entityInstance, i.ID}), firewallFields, c.showFirewall)
}
