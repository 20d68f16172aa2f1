package linode

import (
	"fmt"
	"net/netip"
	"strconv"

	"github.com/lbsim/lbsim/internal/cloud"
)

func steps() []cloud.Step {
	// The patterns admit at most nine digits, which always parse.
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return n
	}
	return []cloud.Step{{
		Pattern: `a NodeBalancer with ID (\d{1,9})(?: whose address is called "([^"]+)")?`,
		Usage:   `a NodeBalancer with ID N [whose address is called "name"]`,
		Meaning: "Made by hand, without configs, for the nodebalancer-id annotation",
		Example: `a NodeBalancer with ID 1234`,
		Run: cloud.On(func(a *account, g []string) error {
			address, err := a.AddBalancer(number(g[0]))
			if err == nil && g[1] != "" {
				a.NameAddress(g[1], address)
			}
			return err
		}),
	}, {
		Pattern: `every NodeBalancer is deleted by hand`,
		Usage:   `every NodeBalancer is deleted by hand`,
		Meaning: "Drift behind the controller's back",
		Example: `every NodeBalancer is deleted by hand`,
		Run:     cloud.On(func(a *account, _ []string) error { return a.DeleteBalancers() }),
	}, {
		Pattern: `a Cloud Firewall with ID (\d{1,9}) that allows "([^"]*)"`,
		Usage:   `a Cloud Firewall with ID N that allows "CIDR"`,
		Meaning: "Made by hand, for the firewall-id annotation. It drops all other TCP",
		Example: `a Cloud Firewall with ID 77 that allows "198.51.100.0/24"`,
		Run: cloud.On(func(a *account, g []string) error {
			allowed, err := netip.ParsePrefix(g[1])
			if err != nil {
				return fmt.Errorf("%q is not a CIDR such as 198.51.100.0/24", g[1])
			}
			return a.AddFirewall(number(g[0]), allowed)
		}),
	}, {
		Pattern: `Cloud Firewall (\d{1,9}) is attached to every NodeBalancer by hand`,
		Usage:   `Cloud Firewall N is attached to every NodeBalancer by hand`,
		Meaning: "As in Cloud Manager, without an annotation",
		Example: `Cloud Firewall 77 is attached to every NodeBalancer by hand`,
		Run:     cloud.On(func(a *account, g []string) error { return a.AttachFirewall(number(g[0])) }),
	}, {
		Pattern: `the NodeBalancer backends on "([^"]+)" are set to (?:(accept|reject|drain|backup)|weight ([1-9]\d{0,8}))`,
		Usage:   `the NodeBalancer backends on "node-1" are set to accept|reject|drain|backup|weight N`,
		Meaning: "By hand. The controller's next sync puts back accept and weight 100",
		Example: `the NodeBalancer backends on "node-1" are set to drain`,
		Run:     cloud.On(func(a *account, g []string) error { return a.EditBackends(g[0], g[1], number(g[2])) }),
	}, {
		Pattern: `NodeBalancers close connections that are idle for ([1-9]\d{0,8}) seconds?`,
		Usage:   `NodeBalancers close connections that are idle for N seconds`,
		Meaning: "Replaces the 50 seconds that lbsim assumes. Linode documents no figure",
		Example: `NodeBalancers close connections that are idle for 300 seconds`,
		Run: cloud.On(func(a *account, g []string) error {
			a.SetIdleTimeout(number(g[0]))
			return nil
		}),
	}}
}
