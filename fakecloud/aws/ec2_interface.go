package aws

import (
	"net/netip"
	"slices"
	"strings"
)

// An iface is an elastic network interface, of an instance or of one zone of a balancer.
type iface struct {
	resource
	subnet          *subnet
	address, public netip.Addr
	// pods is the prefix delegated to it, if any.
	pods   netip.Prefix
	groups []*group

	instance    *instance // nil for a balancer's
	elasticIP   *elasticIP
	description string
	ofNLB       bool
	// addressChosen is true if the client asked for this private address.
	addressChosen bool
}

func (c *Cloud) findInterface(id string) (*iface, error) {
	return find(&c.interfaces, kind{"eni", "networkInterface", "InvalidNetworkInterfaceID.NotFound"}, id)
}

func (c *Cloud) addInterface(i *iface) {
	i.subnet.interfaces++
	c.addresses.assign(hostPrefix(i.address), i)
	if i.pods.IsValid() {
		c.addresses.assign(i.pods, i)
	}
	c.interfaces.put(i)
}

func (c *Cloud) removeInterface(i *iface) {
	i.subnet.interfaces--
	delete(c.addresses.owners, hostPrefix(i.address))
	delete(c.addresses.owners, i.pods)
	if i.elasticIP != nil {
		i.elasticIP.user = nil
	} else {
		delete(c.addresses.public, i.public)
	}
	c.interfaces.remove(i.id)
}

// addresses are those by which the simulated network knows the interface.
func (i *iface) addresses() []netip.Addr {
	if i.public.IsValid() {
		return []netip.Addr{i.address, i.public}
	}
	return []netip.Addr{i.address}
}

func (i *iface) dnsName() string {
	return "ip-" + strings.ReplaceAll(i.address.String(), ".", "-") + ".ec2.internal"
}

type groupIdentifier struct {
	ID   string `xml:"groupId"`
	Name string `xml:"groupName"`
}

func identify(groups []*group) []groupIdentifier {
	return mapSlice(groups, func(g *group) groupIdentifier { return groupIdentifier{g.id, g.name} })
}

type interfaceAttachment struct {
	ID       string `xml:"attachmentId"`
	Instance string `xml:"instanceId,omitempty"`
	Owner    string `xml:"instanceOwnerId"`
	Index    int    `xml:"deviceIndex"`
	Status   string `xml:"status"`
}

type interfaceAssociation struct {
	Address string `xml:"publicIp"`
}

type delegatedPrefix struct {
	Prefix string `xml:"ipv4Prefix"`
}

type interfaceDescription struct {
	ID          string                `xml:"networkInterfaceId"`
	Type        string                `xml:"interfaceType"`
	Description string                `xml:"description"`
	Subnet      string                `xml:"subnetId"`
	VPC         string                `xml:"vpcId"`
	Zone        string                `xml:"availabilityZone"`
	Status      string                `xml:"status"`
	Managed     bool                  `xml:"requesterManaged"`
	Address     string                `xml:"privateIpAddress"`
	Listed      string                `xml:"privateIpAddressesSet>item>privateIpAddress"`
	Primary     bool                  `xml:"privateIpAddressesSet>item>primary"`
	Prefixes    []delegatedPrefix     `xml:"ipv4PrefixSet>item"`
	Groups      []groupIdentifier     `xml:"groupSet>item"`
	Attachment  interfaceAttachment   `xml:"attachment"`
	Association *interfaceAssociation `xml:"association"`
	Tags        []ec2Tag              `xml:"tagSet>item"`
}

func (i *iface) describe() interfaceDescription {
	d := interfaceDescription{
		ID: i.id, Type: "interface", Description: i.description, Subnet: i.subnet.id, VPC: i.subnet.vpc.id, Zone: i.subnet.zone.Name,
		Status: "in-use", Managed: i.instance == nil, Address: i.address.String(), Listed: i.address.String(), Primary: true,
		Groups: identify(i.groups), Tags: i.tags.ec2(),
		Attachment: interfaceAttachment{ID: "eni-attach" + i.id[len("eni"):], Owner: i.owner(), Status: "attached"},
	}
	if i.ofNLB {
		d.Type, d.Attachment.ID = "network_load_balancer", "ela-attach"+i.id[len("eni"):]
	}
	if i.instance != nil {
		d.Attachment.Instance = i.instance.id
	}
	if i.pods.IsValid() {
		d.Prefixes = []delegatedPrefix{{i.pods.String()}}
	}
	if i.public.IsValid() {
		d.Association = &interfaceAssociation{i.public.String()}
	}
	return d
}

type interfacesReply struct {
	Interfaces []interfaceDescription `xml:"networkInterfaceSet>item"`
	Next       string                 `xml:"nextToken,omitempty"`
}

