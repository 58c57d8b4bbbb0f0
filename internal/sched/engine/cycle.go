package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/sched/cluster"
)

// Outcome is how a scheduling cycle ends.
type Outcome int

// The outcomes. Gated and NoScheduler mean that no cycle would start.
const (
	Unschedulable Outcome = iota
	Fits
	Preempts
	Gated
	NoScheduler
	Failed
)

// Request says how much to find out.
type Request struct {
	// Thorough asks for a matrix even if the pod fits, and for a choice among all feasible
	// nodes. Without it the search stops, as the scheduler's does, once enough are found.
	Thorough bool
	// Start is the index of the node at which such a search begins.
	Start int
	// Signature is the pod's signature. The zero value turns off the caches that depend on it.
	Signature PodSignature
	// Copies is how many equal pods are placed next, this one included, if that is known.
	Copies int
	// OnlyRow, unless it is empty, is the one node that the matrix has.
	OnlyRow string
	// InGang schedules the pod as a member of a gang: it does not preempt, and its schedulerName need not have a profile.
	InGang bool
	Options
}

// Options turns off work that the search for fixes does not need.
type Options struct {
	// NoMatrixIfFits skips the matrix of a pod that fits. The pod gets the same node.
	NoMatrixIfFits bool
	// NoMatrix skips that of any pod.
	NoMatrix bool
	// NoPostFilter skips PostFilter, so a pod that does not fit gets no message and cannot preempt.
	NoPostFilter bool
	// OnlyNodes is a prefix of node names. If it is set, the decision holds only the rejections of those nodes.
	OnlyNodes string
	// TieSeed, unless it is 0, picks one of the ways in which the real scheduler may break ties.
	TieSeed uint64
}

// Decision is the scheduler's answer for one pod.
type Decision struct {
	Outcome Outcome
	// Message is the text of the PodScheduled condition, or for Gated the plugin's reason.
	Message string
	Node    string
	Victims []*v1.Pod
	// Claims are the ResourceClaims that placing the pod allocates.
	Claims []*resourcev1.ResourceClaim
	// Rejections is the matrix, by node and then in the profile's order.
	Rejections []Rejection
	// OnlyRow is that of the request.
	OnlyRow string
	// Examined counts the nodes that were filtered.
	Examined int
	// PluginArgs are the arguments of the profile that decided.
	PluginArgs []config.PluginConfig
	// Schedulers are the names of all profiles. Only their pods count as nominated pods.
	Schedulers []string
}

// cycle is one attempt to schedule one pod.
type cycle struct {
	*profile
	engine  *Engine
	pod     *v1.Pod
	nodes   []fwk.NodeInfo
	state   fwk.CycleState
	tieSeed uint64

	// preFiltered is set when all PreFilters passed, so that active may run on state.
	preFiltered bool
	active      []filter
	// localLead is how many of those are node-local, before the first that is not.
	localLead int
	// results has an entry for each node.
	results  []nodeResult
	examined int
	// preFilterRejection is set if a PreFilter rejected the pod for all nodes.
	preFilterRejection *fwk.Status
	narrowingPlugins   sets.Set[string]
	// noAttachLimit is set once NodeVolumeLimits is known to pass every node.
	noAttachLimit bool
}

// nodeResult is what the scheduler learns about one node: its first rejection, if any.
type nodeResult struct {
	examined bool
	status   *fwk.Status // in the release's words; nil if the node passed
	// failedAt is the index in active of the rejecting filter, or -1 if unknown.
	failedAt int
}

// Schedule runs one scheduling cycle for pod, and changes nothing. An error means that ctx
// ended or something panicked.
func (e *Engine) Schedule(ctx context.Context, state *cluster.State, pod *v1.Pod, q Request) (Decision, error) {
	return e.run(ctx, state, pod, q.Signature, func(c *cycle, served bool) (decision Decision) {
		c.tieSeed = q.TieSeed
		if q.OnlyNodes != "" {
			return Decision{Rejections: c.matrix(ctx, func(node string) bool { return strings.HasPrefix(node, q.OnlyNodes) })}
		} else if !served && !q.InGang {
			decision = Decision{Outcome: NoScheduler}
		} else if held := c.preEnqueue(ctx); held != nil {
			decision = Decision{Outcome: Gated, Message: held.Message()}
		} else {
			decision = c.schedule(ctx, q)
		}
		if !q.NoMatrix && (q.Thorough && !q.NoMatrixIfFits || decision.Outcome != Fits) {
			var wanted func(string) bool
			if q.OnlyRow != "" {
				wanted = func(node string) bool { return node == q.OnlyRow }
			}
			decision.Rejections = c.matrix(ctx, wanted)
			decision.OnlyRow = q.OnlyRow
		}
		if decision.Outcome == Fits {
			// Last, because DynamicResources stops filtering a claim that it has reserved.
			return c.reserve(ctx, decision)
		}
		return decision
	})
}

