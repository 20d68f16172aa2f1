package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/environment"
)

const clusterTag = "kubernetes.io/cluster/"

func (im *Import) readAccount() error {
	if !im.account.given {
		im.note("The files do not describe the network, so lbsim check assumes the subnets and firewalls that manifests name.")
		return nil
	}
	id, err := im.chooseVPC()
	if err != nil {
		return err
	}
	n := &im.spec.Network
	im.readSubnets(id)
	for _, v := range im.account.Vpcs {
		if v.VpcID != id || n.CIDR.IsValid() {
			continue
		}
		n.CIDR = v.CidrBlock
		for _, more := range v.CidrBlockAssociationSet {
			used := slices.ContainsFunc(n.Subnets, func(s environment.Subnet) bool { return more.CidrBlock.Overlaps(s.CIDR) })
			if used && !slices.Contains(n.Ranges(), more.CidrBlock) {
				n.SecondaryCIDRs = append(n.SecondaryCIDRs, more.CidrBlock)
			}
		}
	}
	im.readGroups(id)
	for _, a := range im.account.Addresses {
		if address := (environment.Address{Name: a.AllocationID, Address: a.PublicIP}); !slices.Contains(n.Addresses, address) {
			n.Addresses = append(n.Addresses, address)
		}
	}
	return nil
}

// chooseVPC narrows the VPCs in the replies to those with subnets, then to those with the nodes, then to those tagged for a cluster.
func (im *Import) chooseVPC() (string, error) {
	all, withSubnets, withNodes, tagged := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, v := range im.account.Vpcs {
		all[v.VpcID] = true
	}
	for _, g := range im.account.SecurityGroups {
		all[g.VpcID] = true
	}
	addresses := im.nodeAddresses()
	for _, s := range im.account.Subnets {
		all[s.VpcID], withSubnets[s.VpcID] = true, true
		withNodes[s.VpcID] = withNodes[s.VpcID] || slices.ContainsFunc(addresses, s.CidrBlock.Contains)
		tagged[s.VpcID] = tagged[s.VpcID] || s.Tags.hasPrefix(clusterTag+im.clusterName()) && len(addresses) > 0
	}
	ids := slices.Sorted(maps.Keys(all))
	if im.VPC != "" && !all[im.VPC] {
		return "", fmt.Errorf("--vpc: the files have no %s; they have %s", im.VPC, strings.Join(ids, ", "))
	}
	for _, test := range []map[string]bool{{im.VPC: true}, withSubnets, withNodes, tagged} {
		if fewer := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !test[id] }); len(fewer) > 0 {
			ids = fewer
		}
	}
	if len(ids) > 1 {
		return "", fmt.Errorf("the files describe several VPCs: choose with --vpc from %s", strings.Join(ids, ", "))
	}
	if len(ids) == 1 && len(addresses) > 0 && withSubnets[ids[0]] && !withNodes[ids[0]] {
		im.note("No node has an address in the subnets of %s. Check that it is the cluster's VPC.", ids[0])
	}
	return cmp.Or(ids...), nil
}

func (im *Import) readSubnets(vpcID string) {
	n, own, addresses := &im.spec.Network, im.cloud.Environment, im.nodeAddresses()
	for _, s := range im.account.Subnets {
		region := own.RegionOf(s.AvailabilityZone)
		switch {
		case s.VpcID != vpcID || slices.ContainsFunc(n.Subnets, func(seen environment.Subnet) bool { return seen.Name == s.SubnetID }):
		case region == "" || !s.CidrBlock.IsValid():
			im.note("%s is left out: lbsim has no Local Zones, and no subnets without IPv4.", s.SubnetID)
		default:
			im.spec.Region = cmp.Or(im.spec.Region, region)
			n.Subnets = append(n.Subnets, environment.Subnet{
				Name: s.SubnetID, Zone: s.AvailabilityZone, CIDR: s.CidrBlock, Public: im.isPublic(s), Tags: s.Tags.read(),
				Nodes: slices.ContainsFunc(addresses, s.CidrBlock.Contains),
			})
		}
	}
	slices.SortFunc(n.Subnets, func(a, b environment.Subnet) int { return a.CIDR.Addr().Compare(b.CIDR.Addr()) })
}

// isPublic follows the subnet's own route table, or else its VPC's main one.
func (im *Import) isPublic(s subnet) bool {
	for _, wanted := range []func(association) bool{
		func(a association) bool { return a.SubnetID == s.SubnetID },
		func(a association) bool { return a.Main },
	} {
		for _, t := range im.account.RouteTables {
			if t.VpcID == s.VpcID && slices.ContainsFunc(t.Associations, wanted) {
				return slices.ContainsFunc(t.Routes, func(r route) bool { return strings.HasPrefix(r.GatewayID, "igw-") })
			}
		}
	}
	im.note("Without the output of aws ec2 describe-route-tables, a subnet is taken to be public " +
		"if it gives out public addresses or has the role elb.")
	return s.MapPublicIPOnLaunch || s.Tags.hasPrefix("kubernetes.io/role/elb")
}
