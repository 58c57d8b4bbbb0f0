package fix

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/fix/patch"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// Fix is a plan that worked, in words and as data.
type Fix struct {
	Kind            Kind
	Steps, Cautions []string
	// Result says where the pods then ran.
	Result  string
	Changes []Change
	// Harmful is set if it runs less than was asked for, or worse. LastResort is set if it runs
	// the pod without a volume or a device.
	Harmful, LastResort bool
}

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
}

func describe(p Plan, proof *trial) (Fix, error) {
	fix := Fix{
		Kind: p.kind(), Steps: p.wording(), Result: result(proof.outcome),
		Harmful: p.harmful(), LastResort: p.lastResort(),
	}
	for _, s := range p {
		for _, caution := range s.cautions {
			if !slices.Contains(fix.Cautions, caution) {
				fix.Cautions = append(fix.Cautions, caution)
			}
		}
	}
	for _, r := range proof.draft.revisions {
		if r.implied {
			continue
		}
		change, err := proof.draft.change(r)
		if err != nil {
			return Fix{}, fmt.Errorf("describing a fix to %s: %w", store.Describe(r.object()), err)
		}
		fix.Changes = append(fix.Changes, change)
	}
	if i := slices.IndexFunc(fix.Changes, func(c Change) bool { return c.Recreate }); i >= 0 {
		fix.Cautions = append(fix.Cautions, recreation(fix.Changes[i].Target))
	}
	fix.Cautions = append(fix.Cautions, provisos(proof.outcome)...)
	return fix, nil
}

func result(outcome *simulate.Outcome) string {
	nodes := sets.New[string]()
	var victims []string
	for _, subject := range outcome.Subjects {
		for _, pod := range subject.Pods {
			if victims = append(victims, pod.Victims...); pod.Placed() {
				nodes.Insert(pod.Node)
			}
		}
	}
	text := "every pod runs"
	if len(nodes) > 0 {
		text = "runs on " + prose.Few(sets.List(nodes))
	}
	if len(victims) > 0 {
		text += ", evicting " + prose.Few(victims)
	}
	return text
}

// provisos are what the simulation took for granted.
func provisos(outcome *simulate.Outcome) []string {
	var cautions []string
	for _, subject := range outcome.Subjects {
		if pods := subject.MustDelete; len(pods) > 0 {
			cautions = append(cautions, "Then delete "+prose.Few(pods)+", which the controller will not replace by itself.")
		}
	}
	if slices.ContainsFunc(outcome.Warnings, func(w snapshot.Warning) bool { return w.Code == simulate.WarningUnchecked }) {
		cautions = append(cautions, "It also relies on a reference that went unchecked: see the warnings.")
	}
	return cautions
}

// wording returns the steps in words, with new nodes that are made alike counted together.
func (p Plan) wording() []string {
	zones := map[string][]string{}
	for _, s := range p {
		if s.Growth != nil {
			zones[s.Growth.Model] = append(zones[s.Growth.Model], s.Growth.Zone)
		}
	}
	var texts []string
	for _, s := range p {
		if s.Growth == nil {
			texts = append(texts, s.Summary)
		} else if in := zones[s.Growth.Model]; in != nil {
			texts = append(texts, s.Growth.wording(in))
			delete(zones, s.Growth.Model)
		}
	}
	return texts
}

// wording takes the zone of each new node.
func (g Growth) wording(zones []string) string {
	text := fmt.Sprintf("add %s %s", prose.Count(len(zones), "node"), g.Place)
	// A pool is often named after its zone.
	if zones = sets.List(sets.New(zones...)); !strings.Contains(text, zones[0]) {
		text += ", in " + prose.List(zones)
	}
	return text
}

func (d *draft) change(r *revision) (change Change, err error) {
	obj := r.object()
	change.Target = obj
	switch {
	case r.before == nil:
		change.Op = OpCreate
		// A node comes from its pool, not from kubectl, and so does what its drivers publish.
		fromPool := slices.Contains(store.KindsNamed("Node", "CSINode", "ResourceSlice"), store.KindOf(obj))
		if change.Object, err = patch.Manifest(obj); !fromPool {
			change.Command = patch.CreateCommand(change.Object)
		}
		return change, err
	case r.after == nil:
		change.Op, change.Command = OpDelete, patch.DeleteCommand(obj)
		return change, nil
	}
	change.Op, change.Recreate = OpPatch, d.mustRecreate(r)
	if change.Patch, err = patch.Between(r.before, r.after); err != nil {
		return change, err
	}
	if change.Recreate || r.manifest >= 0 && d.FromFiles {
		change.Edits = prose.Strings(change.Patch)
		return change, nil
	}
	change.Command, err = patch.Command(r.before, r.after, change.Patch)
	return change, err
}

// mustRecreate reports whether the API server would refuse a change as an update.
func (d *draft) mustRecreate(r *revision) bool {
	exists := d.supplied().Get(store.KindOf(r.before), namespaceOf(r.before), r.before.GetName()) != nil
	return exists && (workload.Immutable(r.before, r.after) != "" || store.Name(r.before) != store.Name(r.after))
}

func recreation(obj store.Object) string {
	if _, isPod := obj.(*v1.Pod); isPod && workload.OwnerOf(obj).Kind != "" {
		owner := workload.OwnerOf(obj)
		return fmt.Sprintf("A pod's spec is immutable: make the change in the template behind %s %s, and let it replace the pods.",
			owner.Kind, owner.Name)
	}
	return fmt.Sprintf("The field is immutable: delete %s and create it again.", store.Describe(obj))
}
