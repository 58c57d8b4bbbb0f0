package simulate

import (
	"cmp"
	"context"
	"path"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

// This file lets autoscalers add nodes for the pods that a run leaves waiting.

// NewNode is one that an autoscaler would add.
type NewNode struct {
	// Name is podfit's own, and the one that PodResult.Node gives.
	Name string `json:"name"`
	// Autoscaler is "Karpenter" or "cluster-autoscaler", and Group its NodePool or node group.
	Autoscaler   string `json:"autoscaler"`
	Group        string `json:"group"`
	InstanceType string `json:"instanceType,omitempty"`
	Zone         string `json:"zone,omitempty"`
}

func (s *Simulator) scalesUp(objects store.Store) bool {
	return s.session().Economy().ScalesUp && autoscale.Any(objects, s.past().Index)
}

// scaleUp adds nodes, and reports whether they took any pod. If not, they are gone again.
func (r *run) scaleUp() (bool, error) {
	if !r.sim.scalesUp(r.objects()) || len(r.wantingNodes(r.rollouts...)) == 0 {
		return false, nil
	}
	waiting := r.wantingNodes(r.rollouts...)
	if r.bystanders != nil {
		waiting = append(waiting, r.wantingNodes(r.bystanders)...)
	}
	before, groups := r.state, autoscale.Read(r.objects(), r.sim.past().Index)
	if err := r.launch(groups, waiting); err != nil {
		return false, err
	}
	for _, g := range groups {
		if r.state == before && g.HaltReason == "" && (g.NodePool == nil || r.sim.shared().Launcher == nil) {
			if err := r.grow(g, waiting); err != nil {
				return false, err
			}
		}
	}
	if r.state == before {
		return false, nil
	}
	empty, promised := r.state, r.promised()
	r.freed = true
	if err := r.schedule(); err != nil || r.state != empty || r.promised() > promised {
		return true, err
	}
	r.state = before
	return false, r.schedule()
}

// wantingNodes returns the waiting pods that an autoscaler would act on.
func (r *run) wantingNodes(rollouts ...*rollout) (waiting []*member) {
	for _, ro := range rollouts {
		for _, m := range ro.members {
			if !m.gone && !m.final && m.result != nil && m.result.Verdict == Unschedulable && m.pod.Status.NominatedNodeName == "" &&
				!workload.OwnerOf(m.pod).Traits().PerNode && !r.passedOver(m) {
				waiting = append(waiting, m)
			}
		}
	}
	return waiting
}

// passedOver reports whether the cluster shows that no node comes for a pod, and neither it nor a NodePool has changed since.
func (r *run) passedOver(m *member) bool {
	past := r.sim.past()
	loaded, _ := past.Objects().GetByKey(m.pod).(*v1.Pod)
	if loaded == nil || !m.existed && m.rollout != r.bystanders || !store.Same(past.Objects(), r.supplied, thirdparty.NodePools.Kind) {
		return false
	}
	return (past.ScaleUpFailure(loaded) != nil || past.Overdue(loaded) > 0) &&
		(!store.Stored(loaded) || equality.Semantic.DeepEqual(loaded.Spec, m.pod.Spec))
}

// launch asks Karpenter about all the pods at once, as it batches them.
func (r *run) launch(groups []*autoscale.Group, waiting []*member) error {
	launcher, demand := r.sim.shared().Launcher, autoscale.Demand{Objects: r.objects(), Pools: autoscale.NodePools(groups), LostZone: r.lostZone}
	if launcher == nil || len(demand.Pools) == 0 {
		return nil
	}
	for _, m := range waiting {
		demand.Pods = append(demand.Pods, m.pod)
	}
	nodes, err := launcher.Launch(r.ctx, demand)
	for _, node := range nodes {
		g := demand.Pools[slices.IndexFunc(demand.Pools, func(g *autoscale.Group) bool {
			return g.Name == node.Labels[thirdparty.NodePoolLabel]
		})]
		if keys := launcher.Unchecked(r.objects(), g); len(keys) > 0 {
			r.warnings.add(WarningNotModelled, "No known instance type gives the label %s, so each was taken to suit %s in that.",
				prose.List(keys), g)
		}
		err = cmp.Or(err, r.addNode(g, node))
	}
	return err
}

// grow adds one node like those that a group has, if that takes any of some pods and is within its limits.
func (r *run) grow(g *autoscale.Group, waiting []*member) error {
	before := r.state
	for _, pool := range g.Pools {
		for _, model := range pool.Models {
			if len(g.Needed(model)) > 0 || r.lostZone != "" && pools.Zone(model) == r.lostZone {
				continue
			}
			if err := r.addNode(g, model); err != nil {
				return err
			}
			tried := sets.New[engine.PodSignature]()
			for _, m := range waiting {
				if m.likeness.Known() && tried.Has(m.likeness) || g.NodePool == nil && corehelpers.PodPriority(m.pod) < autoscale.LeastPriority {
					continue
				}
				tried.Insert(m.likeness)
				question := engine.Request{InGang: m.gang != nil, Options: engine.Options{NoMatrixIfFits: true, NoPostFilter: true}}
				if decision, err := r.worker.Engine.Schedule(r.ctx, r.state, m.pod, question); err != nil || decision.Outcome == engine.Fits {
					return err
				}
			}
			r.state = before
		}
	}
	return nil
}

// addNode adds a fresh node like a model, with the pods that start on it.
func (r *run) addNode(g *autoscale.Group, model *v1.Node) error {
	name := pools.FreshNames(r.objects(), path.Base(g.Name), 1)[0]
	node, published := pools.NewNode(r.objects(), model, name)
	node.Annotations = map[string]string{autoscale.GroupAnnotation: g.Name}
	var neighbours []*v1.Pod
	if info := r.state.Node(model.Name); info != nil {
		for _, occupant := range info.GetPods() {
			neighbours = append(neighbours, occupant.GetPod())
		}
	}
	arrivals := slices.Concat([]store.Object{node}, published, pools.Daemons(r.objects(), neighbours, node))
	for _, obj := range arrivals {
		apiserver.Default(obj)
		apiserver.Identify(obj)
		if pod, isPod := obj.(*v1.Pod); isPod {
			if err := r.worker.Admission.Complete(r.ctx, r.objects(), pod); err != nil {
				return err
			}
		}
	}
	r.state = r.state.With(arrivals...)
	r.newNodes[name] = NewNode{name, g.Autoscaler(), g.Name, node.Labels[v1.LabelInstanceTypeStable], pools.Zone(node)}
	return nil
}

// newNodesOf returns those of the run's that take any of some pods, by name.
func (r *run) newNodesOf(results []PodResult) (nodes []NewNode) {
	used := sets.New[string]()
	for i := range results {
		if _, isNew := r.newNodes[results[i].Node]; isNew {
			used.Insert(results[i].Node)
		}
	}
	for _, name := range sets.List(used) {
		nodes = append(nodes, r.newNodes[name])
	}
	return nodes
}

// crowdedOut returns the waiting pods that get no node when all of them ask at once. Inspect judges
// each subject alone, and two must not both be promised the last of a limit.
func (s *Simulator) crowdedOut(ctx context.Context) (left sets.Set[string], err error) {
	if !s.scalesUp(s.state().Objects()) || len(s.session().Waiting()) == 0 {
		return nil, nil
	}
	left = sets.New[string]()
	return left, s.shared().With(ctx, func(ctx context.Context, w *session.Worker) error {
		r := s.newRun(ctx, w)
		ro, err := r.start(Subject{}, workload.Unmanaged(s.session().Waiting()), nil)
		if err != nil {
			return err
		}
		r.observing, ro.hasPlaced = true, true
		err = r.settle()
		for _, m := range ro.members {
			if !m.final {
				left.Insert(store.Name(m.pod))
			}
		}
		return err
	})
}

// warnOfAutoscalers is for an answer in which a pod finds no node.
func (s *Simulator) warnOfAutoscalers(warnings *warningList, objects store.Store) {
	for _, err := range autoscale.Unreadable(objects, s.past().Index) {
		warnings.add(store.UnsupportedType, "A node group could not be read: %s.", err)
	}
	absent := sets.New[string]()
	for node := range store.All[*v1.Node](objects) {
		if name := node.Labels[thirdparty.NodePoolLabel]; name != "" && objects.Get(thirdparty.NodePools.Kind, "", name) == nil {
			absent.Insert(name)
		}
	}
	switch {
	case absent.Len() > 0:
		warnings.add(WarningKindMissing, "The snapshot lacks NodePool %s, so podfit cannot tell what Karpenter would launch. "+
			"Add to it the output of: kubectl get nodepools,nodeclaims -o yaml", prose.Few(sets.List(absent)))
	case objects.Len(thirdparty.NodePools.Kind) > 0 && s.shared().Launcher == nil:
		warnings.add(WarningNotModelled, "Karpenter's scheduler was not run: each NodePool was held against its limits and the nodes "+
			"that it has, and not its requirements. The package simulate/karpenter runs it.")
	case s.shared().ScalesUp && !autoscale.Any(objects, s.past().Index):
		warnings.add(WarningKindMissing, "Scale-up is allowed, but the snapshot shows no NodePool and no node group. For cluster-autoscaler, "+
			"add to it the output of: kubectl get configmap %s -n kube-system -o yaml", thirdparty.AutoscalerStatus)
	}
}

// awaitsItsPool reports whether a DaemonSet's pod suits the nodes that some NodePool may launch.
func (r *run) awaitsItsPool(pod *v1.Pod) (bool, error) {
	launcher := r.sim.shared().Launcher
	if launcher == nil || r.objects().Len(thirdparty.NodePools.Kind) == 0 {
		return false, nil
	}
	pod = pod.DeepCopy()
	apiserver.Identify(pod)
	demand := autoscale.Demand{Objects: r.objects(), Pods: []*v1.Pod{pod}}
	demand.Pools = autoscale.NodePools(autoscale.Read(r.objects(), r.sim.past().Index))
	for _, g := range demand.Pools {
		if v, err := launcher.Judge(r.ctx, demand, g); err != nil || len(v.Taints)+len(v.Conflicts) == 0 && v.Refusal == "" {
			return err == nil, err
		}
	}
	return false, nil
}
