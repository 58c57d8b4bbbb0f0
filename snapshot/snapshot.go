// Package snapshot holds the state of a cluster: its nodes, pods and every other object
// that plays a part in creating or scheduling a pod.
//
// A [Snapshot] comes from files ([Load], [LoadFS], [Read]), from Go objects ([New]) or from
// a live cluster ([Capture], or a [Mirror] behind informers). It never changes and is safe for concurrent use. Methods such
// as [Snapshot.With] and [Snapshot.CordonNode] return a changed copy, at a cost in
// proportion to the change.
//
// Objects are kept as supplied, without API defaults. Two exceptions save memory: a pod that a
// cluster has stored and bound to a node loses what scheduling never reads, such as its
// environment and probes, and of Events only those that bear on an answer are kept.
// Objects that a Snapshot returns are shared, so copy one with
// DeepCopy before changing it.
package snapshot

import (
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/listfile"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/store"
)

// Snapshot is the immutable state of a cluster. The zero value is an empty cluster.
type Snapshot store.Contents

// Object is a Kubernetes object with standard metadata, such as *v1.Pod.
type Object interface {
	metav1.Object
	runtime.Object
}

// New returns a snapshot of copies of the objects, which may be typed objects, typed lists
// or unstructured. A typed object needs no TypeMeta. Of two objects with the same kind, namespace
// and name the later one stays. Kinds that play no part in scheduling are passed over.
func New(objects ...runtime.Object) (_ *Snapshot, err error) {
	defer fault.Recover(&err)
	found, err := decode.AdoptBeside(store.Store{}, objects...)
	if err != nil {
		return nil, fault.OfInput(err)
	}
	return assemble(store.Store{}, store.Facts{Warnings: found.Warnings}).withReport(found), nil
}

func assemble(objects store.Store, facts store.Facts) *Snapshot {
	return (*Snapshot)(store.NewContents(objects, facts))
}

func (s *Snapshot) contents() *store.Contents { return (*store.Contents)(s) }

func (s *Snapshot) objects() store.Store { return s.contents().Objects() }

// List returns the objects of type T, by namespace and name.
func List[T Object](s *Snapshot) []T { return store.List[T](s.objects(), "") }

// Get returns the named object of type T, or nil. A cluster-scoped kind has the namespace "".
func Get[T Object](s *Snapshot, namespace, name string) T {
	return store.Get[T](s.objects(), namespace, name)
}

// Nodes returns the nodes by name.
func (s *Snapshot) Nodes() []*v1.Node { return List[*v1.Node](s) }

// NodesMatching returns the names of the nodes that a label selector matches, such as "pool=old", in order. It is an error if none does.
func (s *Snapshot) NodesMatching(selector string) (names []string, _ error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, fault.Errorf(fault.ErrInvalid, "%q is not a label selector: %w", selector, err)
	}
	for _, node := range s.Nodes() {
		if parsed.Matches(labels.Set(node.Labels)) {
			names = append(names, node.Name)
		}
	}
	if len(names) == 0 {
		return nil, fault.Errorf(fault.ErrNotFound, "the snapshot has no node that matches %q", selector)
	}
	return names, nil
}

// Pods returns the pods by namespace and name, finished ones included.
func (s *Snapshot) Pods() []*v1.Pod { return List[*v1.Pod](s) }

// Warnings returns what went wrong, short of an error, while reading or capturing.
func (s *Snapshot) Warnings() []Warning {
	var warnings []Warning
	for _, w := range s.contents().Facts().Warnings {
		warnings = append(warnings, Warning(w))
	}
	return warnings
}

// ServerVersion returns the API server's version, such as "v1.34.3", or "" if the source
// did not record it.
func (s *Snapshot) ServerVersion() string { return s.contents().Facts().ServerVersion }

// DeclareWhole returns the snapshot with the caller's word that it holds every object of the cluster. An object that it
// lacks is then missing, even if the snapshot has nothing of that kind or a running pod refers to it.
func (s *Snapshot) DeclareWhole() *Snapshot {
	facts := s.contents().Facts()
	facts.Listed, facts.ListedIn, facts.Partial = map[*store.Kind]bool{}, nil, nil
	for _, kind := range listfile.Listable {
		facts.Listed[kind] = true
	}
	return (*Snapshot)(s.contents().WithFacts(facts))
}
