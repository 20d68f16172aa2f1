package gce

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	fake "github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/support/certs"
)

const quoted = `"([^"]*)"`

func steps() []cloud.Step { return append(networkSteps(), resourceSteps()...) }

func networkSteps() []cloud.Step {
	return []cloud.Step{{
		Pattern: `the VPC has a proxy-only subnet ` + quoted,
		Usage:   `the VPC has a proxy-only subnet "CIDR"`,
		Meaning: `Where the proxies of an internal Ingress or a regional Gateway live. It is named "proxy-only"; there is none otherwise.`,
		Example: `the VPC has a proxy-only subnet "10.129.0.0/23"`,
		Run: cloud.On(func(a *account, g []string) error {
			within, err := parseRange(g[0])
			if err != nil {
				return err
			}
			return a.AddProxyOnlySubnet(within)
		}),
	}, {
		Pattern: `the VPC has a subnet ` + quoted + ` at ` + quoted,
		Usage:   `the VPC has a subnet "name" at "CIDR"`,
		Meaning: "A further subnet in the cluster's region.",
		Example: `the VPC has a subnet "frontends" at "10.0.128.0/24"`,
		Run: cloud.On(func(a *account, g []string) error {
			within, err := parseRange(g[1])
			if err != nil {
				return err
			}
			return a.AddSubnet(g[0], within)
		}),
	}, {
		Pattern: `the cluster is in a Shared VPC`,
		Usage:   `the cluster is in a Shared VPC`,
		Meaning: "From now on the controllers may not write firewall rules.",
		Example: `the cluster is in a Shared VPC`,
		Run:     cloud.On(func(a *account, _ []string) error { a.ShareVPC(); return nil }),
	}, {
		Pattern: `the organi[sz]ation policy (forbids|allows) external load balancers`,
		Usage:   `the organisation policy forbids|allows external load balancers`,
		Meaning: "The constraint compute.restrictLoadBalancerCreationForTypes. Load balancers that exist stay.",
		Example: `the organisation policy forbids external load balancers`,
		Run:     cloud.On(func(a *account, g []string) error { a.ForbidExternalBalancers(g[0] == "forbids"); return nil }),
	}, {
		Pattern: `a VPC firewall rule ` + quoted + ` (allows|denies) ` + quoted +
			` to port (\d+) at priority (\d+)(?: on instances tagged ` + quoted + `)?`,
		Usage:   `a VPC firewall rule "name" allows|denies "CIDR" to port N at priority N [on instances tagged "tag"]`,
		Meaning: `TCP and UDP. The lowest priority decides; the controllers' rules have 1000. Nodes are tagged "` + fake.NodeTag + `".`,
		Example: `a VPC firewall rule "block-web" denies "0.0.0.0/0" to port 80 at priority 900`,
		Run: cloud.On(func(a *account, g []string) error {
			priority, err := strconv.ParseUint(g[4], 10, 16)
			if err != nil {
				return fmt.Errorf("priority %s is not from 0 to 65535", g[4])
			}
			tag := g[5]
			if tag == "" {
				tag = fake.NodeTag
			}
			return a.SetFirewall(firewall(g[0], g[1] == "denies", []string{g[2]}, g[3], int64(priority), tag))
		}),
	}}
}

