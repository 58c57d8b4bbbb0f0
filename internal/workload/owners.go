package workload

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
)

// Owner names a controller within a namespace. UIDs play no part, so that hand-written
// references work.
type Owner struct{ Group, Kind, Name string }

// OwnerOf returns the controller of obj, or the zero Owner.
func OwnerOf(obj store.Object) Owner {
	ref := metav1.GetControllerOfNoCopy(obj)
	if ref == nil {
		return Owner{}
	}
	if kind := store.KindNamed(ref.Kind); kind != nil && ref.APIVersion == "" {
		return Owner{kind.Group, ref.Kind, ref.Name}
	}
	return Owner{schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group, ref.Kind, ref.Name}
}

func (o Owner) kind() Kind { return Named(schema.GroupKind{Group: o.Group, Kind: o.Kind}) }

// Known reports whether podfit runs the owner's kind.
func (o Owner) Known() bool { return o.kind() != nil }

// Traits returns those of the owner's kind, which are zero for one that podfit does not know.
func (o Owner) Traits() Traits {
	if kind := o.kind(); kind != nil {
		return kind.Traits()
	}
	return Traits{}
}

// AsOwner returns the name by which others refer to an object.
func AsOwner(obj store.Object) Owner {
	kind := store.KindOf(obj)
	return Owner{kind.Group, kind.Kind, obj.GetName()}
}

// Owners says who controls what in one namespace. It is safe for concurrent use.
type Owners struct {
	objects   store.Store
	namespace string
	// pods holds the active pods, and ended the finished and terminating ones. Each is filed
	// under its owner's owner too.
	pods, ended map[Owner][]*v1.Pod
	children    map[Owner][]store.Object
}

// OwnersIn indexes a namespace.
func OwnersIn(objects store.Store, namespace string) *Owners {
	o := &Owners{objects: objects, namespace: namespace, children: map[Owner][]store.Object{}}
	o.pods, o.ended = map[Owner][]*v1.Pod{}, map[Owner][]*v1.Pod{}
	parents := map[Owner]Owner{}
	for _, kind := range Controllers() {
		for child := range objects.Objects(kind, namespace) {
			parent := OwnerOf(child)
			parents[AsOwner(child)] = parent
			o.children[parent] = append(o.children[parent], child)
		}
	}
	for pod := range store.In[*v1.Pod](objects, namespace) {
		shelf := o.pods
		if store.Finished(pod) || pod.DeletionTimestamp != nil {
			shelf = o.ended
		}
		owner := OwnerOf(pod)
		shelf[owner] = append(shelf[owner], pod)
		parent, known := parents[owner]
		if !known {
			parent = impliedDeployment(pod, owner)
		}
		if parent != (Owner{}) {
			shelf[parent] = append(shelf[parent], pod)
		}
	}
	return o
}

// Pods returns the active pods of a workload, with the orphans that it would adopt.
func (o *Owners) Pods(obj store.Object) []*v1.Pod {
	pods := slices.Clip(o.pods[AsOwner(obj)])
	if len(o.pods[Owner{}]) == 0 {
		return pods
	}
	selector := o.adopts(obj)
	for _, orphan := range o.pods[Owner{}] {
		if !selector.Empty() && selector.Matches(labels.Set(orphan.Labels)) {
			pods = append(pods, orphan)
		}
	}
	return pods
}

// AllPods returns those that an owner controls, also if they have finished or are terminating.
func (o *Owners) AllPods(owner Owner) []*v1.Pod { return slices.Concat(o.pods[owner], o.ended[owner]) }

// Terminating returns the pods of a workload that are being deleted and may still run.
func (o *Owners) Terminating(obj store.Object) []*v1.Pod {
	_, terminating := partition(o.ended[AsOwner(obj)], store.Finished)
	return terminating
}

func (o *Owners) adopts(obj store.Object) labels.Selector {
	adoption, earlier := Of(obj).Traits().Adoption, o.objects.Twin(obj)
	if adoption == AdoptsAlways || adoption == AdoptsInFixtures && earlier != nil && apiserver.Simulated(earlier) {
		// Reading has refused a selector that does not parse.
		if parsed, err := metav1.LabelSelectorAsSelector(PodSets(obj)[0].Selector); err == nil {
			return parsed
		}
	}
	return labels.Nothing()
}

// Runs returns the workload itself or, if its children are what runs, those that have not ended.
func (o *Owners) Runs(obj store.Object) []store.Object {
	if !Of(obj).Traits().Runs {
		return []store.Object{obj}
	}
	return slices.DeleteFunc(slices.Clone(o.Children(obj)), func(child store.Object) bool { return StatusOf(child).Ended })
}

// Children returns the workloads that a workload controls.
func (o *Owners) Children(obj store.Object) []store.Object { return o.children[AsOwner(obj)] }

// Top follows the controllers of obj as far as the snapshot shows them. It returns the
// last one's name, and the object if it is there.
func (o *Owners) Top(obj store.Object) (Owner, store.Object) {
	const deepest = 4 // references in a fixture may form a cycle
	for range deepest {
		owner := OwnerOf(obj)
		if owner == (Owner{}) {
			break
		}
		parent := o.Find(owner)
		pod, isPod := obj.(*v1.Pod)
		if isPod && parent == nil {
			parent = o.Find(impliedDeployment(pod, owner))
		}
		if parent == nil && isPod {
			return owner, nil
		} else if parent == nil {
			break
		}
		obj = parent
	}
	return AsOwner(obj), obj
}

// Find returns the workload that an Owner names, or nil.
func (o *Owners) Find(owner Owner) store.Object {
	if kind := owner.kind(); kind != nil {
		if obj := o.objects.Get(kind.API(), o.namespace, owner.Name); obj != nil && Is(obj) {
			return obj
		}
	}
	return nil
}
