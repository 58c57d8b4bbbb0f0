package engine

import "context"

// Economy names work that the search for fixes has no use for. It travels in a context,
// since the search goes through the same public methods as any caller.
type Economy struct {
	// NoSpareMatrices gives a pod that fits no matrix. Where it goes is the same.
	NoSpareMatrices bool
	// NoPostFilter gives a pod that does not fit no message, and no chance to preempt.
	NoPostFilter bool
}

type economyKey struct{}

// In returns a context that asks for the economy.
func (e Economy) In(ctx context.Context) context.Context {
	return context.WithValue(ctx, economyKey{}, e)
}

func economyOf(ctx context.Context) Economy {
	e, _ := ctx.Value(economyKey{}).(Economy)
	return e
}
