// Package layout arranges a subject's facts for people, in the same way for every format.
// Its strings are plain text from the user's objects: each format escapes them.
package layout

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// Headline is a subject's first line, such as "Deployment shop/web: 3 of 5 pods can run".
func Headline(s *simulate.Subject) string {
	if s.PreemptedBy != "" {
		return standing(s) + " (preempted by " + s.PreemptedBy + ")"
	} else if len(s.Changes) > 0 {
		return standing(s) + " (changes: " + strings.Join(s.Changes, ", ") + ")"
	}
	return standing(s)
}

func standing(s *simulate.Subject) string {
	if s.OK || s.Pending == nil {
		return verdictOf(s)
	} else if ptr.Deref(s.Pending.Seconds, 0) == 0 {
		return fmt.Sprintf("%s (%s)", verdictOf(s), stages[s.Pending.Stage])
	}
	return fmt.Sprintf("%s (%s, %s)", verdictOf(s), stages[s.Pending.Stage], prose.Age(time.Duration(*s.Pending.Seconds)*time.Second))
}

var stages = map[simulate.PendingStage]string{
	simulate.PendingNotCreated:    "not created",
	simulate.PendingQueued:        "queued",
	simulate.PendingGated:         "gated",
	simulate.PendingNotAttempted:  "not tried by a scheduler",
	simulate.PendingUnschedulable: "unschedulable",
	simulate.PendingUnscheduled:   "without a node",
	simulate.PendingKubelet:       "waiting for its kubelet",
	simulate.PendingVolume:        "waiting for a volume",
	simulate.PendingSandbox:       "waiting for its sandbox and network",
	simulate.PendingImage:         "waiting for an image",
	simulate.PendingConfiguration: "waiting for its configuration",
	simulate.PendingInitContainer: "in an init container",
	simulate.PendingStarting:      "not started",
}

func verdictOf(s *simulate.Subject) string {
	name := fmt.Sprintf("%s %s/%s: ", s.Kind, s.Namespace, s.Name)
	if coverage.Named(s.Name) == "" && s.Kind != "Pod" {
		name = fmt.Sprintf("Workload %s: ", s.Name)
	} else if obj, known := s.Object.(store.Object); s.Namespace == "" || known && !coverage.ObjectShows(obj, coverage.Namespace) {
		name = fmt.Sprintf("%s %s: ", s.Kind, s.Name)
	}
	placed, stuck := s.Running, false
	for i := range s.Pods {
		if s.Pods[i].Placed() {
			placed++
		} else {
			stuck = true
		}
	}
	switch {
	case s.Headroom != nil && s.OK || s.Headroom != nil && placed >= s.Desired:
		return name + "room for " + prose.Count(*s.Headroom, "more replica")
	case len(s.Refusals) > 0 && s.Refusals[0].Code == predicates.Update:
		return name + "cannot be updated"
	case len(s.Refusals) > 0 && s.Desired+len(s.Pods) == 0:
		return name + "is refused"
	case s.Hold == simulate.ManagedElsewhere:
		return name + "is left to another controller"
	case s.Hold == simulate.NotChecked && len(s.Records) > 0:
		return name + "the cluster records a failure"
	case s.Hold == simulate.NotChecked:
		return name + "was not checked"
	case len(s.Records) == 0 && s.Pending == nil && stuck && !slices.ContainsFunc(s.Pods, func(r simulate.PodResult) bool { return r.Verdict != simulate.Unknown }):
		return name + "cannot tell whether " + prose.Count(len(s.Pods), "pod") + " can run"
	case s.Updating > 0:
		return name + "is being rolled out"
	case s.Hold == simulate.NoMatchingNode:
		return name + "matches no node"
	case s.Hold == simulate.Idle:
		return name + "matches no node, which may be intended"
	case s.Hold == simulate.NoNodeYet:
		return name + "wants no pods until Karpenter launches a node"
	case s.Hold == simulate.Finished:
		return name + "has finished"
	case s.Hold == simulate.ZeroReplicas:
		return name + "wants no pods"
	case s.Outage != nil && !s.OK && placed >= s.Desired:
		return name + "would fit, but is not being started"
	case !s.OK && !stuck && slices.ContainsFunc(s.Records, func(r simulate.Record) bool { return r.Stage == simulate.StageRollout }):
		return name + "its rollout has stopped"
	case !s.OK && !stuck && len(s.Records) > 0:
		return name + "would fit, but the cluster records a failure"
	case !s.OK && !stuck && s.Pending != nil && s.Pending.Overdue:
		return name + "would fit, but is not being started"
	}
	noun := "pods"
	if s.Outdated > 0 {
		noun = "updated " + noun
	} else if s.Displaced {
		noun = "displaced " + noun
	}
	text := name + fmt.Sprintf("%d of %d %s can run", min(placed, s.Desired), s.Desired, noun)
	if len(s.NewNodes) > 0 {
		text += ", with " + prose.Count(len(s.NewNodes), "new node")
	}
	return text
}

