// Package controller runs a cloud's provider outside any world, against a
// cluster and a cloud API that it is told of. It reads nothing else.
package controller

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/servicecontroller"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// Config says what the controllers work on.
type Config struct {
	Cloud cloud.Definition
	// Endpoint is the base URL of the cloud's API.
	Endpoint string
	Client   kubernetes.Interface
	Dynamic  dynamic.Interface
	// Seed is the served world's, from which the account's identifiers follow.
	Seed uint64
}

// ParseEndpoint checks the URL of a cloud's API and returns its base.
func ParseEndpoint(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Path != "" && u.Path != "/" {
		return "", errors.New("the endpoint must be http://HOST:PORT and no more, as lbsim serve prints it in LBSIM_ENDPOINT")
	}
	return "http://" + u.Host, nil
}

// Connect sets the clients from one kubeconfig file, and checks that its server answers.
func (c *Config) Connect(ctx context.Context, kubeconfig string) error {
	file, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return err
	}
	if err := clientcmd.ResolveLocalPaths(file); err != nil {
		return err
	}
	if current := file.Contexts[file.CurrentContext]; current == nil || file.Clusters[current.Cluster] == nil {
		return errors.New("it has no current-context that names a cluster")
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return err
	}
	if config.ExecProvider != nil || config.AuthProvider != nil {
		return errors.New("its user has a credential plugin, which lbsim does not run\n  fix: " +
			"use a test cluster's kubeconfig, with a token or a client certificate")
	}
	config.QPS, config.Proxy = -1, func(*http.Request) (*url.URL, error) { return nil, nil }
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	if err := client.RESTClient().Get().AbsPath("/version").Timeout(30 * time.Second).Do(ctx).Error(); err != nil {
		return fmt.Errorf("its cluster does not answer: %w", err)
	}
	c.Client = client
	c.Dynamic, err = dynamic.NewForConfig(config)
	return err
}

// Run runs Kubernetes' service controller over the provider, and the cloud's other controllers, until ctx ends.
func Run(ctx context.Context, c Config) error {
	// An account of the same seed, which is never served, has the same identifiers as the one at the endpoint.
	network := sim.NewNetwork(sim.Config{Seed: c.Seed})
	defer network.Close()
	account, err := c.Cloud.Open(cloud.Config{Config: fakecloud.Config{Network: network, Seed: c.Seed}, Zones: 1})
	if err != nil {
		return err
	}
	transport := &http.Transport{DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext}
	defer transport.CloseIdleConnections()
	env := provider.Env{
		Endpoint: c.Endpoint, Seed: c.Seed,
		HTTP: &http.Client{
			Transport: transport, Timeout: 3 * time.Minute,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		Client: c.Client, Dynamic: c.Dynamic, Informers: informers.NewSharedInformerFactory(c.Client, 0),
		OnReconcile: logFailures,
	}
	balancers, others, err := account.Provider(ctx, env)
	if err != nil {
		return fmt.Errorf("starting the provider: %w", err)
	}
	core := env.Informers.Core().V1()
	services, err := servicecontroller.New(balancers, c.Client, core.Services(), core.Nodes(), account.ClusterName())
	if err != nil {
		return fmt.Errorf("starting the service controller: %w", err)
	}
	env.Informers.Start(ctx.Done())
	env.Informers.WaitForCacheSync(ctx.Done())
	var running sync.WaitGroup
	for _, loop := range others {
		running.Go(func() { loop.Run(ctx) })
	}
	// One worker is upstream's default for --concurrent-service-syncs.
	services.Run(ctx, 1)
	running.Wait()
	return nil
}

// logFailures reports where the service controller does.
func logFailures(o provider.Object) func(error) {
	return func(err error) {
		if err != nil {
			klog.ErrorS(err, "Reconcile failed", "object", o.String())
		}
	}
}
