package simulate

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Scope is what an Outcome is about.
type Scope struct {
	// Inputs are the paths that the snapshot was loaded from, if it was.
	Inputs []string `json:"inputs,omitempty"`
	Nodes  int      `json:"nodes"`
	// Namespaces is empty if the answer covers all.
	Namespaces []string `json:"namespaces,omitempty"`
	// Targets are what the question names: pods and workloads as "Kind name", nodes, or a zone.
	Targets []string `json:"targets,omitempty"`
	// WhatIf says, for people, how the snapshot was changed after it was loaded.
	WhatIf []string `json:"whatIf,omitempty"`
	// PassedOver are the kinds among the manifests that are not known to run pods, or to bear on them.
	PassedOver []string `json:"passedOver,omitempty"`
}

// scope is for a question about the whole cluster, or as much of it as the snapshot shows.
func (s *Simulator) scope(targets ...string) Scope {
	scope := Scope{
		Inputs: s.contents().Facts().Inputs, Nodes: len(s.state().Nodes()), Targets: targets, WhatIf: s.contents().WhatIf(),
	}
	if s.sight().described || slices.ContainsFunc(s.session().Gaps(), func(w store.Warning) bool { return w.Code == WarningPartialNamespaces }) {
		scope.Namespaces = slices.DeleteFunc(namespacesWithPods(s.supplied()), func(name string) bool { return name == store.Unnamed })
	}
	return scope
}

// scopeOf is for a question about some subjects.
func (s *Simulator) scopeOf(subjects []Subject) Scope {
	scope, namespaces := s.scope(), sets.New[string]()
	for i := range subjects {
		namespaces.Insert(subjects[i].Namespace)
		scope.Targets = append(scope.Targets, subjects[i].Kind+" "+subjects[i].Name)
	}
	scope.Namespaces = sets.List(namespaces.Delete(""))
	return scope
}

// namespacesWithPods lists those that have a pod or a workload.
func namespacesWithPods(objects store.Store) []string {
	namespaces := sets.New[string]()
	for _, kind := range append(workload.ControllersIn(objects), store.KindFor[*v1.Pod]()) {
		namespaces.Insert(slices.Collect(objects.Namespaces(kind))...)
	}
	return sets.List(namespaces.Delete(""))
}

// Strict returns an error if the answer rests on something that went unchecked. That is what
// every warning says, but for those about wording, a repeated key, kinds that the cluster does not serve, and a
// failure that a subject has too.
func (o *Outcome) Strict() error {
	var doubts warningList
	for _, warning := range o.Warnings {
		if warning.Code != WarningVersionOutOfRange && warning.Code != store.DuplicateKey {
			doubts = append(doubts, store.Warning(warning))
		}
	}
	lines, commands := store.Digest(doubts)
	if len(lines) == 0 {
		return nil
	}
	return fault.Errorf(ErrIncomplete, "the answer rests on what went unchecked:\n%s", strings.Join(slices.Concat(lines, commands), "\n"))
}
