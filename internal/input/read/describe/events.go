package describe

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/coverage"
)

// Event is a row of a description's Events.
type Event struct {
	Age                         time.Duration
	Type, Reason, From, Message string
	// Line is set for a message that is better known by its line, as one that somebody quotes is.
	Line int
}

const source = `(?P<from>[A-Za-z][\w./-]*(?:, \S+)?|\{[^}]*\})`

// eventRows are the layouts of kubectl from 1.8 on, and before.
var eventRows = []*regexp.Regexp{
	regexp.MustCompile(`^(?P<kind>Normal|Warning)\s+(?P<reason>\S+)\s+(?P<age>\S+)(?: \(x\d+ over \S+\))?\s+(?:` + source +
		`\s+)?(?P<message>.*)`),
	regexp.MustCompile(`^\S+\s+(?P<age>\S+)\s+\d+\s+` + source +
		`\s+(?:spec\.\S+\s+)?(?P<kind>Normal|Warning)\s+(?P<reason>\S+)\s+(?P<message>.*)`),
}

// eventsOf reads to the end of a description, since a message of several lines runs back to the margin.
func eventsOf(root *entry) (events []Event) {
	at := slices.Index(root.children, root.field("Events"))
	if at < 0 {
		return nil
	}
	var row *entry
	// Only a message that ends in a colon goes on at the margin. Otherwise that is somebody's prose.
	runsOn := false
	for _, e := range flatten(root.children[at:])[1:] {
		if event, isRow := parseEvent(e.text); isRow {
			events, row, runsOn = append(events, event), e, strings.HasSuffix(e.text, ":")
		} else if row != nil && (runsOn || e.indent > row.indent) && len(events[len(events)-1].Message) < MaxMessage {
			events[len(events)-1].Message += "\n" + e.text
		} else {
			row = nil
		}
	}
	return events
}

// MaxMessage is the length in bytes past which no further line is added to a message.
const MaxMessage = 4096

func parseEvent(row string) (_ Event, isRow bool) {
	for _, layout := range eventRows {
		if found := layout.FindStringSubmatch(row); found != nil {
			part := func(name string) string { return found[layout.SubexpIndex(name)] }
			from, _, _ := strings.Cut(strings.ReplaceAll(strings.Trim(part("from"), "{}"), ",", " "), " ")
			return Event{Age: AgeOf(part("age")), Type: part("kind"), Reason: part("reason"), From: from, Message: part("message")}, true
		}
	}
	return Event{}, false
}

var (
	agePart  = regexp.MustCompile(`(\d{1,4})([smhdy])`)
	ageUnits = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "y": 365 * 24 * time.Hour}
)

// AgeOf parses an age such as "2m30s". "<unknown>" gives zero.
func AgeOf(text string) (age time.Duration) {
	for _, part := range agePart.FindAllStringSubmatch(text, 2) {
		n, _ := strconv.Atoi(part[1])
		unit := ageUnits[part[2]]
		age += time.Duration(min(int64(n), int64(coverage.UnknownAge/unit))) * unit
	}
	return min(age, coverage.UnknownAge)
}

// latest returns the last Event with one of some reasons, from anybody but an autoscaler, or nil.
func latest(events []Event, reasons ...string) (last *Event) {
	for i, e := range events {
		if slices.Contains(reasons, e.Reason) && !convention.IsKarpenter(e.From) && (last == nil || e.Age <= last.Age) {
			last = &events[i]
		}
	}
	return last
}
