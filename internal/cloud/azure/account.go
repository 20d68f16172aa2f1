// Package azure joins the fake of Azure Resource Manager to lbsim's provider for it.
package azure

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	cloudprovider "k8s.io/cloud-provider"

	fake "github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/azure/settings"
	"github.com/lbsim/lbsim/internal/cloud/azure/settings/agic"
	"github.com/lbsim/lbsim/provider"
	ccm "github.com/lbsim/lbsim/provider/azure"
)

// Definition describes Azure.
func Definition() cloud.Definition {
	return cloud.Definition{
		Name: "azure", Title: "Azure", MaxZones: fake.Zones,
		Throttled: "TooManyRequests", Broken: "InternalServerError",
		Controllers: []cloud.Controller{
			{Name: "cloud-provider-azure", Program: "azure-cloud-controller-manager", Args: cloud.ManagerArgs()},
			{Name: agic.Name, Title: "the Application Gateway Ingress Controller"},
		},
		Annotations: slices.Concat(settings.Annotations(), agic.Annotations()),
		Prefixes:    []string{prefix + "azure-", prefix + "port_", agic.Prefix},
		Lacks: map[cloud.Need]string{
			cloud.NoNodePorts: "under Cluster policy Azure's controller probes the node port, and Azure refuses a probe of port 0",
			cloud.NodeList: "Azure's controller judges nodes for itself: " +
				"any value of the exclusion label takes one out, and the autoscaler's taint does not",
		},
		Privacy: privacy, Allowed: cloud.ListIn(keyRanges),
		Environment: environments(),
		FitProxy:    fitProxy,
		Steps:       slices.Concat(steps(), gatewaySteps()),
		New:         newAccount,
	}
}

// fitProxy keeps the load balancer from probing "/", which a proxy answers with 404 ("Create an unmanaged ingress controller").
func fitProxy(svc *corev1.Service, healthPath string) {
	if healthPath != "" {
		metav1.SetMetaDataAnnotation(&svc.ObjectMeta, prefix+"azure-load-balancer-health-probe-request-path", healthPath)
	}
}

type account struct {
	*fake.Cloud
	config      cloud.Config
	network     cloud.RegionalNetwork
	sharedProbe atomic.Bool
	gateway     gateway
}

func (a *account) Layout() cloud.Layout { return a.network.Layout }

func (a *account) AddMachine(spec cloud.MachineSpec) (cloud.Machine, error) {
	if spec.Zone >= len(a.config.ZoneNames) {
		return cloud.Machine{}, cloud.Unsupported(fmt.Sprintf("an Azure region has %d zones", fake.Zones))
	}
	zone := a.config.ZoneNames[spec.Zone]
	m, err := a.Cloud.AddMachine(spec.Name, slices.Index(zonesOf(a.config.Region), zone)+1, spec.Address)
	if err != nil {
		return cloud.Machine{}, err
	}
	return cloud.Machine{
		Address:    m.Address,
		Zone:       zone,
		ProviderID: "azure://" + m.ID,
		Labels:     map[string]string{corev1.LabelInstanceTypeStable: fake.MachineSize},
	}, nil
}

func (a *account) Provider(ctx context.Context, env provider.Env) (cloudprovider.Interface, []cloud.Loop, error) {
	p, err := ccm.New(ctx, env, ccm.Config{
		Subscription: fake.Subscription, ResourceGroup: fake.ResourceGroup, Location: a.config.Region,
		VirtualNetwork: fake.VirtualNetwork, Subnet: a.network.Nodes.Name, SecurityGroup: fake.SecurityGroup,
		SharedProbe: a.sharedProbe.Load, Gateway: a.gatewayConfig(),
	})
	return p.Cloud, cloud.Loops(agic.Name, p.Own), err
}

// ClusterName is the default of --cluster-name. The load balancers are named after it.
func (*account) ClusterName() string { return "kubernetes" }

func (*account) SystemObjects() []runtime.Object { return nil }

func (*account) Admit(context.Context, kubernetes.Interface, metav1.Object) error { return nil }
