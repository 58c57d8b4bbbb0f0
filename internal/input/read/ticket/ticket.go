// Package ticket reads a text that a person has put together about a stuck pod: prose, messages, tables from kubectl get, YAML,
// and descriptions or parts of them, in any order. It takes the text as a heap of facts, each with its line, and joins those into
// objects that say what they hide.
package ticket

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/input/read/describe"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// MaxBytes bounds a text that is read in this way.
const MaxBytes = 4 << 20

// Contents is what a text holds.
type Contents struct {
	describe.Text
	// Whole has the objects in YAML that can be taken as they stand, and the kinds of which a table lists all.
	Whole decode.Found
}

// ErrNoEvidence is for a text that shows no object, and no sign of one that is stuck.
var ErrNoEvidence = errors.New("the text has no failure message, and no status of a pod that is stuck; " +
	"add the output of kubectl describe pod NAME or, if there is no pod, of kubectl get events")

// ticket is a text that is being read.
type ticket struct {
	Contents
	// lines are clean, and line n is at n-1.
	lines []string
	// commands has, for each line, the kubectl command whose output it may be. It is zero for none.
	commands []*command
	// taken is set for the lines of the objects that speak for themselves.
	taken []bool
	// describedAt has, for each line, the description that it belongs to, or nil.
	describedAt []*describe.Description
	byName      map[name]*describe.Description
	// manifests are the objects in YAML that no cluster has stored.
	manifests []manifest
	// movesOnAt has the last line that shows a pod or a claim to have got further, and nodeOf the node that a pod's Events name.
	movesOnAt map[*describe.Description]int
	nodeOf    map[*describe.Description]string
	// stuckRow has the status of the last row that shows a pod or a claim as stuck.
	stuckRow map[*describe.Description]string
	// damage is the first error in some YAML.
	damage error
}

// name identifies an object within a text, which often leaves out its namespace.
type name struct {
	kind *store.Kind
	name string
}

var (
	pods    = store.KindFor[*v1.Pod]()
	nodes   = store.KindFor[*v1.Node]()
	claims  = store.KindFor[*v1.PersistentVolumeClaim]()
	pvs     = store.KindFor[*v1.PersistentVolume]()
	classes = store.KindFor[*storagev1.StorageClass]()
)

// Read returns what a text holds. Each object may have at most maxBytes, and they may number at most maxObjects.
func Read(text string, maxBytes, maxObjects int) (Contents, error) {
	t := &ticket{lines: cleanLines(text), byName: map[name]*describe.Description{}}
	t.movesOnAt, t.nodeOf, t.stuckRow = map[*describe.Description]int{}, map[*describe.Description]string{}, map[*describe.Description]string{}
	t.commands, t.taken, t.describedAt = commandsOf(t.lines), make([]bool, len(t.lines)), make([]*describe.Description, len(t.lines))
	t.Whole.Facts.Listed = map[*store.Kind]bool{}
	described, err := describe.ReadParts(strings.NewReader(strings.Join(t.lines, "\n")), maxBytes, maxObjects)
	if err != nil {
		return Contents{}, err
	}
	t.Warnings = described.Warnings
	t.readYAML()
	parts := t.addDescriptions(described.Descriptions)
	t.readTables()
	t.addParts(parts)
	t.attribute(t.findMessages())
	t.join()
	if len(t.Descriptions)+len(t.Whole.Objects) > maxObjects {
		return Contents{}, fault.Errorf(fault.ErrLimit, "the input has more objects than the limit")
	} else if len(described.Descriptions) == len(parts) && len(described.Warnings)+len(t.Whole.Objects) == 0 && len(t.stuck(nil)) == 0 {
		return Contents{}, cmp.Or(t.damage, ErrNoEvidence)
	}
	return t.Contents, nil
}

// add makes an object known. The later of two with one name is the one that a name finds.
func (t *ticket) add(d *describe.Description) *describe.Description {
	t.Descriptions, t.byName[name{store.KindOf(d.Object), d.Object.GetName()}] = append(t.Descriptions, d), d
	return d
}

