// Package aws joins the fake AWS account to the AWS provider.
package aws

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"sync"

	"github.com/lbsim/lbsim/fakecloud"
	fake "github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/internal/cloud"
)

const (
	region     = fake.Region
	clusterID  = "lbsim"
	clusterTag = clusterTagPrefix + clusterID

	clusterTagPrefix = "kubernetes.io/cluster/"
	nodeGroupName    = "nodes"
)

// An account is an AWS account that holds one cluster.
type account struct {
	cloud.AddressBook
	config cloud.Config
	fake   *fake.Cloud
	vpc    string
	// firstSubnet is the one that the controller takes for its own.
	firstSubnet string
	nodeGroup   string

	mu sync.Mutex
	// nodeSubnets holds the ID of the nodes' subnet in each zone in use.
	nodeSubnets []string
	// These map the names that scenarios use to what they stand for.
	subnets, groups, instances map[string]string
	// everyInstanceIn says which groups later instances join or stay out of, by ID.
	everyInstanceIn map[string]bool
}

func newAccount(config cloud.Config) (*account, error) {
	if config.Zones > fake.Zones {
		return nil, tooManyZones()
	}
	a := &account{
		config: config, fake: fake.New(config.Config),
		subnets: map[string]string{}, groups: map[string]string{}, instances: map[string]string{},
		everyInstanceIn: map[string]bool{},
	}
	var pods []netip.Prefix
	if config.Pods.IsValid() {
		pods = append(pods, config.Pods)
	}
	var err error
	if a.vpc, err = a.fake.AddVPC(a.Layout().Private, pods...); err != nil {
		return nil, err
	}
	if err := a.addGroup(nodeGroupName, map[string]string{clusterTag: "owned"}); err != nil {
		return nil, err
	}
	a.nodeGroup = a.groups[nodeGroupName]
	a.everyInstanceIn[a.nodeGroup] = true
	if err := a.fake.Admit(a.nodeGroup, fake.Ingress{Group: a.nodeGroup}); err != nil {
		return nil, err
	}
	for _, p := range pods {
		if err := a.admit(nodeGroupName, p, 0); err != nil {
			return nil, err
		}
	}
	for range max(config.Zones, 1) {
		if err := a.openZone(); err != nil {
			return nil, err
		}
	}
	a.firstSubnet = a.nodeSubnets[0]
	return a, nil
}

func tooManyZones() error { return fmt.Errorf("%s has only %d zones", region, fake.Zones) }

func zoneName(i int) string { return fake.ZoneName(i) }

func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.fake.ServeHTTP(w, r) }

func (a *account) Balancer(address string) (fakecloud.Balancer, bool) {
	return a.fake.Balancer(address)
}

func (a *account) Created() []fakecloud.Resource { return a.fake.Created() }

func (a *account) Pending() []string { return a.fake.Pending() }

// chosenID lets a scenario name a resource by the identifier that its manifests use.
func chosenID(prefix, name string) string {
	if strings.HasPrefix(name, prefix+"-") {
		return name
	}
	return ""
}