func resourceSteps() []cloud.Step {
	return []cloud.Step{{
		Pattern: `a reserved internal address ` + quoted + ` in subnet ` + quoted,
		Usage:   `a reserved internal address "name" in subnet "name"`,
		Meaning: `The nodes' subnet is "` + fake.Subnetwork + `".`,
		Example: `a reserved internal address "web-vip" in subnet "default"`,
		Run: cloud.On(func(a *account, g []string) error {
			return a.reserve(fake.Address{Name: g[0], Internal: true, Subnetwork: g[1]})
		}),
	}, {
		Pattern: `a reserved shared internal address ` + quoted + `(?: at ` + quoted + `)?`,
		Usage:   `a reserved shared internal address "name" [at "IP"]`,
		Meaning: "Its purpose is SHARED_LOADBALANCER_VIP, so several forwarding rules may use it.",
		Example: `a reserved shared internal address "web-vip"`,
		Run: cloud.On(func(a *account, g []string) error {
			return a.reserveAt(fake.Address{Name: g[0], Internal: true, Shared: true}, g[1])
		}),
	}, {
		Pattern: `a reserved Standard tier address ` + quoted + `(?: at ` + quoted + `)?`,
		Usage:   `a reserved Standard tier address "name" [at "IP"]`,
		Meaning: "A regional external address. Others are in the Premium tier.",
		Example: `a reserved Standard tier address "web-ip" at "198.18.0.10"`,
		Run: cloud.On(func(a *account, g []string) error {
			return a.reserveAt(fake.Address{Name: g[0], StandardTier: true}, g[1])
		}),
	}, {
		Pattern: `the address ` + quoted + ` is released`,
		Usage:   `the address "name" is released`,
		Meaning: "Deletes a reserved address. A forwarding rule that has it keeps it as an ephemeral one.",
		Example: `the address "web-vip" is released`,
		Run: cloud.On(func(a *account, g []string) error {
			address, _ := a.AddressNamed(g[0])
			return a.Delete(scopeOf(address.Global), "addresses", g[0])
		}),
	}, {
		Pattern: `the cloud certificate ` + quoted + ` exists only (globally|regionally)`,
		Usage:   `the cloud certificate "name" exists only globally|regionally`,
		Meaning: "Deletes the other copy. An external Ingress needs a global certificate, an internal one a regional.",
		Example: `the cloud certificate "web-cert" exists only globally`,
		Run: cloud.On(func(a *account, g []string) error {
			return a.Delete(scopeOf(g[1] != "globally"), "sslCertificates", g[0])
		}),
	}, {
		Pattern: `someone sets the certificate of every HTTPS proxy to ` + quoted,
		Usage:   `someone sets the certificate of every HTTPS proxy to "name"`,
		Meaning: "Drift behind the controller's back, as with gcloud compute target-https-proxies update.",
		Example: `someone sets the certificate of every HTTPS proxy to "other-cert"`,
		Run:     cloud.On(func(a *account, g []string) error { return a.SetProxyCertificates(g[0]) }),
	}, {
		Pattern: `a certificate map ` + quoted + ` for ` + quoted,
		Usage:   `a certificate map "name" for "host, host"`,
		Meaning: "One of Certificate Manager's, for a Gateway's annotation networking.gke.io/certmap to name.",
		Example: `a certificate map "shop" for "shop.example.com"`,
		Run: cloud.On(func(a *account, g []string) error {
			cert, err := certs.New(strings.Split(strings.ReplaceAll(g[1], " ", ""), ",")...)
			if err != nil {
				return err
			}
			return a.AddCertificateMap(g[0], cert)
		}),
	}, {
		Pattern: `an SSL policy ` + quoted,
		Usage:   `an SSL policy "name"`,
		Meaning: "For a FrontendConfig or a GCPGatewayPolicy to name. It does not change handshakes.",
		Example: `an SSL policy "modern"`,
		Run:     cloud.On(func(a *account, g []string) error { return a.AddSSLPolicy(g[0]) }),
	}, {
		Pattern: `a Cloud Armor policy ` + quoted,
		Usage:   `a Cloud Armor policy "name"`,
		Meaning: "For a BackendConfig or a GCPBackendPolicy to name. It filters nothing.",
		Example: `a Cloud Armor policy "edge"`,
		Run:     cloud.On(func(a *account, g []string) error { return a.AddSecurityPolicy(g[0]) }),
	}}
}

// reserveAt reserves the address at ip, or anywhere if ip is empty.
func (a *account) reserveAt(address fake.Address, ip string) error {
	var err error
	if address.IP, err = netip.ParseAddr(ip); err != nil && ip != "" {
		return fmt.Errorf("%q is not an IP address", ip)
	}
	return a.reserve(address)
}

func parseRange(s string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(s)
	if err != nil {
		return prefix, fmt.Errorf(`%q is not a range such as "10.129.0.0/23"`, s)
	}
	return prefix, nil
}
