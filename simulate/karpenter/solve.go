package karpenter

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	provisioner "sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	provisioning "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/workload"
)

// This file drives Karpenter's scheduler. It is shown no room on existing nodes: kube-scheduler has been asked about those.

// question is one demand, in Karpenter's terms.
type question struct {
	autoscale.Demand
	ctx    context.Context
	client reader
	types  []*cloudprovider.InstanceType
	// complete is set if there are no other types.
	complete bool
	// undescribed are the providers' labels that the pods ask for and of which podfit does not know which types have them.
	undescribed []string
}

func (l *launcher) newQuestion(ctx context.Context, demand autoscale.Demand) *question {
	// These are Karpenter's defaults. The logger is the simulator's, or else it would complain that it has none.
	ctx = options.ToContext(ctx, &options.Options{IgnoreDRARequests: true, PreferencePolicy: options.PreferencePolicyRespect})
	q := &question{
		Demand: demand, ctx: logr.NewContext(ctx, logr.FromContextOrDiscard(ctx)), client: reader{objects: demand.Objects},
		types: l.typesIn(demand.Objects), complete: l.catalogue != nil,
	}
	asked := sets.New[string]()
	for _, pod := range demand.Pods {
		for _, term := range termsOf(pod) {
			for _, m := range term {
				asked.Insert(m.Key)
			}
		}
	}
	q.undescribed = slices.DeleteFunc(sets.List(asked), func(key string) bool { return !isUnknown(q.types, key) })
	q.types = lacking(q.types, q.undescribed)
	return q
}

// nodePool gives the pool what is left of its limits.
func nodePool(g *autoscale.Group) *karpv1.NodePool {
	own := &g.NodePool.Spec
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: g.Name}}
	pool.Spec.Limits = karpv1.Limits(quota.Mask(quota.SubtractWithNonNegativeResult(g.Limits, g.Used), quota.ResourceNames(g.Limits)))
	template := &pool.Spec.Template
	template.Labels, template.Spec.Taints = maps.Clone(own.Template.Metadata.Labels), own.Template.Spec.Taints
	class := own.Template.Spec.NodeClassRef
	template.Spec.NodeClassRef = &karpv1.NodeClassReference{Group: class.Group, Kind: class.Kind, Name: class.Name}
	for _, r := range own.Template.Spec.Requirements {
		template.Spec.Requirements = append(template.Spec.Requirements, karpv1.NodeSelectorRequirementWithMinValues{
			Key: r.Key, Operator: r.Operator, Values: slices.Clone(r.Values), MinValues: r.MinValues,
		})
	}
	return pool
}

// solve returns the nodes that some pools would launch, and why the first pod gets none if it does not.
func (q *question) solve(pools []*karpv1.NodePool, waiting []*v1.Pod) (nodes []*v1.Node, refusal, err error) {
	volumes := provisioning.NewVolumeTopology(q.client)
	var pods []*v1.Pod
	zones := map[types.UID][]scheduling.Requirements{}
	for i, pod := range waiting {
		pod = pod.DeepCopy()
		if unfit := q.validate(pod); unfit != nil && i == 0 {
			refusal = unfit
		} else if unfit == nil {
			if zones[pod.UID], err = volumes.GetRequirements(q.ctx, pod); err != nil {
				return nil, nil, err
			}
			pods = append(pods, steadied(pod, i, q.types))
		}
	}
	if len(pods) == 0 || len(pools) == 0 {
		return nil, refusal, nil
	}
	offered := map[string][]*cloudprovider.InstanceType{}
	for i, pool := range pools {
		if offered[pool.Name] = q.types; len(q.LostZones) > 0 {
			pools[i] = requiring(pool, v1.LabelTopologyZone, v1.NodeSelectorOpNotIn, q.LostZones...)
		}
	}
	topology, known, err := q.topology(pools, pods)
	if err != nil {
		return nil, nil, err
	}
	results, err := provisioning.NewScheduler(q.ctx, q.client, pools, known, nil, topology, offered, q.daemons(), silent{},
		clock.RealClock{}, zones, nil).Solve(q.ctx, pods)
	for pod, why := range results.PodErrors {
		if pod.UID == waiting[0].UID {
			refusal = why
		}
	}
	for _, claim := range results.NewNodeClaims {
		nodes = append(nodes, nodeOf(claim.Requirements, claim.Spec.Taints, cheapest(claim.InstanceTypeOptions, claim.Requirements)))
	}
	slices.SortStableFunc(nodes, func(a, b *v1.Node) int {
		return cmp.Compare(labels.Set(a.Labels).String(), labels.Set(b.Labels).String())
	})
	return nodes, refusal, err
}

