package ticket

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/input/read/describe"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// This file decides which object each message is about.

// attribute gives the messages to their objects, and sketches those that the text does not show. Rows go first, and whole messages
// before symptoms, since people also repeat a message in their own words.
func (t *ticket) attribute(all []sighting) {
	turn := func(s sighting) int {
		if s.isRow {
			return 0
		} else if !message.IsSymptom(s.Reason, s.Message) && s.looseReasons() == nil {
			return 1
		}
		return 2
	}
	var turns [3][]sighting
	for _, s := range all {
		turns[turn(s)] = append(turns[turn(s)], s)
	}
	a := &attribution{ticket: t, told: sets.New[string](), topics: map[*describe.Description]message.Topic{}}
	a.sketched, a.unexplained = map[*store.Kind]*describe.Description{}, map[message.Topic]*describe.Description{}
	a.candidates = map[*store.Kind][]*describe.Description{pods: t.stuck(pods), claims: t.stuck(claims)}
	for _, d := range t.Descriptions {
		if pod, isPod := d.Object.(*v1.Pod); isPod && pod.Status.Phase == v1.PodUnknown {
			a.candidates[pods] = append(a.candidates[pods], d)
		}
		if store.Stored(d.Object) && isStuck(d) {
			a.noteOwnMessage(d)
		}
	}
	for _, table := range tablesOf(turns[0], t.lines) {
		a.table(table)
	}
	for _, s := range slices.Concat(turns[1], turns[2]) {
		a.quoted(s)
	}
}

// attribution is the state of attribute.
type attribution struct {
	*ticket
	// candidates are the pods and the claims that a message may be about without naming them.
	candidates map[*store.Kind][]*describe.Description
	// told has the gist of each message and reason so far, and topics those of each object. all has the topics of them all.
	told   sets.Set[string]
	topics map[*describe.Description]message.Topic
	all    message.Topic
	// unexplained has, by topic, an object whose messages give no reason that podfit knows.
	unexplained map[message.Topic]*describe.Description
	// sketched has the last object of each kind that was made for a message.
	sketched map[*store.Kind]*describe.Description
}

// noteOwnMessage takes the scheduler's message from a whole pod.
func (a *attribution) noteOwnMessage(d *describe.Description) {
	if pod, isPod := d.Object.(*v1.Pod); isPod {
		if _, c := podutil.GetPodCondition(&pod.Status, v1.PodScheduled); c != nil && c.Message != "" {
			a.note(d, sighting{Event: describe.Event{Reason: c.Reason, Message: c.Message}, topic: message.Scheduling})
		}
	}
}

// gist is equal for messages that say the same, whatever their counts and identifiers.
func (s sighting) gist() string {
	if s.topic != message.Scheduling {
		cause := message.ParseAs(s.topic, s.Message)
		return fmt.Sprint(s.topic, cause.Fault, cause.Kind, cause.Name)
	}
	return fmt.Sprint(xslices.Map(message.ParseScheduling(s.Message).Reasons, gistOfReason))
}

func gistOfReason(r message.Reason) string { return string(r.Obstacle) + r.Name }

// looseReasons returns the gists of the scheduler's reasons that are quoted without the start of their message, or nil.
func (s sighting) looseReasons() []string {
	if u := message.ParseScheduling(s.Message); s.topic == message.Scheduling && u.Nodes == 0 && len(u.Reasons) > 0 {
		return xslices.Map(u.Reasons, gistOfReason)
	}
	return nil
}

// saysWhy reports whether a message gives a reason that no other is needed to explain.
func (s sighting) saysWhy() bool {
	cause := message.ParseAs(s.topic, s.Message)
	return cause.Explains() && !cause.Is(message.Broad)
}

// repeats reports whether a quoted message says only what others have said.
func (a *attribution) repeats(s sighting) bool {
	loose := s.looseReasons()
	return a.told.Has(s.gist()) || loose != nil && a.told.HasAll(loose...) || a.all&s.topic != 0 && message.IsSymptom(s.Reason, s.Message)
}

func (a *attribution) note(d *describe.Description, s sighting) {
	if a.told.Insert(s.gist()); s.topic == message.Scheduling {
		a.told.Insert(xslices.Map(message.ParseScheduling(s.Message).Reasons, gistOfReason)...)
	}
	if s.topic&(onNode|message.Provisioning) != 0 && s.saysWhy() {
		delete(a.unexplained, s.topic)
	} else if s.topic&(onNode|message.Provisioning) != 0 && a.topics[d]&s.topic == 0 {
		a.unexplained[s.topic] = d
	}
	a.topics[d], a.all = a.topics[d]|s.topic, a.all|s.topic
}

