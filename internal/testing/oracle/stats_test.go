package oracle_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/internal/testing/oracle"
	"github.com/podfit/podfit/predicates"
)

// stats counts the scheduler's answers, to show that the pods were varied enough.
type stats struct {
	mu       sync.Mutex
	clusters int
	verdicts map[oracle.Verdict]int
	// rejected counts the pods that each filter kept off at least one node.
	rejected map[string]int
	// plain counts the rejections that package predicates was held to.
	plain map[predicates.Name]int
}

func newStats() *stats {
	return &stats{verdicts: map[oracle.Verdict]int{}, rejected: map[string]int{}, plain: map[predicates.Name]int{}}
}

func (s *stats) addPod(answer oracle.Answer, cells []oracle.Cell) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.verdicts[answer.Verdict]++
	s.addRejections(cells)
}

// addPinned counts a cluster's last pod.
func (s *stats) addPinned(cells []oracle.Cell) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clusters++
	s.addRejections(cells)
}

func (s *stats) addPlain(rule predicates.Name, rejected bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if rejected {
		s.plain[rule]++
	}
}

func (s *stats) addRejections(cells []oracle.Cell) {
	for _, filter := range oracle.Filters {
		if slices.ContainsFunc(cells, func(cell oracle.Cell) bool { return cell.Filter == filter && !cell.Failed }) {
			s.rejected[filter]++
		}
	}
}

func (s *stats) assertBroad(t *testing.T) {
	assert.Len(t, s.plain, 5, "each rule of predicates.Check rejects some node")
	for _, filter := range oracle.Filters {
		assert.Positive(t, s.rejected[filter], "%s never rejected a pod", filter)
	}
	for _, verdict := range []oracle.Verdict{oracle.Schedulable, oracle.Preempts, oracle.Unschedulable, oracle.Gated, oracle.NoScheduler} {
		assert.Positive(t, s.verdicts[verdict], "no pod was %s", verdict)
	}
}

func (s *stats) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d clusters, each with one pinned pod\npending pods by verdict:\n", s.clusters)
	for _, verdict := range slices.Sorted(maps.Keys(s.verdicts)) {
		fmt.Fprintf(&text, "%8d %s\n", s.verdicts[verdict], verdict)
	}
	text.WriteString("pods rejected on some node, by filter:\n")
	for _, filter := range oracle.Filters {
		fmt.Fprintf(&text, "%8d %s\n", s.rejected[filter], filter)
	}
	return text.String()
}
