package snapshot

import (
	"context"
	"io"
	"io/fs"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/input/source"
	"github.com/podfit/podfit/internal/store"
)

// Load reads one snapshot from files, folders and archives of YAML or JSON.
func Load(paths ...string) (*Snapshot, error) { return Loader{}.Load(context.Background(), paths...) }

// LoadFS is [Load] on a file system, such as an embed.FS.
func LoadFS(fsys fs.FS, paths ...string) (*Snapshot, error) {
	return Loader{FS: fsys}.Load(context.Background(), paths...)
}

// Read is [Load] on the contents of one file.
func Read(r io.Reader) (*Snapshot, error) { return Loader{Stdin: r}.Load(context.Background(), "-") }

// LoadManifests reads objects that are about to be applied. See [Loader.Manifests].
func LoadManifests(paths ...string) ([]runtime.Object, error) {
	return Loader{}.Manifests(context.Background(), paths...)
}

// Loader reads snapshots and manifests. The zero value reads the operating system's files.
type Loader struct {
	// FS holds the paths, in place of the operating system's files.
	FS fs.FS
	// Stdin is what the path "-" reads. If it is nil, that path is an error.
	Stdin io.Reader
	// Progress is called now and then with the bytes read, after decompression, and the
	// objects found. Calls never overlap.
	Progress func(bytesRead int64, objects int)
	Limits   Limits
	// AllKinds has Manifests return the objects of other kinds too, in a form that shows only
	// their metadata, so that they are held against quotas and can be a policy's parameters.
	AllKinds bool
	// Warn is called with each warning about a manifest, such as of a repeated key. A snapshot keeps its own.
	Warn func(Warning)
	// Sources, unless it is nil, learns from Manifests where each is written.
	Sources *Sources
}

// Limits bound what one call reads. A field left at zero has its default.
type Limits struct {
	// Bytes bounds all input together, after decompression. The default is 16 GiB.
	Bytes int64
	// ObjectBytes bounds the text of one object. The default is 16 MiB.
	ObjectBytes int
	// Objects bounds the number of objects kept. The default is 2,000,000.
	Objects int
}

// Load reads one snapshot from files, folders and archives of YAML or JSON, or from pasted text such as a ticket.
// An object that appears twice counts once, in its newest version.
func (l Loader) Load(ctx context.Context, paths ...string) (_ *Snapshot, err error) {
	defer fault.Recover(&err)
	objects, facts, err := read.Cluster(ctx, l.options(), paths)
	if err != nil {
		return nil, fault.OfInput(err)
	}
	return assemble(objects, facts), nil
}

// Manifests reads objects that are about to be applied, and returns them in order and as
// written. It passes over kinds that play no part in scheduling. Whatever the API server
// would reject in any cluster is an error, unknown fields included.
func (l Loader) Manifests(ctx context.Context, paths ...string) (_ []runtime.Object, err error) {
	defer fault.Recover(&err)
	manifests, err := read.Manifests(ctx, l.options(), paths)
	return manifests, fault.OfInput(err)
}

// InNamespace returns copies of manifests, in which those that give no namespace have one, as under kubectl's -n.
// It takes what [New] takes.
func InNamespace(namespace string, manifests ...runtime.Object) (_ []runtime.Object, err error) {
	defer fault.Recover(&err)
	if manifests, err = decode.Flatten(manifests); err != nil {
		return nil, fault.OfInput(err)
	}
	for i, manifest := range manifests {
		obj := store.Copy(manifest).(Object)
		if kind := store.KindOf(obj); obj.GetNamespace() == "" && (kind == nil || kind.Namespaced) {
			obj.SetNamespace(namespace)
		}
		manifests[i] = obj
	}
	return manifests, nil
}

func (l Loader) options() read.Options {
	options := read.Options{FS: l.FS, Stdin: l.Stdin, Progress: l.Progress, Limits: read.Limits(l.Limits), AllKinds: l.AllKinds}
	options.Sources = (*source.Index)(l.Sources)
	if l.Warn != nil {
		options.Warn = func(warning store.Warning) { l.Warn(Warning(warning)) }
	}
	return options
}
