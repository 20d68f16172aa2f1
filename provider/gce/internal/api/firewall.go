package api

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	compute "google.golang.org/api/compute/v1"
)

// A Rule is a firewall rule that admits traffic to the nodes.
type Rule struct {
	Name, Description string
	Sources           []string
	// Destination is one address, or empty for any.
	Destination string
	// Ports holds those of each protocol.
	Ports map[string][]string
}

// ProbeRanges returns where Google's probes and its external proxies come from.
func ProbeRanges() []string { return []string{"130.211.0.0/22", "35.191.0.0/16"} }

func (c *Client) firewalls() Collection[compute.Firewall] {
	g := c.Compute.Firewalls
	rules := global(c, "firewalls", g.Get, g.Insert, g.Delete)
	rules.Update = globalVerb(c, g.Update)
	return rules
}

// EnsureRule creates or corrects a rule. In a Shared VPC that forbids it, that
// is no error: askAdmin is told what someone else has to run.
func (c *Client) EnsureRule(ctx context.Context, r Rule, askAdmin func(message string)) error {
	want := &compute.Firewall{
		Name: r.Name, Description: r.Description, Network: c.NetworkLink(),
		SourceRanges: Set(r.Sources), TargetTags: []string{c.NodeTag},
	}
	for _, protocol := range slices.Sorted(maps.Keys(r.Ports)) {
		want.Allowed = append(want.Allowed, &compute.FirewallAllowed{IPProtocol: strings.ToLower(protocol), Ports: r.Ports[protocol]})
	}
	if r.Destination != "" {
		want.DestinationRanges = []string{r.Destination}
	}
	verb := "create " + r.Name + " --network " + c.Network
	err := c.firewalls().Ensure(ctx, r.Name, want, func(have *compute.Firewall) *compute.Firewall {
		if sameRule(have, want) {
			return nil
		}
		verb = "update " + r.Name
		return want
	})
	return c.referToAdmin(err, verb+gcloudFlags(want), askAdmin)
}

// DeleteRule removes a rule if it exists, with askAdmin as for [Client.EnsureRule].
func (c *Client) DeleteRule(ctx context.Context, name string, askAdmin func(message string)) error {
	return c.referToAdmin(c.firewalls().Delete(ctx, name), "delete "+name, askAdmin)
}

func (c *Client) referToAdmin(err error, command string, askAdmin func(string)) error {
	if !HasCode(err, http.StatusForbidden) || !c.SharedVPC() {
		return err
	}
	askAdmin(fmt.Sprintf("Firewall change required by security admin: `gcloud compute firewall-rules %s --project %s`", command, c.Project))
	return nil
}

func sameRule(have, want *compute.Firewall) bool {
	return have.Description == want.Description && SameSet(allowedBy(have), allowedBy(want)) &&
		SameSet(have.SourceRanges, want.SourceRanges) &&
		SameSet(have.DestinationRanges, want.DestinationRanges) &&
		SameSet(have.TargetTags, want.TargetTags)
}

// allowedBy lists what a rule allows, as gcloud writes it.
func allowedBy(f *compute.Firewall) (all []string) {
	for _, allowed := range f.Allowed {
		if len(allowed.Ports) == 0 {
			all = append(all, allowed.IPProtocol)
		}
		all = append(all, Map(allowed.Ports, func(port string) string { return allowed.IPProtocol + ":" + port })...)
	}
	return all
}

func gcloudFlags(f *compute.Firewall) string {
	flags := fmt.Sprintf(" --description %q --allow %s --source-ranges %s",
		f.Description, strings.Join(allowedBy(f), ","), strings.Join(f.SourceRanges, ","))
	if len(f.DestinationRanges) > 0 {
		flags += " --destination-ranges " + f.DestinationRanges[0]
	}
	return flags + " --target-tags " + f.TargetTags[0]
}
