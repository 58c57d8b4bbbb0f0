package main

import (
	"fmt"
	"io"
	"time"
)

const (
	statusDelay    = 500 * time.Millisecond
	statusInterval = 100 * time.Millisecond
	eraseLine      = "\r\x1b[K"
)

// statusLine shows progress on a terminal, once the work has taken long enough to wonder.
type statusLine struct {
	terminal  io.Writer
	quietTill time.Time
	shownAt   time.Time
}

func newStatusLine(w io.Writer) *statusLine {
	if _, isTerminal := terminalWidth(w); !isTerminal {
		w = io.Discard
	}
	return &statusLine{terminal: w, quietTill: time.Now().Add(statusDelay)}
}

func (s *statusLine) loading(bytesRead int64, objects int) {
	if time.Since(s.shownAt) >= statusInterval {
		s.show(fmt.Sprintf("Reading the snapshot: %d MB, %d objects", bytesRead/1e6, objects))
	}
}

func (s *statusLine) listing(objects int) {
	if time.Since(s.shownAt) >= statusInterval {
		s.show(fmt.Sprintf("Listing the cluster: %d objects", objects))
	}
}

func (s *statusLine) planning(done, total int) {
	if time.Since(s.shownAt) >= statusInterval || done == total {
		s.show(fmt.Sprintf("Planning: %d of %d steps", done, total))
	}
}

func (s *statusLine) show(text string) {
	if now := time.Now(); now.After(s.quietTill) {
		s.shownAt = now
		_, _ = io.WriteString(s.terminal, eraseLine+text)
	}
}

func (s *statusLine) clear() {
	if !s.shownAt.IsZero() {
		_, _ = io.WriteString(s.terminal, eraseLine)
	}
}