func (c *Cloud) describeNetworkInterfaces(in *struct {
	listing
	NetworkInterfaceId []string
}) (interfacesReply, error) {
	// On EKS a pod's address is a secondary address of its node's interface.
	// Here it lies in a delegated prefix, and the filter finds it all the same.
	asked := map[*iface][]string{}
	for _, f := range in.Filter {
		for _, text := range f.Value {
			if a, err := netip.ParseAddr(text); err == nil {
				owner := c.addresses.owner(a)
				asked[owner] = append(asked[owner], text)
			}
		}
	}
	found, next, err := describe(&c.interfaces, c.findInterface, in.NetworkInterfaceId, in.listing, fields[*iface]{
		"owner-id":                     ours[*iface],
		"network-interface-id":         func(i *iface) []string { return one(i.id) },
		"vpc-id":                       func(i *iface) []string { return one(i.subnet.vpc.id) },
		"subnet-id":                    func(i *iface) []string { return one(i.subnet.id) },
		"availability-zone":            func(i *iface) []string { return one(i.subnet.zone.Name) },
		"description":                  func(i *iface) []string { return one(i.description) },
		"group-id":                     func(i *iface) []string { return mapSlice(i.groups, idOf) },
		"interface-type":               func(i *iface) []string { return one(i.describe().Type) },
		"status":                       func(*iface) []string { return one("in-use") },
		"attachment.attachment-id":     func(i *iface) []string { return one(i.describe().Attachment.ID) },
		"attachment.instance-id":       func(i *iface) []string { return one(i.describe().Attachment.Instance) },
		"attachment.instance-owner-id": func(i *iface) []string { return one(i.owner()) },
		"private-ip-address":           func(i *iface) []string { return one(i.address.String()) },
		"addresses.private-ip-address": func(i *iface) []string { return append(one(i.address.String()), asked[i]...) },
		"ipv6-addresses.ipv6-address":  func(*iface) []string { return nil },
	})
	return interfacesReply{mapSlice(found, (*iface).describe), next}, err
}

func (i *iface) owner() string {
	switch {
	case i.instance != nil:
		return accountID
	case i.ofNLB:
		return "amazon-aws"
	}
	return "amazon-elb"
}

// interfaceGroups finds the security groups for an instance's interface.
func (c *Cloud) interfaceGroups(v *vpc, ids []string) ([]*group, error) {
	groups, err := lookUp(ids, c.findGroup)
	switch {
	case err != nil:
		return nil, err
	case len(groups) == 0:
		return nil, badValue("A network interface must have at least one security group")
	case slices.ContainsFunc(groups, func(g *group) bool { return g.vpc != v }):
		return nil, refuse("InvalidGroup.NotFound", "You have specified two resources that belong to different networks.")
	}
	return groups, c.checkQuota(quotaInterfaceGroups, len(groups), "SecurityGroupsPerInterfaceLimitExceeded", "security groups per interface")
}

// notOurs answers a change to what Elastic Load Balancing manages.
func notOurs() error {
	return refuse("AuthFailure", "You do not have permission to access the specified resource.")
}

func (c *Cloud) setInterfaceGroups(i *iface, ids []string) error {
	if i.instance == nil {
		return notOurs()
	}
	groups, err := c.interfaceGroups(i.subnet.vpc, ids)
	if err == nil {
		i.groups = groups
	}
	return err
}

func (c *Cloud) modifyNetworkInterfaceAttribute(in *struct {
	NetworkInterfaceId string
	SecurityGroupId    []string
}) (ec2Done, error) {
	i, err := c.findInterface(in.NetworkInterfaceId)
	if err != nil {
		return done(err)
	}
	return done(c.setInterfaceGroups(i, in.SecurityGroupId))
}

// OpenTofu tries the next three while it destroys a balancer. Each interface here
// is an instance's first or a balancer's, and goes only with its owner.

func (c *Cloud) detachInterface(in *struct {
	AttachmentId string
	Force        bool
}) (ec2Done, error) {
	i, ok := c.interfaces.first(func(i *iface) bool { return i.describe().Attachment.ID == in.AttachmentId })
	switch {
	case !ok:
		return done(refuse("InvalidAttachmentID.NotFound", "The attachment ID '%s' does not exist", in.AttachmentId))
	case i.instance != nil:
		return done(refuse("OperationNotPermitted", "The network interface at device index 0 cannot be detached."))
	case i.ofNLB:
		return done(refuse("OperationNotPermitted", "You are not allowed to manage 'ela-attach' attachments."))
	}
	return done(notOurs())
}

func (c *Cloud) deleteInterface(in *struct{ NetworkInterfaceId string }) (ec2Done, error) {
	i, err := c.findInterface(in.NetworkInterfaceId)
	if err != nil {
		return done(err)
	}
	return done(refuse("InvalidNetworkInterface.InUse", "Interface: [%s] in use.", i.id))
}

func (c *Cloud) disassociateAddress(in *struct{ AssociationId string }) (ec2Done, error) {
	if _, ok := c.elasticIPs.first(func(e *elasticIP) bool { return e.user != nil && e.describe().Association == in.AssociationId }); !ok {
		return done(noAssociation(in.AssociationId))
	}
	return done(notOurs())
}
