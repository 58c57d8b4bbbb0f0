package controller

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/apiserver"
	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/store"
)

// Owner names a controller within a namespace. UIDs play no part, so that hand-written
// references work. Group is "" for the built-in kinds.
type Owner struct{ Group, Kind, Name string }

// OwnerOf returns the controller of obj, or the zero Owner.
func OwnerOf(obj store.Object) Owner {
	ref := metav1.GetControllerOfNoCopy(obj)
	if ref == nil {
		return Owner{}
	}
	version, _ := schema.ParseGroupVersion(ref.APIVersion)
	if kind := store.KindNamed(ref.Kind); kind != nil && (kind.Group == version.Group || ref.APIVersion == "") {
		version.Group = ""
	}
	return Owner{version.Group, ref.Kind, ref.Name}
}

func asOwner(obj store.Object) Owner { return Owner{Kind: store.KindOf(obj).Kind, Name: obj.GetName()} }

// Owners says who controls what in one namespace. It is safe for concurrent use.
type Owners struct {
	objects   store.Store
	namespace string
	// pods holds the active pods. Those of a Deployment's ReplicaSets are filed under it too.
	pods     map[Owner][]*v1.Pod
	children map[Owner][]store.Object
}

// OwnersIn indexes a namespace.
func OwnersIn(objects store.Store, namespace string) *Owners {
	o := &Owners{objects: objects, namespace: namespace, pods: map[Owner][]*v1.Pod{}, children: map[Owner][]store.Object{}}
	parents := map[Owner]Owner{}
	for _, kind := range []*store.Kind{store.KindFor[*appsv1.ReplicaSet](), store.KindFor[*batchv1.Job]()} {
		for child := range objects.Objects(kind, namespace) {
			parent := OwnerOf(child)
			parents[asOwner(child)] = parent
			o.children[parent] = append(o.children[parent], child)
		}
	}
	for pod := range store.In[*v1.Pod](objects, namespace) {
		if cluster.Finished(pod) || pod.DeletionTimestamp != nil {
			continue
		}
		owner := OwnerOf(pod)
		o.pods[owner] = append(o.pods[owner], pod)
		parent, known := parents[owner]
		if !known {
			parent = impliedDeployment(pod, owner)
		}
		if parent != (Owner{}) {
			o.pods[parent] = append(o.pods[parent], pod)
		}
	}
	return o
}

// impliedDeployment reads the Deployment out of the name of a ReplicaSet that the snapshot lacks.
func impliedDeployment(pod *v1.Pod, owner Owner) Owner {
	hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	if name, found := strings.CutSuffix(owner.Name, "-"+hash); found && owner.Kind == "ReplicaSet" {
		return Owner{Kind: "Deployment", Name: name}
	}
	return Owner{}
}

// Pods returns the active pods of a workload, with the orphans that it would adopt.
func (o *Owners) Pods(obj store.Object) []*v1.Pod {
	pods := slices.Clip(o.pods[asOwner(obj)])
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

func (o *Owners) adopts(obj store.Object) labels.Selector {
	var selector *metav1.LabelSelector
	switch obj := obj.(type) {
	case *v1.ReplicationController:
		return labels.SelectorFromValidatedSet(obj.Spec.Selector)
	case *appsv1.ReplicaSet:
		selector = obj.Spec.Selector
	case *appsv1.StatefulSet:
		selector = obj.Spec.Selector
	case *appsv1.DaemonSet:
		selector = obj.Spec.Selector
	case *appsv1.Deployment:
		// A real one adopts only pods with its hash. In a fixture, the pods beside it are meant as its own.
		if earlier := o.objects.Twin(obj); earlier != nil && apiserver.Simulated(earlier) {
			selector = obj.Spec.Selector
		}
	}
	if parsed, err := metav1.LabelSelectorAsSelector(selector); err == nil {
		return parsed
	}
	return labels.Nothing()
}

// Children returns the ReplicaSets or Jobs that a workload controls.
func (o *Owners) Children(obj store.Object) []store.Object { return o.children[asOwner(obj)] }

// Top follows the controllers of obj as far as the snapshot shows them. It returns the
// last one's name, and the object if it is there.
func (o *Owners) Top(obj store.Object) (Owner, store.Object) {
	const deepest = 4 // references in a fixture may form a cycle
	for range deepest {
		owner := OwnerOf(obj)
		if owner == (Owner{}) {
			break
		}
		parent := o.find(owner)
		if pod, isPod := obj.(*v1.Pod); isPod && parent == nil {
			parent = o.find(impliedDeployment(pod, owner))
		}
		if parent == nil && store.KindOf(obj).Kind == "Pod" {
			return owner, nil
		} else if parent == nil {
			break
		}
		obj = parent
	}
	return asOwner(obj), obj
}

func (o *Owners) find(owner Owner) store.Object {
	if obj := o.objects.Get(store.KindNamed(owner.Kind), o.namespace, owner.Name); obj != nil && owner.Group == "" && IsWorkload(obj) {
		return obj
	}
	return nil
}
