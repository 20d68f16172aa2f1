// Package apicall lets the sender of a request to a fake cloud learn which call it was.
package apicall

import (
	"context"

	"github.com/lbsim/lbsim/fakecloud"
)

type observerKey struct{}

// Observe returns a context that has *call set to what a request made with it
// turns out to be, so that a transport can tell a write from a read on any cloud.
func Observe(ctx context.Context, call *fakecloud.Call) context.Context {
	return context.WithValue(ctx, observerKey{}, call)
}

// Answered is how a cloud reports a call, to its OnCall and to the observer of the request's context.
func Answered(ctx context.Context, config fakecloud.Config, call fakecloud.Call) {
	if observed, ok := ctx.Value(observerKey{}).(*fakecloud.Call); ok {
		*observed = call
	}
	if config.OnCall != nil {
		config.OnCall(call)
	}
}
