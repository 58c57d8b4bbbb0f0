package admission

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

func QuotaRefusal(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	excesses := refusal.Evidence.Quotas
	if len(excesses) == 0 {
		return nil
	}
	var unstated []string
	for _, excess := range excesses {
		if excess.Unspecified {
			unstated = append(unstated, string(excess.Resource))
		}
	}
	q := quotaOf(s, excesses[0].Quota)
	d := diagnose.Found("QuotaExceeded", diagnose.RankRefusal, "%s.", q.excess(refusal)).
		SharedAs("Quota %s/%s has no room for more %s.", s.Subject.Namespace, q.name, excesses[0].Resource).
		Keyed("quota-exceeded", s.Subject.Namespace, q.name, string(excesses[0].Resource))
	if len(unstated) > 0 {
		d = diagnose.Found("QuotaNeedsResources", diagnose.RankRefusal, "Quota %s admits only pods whose every container sets %s.",
			q.name, prose.List(unstated)).At(s.FieldPath("containers[].resources")).
			Keyed("quota-needs-resources", append([]string{q.name}, unstated...)...)
	}
	for _, excess := range excesses {
		d = d.WithRemedy(func() fix.Choice { return q.remedies(refusal, excess) })
	}
	return d.AsList()
}

// quota is one that refuses a scene's pod.
type quota struct {
	*diagnose.PodContext
	name   string
	scopes []v1.ScopedResourceSelectorRequirement
}

func quotaOf(s *diagnose.PodContext, name string) quota {
	q := quota{PodContext: s, name: name}
	if live := store.Get[*v1.ResourceQuota](s.Objects, s.Subject.Namespace, name); live != nil {
		for _, scope := range live.Spec.Scopes {
			q.scopes = append(q.scopes, v1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: v1.ScopeSelectorOpExists})
		}
		if live.Spec.ScopeSelector != nil {
			q.scopes = append(q.scopes, live.Spec.ScopeSelector.MatchExpressions...)
		}
	}
	return q
}

func (q quota) hasScope(scope v1.ResourceQuotaScope) bool {
	return slices.ContainsFunc(q.scopes, func(r v1.ScopedResourceSelectorRequirement) bool { return r.ScopeName == scope })
}

func (q quota) scopeAside() string {
	var scopes []string
	for _, r := range q.scopes {
		text := string(r.ScopeName)
		if r.Operator != v1.ScopeSelectorOpExists {
			text = diagnose.DescribeRequirement(v1.NodeSelectorRequirement{Key: text, Operator: v1.NodeSelectorOperator(r.Operator), Values: r.Values})
		}
		scopes = append(scopes, text)
	}
	if len(scopes) == 0 {
		return ""
	}
	return " in the scope " + prose.List(scopes)
}

// misplacedDeadline returns a Job's deadline if it would take its pods out of the quota's scope.
func (q quota) misplacedDeadline() *int64 {
	if !q.hasScope(v1.ResourceQuotaScopeNotTerminating) {
		return nil
	}
	return q.Controls().Deadline
}

// finishedHolders returns the pods that have ended and still count for a resource.
func (q quota) finishedHolders(name v1.ResourceName) []*v1.Pod {
	if name != "count/pods" {
		return nil
	}
	return xslices.Filter(store.List[*v1.Pod](q.Supplied, q.Subject.Namespace), store.Finished)
}

func (q quota) excess(refusal simulate.Refusal) string {
	e, noun := refusal.Evidence.Quotas[0], "pod"
	if refusal.Kind != "Pod" {
		noun = refusal.Kind
	}
	text := fmt.Sprintf("Quota %s allows %s %s%s; %s is used and the next %s needs %s",
		q.name, prose.Amount(e.Hard), e.Resource, q.scopeAside(), prose.Amount(e.Used), noun, prose.Amount(e.Requested))
	switch finished := q.finishedHolders(e.Resource); {
	case len(refusal.Evidence.Defaults) > 0:
		text += describeDefaults(refusal.Evidence.Defaults)
	case len(finished) > 0:
		text += ". Unlike pods, count/pods also counts the " + prose.Count(len(finished), "finished pod")
	case q.misplacedDeadline() != nil:
		text += ". It is in that scope because activeDeadlineSeconds is on the Job, not in its pod spec"
	case len(e.Holders) > 0:
		text += ". It is held by " + prose.Some(prose.Strings(e.Holders), e.HoldersTotal)
	}
	if q.hasScope(v1.ResourceQuotaScopePriorityClass) && q.WrittenSpec().PriorityClassName == "" && q.Pod.Spec.PriorityClassName != "" {
		text += ". It is in that scope because " + remedy.PriorityOrigin(q.PodContext) + " applies to pods that name none"
	}
	if corehelpers.PodPriority(q.Pod) > 0 && refusal.Kind == "Pod" {
		text += ". Priority does not help: quota comes before preemption"
	}
	return text
}

