package simulate

import (
	"cmp"
	"maps"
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
	"github.com/podfit/podfit/internal/store"
)

// This file places the pods of a gang together, or not at all.

// Gang is the PodGroup of a subject's waiting pods. Other subjects may have pods in it too.
type Gang struct {
	Name string `json:"name"`
	// Missing is set if there is no such group.
	Missing bool `json:"missing,omitempty"`
	// Minimum is how many pods it needs at once. Of its Pods, Fit have a node or would get one.
	Minimum int `json:"minimum"`
	Pods    int `json:"pods"`
	Fit     int `json:"fit"`
	// Blocker is the first of its pods to get no node, if one was tried.
	Blocker string `json:"blocker,omitempty"`
}

// gangTrial is one attempt to place a group's waiting pods. It never changes.
type gangTrial struct {
	Gang
	group *gang.Group
	wait  *queue.Wait
	// results and placed are by pod name. placed is empty unless the gang starts, in the state after.
	results  map[string]*PodResult
	placed   map[string]*v1.Pod
	after    *cluster.State
	warnings warningList
}

type gangKey struct {
	state *cluster.State
	gang.Ref
}

// tryGang changes nothing. Runs that share their gangTrials try a group once in each state.
func (r *run) tryGang(ref gang.Ref) (*gangTrial, error) {
	trial, _ := r.gangTrials.LoadOrStore(gangKey{r.state, ref}, sync.OnceValues(func() (*gangTrial, error) {
		scratch := *r
		scratch.warnings, scratch.provisioned = nil, maps.Clone(r.provisioned)
		return scratch.placeGang(gang.Read(r.objects(), ref))
	}))
	return trial.(func() (*gangTrial, error))()
}

func (r *run) placeGang(g *gang.Group) (*gangTrial, error) {
	t := &gangTrial{
		Gang:  Gang{Name: g.Name, Missing: g.Missing, Minimum: g.Minimum, Pods: g.Size(), Fit: len(g.Placed) + g.Succeeded},
		group: g, wait: queue.OfGroup(r.objects(), g), results: map[string]*PodResult{}, placed: map[string]*v1.Pod{},
	}
	judge, err := g.Judge(r.ctx)
	if err != nil {
		return nil, err
	}
	r.warnOfGang(g)
	switch held, mixed := judge.Held(r.ctx), g.Mixed(); {
	case t.wait != nil:
		err = r.holdGang(t, engine.Decision{Outcome: engine.Gated, Message: "their queue has not admitted them"})
	case held != "":
		err = r.holdGang(t, engine.Decision{Outcome: engine.Gated, Message: held})
	case mixed != "":
		err = r.holdGang(t, engine.Decision{Outcome: engine.Failed, Message: mixed})
	default:
		err = r.placeInTurn(t, judge)
	}
	t.after, t.warnings = r.state, r.warnings
	return t, err
}

// holdGang gives all pods one verdict, and each what it would meet past that.
func (r *run) holdGang(t *gangTrial, verdict engine.Decision) error {
	for i, pod := range t.group.Waiting {
		var decision engine.Decision
		var err error
		if i < mostUncreatedMatrices {
			if decision, err = r.worker.Engine.Matrix(r.ctx, r.state, pod); err != nil {
				return err
			}
		}
		decision.Outcome, decision.Message = verdict.Outcome, verdict.Message
		t.results[pod.Name] = new(r.sim.resultOf(r.state, pod, decision))
	}
	return nil
}

// placeInTurn follows the scheduler's cycle for a group. Where that gives up, this goes on, to count the pods that fit.
func (r *run) placeInTurn(t *gangTrial, judge *gang.Judge) error {
	before, waiting := r.state, t.group.Waiting
	hopeless, tried := "", len(waiting)
	failed := map[engine.PodSignature]*PodResult{} // since the last placement
	for i, pod := range waiting {
		result, err := r.placeMember(t, pod, failed)
		if err != nil {
			return err
		}
		if t.results[pod.Name] = result; result.Verdict == Schedulable {
			t.Fit++
		} else {
			t.Blocker = cmp.Or(t.Blocker, pod.Name)
		}
		if hopeless == "" {
			hopeless, tried = judge.Hopeless(r.ctx, t.Fit, len(waiting)-i-1), i+1
		}
	}
	if t.Blocker != "" && r.outranksSome(waiting[0]) {
		r.warnings.add(WarningNotModelled, "PodGroup %s/%s may preempt pods of lower priority, which podfit does not simulate for a group.",
			t.group.Namespace, t.Name)
	} else if hopeless != "" {
		hopeless += ", pod group preemption: No preemption victims found for incoming preemptor"
	}
	if hopeless != "" {
		r.state, t.placed = before, nil
		t.undo(hopeless, tried)
	}
	return nil
}