// NewNodes says who would add what, as a clause.
func NewNodes(nodes []simulate.NewNode) string {
	var batches []simulate.NewNode
	counts := map[simulate.NewNode]int{}
	for _, node := range nodes {
		node.Name, node.Zone = "", ""
		if counts[node]++; counts[node] == 1 {
			batches = append(batches, node)
		}
	}
	var clauses []string
	for i, b := range batches {
		clause := fmt.Sprintf("%s to %s", prose.Count(counts[b], "node"), path.Base(b.Group))
		if b.Autoscaler == autoscale.Karpenter {
			clause = fmt.Sprintf("%d %s to NodePool %s", counts[b], cmp.Or(b.InstanceType, "more"), b.Group)
		}
		if i == 0 || batches[i-1].Autoscaler != b.Autoscaler {
			clause = b.Autoscaler + " would add " + clause
		}
		clauses = append(clauses, clause)
	}
	return prose.Few(clauses)
}

// Group is pods of one subject that fare alike.
type Group struct {
	// First stands for them all.
	First *simulate.PodResult
	Pods  []string
	// Nodes are those of the pods that have or get one, each once.
	Nodes []string
	// Matrix is the first's or, for pods that are each pinned to a node, has the row of each.
	Matrix []simulate.Row
}

// Groups returns a subject's pods by verdict and message, those that cannot run first.
func Groups(s *simulate.Subject) []Group {
	type key struct {
		verdict  simulate.Verdict
		fate     simulate.Fate
		placed   bool
		promised bool
		message  string
	}
	var groups []Group
	index := map[key]int{}
	for i := range s.Pods {
		pod := &s.Pods[i]
		k := key{pod.Verdict, pod.Fate, pod.Placed(), pod.WaitsForGang && pod.Node != "", pod.Message}
		if pod.Verdict == simulate.Preempts {
			k.message = ""
		}
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, Group{First: pod, Matrix: slices.Clip(Matrix(pod))})
		} else if own := Matrix(pod); len(own) < len(pod.Matrix) && !pod.Placed() {
			rows := &groups[index[k]].Matrix
			if !slices.ContainsFunc(*rows, func(row simulate.Row) bool { return row.Node == own[0].Node }) {
				*rows = append(*rows, own[0])
			}
		}
		group := &groups[index[k]]
		group.Pods = append(group.Pods, pod.Name)
		if pod.Node != "" {
			group.Nodes = append(group.Nodes, pod.Node)
		}
	}
	for i := range groups {
		slices.Sort(groups[i].Nodes)
		groups[i].Nodes = slices.Compact(groups[i].Nodes)
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(a.turn(), b.turn()) })
	return groups
}

func (g Group) turn() int {
	switch {
	case g.First.Placed():
		return 3
	case g.First.WaitsForGang && len(g.Nodes) > 0:
		return 2
	case g.First.WaitsForGang:
		return 1
	}
	return 0
}

// Sentence says what becomes of a group, such as "2 pods would run on a and b."
func (g Group) Sentence() string {
	n := len(g.Pods)
	who := g.Pods[0]
	if n > 1 {
		who = prose.Count(n, "pod")
	}
	is := prose.Pick(n, "is", "are")
	if g.First.WaitsForGang && len(g.Nodes) > 0 {
		return fmt.Sprintf("%s %s waiting for the rest of the gang, with room on %s.", who, is, prose.Few(g.Nodes))
	} else if g.First.WaitsForGang {
		return fmt.Sprintf("%s %s not tried, and would not fit either.", who, is)
	}
	switch g.First.Verdict {
	case simulate.Schedulable:
		if len(g.First.Provisioning) > 0 || g.First.Kubelet != nil {
			return fmt.Sprintf("%s %s waiting for a volume on %s.", who, is, prose.Few(g.Nodes))
		}
		if feasible := len(g.First.Feasible()); n == 1 && feasible > 1 {
			return fmt.Sprintf("%s would run on %s, the best of %d nodes that fit.", who, g.First.Node, feasible)
		}
		return fmt.Sprintf("%s would run on %s.", who, prose.Few(g.Nodes))
	case simulate.Preempts:
		return fmt.Sprintf("%s would run on %s after preemption.", who, prose.Few(g.Nodes))
	case simulate.Bound:
		return fmt.Sprintf("%s %s bound to %s.", who, is, prose.Few(g.Nodes))
	case simulate.Gated:
		return fmt.Sprintf("%s %s held before scheduling: %s.", who, is, g.First.Detail)
	case simulate.NoScheduler:
		return fmt.Sprintf("%s %s waiting for another scheduler.", who, is)
	case simulate.NotCreated:
		return fmt.Sprintf("%s cannot be created.", prose.Count(n, "pod"))
	case simulate.Unknown:
		return fmt.Sprintf("%s cannot be judged from this input.", who)
	case simulate.Error:
		return fmt.Sprintf("%s %s a scheduler error:", who, prose.Pick(n, "causes", "cause"))
	}
	return fmt.Sprintf("%s %s unschedulable:", who, is)
}
