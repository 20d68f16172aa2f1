package load

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/sim"
)

// Show returns the Environment with every default filled in, under comments that say what it rests on.
func (e *Loaded) Show() (string, error) {
	own := e.Cloud.Environment
	spec := own.Filled(e.Spec).Over(environment.Spec{
		Kubernetes: environment.Version{Minor: apiserver.DefaultMinor},
		Lags:       environment.Lags{Endpoints: &environment.Duration{Duration: fleet.DefaultProxyLag}},
	})
	zones := own.NodeZonesOf(e.Spec)
	if spec.NodePools = slices.Clone(spec.NodePools); len(spec.NodePools) == 0 {
		spec.NodePools = []environment.NodePool{{Name: "default", Count: new(max(environment.DefaultNodes, len(zones)))}}
	}
	for i, pool := range spec.NodePools {
		if spec.NodePools[i].Count = new(pool.Size()); len(pool.Zones) == 0 && e.Cloud.MaxZones > 1 {
			spec.NodePools[i].Zones = zones
		}
	}
	if len(spec.Network.Subnets) == 0 {
		network := sim.NewNetwork(sim.Config{})
		defer network.Close()
		account, err := e.Cloud.Open(cloud.Config{
			Config: fakecloud.Config{Network: network}, Zones: len(zones), Pods: spec.Network.Pods, Stated: e.Spec,
		})
		if err != nil {
			return "", err
		}
		spec.Network.Subnets = account.Layout().Subnets
	}
	notes := []string{fmt.Sprintf("lbsim's default cluster on %s.", e.Cloud.Title)}
	if preset, found := own.Preset(spec.Preset); found {
		notes = []string{fmt.Sprintf("The preset %s is a new cluster of late 2026 with %s.", preset.Name, preset.Title),
			"It rests on: " + preset.RestsOn}
	}
	notes = append(notes, "The defaults are filled in. Where load balancers differ in their lags, the longest are shown. "+
		"What an Environment states is never assumed, so keep only the lines that are true of your cluster.")
	shown := e.Environment
	shown.Spec, shown.Metadata.Name = spec, cmp.Or(shown.Metadata.Name, spec.Preset, spec.Cloud)
	return Marshal(shown, notes...)
}
