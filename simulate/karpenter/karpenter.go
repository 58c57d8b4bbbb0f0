// Package karpenter has a simulator ask Karpenter's own scheduler what each NodePool would launch.
//
//	option, err := karpenter.Option(instanceTypes)
//	sim, err := simulate.New(snap, option)
//
// It is apart from podfit's other packages because Karpenter's code, once imported, defines the flag
// -kubeconfig on [flag.CommandLine], and registers types and metrics with client-go and controller-runtime.
// This package adds the labels of Karpenter's AWS, Azure and kwok providers to those that Karpenter knows.
package karpenter

import (
	"context"
	"errors"
	"slices"

	"github.com/go-logr/logr"
	"go.uber.org/multierr"
	v1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// Option returns the option for [simulate.New].
//
// instanceTypes is what Karpenter may launch, in the JSON form of its kwok provider. If it is nil, podfit
// knows only the types of the snapshot's nodes: it still finds the taints, requirements and limits that stop
// a pod, and otherwise says that it cannot tell.
func Option(instanceTypes []byte) (simulate.Option, error) {
	l := &launcher{}
	if instanceTypes != nil {
		var err error
		if l.catalogue, err = readCatalogue(instanceTypes); err != nil {
			return nil, err
		}
	}
	return installing[simulate.Option](l), nil
}

// installing infers the type of an option's argument, which is not exported.
func installing[O ~func(S), S interface{ UseLauncher(autoscale.Launcher) }](l autoscale.Launcher) O {
	return func(settings S) { settings.UseLauncher(l) }
}

type launcher struct {
	// catalogue is nil if none was given.
	catalogue []*cloudprovider.InstanceType
}

func (l *launcher) Launch(ctx context.Context, demand autoscale.Demand) ([]*v1.Node, error) {
	q := l.newQuestion(ctx, demand)
	var growing []*karpv1.NodePool
	spreads := len(topologyKeys(demand.Pods...)) > 0
	for _, g := range demand.Pools {
		// A pool that takes none of the pods bears only on their topology, and each that Karpenter is shown costs a pass over the types.
		pool := nodePool(g)
		if g.HaltReason == "" && (spreads || slices.ContainsFunc(demand.Pods, func(pod *v1.Pod) bool { return len(untolerated(pod, pool)) == 0 })) {
			growing = append(growing, pool)
		}
	}
	nodes, _, err := q.solve(growing, demand.Pods)
	// Within one round Karpenter does not count nodes against a limit on their number.
	taken := map[string][]*v1.Node{}
	return slices.DeleteFunc(nodes, func(node *v1.Node) bool {
		name := node.Labels[karpv1.NodePoolLabelKey]
		g := demand.Pools[slices.IndexFunc(demand.Pools, func(g *autoscale.Group) bool { return g.Name == name })]
		taken[name] = append(taken[name], node)
		return len(g.Needed(taken[name]...)) > 0
	}), err
}

func (*launcher) Validate(g *autoscale.Group) error {
	pool := nodePool(g)
	pool.Spec.Template.Spec.StartupTaints = g.NodePool.Spec.Template.Spec.StartupTaints
	err := pool.RuntimeValidate(logr.NewContext(context.Background(), logr.Discard()))
	if err == nil {
		return nil
	}
	// It checks labels in map order.
	return errors.New(slices.Min(xslices.Map(multierr.Errors(err), gist)))
}

func (l *launcher) Unchecked(objects store.Store, g *autoscale.Group) (keys []string) {
	types := l.typesIn(objects)
	for _, r := range g.NodePool.Spec.Template.Spec.Requirements {
		if isUnknown(types, r.Key) && !slices.Contains(keys, r.Key) {
			keys = append(keys, r.Key)
		}
	}
	return keys
}
