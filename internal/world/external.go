package world

import (
	"context"

	"k8s.io/client-go/informers"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/provider"
)

// A Provider stands in for the method of that name of w.Cloud.
type Provider func(ctx context.Context, w *World, env provider.Env) (cloudprovider.Interface, []cloud.Loop, error)

func (w *World) newProvider(ctx context.Context, env provider.Env) (cloudprovider.Interface, []cloud.Loop, error) {
	if w.Config.Provider != nil {
		return w.Config.Provider(ctx, w, env)
	}
	return w.Cloud.Provider(ctx, env)
}

// An External starts a controller in another process, in place of lbsim's model of it.
// The controller runs until ctx ends, and calls the cloud through env.HTTP.
type External func(ctx context.Context, w *World, env provider.Env) (Running, error)

// Running is an external controller as a world sees it.
type Running interface {
	// Busy says what it has yet to do. An error, such as its crash, fails the scenario.
	Busy() ([]string, error)
	// Stop returns once it has ended.
	Stop()
}

func (w *World) startExternal(ctx context.Context, env provider.Env) error {
	for _, controller := range w.Config.Cloud.Controllers {
		start := w.Config.External[controller.Name]
		if start == nil {
			continue
		}
		// Its informers are its own to start.
		own := env
		own.Informers = informers.NewSharedInformerFactory(w.Client, 0)
		running, err := start(ctx, w, own)
		if err != nil {
			return err
		}
		w.external = append(w.external, running)
	}
	return nil
}

func (w *World) stopExternal() {
	for _, running := range w.external {
		running.Stop()
	}
	w.external = nil
}

func (w *World) externalWork() (all []string) {
	for _, running := range w.external {
		work, err := running.Busy()
		w.crash.record(err)
		all = append(all, work...)
	}
	return all
}
