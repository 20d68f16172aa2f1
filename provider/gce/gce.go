// Package gce does for Services what kubernetes/cloud-provider-gcp does, and for
// Ingresses and network endpoint groups what kubernetes/ingress-gce does.
package gce

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
	"github.com/lbsim/lbsim/provider/gce/internal/ingress"
	"github.com/lbsim/lbsim/provider/gce/internal/kube"
	"github.com/lbsim/lbsim/provider/gce/internal/l4"
	"github.com/lbsim/lbsim/provider/gce/internal/neg"
	"github.com/lbsim/lbsim/provider/internal/only"
)

// Config says where the cluster is.
type Config struct {
	Project, Region, Network, Subnetwork string
	// NodeTag is the network tag of every node's instance, which has the node's name.
	NodeTag string
	// ClusterID goes into the names of resources. It is 16 hexadecimal digits.
	ClusterID string
	// SharedVPC, if not nil, reports whether the network belongs to another
	// project. There a firewall change that is forbidden is an event, not an error.
	SharedVPC func() bool
	// Legacy makes the Ingress controller behave as GKE's did in 2020: it opens no
	// firewall for the proxy-only subnet, and an internal Ingress serves HTTP or HTTPS, never both.
	Legacy bool
}

// New returns cloud-provider-gcp as the Cloud, and the Ingress and NEG controllers
// as its Own. Their calls to the cloud end when ctx does.
func New(ctx context.Context, env provider.Env, cfg Config) (provider.Controllers, error) {
	if env.HTTP == nil || env.Endpoint == "" {
		return provider.Controllers{}, errors.New("gce: an endpoint and an HTTP client are required; there is no default")
	}
	if ok, _ := regexp.MatchString(`^[0-9a-f]{16}$`, cfg.ClusterID); !ok {
		return provider.Controllers{}, fmt.Errorf("gce: cluster ID %q is not 16 hexadecimal digits", cfg.ClusterID)
	}
	cloud, err := api.New(ctx, env.HTTP, env.Endpoint, api.Site{
		Project: cfg.Project, Region: cfg.Region, Network: cfg.Network, Subnetwork: cfg.Subnetwork,
		NodeTag: cfg.NodeTag, ClusterID: cfg.ClusterID,
		SharedVPC: func() bool { return cfg.SharedVPC != nil && cfg.SharedVPC() },
	})
	if err != nil {
		return provider.Controllers{}, err
	}
	cluster := kube.NewCluster(env.Informers)
	negs, err := neg.New(ctx, env, cloud, cluster)
	if err != nil {
		return provider.Controllers{}, err
	}
	ingresses, err := ingress.New(ctx, env, cloud, cluster, cfg.Legacy, negs.Collect)
	if err != nil {
		return provider.Controllers{}, err
	}
	return provider.Controllers{
		Cloud: withPaths{only.Balancers("gce", l4.Balancers{Cloud: cloud, Client: env.Client}), ingresses},
		Own:   []func(context.Context){ingresses.Run, negs.Run},
	}, nil
}

// withPaths lets the diagnosis ask the Ingress controller which probe paths it sees.
type withPaths struct {
	cloudprovider.Interface
	settings.PathFinder
}
