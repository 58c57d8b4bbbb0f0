package ticket

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/input/read/describe"
	"github.com/podfit/podfit/internal/message"
)

// This file finds the rows of Events, and the failure messages that stand anywhere else: in a status, a log line or a sentence.

// sighting is one message.
type sighting struct {
	describe.Event
	line  int
	topic message.Topic
	// isRow is set if it stands in a table of Events, as opposed to being quoted.
	isRow bool
	// resource, namespace and name are what its line says of the object that it is about. Each may be "".
	resource, namespace, name string
	// node is that of the kubelet which has sent it, if its line says.
	node string
}

var (
	eventRow = regexp.MustCompile(`\b(Normal|Warning):?\s+([A-Z][A-Za-z]+):?\s+`)
	age      = regexp.MustCompile(`^(\d+(\.\d+)?[smhdy])+$`)
	// filler is the other columns of an Event, but for its object and its source.
	filler = regexp.MustCompile(`^(\(x\d+|over|\S+\)|<\w+>|\d+|spec\.\w+\{\S+\}|\||\S*\d\d:\d\d\S*|\d{4}-\d\d-\d\d|[+-]\d{4}|[A-Z]{3,4})$`)
	source = regexp.MustCompile(`^\{?(kubelet|karpenter|multus|volcano|scheduler|[a-z0-9][\w./-]*[-_./][\w./-]+)?[,}]?$`)
	// objectColumn is that of kubectl get events. Before 1.13 a name and a kind had a column each.
	objectColumn    = regexp.MustCompile(`^(?i)(pod|persistentvolumeclaim|node|replicaset|daemonset|statefulset|job|deployment|[a-z]+)/([a-z0-9][\w.-]*)$`)
	oldObjectColumn = regexp.MustCompile(`\s([a-z0-9][\w.-]*?)(?:\.[0-9a-f]{16})?\s+(Pod|PersistentVolumeClaim|Node|ReplicaSet|DaemonSet|StatefulSet|Job)\s`)
	// podInLine is how logs and tools name a pod.
	podInLine = regexp.MustCompile(`\bpod="(?P<namespace>[\w-]+)/(?P<name>[\w.-]+)"|[Uu]nable to schedule (?:pod )?(?P<namespace>[\w-]+)/(?P<name>[\w.-]*\w)|` +
		`pod "(?P<name>[a-z0-9.-]+)_(?P<namespace>[\w-]+)\(|\b[Pp]od/(?P<name>[a-z0-9][\w.-]*-\w+)\s`)
	// namespaceInMessage is where a refusal gives its namespace away.
	namespaceInMessage = regexp.MustCompile(`service account ([a-z0-9-]+)/|resource Pod/([a-z0-9-]+)/`)
)

func (t *ticket) findMessages() (all []sighting) {
	for i := 0; i < len(t.lines); i++ {
		s, found := sightingIn(t.lines[i])
		if !found {
			s, found = sightingInStatus(t.lines[i:])
		}
		if !found || t.taken[i] {
			continue
		}
		s.line = i + 1
		s.Message, i = t.continued(s, i)
		if convention.IsKarpenter(s.From) && s.Reason == "FailedScheduling" {
			s.Reason = "NotTriggerScaleUp"
		}
		s.topic = cmp.Or(s.topic, message.TopicOf(s.Reason, s.Message))
		if in := namespaceInMessage.FindStringSubmatch(s.Message); in != nil {
			s.namespace = cmp.Or(s.namespace, in[1]+in[2])
		}
		all = append(all, s)
	}
	return all
}

