package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// This file puts descriptions together with each other, and with whole objects.

// Join adds descriptions to a store, except where the store has the complete object. If an object is described twice, the later
// description wins. It returns a warning if it has added any, and another if a node's description does not show its pods.
func Join(objects store.Store, descriptions []*Description) (store.Store, []store.Warning) {
	j := &joiner{objects: objects, now: observed.NewIndex(objects).Clock().Now, of: map[store.Object]*Description{}}
	if j.now.IsZero() {
		j.now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	for _, d := range withoutSuperseded(objects, descriptions) {
		if store.KindOf(d.Object).Namespaced {
			d.Object.SetNamespace(cmp.Or(d.Object.GetNamespace(), metav1.NamespaceDefault))
		}
		switch objects.GetByKey(d.Object) {
		case nil:
			j.of[d.Object], j.objects = d, j.objects.With(j.markStored(d.Object))
		case d.Object:
			j.addEvents(d) // a ticket has both the whole object and its Events
		}
	}
	if len(j.of) == 0 {
		return j.objects, nil
	}
	j.indexPods()
	var withoutPods []string
	for _, d := range descriptions {
		if j.objects.GetByKey(d.Object) != d.Object || j.of[d.Object] == nil {
			continue
		}
		j.addEvents(d)
		if node, isNode := d.Object.(*v1.Node); isNode && !coverage.ObjectShows(node, coverage.Allocatable) {
			continue
		} else if isNode && d.podTable == nil {
			withoutPods = append(withoutPods, cmp.Or(coverage.Named(node.Name), "the node "+node.Name))
		} else if isNode {
			j.addPlaceholders(node, d.podTable)
		} else if d.oldTemplate {
			j.completeTemplate(d.Object)
		}
	}
	warnings := []store.Warning{{Code: store.Described, Message: "The input is text, not a snapshot, so podfit checked only what the text shows."}}
	if slices.ContainsFunc(descriptions, func(d *Description) bool { return d.podTable != nil }) {
		warnings[0].Message = "kubectl describe does not show affinity, gates or sidecars, so those went unchecked."
	}
	if len(withoutPods) > 0 {
		warnings = append(warnings, store.Warning{
			Code: store.PartialNamespaces, Message: "The text does not show what runs on " + prose.Few(withoutPods) + ".",
		})
	}
	return j.objects, warnings
}

// withoutSuperseded leaves out the descriptions that say less than something else does. Those are the nodes without resources if
// others have them, and the objects of an unknown name or namespace that the complete objects may include.
func withoutSuperseded(objects store.Store, descriptions []*Description) []*Description {
	showsResources := func(d *Description) bool {
		_, isNode := d.Object.(*v1.Node)
		return isNode && !coverage.IsHidden(d.Object, coverage.Allocatable)
	}
	wholeNodes := store.Has[*v1.Node](objects) || slices.ContainsFunc(descriptions, showsResources)
	names := sync.OnceValue(func() sets.Set[string] {
		names := sets.New[string]()
		for _, kind := range store.KindsIn(objects) {
			for obj := range objects.Objects(kind, "") {
				if names.Insert(kind.Kind + "/" + obj.GetName()); isWaiting(obj) {
					names.Insert(kind.Kind + "/")
				}
			}
		}
		return names
	})
	return xslices.Filter(descriptions, func(d *Description) bool {
		if _, isNode := d.Object.(*v1.Node); isNode {
			return !wholeNodes || showsResources(d)
		}
		return !coverage.IsHidden(d.Object, coverage.Namespace) || !names().Has(store.KindOf(d.Object).Kind+"/"+coverage.Named(d.Object.GetName()))
	})
}

func isWaiting(obj store.Object) bool {
	pod, isPod := obj.(*v1.Pod)
	return isPod && pod.Status.Phase == v1.PodPending && store.Stored(pod)
}

type joiner struct {
	objects store.Store
	// now is when the text is taken to have been printed.
	now time.Time
	of  map[store.Object]*Description
	// onNode has the known pods of each node. models has one pod of each controller, by the controller's namespace and name.
	onNode map[string][]*v1.Pod
	models map[types.NamespacedName]*v1.Pod
	// priority is the highest priority of any unscheduled pod.
	priority int32
}

// markStored gives an object, in place, the defaults and metadata that it would have in a cluster, and marks it as described.
func (j *joiner) markStored(obj store.Object) store.Object {
	kind := store.KindOf(obj)
	apiserver.Default(obj)
	obj.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	obj.SetUID(uidOf(kind.Kind, obj.GetNamespace(), obj.GetName()))
	obj.SetCreationTimestamp(metav1.NewTime(j.now.Add(-coverage.UnknownAge - time.Hour)))
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{coverage.DescribedAt: j.now.Format(time.RFC3339)}))
	if obj.GetDeletionTimestamp() != nil {
		obj.SetDeletionTimestamp(&metav1.Time{Time: j.now})
	}
	slim.Load(obj)
	return obj
}

func (j *joiner) indexPods() {
	j.onNode, j.models = map[string][]*v1.Pod{}, map[types.NamespacedName]*v1.Pod{}
	for pod := range store.All[*v1.Pod](j.objects) {
		if owner := workload.OwnerOf(pod); owner.Name != "" {
			j.models[types.NamespacedName{Namespace: pod.Namespace, Name: owner.Name}] = pod
		}
		if pod.Spec.NodeName == "" {
			j.priority = max(j.priority, corehelpers.PodPriority(pod))
		} else if !store.Finished(pod) {
			j.onNode[pod.Spec.NodeName] = append(j.onNode[pod.Spec.NodeName], pod)
		}
	}
}

