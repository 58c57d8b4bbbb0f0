package admit

import (
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// Unchecked names the kinds of which the snapshot holds nothing, so that references to them pass.
type Unchecked struct{ Namespaces, ServiceAccounts, PriorityClasses bool }

// Implied is the annotation on an object that podfit supplied because every cluster has it.
// Such an object says nothing about whether the snapshot covers its kind.
const Implied = "podfit/implied"

// UncheckedIn finds the kinds that every real cluster has and a snapshot lacks altogether.
func UncheckedIn(objects store.Store) Unchecked {
	lacks := func(kind string) bool {
		for obj := range objects.Objects(store.KindNamed(kind), "") {
			if _, implied := obj.GetAnnotations()[Implied]; !implied {
				return false
			}
		}
		return true
	}
	return Unchecked{Namespaces: lacks("Namespace"), ServiceAccounts: lacks("ServiceAccount"), PriorityClasses: lacks("PriorityClass")}
}

// missing returns the evidence that an object does not exist, or none if it does.
func (r *request) missing(kind, namespace, name string) predicates.Evidence {
	if name == "" || r.objects.Get(store.KindNamed(kind), namespace, name) != nil {
		return predicates.Evidence{}
	}
	return predicates.Evidence{Missing: &predicates.MissingObject{Kind: kind, Namespace: namespace, Name: name}}
}