// Matrix returns the rejections of a pod that bypasses the scheduler. None of them is Counted.
func (e *Engine) Matrix(ctx context.Context, state *cluster.State, pod *v1.Pod) (Decision, error) {
	return e.run(ctx, state, pod, PodSignature{}, func(c *cycle, _ bool) Decision { return Decision{Rejections: c.matrix(ctx, nil)} })
}

func (e *Engine) run(
	ctx context.Context, state *cluster.State, pod *v1.Pod, signature PodSignature, decide func(c *cycle, served bool) Decision,
) (decision Decision, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fault.Of(recovered, e.blame(pod))
		}
		if err != nil && e.lister.shortcuts != nil {
			e.lister.shortcuts = &shortcuts{} // an interrupted cycle may have left half an answer
		}
	}()
	e.lister.state = state
	e.view.Show(state.Objects())
	if e.lister.shortcuts != nil {
		e.lister.shortcuts.prepare(state, pod, signature)
	}
	p, served := e.profiles[cmp.Or(pod.Spec.SchedulerName, v1.DefaultSchedulerName)]
	if !served {
		p = e.profiles[e.config.scheduler.Profiles[0].SchedulerName]
	}
	c := &cycle{profile: p, engine: e, pod: pod, nodes: state.Nodes(), state: framework.NewCycleState()}
	e.results = append(e.results[:0], make([]nodeResult, len(c.nodes))...)
	c.results = e.results
	decision = decide(c, served)
	decision.PluginArgs, decision.Schedulers = p.args, e.config.Schedulers()
	return decision, ctx.Err()
}

func (c *cycle) preEnqueue(ctx context.Context) *fwk.Status {
	for _, plugin := range c.PreEnqueuePlugins() {
		if status := plugin.PreEnqueue(ctx, c.pod); !status.IsSuccess() {
			return status
		}
	}
	return nil
}

func (c *cycle) schedule(ctx context.Context, q Request) Decision {
	if len(c.nodes) == 0 {
		return Decision{Message: "no nodes available to schedule pods"}
	}
	narrowed, status, narrowingPlugins := c.RunPreFilterPlugins(ctx, c.state, c.pod)
	c.narrowingPlugins = narrowingPlugins
	if status.IsRejected() {
		c.preFilterRejection = status
		return c.postFilter(ctx, q, status)
	} else if !status.IsSuccess() {
		return failure(status)
	}
	c.preFiltered = true
	c.active = slices.DeleteFunc(slices.Clone(c.filters), func(f filter) bool { return c.state.GetSkipFilterPlugins().Has(f.name) })
	for c.localLead < len(c.active) && c.active[c.localLead].isLocal() {
		c.localLead++
	}

	// The scheduler's text for excluded nodes also names the plugin that rejected the nominated one.
	blamed := narrowingPlugins.Clone()
	if i := c.nominatedNode(); i >= 0 {
		if status := c.examine(ctx, i); status.IsSuccess() {
			return Decision{Outcome: Fits, Node: c.nodes[i].Node().Name, Examined: 1}
		} else if status.IsRejected() {
			blamed.Insert(status.Plugin())
		}
	}
	feasible, examined, status := c.search(ctx, narrowed, q)
	if !status.IsSuccess() {
		return failure(status)
	}
	if len(feasible) == 0 {
		excluded := fmt.Sprintf("node(s) didn't satisfy plugin(s) %v", sets.List(blamed))
		return c.postFilter(ctx, q, fwk.NewStatus(fwk.UnschedulableAndUnresolvable, excluded))
	}
	best, status := c.selectNode(ctx, feasible)
	if !status.IsSuccess() {
		return failure(status)
	}
	return Decision{Outcome: Fits, Node: c.nodes[best].Node().Name, Examined: examined}
}

func failure(status *fwk.Status) Decision {
	return Decision{Outcome: Failed, Message: status.AsError().Error()}
}

func (c *cycle) nominatedNode() int {
	if c.pod.Status.NominatedNodeName == "" {
		return -1
	}
	return slices.IndexFunc(c.nodes, func(info fwk.NodeInfo) bool { return info.Node().Name == c.pod.Status.NominatedNodeName })
}

