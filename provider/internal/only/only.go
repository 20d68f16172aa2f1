// Package only makes a cloud provider of load balancers alone: Nodes come with
// their providerID, and pods need no routes.
package only

import cloudprovider "k8s.io/cloud-provider"

// Balancers returns a provider that offers nothing else. The name is the scheme of its nodes' provider IDs.
func Balancers(name string, balancers cloudprovider.LoadBalancer) cloudprovider.Interface {
	return cloud{name, balancers}
}

type cloud struct {
	name      string
	balancers cloudprovider.LoadBalancer
}

func (cloud) Initialize(cloudprovider.ControllerClientBuilder, <-chan struct{}) {}

func (c cloud) LoadBalancer() (cloudprovider.LoadBalancer, bool) { return c.balancers, true }
func (cloud) Instances() (cloudprovider.Instances, bool)         { return nil, false }
func (cloud) InstancesV2() (cloudprovider.InstancesV2, bool)     { return nil, false }
func (cloud) Zones() (cloudprovider.Zones, bool)                 { return nil, false }
func (cloud) Clusters() (cloudprovider.Clusters, bool)           { return nil, false }
func (cloud) Routes() (cloudprovider.Routes, bool)               { return nil, false }
func (c cloud) ProviderName() string                             { return c.name }
func (cloud) HasClusterID() bool                                 { return true }
