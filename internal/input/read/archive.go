package read

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/mholt/archives"

	"github.com/podfit/podfit/internal/fault"
)

const (
	maxArchiveDepth = 6
	// maxBufferedArchive bounds an archive whose index is at its end, and which cannot be read in place.
	maxBufferedArchive = 512 << 20
	// memberBytes is what each member counts for besides its content, so that endless empty ones reach the limit too.
	memberBytes = 512
)

// These are the formats that have a signature. archives.Identify also guesses at Brotli and zlib, and takes some texts for those.
var (
	compressions = []archives.Format{archives.Gz{}, archives.Xz{}, archives.Zstd{}, archives.Bz2{}, archives.Lz4{}}
	formats      = append([]archives.Format{archives.Zip{}, archives.SevenZip{}, archives.Tar{}}, compressions...)
)

// formatOf returns the format of a file that begins with head, or nil.
func formatOf(ctx context.Context, head []byte) archives.Format {
	for _, format := range formats {
		if match, _ := format.Match(ctx, "", bytes.NewReader(head)); match.ByStream {
			return format
		}
	}
	return nil
}

// archiveError is a failure to unpack. It hides its cause from errors.Is, or a parser would take io.ErrUnexpectedEOF for its own.
type archiveError struct{ cause error }

func (e archiveError) Error() string {
	return fmt.Sprintf("the archive is damaged or was cut short; copy it again (%v)", e.cause)
}

func damagedArchive(err error) error {
	for _, other := range []error{nil, fault.ErrLimit, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, other) {
			return err
		}
	}
	if errors.As(err, new(archiveError)) || errors.As(err, new(*fs.PathError)) {
		return err
	}
	return archiveError{err}
}

// inflated is a stream from an archive, whose errors blame the archive.
type inflated struct{ io.Reader }

func (r inflated) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if !errors.Is(err, io.EOF) {
		err = damagedArchive(err)
	}
	return n, err
}

func (w *walker) decompress(e entry, format archives.Decompressor, in io.Reader) error {
	content, err := format.OpenReader(in)
	if err != nil {
		return damagedArchive(err)
	}
	defer func() { _ = content.Close() }()
	e.depth++
	return w.open(e, inflated{content})
}

// extract reads each member of an archive. buffered is source with the bytes that were peeked.
func (w *walker) extract(e entry, format archives.Extractor, source, buffered io.Reader) (err error) {
	archive := buffered
	_, streams := format.(archives.Tar)
	if !streams {
		if archive, err = w.randomAccess(source, buffered); err != nil {
			return err
		}
	}
	var stopped error // kept apart, since Extract rewords it
	err = format.Extract(w.meter.ctx, archive, func(_ context.Context, member archives.FileInfo) error {
		stopped = w.member(e, member, streams)
		return stopped
	})
	switch {
	case stopped != nil:
		return stopped
	case err != nil || !streams:
		return damagedArchive(err)
	}
	return w.skip(buffered) // reaches the checksum of a compressed archive
}

func (w *walker) member(archive entry, member archives.FileInfo, streams bool) error {
	e := archive.member(strings.ReplaceAll(member.NameInArchive, `\`, "/")) // as Windows PowerShell writes it
	wanted := member.Mode().IsRegular() && member.LinkTarget == "" && w.wanted(e)
	if err := w.meter.count(memberBytes); err != nil || !wanted && !streams {
		return err
	}
	file, err := member.Open()
	if err != nil {
		return w.excuse(e, damagedArchive(err))
	}
	defer func() { _ = file.Close() }()
	if wanted {
		err = w.excuse(e, w.open(e, inflated{file}))
	}
	if err == nil && streams {
		err = w.skip(inflated{file})
	}
	return err
}

// skip counts what it drops, because inflating it takes as long as reading it.
func (w *walker) skip(rest io.Reader) error {
	_, err := io.Copy(io.Discard, &metered{source: rest, meter: w.meter})
	return err
}

func (w *walker) randomAccess(source, buffered io.Reader) (io.Reader, error) {
	if file, ok := source.(interface {
		fs.File
		io.ReaderAt
	}); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(file, 0, info.Size()), nil
		}
	}
	content, err := io.ReadAll(io.LimitReader(&metered{source: buffered, meter: w.meter}, maxBufferedArchive+1))
	if len(content) > maxBufferedArchive {
		err = fault.Errorf(fault.ErrLimit, "a zip or 7z archive in a pipe or another archive is larger than the limit of %d MiB; "+
			"save it as a file", maxBufferedArchive>>20)
	}
	return bytes.NewReader(content), err
}
