package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// Rejection is one plugin's rejection of one node.
type Rejection struct {
	// Node is an index into the state's nodes.
	Node   int
	Plugin string
	Status *fwk.Status
	// Counted is set for the rejection that the scheduler's message counts for the node.
	Counted bool
}

// column is a filter that is ready to run, or the PreFilter's answer for every node.
type column struct {
	filter
	state      fwk.CycleState
	everywhere *fwk.Status
}

// matrix returns every filter's rejections of the wanted nodes, or of all if that is nil. It must run after PostFilter, because
// DynamicResources remembers the nodes that it has filtered and its PostFilter would act on them.
func (c *cycle) matrix(ctx context.Context, wanted func(node string) bool) []Rejection {
	columns := c.columns(ctx)
	rejections := []Rejection{}
	if wanted == nil {
		rejections = make([]Rejection, 0, len(c.nodes))
	}
	for i := 0; i < len(c.nodes) && !cancelled(ctx, i); i++ {
		v := c.results[i]
		if v.examined && v.status == nil || wanted != nil && !wanted(c.nodes[i].Node().Name) {
			continue
		}
		next := 0
		if v.examined && v.failedAt >= 0 {
			// The filters before this one passed the node.
			rejections = append(rejections, Rejection{i, columns[v.failedAt].name, v.status, true})
			next = v.failedAt + 1
		}
		for _, col := range columns[next:] {
			counted := c.counts(v, col.name)
			status := v.status
			if !counted || !v.examined {
				status = c.ask(ctx, col, i)
			}
			if !status.IsSuccess() {
				rejections = append(rejections, Rejection{i, col.name, status, counted})
			}
		}
	}
	return rejections
}

// counts reports whether the scheduler's message attributes a node's rejection to a plugin.
func (c *cycle) counts(v nodeResult, plugin string) bool {
	switch {
	case v.examined:
		return v.status.Plugin() == plugin
	case c.preFilterRejection != nil && c.preFilterRejection.Plugin() != "":
		return c.preFilterRejection.Plugin() == plugin
	}
	return c.narrowingPlugins.Has(plugin)
}

func (c *cycle) columns(ctx context.Context) []column {
	var columns []column
	if c.preFiltered {
		for _, f := range c.active {
			columns = append(columns, column{filter: f, state: c.state})
		}
		return columns
	}
	// The PreFilters stopped early or never ran. Give each one a state of its own.
	for _, f := range c.filters {
		col := column{filter: f, state: framework.NewCycleState()}
		if preFilter := c.preFilters[f.name]; preFilter != nil {
			_, status := preFilter.PreFilter(ctx, col.state, c.pod, c.engine.lister.listed())
			if status.IsSkip() {
				continue
			} else if !status.IsSuccess() {
				col.everywhere = status
			}
		}
		columns = append(columns, col)
	}
	return columns
}

func (c *cycle) ask(ctx context.Context, col column, i int) *fwk.Status {
	if col.everywhere != nil {
		return col.everywhere
	}
	var status *fwk.Status
	info := c.nodes[i]
	if c.hasNominatedPods(info) {
		others := sets.New[string]()
		for name := range c.plugins {
			others.Insert(name)
		}
		col.state.SetSkipFilterPlugins(others.Delete(col.name))
		status = c.RunFilterPluginsWithNominatedPods(ctx, col.state, c.pod, info)
	} else {
		status = c.filter(ctx, col.filter, col.state, i)
	}
	if !status.IsRejected() {
		return status
	}
	return rewordFor(c.engine.config.release, col.name, status, c.pod, info.Node())
}
