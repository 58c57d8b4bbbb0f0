package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/evidence"
	"github.com/podfit/podfit/internal/nearmiss"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/predicates"
)

// room is one resource on all the nodes that fail for the same reasons as some class.
type room struct {
	// roomiest is the node with the most free, and best its shortage.
	roomiest string
	best     *predicates.Shortage
	// free is what each node has left, in the scheduler's units.
	free    map[string]int64
	total   int64
	largest resource.Quantity
}

type roomKey struct {
	resource v1.ResourceName
	reasons  string
}

func (c *class) reasons() string {
	var text strings.Builder
	for _, blocker := range c.blockers {
		text.WriteString(blocker.Reason)
	}
	return text.String()
}

func (b *blockage) roomOf(like *class, name v1.ResourceName) *room {
	key := roomKey{name, like.reasons()}
	if b.rooms[key] != nil {
		return b.rooms[key]
	}
	r := &room{free: map[string]int64{}}
	at := slices.IndexFunc(like.blockers, func(x blocker) bool { return x.Shortage != nil && x.Shortage.Resource == name })
	for _, c := range b.classes {
		if c.reasons() != key.reasons {
			continue
		}
		for _, row := range c.rows {
			shortage := row.Rejections[at].Evidence().Shortage
			free := evidence.Units(name, shortage.Free())
			if r.best == nil || free > r.free[r.roomiest] {
				r.roomiest, r.best = row.Node, shortage
			}
			if shortage.Allocatable.Cmp(r.largest) > 0 {
				r.largest = shortage.Allocatable
			}
			r.free[row.Node], r.total = free, r.total+free
		}
	}
	b.rooms[key] = r
	return r
}

func (b *blockage) resourceCauses(c *class) []cause {
	var causes []cause
	for _, blocker := range c.blockers {
		if blocker.Shortage == nil {
			continue
		}
		name := blocker.Shortage.Resource
		r := b.roomOf(c, name)
		causes = append(causes, b.shortageCause(r).at(b.requestField(r.best)))
		if origin := b.requestOrigin(r.best); origin != "" {
			causes = append(causes, found(RequestOrigin, rankNote, "%s.", origin).at(b.requestField(r.best)))
		}
	}
	return causes
}

func (b *blockage) requestField(s *predicates.Shortage) string {
	if len(s.Parts) == 0 {
		return ""
	}
	list, containers := "containers", b.pod.Spec.Containers
	switch s.Parts[0].Kind {
	case predicates.PartOverhead:
		return b.field("runtimeClassName")
	case predicates.PartPodLevel:
		return b.field("resources")
	case predicates.PartInitContainer, predicates.PartSidecar:
		list, containers = "initContainers", b.pod.Spec.InitContainers
	}
	i := slices.IndexFunc(containers, func(c v1.Container) bool { return c.Name == s.Parts[0].Name })
	return b.field(fmt.Sprintf("%s[%d].resources.requests.%s", list, i, s.Resource))
}

func (b *blockage) shortageCause(r *room) cause {
	s := r.best
	free := prose.Amount(s.Free())
	needs := fmt.Sprintf("It requests %s %s%s", prose.Amount(s.Requested), s.Resource, b.requestAside(s))
	where := "the roomiest node that it can use, " + r.roomiest + ","
	if b.subject.Kind == "DaemonSet" {
		where = "its node, " + r.roomiest + ","
	} else if len(r.free) == 1 {
		where = r.roomiest
	}
	var c cause
	switch {
	case s.Resource == v1.ResourcePods:
		return found(NodesFull, rankRule, "All pod slots are taken on %s (%s holds at most %s pods).", prose.Few(slices.Sorted(maps.Keys(r.free))), r.roomiest, &s.Allocatable).briefly("the limit of %s pods", &s.Allocatable)
	case r.largest.IsZero() && b.intendedResource(s.Resource) != "":
		c = found(LargerThanAnyNode, rankMistake, "%s, which no node has; %s was probably meant.", needs, b.intendedResource(s.Resource))
	case r.largest.IsZero() && !b.offered()[s.Resource]:
		c = found(LargerThanAnyNode, rankRule, "%s, which no node advertises: the hardware or its device plugin is missing.", needs)
	case r.largest.IsZero():
		c = found(LargerThanAnyNode, rankRule, "%s, and there is none on %s.", needs, b.scopeOf(r))
	case r.largest.Cmp(s.Requested) < 0:
		c = found(LargerThanAnyNode, rankRule, "%s, and even when empty there is at most %s on %s.", needs, prose.Amount(r.largest), b.scopeOf(r))
	case r.total >= evidence.Units(s.Resource, s.Requested):
		c = found(FragmentedRoom, rankRule, "%s; %s is free over %d nodes, but at most %s on one (%s).", needs, prose.Amount(evidence.Quantity(s.Resource, r.total)), len(r.free), free, r.roomiest)
	default:
		c = found(NodesFull, rankRule, "%s, and %s has %s unrequested; %s %s the most.", needs, where, free, prose.List(prose.Strings(s.Holders)), prose.Pick(len(s.Holders), "holds", "hold"))
	}
	return c.briefly("too little %s (%s wanted, %s free)", s.Resource, prose.Amount(s.Requested), free)
}

