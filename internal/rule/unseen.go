package rule

import (
	"cmp"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// This file explains a pod of which the input hides too much, by what the scheduler has recorded.

func (s *ClusterContext) warns(code string) bool {
	return (*store.Contents)(s.sim.Snapshot()).Facts().Warns(code)
}

// isUndecided reports whether podfit has no verdict, or has one from descriptions that the scheduler's word goes beyond.
func (s *PodContext) isUndecided() bool {
	if s.result == nil {
		return false
	}
	said := s.schedulerRecord()
	return s.hasVerdict(simulate.Unknown) || s.hasVerdict(simulate.Unschedulable) && s.warns(store.Described) && said != nil && !said.Reproduced
}

// schedulerRecord is about the stuck pod, or else about one of its like. It may be nil.
func (s *PodContext) schedulerRecord() *simulate.Record {
	return cmp.Or(s.recordOf(simulate.StageSchedule, "Pod", s.pod.Name), s.recordOf(simulate.StageSchedule, "", ""))
}

func undecidedPod(s *PodContext) []Diagnosis {
	if !s.isUndecided() {
		return nil
	}
	said, need := s.schedulerRecord(), observed.NeedsPod
	d := found("Unseen", rankQueue, "podfit cannot tell whether it fits: %s.", hidden(s, need))
	if s.warns(store.Described) && s.supplied.GetByKey(s.pod) == nil && s.outcome.Question == simulate.QuestionInspect {
		need = observed.NeedsAll
		d = found("Unseen", rankQueue, "It lacks pods, and the text does not show why.")
	}
	if said != nil {
		blamed, _ := observed.ParseSchedulerMessage(said.Message)
		var clauses []string
		need = observed.NeedsNodes
		for _, b := range blamed {
			if need = max(need, b.Needs); b.Nodes > 0 {
				b.Meaning = "on " + prose.Count(b.Nodes, "node") + " " + b.Meaning
			}
			clauses = append(clauses, b.Meaning)
		}
		d = found("Unseen", rankQueue, "The scheduler finds no node for it: %s. podfit cannot check that, since %s.",
			cmp.Or(strings.Join(clauses, "; "), "it gives no reason"), hidden(s, need)).cite(said)
	}
	return append(d.adviseOnly("%s", completion(s, need)).asList(), unboundClaims(s, need)...)
}

// needed words what a description lacks, and the command that prints it. That takes the pod's name and its namespace.
var needed = map[observed.Need]struct{ what, command string }{
	observed.NeedsNodes:     {"all nodes as they were then", "kubectl describe nodes"},
	observed.NeedsPod:       {"a pod's affinity, gates or scheduler", "kubectl get pod/%[1]s --namespace=%[2]s -o yaml"},
	observed.NeedsOtherPods: {"affinity, or the labels and ports of other pods", "kubectl get pods -A -o yaml"},
	observed.NeedsStorage:   {"all of its claims, volumes and classes", "kubectl get pvc,pv,storageclass --namespace=%[2]s -o yaml"},
	observed.NeedsAll:       {"what that rule reads", store.SaveCommand(false)},
}

func (s *PodContext) seesNoNodes() bool { return s.objects.Len(store.KindFor[*v1.Node]()) == 0 }

func hidden(s *PodContext, need observed.Need) string {
	switch {
	case !s.warns(store.Described) && s.seesNoNodes():
		return "it may not list the nodes"
	case !s.warns(store.Described):
		return "it may not list the other namespaces' pods, which take up the nodes"
	case s.seesNoNodes():
		return "the text shows no node"
	case s.warns(store.PartialNamespaces) && need == observed.NeedsNodes:
		return "the text does not show what runs on the nodes"
	}
	return "the text does not show " + needed[need].what
}

func completion(s *PodContext, need observed.Need) string {
	if !s.warns(store.Described) {
		return "ask again as a user who may list nodes, and pods in all namespaces"
	}
	command := needed[need].command
	if s.supplied.GetByKey(s.pod) == nil && need == observed.NeedsPod {
		command = needed[observed.NeedsNodes].command
	} else if strings.Contains(command, "%[") {
		command = fmt.Sprintf(command, shellescape.Quote(s.pod.Name), shellescape.Quote(s.pod.Namespace))
	}
	if nodes := needed[observed.NeedsNodes].command; s.seesNoNodes() && need != observed.NeedsAll && command != nodes {
		command = nodes + ", and in another file that of: " + command
	}
	return "add the output of: " + command
}

// unboundClaims needs no node, volume or class.
func unboundClaims(s *PodContext, need observed.Need) (all []Diagnosis) {
	for i := range s.pod.Spec.Volumes {
		name := volumes.ClaimName(s.pod, &s.pod.Spec.Volumes[i])
		failure := s.recordOf(simulate.StageProvision, "PersistentVolumeClaim", name)
		switch claim := s.claimNamed(name); {
		case name == "":
		case claim == nil && !s.warns(store.Described) &&
			(*store.Contents)(s.sim.Snapshot()).Facts().Listed[store.KindFor[*v1.PersistentVolumeClaim]()]:
			all = append(all, found("ClaimMissing", rankHold, "It mounts claim %s, which does not exist.", name).
				adviseRepair("create claim %s, or correct its name", name))
		case claim != nil && !volumes.Bound(claim) && (need == observed.NeedsStorage || failure != nil):
			class := "names no StorageClass"
			if given := ptr.Deref(claim.Spec.StorageClassName, ""); given != "" {
				class = "asks for StorageClass " + given
			}
			all = append(all, found("ClaimUnbound", rankHold, "Claim %s %s, and has no volume.", name, class).cite(failure).
				adviseRepair("find out why claim %s gets no volume; its Events say", name))
		}
	}
	return all
}
