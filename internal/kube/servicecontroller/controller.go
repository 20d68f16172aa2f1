// Package servicecontroller runs Kubernetes' own service controller.
package servicecontroller

import (
	"context"

	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/controllers/service"
	"k8s.io/component-base/featuregate"
	controllermetrics "k8s.io/component-base/metrics/prometheus/controllers"
)

// A Controller gives Services their load balancers through a cloud provider.
type Controller struct {
	inner *service.Controller
}

// New returns a controller. The caller starts the informers afterwards.
func New(
	cloud cloudprovider.Interface, client kubernetes.Interface, services coreinformers.ServiceInformer,
	nodes coreinformers.NodeInformer, cluster string,
) (*Controller, error) {
	g := newGuard()
	inner, err := service.New(guardedCloud{cloud, g}, client, services, guardedInformer{nodes, g}, cluster, featuregate.NewFeatureGate())
	if err != nil {
		return nil, err
	}
	g.attach(inner)
	return &Controller{inner}, nil
}

// Run syncs up to workers Services at once, until ctx ends.
func (c *Controller) Run(ctx context.Context, workers int) {
	c.inner.Run(context.WithValue(ctx, workerKey{}, true), workers, controllermetrics.NewControllerManagerMetrics("lbsim"))
}
