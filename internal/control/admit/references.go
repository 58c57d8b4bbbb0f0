package admit

import (
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// Implied is the annotation on an object that podfit supplied because every cluster has it.
// Such an object says nothing about whether the snapshot covers its kind.
const Implied = "podfit/implied"

// lookUp checks a reference, whose name may be empty. If the snapshot lacks the object, it returns evidence of that.
// It also reports whether the cluster may have the object all the same. The step must then let the reference pass.
func (r *request) lookUp(kind, namespace, name string) (absent predicates.Evidence, passes bool) {
	if name == "" || r.objects.Get(store.KindNamed(kind), namespace, name) != nil {
		return predicates.Evidence{}, false
	}
	object := predicates.MissingObject{Kind: kind, Namespace: namespace, Name: name}
	exists := r.setup.Exists(store.KindNamed(kind), namespace, name)
	if exists == store.Unknown {
		r.Assumed = append(r.Assumed, object)
	}
	return predicates.Evidence{Missing: &object}, exists != store.No
}

// otherPod returns a pod of the cluster that passes a test, or nil. It shows what an absent class gives its pods.
func (r *request) otherPod(passes func(*v1.PodSpec) bool) *v1.Pod {
	for pod := range store.All[*v1.Pod](r.objects) {
		if passes(&pod.Spec) {
			return pod
		}
	}
	return nil
}
