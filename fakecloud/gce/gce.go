// Package gce is a fake of the parts of Google's Compute Engine API that load
// balancers are made of. It holds one project with one network in one region,
// serves the same resources under /compute/v1, /compute/beta and
// /compute/alpha, and puts what they describe on a simulated network.
package gce

import (
	"cmp"
	"net/netip"
	"strings"
	"sync"

	"github.com/lbsim/lbsim/fakecloud"
)

// What the project holds from the start.
const (
	Project    = "lbsim-project"
	Region     = "us-central1"
	Network    = "default"
	Subnetwork = "default"
	// NodeTag is the network tag of every instance.
	NodeTag = "lbsim-node"
)

// Zones returns the zones of the default region.
func Zones() []string {
	return []string{Region + "-a", Region + "-b", Region + "-c", Region + "-f"}
}

// ClientRange is a subnet of the network in which the cloud allocates nothing.
func ClientRange() netip.Prefix { return netip.MustParsePrefix("10.0.200.0/24") }

// RemoteClientRange is where the network's hosts in other regions are.
func RemoteClientRange() netip.Prefix { return netip.MustParsePrefix("10.132.0.0/20") }

// FrontEndRanges returns where Google's front ends, and the health checks of proxies, come from.
func FrontEndRanges() []string { return []string{"35.191.0.0/16", "130.211.0.0/22"} }

// ProbeRanges returns every range that health checks come from, those of pass-through balancers too.
func ProbeRanges() []string { return append(FrontEndRanges(), "209.85.152.0/22", "209.85.204.0/22") }

// A Cloud is one project. It serves the API over HTTP and is safe for concurrent use.
type Cloud struct {
	config fakecloud.Config
	site   Site
	kinds  map[string]*kind

	mu      sync.Mutex
	objects map[string]map[ref]*object // by collection
	users   map[ref]map[ref]bool       // the resources that refer to each
	// lives counts the resources that have had each name, so that a new one gets
	// a new identifier and address.
	lives        map[ref]int
	made         int
	operations   operations
	quotas       map[string]int
	hosts        map[netip.Addr]bool // instances' addresses
	lastHost     netip.Addr
	sharedVPC    bool
	internalOnly bool
}

// New returns a project with a network, a subnet for nodes whose secondary
// range is pods, and a firewall rule by which nodes and pods reach each other.
func New(config fakecloud.Config, pods netip.Prefix) (*Cloud, error) {
	c, err := NewAt(config, Site{
		NodeSubnet: Subnetwork, Nodes: netip.MustParsePrefix("10.0.0.0/17"), Pods: pods,
		Clients: ClientRange(), RemoteClients: RemoteClientRange(),
	})
	if err != nil {
		return nil, err
	}
	return c, c.AddSubnet("clients", ClientRange())
}

// A Site is where a project's cluster is.
type Site struct {
	// Zones are those of the region. None means those that end as the default region's do.
	Zones []string
	// NodeSubnet names the subnet of the instances. Nodes is its range, and Pods, if valid, its secondary range.
	NodeSubnet  string
	Nodes, Pods netip.Prefix
	// Clients is a range from which the cloud picks no address for the node subnet.
	// RemoteClients is where the network's hosts in other regions are.
	Clients, RemoteClients netip.Prefix
}

// NewAt is [New] for a network whose only subnet is that of the site.
func NewAt(config fakecloud.Config, site Site) (*Cloud, error) {
	config.Region = cmp.Or(config.Region, Region)
	if len(site.Zones) == 0 {
		for _, zone := range Zones() {
			site.Zones = append(site.Zones, config.Region+strings.TrimPrefix(zone, Region))
		}
	}
	c := &Cloud{
		config:     config,
		site:       site,
		kinds:      kinds(),
		objects:    map[string]map[ref]*object{},
		users:      map[ref]map[ref]bool{},
		lives:      map[ref]int{},
		operations: operations{byRef: map[ref]*operation{}, count: map[ref]int{}},
		quotas:     DefaultQuotas(),
		hosts:      map[netip.Addr]bool{},
		lastHost:   site.Nodes.Addr().Next(), // the gateway
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.addNetwork(); err != nil {
		return nil, err
	}
	return c, nil
}