// search filters the nodes that PreFilter left, until enough are feasible.
func (c *cycle) search(ctx context.Context, narrowed *fwk.PreFilterResult, q Request) (feasible []int, examined int, _ *fwk.Status) {
	enough := len(c.nodes)
	if !q.Thorough {
		enough = sampleSize(len(c.nodes), c.percentage)
	}
	if c.fillsEveryNode(q.Copies) {
		enough = 1
	}
	for ; examined < len(c.nodes) && len(feasible) < enough && !cancelled(ctx, examined); examined++ {
		i := (q.Start + examined) % len(c.nodes)
		if !narrowed.AllNodes() && !narrowed.NodeNames.Has(c.nodes[i].Node().Name) {
			continue
		}
		if status := c.examineOnce(ctx, i); status.IsSuccess() {
			feasible = append(feasible, i)
		} else if !status.IsRejected() {
			return nil, examined, status
		}
	}
	return feasible, examined, nil
}

// cancelled checks a context on every 64th turn of a loop over nodes.
func cancelled(ctx context.Context, turn int) bool { return turn%64 == 0 && ctx.Err() != nil }

// sampleSize follows percentageOfNodesToScore: from half of 100 nodes down to a tenth of 5,000.
func sampleSize(nodes int, percentage int32) int {
	const least = 100
	if percentage == 0 {
		percentage = max(5, 50-int32(nodes/125))
	}
	return max(least, nodes*int(percentage)/100)
}

// examine finds a node's first rejection, as the scheduler does.
func (c *cycle) examine(ctx context.Context, i int) *fwk.Status {
	info, v := c.nodes[i], nodeResult{examined: true, failedAt: -1}
	if c.hasNominatedPods(info) {
		v.status = c.RunFilterPluginsWithNominatedPods(ctx, c.state, c.pod, info)
	} else {
		for at, f := range c.active {
			if status := c.filter(ctx, f, c.state, i); status.IsRejected() {
				v.status, v.failedAt = status.WithPlugin(f.name), at
				break
			} else if !status.IsSuccess() {
				v.status = fwk.AsStatus(fmt.Errorf("running %q filter plugin: %w", f.name, status.AsError()))
				break
			}
		}
	}
	if v.status.IsRejected() {
		v.status = rewordFor(c.engine.config.release, v.status.Plugin(), v.status, c.pod, info.Node())
	}
	c.results[i], c.examined = v, c.examined+1
	return v.status
}

func (c *cycle) hasNominatedPods(info fwk.NodeInfo) bool {
	return c.engine.lister.state.HasNominatedPods() && len(c.engine.lister.state.NominatedPods(info.Node().Name)) > 0
}

// postFilter runs the PostFilter plugins and builds the message. absent is the status of the nodes that no filter saw.
func (c *cycle) postFilter(ctx context.Context, q Request, absent *fwk.Status) Decision {
	if q.NoPostFilter && !q.InGang {
		return Decision{Examined: len(c.nodes)}
	}
	byNode := make(map[string]*fwk.Status, c.examined)
	for i, v := range c.results {
		if v.status.IsRejected() {
			byNode[c.nodes[i].Node().Name] = v.status
		}
	}
	fitError := framework.FitError{Pod: c.pod, NumAllNodes: len(c.nodes)}
	fitError.Diagnosis.NodeToStatus = framework.NewNodeToStatus(byNode, absent)
	fitError.Diagnosis.PreFilterMsg = c.preFilterRejection.Message()
	if q.InGang {
		return Decision{Message: fitError.Error(), Examined: len(c.nodes)}
	} else if c.preemption != nil {
		c.preemption.chosen = nil
	}
	_, status := c.RunPostFilterPlugins(ctx, c.state, c.pod, fitError.Diagnosis.NodeToStatus)
	fitError.Diagnosis.PostFilterMsg = status.Message()

	decision := Decision{Message: fitError.Error(), Examined: len(c.nodes)}
	if c.preemption != nil && c.preemption.chosen != nil {
		decision.Outcome, decision.Node = Preempts, c.preemption.chosen.Name()
		decision.Victims = c.preemption.chosen.Victims().Pods
	}
	return decision
}

// reserve collects the devices that the pod takes. Volumes are bound by the caller, since
// VolumeBinding would keep what it assumed for every later state.
func (c *cycle) reserve(ctx context.Context, fits Decision) Decision {
	c.engine.dra.reserved = nil
	plugin, enabled := c.plugins[names.DynamicResources].(fwk.ReservePlugin)
	if enabled && c.preFilters[names.DynamicResources] != nil {
		if status := plugin.Reserve(ctx, c.state, c.pod, fits.Node); !status.IsSuccess() {
			failed := failure(status)
			failed.Rejections = fits.Rejections
			return failed
		}
	}
	fits.Claims = c.engine.dra.reserved
	return fits
}
