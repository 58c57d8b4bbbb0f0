package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/controller"
	"github.com/podfit/podfit/internal/engine"
	"github.com/podfit/podfit/internal/patch"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// draft is the user's objects with some steps applied to copies of them.
type draft struct {
	*survey
	// manifests are what is applied to try the draft.
	manifests []runtime.Object
	revisions []*revision
	preempts  bool
}

// revision is one object before and after. before is nil if it is created, after if deleted.
type revision struct {
	before, after store.Object
	// manifest is its index among the draft's manifests, or -1 if it is in the cluster.
	manifest int
	implied  bool
}

func (r *revision) object() store.Object { return cmp.Or(r.before, r.after) }

func sameObject(a store.Object, b runtime.Object) bool {
	kind := store.KindOf(a)
	if store.KindOf(b) != kind {
		return false
	}
	other := b.(store.Object)
	namespace := func(obj store.Object) string { return cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault) }
	return a.GetName() == other.GetName() && (!kind.Namespaced || namespace(a) == namespace(other)) &&
		(a.GetName() != "" || a.GetGenerateName() == other.GetGenerateName())
}

// newDraft returns nil if a step concerns an object that the user did not supply.
func (s *survey) newDraft(manifests []runtime.Object, steps []step) *draft {
	d := &draft{survey: s, manifests: manifests}
	for _, step := range steps {
		if len(step.edits) == 0 {
			return nil
		}
		d.preempts = d.preempts || step.preempts
		for _, e := range step.edits {
			if !d.apply(e) {
				return nil
			}
		}
	}
	d.revisions = slices.DeleteFunc(d.revisions, func(r *revision) bool { return equality.Semantic.DeepEqual(r.before, r.after) })
	return d
}

func (d *draft) apply(e edit) bool {
	i := slices.IndexFunc(d.revisions, func(r *revision) bool { return sameObject(e.object, r.object()) })
	if e.change == nil && !e.delete {
		if i >= 0 || d.supplied.Twin(e.object) != nil {
			return false
		}
		d.revisions = append(d.revisions, &revision{after: store.Copy(e.object), manifest: -1, implied: e.implied})
		return true
	}
	if i < 0 {
		r := &revision{manifest: slices.IndexFunc(d.manifests, func(m runtime.Object) bool { return sameObject(e.object, m) })}
		if r.manifest >= 0 {
			r.before = d.manifests[r.manifest].(store.Object)
		} else if r.before = d.supplied.Twin(e.object); r.before == nil {
			return false
		}
		r.after, i = store.Copy(r.before), len(d.revisions)
		d.revisions = append(d.revisions, r)
	}
	switch r := d.revisions[i]; {
	case r.after == nil || e.delete && r.before == nil:
		return false
	case e.delete:
		r.after = nil
	default:
		e.change(r.after)
	}
	return true
}

// try simulates the draft from scratch, as a user who made the changes would.
func (d *draft) try(ctx context.Context) (*simulate.Outcome, error) {
	manifests := slices.Clone(d.manifests)
	var put, drop []runtime.Object
	for _, r := range d.revisions {
		switch {
		case r.manifest >= 0:
			manifests[r.manifest] = r.after
		case r.after == nil:
			drop = append(drop, r.before)
		default:
			put = append(put, r.after)
		}
	}
	sim := d.sim
	if len(put)+len(drop) > 0 {
		var err error
		if sim, err = derive(sim, sim.Snapshot(), put, drop); err != nil {
			return nil, err
		}
	}
	// In a large cluster, where preemption is dear to try, a fix must work without it unless it is about priority.
	economy := engine.Economy{NoSpareMatrices: true, NoPostFilter: len(d.nodes) > smallCluster && !d.preempts}
	return sim.Apply(economy.In(ctx), slices.DeleteFunc(manifests, func(m runtime.Object) bool { return m == nil })...)
}

