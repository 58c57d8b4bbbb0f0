package scheduler

import (
	"cmp"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

func UndecidedPod(s *diagnose.PodContext) []diagnose.Diagnosis {
	if !s.IsUndecided() {
		return nil
	}
	said, need := s.SchedulerRecord(), observed.NeedsPod
	d := diagnose.Found("Unseen", diagnose.RankQueue, "podfit cannot tell whether it fits: %s.", hidden(s, need))
	if s.Warns(store.Described) && s.Supplied.GetByKey(s.Pod) == nil && s.Outcome.Question == simulate.QuestionInspect {
		need = observed.NeedsAll
		d = diagnose.Found("Unseen", diagnose.RankQueue, "It lacks pods, and the text does not show why.")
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
		d = diagnose.Found("Unseen", diagnose.RankQueue, "The scheduler finds no node for it: %s. podfit cannot check that, since %s.",
			cmp.Or(strings.Join(clauses, "; "), "it gives no reason"), hidden(s, need)).Cite(said)
	}
	return append(d.AdviseOnly("%s", completion(s, need)).AsList(), unboundClaims(s, need)...)
}

// needed words what a description lacks, and the command that prints it. That takes the pod's name and its namespace.
var needed = map[observed.Need]struct{ what, command string }{
	observed.NeedsNodes:     {"all nodes as they were then", "kubectl describe nodes"},
	observed.NeedsPod:       {"a pod's affinity, gates or scheduler", "kubectl get pod/%[1]s --namespace=%[2]s -o yaml"},
	observed.NeedsOtherPods: {"affinity, or the labels and ports of other pods", "kubectl get pods -A -o yaml"},
	observed.NeedsStorage:   {"all of its claims, volumes and classes", "kubectl get pvc,pv,storageclass --namespace=%[2]s -o yaml"},
	observed.NeedsAll:       {"what that rule reads", store.SaveCommand(false)},
}

func hidden(s *diagnose.PodContext, need observed.Need) string {
	switch {
	case !s.Warns(store.Described) && s.SeesNoNodes():
		return "it may not list the nodes"
	case !s.Warns(store.Described):
		return "it may not list the other namespaces' pods, which take up the nodes"
	case s.SeesNoNodes():
		return "the text shows no node"
	case s.Warns(store.PartialNamespaces) && need == observed.NeedsNodes:
		return "the text does not show what runs on the nodes"
	}
	return "the text does not show " + needed[need].what
}

func completion(s *diagnose.PodContext, need observed.Need) string {
	if !s.Warns(store.Described) {
		return "ask again as a user who may list nodes, and pods in all namespaces"
	}
	command := needed[need].command
	if s.Supplied.GetByKey(s.Pod) == nil && need == observed.NeedsPod {
		command = needed[observed.NeedsNodes].command
	} else if strings.Contains(command, "%[") {
		command = fmt.Sprintf(command, shellescape.Quote(s.Pod.Name), shellescape.Quote(s.Pod.Namespace))
	}
	if nodes := needed[observed.NeedsNodes].command; s.SeesNoNodes() && need != observed.NeedsAll && command != nodes {
		command = nodes + ", and in another file that of: " + command
	}
	return "add the output of: " + command
}

// unboundClaims needs no node, volume or class.
func unboundClaims(s *diagnose.PodContext, need observed.Need) (all []diagnose.Diagnosis) {
	for i := range s.Pod.Spec.Volumes {
		name := volumes.ClaimName(s.Pod, &s.Pod.Spec.Volumes[i])
		failure := s.RecordOf(simulate.StageProvision, "PersistentVolumeClaim", name)
		switch claim := s.ClaimNamed(name); {
		case name == "":
		case claim == nil && !s.Warns(store.Described) &&
			(*store.Contents)(s.Sim.Snapshot()).Facts().Listed[store.KindFor[*v1.PersistentVolumeClaim]()]:
			all = append(all, diagnose.Found("ClaimMissing", diagnose.RankHold, "It mounts claim %s, which does not exist.", name).
				AdviseRepair("create claim %s, or correct its name", name))
		case claim != nil && !volumes.Bound(claim) && (need == observed.NeedsStorage || failure != nil):
			class := "names no StorageClass"
			if given := ptr.Deref(claim.Spec.StorageClassName, ""); given != "" {
				class = "asks for StorageClass " + given
			}
			all = append(all, diagnose.Found("ClaimUnbound", diagnose.RankHold, "Claim %s %s, and has no volume.", name, class).Cite(failure).
				AdviseRepair("find out why claim %s gets no volume; its Events say", name))
		}
	}
	return all
}
