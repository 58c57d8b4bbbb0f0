package karpenter

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	quota "k8s.io/apiserver/pkg/quota/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	provisioning "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// This file tells apart what stops a pod in one pool. Karpenter gives only the first obstacle, and
// blames size for a limit, so each is taken away in turn and the question put again.

func (l *launcher) Judge(ctx context.Context, demand autoscale.Demand, g *autoscale.Group) (v autoscale.Verdict, err error) {
	q, pod := l.newQuestion(ctx, demand), demand.Pods[0]
	pool := nodePool(g)
	if v.Taints = untolerated(pod, pool); len(v.Taints) == 0 {
		if nodes, _, err := q.solveIn(pool, demand.Pods[:1]); err != nil || len(nodes) > 0 {
			return autoscale.Verdict{Node: first(nodes)}, err
		}
	}
	if unfit := q.validate(pod); unfit != nil {
		return autoscale.Verdict{Refusal: gist(unfit)}, nil
	}
	pool.Spec.Template.Spec.Taints = slices.DeleteFunc(slices.Clone(pool.Spec.Template.Spec.Taints), func(t v1.Taint) bool {
		return slices.ContainsFunc(v.Taints, func(other v1.Taint) bool { return other.MatchTaint(&t) })
	})
	wanted, err := q.nearestTerm(pool, pod)
	if err != nil {
		return v, err
	}
	v.Conflicts = conflicts(pool, wanted)
	for _, c := range v.Conflicts {
		if c.Wanted.Key == karpv1.NodePoolLabelKey {
			return v, nil // it asks for another pool
		}
		pool = requiring(without(pool, c.Wanted.Key), c.Wanted.Key, c.Wanted.Operator, c.Wanted.Wanted...)
	}
	unlimited := pool.DeepCopy()
	unlimited.Spec.Limits = nil
	nodes, refusal, err := q.solveIn(unlimited, demand.Pods[:1])
	switch {
	case err != nil, len(nodes) > 0 && len(pool.Spec.Limits) == 0:
	case len(nodes) > 0:
		err = q.blameLimits(&v, g, pool, unlimited)
	case provisioning.IsDRAError(refusal):
		v.Refusal = gist(refusal)
	case len(q.undescribed) > 0:
		v.Unknown = "which instance types have the label " + prose.List(q.undescribed)
	case q.unlisted(pod) != "":
		v.Unknown = "which instance types have " + string(q.unlisted(pod))
	case !q.complete:
		v.Limits, v.Unknown = g.Needed(smallestFor(pod)), unknownTypes
	default:
		err = q.blameTypes(&v, unlimited, wanted, refusal)
	}
	return v, err
}

func untolerated(pod *v1.Pod, pool *karpv1.NodePool) []v1.Taint {
	return predicates.UntoleratedTaints(pod, &v1.Node{Spec: v1.NodeSpec{Taints: pool.Spec.Template.Spec.Taints}})
}

const unknownTypes = "which instance types it may launch"

// unlisted returns one of unlistedResources that a pod requests and no type gives, or "".
func (q *question) unlisted(pod *v1.Pod) v1.ResourceName {
	requests := resources.RequestsForPods(pod)
	for _, name := range unlistedResources {
		gives := func(t *cloudprovider.InstanceType) bool { return !t.Capacity.Name(name, "").IsZero() }
		if !requests.Name(name, "").IsZero() && !slices.ContainsFunc(q.types, gives) {
			return name
		}
	}
	return ""
}

func first(nodes []*v1.Node) *v1.Node {
	if len(nodes) == 0 {
		return nil
	}
	return nodes[0]
}

// solveIn shows Karpenter one pool, and the others with no room, since their zones count for topology spread.
func (q *question) solveIn(pool *karpv1.NodePool, pods []*v1.Pod) (nodes []*v1.Node, refusal, err error) {
	pools := []*karpv1.NodePool{pool}
	for _, g := range q.Pools {
		if g.Name != pool.Name && g.HaltReason == "" && len(pods[0].Spec.TopologySpreadConstraints) > 0 {
			other := nodePool(g)
			other.Spec.Limits = karpv1.Limits{autoscale.Nodes: resource.Quantity{}}
			pools = append(pools, other)
		}
	}
	return q.solve(pools, pods)
}

// gist cuts a refusal ahead of the other pools' and of the lists that Karpenter prints in map order.
func gist(refusal error) string {
	text := fmt.Sprint(refusal)
	for _, end := range []string{"; ", ", requirements=", " (counts", ", expected one of"} {
		text, _, _ = strings.Cut(text, end)
	}
	return text
}

