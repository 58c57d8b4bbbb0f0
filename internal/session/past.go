package session

import (
	"sync"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// Past is a snapshot as it was loaded, before any what-if. The sessions that derive from it share one.
type Past struct {
	*observed.Index
	// Session answers for it.
	Session func() (*Session, error)

	// Provider is who made the cluster, and Plugins says which optional ones its API server seems to run.
	Provider func() convention.Provider
	Plugins  map[predicates.Name]func() admit.Plugin

	reproduced sync.Map
}

func pastOf(first *Session) *Past {
	p := &Past{Index: observed.NewIndex(first.contents.Origin()), Session: sync.OnceValues(func() (*Session, error) {
		if len(first.contents.WhatIf()) == 0 {
			return first, nil
		}
		return first.On(first.contents.AsLoaded())
	})}
	p.Provider = sync.OnceValue(func() convention.Provider {
		return convention.ProviderOf(first.contents.Facts().ServerVersion, store.All[*v1.Node](p.Objects()))
	})
	p.Plugins = map[predicates.Name]func() admit.Plugin{}
	for _, name := range admit.Optional {
		p.Plugins[name] = sync.OnceValue(func() admit.Plugin { return p.Plugin(name, p.Provider()) })
	}
	return p
}

// Reproduces asks once whether podfit gets, in the past, the failure that has a key.
func (p *Past) Reproduces(key string, ask func(*Session) (bool, error)) (bool, error) {
	if known, ok := p.reproduced.Load(key); ok {
		return known.(bool), nil
	}
	loaded, err := p.Session()
	if err != nil {
		return false, err
	}
	answer, err := ask(loaded)
	if err == nil {
		p.reproduced.Store(key, answer)
	}
	return answer, err
}