// sightingIn returns the message that begins in a line, with the rest of that line for its text.
func sightingIn(line string) (s sighting, found bool) {
	known, isKnown := message.Find(line)
	if at := eventRow.FindStringSubmatchIndex(line); at != nil && (!isKnown || at[1] <= known.Start) {
		s = sighting{Event: describe.Event{Type: line[at[2]:at[3]], Reason: line[at[4]:at[5]]}, isRow: true}
		end := len(line)
		if isKnown {
			end = known.Start
		}
		before := s.readColumnsBefore(line[:at[0]])
		columns := s.readColumns(line[at[1]:end])
		s.Message = strings.TrimSpace(strings.TrimSuffix(line[at[1]+columns:], "|"))
		// "Warning This may take a while" is a sentence.
		return s, before+columns > 0 || isKnown
	} else if !isKnown {
		return s, false
	}
	s = sighting{Event: describe.Event{Type: v1.EventTypeWarning, Reason: known.Reason, Message: line[known.Start:]}, topic: known.Topic}
	if at := podInLine.FindStringSubmatchIndex(line); at != nil && known.Topic != message.Refusal && known.Topic != message.Provisioning {
		s.resource, s.name = "pod", string(podInLine.ExpandString(nil, "${name}", line, at))
		s.namespace = string(podInLine.ExpandString(nil, "${namespace}", line, at))
	}
	s.Message = unquoted(line[:known.Start], s.Message)
	return s, true
}

var (
	messageField = regexp.MustCompile(`^\s*(?:- )?"?[Mm]essage"?:\s+['"]?`)
	reasonField  = regexp.MustCompile(`^\s*"?[Rr]eason"?:\s+"?(\w+)`)
	nextItem     = regexp.MustCompile(`^\s*([-}]|$)`)
)

// sightingInStatus returns the message field in the first line, whatever its words, if the reason that follows it is a failure's.
func sightingInStatus(lines []string) (s sighting, found bool) {
	const longestMessage = 10
	field := messageField.FindString(lines[0])
	if field == "" {
		return s, false
	}
	for _, line := range lines[1:min(longestMessage, len(lines))] {
		if reason := reasonField.FindStringSubmatch(line); reason != nil {
			s.Event = describe.Event{Type: v1.EventTypeWarning, Reason: reason[1], Message: unquoted(field, lines[0][len(field):])}
			s.topic = message.TopicOf(s.Reason, "")
			return s, s.topic != 0
		} else if nextItem.MatchString(line) {
			break
		}
	}
	return s, false
}

// readColumnsBefore takes what stands before an Event's type, and returns the number of ages in it.
func (s *sighting) readColumnsBefore(text string) (ages int) {
	words := strings.Fields(text)
	for i, word := range words {
		if age.MatchString(word) {
			if ages++; ages == 1 && i == 1 && objectName.MatchString(words[0]) {
				s.namespace = words[0]
			}
			// Of when it was first and last seen, the later counts.
			if own := describe.AgeOf(word); ages == 1 || own < s.Age {
				s.Age = own
			}
		} else if strings.HasSuffix(word, "-controller") || convention.IsKarpenter(word) {
			s.From = strings.Trim(word, "{}")
		}
	}
	if old := oldObjectColumn.FindStringSubmatch(text); old != nil {
		s.resource, s.name = strings.ToLower(old[2]), old[1]
	}
	return ages
}

// readColumns takes what stands between an Event's reason and its message, and returns its length.
func (s *sighting) readColumns(text string) (length int) {
	for word := range strings.FieldsSeq(text) {
		object := objectColumn.FindStringSubmatch(word)
		switch {
		case strings.HasSuffix(text[:length], "kubelet,") || strings.HasSuffix(text[:length], "{kubelet"):
			s.node = strings.Trim(word, "}")
		case age.MatchString(word):
			s.Age = cmp.Or(s.Age, describe.AgeOf(word))
		case object != nil && length == 0:
			s.resource, s.name = strings.ToLower(object[1]), object[2]
		case filler.MatchString(word):
		case source.MatchString(word):
			s.From = cmp.Or(s.From, strings.Trim(word, "{},"))
		default:
			return length
		}
		length += strings.Index(text[length:], word) + len(word)
	}
	return length
}

// unquoted cuts a message at the quote that closes it, if the text before it leaves one open, and undoes its escapes.
func unquoted(before, text string) string {
	text = strings.NewReplacer(`\\\"`, "\x00", `\"`, "\x00", `''`, "\x01", `\'`, "\x01", `\n`, " ").Replace(text)
	if strings.HasSuffix(before, "`") {
		text, _, _ = strings.Cut(text, "`")
	} else if strings.Count(strings.ReplaceAll(before, `\"`, ""), `"`)%2 == 1 && strings.Count(text, `"`)%2 == 1 {
		if strings.Contains(text, "\x00") || !strings.Contains(text, ` "`) || strings.Contains(text, `="`) {
			text, _, _ = strings.Cut(text, `"`)
		} else {
			text = text[:strings.LastIndex(text, `"`)]
		}
	}
	return strings.NewReplacer("\x00", `"`, "\x01", "'").Replace(text)
}

