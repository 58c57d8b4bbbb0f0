package explain

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/controller"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
)

// cost ranks changes by how invasive they are. Only the order and rough sums matter.
type cost int

const (
	costTypo       cost = 10 // it restores what was plainly meant
	costSupply     cost = 15 // it adds something small that is missing
	costTolerate   cost = 20 // it widens what the pod accepts, by one taint or one value
	costAdjust     cost = 25 // it changes a number or a switch
	costCluster    cost = 30 // it changes what other teams rely on
	costLoosen     cost = 40 // it gives up a rule of the workload's
	costNode       cost = 45 // it costs money
	costNewPool    cost = 60
	costShrink     cost = 70  // it runs less than was asked for
	costUnsafe     cost = 80  // it lowers safety: a sick node, a weaker policy, moved data
	costEvict      cost = 95  // it stops someone's pod
	costLastResort cost = 150 // it runs the pod without something that it asked for
)

// step is one thing that a person would do. It may touch several objects.
type step struct {
	summary string
	// slot is equal for steps that set the same thing, of which the latest stands.
	slot string
	// family is equal for steps that differ only in names and numbers.
	family   string
	cost     cost
	kind     FixKind
	cautions []string
	edits    []edit
	// preempts is set for a step that works by preemption.
	preempts bool
	// pool is set for a step that adds one node, so that several read as one.
	pool *growth
}

type growth struct{ place, zone string }

// edit does exactly one of three things to an object.
type edit struct {
	object store.Object
	// change modifies a copy of object as supplied. If it is nil, object is created or deleted.
	change func(store.Object)
	delete bool
	// implied edits follow by themselves, as DaemonSet pods do on a new node. They are not listed.
	implied bool
}

func propose(kind FixKind, c cost, format string, args ...any) step {
	summary := fmt.Sprintf(format, args...)
	return step{summary: summary, slot: summary, family: format, cost: c, kind: kind}
}

func (s step) doing(edits ...edit) step {
	s.edits = slices.Concat(s.edits, edits)
	return s
}

func (s step) in(slot ...any) step {
	s.slot = fmt.Sprintln(slot...)
	return s
}

func (s step) warning(format string, args ...any) step {
	s.cautions = append(slices.Clip(s.cautions), fmt.Sprintf(format, args...))
	return s
}

func changing[T store.Object](obj T, change func(T)) edit {
	return edit{object: obj, change: func(own store.Object) { change(own.(T)) }}
}

func creating(obj store.Object) edit { return edit{object: obj} }

func deleting(obj store.Object) edit { return edit{object: obj, delete: true} }

// onWorkload makes a step change the subject itself.
func (b *blockage) onWorkload(s step, change func(store.Object)) step {
	s.slot = fmt.Sprintln(b.subject.Kind, b.subject.Namespace, b.subject.Name, s.slot)
	if len(b.outcome.Subjects) > 1 && b.outcome.Manifests != nil {
		s.summary = fmt.Sprintf("in %s %s, %s", b.subject.Kind, b.subject.Name, s.summary)
	}
	for _, carrier := range b.carriers {
		s = s.doing(edit{object: carrier, change: change})
	}
	return s
}

// onPod makes a step change the subject's pod spec, as the user wrote it.
func (b *blockage) onPod(s step, change func(*v1.PodSpec)) step {
	return b.onWorkload(s, func(obj store.Object) {
		_, spec := controller.Template(obj)
		change(spec)
	})
}

func (b *blockage) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: b.subject.Namespace, Name: name}
}

// freshName returns a name that no object of a kind has yet.
func (b *blockage) freshName(kind, namespace, stem string) string {
	name := stem
	for n := 2; b.objects.Get(store.KindNamed(kind), namespace, name) != nil; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// evicting proposes to delete pods, given as "namespace/name", if no controller would bring them back.
func (b *blockage) evicting(why string, pods ...string) []step {
	s := propose(ChangeCluster, costEvict+cost(len(pods)), "delete %s, %s", prose.Few(pods), why)
	for _, key := range pods {
		namespace, name := store.SplitName(key)
		pod := store.Get[*v1.Pod](b.supplied, namespace, name)
		if pod == nil || !ownerless(pod) || b.isSibling(key) {
			return nil
		}
		if s = s.doing(deleting(pod)); namespace == metav1.NamespaceSystem {
			s.cost = costLastResort
		}
	}
	return []step{s.warning("This stops running pods, and nothing will create them again.")}
}

func ownerless(pod *v1.Pod) bool { return controller.OwnerOf(pod) == controller.Owner{} }
