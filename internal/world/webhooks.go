package world

import (
	"context"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/provider"
)

// installWebhooks gives kubectl the cloud's, if it has more than Admit, and the proxies'.
// They go on working while the controllers are stopped.
func (w *World) installWebhooks() (err error) {
	if hooks, ok := w.Cloud.(cloud.Webhooks); ok && !w.realWebhooks() {
		w.cloudReview, err = hooks.Webhook(provider.Env{
			Endpoint: cloudEndpoint, HTTP: &http.Client{Transport: fakecloud.Transport(w.Cloud)},
			Seed: w.Config.Seed, Client: w.Client, Dynamic: w.Dynamic,
		})
	}
	w.Kubectl.Review = func(ctx context.Context, o, old metav1.Object) error {
		if w.cloudReview != nil {
			if err := w.cloudReview(ctx, o, old); err != nil {
				return err
			}
		}
		return w.proxies.Load().Admit(o)
	}
	return err
}

// realWebhooks reports whether the API server calls those of a controller in another process.
func (w *World) realWebhooks() bool {
	return slices.ContainsFunc(w.Config.Cloud.Controllers, func(c cloud.Controller) bool {
		return c.Admits && w.Config.External[c.Name] != nil
	})
}

func (w *World) admit(ctx context.Context, o metav1.Object) (err error) {
	if w.cloudReview != nil {
		err = w.cloudReview(ctx, o, nil)
	} else if !w.realWebhooks() {
		err = w.Cloud.Admit(ctx, w.Client, o)
	}
	if err != nil {
		return err
	}
	return w.Fleet.Admit(ctx, o)
}