// validate returns why Karpenter passes over a pod.
func (q *question) validate(pod *v1.Pod) error {
	// A Provisioner starts a goroutine when it is built, and needs its fields only for volumes.
	bare := *pod
	bare.Spec.Volumes = nil
	return cmp.Or((&provisioner.Provisioner{}).Validate(q.ctx, &bare),
		provisioning.NewVolumeTopology(q.client).ValidatePersistentVolumeClaims(q.ctx, pod))
}

func (q *question) daemons() (pods []*v1.Pod) {
	for _, pod := range workload.DaemonTemplates(q.Objects) {
		apiserver.Default(pod)
		pods = append(pods, pod)
	}
	return pods
}

// steadied has the nth pod prefer the domains that it spreads over in a fixed order. Karpenter breaks
// ties between them in map order, and gives up a preference that it cannot meet.
func steadied(pod *v1.Pod, n int, types []*cloudprovider.InstanceType) *v1.Pod {
	// It would give up the pod's first term sooner than a preference.
	if required := match.RequiredAffinity(&pod.Spec); required != nil && len(required.NodeSelectorTerms) > 1 {
		return pod
	}
	var keys []string
	for _, c := range pod.Spec.TopologySpreadConstraints {
		keys = append(keys, c.TopologyKey)
	}
	affinity := cmp.Or(pod.Spec.Affinity, &v1.Affinity{})
	for _, term := range ptr.Deref(affinity.PodAffinity, v1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		keys = append(keys, term.TopologyKey)
	}
	if keys = slices.DeleteFunc(keys, func(key string) bool { return len(valuesOf(types, key)) < 2 }); len(keys) == 0 {
		return pod
	}
	pod.Spec.Affinity, affinity.NodeAffinity = affinity, cmp.Or(affinity.NodeAffinity, &v1.NodeAffinity{})
	preferred, domains := &affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution, valuesOf(types, keys[0])
	own := append(slices.SortedStableFunc(slices.Values(*preferred), func(a, b v1.PreferredSchedulingTerm) int {
		return cmp.Compare(b.Weight, a.Weight)
	}), v1.PreferredSchedulingTerm{})
	*preferred = nil
	for _, term := range own {
		for i := range domains {
			pin := v1.NodeSelectorRequirement{Key: keys[0], Operator: v1.NodeSelectorOpIn, Values: []string{domains[(n+i)%len(domains)]}}
			*preferred = append(*preferred, v1.PreferredSchedulingTerm{
				Weight:     -int32(len(*preferred)), //nolint:gosec // there are a few
				Preference: v1.NodeSelectorTerm{MatchExpressions: append(slices.Clip(term.Preference.MatchExpressions), pin)},
			})
		}
	}
	return pod
}

// requiring returns a copy of a pool with one more requirement.
func requiring(pool *karpv1.NodePool, key string, operator v1.NodeSelectorOperator, values ...string) *karpv1.NodePool {
	pool = pool.DeepCopy()
	pool.Spec.Template.Spec.Requirements = append(pool.Spec.Template.Spec.Requirements,
		karpv1.NodeSelectorRequirementWithMinValues{Key: key, Operator: operator, Values: values})
	return pool
}

type silent struct{}

func (silent) Publish(...events.Event) {}
