// Package warning carries an API server's warnings back to the caller of a
// request. client-go's interfaces have no result for them, so they travel in
// the request's context.
package warning

import "context"

type key struct{}

// Collect returns a context whose requests, made one at a time, append their
// warnings to the list.
func Collect(ctx context.Context, list *[]string) context.Context {
	return context.WithValue(ctx, key{}, list)
}

// Add reports a warning about the request that the context belongs to.
func Add(ctx context.Context, text string) {
	if list, ok := ctx.Value(key{}).(*[]string); ok {
		*list = append(*list, text)
	}
}

// Handler makes Collect work against a real API server, when it is a
// rest.Config's WarningHandlerWithContext.
type Handler struct{}

// HandleWarningHeaderWithContext implements rest.WarningHandlerWithContext.
func (Handler) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	Add(ctx, text)
}
