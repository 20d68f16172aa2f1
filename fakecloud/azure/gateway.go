package azure

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/sim"
)

// A gateway is an Application Gateway of the v2 SKU, in the schema of "Application Gateways - Create Or Update".
type gateway struct {
	provisioning
	SKU struct {
		Name     string `json:"name"`
		Tier     string `json:"tier"`
		Capacity int    `json:"capacity,omitempty"`
	} `json:"sku"`
	OperationalState string `json:"operationalState,omitempty"`
	HTTP2            bool   `json:"enableHttp2"`

	Subnets      []child[gatewaySubnet]      `json:"gatewayIPConfigurations"`
	Frontends    []child[frontend]           `json:"frontendIPConfigurations"`
	Ports        []child[gatewayPort]        `json:"frontendPorts"`
	Certificates []child[gatewayCertificate] `json:"sslCertificates"`
	Roots        []child[gatewayRoot]        `json:"trustedRootCertificates"`
	Listeners    []child[gatewayListener]    `json:"httpListeners"`
	Rules        []child[gatewayRule]        `json:"requestRoutingRules"`
	PathMaps     []child[pathMap]            `json:"urlPathMaps"`
	Redirects    []child[gatewayRedirect]    `json:"redirectConfigurations"`
	Pools        []child[gatewayPool]        `json:"backendAddressPools"`
	Settings     []child[backendSettings]    `json:"backendHttpSettingsCollection"`
	Probes       []child[gatewayProbe]       `json:"probes"`

	// instances are where it connects to targets from.
	instances [2]placement
	// known holds the backends that it had before the latest write.
	known map[gatewayBackend]bool
}

type gatewaySubnet struct {
	provisioning
	Subnet *reference `json:"subnet"`
}

type gatewayPort struct {
	provisioning
	Port int `json:"port"`
}

type gatewayCertificate struct {
	provisioning
	// Data, a PFX file, and Password are never shown again.
	Data     []byte `json:"data,omitempty"`
	Password string `json:"password,omitempty"`

	parsed *tls.Certificate
}

type gatewayRoot struct {
	provisioning
	Data string `json:"data,omitempty"`
}

type gatewayListener struct {
	provisioning
	Frontend    *reference `json:"frontendIPConfiguration"`
	Port        *reference `json:"frontendPort"`
	Protocol    string     `json:"protocol"`
	Host        string     `json:"hostName,omitempty"`
	Hosts       []string   `json:"hostNames"`
	Certificate *reference `json:"sslCertificate,omitempty"`
}

// A destination is a redirect, or a pool with the settings by which it is reached.
type destination struct {
	Pool     *reference `json:"backendAddressPool,omitempty"`
	Settings *reference `json:"backendHttpSettings,omitempty"`
	Redirect *reference `json:"redirectConfiguration,omitempty"`
}

type gatewayRule struct {
	provisioning
	destination
	Type     string     `json:"ruleType"`
	Priority *int       `json:"priority,omitempty"`
	Listener *reference `json:"httpListener"`
	PathMap  *reference `json:"urlPathMap,omitempty"`
}

type pathMap struct {
	provisioning
	Pool     *reference        `json:"defaultBackendAddressPool,omitempty"`
	Settings *reference        `json:"defaultBackendHttpSettings,omitempty"`
	Redirect *reference        `json:"defaultRedirectConfiguration,omitempty"`
	Rules    []child[pathRule] `json:"pathRules"`
}

func (m pathMap) fallback() destination { return destination{m.Pool, m.Settings, m.Redirect} }

type pathRule struct {
	provisioning
	destination
	Paths []string `json:"paths"`
}

type gatewayRedirect struct {
	provisioning
	Type     string     `json:"redirectType"`
	Listener *reference `json:"targetListener,omitempty"`
	URL      string     `json:"targetUrl,omitempty"`
	Path     bool       `json:"includePath"`
	Query    bool       `json:"includeQueryString"`
}

type gatewayPool struct {
	provisioning
	Addresses []gatewayAddress `json:"backendAddresses"`
}

type gatewayAddress struct {
	Address string `json:"ipAddress,omitempty"`
	Name    string `json:"fqdn,omitempty"`
}

