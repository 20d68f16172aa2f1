package world

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/client-go/informers"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/internal/kube/servicecontroller"
	"github.com/lbsim/lbsim/provider"
)

// serviceWorkers lets the service controller offer that many Services at once,
// so that the turnstile, and not the order of a map, decides which goes first.
const serviceWorkers = 32

// cloudEndpoint has a reserved name (RFC 6761), which the transport never resolves.
const cloudEndpoint = "https://cloud.lbsim.invalid"

// StartControllers runs Kubernetes' own service controller over the cloud's
// provider, and the cloud's other controllers, in place of any that are running.
func (w *World) StartControllers() error {
	w.StopControllers()
	ctx, cancel := context.WithCancel(w.ctx)
	w.stopControllers = cancel
	reconciling := func(o provider.Work) func(error) {
		done := w.reconciling(o)
		return func(err error) {
			if ctx.Err() != nil {
				err = nil // it was cut short, and its successor will start afresh
			}
			done(err)
		}
	}
	env := provider.Env{
		Endpoint: cloudEndpoint, HTTP: &http.Client{Transport: faultyTransport{w, ctx, cancel}}, Seed: w.Config.Seed,
		Client: w.Client, Dynamic: w.Dynamic, Informers: informers.NewSharedInformerFactory(w.Client, 0), OnWork: reconciling,
	}
	if err := w.startExternal(ctx, env); err != nil {
		return err
	}
	balancers, loops, err := w.newProvider(ctx, env)
	if err != nil {
		return fmt.Errorf("starting the provider: %w", err)
	}
	if manager := w.Config.Cloud.Manager().Name; w.Config.External[manager] == nil {
		core := env.Informers.Core().V1()
		watched := &watchedCloud{Interface: balancers, world: w, ctx: ctx, reconciling: reconciling}
		controller, err := servicecontroller.New(watched, w.Client, w.uncached(core.Services()), core.Nodes(), w.Cloud.ClusterName())
		if err != nil {
			return fmt.Errorf("starting the service controller: %w", err)
		}
		loops = slices.Insert(loops, 0, cloud.Loop{Controller: manager, Run: func(ctx context.Context) { controller.Run(ctx, serviceWorkers) }})
	}
	if err := w.followWrites(ctx, env.Informers, func(apiserver.Write) { w.stir() }); err != nil {
		return err
	}
	w.startInformers(ctx, env.Informers)
	for _, loop := range loops {
		if w.Config.External[loop.Controller] == nil {
			w.spawn(func() { loop.Run(ctx) })
		}
	}
	time.Sleep(servicecontroller.HeadStart)
	w.Quiesce()
	return nil
}

// StopControllers ends the cloud's controllers wherever they are, as a crash would.
func (w *World) StopControllers() {
	w.life.cancelRestart()
	if w.stopControllers == nil {
		return
	}
	w.stopControllers()
	w.stopControllers = nil
	w.stopExternal()
	w.Quiesce()
	w.attempts.forget(func(provider.Work) bool { return true })
}
