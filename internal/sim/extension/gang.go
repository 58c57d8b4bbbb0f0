package extension

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/podfit/podfit/internal/queue"
	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/sched/gang"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/xslices"
)

// gangs binds the pods of a PodGroup together, or not at all.
type gangs struct {
	// attempts has a func() (*gangAttempt, error) for each gangKey. The runs of a question share it.
	attempts sync.Map
}

type gangKey struct {
	session *session.Session
	state   *cluster.State
	gang.Ref
}

var (
	_ sim.GangScheduler = &gangs{}
	_ sim.Concluder     = &gangs{}
)

func (g *gangs) Fork() sim.Extension { return g }

func (g *gangs) TryGang(r *sim.Run, p *sim.Pod) (sim.GangAttempt, error) {
	ref, inGang := gang.Of(r.Objects(), p.Object)
	if !inGang || r.Session.Mode().IgnoreGangs {
		return nil, nil
	}
	attempt, _ := g.attempts.LoadOrStore(gangKey{r.Session, r.State, ref}, sync.OnceValues(func() (*gangAttempt, error) {
		return attemptGang(r.Fork(), gang.Read(r.Objects(), ref))
	}))
	return attempt.(func() (*gangAttempt, error))()
}

// Conclude gives a subject the gang of a pod that cannot run, or else of any pod.
func (*gangs) Conclude(_ *sim.Run, w *sim.Workload, subject *sim.Subject) error {
	var chosen *sim.Pod
	for _, p := range w.Pods {
		if _, has := p.Gang.(*gangAttempt); has && (chosen == nil || chosen.Result.Placed() && !p.Result.Placed()) {
			chosen = p
		}
	}
	if chosen != nil {
		a := chosen.Gang.(*gangAttempt)
		if !a.group.Alone {
			subject.Gang = new(a.Gang)
		}
		if !chosen.Result.Placed() {
			subject.Queue = cmp.Or(subject.Queue, a.waitOfAll(w), a.wait)
		}
	}
	return nil
}

// waitOfAll returns a Wait if a workload's pods, each a gang of its own, fill their queue by themselves.
func (a *gangAttempt) waitOfAll(w *sim.Workload) *queue.Wait {
	if !a.group.Alone || a.wait == nil || a.wait.Reason != queue.Busy {
		return nil
	}
	if all := a.allowance.Exceeded(xslices.Map(w.Pods, func(p *sim.Pod) *v1.Pod { return p.Object })); all != nil && all.Reason == queue.TooLarge {
		return all
	}
	return nil
}

// gangAttempt is one attempt to bind a group's waiting pods. It never changes once it is made.
type gangAttempt struct {
	sim.Gang
	group *gang.Group
	// wait is why its queue holds all of its pods, or those beyond what allowance leaves.
	wait      *queue.Wait
	allowance *queue.Allowance
	// results and bound are by pod name. bound is empty unless the gang starts.
	results map[string]*sim.PodResult
	bound   map[string]*v1.Pod
	// after is the state with the bound pods.
	after    *cluster.State
	warnings store.Warnings
}

func (a *gangAttempt) Report(r *sim.Run, p *sim.Pod) {
	p.Result, p.JudgedIn, p.Gang = new(*a.results[p.Object.Name]), r.State, a
	if p.Workload != r.Queue.Others {
		r.Warnings.Put(a.warnings...)
	}
}

func (a *gangAttempt) Commit(r *sim.Run) {
	r.State = a.after
	others := map[string]*sim.Pod{}
	if r.Queue.Others != nil {
		for _, p := range r.Queue.Others.Pods {
			others[store.Name(p.Object)] = p
		}
	}
	for _, pod := range a.group.Waiting {
		p := cmp.Or(r.Tracked(pod), others[store.Name(pod)])
		if p == nil {
			continue
		}
		if a.Report(r, p); a.bound[pod.Name] != nil {
			r.Scheduler().MarkBound(p, a.bound[pod.Name])
		}
	}
}

func (a *gangAttempt) Key() string { return fmt.Sprint(a.group.Ref) }