type backendSettings struct {
	provisioning
	Port     int         `json:"port"`
	Protocol string      `json:"protocol"`
	Affinity string      `json:"cookieBasedAffinity"`
	Cookie   string      `json:"affinityCookieName,omitempty"`
	Timeout  *int        `json:"requestTimeout,omitempty"`
	Host     string      `json:"hostName,omitempty"`
	Path     string      `json:"path,omitempty"`
	Probe    *reference  `json:"probe,omitempty"`
	Roots    []reference `json:"trustedRootCertificates,omitempty"`
	Draining *struct {
		Enabled bool `json:"enabled"`
		Seconds int  `json:"drainTimeoutInSec"`
	} `json:"connectionDraining,omitempty"`
}

type gatewayProbe struct {
	provisioning
	Protocol  string `json:"protocol"`
	Host      string `json:"host,omitempty"`
	Path      string `json:"path"`
	Port      *int   `json:"port,omitempty"`
	Interval  int    `json:"interval"`
	Timeout   int    `json:"timeout"`
	Threshold int    `json:"unhealthyThreshold"`
	Match     struct {
		Body     string   `json:"body,omitempty"`
		Statuses []string `json:"statusCodes,omitempty"`
	} `json:"match"`

	statuses []sim.StatusRange
}

func refusalOf[T any](_ T, err *refusal) *refusal { return err }

func (c *Cloud) admitGateway(r, old *resource[gateway]) *refusal {
	g := &r.Properties
	var before gateway
	if old != nil {
		before = old.Properties
	}
	if err := first(
		need("sku.name", &g.SKU.Name, "Standard_v2", "WAF_v2"), need("sku.tier", &g.SKU.Tier, "Standard_v2", "WAF_v2"),
		refusalOf(adopt(r, "gatewayIPConfigurations", g.Subnets)), refusalOf(adopt(r, "frontendIPConfigurations", g.Frontends)),
		refusalOf(adopt(r, "frontendPorts", g.Ports)), refusalOf(adopt(r, "sslCertificates", g.Certificates)),
		refusalOf(adopt(r, "trustedRootCertificates", g.Roots)), refusalOf(adopt(r, "httpListeners", g.Listeners)),
		refusalOf(adopt(r, "requestRoutingRules", g.Rules)), refusalOf(adopt(r, "urlPathMaps", g.PathMaps)),
		refusalOf(adopt(r, "redirectConfigurations", g.Redirects)), refusalOf(adopt(r, "backendAddressPools", g.Pools)),
		refusalOf(adopt(r, "backendHttpSettingsCollection", g.Settings)), refusalOf(adopt(r, "probes", g.Probes)),
	); err != nil {
		return err
	}
	// Each of these may follow the references that those before it have checked.
	for _, admit := range []func() *refusal{
		func() *refusal { return c.placeGateway(r, before) },
		func() *refusal { return g.admitCertificates(before) },
		g.admitSize, g.admitProbes, g.admitBackends, g.admitListeners, g.admitPathMaps, g.admitRules,
	} {
		if err := admit(); err != nil {
			return err
		}
	}
	g.OperationalState, g.known = "Running", map[gatewayBackend]bool{}
	for _, rule := range before.Rules {
		for _, b := range before.backendsOf(rule.Properties) {
			g.known[b] = true
		}
	}
	return nil
}

// placeGateway follows "Application Gateway infrastructure configuration".
func (c *Cloud) placeGateway(r *resource[gateway], before gateway) *refusal {
	g := &r.Properties
	if len(g.Subnets) != 1 || g.Subnets[0].Properties.Subnet == nil {
		return invalid("InvalidRequestFormat", "Application Gateway %s must have one gatewayIPConfiguration, with a subnet.", r.ID)
	}
	in := g.Subnets[0].Properties.Subnet
	s := c.findSubnet(in.ID)
	if s == nil {
		return badReference(in.ID, r.ID)
	}
	for at, user := range c.private {
		if _, inside := s.Properties.rangeOf(at.address); inside && at.network == keyOf(parentOf(s.ID)) && !strings.Contains(user, typeGateway) {
			return invalid("ApplicationGatewaySubnetCannotHaveOtherResources",
				"Subnet %s cannot be used for application gateway %s since it has other resources deployed.", s.ID, r.ID)
		}
	}
	if guard := c.firewalls.items[s.Properties.Firewall.key()]; guard != nil && !admitsGatewayManager(guard.Properties) {
		return invalid("ApplicationGatewaySubnetInboundTrafficBlockedByNetworkSecurityGroup",
			"Network security group %s blocks incoming internet traffic on ports 65200 - 65535 to subnet %s, "+
				"associated with Application Gateway %s.",
			guard.ID, s.ID, r.ID)
	}
	claimed := map[privateAddress]string{}
	if err := c.admitGatewayFrontends(r, claimed); err != nil {
		return err
	}
	for i := range g.instances {
		g.instances[i] = placement{Subnet: in}
		if err := c.place(instanceID(r, i), &g.instances[i], before.instances[i], claimed); err != nil {
			return err
		}
	}
	return nil
}

