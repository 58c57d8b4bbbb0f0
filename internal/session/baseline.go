package session

import (
	"sync"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/sched/labelcheck"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// Baseline is a snapshot as it was loaded, before any what-if. The sessions that derive from it share one.
type Baseline struct {
	*observed.Index
	// Session answers questions about it.
	Session func() (*Session, error)

	// Provider is who made the cluster, and Plugins says which optional ones its API server seems to run.
	Provider func() convention.Provider
	Plugins  map[predicates.Name]func() admit.Plugin

	// Labels finds the mistakes in selectors, going by its nodes.
	Labels func() *labelcheck.Checker

	reproduced sync.Map
}

func baselineOf(first *Session) *Baseline {
	b := &Baseline{Index: observed.NewIndex(first.contents.Origin()), Session: sync.OnceValues(func() (*Session, error) {
		if len(first.contents.WhatIf()) == 0 {
			return first, nil
		}
		return first.On(first.contents.AsLoaded())
	})}
	b.Provider = sync.OnceValue(func() convention.Provider {
		return convention.ProviderOf(first.contents.Facts().ServerVersion, store.All[*v1.Node](b.Objects()))
	})
	b.Labels = sync.OnceValue(func() *labelcheck.Checker { return labelcheck.New(store.List[*v1.Node](b.Objects(), "")) })
	b.Plugins = map[predicates.Name]func() admit.Plugin{}
	for _, name := range admit.Optional {
		b.Plugins[name] = sync.OnceValue(func() admit.Plugin { return b.Plugin(name, b.Provider()) })
	}
	return b
}

// Reproduces reports whether a simulation of the baseline has a recorded failure. ask is called once for each key.
func (b *Baseline) Reproduces(key string, ask func(*Session) (bool, error)) (bool, error) {
	if known, ok := b.reproduced.Load(key); ok {
		return known.(bool), nil
	}
	loaded, err := b.Session()
	if err != nil {
		return false, err
	}
	answer, err := ask(loaded)
	if err == nil {
		b.reproduced.Store(key, answer)
	}
	return answer, err
}

// AdmissionPlugin says whether the API server runs an optional plugin: as the caller has said, or else as the baseline suggests.
func (s *Session) AdmissionPlugin(name predicates.Name) admit.Plugin {
	if named := s.shared.AdmissionPlugins; named != nil {
		return admit.Plugin{On: named.Has(name), Sure: true}
	}
	inferred := s.baseline.Plugins[name]()
	inferred.On = inferred.On != (name == s.mode.InvertedPlugin)
	return inferred
}
