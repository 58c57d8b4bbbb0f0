package explain

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/snapshot"
)

// Apply makes the fix's changes to copies of a snapshot and of the manifests, if there were any, that its report is about.
//
// To see the result, apply the returned manifests to the returned snapshot. A changed workload of the snapshot is
// among them, so that it is rolled out. A new node comes with its DaemonSets' pods still to be created.
// It is an error if the fix has no Changes, or if an object that it changes is in neither input.
func (f Fix) Apply(snap *snapshot.Snapshot, manifests ...runtime.Object) (_ *snapshot.Snapshot, _ []runtime.Object, err error) {
	defer fault.Recover(&err)
	if snap == nil || len(f.Changes) == 0 {
		return nil, nil, errors.New("the snapshot is nil, or the fix is one that only a person can make")
	}
	in := inputs{snap: snap}
	if in.manifests, err = decode.Manifests(in.objects(), manifests); err != nil {
		return nil, nil, fault.OfInput(err)
	}
	for _, change := range f.Changes {
		if err := in.make(change); err != nil {
			return nil, nil, fmt.Errorf("%s %s %s: %w", change.Op, change.Kind, change.Name, err)
		}
	}
	return in.snap, in.manifests, nil
}

// inputs are those of a question, with the changes made so far.
type inputs struct {
	snap      *snapshot.Snapshot
	manifests []runtime.Object
}

func (in *inputs) objects() store.Store { return (*store.Contents)(in.snap).Objects() }

func (in *inputs) make(c Change) (err error) {
	if c.Op == OpCreate {
		in.snap, err = in.snap.With(&runtime.Unknown{Raw: c.Object})
		return err
	}
	var live store.Object
	for _, kind := range store.KindsIn(in.objects()) {
		if c.isOf(kind) {
			live = cmp.Or(live, in.objects().Get(kind, c.Namespace, c.Name), in.objects().Get(kind, c.namespace(), c.Name))
		}
	}
	switch i := slices.IndexFunc(in.manifests, c.concerns); {
	case i < 0 && live == nil:
		return fault.Errorf(fault.ErrNotFound, "it is in neither the snapshot nor the manifests")
	case c.Op == OpDelete && i >= 0:
		in.manifests = slices.Delete(in.manifests, i, i+1)
	case c.Op == OpDelete:
		in.snap, err = in.snap.Without(live)
	case i >= 0:
		in.manifests[i], err = c.patched(in.manifests[i].(store.Object))
		if err == nil && c.Recreate && live != nil && !store.Stored(in.manifests[i].(store.Object)) {
			in.snap, err = in.snap.Without(live)
		}
	default:
		return in.patchLive(c, live)
	}
	return err
}

func (in *inputs) patchLive(c Change, live store.Object) error {
	next, err := c.patched(live)
	if err == nil && workload.Is(next) {
		in.manifests = append(in.manifests, next)
	} else if err == nil {
		in.snap, err = in.snap.With(next)
	}
	return err
}

func (c Change) namespace() string { return cmp.Or(c.Namespace, metav1.NamespaceDefault) }

func (c Change) isOf(kind *store.Kind) bool {
	return kind != nil && kind.Kind == c.Kind && (c.Group == kind.Group || c.Group == "" && kind.Typed())
}

func (c Change) concerns(manifest runtime.Object) bool {
	obj, isObject := manifest.(store.Object)
	return isObject && c.isOf(store.KindOf(obj)) && obj.GetName() == c.Name &&
		cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault) == c.namespace()
}

func (c Change) patched(obj store.Object) (store.Object, error) {
	var patch jsonpatch.Patch
	operations, err := json.Marshal(c.Patch)
	if err == nil {
		patch, err = jsonpatch.DecodePatch(operations)
	}
	text, marshalErr := json.Marshal(obj)
	if err = cmp.Or(err, marshalErr); err != nil {
		return nil, err
	}
	if text, err = patch.Apply(text); err != nil {
		return nil, fmt.Errorf("the object is not the one that the fix was made for: %w", err)
	}
	next := store.KindOf(obj).New()
	return next, json.Unmarshal(text, next)
}