func instanceID(r *resource[gateway], i int) string { return fmt.Sprintf("%s/instances/%d", r.ID, i) }

func (c *Cloud) admitGatewayFrontends(r *resource[gateway], claimed map[privateAddress]string) *refusal {
	g, has := &r.Properties, map[bool]bool{}
	for i := range g.Frontends {
		f := &g.Frontends[i]
		p := &f.Properties
		public := p.PublicIP != nil
		var err *refusal
		switch {
		case public == (p.Subnet != nil) || has[public]:
			err = invalid("ApplicationGatewayFrontendIpConfigurationIsInvalid",
				"Application Gateway %s may have one frontend with a public IP address and one with a subnet.", r.ID)
		case public:
			p.placement = placement{Allocation: "Dynamic"}
			err = c.admitPublicFrontend(r.ID, "Standard", f, map[string]string{})
		case p.Subnet.key() != g.Subnets[0].Properties.Subnet.key() || !strings.EqualFold(p.Allocation, "Static"):
			err = invalid("ApplicationGatewayFrontendIpConfigurationIsInvalid",
				"Frontend %s must have a static address in the gateway's subnet.", f.ID)
		default:
			err = c.place(f.ID, &p.placement, placement{}, claimed)
		}
		if has[public] = true; err != nil {
			return err
		}
	}
	return nil
}

// managerPorts are those on which Azure manages a v2 gateway.
func managerPorts() sim.PortRange { return sim.PortRange{From: 65200, To: 65535} }

func admitsGatewayManager(g securityGroup) bool {
	rules := slices.Clone(g.Rules)
	slices.SortFunc(rules, func(a, b child[securityRule]) int { return a.Properties.Priority - b.Properties.Priority })
	needed := managerPorts()
	for _, r := range rules {
		p := r.Properties
		from := p.Source == "*" || strings.EqualFold(p.Source, tagGatewayManager) || strings.EqualFold(p.Source, tagInternet)
		if !from || p.Direction != inbound || p.Protocol != "*" && p.Protocol != "Tcp" {
			continue
		}
		some := slices.ContainsFunc(p.to.ports, func(r sim.PortRange) bool { return r.To >= needed.From })
		all := slices.ContainsFunc(p.to.ports, func(r sim.PortRange) bool { return r.Contains(needed.From) && r.Contains(needed.To) })
		if len(p.to.ports) == 0 || all || some && p.Access == deny {
			return p.Access == allow
		}
	}
	return false
}

func (c *Cloud) indexGateway(r *resource[gateway], add bool) {
	for _, f := range r.Properties.Frontends {
		c.indexFrontend(f, add)
	}
	for i, p := range r.Properties.instances {
		enter(c.private, p.at, instanceID(r, i), add)
	}
}

func renderGateway(r *resource[gateway]) {
	g := &r.Properties
	g.Subnets, g.Frontends, g.Ports = stamped(r, g.Subnets), stamped(r, g.Frontends), stamped(r, g.Ports)
	g.Certificates, g.Roots, g.Listeners = stamped(r, g.Certificates), stamped(r, g.Roots), stamped(r, g.Listeners)
	g.Rules, g.PathMaps, g.Redirects = stamped(r, g.Rules), stamped(r, g.PathMaps), stamped(r, g.Redirects)
	g.Pools, g.Settings, g.Probes = stamped(r, g.Pools), stamped(r, g.Settings), stamped(r, g.Probes)
}
