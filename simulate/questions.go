package simulate

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/xslices"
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
	QuestionLoseNode Question = "LoseNode"
)

// MaxReplicas is the most pods that one question may ask for.
const MaxReplicas = 500_000

// Ref names a pod or workload in the snapshot.
type Ref struct {
	// Kind is spelt in any way that kubectl takes: "Deployment", "deployments.apps" or "deploy".
	Kind string
	// Namespace may be empty if the name is in "default" or in only one namespace.
	Namespace string
	Name      string
}

// Inspect answers for the cluster as it stands.
//
// The subjects are the named pods and workloads. With no name they are every unscheduled pod,
// under its top owner, every workload that lacks pods or whose rollout has stopped, and every
// pod that has a node and cannot start.
// Each pending pod is judged against the snapshot alone, not against the others, unless they are a gang.
func (s *Simulator) Inspect(ctx context.Context, names ...Ref) (*Outcome, error) {
	return s.asker().Ask(ctx, question.Inspect{Names: xslices.Map(names, func(r Ref) sim.Ref { return sim.Ref(r) })})
}

// Apply answers what would become of manifests. It takes what [snapshot.New] takes: typed
// and unstructured objects, and lists of either.
//
// The subjects are the pods and workloads among them, in order, then the owners of the pods that they
// preempt, down the chain, and then any other object that the API server would refuse. Replicas are placed one after another, higher priorities first,
// and compete for room and quota with each other and with the snapshot's waiting pods. What the
// snapshot already has is merged as kubectl apply merges it, validated as an update, and rolled
// out. Namespaces, accounts, claims, classes and the like join the cluster first; other kinds are
// only held against quotas. Helm's and Argo CD's hooks run on their own, and tests do not. An
// object with no namespace goes to "default". A manifest that is invalid is an error.
func (s *Simulator) Apply(ctx context.Context, manifests ...runtime.Object) (*Outcome, error) {
	return s.ApplyWith(ctx, ApplyOptions{}, manifests...)
}

// ApplyOptions say more of a release. The zero value gives [Simulator.Apply].
type ApplyOptions struct {
	// HelmRelease says that the manifests are the whole of that release, as "name" or "namespace/name". Its other objects are
	// then deleted once the manifests are applied, unless they have helm.sh/resource-policy: keep.
	HelmRelease string
	// NewOnly leaves out the workloads that were stuck before and that the manifests make no worse. Scope.StuckBefore names them.
	NewOnly bool
}

// ApplyWith is Apply with options.
func (s *Simulator) ApplyWith(ctx context.Context, options ApplyOptions, manifests ...runtime.Object) (*Outcome, error) {
	return s.asker().Ask(ctx, question.Apply{Manifests: manifests, Release: question.Release(options)})
}

// Pod answers for one new pod. It is Apply with a single manifest.
func (s *Simulator) Pod(ctx context.Context, pod *v1.Pod) (*PodResult, error) {
	outcome, err := s.Apply(ctx, pod)
	if err != nil {
		return nil, err
	}
	return &outcome.Subjects[0].Pods[0], nil
}

// Headroom answers how many more replicas of a workload fit, and what stops the next.
//
// The manifests are applied first, and must hold exactly one pod or workload; it may be one
// from the snapshot. Replicas are then added, without preemption, until one fails. The
// subject's Headroom is their number, and its Pods and Refusals are those of the one that
// failed. It is OK if at least one more fits.
func (s *Simulator) Headroom(ctx context.Context, manifests ...runtime.Object) (*Outcome, error) {
	return s.asker().Ask(ctx, question.Headroom{Manifests: manifests})
}

// Drain answers whether kubectl drain of some nodes would end, and all that runs on them find a place.
//
// All are cordoned, and then emptied one after the other.
// Pods are evicted as their disruption budgets allow. Their replacements come from their owners'
// templates, through admission. The subjects are the owners of those pods, and of any that the
// replacements preempt. DaemonSet and static pods stay. A pod that cannot simply move has a [Fate].
func (s *Simulator) Drain(ctx context.Context, nodes ...string) (*Outcome, error) {
	return s.asker().Ask(ctx, question.Drain{Nodes: nodes})
}

// LoseZone answers what becomes of the pods of a zone whose nodes turn unreachable.
//
// As in a real outage the nodes stay in the cluster, so the zone still counts for topology spread,
// and their pods stay Terminating. The subjects are those of Drain.
func (s *Simulator) LoseZone(ctx context.Context, zone string) (*Outcome, error) {
	return s.LoseZones(ctx, zone)
}

// LoseZones is LoseZone for several zones at once.
func (s *Simulator) LoseZones(ctx context.Context, zones ...string) (*Outcome, error) {
	return s.asker().Ask(ctx, question.LoseZone{Zones: zones})
}

// LoseNode is LoseZone for some nodes. Unlike a drain, it heeds no disruption budget.
func (s *Simulator) LoseNode(ctx context.Context, nodes ...string) (*Outcome, error) {
	return s.asker().Ask(ctx, question.LoseNode{Nodes: nodes})
}
