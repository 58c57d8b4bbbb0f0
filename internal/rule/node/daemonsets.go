package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file follows what a node lacks to the DaemonSet that should supply it, and on to what stops that.

// lack is something that the nodes in focus are waiting for.
type lack struct {
	// lead begins a sentence that ends with the supplier.
	lead       string
	suppliedBy func(name string, spec *v1.PodSpec) bool
}

func lacksOf(s *diagnose.PodContext) (lacks []lack) {
	byKey := func(lead, key string) {
		lacks = append(lacks, lack{lead, func(name string, _ *v1.PodSpec) bool { return convention.IsManagedBy(key, name) }})
	}
	c := s.Candidates[0]
	for _, b := range c.Rejections {
		if short := b.Shortage; short != nil && short.Allocatable.IsZero() && helper.IsExtendedResourceName(short.Resource) {
			lacks = append(lacks, lack{fmt.Sprintf("The resource %s comes from", short.Resource), func(name string, spec *v1.PodSpec) bool {
				return convention.Advertises(short.Resource, name, spec)
			}})
		}
	}
	for _, m := range diagnose.LabelMismatches(s.ClusterContext, c) {
		if m.Found == nil && !diagnose.MetByAnyNode(s.ClusterContext, m) && !diagnose.IsMistake(s.ClusterContext, m, c.Node) {
			byKey("The label "+m.Key+" comes from", m.Key)
		}
	}
	for _, taint := range xslices.Filter(c.Taints(), convention.IsTransient) {
		byKey("That taint is removed by", taint.Key)
	}
	return lacks
}

func DaemonSetDependency(ctx context.Context, s *diagnose.PodContext) ([]diagnose.Diagnosis, error) {
	if len(s.Candidates) == 0 {
		return nil, nil
	}
	for _, l := range lacksOf(s) {
		daemon := supplierOf(s, l)
		if daemon == nil {
			continue
		}
		subject, err := s.Inspect(ctx, daemon)
		if err != nil {
			return nil, err
		}
		d, err := supplier{s, subject, diagnose.NodeNames(s.Candidates)}.diagnosis(ctx, l.lead)
		return d.AsList(), err
	}
	return nil, nil
}

// supplierOf prefers a DaemonSet that has pods, and then the shortest name, which is the main one's. It may return nil.
func supplierOf(s *diagnose.PodContext, l lack) store.Object {
	var candidates []store.Object
	for obj := range s.Supplied.Objects(store.KindNamed("DaemonSet"), "") {
		ref := simulate.Ref{Kind: "DaemonSet", Namespace: obj.GetNamespace(), Name: obj.GetName()}
		if ref != s.Owner && !slices.Contains(s.Dependents, ref) && workload.Is(obj) &&
			l.suppliedBy(obj.GetName(), workload.PodSets(obj)[0].Spec) {
			candidates = append(candidates, obj)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	return slices.MinFunc(candidates, func(a, b store.Object) int {
		return cmp.Or(cmp.Compare(min(1, workload.StatusOf(b).Pods), min(1, workload.StatusOf(a).Pods)),
			cmp.Compare(len(a.GetName()), len(b.GetName())))
	})
}

// supplier is a DaemonSet on which a scene's pod depends.
type supplier struct {
	*diagnose.PodContext
	daemon *simulate.Subject
	// needed are the nodes that the pod could use.
	needed []string
}

// absent returns as much of a subject as keeps the daemon off the nodes where it is needed, or nil.
// A node that its selector passes over is not meant to have it, unless that leaves none.
func (p supplier) absent(subject *simulate.Subject) *simulate.Subject {
	if !subject.OK {
		return subject
	}
	keptOff := xslices.Filter(subject.SkippedNodes, func(row simulate.Row) bool {
		return slices.Contains(p.needed, row.Node) && len(row.Rejections) == 1 && len(row.Rejections[0].Evidence().Taints) > 0
	})
	if len(keptOff) == 0 {
		return nil
	}
	own := *subject
	own.OK, own.Hold, own.SkippedNodes, own.Pods = false, simulate.NoMatchingNode, keptOff, nil
	return &own
}

func (p supplier) diagnosis(ctx context.Context, lead string) (diagnose.Diagnosis, error) {
	name := fmt.Sprintf("DaemonSet %s/%s", p.daemon.Namespace, p.daemon.Name)
	absent := p.absent(p.daemon)
	if absent == nil {
		return p.present(lead, name), nil
	}
	c, err := p.ContextOf(absent)
	if err != nil {
		return diagnose.Diagnosis{}, err
	}
	scene := c.Pods[0]
	scene.Dependents = append(slices.Clip(p.Dependents), p.Owner)
	further, err := DaemonSetDependency(ctx, scene)
	if err != nil {
		return diagnose.Diagnosis{}, err
	}
	state := "cannot run"
	if p.daemon.OK {
		state = "is kept off " + prose.Few(diagnose.NodeNames(scene.NodeSets))
	} else if p.daemon.Hold == simulate.NoMatchingNode {
		state = "matches no node"
	}
	if len(further) > 0 && further[0].Root != nil {
		d := further[0]
		d.Summary = fmt.Sprintf("%s %s, which %s. %s", lead, name, state, d.Summary)
		return d.CausedBy(d.Root.Key), nil
	}
	root := c.Causes()[0]
	d := diagnose.Found("SupplierStuck", diagnose.RankSecondary, "%s %s, which %s: %s", lead, name, state, root.Own).
		AdviseRepair("get %s running where it is needed", name)
	d = d.CausedBy(root.Key)
	if !scene.HasNoFix() {
		bench := fix.Verifier{Sim: p.Sim, Question: question.Inspect{}, Manifests: []runtime.Object{p.daemon.Object}}
		d.DependencySearch = p.SearchFrom(bench, c.Templates, c.Pods[:1], p.absent)
		d.DependencySearch.For = name
	}
	return d, nil
}

// present is for a daemon that has its pods.
func (p supplier) present(lead, name string) diagnose.Diagnosis {
	for _, node := range p.needed {
		for _, pod := range p.PodsOn()[node] {
			if pod.Namespace != p.daemon.Namespace || workload.OwnerOf(pod).Name != p.daemon.Name || workload.Ready(pod) {
				continue
			}
			state := "is not ready"
			for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
				if waiting := status.State.Waiting; waiting != nil && waiting.Reason != "PodInitializing" {
					state = "is in " + waiting.Reason
				}
			}
			d := diagnose.Found("SupplierStuck", diagnose.RankSecondary, "%s %s, whose pod %s on %s %s.", lead, name, pod.Name, node, state).
				AdviseRepair("read the log of %s to see why it %s", store.Name(pod), state)
			return d.CausedBy(diagnose.NewKey("daemonset-not-ready", p.daemon.Namespace, p.daemon.Name))
		}
	}
	return diagnose.Found("SupplierStuck", diagnose.RankNote, "%s %s, which runs on %s. Its log says what it finds there.",
		lead, name, prose.Count(p.daemon.Desired, "node"))
}
