package explain

import (
	"cmp"
	"math"
	"slices"
	"sort"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/evidence"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func (b *blockage) resourceChoice(c *class, shortage *predicates.Shortage) choice {
	if meant := b.intendedResource(shortage.Resource); meant != "" {
		return choice{b.renaming(shortage.Resource, meant)}
	}
	r := b.roomOf(c, shortage.Resource)
	options := slices.Concat(b.lowering("requests", shortage.Resource, b.largestRequest(r)), b.outranking(c))
	if shortage.Resource == v1.ResourcePods {
		return append(options, b.evicting("to free a pod slot on "+c.node.Name, b.leastImportantOn(c.node.Name)...)...)
	}
	// The smallest holder that is enough on its own, or else the largest ones together.
	short := evidence.Units(shortage.Resource, r.best.Short)
	var victims []string
	freed := int64(0)
	for _, holder := range r.best.Holders {
		if amount := evidence.Units(shortage.Resource, holder.Amount); b.evicting("", holder.Name) == nil {
			continue
		} else if amount >= short {
			victims, freed = []string{holder.Name}, amount
		} else if freed < short {
			victims, freed = append(victims, holder.Name), freed+amount
		}
	}
	if freed >= short && len(c.blockers) == 1 {
		options = append(options, b.evicting("to free "+string(shortage.Resource)+" on "+r.roomiest, victims...)...)
	}
	return options
}

func (b *blockage) renaming(from, to v1.ResourceName) step {
	return b.onPod(propose(ChangeWorkload, costTypo, "ask for %s instead of %s", to, from), func(spec *v1.PodSpec) {
		for _, c := range containersOf(spec) {
			for _, list := range []v1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
				if amount, has := list[from]; has {
					list[to] = amount
					delete(list, from)
				}
			}
		}
	})
}

func (b *blockage) leastImportantOn(node string) []string {
	var least *v1.Pod
	for _, pod := range b.podsOn()[node] {
		if ownerless(pod) && (least == nil || corehelpers.PodPriority(pod) < corehelpers.PodPriority(least)) {
			least = pod
		}
	}
	if least == nil {
		return nil
	}
	return []string{store.Name(least)}
}

// largestRequest returns the most that each pod could request with all of them fitting in a room.
func (b *blockage) largestRequest(r *room) int64 {
	name := r.best.Resource
	now := evidence.Units(name, r.best.Requested)
	pods, regained := int64(b.unplaced()), map[string]int64{}
	for _, result := range b.subject.Pods {
		if _, here := r.free[result.Node]; here && result.Placed() {
			regained[result.Node] += now
			pods++
		}
	}
	if b.subject.Kind == "DaemonSet" {
		return r.free[r.roomiest]
	}
	// Only the roomiest nodes can matter, one for each pod.
	free := make([]int64, 0, len(r.free))
	for node, amount := range r.free {
		free = append(free, amount+regained[node])
	}
	slices.Sort(free)
	free = free[max(0, len(free)-int(pods)):]
	return int64(sort.Search(int(min(now, math.MaxInt)), func(i int) bool {
		slots := int64(0)
		for _, amount := range free {
			slots += amount / int64(i+1)
		}
		return slots < pods
	}))
}

// roundDown gives an amount the shape that a person would write.
func roundDown(name v1.ResourceName, units int64) int64 {
	grain := int64(1)
	switch quantity := evidence.Quantity(name, units); {
	case name == v1.ResourceCPU && units >= 100:
		grain = 10
	case quantity.Format == resource.BinarySI:
		grain = 1 << 20
	}
	return units / grain * grain
}

