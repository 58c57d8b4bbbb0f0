package fix

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/fix/patch"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// This file puts a plan into words, in the order in which a person must carry it out.

// instruction is a step, or a part of one, with the objects that it changes.
type instruction struct {
	text string
	// loss is empty unless it loses data.
	loss    string
	objects sets.Set[objectKey]
	// follows is set for a later part of a step.
	follows bool
}

// instructions counts new nodes that are made alike together.
func (p Plan) instructions() (all []*instruction) {
	zones, growing := map[string][]string{}, map[string]*instruction{}
	for _, s := range p {
		if s.Growth != nil {
			zones[s.Growth.Model] = append(zones[s.Growth.Model], s.Growth.Zone)
		}
	}
	for _, s := range p {
		first := &instruction{text: s.Summary, loss: s.loss, objects: sets.New[objectKey]()}
		if len(s.places) > 0 {
			first.text = "in " + prose.Few(slices.Compact(slices.Clone(s.places))) + ", " + s.Summary
		}
		sketch := first
		if s.beforehand != "" {
			sketch, first.follows = &instruction{text: s.beforehand, objects: sets.New[objectKey]()}, true
			all = append(all, sketch)
		}
		switch g := s.Growth; {
		case g == nil:
			all = append(all, first)
		case growing[g.Model] == nil:
			first.text, growing[g.Model], all = g.wording(zones[g.Model]), first, append(all, first)
		default:
			first = growing[g.Model]
		}
		second := first
		if s.afterwards != "" {
			second = &instruction{text: s.afterwards, objects: sets.New[objectKey](), follows: true}
			all = append(all, second)
		}
		for _, e := range s.edits {
			switch {
			case e.delete:
				second.objects.Insert(keyOf(e.object))
			case e.noCommand && s.beforehand != "":
				sketch.objects.Insert(keyOf(e.object))
			default:
				first.objects.Insert(keyOf(e.object))
			}
		}
	}
	return all
}

// wording takes the zone of each new node.
func (g Growth) wording(zones []string) string {
	text := fmt.Sprintf("add %s %s", prose.Count(len(zones), "node"), g.Place)
	zones = sets.List(sets.New(zones...).Delete(""))
	// A pool is often named after its zone, and a zone after that word.
	switch {
	case len(zones) == 0, len(zones) == 1 && (len(zones[0]) > 3 && strings.Contains(text, zones[0]) || strings.Contains(text, "zone="+zones[0])):
		return text
	case strings.HasPrefix(zones[0], "zone"):
		return text + ", in " + prose.List(zones)
	}
	return text + prose.Pick(len(zones), ", in zone ", ", in zones ") + prose.List(zones)
}

// summaryOf is one sentence with no full stop. It begins with any loss of data.
func summaryOf(instructions []*instruction) string {
	var losses []string
	var text strings.Builder
	for i, in := range instructions {
		if in.loss != "" {
			losses = append(losses, in.loss)
		}
		if i > 0 && in.follows {
			text.WriteString(", then ")
		} else if i > 0 {
			text.WriteString("; ")
		}
		text.WriteString(in.text)
	}
	return prose.Sentence(afterLoss(prose.Few(losses), text.String()))
}

func afterLoss(loss, text string) string {
	if loss == "" {
		return text
	}
	return "this loses " + loss + " unless you copy it first: " + text
}

// procedure returns the steps in the order of the changes, and numbers each change with its step.
// decisions are those of the plan that change something, in the plan's order.
func procedure(p Plan, changes []Change) (steps []string, decisions []*instruction) {
	instructions := p.instructions()
	byObject, told := map[objectKey][]*instruction{}, sets.New[*instruction]()
	for _, in := range instructions {
		for key := range in.objects {
			byObject[key] = append(byObject[key], in)
		}
	}
	for i := range changes {
		c := &changes[i]
		own := byObject[keyOf(c.Target)]
		for _, in := range own {
			if !told.Has(in) {
				steps = append(steps, afterLoss(in.loss, in.text))
				told.Insert(in)
			}
		}
		// Only the pods that a controller leaves behind are in no instruction.
		if left := changes[i:]; own == nil && (i == 0 || byObject[keyOf(changes[i-1].Target)] != nil) {
			var pods []string
			for ; len(left) > 0 && byObject[keyOf(left[0].Target)] == nil; left = left[1:] {
				pods = append(pods, left[0].Target.GetName())
			}
			steps = append(steps, fmt.Sprintf("delete %s %s, which the controller does not replace by itself", prose.Pick(len(pods), "pod", "pods"), prose.Few(pods)))
		}
		if c.Step = len(steps); c.Recreate && c.Command == "" && !c.Manager.IsOperator() && !isOwnedPod(c.Target) {
			again := Recreation(c.Target)
			steps = append(steps, "that field is immutable, so "+again[0], again[1])
		}
	}
	if len(changes) == 0 {
		return xslices.Map(instructions, func(in *instruction) string { return in.text }), instructions
	}
	return steps, xslices.Filter(instructions, told.Has)
}

func isOwnedPod(obj store.Object) bool {
	_, isPod := obj.(*v1.Pod)
	return isPod && workload.OwnerOf(obj).Kind != ""
}

// keepsPods reports whether a workload that is deleted and created again takes up the pods that it had.
func keepsPods(obj store.Object) bool { return workload.Is(obj) && workload.Of(obj).Traits().Identity }

// Recreation returns the steps that change an immutable field, once the object's manifest has the change.
func Recreation(obj store.Object) []string {
	how, command := "", patch.DeleteCommand(obj)
	if keepsPods(obj) {
		how, command = " with --cascade=orphan, which leaves its pods running", command+" --cascade=orphan"
	} else if _, isPod := obj.(*v1.Pod); !isPod && workload.Is(obj) {
		how = ", which stops its pods"
	}
	return []string{
		fmt.Sprintf("delete %s%s: %s", store.KindAndName(obj), how, command),
		"apply the changed manifest, which creates it again",
	}
}
