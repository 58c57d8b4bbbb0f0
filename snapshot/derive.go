package snapshot

import (
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// With returns a snapshot that also holds copies of the objects, each replacing any object of the same
// kind, namespace and name. It takes what [New] takes, but what would be a warning there, such as an
// unknown field in an unstructured object, is an error.
//
// The change is a what-if: podfit asks whether it ends the failures that the cluster has recorded. But if the objects report
// on the cluster themselves, the result is the cluster as it stands, and answers as [New] would for all its objects. An Event
// does so, as do a waiting pod or a workload with a new status, and a stored object with another resourceVersion.
// To follow a live cluster, use a [Mirror].
func (s *Snapshot) With(objects ...runtime.Object) (_ *Snapshot, err error) {
	defer fault.Recover(&err)
	found, err := s.adopt(objects)
	if err != nil {
		return nil, err
	}
	if s.bringsReport(found) || s.awaitsPod(found.Objects) {
		return s.withReport(found), nil
	}
	return s.deriveBy(found.Objects, s.objects().With(found.Objects...), "added or changed"), nil
}

// Without returns a snapshot that lacks the objects. Only their kinds,
// namespaces and names are read. It is an error if the snapshot does not hold one of them, unless that is an Event.
func (s *Snapshot) Without(objects ...runtime.Object) (_ *Snapshot, err error) {
	defer fault.Recover(&err)
	found, err := s.adopt(objects)
	if err != nil {
		return nil, err
	}
	var gone []store.Object
	early := s.contents().EarlyEvents()
	for _, obj := range found.Objects {
		if _, isEvent := obj.(*v1.Event); s.objects().GetByKey(obj) != nil {
			gone = append(gone, obj)
		} else if isEvent {
			early = xslices.Filter(early, func(e store.Object) bool { return store.Compare(e, obj) != 0 })
		} else {
			return nil, fault.Errorf(fault.ErrNotFound, "the snapshot has no %s", store.KindAndName(obj))
		}
	}
	if len(early) < len(s.contents().EarlyEvents()) {
		s = (*Snapshot)(s.contents().WithEarlyEvents(early))
	}
	return s.deriveBy(gone, s.objects().Without(gone...), "removed"), nil
}

// LabelNode returns a snapshot in which the node has the label.
func (s *Snapshot) LabelNode(name, key, value string) (*Snapshot, error) {
	if errs := validation.ValidateLabels(map[string]string{key: value}, field.NewPath("metadata", "labels")); len(errs) > 0 {
		return nil, fault.Errorf(fault.ErrInvalid, "labelling Node %s: %w", name, errs.ToAggregate())
	}
	return s.editNode(name, "labelled "+key+"="+value, func(node *v1.Node) { metav1.SetMetaDataLabel(&node.ObjectMeta, key, value) })
}

// TaintNode returns a snapshot in which the node has the taint, in place of any with the
// same key and effect. With the effect NoExecute, the pods that do not tolerate it for good are
// evicted: their controllers lack them, and those that have none have failed.
func (s *Snapshot) TaintNode(name string, taint v1.Taint) (*Snapshot, error) {
	effects := []v1.TaintEffect{v1.TaintEffectNoSchedule, v1.TaintEffectPreferNoSchedule, v1.TaintEffectNoExecute}
	if taint.Key == "" || !slices.Contains(effects, taint.Effect) {
		return nil, fault.Errorf(fault.ErrInvalid, "tainting Node %s: %q needs a key and one of the effects %v",
			name, taint.ToString(), effects)
	}
	tainted, err := s.editNode(name, "tainted "+taint.ToString(), func(node *v1.Node) { setTaint(node, taint) })
	if err != nil || taint.Effect != v1.TaintEffectNoExecute {
		return tainted, err
	}
	if objects, evicted := workload.Evict(tainted.objects(), name, taint); evicted > 0 {
		tainted = tainted.derive(objects, prose.Count(evicted, "pod")+" evicted from "+name)
	}
	return tainted, nil
}

// CordonNode returns a snapshot in which the node is unschedulable and has the taint that
// a cluster then gives it. Its pods stay.
func (s *Snapshot) CordonNode(name string) (*Snapshot, error) {
	return s.editNode(name, "cordoned", func(node *v1.Node) {
		node.Spec.Unschedulable = true
		setTaint(node, v1.Taint{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule})
	})
}

// WithoutNode returns a snapshot that lacks the node, its CSINode and the pods bound to it.
// Finding those pods takes one pass over all pods.
func (s *Snapshot) WithoutNode(name string) (_ *Snapshot, err error) {
	defer fault.Recover(&err)
	node, err := s.node(name)
	if err != nil {
		return nil, err
	}
	gone := []store.Object{node}
	if csiNode := Get[*storagev1.CSINode](s, "", name); csiNode != nil {
		gone = append(gone, csiNode)
	}
	for pod := range store.All[*v1.Pod](s.objects()) {
		if pod.Spec.NodeName == name {
			gone = append(gone, pod)
		}
	}
	return s.derive(s.objects().Without(gone...), "Node "+name+" removed, with its pods"), nil
}

// adopt copies objects for a derived snapshot. A warning becomes an error, because a derived snapshot has only the warnings of its
// original.
func (s *Snapshot) adopt(objects []runtime.Object) (decode.Found, error) {
	found, err := decode.AdoptBeside(s.objects(), objects...)
	if err == nil && len(found.Warnings) > 0 {
		err = errors.New(found.Warnings[0].Message)
	}
	return found, fault.OfInput(err)
}

func (s *Snapshot) derive(objects store.Store, change string) *Snapshot {
	return (*Snapshot)(s.contents().Derive(objects, change))
}

// deriveBy is derive for a change to a list of objects, which may be empty.
func (s *Snapshot) deriveBy(touched []store.Object, objects store.Store, done string) *Snapshot {
	if len(touched) == 0 {
		return s
	}
	names := make([]string, len(touched))
	for i, obj := range touched {
		names[i] = store.KindAndName(obj)
	}
	return s.derive(objects, prose.Few(names)+" "+done)
}

func (s *Snapshot) node(name string) (*v1.Node, error) {
	node := Get[*v1.Node](s, "", name)
	if node == nil {
		return nil, fault.Errorf(fault.ErrNotFound, "the snapshot has no Node %s", name)
	}
	return node, nil
}

func (s *Snapshot) editNode(name, change string, edit func(*v1.Node)) (_ *Snapshot, err error) {
	defer fault.Recover(&err)
	node, err := s.node(name)
	if err != nil {
		return nil, err
	}
	node = node.DeepCopy()
	edit(node)
	return s.derive(s.objects().With(node), "Node "+name+" "+change), nil
}

func setTaint(node *v1.Node, taint v1.Taint) {
	others := slices.DeleteFunc(node.Spec.Taints, func(t v1.Taint) bool { return t.MatchTaint(&taint) })
	node.Spec.Taints = append(others, *taint.DeepCopy())
}