func (a *gangAttempt) FailsIn(r *sim.Run) (bool, error) {
	group := gang.Read(r.Objects(), a.group.Ref)
	if len(group.Waiting) == 0 {
		return false, nil
	}
	again, err := attemptGang(r.Fork(), group)
	return err == nil && len(again.bound) < len(group.Waiting), err
}

// attemptGang takes a fork, which it changes.
func attemptGang(fork *sim.Run, g *gang.Group) (*gangAttempt, error) {
	a := &gangAttempt{
		Gang:  sim.Gang{Name: g.Name, Missing: g.Missing, Minimum: g.Minimum, Pods: g.Size(), Fit: len(g.Placed) + g.Succeeded, Phase: g.Phase},
		group: g, results: map[string]*sim.PodResult{}, bound: map[string]*v1.Pod{},
	}
	plugin, err := g.Plugin(fork.Ctx)
	if err != nil {
		return nil, err
	}
	warnOfGang(fork, g)
	before, recorded := fork.State, recordedWait(fork, g)
	if a.allowance, a.wait = queue.OfGroup(fork.Session.Baseline().Objects(), fork.Objects(), g); a.wait != nil && recorded != nil {
		a.wait.Recorded = recorded.Recorded
	} else if a.wait == nil && !fork.Session.Coverage().HidesNodes() {
		a.wait = queue.BeyondCluster(fork.Objects(), g)
	}
	switch held, mixed := plugin.Held(fork.Ctx), g.Mixed(); {
	case a.wait != nil:
		err = a.holdAll(fork, engine.Gated, notAdmitted)
	case held != "":
		err = a.holdAll(fork, engine.Gated, held)
	case mixed != "":
		err = a.holdAll(fork, engine.Failed, mixed)
	default:
		// The record is the cause only where the nodes are not.
		if err = a.bindInTurn(fork, plugin); err == nil && recorded != nil && len(a.bound) > 0 {
			fork.State, a.bound, a.wait = before, nil, recorded
			err = a.holdAll(fork, engine.Gated, notAdmitted)
		}
	}
	a.after, a.warnings = fork.State, fork.Warnings
	return a, err
}

const notAdmitted = "waiting for the queue"

// recordedWait returns what the cluster says of a gang, or nil. That holds while the nodes, queues and groups are as they were.
func recordedWait(r *sim.Run, g *gang.Group) *queue.Wait {
	baseline := r.Session.Baseline()
	if g.Object == nil || !r.ReadOnly || r.Session.Mode().IgnoreRecords ||
		!store.Same(baseline.Objects(), r.Supplied, store.KindFor[*v1.Node](), thirdparty.VolcanoQueues.Kind, g.Kind) {
		return nil
	}
	return queue.NotEnqueued(g, baseline.EnqueueRefusal(g.Object))
}

// holdAll gives all the pods one verdict, and each the matrix that it would meet afterwards.
func (a *gangAttempt) holdAll(r *sim.Run, outcome engine.Outcome, message string) (err error) {
	for i, pod := range a.group.Waiting {
		var decision engine.Decision
		if i < sim.MaxUncreatedMatrices {
			if decision, err = r.Worker.Engine.Matrix(r.Ctx, r.State, r.Visible(pod)); err != nil {
				return err
			}
		}
		decision.Outcome, decision.Message = outcome, message
		a.results[pod.Name] = new(r.ResultOf(pod, decision))
	}
	return nil
}

// bindInTurn follows the scheduler's cycle for a group. Where that gives up, this goes on, to count the pods that fit.
func (a *gangAttempt) bindInTurn(r *sim.Run, plugin *gang.Plugin) error {
	before, waiting := r.State, a.group.Waiting
	failure, tried := "", len(waiting)
	failed := map[engine.PodSignature]*sim.PodResult{} // since the last pod was bound
	for i, pod := range waiting {
		result, err := a.bindOne(r, waiting[i:], failed)
		if err != nil {
			return err
		}
		if a.results[pod.Name] = result; result.Verdict == sim.Schedulable {
			a.Fit++
		} else {
			a.Blocker = cmp.Or(a.Blocker, pod.Name)
		}
		if failure == "" {
			failure, tried = plugin.Infeasible(r.Ctx, a.Fit, len(waiting)-i-1), i+1
		}
	}
	if a.Blocker != "" && outranksSome(r.State, waiting[0]) {
		r.Warnings.Add(store.NotModelled, "PodGroup %s/%s may preempt pods of lower priority, which podfit does not simulate for a group.",
			a.group.Namespace, a.Name)
	} else if failure != "" {
		failure += ", pod group preemption: No preemption victims found for incoming preemptor"
	}
	if failure != "" {
		r.State, a.bound = before, nil
		a.failAll(failure, tried)
	}
	return nil
}

