package workload

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
)

// This file says which changes a custom workload may get, and how its pods are then replaced.

// rollAllAnnotation has a trial replace the pods that the controller would leave.
const rollAllAnnotation = "podfit/roll-all"

// strategy is how pods of an earlier template are replaced. The zero value stops them first.
type strategy struct {
	appsv1.DeploymentStrategy
	// onDelete leaves them until a person deletes them, and alongside until every new pod of the workload is ready.
	onDelete, alongside bool
	// maxUnavailable is the path of that field, if it decides.
	maxUnavailable path
}

func (k *customKind) strategy(root cursor) strategy {
	var s strategy
	for i, p := range k.Rolling {
		if root.has(p) || i == 0 && k.RollingDefault != nil {
			s = strategy{DeploymentStrategy: k.rolling(root, p), maxUnavailable: p + ".maxUnavailable"}
		}
	}
	switch recreate, onDelete, alongside := root.holding(k.Recreate), root.holding(k.OnDelete), root.holding(k.Alongside); {
	case recreate > 0 || root.has("metadata.annotations["+rollAllAnnotation+"]"):
		return strategy{}
	case onDelete > 0:
		return strategy{onDelete: true}
	case alongside > 0:
		return strategy{alongside: true}
	}
	return s
}

func (k *customKind) rolling(root cursor, p path) appsv1.DeploymentStrategy {
	defaults := cmp.Or(k.RollingDefault, &rollingDefault{MaxSurge: intstr.FromString("25%"), MaxUnavailable: intstr.FromString("25%")})
	surge, hasSurge := get[intstr.IntOrString](root, p+".maxSurge")
	unavailable, hasUnavailable := get[intstr.IntOrString](root, p+".maxUnavailable")
	orDefault := func(own intstr.IntOrString, given bool, standard, other intstr.IntOrString) intstr.IntOrString {
		switch {
		case given && own.Type == intstr.String:
			return intstr.FromString(strings.TrimSuffix(own.StrVal, "%") + "%") // these controllers take any text for a percentage
		case given || defaults.UnlessOneIsSet && strings.TrimSuffix(other.String(), "%") != "0":
			return own
		}
		return standard
	}
	return appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType, RollingUpdate: &appsv1.RollingUpdateDeployment{
		MaxSurge:       new(orDefault(surge, hasSurge, defaults.MaxSurge, unavailable)),
		MaxUnavailable: new(orDefault(unavailable, hasUnavailable, defaults.MaxUnavailable, surge)),
	}}
}

// step plans for pods that are all alike. w gives their number and makes them.
func (s strategy) step(w *Workload, current, old []*v1.Pod) Plan {
	if !s.onDelete {
		spec := appsv1.DeploymentSpec{Replicas: new(int32(w.Desired)), Strategy: s.DeploymentStrategy} //nolint:gosec // Size caps it
		return roll(&appsv1.Deployment{Spec: spec}, w, current, old)
	}
	all := slices.Concat(old, current)
	plan := Plan{Delete: surplus(all, w.Desired), Create: take(w.Extra, w.Desired-len(all))}
	plan.Stuck = xslices.Filter(old, func(pod *v1.Pod) bool { return unscheduled(pod) && !slices.Contains(plan.Delete, pod) })
	return plan
}

// completedTemplate returns a copy of a custom set's template, without the differences that only the defaults of a server make.
func completedTemplate(set PodSet) *v1.PodTemplateSpec {
	holder := &v1.PodTemplate{Template: v1.PodTemplateSpec{ObjectMeta: *set.Meta.DeepCopy(), Spec: *set.Spec.DeepCopy()}}
	apiserver.Default(holder)
	spec := &holder.Template.Spec
	spec.RestartPolicy, spec.DNSPolicy, spec.DeprecatedServiceAccount = "", "", ""
	return &holder.Template
}

// sameCustomTemplates takes an image that is left to the controller to be the one that the other set has.
func sameCustomTemplates(a, b PodSet) bool {
	was, is := completedTemplate(a), completedTemplate(b)
	for _, c := range Containers(&is.Spec) {
		if earlier := ContainerNamed(&was.Spec, c.Name); earlier != nil && c.Image == unknownImage {
			c.Image, c.ImagePullPolicy = earlier.Image, earlier.ImagePullPolicy
		}
	}
	return equality.Semantic.DeepEqual(was, is)
}

// fixedFields returns the JSON of each of the immutable fields, or "" for one that is absent.
func (k *customKind) fixedFields(root cursor) []string {
	return xslices.Map(k.Fixed.Fields, func(p path) string {
		text, _ := get[json.RawMessage](root, p)
		return string(text)
	})
}

func (k *customKind) Immutable(old, next store.Object) string {
	return k.changedField(old, next, equality.Semantic.DeepEqual)
}

// changedField names the first immutable field in which two versions differ. same is given next's template, and then old's.
func (k *customKind) changedField(old, next store.Object, same func(next, old any) bool) string {
	before, after := fieldsOf(old, decodeLeniently), fieldsOf(next, decodeLeniently)
	wasFixed, isFixed := k.fixedFields(before), k.fixedFields(after)
	for i, field := range k.Fixed.Fields {
		if wasFixed[i] != "" && isFixed[i] != "" && wasFixed[i] != isFixed[i] {
			return string(field)
		}
	}
	suspended := before.holds(criterion(k.Suspend)) || after.holds(criterion(k.Suspend))
	if !k.Fixed.Templates || suspended && k.Fixed.Ignored {
		return ""
	}
	was, is := k.PodSets(old), k.PodSets(next)
	if len(was) != len(is) {
		return string(cmp.Or(k.Definition.PodSets[0].Each, "spec"))
	}
	for i, set := range is {
		earlier, later := completedTemplate(was[i]), completedTemplate(set)
		if suspended { // as in a Job, a queue may then say where the pods go
			later.ObjectMeta, later.Spec.NodeSelector = earlier.ObjectMeta, earlier.Spec.NodeSelector
			later.Spec.Tolerations, later.Spec.SchedulingGates = earlier.Spec.Tolerations, earlier.Spec.SchedulingGates
		}
		if !same(later, earlier) {
			return set.Path
		} else if k.Fixed.Counts && set.Size() != was[i].Size() {
			return string(cmp.Or(k.Definition.PodSets[0].Each, "spec"))
		}
	}
	return ""
}

// RefusesUpdate says whether the server of an untyped kind refuses a manifest for a live object, and over which field. That is
// unknown if the manifest only lacks something, which a webhook or a queue may have added. redacted says that the live object is.
func RefusesUpdate(live, manifest store.Object, redacted bool) (store.Certainty, string) {
	k, isCustom := Of(live).(*customKind)
	if !isCustom || k.Fixed.Ignored {
		return store.No, ""
	}
	if redacted {
		live, manifest = store.Copy(live), store.Copy(manifest)
		Redact(live)
		Redact(manifest)
	}
	if field := k.changedField(live, manifest, equality.Semantic.DeepDerivative); field != "" {
		return store.Yes, field
	} else if field := k.Immutable(live, manifest); field != "" {
		return store.Unknown, field
	}
	return store.No, ""
}
