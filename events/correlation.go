package events

import "context"

type correlationKey struct{}

// WithCorrelation makes a context that of a request.
func WithCorrelation(ctx context.Context, id ID) context.Context {
	return context.WithValue(ctx, correlationKey{}, id)
}

// Correlation returns the id of the request that a context serves, or a new one outside any.
func Correlation(ctx context.Context) ID {
	if id, ok := ctx.Value(correlationKey{}).(ID); ok {
		return id
	}
	return NewID()
}