// countedBy returns the amount of a pod that a quota's resource counts, if it counts one.
func countedBy(quotaResource v1.ResourceName) (_ remedy.Amount, counts bool) {
	for _, list := range []remedy.AmountList{remedy.Requests, remedy.Limits} {
		if name, has := strings.CutPrefix(string(quotaResource), string(list)+"."); has {
			return remedy.Amount{List: list, Name: v1.ResourceName(name)}, true
		}
	}
	return remedy.Request(quotaResource), slices.Contains(remedy.ComputeResources, quotaResource)
}

func (q quota) remedies(refusal simulate.Refusal, e predicates.QuotaExcess) fix.Choice {
	counted, isCompute := countedBy(e.Resource)
	if e.Unspecified {
		return fix.Choice{remedy.AddMissingAmounts(q.PodContext, counted)}
	}
	missing := wanted(q.PodContext, refusal)
	options := fix.Choice{q.raising(e, missing)}
	if deadline := q.misplacedDeadline(); deadline != nil {
		step := fix.ToWorkload("set-deadline", fix.CostTypo, q.name).
			Saying("set activeDeadlineSeconds in the pod spec too, which takes the pod out of quota %s", q.name)
		options = append(options, q.EditPodSpec(step, func(spec *v1.PodSpec) { spec.ActiveDeadlineSeconds = deadline }))
	}
	if q.hasScope(v1.ResourceQuotaScopeBestEffort) {
		options = append(options, remedy.AddMissingAmounts(q.PodContext, remedy.Request(v1.ResourceCPU)))
	}
	if finished := q.finishedHolders(e.Resource); len(finished) > 0 {
		options = append(options, deletingFinished(finished[:min(int(missing), len(finished))]))
	}
	if !isCompute || refusal.Kind != "Pod" {
		return options
	}
	units := func(quantity resource.Quantity) int64 { return evidence.Units(counted.Name, quantity) }
	own := int64(q.Subject.Desired) - missing
	share := (units(e.Hard) - units(e.Used) + own*units(e.Requested)) / max(1, own+missing)
	// A default is at fault if the workload would outgrow the quota with it even alone.
	atFault := int64(q.Subject.Desired)*units(e.Requested) > units(e.Hard)
	if inLimitRange, inPod := remedy.OverrideDefault(q.PodContext, counted, share, atFault); inPod != nil {
		return slices.Concat(options, inPod, inLimitRange)
	}
	return append(options, remedy.LowerTotal(q.PodContext, counted, share)...)
}

// wanted counts the objects like a refused one that a scene needs room for at once.
func wanted(s *diagnose.PodContext, refusal simulate.Refusal) int64 {
	if s.Subject.Outdated > 0 || refusal.Kind != "Pod" && !s.Traits().Identity {
		return 1
	}
	return int64(s.Unplaced())
}

// needed is what a quota must allow for a number of further objects, and for those of the scene's peers.
// A workload that surges as it updates needs room for one pod more than it has.
func (q quota) needed(e predicates.QuotaExcess, missing int64) resource.Quantity {
	if q.Controls().MakeWay != nil && q.Subject.Outdated == 0 {
		missing++
	}
	thousandths := e.Used.AsApproximateFloat64()*1000 + e.Requested.AsApproximateFloat64()*1000*float64(missing)
	for _, peer := range q.WithSameCause()[1:] {
		for _, refusal := range peer.Refusals() {
			for _, other := range refusal.Evidence.Quotas {
				if other.Quota == q.name && other.Resource == e.Resource {
					thousandths += other.Requested.AsApproximateFloat64() * 1000 * float64(wanted(peer, refusal))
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

// raising makes room for a number of further objects.
func (q quota) raising(e predicates.QuotaExcess, missing int64) fix.Step {
	enough := q.needed(e, missing)
	// An earlier step may have raised it already, and this one takes its place.
	original := e.Hard
	if supplied := store.Get[*v1.ResourceQuota](q.Supplied, q.Subject.Namespace, q.name); supplied != nil {
		original = supplied.Spec.Hard[e.Resource]
	}
	raise := func(own *v1.ResourceQuota) { own.Spec.Hard[e.Resource] = enough }
	return fix.ToCluster("raise-quota", fix.CostCluster, enough.String()).In("quota", q.name, string(e.Resource)).
		Saying("raise %s in quota %s from %s to %s", e.Resource, q.name, &original, &enough).
		Doing(fix.Changing(&v1.ResourceQuota{ObjectMeta: q.ObjectMeta(q.name)}, raise))
}

func deletingFinished(pods []*v1.Pod) fix.Step {
	step := fix.ToCluster("delete-finished", fix.CostUndo, strconv.Itoa(len(pods))).
		Saying("delete %s", prose.Count(len(pods), "finished pod")).Warning("Their logs go with them.")
	for _, pod := range pods {
		step = step.Doing(fix.Deleting(pod))
	}
	return step
}