// tablesOf groups the rows that follow each other. A fence or a heading begins another table.
func tablesOf(rows []sighting, lines []string) (all [][]sighting) {
	for i, s := range rows {
		if i == 0 || slices.ContainsFunc(lines[rows[i-1].line:s.line-1], func(line string) bool {
			return isFence(line) || isCommand(line) || strings.HasPrefix(strings.TrimSpace(line), "Events:")
		}) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], s)
	}
	return all
}

// table attributes its rows. Those that name no object are all about the same.
func (a *attribution) table(rows []sighting) {
	var last sighting
	for _, s := range rows {
		if s.name != "" {
			a.give(a.named(s), s)
		} else if s.topic != 0 || last.topic == 0 && (s.Type == v1.EventTypeWarning || s.Reason == "Scheduled") {
			last = s
		}
	}
	if last.line == 0 {
		return
	}
	var about *describe.Description
	for _, s := range rows {
		if assigned := assignment.FindStringSubmatch(s.Message); assigned != nil && s.name == "" && a.describedAt[s.line-1] == nil {
			about = a.sketch(pods, assigned[1], assigned[2], s.line)
		}
	}
	if about = cmp.Or(about, a.byPlace(last)); about == nil && last.topic != 0 {
		about = a.byElimination(last)
	} else if about == nil && len(a.candidates[pods]) == 1 && last.From == "kubelet" {
		about = a.candidates[pods][0]
	}
	for _, s := range rows {
		if s.name == "" {
			a.give(about, s)
		}
	}
}

var assignment = regexp.MustCompile(`^Successfully assigned (?:([\w-]+)/)?([\w.-]+) to (\S+)`)

// quoted attributes a message that is in no table, unless it only repeats another.
func (a *attribution) quoted(s sighting) {
	switch about := a.byPlace(s); {
	case s.topic == message.NodeHealth:
		a.giveToNodes(s)
	case a.repeats(s):
	case s.name != "":
		a.give(a.named(s), s)
	case a.unexplained[s.topic] != nil && message.ParseAs(s.topic, s.Message).Explains():
		a.give(a.unexplained[s.topic], s) // a log has the reason for an Event
	case about != nil && a.topics[about]&s.topic == 0 && isStuck(about):
		a.give(about, s)
	default:
		a.give(a.byElimination(s), s)
	}
}

// give takes an object that may be nil.
func (a *attribution) give(d *describe.Description, s sighting) {
	if d == nil {
		return
	}
	if !s.isRow || s.Age == 0 || coverage.Named(d.Object.GetName()) == "" {
		s.Line = s.line
	}
	if d.Events = append(d.Events, s.Event); coverage.IsHidden(d.Object, coverage.Namespace) {
		setNamespace(d.Object, s.namespace)
	}
	if a.note(d, s); s.isRow && coverage.IsHidden(d.Object, coverage.Events) {
		coverage.Show(d.Object, coverage.Events)
	}
	if assigned := assignment.FindStringSubmatch(s.Message); assigned != nil {
		a.nodeOf[d] = assigned[3]
	} else if s.node != "" {
		a.nodeOf[d] = s.node
	}
	if s.Reason == "Started" || s.Reason == "Scheduled" || s.Reason == "ProvisioningSucceeded" {
		a.movesOnAt[d] = max(a.movesOnAt[d], s.line)
	}
}

// kindFor returns the kind that a message of a topic is about. It is nil for a workload's, and for an unknown topic.
func kindFor(topic message.Topic) *store.Kind {
	switch topic {
	case 0, message.Refusal:
		return nil
	case message.Provisioning:
		return claims
	case message.NodeHealth:
		return nodes
	}
	return pods
}

// named returns the object that a message's line names, or nil if that is of a kind which plays no part.
func (a *attribution) named(s sighting) *describe.Description {
	kind := kindOf(s.resource)
	if known := a.byName[name{kind, s.name}]; known != nil {
		return known
	} else if kind == pods || kind == claims && s.topic != 0 {
		return a.sketch(kind, s.namespace, s.name, s.line)
	} else if s.topic == message.Refusal {
		return a.sketchWorkload(s.resource, s.name, s.line)
	}
	return nil
}

// byPlace returns the object in whose description a message stands, or else the one that the last command has described. It may return nil.
func (a *attribution) byPlace(s sighting) *describe.Description {
	suits := func(kind *store.Kind) bool {
		return s.topic == 0 || kind == kindFor(s.topic) || s.topic == message.Refusal && slices.Contains(workload.Controllers(), kind)
	}
	asked := a.commands[s.line-1]
	if d := a.describedAt[s.line-1]; d != nil && suits(store.KindOf(d.Object)) {
		return d
	} else if asked == nil || asked.verb != "describe" || asked.name == "" || asked.kind == nil || !suits(asked.kind) {
		return nil
	}
	s.resource, s.name, s.namespace = asked.resource, asked.name, cmp.Or(asked.namespace, s.namespace)
	return a.named(s)
}

