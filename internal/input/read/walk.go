package read

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/mholt/archives"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/store"
)

const bufferBytes = 64 << 10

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
	// outer is the absolute path that the caller named, and inner the rest. Both have slashes, also between an archive and its member.
	outer, inner string
	depth        int
}

// incidental reports whether the caller named only a folder or archive around the file.
func (e entry) incidental() bool { return e.inner != "" }

// path is what a collector's layout is matched against.
func (e entry) path() string { return unpacked(path.Join("/", e.outer, e.inner)) }

func (e entry) member(name string) entry {
	return entry{name: e.name + ":" + name, outer: e.outer, inner: path.Join(e.inner, name), depth: e.depth + 1}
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
	named := entry{name: name, outer: name}
	if w.options.FS != nil {
		name = path.Clean(name)
		named.name = name
	} else if absolute, err := filepath.Abs(name); err == nil {
		named.outer = filepath.ToSlash(absolute)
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
		return w.open(named, file)
	case w.options.FS == nil:
		return w.folder(os.DirFS(name), ".", named)
	}
	fsys, err := fs.Sub(w.options.FS, name)
	if err != nil {
		return err
	}
	return w.folder(fsys, ".", named)
}

func (w *walker) openFile(name string) (fs.File, error) {
	if w.options.FS != nil {
		return w.options.FS.Open(name)
	}
	return os.Open(name)
}

// folder reads the files below root, which lies in the folder that the caller named. It follows links, but enters no folder twice.
func (w *walker) folder(fsys fs.FS, root string, named entry) error {
	return fs.WalkDir(fsys, root, func(name string, found fs.DirEntry, err error) error {
		e := entry{name: filepath.Join(named.name, name), outer: named.outer, inner: name}
		switch {
		case err != nil && name == ".":
			return e.wrap(err)
		case err != nil:
			return w.excuse(e, err)
		case found.IsDir() && (w.avoids(name) || !w.enters(fsys, name)):
			return fs.SkipDir
		case found.IsDir() || w.avoids(name):
			return nil
		}
		switch info, err := fs.Stat(fsys, name); {
		case err == nil && info.IsDir():
			return w.folder(fsys, name, named)
		case !w.wanted(e) || err != nil && !isData(name): // bundles are full of links that lead nowhere
			return nil
		case err != nil || !info.Mode().IsRegular():
			return w.excuse(e, err)
		}
		file, err := fsys.Open(name)
		if err != nil {
			return w.excuse(e, err)
		}
		return w.excuse(e, errors.Join(w.open(e, file), file.Close()))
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

// avoids reports whether a file or folder is not even looked at.
func (w *walker) avoids(name string) bool {
	return isInternal(name) || w.mode == decode.Manifest && isHidden(name)
}

// wanted reports whether a file that was not named is opened. For a snapshot, its content then decides.
func (w *walker) wanted(e entry) bool {
	if w.mode == decode.Manifest {
		return !w.avoids(e.inner) && isData(e.inner)
	}
	return !w.avoids(e.inner) && !w.input.setsAside(e.path())
}

// excuse takes the error, if any, from a file that was not named. It returns nil if reading may go on.
func (w *walker) excuse(e entry, err error) error {
	if err == nil || w.mode == decode.Manifest || errors.Is(err, fault.ErrLimit) || w.meter.ctx.Err() != nil || w.pipeline.drain() != nil {
		return e.wrap(err)
	}
	if !isLog(e.inner) && !isSpare(e.inner) {
		w.input.addUnreadable(e, err)
	}
	return nil
}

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
	head, err := in.Peek(in.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return e.wrap(err)
	}
	switch format := formatOf(w.meter.ctx, head).(type) {
	case archives.Decompressor:
		return e.wrap(w.decompress(e, format, in))
	case archives.Extractor:
		return e.wrap(w.extract(e, format, source, in))
	}
	text := transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	return e.wrap(w.pipeline.read(e, w.input, reuse(&w.text, &metered{source: text, meter: w.meter})))
}