// intendedResource returns the resource that one which no node has was probably meant as, or "".
func (s *survey) intendedResource(name v1.ResourceName) v1.ResourceName {
	for _, other := range slices.Sorted(maps.Keys(s.offered())) {
		if !s.offered()[name] && (nearmiss.Key(string(name), string(other)) || name == other+"s") {
			return other
		}
	}
	return ""
}

func (b *blockage) scopeOf(r *room) string {
	switch {
	case len(r.free) == len(b.nodes):
		return "any node"
	case len(r.free) == 1:
		return r.roomiest + ", the one node that it can use"
	}
	return "any node that it can use"
}

// requestAside explains, in brackets, a request that is not simply its containers' sum.
func (b *blockage) requestAside(s *predicates.Shortage) string {
	if !slices.ContainsFunc(s.Parts, func(p predicates.RequestPart) bool { return p.Kind != predicates.PartContainer }) {
		return ""
	}
	switch first := s.Parts[0]; {
	case first.Kind == predicates.PartInitContainer && len(s.Parts) == 1:
		return fmt.Sprintf(" (for init container %s, reserved for the pod's whole life)", first.Name)
	case first.Kind == predicates.PartPodLevel && b.written().Resources != nil && b.written().Resources.Requests.Name(s.Resource, "").IsZero():
		return " (its pod-level limit, which became the request)"
	}
	return " (" + strings.Join(prose.Strings(s.Parts), " + ") + ")"
}

// requestOrigin says how a container's limit bears on its request.
func (b *blockage) requestOrigin(s *predicates.Shortage) string {
	for _, part := range s.Parts {
		for _, d := range b.subject.Defaults {
			if d.Container == part.Name && d.Resource == s.Resource && d.Field == "request" {
				return sentence(d.String())
			}
		}
		c := containerNamed(b.written(), part.Name)
		if c == nil || !helper.IsOvercommitAllowed(s.Resource) {
			continue
		}
		limit, limited := c.Resources.Limits[s.Resource]
		if _, requested := c.Resources.Requests[s.Resource]; limited && !requested {
			return sentence(predicates.InjectedDefault{Container: c.Name, Field: "request", Resource: s.Resource, Value: limit}.String())
		} else if limited && limit.Cmp(part.Amount) > 0 {
			return fmt.Sprintf("Only requests count: the %s limit of %s on container %s plays no part, nor does what pods really use", s.Resource, &limit, c.Name)
		}
	}
	return ""
}

func containerNamed(spec *v1.PodSpec, name string) *v1.Container {
	for _, c := range containersOf(spec) {
		if c.Name == name {
			return c
		}
	}
	return nil
}

func containersOf(spec *v1.PodSpec) []*v1.Container {
	var all []*v1.Container
	for _, list := range [][]v1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// unitSlip is a quantity whose unit was probably left out or mistyped.
type unitSlip struct {
	container    string
	resource     v1.ResourceName
	wrote, meant resource.Quantity
}

func (b *blockage) unitSlips() []unitSlip {
	var slips []unitSlip
	for _, c := range containersOf(b.written()) {
		for _, name := range []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory, v1.ResourceEphemeralStorage} {
			for _, list := range []v1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
				if meant, slipped := b.meantAs(name, list[name]); slipped {
					slips = append(slips, unitSlip{c.Name, name, list[name], meant})
					break
				}
			}
		}
	}
	return slips
}

func (b *blockage) meantAs(name v1.ResourceName, q resource.Quantity) (resource.Quantity, bool) {
	const mebi = 1 << 20
	switch {
	case q.IsZero():
	case name == v1.ResourceCPU && q.Value() >= 50:
		return *resource.NewMilliQuantity(q.Value(), resource.DecimalSI), b.dwarfsEveryNode(name, q, 2)
	case name == v1.ResourceMemory && q.Value() >= 128<<30 && q.Value()%(1<<30) == 0:
		return *resource.NewQuantity(q.Value()>>10, resource.BinarySI), b.dwarfsEveryNode(name, q, 8)
	case name != v1.ResourceCPU && q.Value() < 16:
		return *resource.NewQuantity(q.MilliValue()*mebi, resource.BinarySI), true
	case name != v1.ResourceCPU && q.Value() < 16<<10:
		return *resource.NewQuantity(q.Value()*mebi, resource.BinarySI), true
	}
	return q, false
}

func (b *blockage) dwarfsEveryNode(name v1.ResourceName, q resource.Quantity, times int64) bool {
	return len(b.nodes) > 0 && !slices.ContainsFunc(b.nodes, func(node *v1.Node) bool {
		return max(node.Status.Capacity.Name(name, "").Value(), node.Status.Allocatable.Name(name, "").Value())*times >= q.Value()
	})
}

func (s unitSlip) tooMuch() bool { return s.wrote.Cmp(s.meant) > 0 }

func (b *blockage) unitSlipCauses() []cause {
	var causes []cause
	for _, slip := range b.unitSlips() {
		r, reading := rankTrap, fmt.Sprintf("%g bytes", slip.wrote.AsApproximateFloat64())
		if slip.tooMuch() {
			if reading = "many times any node"; b.result != nil {
				r = rankRefusal
			}
		}
		causes = append(causes, found(UnitSlip, r, "Container %s asks for %s %s, which is %s; %s was probably meant.", slip.container, &slip.wrote, slip.resource, reading, &slip.meant).
			at(b.field("containers[].resources")))
	}
	return causes
}