func (j *joiner) addEvents(d *Description) {
	obj := d.Object
	about := v1.ObjectReference{Kind: store.KindOf(obj).Kind, Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
	byTopic := map[string]*v1.Event{}
	for i, e := range d.Events {
		next := &v1.Event{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
			ObjectMeta: metav1.ObjectMeta{
				Namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault), Name: fmt.Sprintf("%s.%s.%06d", about.Name, about.Kind, i),
			},
			InvolvedObject: about, Type: e.Type, Reason: e.Reason, Message: e.Message,
			Source: v1.EventSource{Component: e.From}, LastTimestamp: metav1.NewTime(j.now.Add(-e.Age)),
		}
		if slim.Load(next); e.Line > 0 {
			coverage.SetLine(next, e.Line)
		}
		if earlier := byTopic[observed.EventKey(next)]; observed.IsRelevant(next) && (earlier == nil || observed.Compare(next, earlier) > 0) {
			byTopic[observed.EventKey(next)] = next
		}
	}
	for _, e := range byTopic {
		j.objects = j.objects.With(e)
	}
}

// completeTemplate gives a workload, in place, the node selector and tolerations of one of its pods.
func (j *joiner) completeTemplate(obj store.Object) {
	workload.Edit(obj, "", func(set workload.PodSet) {
		for pod := range store.In[*v1.Pod](j.objects, obj.GetNamespace()) {
			if len(set.Meta.Labels) > 0 && labels.SelectorFromValidatedSet(set.Meta.Labels).Matches(labels.Set(pod.Labels)) {
				set.Spec.NodeSelector = pod.Spec.NodeSelector
				set.Spec.Tolerations = slices.DeleteFunc(slices.Clone(pod.Spec.Tolerations), func(t v1.Toleration) bool {
					return strings.HasPrefix(t.Key, "node.kubernetes.io/")
				})
				return
			}
		}
	})
}

func requestsOf(pod *v1.Pod) v1.ResourceList {
	return resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
}

// addPlaceholders adds a pod for each row of a node's table that is not known otherwise, and further pods for what remains of the
// node's totals.
func (j *joiner) addPlaceholders(node *v1.Node, o *podTable) {
	pods := slices.Clone(j.onNode[node.Name])
	known := len(pods)
	for _, row := range o.rows {
		if store.Get[*v1.Pod](j.objects, row.namespace, row.name) == nil {
			pods = append(pods, j.placeholder(node, row))
		}
	}
	rest := o.total
	for _, pod := range pods {
		rest = quotav1.SubtractWithNonNegativeResult(rest, requestsOf(pod))
	}
	for rest = quotav1.RemoveZeros(rest); len(pods) < o.count || len(rest) > 0; rest = nil {
		name := fmt.Sprintf("pods-on-%s-%d", node.Name, len(pods))
		// A placeholder beyond the node's real pod count must not take its last pod slot.
		if slots := node.Status.Allocatable.Pods(); len(pods) >= o.count && int64(len(pods))+1 >= slots.Value() && !slots.IsZero() {
			node.Status.Allocatable[v1.ResourcePods] = *resource.NewQuantity(slots.Value()+1, resource.DecimalSI)
		}
		pods = append(pods, j.placeholder(node, podRow{coverage.StandInNamespace, name, rest}))
	}
	for _, pod := range pods[known:] {
		j.objects = j.objects.With(j.markStored(pod))
	}
}

// placeholder returns a pod for a row of a node's table. It copies a known sibling, if the name and requests suggest one.
// Otherwise it belongs to the workload that its name suggests, and has a priority that no unscheduled pod can preempt.
func (j *joiner) placeholder(node *v1.Node, row podRow) *v1.Pod {
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: row.namespace, Name: row.name}, Spec: v1.PodSpec{Priority: new(j.priority)}}
	requests := quotav1.RemoveZeros(row.requests)
	pod.Spec.Containers = []v1.Container{{Name: "all", Image: coverage.UnknownImage, Resources: v1.ResourceRequirements{Requests: requests}}}
	owner := types.NamespacedName{Namespace: row.namespace, Name: row.name[:max(0, strings.LastIndex(row.name, "-"))]}
	if model := j.models[owner]; model != nil &&
		quotav1.Equals(quotav1.RemoveZeros(quotav1.Mask(requestsOf(model), quotav1.ResourceNames(row.requests))), requests) {
		pod.Labels, pod.OwnerReferences, pod.Spec = model.Labels, model.OwnerReferences, *model.Spec.DeepCopy()
		pod.Spec.Volumes, pod.Spec.ResourceClaims = nil, nil
	} else if controller := j.controllerNamed(owner); controller != nil {
		template := workload.PodSets(controller)[0]
		pod.Labels = template.Meta.Labels
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(controller, store.KindOf(controller).GroupVersionKind)}
		if own := template.Spec.Containers; len(own) > 0 {
			pod.Spec.Containers[0].Name, pod.Spec.Containers[0].Image = own[0].Name, own[0].Image
		}
	}
	pod.Spec.NodeName = node.Name
	pod.Status = v1.PodStatus{Phase: v1.PodRunning, Conditions: []v1.PodCondition{{Type: v1.PodReady, Status: v1.ConditionTrue}}}
	return pod
}

// controllerNamed returns the named workload, of a kind that names its pods after itself, or nil.
func (j *joiner) controllerNamed(name types.NamespacedName) store.Object {
	for _, kind := range store.KindsNamed("ReplicaSet", "StatefulSet", "DaemonSet", "Job", "ReplicationController") {
		if controller := j.objects.Get(kind, name.Namespace, name.Name); controller != nil {
			return controller
		}
	}
	return nil
}
