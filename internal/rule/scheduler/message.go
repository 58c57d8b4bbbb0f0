package scheduler

import (
	"fmt"
	"strconv"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/simulate"
)

// MessageDiffers reports a current message of the real scheduler that podfit does not reproduce.
// It is the cause if podfit finds a node for the pod, and otherwise a note.
func MessageDiffers(s *diagnose.PodContext) []diagnose.Diagnosis {
	for i := 0; i < len(s.Subject.Pods) && !s.IsUndecided(); i++ {
		result := &s.Subject.Pods[i]
		record := s.RecordOf(simulate.StageSchedule, "Pod", result.Name)
		if record == nil || record.Reproduced {
			continue
		}
		why, facts := whyMessagesDiffer(s, result, record.Message)
		if !result.Placed() {
			return diagnose.Found("MessageDiffers", diagnose.RankNote, "The real scheduler's message differs from podfit's: %s.", why).Cite(record).AsList()
		}
		return diagnose.Found("MessageDiffers", diagnose.RankQueue,
			"The real scheduler finds no node for %s, although podfit does: %s.", result.Name, why).
			Keyed("scheduler-disagrees", append(facts, result.Name)...).Cite(record).
			Advise("go by the scheduler's message; a fresh snapshot of all namespaces and the scheduler's " +
				"configuration would let podfit explain it").AsList()
	}
	return nil
}

// whyMessagesDiffer gives the likeliest reason, and the facts for the cause's key.
func whyMessagesDiffer(s *diagnose.PodContext, result *simulate.PodResult, recorded string) (text string, facts []string) {
	var recordedNodes int
	_, err := fmt.Sscanf(recorded, "0/%d nodes are available", &recordedNodes)
	switch {
	case result.Verdict == simulate.NoScheduler || err != nil && result.Message != "":
		return "a custom scheduler or plugin probably wrote it", []string{"custom-scheduler"}
	case err == nil && recordedNodes != len(s.Nodes):
		return fmt.Sprintf("its message counts %s and the snapshot has %d, so the message is old or the snapshot is incomplete",
			prose.Count(recordedNodes, "node"), len(s.Nodes)), []string{"node-count", strconv.Itoa(recordedNodes)}
	case result.Placed():
		return "the message may be stale, the snapshot may lack pods, or the scheduler may have rules of its own", []string{"fits"}
	}
	return "the message may be stale, or the snapshot may lack pods or volumes", nil
}

// AnyRecord quotes a recorded failure that no other rule explains. It must be the last rule about records.
func AnyRecord(*simulate.Record) []diagnose.Diagnosis {
	return diagnose.Found("MessageDiffers", diagnose.RankNote, "The cluster records another failure than podfit finds.").AsList()
}
