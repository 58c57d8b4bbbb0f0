package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

// The sorts of error that callers can tell apart. Packages snapshot and simulate export them.
var (
	ErrInvalid    = errors.New("invalid input")
	ErrLimit      = errors.New("past a limit")
	ErrNotFound   = errors.New("not in the snapshot")
	ErrIncomplete = errors.New("too little is known")
	ErrClosed     = errors.New("the simulator is closed")
)

type marked struct{ sort, err error }

func (m marked) Error() string   { return m.err.Error() }
func (m marked) Unwrap() []error { return []error{m.err, m.sort} }

// Errorf is fmt.Errorf for an error of a sort, which adds no words.
func Errorf(sort error, format string, args ...any) error {
	return marked{sort, fmt.Errorf(format, args...)}
}

// OfInput marks an error from reading, which may be nil, as ErrInvalid unless something else than the input is to blame.
func OfInput(err error) error {
	other := func(sort error) bool { return errors.Is(err, sort) }
	if err == nil || Is(err) || errors.As(err, new(*fs.PathError)) ||
		slices.ContainsFunc([]error{ErrLimit, context.Canceled, context.DeadlineExceeded}, other) {
		return err
	}
	return marked{ErrInvalid, err}
}

// FileError is a snapshot.FileError, whose comment repeats the fields. A released alias cannot become a type of its own.
type FileError struct {
	// File is the path, followed by the name within an archive if there is one.
	File string
	Err  error
}

func (e *FileError) Error() string { return e.File + ": " + e.Err.Error() }
func (e *FileError) Unwrap() error { return e.Err }
