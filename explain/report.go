package explain

import (
	"encoding/json"
	"slices"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/rule"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// APIVersion is the version of a Report's JSON. Fields are added within it, never changed.
const APIVersion = "podfit/v1"

// Report is an outcome with its causes and fixes. Codes, fields and JSON are stable;
// summaries are prose for people and may change. A stored report opens with json.Unmarshal.
type Report struct {
	APIVersion        string            `json:"apiVersion"`
	Question          simulate.Question `json:"question"`
	KubernetesVersion string            `json:"kubernetesVersion"`
	// Scope is nil in a stored report that has none.
	Scope    *simulate.Scope    `json:"scope,omitempty"`
	Warnings []snapshot.Warning `json:"warnings"`
	Subjects []Subject          `json:"subjects"`
}

// OK reports whether every subject is.
func (r *Report) OK() bool {
	return !slices.ContainsFunc(r.Subjects, func(s Subject) bool { return !s.OK })
}

// WithoutMatrix returns the report with no matrix, for a shorter output.
func (r *Report) WithoutMatrix() *Report {
	short := *r
	short.Subjects = slices.Clone(r.Subjects)
	for i := range short.Subjects {
		subject := &short.Subjects[i]
		subject.SkippedNodes, subject.Pods = nil, slices.Clone(subject.Pods)
		for j := range subject.Pods {
			subject.Pods[j].Matrix = nil
		}
	}
	return &short
}

// Subject is a workload or pod, explained.
type Subject struct {
	simulate.Subject
	// Findings has the one that matters most first.
	Findings []Finding `json:"findings"`
	// Fixes are alternatives, the least invasive first. Unverified advice comes last, unless
	// something is broken and the verified fixes only work around it.
	Fixes []Fix `json:"fixes"`
	// SharedFixes is set if the verified fixes make all the report's failing subjects run at once.
	SharedFixes bool `json:"sharedFixes,omitempty"`
	// Pools say whether scaling each node pool up would help an Unschedulable pod.
	Pools []Pool `json:"pools,omitempty"`
}

// Finding is one thing that a person should know about a subject.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	// Summary is one plain sentence with names and numbers.
	Summary string `json:"summary"`
	// Field is the path of the subject's field that is concerned, if one is.
	Field string `json:"field,omitempty"`
}

// Severity is the part that a finding plays.
type Severity string

// The severities.
const (
	Cause Severity = "cause" // it keeps a pod from running
	Trap  Severity = "trap"  // it blocks nothing yet, and is probably not what was meant
	Note  Severity = "note"  // it gives context
)

// Fix is a set of changes that are all needed.
type Fix struct {
	Summary string  `json:"summary"`
	Kind    FixKind `json:"kind"`
	// Verified is set if the changes were applied to a copy and every pod then ran.
	Verified bool `json:"verified"`
	// Result says where the pods then ran.
	Result string `json:"result,omitempty"`
	// Steps are the changes in words, and Cautions what to know before making them.
	Steps    []string `json:"steps"`
	Cautions []string `json:"cautions,omitempty"`
	// Changes has one entry for each object. It is empty where only a person can act.
	Changes []Change `json:"changes"`
}

// FixKind is who has to act.
type FixKind string

// The kinds of fix. One that changes both the workload and the cluster is ChangeCluster.
const (
	ChangeWorkload FixKind = "workload"
	ChangeCluster  FixKind = "cluster"
	AddCapacity    FixKind = "capacity"
	Manual         FixKind = "manual"
)

// The values of Change.Op.
const (
	OpPatch  = fix.OpPatch
	OpCreate = fix.OpCreate
	OpDelete = fix.OpDelete
)

// Change is what a fix does to one object.
type Change struct {
	// Op is OpPatch, OpCreate or OpDelete.
	Op   string `json:"op"`
	Kind string `json:"kind"`
	// Namespace is empty if the manifest gave none.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Patch applies to the object as it was supplied, before any defaulting.
	Patch []PatchOperation `json:"patch,omitempty"`
	// Object is what to create.
	Object json.RawMessage `json:"object,omitempty"`
	// Edits are the patch in words, one for each operation, for an object from a manifest.
	Edits []string `json:"edits,omitempty"`
	// Command makes the change in a POSIX shell, for an object in the cluster.
	Command string `json:"command,omitempty"`
	// Recreate is set if a field is immutable, so that the object must be deleted and created again.
	Recreate bool `json:"recreate,omitempty"`
}

// PatchOperation is one RFC 6902 add, remove or replace.
type PatchOperation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Pool says whether new nodes in one pool would take the pod.
type Pool struct {
	Name string `json:"name"`
	// Label is the node label that has the name.
	Label string `json:"label,omitempty"`
	Nodes int    `json:"nodes"`
	Helps bool   `json:"helps"`
	// Zones are those where a new node would take the pod.
	Zones []string `json:"zones,omitempty"`
	// Reason is why it would not, such as PoolTooSmall. Detail gives the names and numbers.
	Reason string `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// The values of Pool.Reason.
const (
	PoolTooSmall     = rule.PoolTooSmall     // a new node would have too little of a resource
	PoolTainted      = rule.PoolTainted      // it would have a taint that the pod does not tolerate
	PoolLacksLabel   = rule.PoolLacksLabel   // it would lack a label that the pod needs
	PoolWrongZone    = rule.PoolWrongZone    // it would be in the wrong zone
	PoolDaemonSetPod = rule.PoolDaemonSetPod // the pod can run only on its own node
	PoolOtherRule    = rule.PoolOtherRule    // another rule would reject it
)