// lowering proposes to bring the pod's total requests or limits of a resource down to target.
// The largest part gives way if it can; otherwise all shrink in proportion.
func (b *blockage) lowering(field string, name v1.ResourceName, target int64) []step {
	spec := &b.pod.Spec
	if field == "limits" {
		spec = spec.DeepCopy()
		for _, c := range containersOf(spec) {
			c.Resources.Requests = c.Resources.Limits
		}
		if spec.Resources != nil {
			spec.Resources.Requests = spec.Resources.Limits
		}
	}
	var total, adjustable int64
	parts := slices.DeleteFunc(evidence.Parts(spec, name), func(p predicates.RequestPart) bool {
		total += evidence.Units(name, p.Amount)
		return p.Kind == predicates.PartOverhead
	})
	for _, part := range parts {
		adjustable += evidence.Units(name, part.Amount)
	}
	cut := total - target
	if cut <= 0 || cut >= adjustable {
		return nil
	}
	if largest := evidence.Units(name, parts[0].Amount); cut <= largest*3/4 {
		parts, adjustable = parts[:1], largest
	}

	kept := float64(adjustable-cut) / float64(adjustable)
	amounts := map[string]resource.Quantity{}
	var texts []string
	for _, part := range parts {
		was := evidence.Units(name, part.Amount)
		units := roundDown(name, int64(math.Round(float64(was)*kept*1000))/1000)
		if units == 0 {
			return nil
		}
		amounts[part.Name] = evidence.Quantity(name, units)
		// An earlier step may have lowered it already, and this one takes its place.
		original := b.originalAmount(part.Name, field, name, part.Amount)
		cut, total = cut+evidence.Units(name, original)-was, total+evidence.Units(name, original)-was
		texts = append(texts, cmp.Or(part.Name, "the pod")+" from "+prose.Amount(original)+" to "+prose.Amount(amounts[part.Name]))
	}
	// A trim is cheap. Asking for a fraction of what was wanted is another workload.
	lost := float64(cut) / float64(total)
	s := propose(ChangeWorkload, costAdjust+cost(60*lost*lost), "lower the %s %s of %s", name, field[:len(field)-1], prose.List(texts)).in(field, name, parts[0].Name)
	if !helper.IsOvercommitAllowed(name) {
		s.cost = max(s.cost, costNewPool) // a program cannot make do with fewer devices or huge pages
	}
	if lost > 0.25 && parts[0].Kind != predicates.PartInitContainer {
		s = s.warning("Check that the workload can do with that much %s.", name)
	}
	return []step{b.onPod(s, func(spec *v1.PodSpec) {
		for container, amount := range amounts {
			if c := containerNamed(spec, container); c != nil {
				setResource(&c.Resources, field, name, amount)
			} else if spec.Resources != nil {
				setResource(spec.Resources, field, name, amount)
			}
		}
	})}
}

// originalAmount returns a container's request or limit before any step, if that is above the present one.
func (b *blockage) originalAmount(container, field string, name v1.ResourceName, present resource.Quantity) resource.Quantity {
	for _, subject := range b.outcome.Subjects {
		if subject.Name != b.subject.Name || subject.Namespace != b.subject.Namespace || len(subject.Pods) == 0 {
			continue
		}
		if c := containerNamed(&subject.Pods[len(subject.Pods)-1].Pod.Spec, container); c != nil {
			amount := c.Resources.Requests[name]
			if field == "limits" {
				amount = c.Resources.Limits[name]
			}
			if amount.Cmp(present) > 0 {
				return amount
			}
		}
	}
	return present
}

// setResource sets a request or limit, and moves the other where the API requires it.
func setResource(r *v1.ResourceRequirements, field string, name v1.ResourceName, amount resource.Quantity) {
	set := func(list *v1.ResourceList) {
		if *list == nil {
			*list = v1.ResourceList{}
		}
		(*list)[name] = amount
	}
	request, requested := r.Requests[name]
	limit, limited := r.Limits[name]
	mustEqual := !helper.IsOvercommitAllowed(name)
	if field == "limits" || mustEqual || limited && limit.Cmp(amount) < 0 {
		set(&r.Limits)
	}
	if field == "requests" && (requested || !mustEqual) || requested && (mustEqual || request.Cmp(amount) > 0) {
		set(&r.Requests)
	}
}

func (b *blockage) correctUnit(slip unitSlip) step {
	s := propose(ChangeWorkload, costTypo, "write %s instead of %s for the %s of %s", &slip.meant, &slip.wrote, slip.resource, slip.container)
	return b.onPod(s, func(spec *v1.PodSpec) {
		c := containerNamed(spec, slip.container)
		for _, list := range []v1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
			if meant, slipped := b.meantAs(slip.resource, list[slip.resource]); slipped {
				list[slip.resource] = meant
			}
		}
	})
}

// outranking proposes the lowest priority class above the pod's, so that it preempts.
func (b *blockage) outranking(c *class) []step {
	if slices.ContainsFunc(c.blockers, func(x blocker) bool { return !x.Preemptible }) {
		return nil
	}
	var next *schedulingv1.PriorityClass
	for class := range store.All[*schedulingv1.PriorityClass](b.objects) {
		// The system classes are for what every node needs.
		reserved := class.Value > 1_000_000_000 && (b.subject.Kind != "DaemonSet" || class.Name != "system-node-critical")
		never := class.PreemptionPolicy != nil && *class.PreemptionPolicy == v1.PreemptNever
		if !reserved && !never && class.Value > corehelpers.PodPriority(b.pod) && (next == nil || class.Value < next.Value) {
			next = class
		}
	}
	if next == nil {
		return nil
	}
	s := propose(ChangeWorkload, costUnsafe, "give it the priority class %s, so that it preempts", next.Name).in("priority")
	s.preempts = true
	if b.subject.Kind == "DaemonSet" {
		s.cost = costNewPool // the usual and lasting fix: its pods have nowhere else to go
	}
	return []step{b.onPod(s, func(spec *v1.PodSpec) {
		spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = next.Name, nil, nil
	}).warning("Pods of lower priority are evicted to make room.")}
}
