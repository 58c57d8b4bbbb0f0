package simulate

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/snapshot"
)

// Subject is a workload, a pod that has no owner, or any other manifest that the API server refuses.
type Subject struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// OK is set when every pod that the subject should have runs or would be placed, and the
	// cluster records no failure of it.
	OK bool `json:"ok"`
	// Desired is the number of pods that it should have, and Running the number that had a
	// node already and keep it. Running pods are not in Pods, unless one is the subject.
	Desired int `json:"desired"`
	Running int `json:"running"`
	// Unchanged is set if a manifest leaves the spec of the cluster's workload as it is, as far as the snapshot shows.
	// Changes says, for people, what it changes otherwise, such as "replicas 3 → 5". A new workload has neither.
	Unchanged bool     `json:"unchanged,omitempty"`
	Changes   []string `json:"changes,omitempty"`
	// PreemptedBy, as "Kind namespace/name", is set if it is a subject only because that workload's pods evict its own.
	PreemptedBy string `json:"preemptedBy,omitempty"`
	// Displaced is set for such a subject, and in an answer from Drain, LoseNode or LoseZone. Only the pods that must move then count.
	Displaced bool `json:"displaced,omitempty"`
	// StaysUp is then the fewest of its pods that are ready at any moment. Only a budget makes a drain wait for a replacement.
	StaysUp *int `json:"staysUp,omitempty"`
	// Outdated counts the pods of an earlier template that a rollout cannot replace.
	Outdated int `json:"outdated,omitempty"`
	// Updating counts the pods of an earlier template that a rollout which is under way has yet to replace.
	Updating int `json:"updating,omitempty"`
	// Headroom is the number of further replicas that fit, in an answer from Simulator.Headroom.
	Headroom *int `json:"headroom,omitempty"`
	Hold     Hold `json:"hold,omitempty"`
	// WaitingOn is the pod that its controller needs ready, or gone, before it creates the next.
	WaitingOn string `json:"waitingOn,omitempty"`
	// MustDelete are outdated pods that cannot run and that no controller replaces.
	MustDelete []string `json:"mustDelete,omitempty"`
	Outage     *Outage  `json:"outage,omitempty"`
	// Pending is how far it has got in the cluster, if it lacks pods there or one of them has not started.
	Pending *Pending `json:"pending,omitempty"`
	// Scaler sets its count, Gang is the group that its pods start with, and Queue holds it back.
	Scaler *Scaler    `json:"scaler,omitempty"`
	Gang   *Gang      `json:"gang,omitempty"`
	Queue  *QueueWait `json:"queue,omitempty"`
	// Records are the current failures that the cluster itself has recorded.
	Records []Record `json:"records,omitempty"`
	// Injected is what its new pods are given besides their template.
	Injected *Injection `json:"injected,omitempty"`
	// Mutations are what admission policies and optional plugins give its pods.
	Mutations []predicates.Mutation `json:"mutations,omitempty"`
	// Refusals are all those of the first creation to fail. The API server returns the first.
	Refusals []Refusal `json:"refusals"`
	// ClaimRefusals are those of a claim that is generated for a pod once the pod exists: an
	// ephemeral volume's, or one from a ResourceClaimTemplate.
	ClaimRefusals []Refusal `json:"claimRefusals,omitempty"`
	// Defaults are the requests and limits that its new pods get without having set them.
	Defaults []predicates.InjectedDefault `json:"defaults,omitempty"`
	// NewNodes are those that an autoscaler would add for its pods, under WithScaleUp.
	NewNodes []NewNode `json:"newNodes,omitempty"`
	// SkippedNodes are those that get no pod of a DaemonSet, and why.
	SkippedNodes []Row       `json:"skippedNodes,omitempty"`
	Pods         []PodResult `json:"pods"`

	// Object is the subject as it was supplied, or nil for an owner that the snapshot lacks.
	Object runtime.Object `json:"-"`
	// After is the cluster once all that can be placed is, with defaults applied and claims bound.
	After *snapshot.Snapshot `json:"-"`
}

// Scaler is a HorizontalPodAutoscaler or a KEDA ScaledObject.
type Scaler struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Min  int    `json:"min"`
	Max  int    `json:"max"`
}

