package azure

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/azure/settings/agic"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/support/certs"
	ccm "github.com/lbsim/lbsim/provider/azure"
)

// The names of the Application Gateway, of its subnet where the Environment has none, and of the security group that a step gives that.
const (
	gatewayName     = "appgw"
	gatewaySubnet   = "appgw"
	gatewayFirewall = "appgw-nsg"
)

// A gateway is the account's Application Gateway. It is made when it is first needed, so that other accounts keep their addresses.
type gateway struct {
	mu sync.Mutex
	// subnet is empty until it has been made.
	subnet string
	// classes are those of the latest survey.
	classes atomic.Pointer[[]*networkingv1.IngressClass]
}

func (a *account) agic() environment.AGIC { return *a.config.Environment.Controllers.AGIC }

func (a *account) statedAGIC() environment.AGIC {
	return *cmp.Or(a.config.Stated.Controllers.AGIC, &environment.AGIC{})
}

func (a *account) flags() agic.Flags {
	c := a.statedAGIC()
	return agic.Flags{
		Controller: c.IngressClass, Class: c.ClassName, Default: environment.On(c.DefaultClass), Private: environment.On(c.UsePrivateIP),
	}
}

// gatewayConfig is nil if the controller is not installed.
func (a *account) gatewayConfig() *ccm.GatewayConfig {
	if !environment.On(a.agic().Installed) {
		return nil
	}
	f := a.flags()
	return &ccm.GatewayConfig{
		Gateway:      func() (string, error) { return gatewayName, a.makeGateway() },
		IngressClass: f.Controller, ClassName: f.Class, DefaultClass: f.Default, UsePrivateIP: f.Private,
	}
}

func (a *account) makeGateway() error {
	a.gateway.mu.Lock()
	defer a.gateway.mu.Unlock()
	if a.gateway.subnet != "" {
		return nil
	}
	subnet, err := a.chooseGatewaySubnet()
	if err != nil {
		return err
	}
	if err := a.AddGateway(gatewayName, subnet); err != nil {
		return err
	}
	a.gateway.subnet = subnet
	if stated := a.statedAGIC(); environment.On(cmp.Or(stated.PrivateFrontend, stated.UsePrivateIP)) {
		return a.AddGatewayPrivateFrontend(gatewayName, netip.Addr{})
	}
	return nil
}

var gatewayLike = regexp.MustCompile(`(?i)gw|gateway|ingress|agic`)

func (a *account) chooseGatewaySubnet() (string, error) {
	if name := a.statedAGIC().Subnet; name != "" || a.Subnet(gatewaySubnet) != nil {
		return cmp.Or(name, gatewaySubnet), nil
	}
	if others := a.network.Others; len(others) > 0 {
		return others[max(slices.IndexFunc(others, func(s environment.Subnet) bool { return gatewayLike.MatchString(s.Name) }), 0)].Name, nil
	}
	// Services' made-up subnets take the spare ranges from the front.
	for _, spare := range slices.Backward(slices.Collect(a.network.Spare())) {
		if a.ExtendSubnet(gatewaySubnet, spare) == nil {
			return gatewaySubnet, nil
		}
	}
	return "", errors.New("the virtual network has no subnet for an Application Gateway, which needs one to itself")
}

// gatewayRanges returns those of its subnet, or nil until it has been made.
func (a *account) gatewayRanges() []netip.Prefix {
	a.gateway.mu.Lock()
	defer a.gateway.mu.Unlock()
	if a.gateway.subnet == "" {
		return nil
	}
	return a.Subnet(a.gateway.subnet)
}

func onGateway(run func(a *account, groups []string) error) func(cloud.Cloud, []string) error {
	return cloud.On(func(a *account, groups []string) error {
		if err := a.makeGateway(); err != nil {
			return err
		}
		return run(a, groups)
	})
}

func gatewaySteps() []cloud.Step {
	return []cloud.Step{{
		Pattern: `the Application Gateway has a private frontend(?: at "([^"]+)")?`,
		Usage:   `the Application Gateway has a private frontend [at "ADDRESS"]`,
		Meaning: "Beside its public one, for the annotation " + agic.PrivateAddress.Short(),
		Example: `the Application Gateway has a private frontend`,
		Run: onGateway(func(a *account, g []string) error {
			address, err := netip.ParseAddr(g[0])
			if g[0] != "" && err != nil {
				return fmt.Errorf("%q is not an IP address", g[0])
			}
			return a.AddGatewayPrivateFrontend(gatewayName, address)
		}),
	}, {
		Pattern: `the Application Gateway has a certificate "([^"]+)" for "([^"]+)"`,
		Usage:   `the Application Gateway has a certificate "name" for "host, host"`,
		Meaning: "For the annotation " + agic.Certificate.Short(),
		Example: `the Application Gateway has a certificate "shop" for "shop.example.com"`,
		Run: onGateway(func(a *account, g []string) error {
			cert, err := certs.New(regexp.MustCompile(`[^,\s]+`).FindAllString(g[1], -1)...)
			if err != nil {
				return err
			}
			return a.AddGatewayCertificate(gatewayName, g[0], cert)
		}),
	}, {
		Pattern: `the Application Gateway trusts a root certificate "([^"]+)"`,
		Usage:   `the Application Gateway trusts a root certificate "name"`,
		Meaning: "For the annotation " + agic.Roots.Short(),
		Example: `the Application Gateway trusts a root certificate "company-ca"`,
		Run:     onGateway(func(a *account, g []string) error { return a.AddGatewayRoot(gatewayName, g[0]) }),
	}, {
		Pattern: `the Application Gateway's subnet has its own network security group`,
		Usage:   `the Application Gateway's subnet has its own network security group`,
		Meaning: `It is called "` + gatewayFirewall + `". Beside the default rules it admits only GatewayManager, at priority 1000`,
		Example: `the Application Gateway's subnet has its own network security group`,
		Run:     onGateway(func(a *account, _ []string) error { return a.GuardGatewaySubnet(a.gateway.subnet, gatewayFirewall) }),
	}}
}
