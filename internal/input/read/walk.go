package read

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/store"
)

const (
	maxArchiveDepth = 6
	// maxBufferedZip bounds a zip archive that cannot be read in place. Its index is at its end.
	maxBufferedZip = 512 << 20
	tarBlock       = 512
	bufferBytes    = 64 << 10
)

// walker opens folders and archives, down to their text files.
type walker struct {
	options  Options
	mode     decode.Mode
	meter    *meter
	pipeline *pipeline
	input    *input
	// entered are the folders of the present input.
	entered map[int64][]fs.FileInfo

	// Buffers are reused, as a backup has a file for each object.
	raw  [maxArchiveDepth + 1]*bufio.Reader
	text *bufio.Reader
}

// entry is a file, or a member of an archive.
type entry struct {
	name string // for messages
	// incidental is set if the caller named only a folder or archive around it.
	incidental bool
	depth      int
}

func (e entry) member(name string) entry {
	return entry{name: e.name + ":" + name, incidental: true, depth: e.depth + 1}
}

func (e entry) wrap(err error) error {
	var located *fault.FileError
	if err == nil || errors.As(err, &located) {
		return err
	}
	return &fault.FileError{File: e.name, Err: err}
}

func (w *walker) path(name string) error {
	w.entered = map[int64][]fs.FileInfo{}
	if name == "-" {
		if w.options.Stdin == nil {
			return errors.New(`the path "-" needs a Loader with Stdin`)
		}
		w.input.name = store.StandardInput
		return w.open(entry{name: w.input.name}, w.options.Stdin)
	}
	if w.options.FS != nil {
		name = path.Clean(name)
	}
	file, err := w.openFile(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return w.open(entry{name: name}, file)
	case w.options.FS == nil:
		return w.folder(os.DirFS(name), ".", name)
	}
	return w.folder(w.options.FS, name, "")
}

func (w *walker) openFile(name string) (fs.File, error) {
	if w.options.FS != nil {
		return w.options.FS.Open(name)
	}
	return os.Open(name)
}

// folder reads the files below root, and shows their names after prefix. It follows links, but enters no folder twice.
func (w *walker) folder(fsys fs.FS, root, prefix string) error {
	return fs.WalkDir(fsys, root, func(name string, found fs.DirEntry, err error) error {
		e := entry{name: filepath.Join(prefix, name), incidental: true}
		switch {
		case err != nil:
			return e.wrap(err)
		case found.IsDir() && (name != root && hidden(found.Name()) || !w.enters(fsys, name)):
			return fs.SkipDir
		case found.IsDir() || hidden(found.Name()):
			return nil
		}
		switch info, err := fs.Stat(fsys, name); {
		case err == nil && info.IsDir():
			return w.folder(fsys, name, prefix)
		case !w.wanted(found.Name()):
			return nil
		case err != nil || !info.Mode().IsRegular():
			return e.wrap(err)
		}
		file, err := fsys.Open(name)
		if err != nil {
			return e.wrap(err)
		}
		return errors.Join(w.open(e, file), file.Close())
	})
}

// enters reports whether a folder is met for the first time.
func (w *walker) enters(fsys fs.FS, name string) bool {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return true // reading it gives the error
	}
	// Only folders that were changed at the same time need be compared.
	changed := info.ModTime().UnixNano()
	if slices.ContainsFunc(w.entered[changed], func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return false
	}
	w.entered[changed] = append(w.entered[changed], info)
	return true
}

func hidden(name string) bool { return name != "." && name != ".." && strings.HasPrefix(name, ".") }

// wanted reports whether a file that was not named may hold objects. Logs can quote
// objects, and editors' backups hold old ones, so both stay out.
func (w *walker) wanted(name string) bool {
	if slices.ContainsFunc(strings.Split(name, "/"), hidden) {
		return false
	}
	if w.mode == decode.Manifest {
		return isData(name)
	}
	other := []string{"", ".txt", ".md", ".tar", ".tgz", ".zip"}
	return isData(name) || slices.Contains(other, extension(name)) && path.Base(name) != "logs.txt"
}

func isData(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".jsonl", ".ndjson"}, extension(name))
}

func extension(name string) string { return path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")) }

func reuse(buffer **bufio.Reader, source io.Reader) *bufio.Reader {
	if *buffer == nil {
		*buffer = bufio.NewReaderSize(nil, bufferBytes)
	}
	(*buffer).Reset(source)
	return *buffer
}

// open reads an archive or a text. Content decides which, since a pipe has no name.
func (w *walker) open(e entry, source io.Reader) error {
	if e.depth > maxArchiveDepth {
		return e.wrap(fault.Errorf(fault.ErrLimit, "archives are nested deeper than the limit of %d", maxArchiveDepth))
	}
	in := reuse(&w.raw[e.depth], source)
	magic, err := in.Peek(tarBlock)
	const tarMagicAt = 257
	switch {
	case err != nil && !errors.Is(err, io.EOF):
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		err = w.gzip(e, in)
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		err = w.zip(e, source, in)
	case len(magic) == tarBlock && bytes.HasPrefix(magic[tarMagicAt:], []byte("ustar")) && bytes.IndexByte(magic, 0) >= 0:
		err = w.tar(e, in)
	default:
		text := transform.NewReader(in, unicode.BOMOverride(transform.Nop))
		err = w.pipeline.read(e, w.input, reuse(&w.text, &metered{source: text, meter: w.meter}))
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the archive ends in the middle, so it was cut short; copy it again")
	}
	return e.wrap(err)
}

func (w *walker) gzip(e entry, in io.Reader) error {
	inflated, err := gzip.NewReader(in)
	if err != nil {
		return err
	}
	e.depth++
	return w.open(e, inflated)
}

func (w *walker) tar(e entry, in io.Reader) error {
	for archive := tar.NewReader(in); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return w.skip(in) // reaches the checksum of a compressed archive
		}
		if err == nil {
			err = w.meter.count(tarBlock)
		}
		if err == nil && header.Typeflag == tar.TypeReg && w.wanted(header.Name) {
			err = w.open(e.member(header.Name), archive)
		}
		if err == nil {
			err = w.skip(archive)
		}
		if err != nil {
			return err
		}
	}
}

// skip counts what it drops, because inflating it takes as long as reading it.
func (w *walker) skip(rest io.Reader) error {
	_, err := io.Copy(io.Discard, &metered{source: rest, meter: w.meter})
	return err
}

func (w *walker) zip(e entry, source, buffered io.Reader) error {
	content, size, err := w.randomAccess(source, buffered)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(content, size)
	if err != nil {
		return fmt.Errorf("the archive is damaged or was cut short: %w", err)
	}
	for _, member := range archive.File {
		name := strings.ReplaceAll(member.Name, `\`, "/") // as Windows PowerShell writes it
		if !member.Mode().IsRegular() || !w.wanted(name) {
			continue
		}
		file, err := member.Open()
		if err != nil {
			return e.member(name).wrap(err)
		}
		if err := errors.Join(w.open(e.member(name), file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) randomAccess(source, buffered io.Reader) (io.ReaderAt, int64, error) {
	if file, ok := source.(interface {
		fs.File
		io.ReaderAt
	}); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, info.Size(), nil
		}
	}
	content, err := io.ReadAll(io.LimitReader(&metered{source: buffered, meter: w.meter}, maxBufferedZip+1))
	if len(content) > maxBufferedZip {
		err = fault.Errorf(fault.ErrLimit, "a zip archive in a pipe or another archive is larger than the limit of %d MiB; "+
			"save it as a file", maxBufferedZip>>20)
	}
	return bytes.NewReader(content), int64(len(content)), err
}
