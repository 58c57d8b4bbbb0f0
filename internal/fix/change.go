package fix

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/fix/patch"
	"github.com/podfit/podfit/internal/observed/manager"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

// The values of Change.Op.
const (
	OpPatch  = "patch"
	OpCreate = "create"
	OpDelete = "delete"
)

// Change is what a fix does to one object. explain.Change describes the fields.
type Change struct {
	Op       string
	Target   store.Object
	Patch    []patch.Operation
	Object   json.RawMessage
	Edits    []string
	Command  string
	Recreate bool
	Manager  *manager.Manager
	Step     int
	// inManifest is set if the target is one of the user's manifests, which is where a tool would look.
	inManifest bool
}

func (c Change) addsNode() bool {
	return c.Op == OpCreate && store.KindOf(c.Target) == store.KindFor[*v1.Node]()
}

// changes returns them in the order in which they must be made.
func (d *draft) changes(proof *simulate.Outcome) ([]Change, error) {
	var changes []Change
	for _, r := range slices.Concat(d.revisions, d.leftBehind(proof)) {
		if r.implied {
			continue
		}
		change, err := d.change(r)
		if err != nil {
			return nil, fmt.Errorf("describing a fix to %s: %w", store.KindAndName(r.object()), err)
		}
		changes = append(changes, change)
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.turn(), b.turn()) })
	return changes, nil
}

// leftBehind deletes the outdated pods of a changed workload that its controller will not replace.
func (d *draft) leftBehind(proof *simulate.Outcome) (deletions []*revision) {
	for _, subject := range proof.Subjects {
		for _, name := range subject.MustDelete {
			pod := store.Get[*v1.Pod](d.supplied(), subject.Namespace, name)
			if pod != nil {
				deletions = append(deletions, &revision{before: pod, manifest: -1})
			}
		}
	}
	return deletions
}

// turn puts what a controller reads before what makes it act. So a template changes after the
// quota that must admit its pods, and before the claims and pods that are made again from it go.
func (c Change) turn() int {
	switch kind := store.KindOf(c.Target).Kind; {
	case c.Op == OpCreate:
		return 0
	case c.Op == OpPatch && !workload.Is(c.Target):
		return 1
	case c.Op == OpPatch:
		return 2
	case kind == "PersistentVolumeClaim":
		return 3
	case kind != "Pod":
		return 4
	}
	return 5
}

func (d *draft) change(r *revision) (change Change, err error) {
	obj := r.object()
	change.Target = obj
	switch {
	case r.before == nil:
		change.Op = OpCreate
		// A node comes from its pool, not from kubectl, and so does what its drivers publish.
		fromPool := slices.Contains(store.KindsNamed("Node", "CSINode", "ResourceSlice"), store.KindOf(obj))
		if change.Object, err = patch.Manifest(obj); !fromPool && !r.noCommand {
			change.Command = patch.CreateCommand(change.Object)
		}
		return change, err
	case r.after == nil:
		change.Op, change.Command = OpDelete, patch.DeleteCommand(obj)
		return change, nil
	}
	change.Op = OpPatch
	if change.Patch, err = patch.Between(r.before, r.after); err != nil || r.noCommand {
		return change, err
	}
	change.Recreate, change.Manager = d.mustRecreate(r), manager.Of(obj)
	// A patch may not fit the real object unless the input shows its layout.
	unsure := !coverage.ObjectShows(obj, coverage.Layout)
	inSource := d.supplied().GetByKey(obj) != obj || unsure || change.Manager != nil
	change.inManifest = d.supplied().GetByKey(obj) != obj && !change.Manager.IsOperator()
	if inSource || change.Recreate {
		change.Edits = prose.Strings(change.Patch)
	}
	if !inSource && !change.Recreate {
		change.Command, err = patch.Command(r.before, r.after, change.Patch)
	} else if !inSource && canReplace(r) {
		change.Command, err = patch.ReplaceCommand(obj, change.Patch, keepsPods(obj))
	}
	return change, err
}

// canReplace reports whether an object may be deleted and created again from what the cluster has of it, with nothing lost.
func canReplace(r *revision) bool {
	if store.Name(r.before) != store.Name(r.after) {
		return false
	}
	switch obj := r.before.(type) {
	case *v1.Pod:
		return !isOwnedPod(obj) && obj.Spec.NodeName == ""
	case *v1.PersistentVolumeClaim:
		return !volumes.Bound(obj)
	}
	return keepsPods(r.before) && store.KindOf(r.before).Typed()
}

// mustRecreate reports whether the API server would refuse a change as an update.
func (d *draft) mustRecreate(r *revision) bool {
	exists := d.supplied().Get(store.KindOf(r.before), keyOf(r.before).namespace, r.before.GetName()) != nil
	return exists && (workload.Immutable(r.before, r.after) != "" || store.Name(r.before) != store.Name(r.after))
}

// whereToMake warns of the first change that belongs elsewhere, and of the first that is no update.
func whereToMake(changes []Change) (cautions []string) {
	if i := slices.IndexFunc(changes, func(c Change) bool { return c.Manager != nil && !c.inManifest }); i >= 0 {
		cautions = append(cautions, changes[i].Manager.Caution(store.KindAndName(changes[i].Target)))
	}
	if i := slices.IndexFunc(changes, func(c Change) bool { return c.Recreate && !c.Manager.IsOperator() }); i >= 0 {
		cautions = append(cautions, cautionsOfRecreating(changes[i])...)
	}
	for _, c := range changes {
		if owner := workload.OwnerOf(c.Target); c.Op == OpPatch && !c.Recreate && owner.BuiltIn() && workload.Is(c.Target) &&
			store.KindOf(c.Target) != store.KindFor[*v1.Pod]() {
			return append(cautions, fmt.Sprintf("Make the change in %s %s, which the snapshot lacks, and not in what it owns.",
				owner.Kind, owner.Name))
		}
	}
	return cautions
}

// cautionsOfRecreating has nothing to say where the fix has steps for that.
func cautionsOfRecreating(c Change) []string {
	switch owner := workload.OwnerOf(c.Target); {
	case isOwnedPod(c.Target):
		return []string{fmt.Sprintf("Make the change in the pod template of %s %s. The snapshot lacks that, so its rollout was not simulated.", owner.Kind, owner.Name)}
	case c.Command != "" && keepsPods(c.Target):
		return []string{fmt.Sprintf("The field is immutable, so the command deletes %s and creates it again. Its pods keep running.", store.KindAndName(c.Target))}
	case c.Command != "":
		return []string{fmt.Sprintf("The field is immutable, so the command deletes %s and creates it again.", store.KindAndName(c.Target))}
	}
	return nil
}
