package snapshot

import "github.com/podfit/podfit/internal/fault"

// The sorts of error that [errors.Is] tells apart, here and in packages simulate and explain. A file that cannot
// be opened gives an [io/fs.PathError], and an ended context its own error.
var (
	// ErrInvalid is input that is damaged, or that no API server would take.
	ErrInvalid = fault.ErrInvalid
	// ErrLimit is input, or a question, past a stated limit.
	ErrLimit = fault.ErrLimit
	// ErrNotFound is a name that the snapshot lacks.
	ErrNotFound = fault.ErrNotFound
)

// FileError says which file an error is about. A pointer to it is an error, which unwraps to Err.
//
//	type FileError struct {
//		File string // the path, followed by the name within an archive
//		Err  error
//	}
type FileError = fault.FileError
