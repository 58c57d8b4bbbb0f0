// Package read finds the Kubernetes objects in files, folders and archives.
//
// Files are walked and cut into pieces on the caller's goroutine. The pieces are decoded
// on all cores, and their results taken in order, so that nothing depends on timing.
package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/input/source"
	"github.com/podfit/podfit/internal/store"
)

// Options are those of snapshot.Loader.
type Options struct {
	FS       fs.FS
	Stdin    io.Reader
	Progress func(bytesRead int64, objects int)
	Limits   Limits
	AllKinds bool
	Warn     func(store.Warning)
	// Sources, unless it is nil, is told where each manifest is.
	Sources *source.Index
}

// Limits are those of snapshot.Limits.
type Limits struct {
	Bytes       int64
	ObjectBytes int
	Objects     int
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Bytes:       cmp.Or(l.Bytes, 16<<30),
		ObjectBytes: cmp.Or(l.ObjectBytes, 16<<20),
		Objects:     cmp.Or(l.Objects, 2_000_000),
	}
}

// Cluster reads the objects of a snapshot.
func Cluster(ctx context.Context, options Options, paths []string) (store.Store, store.Facts, error) {
	cluster := newCluster()
	options.Sources = nil
	inputs, err := run(ctx, options, decode.Snapshot, paths, sinks{cluster.add, cluster.addDescriptions})
	if err != nil {
		return store.Store{}, store.Facts{}, err
	}
	objects, err := cluster.assemble()
	if err != nil {
		return store.Store{}, store.Facts{}, err
	}
	var empty []string
	var skips []skip
	for _, in := range inputs {
		skips = append(skips, in.skips...)
		if !in.useful && (!in.others || cluster.wanted == 0) {
			empty = append(empty, in.name)
		}
	}
	if err := requirePods(skips, objects, cluster.facts); err != nil {
		return store.Store{}, store.Facts{}, err
	}
	if len(skips) > 0 {
		cluster.facts.Warnings = append(cluster.facts.Warnings, warningOf(skips))
	}
	const problem = "holds no nodes, pods or other objects that play a part in scheduling"
	if len(empty) == len(inputs) {
		advice := "save a cluster with: " + store.CaptureCommand
		if warnings := cluster.facts.Warnings; len(warnings) > 0 {
			advice = warnings[0].Message
		}
		return store.Store{}, store.Facts{}, fmt.Errorf("%s: %s; %s", strings.Join(empty, ", "), problem, advice)
	}
	for _, name := range empty {
		cluster.warn(name, store.Warning{Code: store.EmptyInput, Message: problem})
	}
	facts := cluster.finish()
	for _, in := range inputs {
		facts.Inputs = append(facts.Inputs, in.name)
	}
	return objects, facts, nil
}

// Manifests reads objects that are about to be applied.
func Manifests(ctx context.Context, options Options, paths []string) ([]runtime.Object, error) {
	var objects []runtime.Object
	inputs, err := run(ctx, options, decode.Manifest, paths, sinks{sink: func(file string, found decode.Found) {
		objects = append(objects, found.Manifests(options.AllKinds)...)
		for _, warning := range found.Warnings {
			if warning.Message = file + ": " + warning.Message; options.Warn != nil {
				options.Warn(warning)
			}
		}
	}})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, in := range inputs {
		if in.kubernetes {
			return objects, nil
		}
		names = append(names, in.name)
	}
	return nil, fmt.Errorf("%s: holds no Kubernetes objects", strings.Join(names, ", "))
}

// run passes what the paths hold to the sinks, in order.
func run(ctx context.Context, options Options, mode decode.Mode, paths []string, to sinks) ([]*input, error) {
	if len(paths) == 0 {
		return nil, errors.New("no file to read")
	}
	if l := options.Limits; l.Bytes < 0 || l.ObjectBytes < 0 || l.Objects < 0 {
		return nil, fmt.Errorf("a limit is negative: %+v", l)
	}
	options.Limits = options.Limits.withDefaults()
	w := walker{options: options, mode: mode, meter: &meter{ctx: ctx, limit: options.Limits.Bytes}}
	w.pipeline = newPipeline(options, mode, w.meter, to)
	defer w.pipeline.wait() // also after a panic
	var inputs []*input
	var err error
	for _, path := range paths {
		w.input = newInput(path)
		inputs = append(inputs, w.input)
		if err = w.path(path); err == nil {
			err = w.pipeline.finish(w.input)
		}
		if err != nil {
			break
		}
	}
	// An error in a piece comes earlier in the text than the one that stopped the walk.
	return inputs, cmp.Or(w.pipeline.drain(), err, ctx.Err())
}

// meter counts the bytes of all inputs, and ends reading at the limit or on cancellation.
type meter struct {
	ctx         context.Context
	read, limit int64
}

func (m *meter) count(n int) error {
	if m.read += int64(n); m.read > m.limit {
		return fault.Errorf(fault.ErrLimit, "the input is larger than the limit of %d bytes", m.limit)
	}
	return m.ctx.Err()
}

// metered is a reader that counts its bytes. It repeats its error, which the buffers that wrap it would report only once.
type metered struct {
	source io.Reader
	meter  *meter
	err    error
}

func (m *metered) Read(p []byte) (n int, err error) {
	if m.err == nil {
		n, err = m.source.Read(p)
		m.err = cmp.Or(m.meter.count(n), err)
	}
	return n, m.err
}
