package simulate

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/snapshot"
)

// Question is what an Outcome answers.
type Question string

// The questions, one for each method of Simulator that returns an Outcome.
const (
	QuestionInspect  Question = "Inspect"
	QuestionApply    Question = "Apply"
	QuestionHeadroom Question = "Headroom"
	QuestionDrain    Question = "Drain"
	QuestionLoseZone Question = "LoseZone"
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
}

// OK reports whether every subject is.
func (o *Outcome) OK() bool {
	return !slices.ContainsFunc(o.Subjects, func(s Subject) bool { return !s.OK })
}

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
	// Displaced is set in an answer from Drain or LoseZone, where only the pods that must move count.
	Displaced bool `json:"displaced,omitempty"`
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

// The holds. A subject with ZeroReplicas, Finished, ManagedElsewhere, NoNodeYet or NotChecked is OK.
const (
	Paused           = Hold(workload.Paused)
	Suspended        = Hold(workload.Suspended)
	ZeroReplicas     = Hold(workload.ZeroReplicas)
	NoMatchingNode   = Hold(workload.NoMatchingNode)
	Finished         = Hold(workload.Finished)
	ManagedElsewhere = Hold(workload.ManagedElsewhere)
	// Queued is a workload that its queue has not admitted, and NotChecked one whose pods podfit cannot build.
	Queued     = Hold(workload.Queued)
	NotChecked = Hold(workload.NotChecked)
	// NoNodeYet is a DaemonSet that matches only nodes that Karpenter has had no reason to launch.
	NoNodeYet Hold = "NoNodeYet"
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

// Verdict is what becomes of a pod.
type Verdict string

// The verdicts.
const (
	Bound         Verdict = "Bound"         // it has a node already
	Schedulable   Verdict = "Schedulable"   // the scheduler would place it
	Preempts      Verdict = "Preempts"      // it would be placed after evicting others
	Unschedulable Verdict = "Unschedulable" // no node fits
	Gated         Verdict = "Gated"         // it is held before the scheduler's queue
	NoScheduler   Verdict = "NoScheduler"   // no profile serves its schedulerName
	NotCreated    Verdict = "NotCreated"    // it is refused, or its controller is waiting
	Error         Verdict = "Error"         // a plugin failed, as it would in the scheduler
	Unknown       Verdict = "Unknown"       // the input hides too much to tell
)

// Fate is why a pod that has to leave its node does not come to run on another.
type Fate string

// The fates.
const (
	Unevictable Fate = "Unevictable" // the eviction API refuses, so the drain never ends
	Lost        Fate = "Lost"        // it goes, and nothing makes it again
	Returns     Fate = "Returns"     // its template names the node
	Stranded    Fate = "Stranded"    // it tolerates the lost node, and stays there
	Lingers     Fate = "Lingers"     // it stays Terminating on the lost node, and its controller waits for that to end
)

// PodResult is the answer for one pod.
type PodResult struct {
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Verdict   Verdict `json:"verdict"`
	// Node is the one that the pod has, or that the scorers or preemption choose.
	Node string `json:"node,omitempty"`
	// Message is the text of the pod's PodScheduled condition, byte for byte.
	Message string `json:"message,omitempty"`
	// WaitsForGang is set for an Unschedulable pod that another of its gang holds up. Node is then where it would go, if anywhere.
	WaitsForGang bool `json:"waitsForGang,omitempty"`
	// Fate is set for a pod that a drain, a lost zone or a taint cannot simply move.
	Fate Fate `json:"fate,omitempty"`
	// Budgets are the disruption budgets that forbid its eviction.
	Budgets []string `json:"budgets,omitempty"`
	// Detail says what holds a pod that has a Fate, or is Gated, NoScheduler or NotCreated.
	Detail string `json:"detail,omitempty"`
	// Recorded is the message that the real scheduler left on a dumped pod.
	Recorded string `json:"recorded,omitempty"`
	// Victims are the pods, as "namespace/name", that preemption would evict.
	Victims []string `json:"victims,omitempty"`
	// Provisioning lists the claims of a dumped pod for which the scheduler has chosen a node
	// and is waiting for a volume.
	Provisioning []string `json:"provisioning,omitempty"`
	// Kubelet is set for a Bound pod that has not started, and for any that could not on its node.
	Kubelet *KubeletWait `json:"kubelet,omitempty"`
	// Matrix has a row for each node, by name. Of a workload's Schedulable replicas only
	// the first has one, and of those that are NotCreated only the first hundred.
	Matrix []Row `json:"matrix,omitempty"`

	// Pod is the pod as the scheduler sees it, after admission.
	Pod *v1.Pod `json:"-"`
}

// Placed reports whether the pod has a node or would get one, and nothing stops it there.
func (r *PodResult) Placed() bool {
	hasNode := r.Verdict == Schedulable || r.Verdict == Preempts || r.Verdict == Bound
	return hasNode && r.Fate == "" && len(r.Provisioning) == 0 && (r.Kubelet == nil || !r.Kubelet.Stuck)
}

// Feasible returns the nodes of the matrix that no rule rejects.
func (r *PodResult) Feasible() []string {
	var nodes []string
	for _, row := range r.Matrix {
		if len(row.Rejections) == 0 {
			nodes = append(nodes, row.Node)
		}
	}
	return nodes
}

// KubeletWait is why a pod that has a node is still Pending.
type KubeletWait struct {
	Container string `json:"container,omitempty"`
	// Reason is the container's waiting reason, or "" if the kubelet has reported nothing. For a new
	// pod that names its node it is "NodeMissing", "VolumeUnbound" or "Rejected". For a pod that
	// the kubelet has rejected it is the kubelet's, and with a Claim it is "VolumeAttached".
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// Claim is a ReadWriteOnce one that stays attached to the node of the pod Holder.
	Claim  string `json:"claim,omitempty"`
	Holder string `json:"holder,omitempty"`
	// WaitedSeconds is set once a normal step of starting has taken too long.
	WaitedSeconds int64 `json:"waitedSeconds,omitempty"`
	// Stuck is set unless the pod is just starting. The subject's Records may say why.
	Stuck bool `json:"stuck"`
}
