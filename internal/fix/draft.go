package fix

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// draft is the user's objects with some steps applied to copies of them.
type draft struct {
	Verifier
	revisions []*revision
	preempts  bool
	// revised finds the revisions, and manifests the index of each manifest.
	revised   map[objectKey]*revision
	manifests map[objectKey]int
}

// revision is one object before and after. before is nil if it is created, after if deleted.
type revision struct {
	before, after store.Object
	// manifest is its index among the manifests, or -1 if it is in the cluster.
	manifest           int
	implied, noCommand bool
}

func (r *revision) object() store.Object { return cmp.Or(r.before, r.after) }

// objectKey is equal for the versions of one object.
type objectKey struct {
	kind                          *store.Kind
	namespace, name, generateName string
}

func keyOf(obj store.Object) objectKey {
	key := objectKey{kind: store.KindOf(obj), name: obj.GetName()}
	if key.kind.Namespaced {
		key.namespace = namespaceOf(obj)
	}
	if key.name == "" {
		key.generateName = obj.GetGenerateName()
	}
	return key
}

func namespaceOf(obj store.Object) string { return cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault) }

// draft returns nil if a step concerns an object that the user did not supply.
func (v Verifier) draft(p Plan) *draft {
	d := &draft{Verifier: v, revised: map[objectKey]*revision{}, manifests: map[objectKey]int{}}
	for i, m := range slices.Backward(v.Manifests) {
		if store.KindOf(m) != nil {
			d.manifests[keyOf(m.(store.Object))] = i
		}
	}
	for _, step := range p {
		if len(step.edits) == 0 {
			return nil
		}
		d.preempts = d.preempts || step.Preempts
		for _, e := range step.edits {
			if !d.apply(e) {
				return nil
			}
		}
	}
	d.revisions = slices.DeleteFunc(d.revisions, func(r *revision) bool {
		return equality.Semantic.DeepEqual(r.before, r.after)
	})
	return d
}

func (d *draft) apply(e Edit) bool {
	key := keyOf(e.object)
	r := d.revised[key]
	if e.change == nil && !e.delete {
		if r != nil || d.supplied().GetByKey(e.object) != nil {
			return false
		}
		r = &revision{after: store.Copy(e.object), manifest: -1, implied: e.implied, noCommand: e.noCommand}
		d.revisions, d.revised[key] = append(d.revisions, r), r
		return true
	}
	if r == nil {
		r = &revision{manifest: -1, noCommand: e.noCommand}
		if i, isManifest := d.manifests[key]; isManifest {
			r.manifest, r.before = i, d.Manifests[i].(store.Object)
		} else if r.before = d.supplied().GetByKey(e.object); r.before == nil {
			return false
		}
		r.after = store.Copy(r.before)
		d.revisions, d.revised[key] = append(d.revisions, r), r
	}
	switch {
	case r.after == nil || e.delete && r.before == nil:
		return false
	case e.delete:
		r.after = nil
	default:
		e.change(r.after)
	}
	return true
}

func (d *draft) simulate(ctx context.Context) (*simulate.Outcome, error) {
	manifests := slices.Clone(d.Manifests)
	var put, drop []runtime.Object
	for _, r := range d.revisions {
		switch {
		case r.manifest >= 0:
			if manifests[r.manifest] = r.after; r.after != nil && !store.Stored(r.after) && d.mustRecreate(r) {
				drop = append(drop, r.before)
			}
		case r.after == nil:
			drop = append(drop, r.before)
		default:
			put = append(put, r.after)
		}
	}
	sim := d.Sim
	if len(put)+len(drop) > 0 {
		var err error
		if sim, err = Derive(sim, sim.Snapshot(), put, drop); err != nil {
			return nil, err
		}
	}
	trial := question.Trial{}
	for i, m := range manifests {
		if m == nil {
			continue // the plan deletes it
		}
		if trial.Manifests = append(trial.Manifests, m); m != d.Manifests[i] {
			trial.Changed = append(trial.Changed, m)
		}
	}
	// Preemption is costly to try in a large cluster. A fix must work without it there, unless it is about priority.
	large := d.nodes() > SmallCluster
	mode := session.Mode{Trial: true, DeleteOutdatedPods: true, ScaleUp: d.ScaleUp, NoPreemption: large && !d.preempts, OnlyOwnRow: large}
	return Asker(sim).InMode(mode).Verify(ctx, d.Question, trial)
}
