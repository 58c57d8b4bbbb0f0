package admission

import (
	"math"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// This file has the steps that get a pod past a ResourceQuota.

func (q quota) remedies(refusal simulate.Refusal, e predicates.QuotaExcess) fix.Choice {
	counted, isCompute := amountCountedBy(e.Resource)
	if e.Unspecified {
		return fix.Choice{remedy.AddMissingAmounts(q.PodContext, counted)}
	}
	count := objectsNeeded(q.PodContext, refusal)
	options := fix.Choice{q.raise(e, count)}
	if deadline := q.misplacedDeadline(); deadline != nil {
		step := fix.ToWorkload("set-deadline", fix.CostTypo, q.name).
			Saying("set activeDeadlineSeconds in the pod spec too, which takes the pod out of quota %s", q.name)
		options = append(options, q.EditPodSpec(step, func(spec *v1.PodSpec) { spec.ActiveDeadlineSeconds = deadline }))
	}
	if q.hasScope(v1.ResourceQuotaScopeBestEffort) {
		options = append(options, remedy.AddMissingAmounts(q.PodContext, remedy.Request(v1.ResourceCPU)))
	}
	if finished := q.finishedPodsCounted(e.Resource); len(finished) > 0 {
		options = append(options, deleteFinishedPods(finished[:min(int(count), len(finished))]))
	}
	if !isCompute || refusal.Kind != "Pod" {
		return options
	}
	units := func(quantity resource.Quantity) int64 { return units.Of(counted.Name, quantity) }
	existing := int64(q.Subject.Desired) - count
	share := (units(e.Hard) - units(e.Used) + existing*units(e.Requested)) / max(1, existing+count)
	// A LimitRange's default is at fault if, with it, this workload alone would exceed the quota.
	atFault := int64(q.Subject.Desired)*units(e.Requested) > units(e.Hard)
	if inLimitRange, inPodSpec := remedy.OverrideDefault(q.PodContext, counted, share, atFault); inPodSpec != nil {
		return slices.Concat(options, inPodSpec, inLimitRange)
	}
	return append(options, remedy.LowerTotal(q.PodContext, counted, share)...)
}

// amountCountedBy returns the request or limit that a quota's resource, such as "limits.cpu", counts.
// counts is false for other resources, such as "pods".
func amountCountedBy(quotaResource v1.ResourceName) (_ remedy.Amount, counts bool) {
	for _, list := range []remedy.AmountList{remedy.Requests, remedy.Limits} {
		if name, has := strings.CutPrefix(string(quotaResource), string(list)+"."); has {
			return remedy.Amount{List: list, Name: v1.ResourceName(name)}, true
		}
	}
	return remedy.Request(quotaResource), slices.Contains(remedy.ComputeResources, quotaResource)
}

// objectsNeeded returns how many more objects of the refused kind the quota must admit at once.
func objectsNeeded(s *diagnose.PodContext, refusal simulate.Refusal) int64 {
	if s.Subject.Outdated > 0 || refusal.Kind != "Pod" && !s.Traits().Identity {
		return 1
	}
	return int64(s.Unplaced())
}

// raise proposes to raise the quota so that it admits count more objects.
func (q quota) raise(e predicates.QuotaExcess, count int64) fix.Step {
	enough := q.hardLimitFor(e, count)
	// This step replaces any earlier one that raised the quota, so it quotes the limit that the user supplied.
	original := e.Hard
	if supplied := store.Get[*v1.ResourceQuota](q.Supplied, q.Subject.Namespace, q.name); supplied != nil {
		original = supplied.Spec.Hard[e.Resource]
	}
	setHard := func(own *v1.ResourceQuota) { own.Spec.Hard[e.Resource] = enough }
	return fix.ToCluster("raise-quota", fix.CostCluster, enough.String()).In("quota", q.name, string(e.Resource)).
		Saying("raise %s in quota %s from %s to %s", e.Resource, q.name, &original, &enough).
		Doing(fix.Changing(&v1.ResourceQuota{ObjectMeta: q.ObjectMeta(q.name)}, setHard))
}

// hardLimitFor returns a round limit that admits count more objects, and those of other workloads that the quota refuses.
// A workload that surges during an update gets room for one extra pod.
func (q quota) hardLimitFor(e predicates.QuotaExcess, count int64) resource.Quantity {
	if q.Controls().MakeWay != nil && q.Subject.Outdated == 0 {
		count++
	}
	thousandths := e.Used.AsApproximateFloat64()*1000 + e.Requested.AsApproximateFloat64()*1000*float64(count)
	for _, peer := range q.WithSameCause()[1:] {
		for _, refusal := range peer.Refusals() {
			for _, other := range refusal.Evidence.Quotas {
				if other.Quota == q.name && other.Resource == e.Resource {
					thousandths += other.Requested.AsApproximateFloat64() * 1000 * float64(objectsNeeded(peer, refusal))
				}
			}
		}
	}
	whole := int64(math.Ceil(math.Round(thousandths) / 1000))
	switch name := string(e.Resource); {
	case strings.HasSuffix(name, "cpu"):
		return *resource.NewMilliQuantity(remedy.RoundUp(int64(math.Round(thousandths)), false), resource.DecimalSI)
	case strings.HasSuffix(name, "memory"), strings.HasSuffix(name, "storage"), strings.Contains(name, v1.ResourceHugePagesPrefix):
		return *resource.NewQuantity(remedy.RoundUp(whole, true), resource.BinarySI)
	}
	return *resource.NewQuantity(remedy.RoundUp(whole, false), resource.DecimalSI)
}

func deleteFinishedPods(pods []*v1.Pod) fix.Step {
	step := fix.ToCluster("delete-finished", fix.CostUndo, strconv.Itoa(len(pods))).
		Saying("delete %s", prose.Count(len(pods), "finished pod")).Warning("Their logs go with them.")
	for _, pod := range pods {
		step = step.Doing(fix.Deleting(pod))
	}
	return step
}