// Hold is why a controller creates no pod although nothing refuses one.
type Hold string

// The holds. A subject with ZeroReplicas, Finished, ManagedElsewhere, NoNodeYet, Idle or NotChecked is OK.
const (
	Paused           Hold = "Paused"
	Suspended        Hold = "Suspended"
	ZeroReplicas     Hold = "ZeroReplicas"
	NoMatchingNode   Hold = "NoMatchingNode"
	Finished         Hold = "Finished"
	ManagedElsewhere Hold = "ManagedElsewhere"
	// Queued is a workload that its queue has not admitted, and NotChecked one whose pods podfit cannot build.
	Queued     Hold = "Queued"
	NotChecked Hold = "NotChecked"
	// NoNodeYet is a DaemonSet that matches only nodes that Karpenter has had no reason to launch.
	NoNodeYet Hold = "NoNodeYet"
	// Idle is a DaemonSet that matches no node, shows no mistake, and that the question neither names nor changes.
	Idle Hold = "Idle"
)

// Refusal is the API server's no to one creation.
type Refusal struct {
	// Code is the admission step.
	Code predicates.Name `json:"code"`
	// Kind is that of the refused object: a pod, a claim, a ReplicaSet, the workload itself.
	Kind     string              `json:"kind"`
	Message  string              `json:"message"`
	Evidence predicates.Evidence `json:"evidence"`

	// Cause is the error in Message, without the name of the object. For an invalid object it is
	// an aggregate of *field.Error. A stored report does not keep it.
	Cause error `json:"-"`
}

// Gang is the PodGroup of a subject's waiting pods. Other subjects may have pods in it too.
type Gang struct {
	Name string `json:"name"`
	// Missing is set if there is no such group.
	Missing bool `json:"missing,omitempty"`
	// Minimum is how many pods it needs at once. Of its Pods, Fit have a node or would get one.
	Minimum int `json:"minimum"`
	Pods    int `json:"pods"`
	Fit     int `json:"fit"`
	// Blocker is the first of its pods to get no node, if one was tried.
	Blocker string `json:"blocker,omitempty"`
	// Phase is the one that a PodGroup of Volcano or of the coscheduling plugin records.
	Phase string `json:"phase,omitempty"`
}

// QueueWait is why a queue of Kueue's or Volcano's has not admitted a subject.
type QueueWait struct {
	// Kind is "ClusterQueue", "LocalQueue", Volcano's "Queue", or "PodGroup" if that asks for more than the cluster has.
	Kind   string      `json:"kind"`
	Name   string      `json:"name"`
	Reason QueueReason `json:"reason"`
	// Resources are those that the queue lacks.
	Resources []v1.ResourceName `json:"resources,omitempty"`
	// Detail is for people, and Recorded is the queue's own message.
	Detail   string `json:"detail"`
	Recorded string `json:"recorded,omitempty"`
}

// QueueReason sorts waits. Only QueueBusy is known to end by itself.
type QueueReason string

// The reasons.
const (
	QueueMissing   QueueReason = "Missing"   // there is no such queue
	QueueStopped   QueueReason = "Stopped"   // it admits nothing, or the workload is deactivated
	QueueUncovered QueueReason = "Uncovered" // it has no quota at all for a resource
	QueueTooLarge  QueueReason = "TooLarge"  // the workload needs more than its whole quota
	QueueMismatch  QueueReason = "Mismatch"  // it does not serve the namespace, or has no flavor that suits
	QueueBusy      QueueReason = "Busy"      // other workloads have to end first
	QueueInvalid   QueueReason = "Invalid"   // Kueue does not accept the workload as it is written
	QueueOther     QueueReason = "Other"     // anything else, such as an admission check
)

// NewNode is one that an autoscaler would add.
type NewNode struct {
	// Name is podfit's own, and the one that PodResult.Node gives.
	Name string `json:"name"`
	// Autoscaler is "Karpenter" or "cluster-autoscaler", and Group its NodePool or node group.
	Autoscaler   string `json:"autoscaler"`
	Group        string `json:"group"`
	InstanceType string `json:"instanceType,omitempty"`
	Zone         string `json:"zone,omitempty"`
}