func derive(sim *simulate.Simulator, snap *snapshot.Snapshot, put, drop []runtime.Object) (*simulate.Simulator, error) {
	snap, err := snap.Without(drop...)
	if err != nil {
		return nil, err
	}
	if snap, err = snap.With(put...); err != nil {
		return nil, err
	}
	return sim.On(snap)
}

// changes describes the draft as data, with a caution for each object that must be recreated.
func (d *draft) changes() (changes []Change, cautions []string, err error) {
	changes = []Change{}
	for _, r := range d.revisions {
		if r.implied {
			continue
		}
		change, err := d.change(r)
		if err != nil {
			return nil, nil, fmt.Errorf("describing a fix to %s: %w", store.Describe(r.object()), err)
		}
		if changes = append(changes, change); change.Recreate && len(cautions) == 0 {
			cautions = append(cautions, recreation(r.before))
		}
	}
	return changes, cautions, nil
}

func (d *draft) change(r *revision) (change Change, err error) {
	obj := r.object()
	change = Change{Kind: store.KindOf(obj).Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
	fromFile := r.manifest >= 0 && d.outcome.Manifests != nil
	switch {
	case r.before == nil:
		change.Op = "create"
		// A node comes from its pool, not from kubectl, and so does what its drivers publish.
		if change.Object, err = patch.Manifest(obj); !slices.Contains([]string{"Node", "CSINode", "ResourceSlice"}, change.Kind) {
			change.Command = patch.CreateCommand(change.Object)
		}
		return change, err
	case r.after == nil:
		change.Op, change.Command = "delete", patch.DeleteCommand(obj)
		return change, nil
	}
	operations, err := patch.Between(r.before, r.after)
	if err != nil {
		return change, err
	}
	exists := d.supplied.Get(store.KindOf(obj), cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault), obj.GetName()) != nil
	change.Op, change.Recreate = "patch", exists && (immutable(r.before, r.after) || store.Name(r.before) != store.Name(r.after))
	for _, operation := range operations {
		change.Patch = append(change.Patch, PatchOperation(operation))
		if fromFile || change.Recreate {
			change.Edits = append(change.Edits, operation.String())
		}
	}
	if change.Edits == nil {
		change.Command, err = patch.Command(r.before, r.after, operations)
	}
	return change, err
}

// immutable reports whether the API server would refuse a change as an update.
func immutable(before, after store.Object) bool {
	switch was := before.(type) {
	case *v1.Pod:
		// Tolerations may be added and gates removed.
		spec := after.(*v1.Pod).Spec
		if len(spec.Tolerations) >= len(was.Spec.Tolerations) {
			spec.Tolerations = spec.Tolerations[:len(was.Spec.Tolerations)]
		}
		spec.SchedulingGates = was.Spec.SchedulingGates
		return !equality.Semantic.DeepEqual(was.Spec, spec)
	case *batchv1.Job:
		return !equality.Semantic.DeepEqual(was.Spec.Template, after.(*batchv1.Job).Spec.Template)
	case *appsv1.StatefulSet:
		return !equality.Semantic.DeepEqual(was.Spec.VolumeClaimTemplates, after.(*appsv1.StatefulSet).Spec.VolumeClaimTemplates)
	case *v1.PersistentVolume:
		return !equality.Semantic.DeepEqual(was.Spec.NodeAffinity, after.(*v1.PersistentVolume).Spec.NodeAffinity)
	case *v1.PersistentVolumeClaim:
		return !equality.Semantic.DeepEqual(was.Spec, after.(*v1.PersistentVolumeClaim).Spec)
	case *resourcev1.ResourceClaim, *resourcev1.ResourceClaimTemplate:
		return true
	}
	return false
}

func recreation(obj store.Object) string {
	if owner := controller.OwnerOf(obj); owner.Kind != "" && store.KindOf(obj).Kind == "Pod" {
		return fmt.Sprintf("A pod's spec is immutable: make the change in the template behind %s %s, and let it replace the pods.", owner.Kind, owner.Name)
	}
	return fmt.Sprintf("The field is immutable: delete %s and create it again.", store.Describe(obj))
}