var (
	// ownLine begins something else than the rest of a message.
	ownLine = regexp.MustCompile(`^\s*([A-Za-z][\w-]*( [A-Z]\w+)?:( |$)|[#$|*]|- |-{3}|[EIWF]\d{4} |\d{4}[-/]\d\d|[A-Z][a-z]{2} +\d+ \d\d:)`)
	// schedulerGoesOn is what may follow a full stop within the scheduler's message.
	schedulerGoesOn = regexp.MustCompile(`^\s*(preemption|no new claims|still not sched)`)
	fullStop        = regexp.MustCompile(`\.+(\s|$|['"])`)
)

// continued returns a message with the lines that continue it, and the index of the last.
func (t *ticket) continued(s sighting, first int) (text string, last int) {
	text, last = s.Message, first
	topic := cmp.Or(s.topic, message.TopicOf(s.Reason, ""))
	scheduling := topic == message.Scheduling
	// A webhook's reasons follow a colon, in paragraphs of their own.
	paragraphs := strings.HasSuffix(text, "denied the request:")
	for next := first + 1; next < len(t.lines) && len(text) < describe.MaxMessage; next++ {
		line, previous := t.lines[next], t.lines[last]
		if line == "" && (paragraphs || text == "") && next-last < 3 {
			continue
		} else if line == "" || isFence(line) || isCommand(line) || eventRow.MatchString(line) || isRow(line) || omission.MatchString(line) {
			break
		}
		words, ended := strings.TrimSpace(line), strings.HasSuffix(text, ".")
		// A mount's command and its output follow its exit status.
		deeper := indentOf(line) > indentOf(t.lines[first]) || topic == message.Mounting && strings.Contains(s.Message, "exit status ")
		wrapped := !ownLine.MatchString(line) && !ended && strings.HasSuffix(previous, lastWord(text)) &&
			(scheduling && !startsSentence(words) || len(previous) >= narrowestWrap && !startsSentence(words) || strings.HasSuffix(text, ":"))
		if text != "" && !paragraphs && !deeper && !wrapped && (!scheduling || !schedulerGoesOn.MatchString(line)) {
			break
		} else if found, known := message.Find(words); known && found.Start == 0 && !paragraphs && !scheduling && !deeper && text != "" && !strings.HasSuffix(text, ":") {
			break // it is a message of its own
		} else if scheduling && text != "" && strings.HasPrefix(words, "0/") && !strings.HasSuffix(text, ":") {
			break
		}
		between := separator(previous, line)
		if paragraphs {
			between = "\n"
		}
		text, last = strings.TrimSpace(text+between+unquoted("", words)), next
	}
	if scheduling {
		text = untilProse(text)
	}
	return text, last
}

// narrowestWrap is the least width at which a text is taken to have been wrapped.
const narrowestWrap = 60

func lastWord(text string) string { return text[strings.LastIndexAny(text, " \n\"'")+1:] }

// startsSentence tells somebody's next sentence from the rest of the scheduler's, in which few words have a capital.
func startsSentence(words string) bool {
	first, _ := utf8.DecodeRuneInString(words)
	return !unicode.IsLower(first) && unicode.IsLetter(first) && !schedulerWord.MatchString(words)
}

var schedulerWord = regexp.MustCompile(`^(Insufficient|Too many|Pod's|Preemption|No preemption|Persistent|Match|PodTol|PodFits|No[A-Z]|Node[A-Z])`)

// separator returns what stood between a line and the next. A terminal breaks a line at its width, even within a word.
func separator(line, next string) string {
	if width := len(line); width >= 80 && indentOf(next) == 0 && (len(next) == width || slices.Contains([]int{80, 120, 132}, width)) {
		return ""
	}
	return " "
}

// untilProse cuts the scheduler's message at the full stop after which somebody else goes on.
func untilProse(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	for _, at := range fullStop.FindAllStringIndex(text, -1) {
		if !schedulerGoesOn.MatchString(text[at[1]:]) {
			return strings.TrimRight(text[:at[1]], ` '"`)
		}
	}
	return text
}