// addDescriptions adds those that have a name, and returns the others.
func (t *ticket) addDescriptions(all []*describe.Description) (parts []*describe.Description) {
	for _, d := range all {
		obj, asked := d.Object, t.commands[d.FirstLine-1]
		for line := d.FirstLine; line <= d.LastLine; line++ {
			t.describedAt[line-1] = d
		}
		// The search for messages finds its Events again, and joins the lines of those that are wrapped.
		d.Events = nil
		if asked != nil && asked.namespace != "" && coverage.IsHidden(obj, coverage.Namespace) {
			setNamespace(obj, asked.namespace)
		}
		switch whole := t.byName[name{store.KindOf(obj), obj.GetName()}]; {
		case obj.GetName() == "":
			parts = append(parts, d)
		case whole != nil && store.Stored(whole.Object):
			t.redirect(d, whole)
		default:
			t.add(d)
		}
	}
	return parts
}

// addParts gives each part of a description to the object that its command names, or to the only one that it could be of.
func (t *ticket) addParts(parts []*describe.Description) {
	stuck := map[*store.Kind][]*describe.Description{pods: t.stuck(pods), claims: t.stuck(claims)}
	stuck[nodes] = xslices.Filter(t.Descriptions, func(d *describe.Description) bool { return store.KindOf(d.Object) == nodes })
	for _, part := range parts {
		kind, asked := store.KindOf(part.Object), t.commands[part.FirstLine-1]
		own := coverage.NameFor(atLine(part.FirstLine))
		if asked != nil && asked.verb == "describe" && asked.kind == claims && kind == pods && coverage.IsHidden(part.Object, coverage.Requests) {
			// Only the command tells whose status it is.
			t.redirect(part, t.sketch(claims, asked.namespace, cmp.Or(asked.name, own), part.FirstLine))
			continue
		}
		if asked != nil && asked.kind == kind && asked.name != "" {
			own = asked.name
		} else if len(stuck[kind]) == 1 && (kind != nodes || stuck[kind][0].LastLine == 0) {
			own = stuck[kind][0].Object.GetName()
		}
		if known := t.byName[name{kind, own}]; known != nil && (kind != nodes || coverage.IsHidden(part.Object, coverage.Allocatable)) {
			fillIn(known.Object, part.Object)
			t.redirect(part, known)
			continue
		}
		if part.Object.SetName(own); kind == pods && !showsPending(t.lines[part.FirstLine-1:part.LastLine]) {
			part.Object.(*v1.Pod).Status.Phase = v1.PodUnknown // it is stuck only if a message says so
		}
		stuck[kind] = append(stuck[kind], t.add(part))
	}
}

// redirect makes the lines of one description those of another.
func (t *ticket) redirect(from, to *describe.Description) {
	for line := from.FirstLine; line <= from.LastLine; line++ {
		t.describedAt[line-1] = to
	}
}

var pendingStatus = regexp.MustCompile(`^\s*(Status:\s+Pending|PodScheduled\s+False|State:\s+Waiting)`)

func showsPending(lines []string) bool { return slices.ContainsFunc(lines, pendingStatus.MatchString) }

func atLine(line int) string { return "at line " + strconv.Itoa(line) }

// stuck returns the Pending pods or claims, or for nil those and the workloads that lack pods.
func (t *ticket) stuck(kind *store.Kind) []*describe.Description {
	return xslices.Filter(t.Descriptions, func(d *describe.Description) bool {
		return (kind == nil || store.KindOf(d.Object) == kind) && isStuck(d)
	})
}

func isStuck(d *describe.Description) bool {
	switch obj := d.Object.(type) {
	case *v1.Pod:
		return obj.Status.Phase == v1.PodPending && obj.DeletionTimestamp == nil || observed.Rejected(obj) != nil
	case *v1.PersistentVolumeClaim:
		return obj.Status.Phase == v1.ClaimPending
	}
	return workload.Is(d.Object) && (d.LastLine == 0 || lastFailure(d, message.Refusal) != nil)
}
