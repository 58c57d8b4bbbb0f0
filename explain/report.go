package explain

import (
	"encoding/json"
	"slices"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// APIVersion is the version of a Report's JSON. Fields are added within it, never changed.
const APIVersion = "podfit/v1"

// Report is an outcome with its causes and fixes. Codes, fields and JSON are stable;
// summaries are prose for people and may change. A stored report opens with [ReadJSON].
type Report struct {
	APIVersion        string            `json:"apiVersion"`
	Question          simulate.Question `json:"question"`
	KubernetesVersion string            `json:"kubernetesVersion"`
	// Scope is nil in a stored report that has none.
	Scope    *simulate.Scope    `json:"scope,omitempty"`
	Warnings []snapshot.Warning `json:"warnings"`
	// Causes group the subjects that are not OK, the widest first. A stored report may have none.
	Causes   []RootCause `json:"causes,omitempty"`
	Subjects []Subject   `json:"subjects"`

	inFull bool
}

// RootCause is one reason, with the subjects that it stops. A subject whose pods are stuck in
// different ways is under several.
type RootCause struct {
	// Code is that of the finding, or empty if podfit has none.
	Code    Code   `json:"code"`
	Summary string `json:"summary"`
	// Heading is equal for causes of one kind, such as "Too little cpu", or that follow from one event, such as "Zone c is down".
	// It is prose. A stored report may have none.
	Heading  string       `json:"heading,omitempty"`
	Subjects []SubjectRef `json:"subjects"`
	// SharedFixes is set if the subjects' verified fixes are the same, and make all of them run at once.
	SharedFixes bool `json:"sharedFixes,omitempty"`
}

// SubjectRef names one of a report's subjects.
type SubjectRef struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// InFull returns the report so that its writers leave out no subject, finding or change.
// Otherwise, where several subjects fail, text and Markdown give each cause once.
func (r *Report) InFull() *Report {
	full := *r
	full.inFull = true
	return &full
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
		subject.SkippedNodes, subject.Nearest, subject.Pods = nil, nil, slices.Clone(subject.Pods)
		for j := range subject.Pods {
			subject.Pods[j].Matrix = nil
		}
	}
	return &short
}

// Subject is a workload or pod, explained.
type Subject struct {
	simulate.Subject
	// Location is that of its manifest or, for a victim of preemption, of the priority class in the manifest that began it. See [WithSources].
	Location Location `json:"location,omitzero"`
	// Findings has the one that matters most first.
	Findings []Finding `json:"findings"`
	// Nearest are the nodes that the findings speak of.
	Nearest []Nearest `json:"nearest,omitempty"`
	// Fixes are alternatives, but for those with For. First comes what undoes a mistake or repairs
	// a fault, then what gives the workload what it asked for, then trade-offs.
	Fixes []Fix `json:"fixes"`
	// SharedFixes is set if the verified fixes make all the report's failing subjects run at once.
	SharedFixes bool `json:"sharedFixes,omitempty"`
	// CutShort is set if there may be fixes that were not looked for.
	CutShort Cut `json:"cutShort,omitempty"`
	// Pools say whether scaling each node pool up would help an Unschedulable pod.
	Pools []Pool `json:"pools,omitempty"`
}

// Nearest is the nodes that some pods were meant for and that come nearest to taking them.
type Nearest struct {
	// Pods is empty for a DaemonSet that matches no node.
	Pods []string `json:"pods,omitempty"`
	// Nodes has the nearest first.
	Nodes []string `json:"nodes"`
}

// Finding is one thing that a person should know about a subject.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	// Summary is one plain sentence with names and numbers.
	Summary string `json:"summary"`
	// Field is the path of the subject's field that is concerned, if one is.
	Field string `json:"field,omitempty"`
	// Location is where that field is written. See [WithSources].
	Location Location `json:"location,omitzero"`
	// Facts are its names and numbers as data.
	Facts PackedFacts `json:"facts,omitzero"`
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
	// TradeOff is set if it gives something up: a smaller request, a weaker rule, another team's node.
	TradeOff bool `json:"tradeOff,omitempty"`
	// For names the only pods that it helps, or the other workload that it mends. Its Changes
	// were simulated for those alone, so it is not Verified.
	For string `json:"for,omitempty"`
	// Result says where the subject's pods then ran, and whether the fix is sized for others too.
	Result string `json:"result,omitempty"`
	// Steps are in the order in which to take them. One that loses data says so first, and one that has no Change may end
	// with a colon and its command. Cautions are what to know before taking them.
	Steps    []string `json:"steps"`
	Cautions []string `json:"cautions,omitempty"`
	// Changes has one entry for each object, in the order in which to make them. It is empty where
	// only a person can act. Where a fix is shared so widely that a report would repeat more than
	// 10,000 changes, the first subject has them all and the others only their own.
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
	OpPatch  = "patch"
	OpCreate = "create"
	OpDelete = "delete"
)

// Change is what a fix does to one object.
type Change struct {
	// Op is OpPatch, OpCreate or OpDelete.
	Op   string `json:"op"`
	Kind string `json:"kind"`
	// Group is the API group of a kind that Kubernetes' own clients may not know, such as a custom resource's.
	Group string `json:"group,omitempty"`
	// Namespace is empty if the manifest gave none.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Patch applies to the object as it was supplied, before any defaulting.
	Patch []PatchOperation `json:"patch,omitempty"`
	// Object is what to create.
	Object json.RawMessage `json:"object,omitempty"`
	// Edits are the patch in words, one for each operation, for an object from a manifest or with a Manager.
	Edits []string `json:"edits,omitempty"`
	// Locations has one for each operation, for an object from a manifest. See [WithSources].
	Locations []Location `json:"locations,omitempty"`
	// Command makes the change in a POSIX shell, for an object in the cluster. There is none for a node, nor for a volume,
	// whose Object has a placeholder for its source.
	Command string `json:"command,omitempty"`
	// Recreate is set if a field is immutable, so that the object must be deleted and created again.
	Recreate bool `json:"recreate,omitempty"`
	// Manager is set if a patch would be undone, so that the change belongs there.
	Manager *Manager `json:"manager,omitempty"`
	// Step is the number, from 1, of the last of the fix's Steps that it carries out. It is 0 in a stored report that does not say.
	Step int `json:"step,omitempty"`
}

// Manager is what an object is made from: an operator's object, a Helm release, a GitOps source.
type Manager struct {
	// Tool is "Helm", "Argo CD" and the like. It is empty for an object in the cluster.
	Tool      string `json:"tool,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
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
	// Autoscaler is the one that grows it, if the snapshot shows one. InstanceType is what Karpenter would launch.
	Autoscaler   string `json:"autoscaler,omitempty"`
	InstanceType string `json:"instanceType,omitempty"`
}

// The values of Pool.Reason.
const (
	PoolTooSmall     = "TooSmall"     // a new node would have too little of a resource
	PoolTainted      = "Tainted"      // it would have a taint that the pod does not tolerate
	PoolLacksLabel   = "LacksLabel"   // it would lack a label that the pod needs
	PoolWrongZone    = "WrongZone"    // it would be in the wrong zone
	PoolDaemonSetPod = "DaemonSetPod" // the pod can run only on its own node
	PoolOtherRule    = "OtherRule"    // another rule would reject it
	PoolAtLimit      = "AtLimit"      // its autoscaler may add no more
	PoolHalted       = "Halted"       // its autoscaler adds none at present, or fails to
	PoolUnknown      = "Unknown"      // the snapshot does not show what a new node would be like
)
