package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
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

// BuiltIn reports whether the owner is of a built-in workload kind.
func (o Owner) BuiltIn() bool { return o.kind() != nil && o.kind().API().Typed() }

// Custom reports whether it is of one of the Custom kinds.
func (o Owner) Custom() bool { return o.kind() != nil && !o.BuiltIn() }

// SpeltAs reports whether kubectl would take a word for the owner's kind.
func (o Owner) SpeltAs(word string) bool {
	if kind := o.kind(); kind != nil {
		return kind.API().SpeltAs(word)
	}
	kind := schema.GroupVersionKind{Group: o.Group, Kind: o.Kind}
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return (&store.Kind{GroupVersionKind: kind, Resource: plural.Resource}).SpeltAs(word)
}

// Traits returns the traits of the owner's kind. They are zero for a kind that podfit does not know.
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
	// owned indexes the namespace on first use.
	owned   func() *owned
	scalers func() map[scalerTarget]*Scaler
	// expected holds the workloads that are about to be applied.
	expected store.Store
}

type owned struct {
	// pods holds the active pods, and ended the finished and terminating ones. Each is filed
	// under all its ancestors.
	pods, ended map[Owner][]*v1.Pod
	children    map[Owner][]store.Object
}

// maxOwnerDepth bounds a chain of owners, since references in a fixture may form a cycle.
const maxOwnerDepth = 6

// OwnersIn indexes a namespace, once for all the stores that have the same pods and workloads.
func OwnersIn(objects store.Store, namespace string) *Owners {
	type ownedKey string
	type scalersKey string
	return &Owners{
		objects: objects, namespace: namespace,
		owned: sync.OnceValue(func() *owned {
			kinds := append([]*store.Kind{barePod{}.API()}, ControllersIn(objects)...)
			return store.Indexed(objects, ownedKey(namespace), kinds, func() *owned { return ownedIn(objects, namespace) })
		}),
		scalers: sync.OnceValue(func() map[scalerTarget]*Scaler {
			kinds := []*store.Kind{thirdparty.PodAutoscalers.Kind, thirdparty.ScaledObjects.Kind}
			return store.Indexed(objects, scalersKey(namespace), kinds, func() map[scalerTarget]*Scaler { return scalersIn(objects, namespace) })
		}),
	}
}

func ownedIn(objects store.Store, namespace string) *owned {
	o := &owned{pods: map[Owner][]*v1.Pod{}, ended: map[Owner][]*v1.Pod{}, children: map[Owner][]store.Object{}}
	parents := map[Owner]Owner{}
	for _, kind := range ControllersIn(objects) {
		for child := range objects.Objects(kind, namespace) {
			parent := parentOf(child)
			parents[AsOwner(child)] = parent
			o.children[parent] = append(o.children[parent], child)
		}
	}
	for pod := range store.In[*v1.Pod](objects, namespace) {
		byOwner := o.pods
		if store.Finished(pod) || pod.DeletionTimestamp != nil {
			byOwner = o.ended
		}
		owner := OwnerOf(pod)
		byOwner[owner] = append(byOwner[owner], pod)
		parent, known := parents[owner]
		if !known {
			parent = impliedOwner(pod)
		}
		for depth := 0; depth < maxOwnerDepth && parent != (Owner{}) && parent != owner; depth++ {
			byOwner[parent], parent = append(byOwner[parent], pod), parents[parent]
		}
	}
	return o
}

// parentOf returns the controller of a workload. If that is not a workload itself, it returns the custom workload that the
// object's labels name, if any.
func parentOf(obj store.Object) Owner {
	owner := OwnerOf(obj)
	if owner != (Owner{}) && (owner.kind() == nil || owner.Kind == "Pod") {
		return cmp.Or(labelledOwner(obj), owner)
	}
	return owner
}

func labelledOwner(obj store.Object) Owner {
	var candidates []Owner
	for _, kind := range bundledKinds() {
		if name := obj.GetLabels()[kind.(*customKind).OwnerLabel]; name != "" {
			candidates = append(candidates, Owner{kind.API().Group, kind.API().Kind, name})
		}
	}
	if len(candidates) != 1 {
		return Owner{}
	}
	return candidates[0]
}

// impliedOwner infers from a pod's labels which workload owns the pod's controller, for when the snapshot lacks that controller.
func impliedOwner(pod *v1.Pod) Owner {
	owner := OwnerOf(pod)
	if !owner.BuiltIn() {
		return Owner{}
	}
	for _, kind := range bundledKinds() {
		if hash := pod.Labels[kind.(*customKind).HashLabel]; hash != "" && strings.HasSuffix(owner.Name, "-"+hash) {
			return Owner{kind.API().Group, kind.API().Kind, strings.TrimSuffix(owner.Name, "-"+hash)}
		}
	}
	return cmp.Or(labelledOwner(pod), impliedDeployment(pod, owner))
}

// Expecting returns a copy of the index that also knows the workloads that are about to be applied.
func (o *Owners) Expecting(workloads store.Store) *Owners {
	next := *o
	next.expected = workloads
	return &next
}

// TemplateSource returns the workload that a pod set takes its template from, or nil. One that is about to be applied comes first.
func (o *Owners) TemplateSource(name Owner) store.Object {
	return cmp.Or((&Owners{objects: o.expected, namespace: o.namespace}).Find(name), o.Find(name))
}

