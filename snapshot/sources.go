package snapshot

import (
	"io"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/source"
)

// Sources has where some manifests are written, so that a report can name files and lines. Have a [Loader] fill it, and then
// give it to explain.WithSources. The zero value is empty.
type Sources source.Index

// AddValues reads the values of the Helm chart that the manifests were rendered from. As in Helm, they override those of earlier calls.
// path is the name that a report gives them.
func (s *Sources) AddValues(path string, values io.Reader) (err error) {
	defer fault.Recover(&err)
	if err := (*source.Index)(s).AddValues(path, values); err != nil {
		return fault.OfInput(&fault.FileError{File: path, Err: err})
	}
	return nil
}
