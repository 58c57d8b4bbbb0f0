package sim

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
)

// AddNodeLike adds what NodeLike returns.
func (r *Run) AddNodeLike(model *v1.Node, modelPods []*v1.Pod, name string) error {
	arrivals, err := r.NodeLike(model, modelPods, name, nil)
	r.State = r.State.With(arrivals...)
	return err
}

// NodeLike returns a fresh node like a model, followed by what comes with it, such as its DaemonSet pods. annotations may be nil.
func (r *Run) NodeLike(model *v1.Node, modelPods []*v1.Pod, name string, annotations map[string]string) ([]store.Object, error) {
	node, published := pools.NewNode(r.Objects(), model, name)
	node.Annotations = annotations
	arrivals := slices.Concat([]store.Object{node}, published, pools.Daemons(r.Objects(), modelPods, node))
	for _, obj := range arrivals {
		apiserver.Default(obj)
		apiserver.Identify(obj)
		if pod, isPod := obj.(*v1.Pod); isPod {
			if err := r.Worker.Admission.Complete(r.Ctx, r.Objects(), pod); err != nil {
				return nil, err
			}
		}
	}
	return arrivals, nil
}

// RemoveNode deletes a node, with its CSINode and the pods that are still on it.
func (r *Run) RemoveNode(node *v1.Node) {
	for _, pod := range r.PodsOn(node.Name) {
		r.DeletePod(pod)
	}
	r.State = r.State.Without(node, &storagev1.CSINode{ObjectMeta: node.ObjectMeta})
}

// PodsOn returns the unfinished pods of a node.
func (r *Run) PodsOn(node string) []*v1.Pod {
	if info := r.State.Node(node); info != nil {
		return xslices.Map(info.GetPods(), fwk.PodInfo.GetPod)
	}
	return nil
}