// Pods returns the active pods of a workload, with the orphans that it would adopt.
func (o *Owners) Pods(obj store.Object) []*v1.Pod {
	pods := slices.Clip(o.owned().pods[AsOwner(obj)])
	if len(o.owned().pods[Owner{}]) == 0 {
		return pods
	}
	selector := o.adopts(obj)
	for _, orphan := range o.owned().pods[Owner{}] {
		if !selector.Empty() && selector.Matches(labels.Set(orphan.Labels)) {
			pods = append(pods, orphan)
		}
	}
	return pods
}

// AllPods returns the pods that an owner controls, including finished and terminating ones.
func (o *Owners) AllPods(owner Owner) []*v1.Pod {
	return slices.Concat(o.owned().pods[owner], o.owned().ended[owner])
}

// Terminating returns the pods of a workload that are being deleted and may still run.
func (o *Owners) Terminating(obj store.Object) []*v1.Pod {
	_, terminating := partition(o.owned().ended[AsOwner(obj)], store.Finished)
	return terminating
}

func (o *Owners) adopts(obj store.Object) labels.Selector {
	adoption, earlier := Of(obj).Traits().Adoption, o.objects.GetByKey(obj)
	if adoption == AdoptsAlways || adoption == AdoptsInFixtures && earlier != nil && apiserver.Simulated(earlier) {
		// Reading has refused a selector that does not parse.
		if parsed, err := metav1.LabelSelectorAsSelector(PodSets(obj)[0].Selector); err == nil {
			return parsed
		}
	}
	return labels.Nothing()
}

// Runs returns the objects that actually run a workload's pods: the workload itself, or its children that want pods, such as a
// CronJob's Jobs or what a custom workload's controller has made.
func (o *Owners) Runs(obj store.Object) []store.Object { return o.runs(obj, maxOwnerDepth) }

func (o *Owners) runs(obj store.Object, depth int) (runs []store.Object) {
	if Of(obj).Traits().Runs {
		return slices.DeleteFunc(slices.Clone(o.Children(obj)), func(child store.Object) bool { return StatusOf(child).Ended })
	}
	if store.KindOf(obj).Typed() || len(o.Children(obj)) == 0 || depth == 0 || ControlsOf(obj).Admit != nil || StatusOf(obj).Ended {
		return []store.Object{obj}
	}
	for _, child := range o.Children(obj) {
		runs = append(runs, o.wantedRuns(child, depth-1)...)
	}
	if slices.ContainsFunc(o.owned().pods[AsOwner(obj)], func(pod *v1.Pod) bool { return OwnerOf(pod) == AsOwner(obj) }) {
		return []store.Object{obj} // it makes pods of its own too
	}
	return runs
}

// RunsUnder is Runs for the child of a custom workload. It skips children that have ended or want no pods.
func (o *Owners) RunsUnder(child store.Object) []store.Object {
	return o.wantedRuns(child, maxOwnerDepth)
}

func (o *Owners) wantedRuns(child store.Object, depth int) []store.Object {
	if !Is(child) || StatusOf(child).Ended || !slices.ContainsFunc(PodSets(child), func(set PodSet) bool { return set.Size() > 0 }) {
		return nil
	}
	return o.runs(child, depth)
}

// Absent finds an owner that objects here refer to, by its name and a word that kubectl accepts for its kind. The snapshot need
// not hold the owner.
func (o *Owners) Absent(word, name string) (Owner, bool) {
	var all []Owner
	for _, owner := range slices.AppendSeq(slices.Collect(maps.Keys(o.owned().children)), maps.Keys(o.owned().pods)) {
		if owner.Name == name && owner.SpeltAs(word) {
			all = append(all, owner)
		}
	}
	if len(all) == 0 {
		return Owner{}, false
	}
	return slices.MinFunc(all, func(a, b Owner) int { return cmp.Compare(a.Group, b.Group) }), true
}

// Under returns the Runs of the children of an owner that the snapshot lacks, and the active pods of that owner that belong to
// none of them.
func (o *Owners) Under(owner Owner) (runs []store.Object, pods []*v1.Pod) {
	covered := sets.New[*v1.Pod]()
	for _, child := range o.owned().children[owner] {
		for _, run := range o.RunsUnder(child) {
			runs = append(runs, run)
			covered.Insert(o.Pods(run)...)
		}
	}
	_, pods = partition(o.owned().pods[owner], covered.Has)
	return runs, pods
}

// Children returns the workloads that a workload controls.
func (o *Owners) Children(obj store.Object) []store.Object { return o.owned().children[AsOwner(obj)] }

// Root follows the controllers of obj as far as the snapshot has them. It also returns the name of the next, if there is one.
func (o *Owners) Root(obj store.Object) (root store.Object, above Owner) {
	for range maxOwnerDepth {
		above = parentOf(obj)
		parent := o.Find(above)
		if pod, isPod := obj.(*v1.Pod); isPod && parent == nil {
			implied := impliedOwner(pod)
			if parent = o.Find(implied); implied.Custom() {
				above = implied
			}
		}
		if parent == nil {
			break
		}
		obj = parent
	}
	return obj, above
}

// Top returns the owner that obj is reported under, and that owner's object if the snapshot has it. An owner of an unknown kind is
// used only for the pods that it controls directly.
func (o *Owners) Top(obj store.Object) (Owner, store.Object) {
	root, above := o.Root(obj)
	if _, isPod := root.(*v1.Pod); above.Custom() || isPod && above != (Owner{}) {
		return above, nil
	}
	return AsOwner(root), root
}

// Find returns the workload that an Owner names, or nil.
func (o *Owners) Find(owner Owner) store.Object {
	if obj := o.objects.Get(o.objects.KindNamed(schema.GroupKind{Group: owner.Group, Kind: owner.Kind}), o.namespace,
		owner.Name); obj != nil && Is(obj) {
		return obj
	}
	return nil
}