// termsOf returns each way in which a node may meet a pod's selector and required affinity.
func termsOf(pod *v1.Pod) [][]predicates.LabelMismatch {
	var selector []predicates.LabelMismatch
	for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		selector = append(selector, predicates.LabelMismatch{
			Source: predicates.FromNodeSelector, Key: key, Operator: v1.NodeSelectorOpIn, Wanted: []string{pod.Spec.NodeSelector[key]},
		})
	}
	required := match.RequiredAffinity(&pod.Spec)
	if required == nil || len(required.NodeSelectorTerms) == 0 {
		return [][]predicates.LabelMismatch{selector}
	}
	terms := make([][]predicates.LabelMismatch, len(required.NodeSelectorTerms))
	for i, term := range required.NodeSelectorTerms {
		terms[i] = slices.Clone(selector)
		for _, r := range term.MatchExpressions {
			terms[i] = append(terms[i], predicates.LabelMismatch{
				Source: predicates.FromNodeAffinity, Term: i, Key: r.Key, Operator: r.Operator, Wanted: r.Values,
			})
		}
	}
	return terms
}

// nearestTerm returns what a pod and its volumes ask of a node, in the way that has the fewest conflicts with a pool.
func (q *question) nearestTerm(pool *karpv1.NodePool, pod *v1.Pod) ([]predicates.LabelMismatch, error) {
	alternatives, err := provisioning.NewVolumeTopology(q.client).GetRequirements(q.ctx, pod)
	byVolumes := make([][]predicates.LabelMismatch, max(1, len(alternatives)))
	for i, requirements := range alternatives {
		for _, key := range sets.List(requirements.Keys()) {
			r := requirements.Get(key).NodeSelectorRequirement()
			byVolumes[i] = append(byVolumes[i], predicates.LabelMismatch{Key: key, Operator: r.Operator, Wanted: r.Values})
		}
	}
	fewer := func(a, b []predicates.LabelMismatch) int {
		return cmp.Compare(len(conflicts(pool, a)), len(conflicts(pool, b)))
	}
	return slices.Concat(slices.MinFunc(termsOf(pod), fewer), slices.MinFunc(byVolumes, fewer)), err
}

func asRequirements(wanted ...predicates.LabelMismatch) scheduling.Requirements {
	all := scheduling.NewRequirements()
	for _, m := range wanted {
		all.Add(scheduling.NewRequirement(m.Key, m.Operator, slices.Clone(m.Wanted)...))
	}
	return all
}

func conflicts(pool *karpv1.NodePool, wanted []predicates.LabelMismatch) (all []autoscale.Conflict) {
	offered := provisioning.NewNodeClaimTemplate(pool).Requirements
	for _, m := range wanted {
		own := asRequirements(m)
		if offered.IsCompatible(own, scheduling.AllowUndefinedWellKnownLabels) {
			continue
		}
		conflict := autoscale.Conflict{Wanted: m}
		if key := own.Values()[0].Key; offered.Has(key) {
			conflict.Offered = wording(offered.Get(key))
		}
		all = append(all, conflict)
	}
	return all
}

func wording(r *scheduling.Requirement) string {
	own := r.NodeSelectorRequirement()
	switch own.Operator {
	case karpv1.NodeSelectorOpGte:
		return own.Key + " of at least " + own.Values[0]
	case karpv1.NodeSelectorOpLte:
		return own.Key + " of at most " + own.Values[0]
	case v1.NodeSelectorOpIn:
		return own.Key + " " + prose.AnyOf(own.Values)
	}
	return predicates.LabelMismatch{Key: own.Key, Operator: own.Operator, Wanted: own.Values}.Requirement()
}

// without returns a copy of a pool that says nothing of some labels.
func without(pool *karpv1.NodePool, keys ...string) *karpv1.NodePool {
	pool = pool.DeepCopy()
	template := &pool.Spec.Template
	for _, key := range keys {
		key = cmp.Or(karpv1.NormalizedLabels[key], key)
		delete(template.Labels, key)
		template.Spec.Requirements = slices.DeleteFunc(template.Spec.Requirements, func(r karpv1.NodeSelectorRequirementWithMinValues) bool {
			return cmp.Or(karpv1.NormalizedLabels[r.Key], r.Key) == key
		})
	}
	return pool
}

// smallestFor returns a node that no type which holds a pod can be smaller than.
func smallestFor(pod *v1.Pod) *v1.Node {
	capacity := quota.Max(resources.RequestsForPods(pod), v1.ResourceList{v1.ResourceCPU: resource.MustParse("1")})
	return &v1.Node{Status: v1.NodeStatus{Capacity: capacity}}
}

