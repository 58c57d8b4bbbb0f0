package describe

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// event is a row of a description's Events.
type event struct {
	age                         time.Duration
	kind, reason, from, message string
}

const source = `(?P<from>[A-Za-z][\w./-]*(?:, \S+)?|\{[^}]*\})`

// eventRows are the layouts of kubectl from 1.8 on, and before.
var eventRows = []*regexp.Regexp{
	regexp.MustCompile(`^(?P<kind>Normal|Warning)\s+(?P<reason>\S+)\s+(?P<age>\S+)(?: \(x\d+ over \S+\))?\s+(?:` + source +
		`\s+)?(?P<message>.*)`),
	regexp.MustCompile(`^\S+\s+(?P<age>\S+)\s+\d+\s+` + source +
		`\s+(?:spec\.\S+\s+)?(?P<kind>Normal|Warning)\s+(?P<reason>\S+)\s+(?P<message>.*)`),
}

func eventsOf(table *entry) (events []event) {
	for _, row := range table.items() {
		for _, layout := range eventRows {
			found := layout.FindStringSubmatch(row.text)
			if found == nil {
				continue
			}
			part := func(name string) string { return found[layout.SubexpIndex(name)] }
			from, _, _ := strings.Cut(strings.ReplaceAll(strings.Trim(part("from"), "{}"), ",", " "), " ")
			message := part("message")
			for _, wrapped := range row.children {
				message += " " + wrapped.text
			}
			events = append(events, event{ageOf(part("age")), part("kind"), part("reason"), from, message})
			break
		}
	}
	return events
}

var (
	agePart  = regexp.MustCompile(`(\d{1,4})([smhdy])`)
	ageUnits = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "y": 365 * 24 * time.Hour}
)

// maxAge bounds an Event's age. Described objects get a creation time before that.
const maxAge = 20 * 365 * 24 * time.Hour

// ageOf parses an age such as "2m30s". "<unknown>" gives zero.
func ageOf(text string) (age time.Duration) {
	for _, part := range agePart.FindAllStringSubmatch(text, 2) {
		n, _ := strconv.Atoi(part[1])
		unit := ageUnits[part[2]]
		age += time.Duration(min(int64(n), int64(maxAge/unit))) * unit
	}
	return min(age, maxAge)
}

// latest returns the last Event with one of some reasons, from anybody but an autoscaler, or nil.
func latest(events []event, reasons ...string) (last *event) {
	for i, e := range events {
		if slices.Contains(reasons, e.reason) && e.from != "karpenter" && (last == nil || e.age <= last.age) {
			last = &events[i]
		}
	}
	return last
}
