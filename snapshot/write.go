package snapshot

import (
	"bytes"
	"io"

	"github.com/moby/sys/atomicwriter"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/listfile"
)

// Write prints the snapshot as a Kubernetes List in YAML, which [Load] and kubectl read.
// Equal snapshots give equal bytes. Only a snapshot from [Capture] is free of secrets.
func (s *Snapshot) Write(w io.Writer) (err error) {
	defer fault.Recover(&err)
	return listfile.Write(w, s.objects(), s.contents().Facts())
}

// WriteFile is [Snapshot.Write] to a file, which it replaces whole or not at all.
func (s *Snapshot) WriteFile(path string) error {
	var text bytes.Buffer
	if err := s.Write(&text); err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, text.Bytes(), 0o644)
}
