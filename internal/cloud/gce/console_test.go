package gce_test

import (
	"errors"
	"net/netip"
	"regexp"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/gce"
	"github.com/lbsim/lbsim/sim"
)

func emptyAccount(t *testing.T) cloud.Cloud {
	t.Helper()
	network := sim.NewNetwork(sim.Config{})
	t.Cleanup(network.Close)
	c, err := gce.Definition().Open(cloud.Config{
		Config: fakecloud.Config{Network: network}, Zones: 1, Pods: netip.MustParsePrefix("10.240.0.0/12"),
	})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func runStep(c cloud.Cloud, text string) error {
	for _, step := range gce.Definition().Steps {
		if groups := regexp.MustCompile("^" + step.Pattern + "$").FindStringSubmatch(text); groups != nil {
			return step.Run(c, groups[1:])
		}
	}
	return errors.New("undefined step")
}

func TestStepsSayWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		`the VPC has a proxy-only subnet "10.129.0.0"`:                           "is not a range",
		`the VPC has a proxy-only subnet "10.129.0.0/28"`:                        "26 or less",
		`the VPC has a proxy-only subnet "10.0.8.0/23"`:                          "conflicts with existing subnetwork 'default' (10.0.0.0/17)",
		`the VPC has a subnet "Web" at "10.1.0.0/24"`:                            "Must be a match of regex",
		`a reserved internal address "vip" in subnet "gone"`:                     "subnetworks/gone' was not found",
		`a reserved shared internal address "vip" at "192.0.2.1"`:                "outside the subnetwork",
		`a reserved Standard tier address "vip" at "web"`:                        "is not an IP address",
		`the address "vip" is released`:                                          "was not found",
		`someone sets the certificate of every HTTPS proxy to "a"`:               "no target HTTPS proxy",
		`a VPC firewall rule "a" denies "0.0.0.0/0" to port 1 at priority 70000`: "from 0 to 65535",
		`a VPC firewall rule "a" denies "0.0.0.0/0" to port 70000 at priority 1`: "from 0 to 65535",
	} {
		if err := runStep(emptyAccount(t), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestALaterStepOverridesAnEarlierOne(t *testing.T) {
	c := emptyAccount(t)
	for _, text := range []string{
		`the VPC has a proxy-only subnet "10.129.0.0/23"`,
		`the VPC has a proxy-only subnet "10.129.0.0/24"`,
		`a reserved shared internal address "vip" at "10.0.9.9"`,
		`a reserved internal address "vip" in subnet "proxy-only"`,
	} {
		if err := runStep(c, text); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	}
	if address, _ := c.ReservedAddress("vip"); !netip.MustParsePrefix("10.129.0.0/24").Contains(address) {
		t.Errorf("vip is %s, which is not in the proxy-only subnet", address)
	}
	if created := c.Created(); len(created) > 0 {
		t.Errorf("an operator's resources count as the cluster's: %v", created)
	}
}

func TestRefusalsAreChecked(t *testing.T) {
	c := emptyAccount(t)
	if err := c.CheckRefusal("compute.regionBackendServices.update", "backendError"); err != nil {
		t.Error(err)
	}
	if err := c.CheckRefusal("forwardingRule.create", "forbidden"); err == nil || !strings.Contains(err.Error(), "forwardingRules.insert") {
		t.Errorf("got %v, want a suggestion", err)
	}
	if err := c.CheckRefusal("*", "Throttling"); err == nil || !strings.Contains(err.Error(), "rateLimitExceeded") {
		t.Errorf("got %v, want the list of codes", err)
	}
}