// bindOne tries the first of the pods that are left.
func (a *gangAttempt) bindOne(r *sim.Run, left []*v1.Pod, failed map[engine.PodSignature]*sim.PodResult) (*sim.PodResult, error) {
	pod := left[0]
	signature := r.Session.Shared().Config.SignatureOf(pod)
	if equal := failed[signature]; equal != nil && signature.Known() {
		return new(equal.For(pod)), nil
	} else if a.allowance.Exceeded(left[:1]) != nil {
		if a.wait == nil {
			a.wait = a.allowance.Exceeded(left)
		}
		failed[signature] = new(r.ResultOf(pod, engine.Decision{Outcome: engine.Gated, Message: notAdmitted}))
		return new(*failed[signature]), nil
	}
	request := engine.Request{Thorough: len(a.bound) == 0, Signature: signature, InGang: true, Options: r.Session.Mode().EngineOptions()}
	decision, err := r.Scheduler().Decide(pod, request)
	if err != nil {
		return nil, err
	}
	result := r.ResultOf(pod, decision)
	if failed[signature] = new(result); decision.Outcome == engine.Fits {
		clear(failed)
		a.allowance.Take(pod)
		a.bound[pod.Name] = r.Scheduler().Bind(pod, decision)
	}
	return &result, nil
}

// failAll rewrites the results of a gang that does not start. The scheduler gave up after it had tried so many pods.
func (a *gangAttempt) failAll(failure string, tried int) {
	seen := sets.New[string]()
	untried, _, _ := strings.Cut(failure, ", pod group preemption")
	for i, pod := range a.group.Waiting {
		result := a.results[pod.Name]
		fits, own := result.Verdict == sim.Schedulable, result.Message
		if fits || i >= tried && seen.Has(own) {
			result.Verdict, result.WaitsForGang, result.Matrix, result.Message = sim.Unschedulable, true, nil, ""
		}
		switch seen.Insert(own); {
		case !a.group.Native() || result.Verdict != sim.Unschedulable:
		case i >= tried:
			result.Message = untried
		case fits:
			result.Message = "pod group is unschedulable, " + failure
		}
	}
}

// outranksSome reports whether any pod that has a node is of lower priority than pod.
func outranksSome(state *cluster.State, pod *v1.Pod) bool {
	for i := range state.Nodes() {
		if slices.ContainsFunc(state.Summaries(i), func(s cluster.PodSummary) bool { return s.Priority < corehelpers.PodPriority(pod) }) {
			return true
		}
	}
	return false
}

func warnOfGang(r *sim.Run, g *gang.Group) {
	if g.Object == nil && !g.Alone && r.Session.Coverage().Lacks(g.Kind) && r.Objects().Len(g.Kind) == 0 {
		r.Warnings.Add(store.KindMissing, "The snapshot holds no PodGroup at all. If the cluster has some, add to it the output of: "+
			"kubectl get %s -A -o yaml", g.Kind.GroupResource())
	}
	if g.Unchecked != "" {
		r.Warnings.Add(store.NotModelled, "PodGroup %s/%s was checked only in part: %s.", g.Namespace, g.Name, g.Unchecked)
	}
	if name := g.Waiting[0].Spec.SchedulerName; !g.Native() || !slices.Contains(r.Session.Shared().Config.Schedulers(), name) {
		r.Warnings.Add(store.NotModelled, "The pods of scheduler %s were judged by the default filters and their groups' minimum. "+
			"Its own plugins were not run.", name)
	}
}
