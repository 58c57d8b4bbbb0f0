package workload

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
)

// PodSet is one template of a workload. Its pointers lead into the object, so change them only in Edit.
type PodSet struct {
	// Name tells the sets of one object apart. It is "" if there is only one.
	Name string
	// Path is the template's field, such as "spec.template". It is "" for a pod.
	Path string
	Meta *metav1.ObjectMeta
	Spec *v1.PodSpec

	// The rest are nil where the kind has none.

	Selector *metav1.LabelSelector
	// Count is the field that says how many pods run at once.
	Count **int32
	// Claims are the templates of each pod's own claims.
	Claims *[]v1.PersistentVolumeClaim
	// Outer is the metadata of a template that holds this one.
	Outer *metav1.ObjectMeta

	// TemplateRef names the workload whose template the set uses instead of its own. It is zero if there is none.
	TemplateRef Owner

	// size is the number of pods, if no single field gives it.
	size *int
	// controllerLabels are the labels that the controller adds to tell this set's pods from those of other sets.
	controllerLabels labels.Set
	// fromController is the rest of what the controller of a custom kind makes of the set.
	fromController setSettings
	// save writes changes back to an untyped object, since the pointers above lead to a decoded copy of it.
	save func()
}

// Size is the number of pods that run at once. It does not apply to a kind with one pod for each node.
func (s PodSet) Size() int {
	if s.Count != nil && *s.Count != nil {
		return int(**s.Count)
	}
	return ptr.Deref(s.size, 1)
}

// Field returns the path, within the object, of a field of the pod spec, or of the spec itself.
func (s PodSet) Field(path string) string { return strings.Trim(s.Path+".spec."+path, ".") }

func templateSet(template *v1.PodTemplateSpec, selector *metav1.LabelSelector, count **int32) PodSet {
	return PodSet{Path: "spec.template", Meta: &template.ObjectMeta, Spec: &template.Spec, Selector: selector, Count: count}
}

// PodSets returns an object's pod templates. It returns none if the object is not a pod or a workload.
func PodSets(obj store.Object) []PodSet {
	if kind := Of(obj); kind != nil {
		return kind.PodSets(obj)
	}
	return nil
}

// SetOf returns the set that a pod most likely comes from, judging by its labels and its first container.
func SetOf(sets []PodSet, pod *v1.Pod) PodSet {
	score := func(set PodSet) (n int) {
		if name, simulated := pod.Annotations[setAnnotation]; simulated && name == set.Name {
			return math.MaxInt
		} else if !labels.SelectorFromValidatedSet(set.Meta.Labels).Matches(labels.Set(pod.Labels)) {
			return -1
		}
		for key, value := range set.controllerLabels {
			if own, has := pod.Labels[key]; has && own != value {
				return -1
			} else if has {
				n += 2
			}
		}
		if len(set.Spec.Containers) > 0 && len(pod.Spec.Containers) > 0 && set.Spec.Containers[0].Name == pod.Spec.Containers[0].Name {
			n++
		}
		return n + 2*len(set.Meta.Labels)
	}
	return slices.MaxFunc(sets, func(a, b PodSet) int { return cmp.Compare(score(a), score(b)) })
}

// Edit calls change on the named pod set of obj, and so modifies obj in place.
func Edit(obj store.Object, name string, change func(PodSet)) {
	for _, set := range PodSets(obj) {
		if set.Name != name {
			continue
		}
		change(set)
		if set.save != nil {
			set.save()
		}
	}
}

// KeepCounts copies an earlier version's replica counts into next, in place, where next sets none. Applying a manifest without
// replicas leaves them to whoever set them, such as an autoscaler.
func KeepCounts(earlier, next store.Object) {
	for _, was := range PodSets(earlier) {
		Edit(next, was.Name, func(set PodSet) {
			if set.Count != nil && *set.Count == nil && was.Count != nil {
				*set.Count = *was.Count
			}
		})
	}
}

// Shape is equal for pods that probably come from one template, so that one change suits them all.
type Shape string

// ShapeOf returns a pod's Shape. It ignores the fields that a controller or the API server varies from pod to pod.
func ShapeOf(pod *v1.Pod) (Shape, error) {
	spec := pod.Spec.DeepCopy()
	spec.NodeName, spec.Hostname, spec.Subdomain = "", "", ""
	for _, c := range Containers(spec) {
		*c = v1.Container{Name: c.Name, Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy}
	}
	// Which claims it mounts varies, and a StatefulSet lists them in any order.
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v v1.Volume) bool {
		return v.PersistentVolumeClaim == nil && v.Ephemeral == nil
	})
	for i := range spec.Volumes {
		spec.Volumes[i].PersistentVolumeClaim = nil
	}
	slices.SortFunc(spec.Volumes, func(a, b v1.Volume) int { return cmp.Compare(a.Name, b.Name) })
	if required := match.RequiredAffinity(spec); required != nil && OwnerOf(pod).Traits().PerNode {
		required.NodeSelectorTerms = nil
	}
	encoded, err := spec.Marshal()
	return Shape(encoded), err
}

// Containers returns all of a spec's containers, the init containers first.
func Containers(spec *v1.PodSpec) []*v1.Container {
	var all []*v1.Container
	for _, list := range [][]v1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// ComparableTemplates returns a workload's templates in a form that can be compared: defaulted, redacted, and without the labels
// that the API server generates. Images are kept only if images is set.
func ComparableTemplates(obj store.Object, images bool) []v1.PodTemplateSpec {
	var templates []v1.PodTemplateSpec
	for _, set := range PodSets(defaulted(obj)) {
		redactSet(set)
		maps.DeleteFunc(set.Meta.Labels, func(key, _ string) bool { return slices.Contains(generatedLabels, key) })
		for _, c := range Containers(set.Spec) {
			if !images {
				c.Image, c.ImagePullPolicy = "", ""
			}
		}
		templates = append(templates, v1.PodTemplateSpec{ObjectMeta: *set.Meta, Spec: *set.Spec})
	}
	return templates
}

// Redact applies slim.RedactTemplate to a pod, or to each template of a workload, in place.
func Redact(obj store.Object) {
	for _, set := range PodSets(obj) {
		Edit(obj, set.Name, redactSet)
	}
}

func redactSet(set PodSet) {
	slim.RedactTemplate(slim.Template{Meta: set.Meta, Spec: set.Spec, Outer: set.Outer, Claims: ptr.Deref(set.Claims, nil)})
}

// ContainerNamed returns a container or an init container, or nil.
func ContainerNamed(spec *v1.PodSpec, name string) *v1.Container {
	for _, c := range Containers(spec) {
		if c.Name == name {
			return c
		}
	}
	return nil
}