func (r *run) placeMember(t *gangTrial, pod *v1.Pod, failed map[engine.PodSignature]*PodResult) (*PodResult, error) {
	alike := r.sim.likenessOf(pod)
	if twin := failed[alike]; twin != nil && alike.Known() {
		return new(twin.of(pod)), nil
	}
	question := engine.Request{
		Thorough: len(t.placed) == 0, Start: r.cursor, Signature: alike, InGang: true, Options: r.sim.session().Economy().Options,
	}
	decision, err := r.sim.judge(r.ctx, r.worker, r.state, pod, question)
	if err != nil {
		return nil, err
	}
	result := r.sim.resultOf(r.state, pod, decision)
	if failed[alike] = new(result); decision.Outcome == engine.Fits {
		clear(failed)
		r.cursor = (r.cursor + decision.Examined) % len(r.state.Nodes())
		t.placed[pod.Name] = r.place(pod, decision)
	}
	return &result, nil
}

// undo words the results of a gang that does not start, and of whose pods the scheduler has tried only the first few.
func (t *gangTrial) undo(hopeless string, tried int) {
	told := sets.New[string]()
	untried, _, _ := strings.Cut(hopeless, ", pod group preemption")
	for i, pod := range t.group.Waiting {
		result := t.results[pod.Name]
		fits, own := result.Verdict == Schedulable, result.Message
		if fits || i >= tried && told.Has(own) {
			result.Verdict, result.WaitsForGang, result.Matrix, result.Message = Unschedulable, true, nil, ""
		}
		switch told.Insert(own); {
		case !t.group.Native() || result.Verdict != Unschedulable:
		case i >= tried:
			result.Message = untried
		case fits:
			result.Message = "pod group is unschedulable, " + hopeless
		}
	}
}

// outranksSome reports whether any pod that has a node is of lower priority than one.
func (r *run) outranksSome(pod *v1.Pod) bool {
	for i := range r.state.Nodes() {
		if slices.ContainsFunc(r.state.Summaries(i), func(s cluster.PodSummary) bool { return s.Priority < corehelpers.PodPriority(pod) }) {
			return true
		}
	}
	return false
}

func (r *run) warnOfGang(g *gang.Group) {
	if g.Object == nil && !g.Alone && r.sim.lacks(g.Kind) && r.objects().Len(g.Kind) == 0 {
		r.warnings.add(WarningKindMissing, "The snapshot holds no PodGroup at all. If the cluster has some, add to it the output of: "+
			"kubectl get %s -A -o yaml", g.Kind.GroupResource())
	}
	if g.Unchecked != "" {
		r.warnings.add(WarningNotModelled, "PodGroup %s/%s was checked only in part: %s.", g.Namespace, g.Name, g.Unchecked)
	}
	if name := g.Waiting[0].Spec.SchedulerName; !slices.Contains(r.sim.shared().Config.Schedulers(), name) {
		r.warnings.add(WarningNotModelled, "The pods of scheduler %s were judged by the default filters and their groups' minimum. "+
			"Its own plugins were not run.", name)
	}
}

// attemptGang answers for all the waiting pods of a group, and places them if it starts.
func (r *run) attemptGang(ref gang.Ref) error {
	t, err := r.tryGang(ref)
	if err != nil {
		return err
	}
	r.state = t.after
	members := r.members
	if r.bystanders != nil && len(r.bystanders.members) > 0 {
		members = maps.Clone(members)
		for _, m := range r.bystanders.members {
			members[store.Name(m.pod)] = cmp.Or(members[store.Name(m.pod)], m)
		}
	}
	for _, pod := range t.group.Waiting {
		m := members[store.Name(pod)]
		if m == nil {
			continue
		}
		if r.tell(m, t); t.placed[pod.Name] != nil {
			r.seat(m, t.placed[pod.Name])
		}
	}
	return nil
}

// tell gives a member its result from a trial.
func (r *run) tell(m *member, t *gangTrial) {
	m.result, m.judgedIn, m.gang = new(*t.results[m.pod.Name]), r.state, t
	if m.rollout != r.bystanders {
		for _, warning := range t.warnings {
			r.warnings.put(warning)
		}
	}
}

// noteGang gives a subject the gang of a pod that cannot run, or else of any.
func (ro *rollout) noteGang(subject *Subject) {
	var chosen *member
	for _, m := range ro.members {
		if m.gang != nil && !m.gang.group.Alone && (chosen == nil || chosen.result.Placed() && !m.result.Placed()) {
			chosen = m
		}
	}
	if chosen != nil {
		subject.Gang, subject.Queue = new(chosen.gang.Gang), cmp.Or(subject.Queue, publicWait(chosen.gang.wait))
	}
}

// promised counts the pods that have found a node and wait for the rest of their gang.
func (r *run) promised() (n int) {
	for _, m := range r.members {
		if !m.gone && m.result != nil && m.result.WaitsForGang && m.result.Node != "" {
			n++
		}
	}
	return n
}