// byElimination returns a stuck object that has no such message yet and is in the stage for it, if the others are only its replicas.
// Otherwise it sketches one.
func (a *attribution) byElimination(s sighting) *describe.Description {
	kind := kindFor(s.topic)
	switch kind {
	case nodes:
		a.giveToNodes(s)
		return nil
	case nil:
		return a.refused(s)
	}
	// Beyond so many, the search would take long and is unlikely to leave one.
	const mostCandidates = 100
	left := xslices.Filter(a.candidates[kind][:min(mostCandidates, len(a.candidates[kind]))], func(d *describe.Description) bool {
		pod, isPod := d.Object.(*v1.Pod)
		// One failure on its node stops a pod, so a second is another pod's.
		return a.topics[d]&(s.topic|onNode) == 0 && (!isPod || pod.Status.Phase == v1.PodUnknown && a.topics[d] == 0 ||
			pod.Status.Phase != v1.PodUnknown && (pod.Spec.NodeName == "") == (s.topic&withoutNode != 0))
	})
	if inStage := xslices.Filter(left, func(d *describe.Description) bool { return topicOfStatus(d) == s.topic }); len(inStage) > 0 {
		left = inStage
	} else {
		left = xslices.Filter(left, func(d *describe.Description) bool { return topicOfStatus(d) == 0 })
	}
	if i := slices.IndexFunc(left, func(d *describe.Description) bool { return strings.Contains(a.lines[s.line-1], d.Object.GetName()) }); i >= 0 {
		return left[i]
	} else if last := a.sketched[kind]; len(left) == 0 && last != nil && s.topic&withoutNode != 0 && a.topics[last]&^withoutNode == 0 &&
		a.topics[last]&s.topic == 0 {
		return last // the scheduler and the autoscaler speak of the same pod
	} else if len(left) > 0 && !slices.ContainsFunc(left, func(d *describe.Description) bool { return stem(d) != stem(left[0]) }) {
		return left[0]
	}
	a.sketched[kind] = a.sketch(kind, s.namespace, coverage.NameFor(atLine(s.line)), s.line)
	return a.sketched[kind]
}

// topicOfStatus returns the topic of the reason for which a pod's container waits, or 0.
func topicOfStatus(d *describe.Description) message.Topic {
	if pod, isPod := d.Object.(*v1.Pod); isPod {
		if container, stuck := observed.WaitingContainer(pod); stuck {
			return message.TopicOf(container.State.Waiting.Reason, "")
		}
	}
	return 0
}

// stem is the name of an object without what tells it from its replicas.
func stem(d *describe.Description) string {
	own := d.Object.GetName()
	return own[:max(0, strings.LastIndex(own, "-"))]
}

// refusedPod finds the name that a refusal has for a pod, from which its owner's follows.
var refusedPod = regexp.MustCompile(`in StatefulSet (?P<name>[\w.-]+) failed|[Pp]ods? "(?P<name>[\w.-]+)-(?:[a-z0-9]{5})?" is`)

// refused returns the workload that a refusal is about.
func (a *attribution) refused(s sighting) *describe.Description {
	own, resource := coverage.NameFor(atLine(s.line)), strings.TrimSuffix(s.From, "-controller")
	if at := refusedPod.FindStringSubmatchIndex(s.Message); at != nil && at[2] >= 0 {
		own, resource = s.Message[at[2]:at[3]], "statefulset"
	} else if at != nil && resource != "" {
		own = s.Message[at[4]:at[5]]
	}
	return a.sketchWorkload(resource, own, s.line)
}

// giveToNodes takes a message to be that of the nodes which are not ready, or of one that the text does not name.
func (a *attribution) giveToNodes(s sighting) {
	if d := a.describedAt[s.line-1]; a.all&message.NodeHealth != 0 || d != nil && store.KindOf(d.Object) == nodes {
		return
	}
	a.all |= message.NodeHealth
	notReady := xslices.Filter(a.Descriptions, func(d *describe.Description) bool {
		node, isNode := d.Object.(*v1.Node)
		return isNode && observed.NotReady(node) != nil
	})
	// A journal's line names its host. If a row shows that node to be ready, the message is an old one.
	isOfShownNode := slices.ContainsFunc(strings.Fields(a.lines[s.line-1]), func(word string) bool { return a.byName[name{nodes, word}] != nil })
	if len(notReady) == 0 && !isOfShownNode {
		notReady = append(notReady, a.sketch(nodes, "", coverage.NameFor(atLine(s.line)), s.line))
	}
	for _, d := range notReady {
		if node := d.Object.(*v1.Node); d.LastLine == 0 {
			node.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionFalse, Reason: s.Reason, Message: s.Message}}
		}
	}
}
