package simulate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/snapshot"
)

// Outcome is the answer to one question.
type Outcome struct {
	Question Question
	// KubernetesVersion is the release in whose words the messages are.
	KubernetesVersion string
	Scope             Scope
	// Warnings say what the snapshot lacks and what is not modelled, those that bear most on the answer first.
	Warnings []snapshot.Warning
	Subjects []Subject
	// Manifests are those given to Apply or Headroom, with lists taken apart and unstructured ones decoded.
	Manifests []runtime.Object
	// After is the cluster at the end, for asking a further question. It is nil in an answer from Inspect.
	After *snapshot.Snapshot
}

// OK reports whether every subject is.
func (o *Outcome) OK() bool {
	return !slices.ContainsFunc(o.Subjects, func(s Subject) bool { return !s.OK })
}

// Scope is what an Outcome is about.
type Scope struct {
	// Inputs are the paths that the snapshot was loaded from, if it was.
	Inputs []string `json:"inputs,omitempty"`
	Nodes  int      `json:"nodes"`
	// ClusterVersion is the cluster's own release, if the messages are in the words of another.
	ClusterVersion string `json:"clusterVersion,omitempty"`
	// Namespaces is empty if the answer covers all.
	Namespaces []string `json:"namespaces,omitempty"`
	// Targets are what the question names: pods and workloads as "Kind name", nodes, or zones.
	Targets []string `json:"targets,omitempty"`
	// WhatIf says, for people, how the snapshot was changed after it was loaded.
	WhatIf []string `json:"whatIf,omitempty"`
	// PassedOver are the kinds among the manifests that are not known to run pods, or to bear on them.
	PassedOver []string `json:"passedOver,omitempty"`
	// HelmRelease and NewOnly are the [ApplyOptions].
	HelmRelease string `json:"helmRelease,omitempty"`
	NewOnly     bool   `json:"newOnly,omitempty"`
	// Removed are the objects that Helm would delete, and StuckBefore the workloads that NewOnly leaves out. Each is "Kind namespace/name".
	Removed     []string `json:"removed,omitempty"`
	StuckBefore []string `json:"stuckBefore,omitempty"`
}

// Strict returns an error if the answer rests on something that went unchecked. That is what
// every warning says, but for those about wording, a repeated key, kinds that the cluster does not serve, and a
// failure that a subject has too.
func (o *Outcome) Strict() error {
	var unchecked []store.Warning
	for _, warning := range o.Warnings {
		if warning.Code != WarningVersionOutOfRange && warning.Code != store.DuplicateKey {
			unchecked = append(unchecked, store.Warning(warning))
		}
	}
	lines, commands := store.Digest(unchecked)
	if len(lines) == 0 {
		return nil
	}
	for _, command := range commands {
		lines = append(lines, store.SaveLead+" "+command)
	}
	return fault.Errorf(ErrIncomplete, "the answer rests on what went unchecked:\n%s", strings.Join(lines, "\n"))
}
