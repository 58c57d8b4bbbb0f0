package session

import (
	"sync"

	"github.com/podfit/podfit/internal/record"
)

// Past is a snapshot as it was loaded, before any what-if. The sessions that derive from it share one.
type Past struct {
	*record.Book
	// Session answers for it.
	Session func() (*Session, error)

	reproduced sync.Map
}

func pastOf(first *Session) *Past {
	return &Past{Book: record.Open(first.contents.Origin()), Session: sync.OnceValues(func() (*Session, error) {
		if len(first.contents.WhatIf()) == 0 {
			return first, nil
		}
		return first.On(first.contents.AsLoaded())
	})}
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
