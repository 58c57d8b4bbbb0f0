package rule

import (
	"cmp"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/record"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// This file explains a pod of which the input hides too much, by what the scheduler has recorded.

func (s *Survey) warns(code string) bool {
	return (*store.Contents)(s.sim.Snapshot()).Facts().Warns(code)
}

// isUnseen reports whether podfit has no verdict, or has one from descriptions that the scheduler's word goes beyond.
func (s *Scene) isUnseen() bool {
	if s.result == nil {
		return false
	}
	said := s.schedulersWord()
	return s.is(simulate.Unknown) || s.is(simulate.Unschedulable) && s.warns(store.Described) && said != nil && !said.Reproduced
}

// schedulersWord is about the stuck pod, or else about one of its like. It may be nil.
func (s *Scene) schedulersWord() *simulate.Record {
	return cmp.Or(s.record(simulate.StageSchedule, "Pod", s.pod.Name), s.record(simulate.StageSchedule, "", ""))
}

func beyondSight(s *Scene) []Diagnosis {
	if !s.isUnseen() {
		return nil
	}
	said, need := s.schedulersWord(), record.NeedsPod
	d := found("Unseen", rankQueue, "podfit cannot tell whether it fits: %s.", hidden(s, need))
	if s.warns(store.Described) && s.supplied.Twin(s.pod) == nil && s.outcome.Question == simulate.QuestionInspect {
		need = record.NeedsAll
		d = found("Unseen", rankQueue, "It lacks pods, and the text does not show why.")
	}
	if said != nil {
		blamed, _ := record.Blames(said.Message)
		var clauses []string
		need = record.NeedsNodes
		for _, b := range blamed {
			if need = max(need, b.Needs); b.Nodes > 0 {
				b.Meaning = "on " + prose.Count(b.Nodes, "node") + " " + b.Meaning
			}
			clauses = append(clauses, b.Meaning)
		}
		d = found("Unseen", rankQueue, "The scheduler finds no node for it: %s. podfit cannot check that, since %s.",
			cmp.Or(strings.Join(clauses, "; "), "it gives no reason"), hidden(s, need)).citing(said)
	}
	return append(d.onlyAdvising("%s", completion(s, need)).alone(), unboundClaims(s, need)...)
}

// needed words what a description lacks, and the command that prints it. That takes the pod's name and its namespace.
var needed = map[record.Need]struct{ what, command string }{
	record.NeedsNodes:     {"all nodes as they were then", "kubectl describe nodes"},
	record.NeedsPod:       {"a pod's affinity, gates or scheduler", "kubectl get pod/%[1]s --namespace=%[2]s -o yaml"},
	record.NeedsOtherPods: {"affinity, or the labels and ports of other pods", "kubectl get pods -A -o yaml"},
	record.NeedsStorage:   {"all of its claims, volumes and classes", "kubectl get pvc,pv,storageclass --namespace=%[2]s -o yaml"},
	record.NeedsAll:       {"what that rule reads", store.SaveCommand(false)},
}

func (s *Scene) seesNoNodes() bool { return s.objects.Len(store.KindFor[*v1.Node]()) == 0 }

func hidden(s *Scene, need record.Need) string {
	switch {
	case !s.warns(store.Described) && s.seesNoNodes():
		return "it may not list the nodes"
	case !s.warns(store.Described):
		return "it may not list the other namespaces' pods, which take up the nodes"
	case s.seesNoNodes():
		return "the text shows no node"
	case s.warns(store.PartialNamespaces) && need == record.NeedsNodes:
		return "the text does not show what runs on the nodes"
	}
	return "the text does not show " + needed[need].what
}

func completion(s *Scene, need record.Need) string {
	if !s.warns(store.Described) {
		return "ask again as a user who may list nodes, and pods in all namespaces"
	}
	command := needed[need].command
	if s.supplied.Twin(s.pod) == nil && need == record.NeedsPod {
		command = needed[record.NeedsNodes].command
	} else if strings.Contains(command, "%[") {
		command = fmt.Sprintf(command, shellescape.Quote(s.pod.Name), shellescape.Quote(s.pod.Namespace))
	}
	if nodes := needed[record.NeedsNodes].command; s.seesNoNodes() && need != record.NeedsAll && command != nodes {
		command = nodes + ", and in another file that of: " + command
	}
	return "add the output of: " + command
}

// unboundClaims needs no node, volume or class.
func unboundClaims(s *Scene, need record.Need) (all []Diagnosis) {
	for i := range s.pod.Spec.Volumes {
		name := volumes.ClaimName(s.pod, &s.pod.Spec.Volumes[i])
		failure := s.record(simulate.StageProvision, "PersistentVolumeClaim", name)
		switch claim := s.claim(name); {
		case name == "":
		case claim == nil && !s.warns(store.Described) &&
			(*store.Contents)(s.sim.Snapshot()).Facts().Listed[store.KindFor[*v1.PersistentVolumeClaim]()]:
			all = append(all, found("ClaimMissing", rankHold, "It mounts claim %s, which does not exist.", name).
				repairing("create claim %s, or correct its name", name))
		case claim != nil && !volumes.Bound(claim) && (need == record.NeedsStorage || failure != nil):
			class := "names no StorageClass"
			if given := ptr.Deref(claim.Spec.StorageClassName, ""); given != "" {
				class = "asks for StorageClass " + given
			}
			all = append(all, found("ClaimUnbound", rankHold, "Claim %s %s, and has no volume.", name, class).citing(failure).
				repairing("find out why claim %s gets no volume; its Events say", name))
		}
	}
	return all
}