// blameLimits is for a pool that would launch a node if it had none.
func (q *question) blameLimits(v *autoscale.Verdict, g *autoscale.Group, pool, unlimited *karpv1.NodePool) error {
	if nodes, _, err := q.solveIn(pool, q.Pods[:1]); err != nil || len(nodes) > 0 {
		return err
	}
	if !q.complete && len(g.Needed(smallestFor(q.Pods[0]))) == 0 {
		v.Unknown = unknownTypes // a smaller one may be within them
		return nil
	}
	nodes, _, err := q.solveIn(unlimited, q.Pods)
	if len(nodes) > 0 {
		v.Limits, v.Type = g.Needed(nodes...), nodes[0].Labels[v1.LabelInstanceTypeStable]
	}
	return err
}

// blameTypes is for a pool in which only the instance types, or the pod's topology, are left to blame.
func (q *question) blameTypes(v *autoscale.Verdict, pool *karpv1.NodePool, wanted []predicates.LabelMismatch, refusal error) (err error) {
	offered := provisioning.NewNodeClaimTemplate(pool).Requirements
	allowed := meeting(q.types, offered)
	for _, m := range wanted {
		if len(allowed) > 0 && len(meeting(allowed, asRequirements(m))) == 0 {
			conflict, key := autoscale.Conflict{Wanted: m}, asRequirements(m).Values()[0].Key
			if values := valuesOf(allowed, key); len(values) > 0 {
				conflict.Offered = key + " " + prose.AnyOf(values)
			}
			v.Conflicts = append(v.Conflicts, conflict)
		}
	}
	both := scheduling.NewRequirements(slices.Concat(offered.Values(), asRequirements(wanted...).Values())...)
	if v.Shortage = q.shortage(meeting(allowed, both), both, pool); v.Shortage == nil && len(v.Conflicts) == 0 {
		v.Refusal = gist(refusal)
	}
	v.Allow, err = q.wider(pool, allowed)
	return err
}

func meeting(types []*cloudprovider.InstanceType, requirements scheduling.Requirements) []*cloudprovider.InstanceType {
	return slices.DeleteFunc(slices.Clone(types), func(t *cloudprovider.InstanceType) bool {
		return t.Requirements.Intersects(requirements) != nil || cheapestOffering(t, requirements) == nil
	})
}

// shortage returns nil if each resource, taken alone, is to be had.
func (q *question) shortage(
	types []*cloudprovider.InstanceType, requirements scheduling.Requirements, pool *karpv1.NodePool,
) *autoscale.Shortage {
	requests := resources.RequestsForPods(q.Pods[0])
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		if len(types) == 0 {
			break
		}
		roomiest := slices.MaxFunc(types, func(a, b *cloudprovider.InstanceType) int {
			return resources.Cmp(a.Allocatable()[name], b.Allocatable()[name])
		})
		node := nodeOf(requirements, pool.Spec.Template.Spec.Taints, roomiest)
		short := &autoscale.Shortage{Resource: name, Type: roomiest.Name, Requested: requests[name], Allocatable: node.Status.Allocatable[name]}
		for _, daemon := range workload.Daemons(q.Objects, nil, node) {
			apiserver.Default(daemon)
			if amount := resources.RequestsForPods(daemon)[name]; !amount.IsZero() {
				short.Overhead.Add(amount)
				short.DaemonSets = append(short.DaemonSets, workload.OwnerOf(daemon).Name)
			}
		}
		total := short.Overhead.DeepCopy()
		if total.Add(short.Requested); total.Cmp(short.Allocatable) > 0 {
			return short
		}
	}
	return nil
}

// wider returns the labels that a pool would have to allow for the pod to get a node, or nil. It gives up one
// of the pool's requirements if that is enough, and never its architecture or its system, which images depend on.
func (q *question) wider(pool *karpv1.NodePool, allowed []*cloudprovider.InstanceType) (labels.Set, error) {
	offered, keys := provisioning.NewNodeClaimTemplate(pool).Requirements, sets.New[string]()
	for _, r := range pool.Spec.Template.Spec.Requirements {
		if r.Key != v1.LabelArchStable && r.Key != v1.LabelOSStable && karpv1.WellKnownLabels.Has(r.Key) {
			keys.Insert(r.Key)
		}
	}
	if len(allowed) > 0 && !asRequirements(slices.Concat(termsOf(q.Pods[0])...)...).Has(v1.LabelArchStable) {
		pool = requiring(pool, v1.LabelArchStable, v1.NodeSelectorOpIn, valuesOf(allowed, v1.LabelArchStable)...)
	}
	for _, dropped := range append(slices.Collect(slices.Chunk(sets.List(keys), 1)), sets.List(keys)) {
		nodes, _, err := q.solveIn(without(pool, dropped...), q.Pods[:1])
		if err != nil {
			return nil, err
		} else if len(nodes) == 0 {
			continue
		}
		allow := labels.Set{}
		for _, key := range dropped {
			if value, has := nodes[0].Labels[key]; has && !offered.Get(key).Has(value) {
				allow[key] = value
			}
		}
		return allow, nil
	}
	return nil, nil
}
