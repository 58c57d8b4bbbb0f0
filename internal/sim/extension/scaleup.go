package extension

import (
	"cmp"
	"maps"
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
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// scaleUp lets autoscalers add nodes for the pods that a run leaves waiting.
type scaleUp struct {
	// added has the new nodes by name.
	added map[string]autoscale.NewNode
}

var (
	_ sim.NodeAdder = scaleUp{}
	_ sim.Concluder = scaleUp{}
)

func (s scaleUp) Fork() sim.Extension { return scaleUp{maps.Clone(s.added)} }

// AddNodes takes the new nodes away again if no pod uses them.
func (s scaleUp) AddNodes(r *sim.Run) (bool, error) {
	if !r.Session.Mode().ScaleUp || !r.Session.HasAutoscaler(r.Objects()) {
		return false, nil
	}
	waiting := needingNodes(r, r.Workloads...)
	if len(waiting) == 0 {
		return false, nil
	} else if r.Queue.Others != nil {
		waiting = append(waiting, needingNodes(r, r.Queue.Others)...)
	}
	before, groups := r.State, r.Session.AutoscalerGroups(r.Objects())
	for launcher, own := range autoscale.Launchers(groups) {
		if err := s.launch(r, launcher, own, waiting); err != nil {
			return false, err
		}
	}
	for _, g := range groups {
		if r.State == before && g.HaltReason == "" && g.Autoscaler.Launcher() == nil {
			if err := s.addCopy(r, g, waiting); err != nil {
				return false, err
			}
		}
	}
	if r.State == before {
		return false, nil
	}
	empty, reserved := r.State, reservedForGangs(r)
	r.Queue.RetryOthers = true
	if err := r.Scheduler().ScheduleAll(); err != nil || r.State != empty || reservedForGangs(r) > reserved {
		return true, err
	}
	r.State = before
	return false, r.Scheduler().ScheduleAll()
}

// needingNodes returns the waiting pods that an autoscaler would act on.
func needingNodes(r *sim.Run, workloads ...*sim.Workload) (waiting []*sim.Pod) {
	for _, w := range workloads {
		for _, p := range w.Pods {
			if !p.Deleted && !p.Final && p.Result != nil && p.Result.Verdict == sim.Unschedulable && p.Object.Status.NominatedNodeName == "" &&
				!workload.OwnerOf(p.Object).Traits().PerNode && !getsNoNode(r, p) {
				waiting = append(waiting, p)
			}
		}
	}
	return waiting
}

// getsNoNode reports whether the cluster shows that no node comes for a pod, and neither the pod nor a group has changed since.
func getsNoNode(r *sim.Run, p *sim.Pod) bool {
	baseline := r.Session.Baseline()
	loaded, _ := baseline.Objects().GetByKey(p.Object).(*v1.Pod)
	if loaded == nil || !p.Existed && p.Workload != r.Queue.Others ||
		r.Session.Shared().Autoscalers.Reconfigured(baseline.Objects(), r.Supplied) {
		return false
	}
	return (baseline.ScaleUpFailure(loaded) != nil || baseline.Overdue(loaded) > 0) &&
		(!store.Stored(loaded) || equality.Semantic.DeepEqual(loaded.Spec, p.Object.Spec))
}

// reservedForGangs counts the pods that have found a node and wait for the rest of their gang.
func reservedForGangs(r *sim.Run) (n int) {
	for _, w := range r.Workloads {
		for _, p := range w.Pods {
			if !p.Deleted && p.Result != nil && p.Result.WaitsForGang && p.Result.Node != "" {
				n++
			}
		}
	}
	return n
}

// launch asks an autoscaler's own scheduler about a batch of pods at once. It goes on to the next batch only if that one gets no node.
func (s scaleUp) launch(r *sim.Run, launcher autoscale.Launcher, groups []*autoscale.Group, waiting []*sim.Pod) error {
	// Karpenter closes a batch after ten seconds, in which controllers create far fewer pods. Its work grows with the square of a batch.
	const batch = 2000
	for some := range slices.Chunk(waiting, batch) {
		pods := xslices.Map(some, func(p *sim.Pod) *v1.Pod { return p.Object })
		nodes, err := launcher.Launch(r.Ctx, autoscale.Demand{Objects: r.Objects(), Pools: groups, Pods: pods, LostZones: r.LostZones})
		for _, g := range groups {
			own := xslices.Filter(nodes, func(node *v1.Node) bool { return node.Labels[g.Autoscaler.Traits().GroupLabel] == g.Name })
			if len(own) == 0 {
				continue
			} else if keys := launcher.Unchecked(r.Objects(), g); len(keys) > 0 {
				r.Warnings.Add(store.NotModelled, "No known instance type gives the label %s, so each was taken to suit %s in that.",
					prose.List(keys), g)
			}
			err = cmp.Or(err, s.addLike(r, g, own...))
		}
		if err != nil || len(nodes) > 0 {
			return err
		}
	}
	return nil
}

// addCopy adds one node like those that a group has, if that takes any of some pods and is within the group's limits.
func (s scaleUp) addCopy(r *sim.Run, g *autoscale.Group, waiting []*sim.Pod) error {
	before := r.State
	for _, pool := range g.Pools {
		for _, model := range pool.Models {
			if len(g.Needed(model)) > 0 || slices.Contains(r.LostZones, pools.Zone(model)) {
				continue
			}
			if err := s.addLike(r, g, model); err != nil {
				return err
			}
			if fits, err := anyFits(r, waiting, g.Autoscaler.Traits().LeastPriority); fits || err != nil {
				return err
			}
			r.State = before
		}
	}
	return nil
}

func anyFits(r *sim.Run, pods []*sim.Pod, leastPriority int32) (bool, error) {
	tried := sets.New[engine.PodSignature]()
	for _, p := range pods {
		if p.Signature.Known() && tried.Has(p.Signature) || corehelpers.PodPriority(p.Object) < leastPriority {
			continue
		}
		tried.Insert(p.Signature)
		request := engine.Request{InGang: p.Gang != nil, Options: engine.Options{NoMatrixIfFits: true, NoPostFilter: true}}
		if decision, err := r.Worker.Engine.Schedule(r.Ctx, r.State, r.Visible(p.Object), request); err != nil || decision.Outcome == engine.Fits {
			return err == nil, err
		}
	}
	return false, nil
}

// addLike gives a group a node like each model.
func (s scaleUp) addLike(r *sim.Run, g *autoscale.Group, models ...*v1.Node) error {
	var all []store.Object
	for i, name := range pools.FreshNames(r.Objects(), path.Base(g.Name), len(models)) {
		arrivals, err := r.NodeLike(models[i], r.PodsOn(models[i].Name), name, map[string]string{autoscale.GroupAnnotation: g.Name})
		if err != nil {
			return err
		}
		node := arrivals[0].(*v1.Node)
		all, s.added[name] = append(all, arrivals...), autoscale.NewNode{
			Name: name, Autoscaler: g.Autoscaler.Traits().Name, Group: g.Name,
			InstanceType: node.Labels[v1.LabelInstanceTypeStable], Zone: pools.Zone(node),
		}
	}
	r.State = r.State.With(all...)
	return nil
}

// Conclude gives a subject the new nodes that its pods use, and excuses a DaemonSet whose nodes an autoscaler could add.
func (s scaleUp) Conclude(r *sim.Run, w *sim.Workload, subject *sim.Subject) error {
	used := sets.New[string]()
	for i := range subject.Pods {
		if _, isNew := s.added[subject.Pods[i].Node]; isNew {
			used.Insert(subject.Pods[i].Node)
		}
	}
	subject.NewNodes = xslices.Map(sets.List(used), func(name string) autoscale.NewNode { return s.added[name] })
	if subject.Hold != workload.NoMatchingNode {
		return nil
	}
	suits, err := suitsSomeGroup(r, w.Controller.Unpinned)
	if suits {
		subject.Hold = sim.NoNodeYet
	}
	return err
}

// suitsSomeGroup reports whether a DaemonSet's pod matches the nodes that some group may launch.
func suitsSomeGroup(r *sim.Run, pod *v1.Pod) (bool, error) {
	pod = pod.DeepCopy()
	apiserver.Identify(pod)
	for launcher, groups := range autoscale.Launchers(r.Session.AutoscalerGroups(r.Objects())) {
		demand := autoscale.Demand{Objects: r.Objects(), Pools: groups, Pods: []*v1.Pod{pod}}
		for _, g := range groups {
			if v, err := launcher.Judge(r.Ctx, demand, g); err != nil || len(v.Taints)+len(v.Conflicts) == 0 && v.Refusal == "" {
				return err == nil, err
			}
		}
	}
	return false, nil
}
