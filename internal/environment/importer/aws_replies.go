package importer

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// An account holds the replies of EC2's Describe calls, as the AWS CLI prints them, with only the fields that are read.
type account struct {
	Vpcs           []vpc
	Subnets        []subnet
	RouteTables    []routeTable
	SecurityGroups []securityGroup
	Addresses      []struct {
		AllocationID string
		PublicIP     netip.Addr
	}
	Reservations []struct{ Instances []instance }

	given bool
}

type vpc struct {
	VpcID                   string
	CidrBlock               netip.Prefix
	CidrBlockAssociationSet []struct{ CidrBlock netip.Prefix }
}

type subnet struct {
	SubnetID, VpcID, AvailabilityZone string
	CidrBlock                         netip.Prefix
	MapPublicIPOnLaunch               bool
	Tags                              tags
}

type routeTable struct {
	VpcID        string
	Associations []association
	Routes       []route
}

type association struct {
	SubnetID string
	Main     bool
}

type route struct{ GatewayID string }

type securityGroup struct {
	GroupID, GroupName, VpcID string
	IPPermissions             []permission
	Tags                      tags
}

type permission struct {
	IPProtocol       string
	FromPort, ToPort int
	IPRanges         []struct{ CidrIP, Description string }
	UserIDGroupPairs []struct{ GroupID, Description string }
	PrefixListIDs    []struct{ PrefixListID string }
}

type instance struct {
	InstanceID     string
	SecurityGroups []struct{ GroupID string }
}

type tags []struct{ Key, Value string }

// read returns only those that a controller reads.
func (t tags) read() map[string]string {
	kept := map[string]string{}
	for _, tag := range t {
		if tag.Key == "Name" || tag.Key == "KubernetesCluster" || strings.HasPrefix(tag.Key, "kubernetes.io/") {
			kept[tag.Key] = tag.Value
		}
	}
	return kept
}

func (t tags) hasPrefix(prefix string) bool {
	return slices.ContainsFunc(t, func(tag struct{ Key, Value string }) bool { return strings.HasPrefix(tag.Key, prefix) })
}

// TakeReply takes a document that is no Kubernetes object, and reports whether it is the output of the AWS CLI.
func (im *Import) TakeReply(o manifest.Object) bool {
	lists := []string{"Vpcs", "Subnets", "RouteTables", "SecurityGroups", "Addresses", "Reservations"}
	if !slices.ContainsFunc(lists, func(key string) bool { return o.Object[key] != nil }) {
		return false
	}
	var reply account
	data, err := json.Marshal(o.Object)
	if err == nil {
		err = json.Unmarshal(data, &reply)
	}
	if err != nil {
		im.problems = append(im.problems, manifest.Problem{
			File:    o.File,
			Line:    o.Line,
			Message: "this is not as the AWS CLI prints it: " + err.Error(),
			Fix:     "run the aws ec2 describe command again with --output json and no --query",
		})
	}
	if o.Object["NextToken"] != nil {
		im.note("A reply of AWS is only one page of a list. Import the rest too.")
	}
	a := &im.account
	a.Vpcs, a.Subnets, a.RouteTables = append(a.Vpcs, reply.Vpcs...), append(a.Subnets,
		reply.Subnets...), append(a.RouteTables, reply.RouteTables...)
	a.SecurityGroups, a.Addresses = append(a.SecurityGroups, reply.SecurityGroups...), append(a.Addresses, reply.Addresses...)
	a.Reservations, a.given = append(a.Reservations, reply.Reservations...), true
	return true
}
