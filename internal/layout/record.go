package layout

import (
	"fmt"
	"time"

	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/simulate"
)

// Source says where and when the cluster recorded a failure, to follow "in".
func Source(r *simulate.Record) string {
	place := "the status"
	if r.Line > 0 {
		return fmt.Sprintf("line %d", r.Line)
	} else if r.Source == "Event" {
		place = "the " + r.Reason + " Event"
	} else if r.Source == observed.DryRun {
		return "the API server's answer to a dry run"
	} else if r.Source != "" {
		place = "the " + r.Source + " condition"
	}
	place += " of " + r.Kind + " " + r.Name
	if r.AgeSeconds == nil {
		return place
	}
	return fmt.Sprintf("%s (%s old)", place, prose.Age(time.Duration(*r.AgeSeconds)*time.Second))
}

// Citation is the sentence that quotes a record.
func Citation(r *simulate.Record) string {
	return prose.Sentence(Source(r)) + " says: " + prose.Quote(r.Reason, r.Message)
}

// Confirmation names the records that podfit's own findings account for, or is empty.
func Confirmation(s *simulate.Subject) string {
	var sources []string
	told := map[simulate.Stage]bool{}
	for i, r := range s.Records {
		if r.Reproduced && !told[r.Stage] {
			sources, told[r.Stage] = append(sources, Source(&s.Records[i])), true
		}
	}
	if len(sources) == 0 {
		return ""
	}
	return "The cluster records the same failure in " + prose.List(sources) + "."
}
