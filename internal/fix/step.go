// Package fix searches for the changes that make a subject run, and proves them by simulation.
// It knows no rule: a Problem tells it which steps to try.
package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/store"
)

// Kind is who has to act. The values are those of explain.FixKind.
type Kind string

// The kinds.
const (
	Workload Kind = "workload"
	Cluster  Kind = "cluster"
	Capacity Kind = "capacity"
)

// Action names what a step does, such as "tolerate". It is equal for steps that differ only in
// names and numbers.
type Action string

// Step is one thing that a person would do. It may touch several objects. Its action and details
// identify it; its words play no part in the search.
type Step struct {
	Summary string
	Cost    Cost
	// Preempts is set for a step that works by preemption.
	Preempts bool
	// Growth is set for a step that adds one node, so that several read as one.
	Growth *Growth

	kind    Kind
	action  Action
	details string
	// slot is equal for steps that set the same thing, of which the latest stands.
	slot string
	// places are the objects in which a person takes the step, where the report has to say.
	places   []string
	cautions []string
	edits    []Edit
	// beforehand words the sketched objects and afterwards the deletions, if those are steps of their own.
	beforehand, afterwards string
	// loss names the data that the step loses.
	loss string
}

// Growth is where a new node goes.
type Growth struct {
	// Model is equal for nodes that are made alike.
	Model, Zone string
	// Place follows "add 2 nodes" in a sentence.
	Place string
}

// ToWorkload returns a step that the workload's owner takes. details are the names and numbers
// that tell it from other steps with the same action.
func ToWorkload(action Action, cost Cost, details ...string) Step {
	return newStep(Workload, action, cost, details)
}

// ToCluster is ToWorkload for a step that changes something else in the cluster.
func ToCluster(action Action, cost Cost, details ...string) Step {
	return newStep(Cluster, action, cost, details)
}

// ToCapacity is ToWorkload for a step that lets an autoscaler add nodes.
func ToCapacity(action Action, cost Cost, details ...string) Step {
	return newStep(Capacity, action, cost, details)
}

// AddNode returns the step that adds a node with a name.
func AddNode(cost Cost, name string, growth Growth) Step {
	s := newStep(Capacity, "add-node", cost, []string{name, growth.Model})
	s.Growth = &growth
	return s
}

func newStep(kind Kind, action Action, cost Cost, details []string) Step {
	s := Step{Cost: cost, kind: kind, action: action}.Also(details...)
	return s.In(string(action), s.details)
}

func joined(parts []string) string { return strings.Join(parts, "\x00") + "\x00" }

// Also adds details.
func (s Step) Also(details ...string) Step {
	s.details += joined(details)
	return s
}

// In names the thing that a step sets, so that it takes the place of an earlier step that set it.
func (s Step) In(slot ...string) Step {
	s.slot = joined(slot)
	return s
}

// For tells the step from the same one taken for another workload.
func (s Step) For(owner ...string) Step {
	s.slot = joined(owner) + s.slot
	return s
}

// At names the object in which a person takes the step, such as "Deployment web".
func (s Step) At(place string) Step {
	s.places = []string{place}
	return s
}

// Repeats reports whether a step does to its workload what another does to another.
func (s Step) Repeats(other Step) bool {
	return s.kind == Workload && s.action == other.action && s.details == other.details && s.target() != other.target()
}

// Joining makes one step of it and others that repeat it.
func (s Step) Joining(others ...Step) Step {
	s.places, s.edits = slices.Clip(s.places), slices.Clip(s.edits)
	for _, other := range others {
		s.places, s.edits, s.Cost = append(s.places, other.places...), append(s.edits, other.edits...), max(s.Cost, other.Cost)
	}
	return s
}

// target is the slot, within the namespace of what the step changes.
func (s Step) target() string {
	if len(s.edits) == 0 {
		return s.slot
	}
	return s.slot + s.edits[0].object.GetNamespace()
}

// Saying gives the step its words, which begin with a verb in lower case.
func (s Step) Saying(format string, args ...any) Step {
	s.Summary = fmt.Sprintf(format, args...)
	return s
}

// Warning adds a sentence that one should read before taking the step.
func (s Step) Warning(format string, args ...any) Step {
	s.cautions = append(slices.Clip(s.cautions), fmt.Sprintf(format, args...))
	return s
}

// After gives the objects that the step sketches words of their own, as the step that comes before its other edits.
func (s Step) After(format string, args ...any) Step {
	s.beforehand = fmt.Sprintf(format, args...)
	return s
}

// Then gives the step's deletions words of their own, as the step that follows its other edits.
func (s Step) Then(format string, args ...any) Step {
	s.afterwards = fmt.Sprintf(format, args...)
	return s
}

// LossLead begins the caution of a step that loses data.
const LossLead = "It loses "

// Losing names the data that the step loses, such as "the data of claim db". The step then says so first.
func (s Step) Losing(format string, args ...any) Step {
	s.loss = fmt.Sprintf(format, args...)
	return s.Warning(LossLead+"%s unless you copy that first.", s.loss)
}

// Doing adds edits.
func (s Step) Doing(edits ...Edit) Step {
	s.edits = slices.Concat(s.edits, edits)
	return s
}

// Edit does exactly one of three things to an object.
type Edit struct {
	object store.Object
	// change modifies a copy of object as supplied. If it is nil, object is created or deleted.
	change func(store.Object)
	delete bool
	// implied edits follow by themselves, as DaemonSet pods do on a new node. They are not listed.
	implied bool
	// noCommand is set for an edit that no command could make as it stands.
	noCommand bool
}

// Changing modifies a copy of the supplied object that has obj's kind and name.
func Changing[T store.Object](obj T, change func(T)) Edit {
	return Edit{object: obj, change: func(own store.Object) { change(own.(T)) }}
}

// Reporting is Changing for what a driver will report once a person has acted.
func Reporting[T store.Object](obj T, change func(T)) Edit {
	edit := Changing(obj, change)
	edit.noCommand = true
	return edit
}

// Creating creates an object.
func Creating(obj store.Object) Edit { return Edit{object: obj} }

// Sketching is Creating for an object with a part that only its owner can fill in, such as a volume's source.
func Sketching(obj store.Object) Edit { return Edit{object: obj, noCommand: true} }

// Implying is Creating for an object that arrives by itself.
func Implying(obj store.Object) Edit { return Edit{object: obj, implied: true} }

// Deleting deletes the supplied object that has obj's kind and name.
func Deleting(obj store.Object) Edit { return Edit{object: obj, delete: true} }
