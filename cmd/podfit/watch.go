package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/podfit/podfit/explain"
)

const watchInterval = 2 * time.Second

// watch answers again and again, and writes each report that says something new. It returns nil once all is well.
// An error after the first answer is printed, since a cluster in trouble may not always answer.
func watch(ctx context.Context, answer func() (*explain.Report, error), write func(*explain.Report) error, stderr io.Writer, interval time.Duration) error {
	var last []string
	for first := true; ; first = false {
		started := time.Now()
		report, err := answer()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && first:
			return err
		case err != nil && !slices.Equal(last, []string{err.Error()}):
			last = []string{err.Error()}
			printMessage(stderr, "podfit: ", err.Error()+"; trying again")
		case err == nil && (first || !slices.Equal(last, gist(report))):
			if !first {
				printMessage(stderr, "", "At "+time.Now().Format(time.TimeOnly)+" the answer changed.")
			}
			last = gist(report)
			if err := write(report); err != nil {
				return err
			}
		}
		if err == nil && isSettled(report) {
			return nil
		}
		// Each round lists the whole cluster, so a large one is left alone for longer.
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(max(interval, 4*time.Since(started))):
		}
	}
}

// gist is what a report says, without the ages and names in its sentences.
func gist(report *explain.Report) (lines []string) {
	for _, b := range report.Briefs() {
		lines = append(lines, fmt.Sprint(b.Headline, b.OK, b.Code))
	}
	return append(lines, fmt.Sprint(isSettled(report)))
}

// isSettled reports whether all is well. It is not enough that a pod which waits in the cluster would fit.
func isSettled(report *explain.Report) bool {
	waits := func(s explain.Subject) bool { return s.Pending != nil || s.Updating > 0 }
	return report.OK() && !slices.ContainsFunc(report.Subjects, waits)
}
