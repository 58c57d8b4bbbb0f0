package manifest

import (
	"encoding/json"
	"errors"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/input/capture"
	"github.com/podfit/podfit/internal/observed/manager"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// This file merges a manifest into the object that the cluster already has.

// update returns what applying a manifest makes of a live object: that very object if nothing changes.
func (r *Release) update(live, manifest store.Object) (store.Object, []sim.Refusal, error) {
	if !store.KindOf(live).Typed() {
		next, refusals := r.updateUntyped(live, manifest)
		return next, refusals, nil
	}
	applied, recorded, err := r.lastApplied(live)
	if err != nil {
		return nil, nil, err
	}
	next, err := apiserver.Merge(live, manifest, applied)
	if err != nil {
		return nil, nil, err
	}
	if err := r.settleHiddenChange(live, next, recorded); err != nil {
		return nil, nil, err
	}
	if !workload.Is(live) && !r.showsConfiguration() && isRedacted(live) {
		// What a capture lacks of a class or a volume decides nothing here, and must not read as a change.
		capture.RedactFields(next)
	}
	if _, isPod := live.(*v1.Pod); !recorded && !isPod && !sameSpecs(next, manifest) {
		r.Warnings.Add(store.UnknownChange, "The snapshot does not show who set the fields of %s that its manifest lacks. "+
			"They were taken to stay, as they do under kubectl apply.", store.KindAndName(live))
	}
	var invalid *apiserver.InvalidError
	if err := apiserver.ValidateUpdate(live, next); errors.As(err, &invalid) {
		// A field that the input hides is taken not to have changed.
		invalid.Fields = slices.DeleteFunc(invalid.Fields, func(e *field.Error) bool { return !coverage.ShowsPath(live, e.Field) })
		if len(invalid.Fields) > 0 {
			return nil, r.refuseUpdate(live, invalid.Fields.ToAggregate(), invalid.Error()), nil
		}
	} else if err != nil {
		return nil, nil, err
	}
	if cause := volumes.RefuseResize(r.Objects(), live, next); cause != nil && coverage.ObjectShows(live, coverage.ClaimSize) {
		return nil, r.refuseUpdate(live, cause,
			apierrors.NewForbidden(store.KindOf(live).GroupResource(), live.GetName(), cause).Error()), nil
	}
	was := store.Copy(live)
	if apiserver.Default(was); equality.Semantic.DeepEqual(was, next) {
		return live, nil, nil
	} else if !apiserver.ValidatesUpdates(live) && mayChangeImmutableField(was, next) && !apiserver.Simulated(live) {
		r.Warnings.Add(store.NotModelled, "%s changes, and whether the API server allows that change was not checked.", store.KindAndName(live))
	}
	return next, nil, nil
}

// updateUntyped is update for a kind with no Go type, whose manifest replaces the live object.
func (r *Release) updateUntyped(live, manifest store.Object) (store.Object, []sim.Refusal) {
	workload.KeepCounts(live, manifest)
	switch refused, path := workload.RefusesUpdate(live, manifest, !r.showsConfiguration()); refused {
	case store.Yes:
		errs := field.ErrorList{field.Forbidden(field.NewPath(path), "field is immutable")}
		return nil, r.refuseUpdate(live, errs.ToAggregate(), apiserver.Invalid(live, errs).Error())
	case store.Unknown:
		r.Warnings.Add(store.UnknownChange, "%s has more in %s than its manifest has. That field is immutable, so the update is refused "+
			"unless the rest stays.", store.KindAndName(live), path)
	case store.No:
	}
	return manifest, nil
}

// mayChangeImmutableField is false for a change to labels and annotations alone, and for the kinds in which any field may be changed.
func mayChangeImmutableField(was, next store.Object) bool {
	if service, isService := next.(*v1.Service); isService {
		// The API server fills in the other fields that a manifest leaves out.
		earlier := was.(*v1.Service).Spec
		return service.Spec.ClusterIP != "" && service.Spec.ClusterIP != earlier.ClusterIP || !ptr.Equal(service.Spec.LoadBalancerClass, earlier.LoadBalancerClass)
	}
	relabelled, kind := store.Copy(was), store.KindOf(was)
	relabelled.SetLabels(next.GetLabels())
	relabelled.SetAnnotations(next.GetAnnotations())
	return kind.Group != admissionv1.GroupName && !slices.Contains([]string{"ServiceAccount", "PodDisruptionBudget", "Lease"}, kind.Kind) &&
		!equality.Semantic.DeepEqual(relabelled, next)
}

func (r *Release) refuseUpdate(live store.Object, cause error, message string) []sim.Refusal {
	r.Warnings.Add(store.ImmutableField, "The API server refuses the change to %s: %s.", store.KindAndName(live), cause)
	return []sim.Refusal{{Code: predicates.Update, Kind: store.KindOf(live).Kind, Message: message, Cause: cause}}
}

// sameSpecs reports whether the pods of two versions of a workload would have the same spec, as far as a capture shows.
func sameSpecs(a, b store.Object) bool {
	return slices.EqualFunc(workload.ComparableTemplates(a, true), workload.ComparableTemplates(b, true), func(x, y v1.PodTemplateSpec) bool {
		return equality.Semantic.DeepEqual(x.Spec, y.Spec)
	})
}

func (r *Release) showsConfiguration() bool {
	return r.Session.Coverage().Shows(coverage.Configuration)
}

func isRedacted(obj store.Object) bool {
	redacted := store.Copy(obj)
	capture.RedactFields(redacted)
	return equality.Semantic.DeepEqual(obj, redacted)
}

// filledIn are the fields of a spec that a controller, the API server or an autoscaler sets.
var filledIn = [][]string{
	{"replicas"}, {"parallelism"}, {"completions"}, {"selector"}, {"manualSelector"}, {"finalizers"},
	{"template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"},
	{"template", "metadata", "labels", "job-name"}, {"template", "metadata", "labels", "batch.kubernetes.io/job-name"},
	{"template", "metadata", "labels", "controller-uid"}, {"template", "metadata", "labels", "batch.kubernetes.io/controller-uid"},
	{"volumeName"}, {"storageClassName"}, {"claimRef"}, {"nodeAffinity"}, {"clusterIP"}, {"clusterIPs"},
}

// lastApplied returns the fields of a live object that are the manifest's to remove. kubectl records
// them. A fixture, and a tool that keeps its record elsewhere, is taken to own the whole spec.
func (r *Release) lastApplied(live store.Object) (fields []byte, known bool, err error) {
	if recorded := []byte(live.GetAnnotations()[v1.LastAppliedConfigAnnotation]); json.Valid(recorded) && recorded[0] == '{' {
		return recorded, true, nil
	} else if _, isPod := live.(*v1.Pod); isPod || !apiserver.Simulated(live) && manager.Of(live) == nil {
		return nil, false, nil
	}
	whole, err := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	if err != nil {
		return nil, false, err
	}
	delete(whole, "metadata")
	delete(whole, "status")
	for _, path := range filledIn {
		prune(whole, append([]string{"spec"}, path...))
	}
	fields, err = json.Marshal(whole)
	return fields, true, err
}

// prune removes a field, and the objects that this leaves empty.
func prune(object map[string]any, path []string) {
	if inner, isObject := object[path[0]].(map[string]any); isObject && len(path) > 1 {
		if prune(inner, path[1:]); len(inner) > 0 {
			return
		}
	} else if len(path) > 1 {
		return
	}
	delete(object, path[0])
}

// submitPod returns the pod for the run to create. A pod that a real cluster has stays as it
// is, or refuses the change; any other is replaced.
func (r *Release) submitPod(pod *v1.Pod) (store.Object, []sim.Refusal, error) {
	live, exists := r.Objects().GetByKey(pod).(*v1.Pod)
	if !exists || apiserver.Simulated(live) || store.Finished(live) || live.DeletionTimestamp != nil {
		return pod, nil, nil
	}
	// The snapshot keeps too little of a running pod to compare more than this.
	scheduling := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}}
	scheduling.Spec.NodeSelector, scheduling.Spec.Affinity = pod.Spec.NodeSelector, pod.Spec.Affinity
	for _, c := range pod.Spec.Containers {
		scheduling.Spec.Containers = append(scheduling.Spec.Containers, v1.Container{Name: c.Name, Image: c.Image, Resources: c.Resources})
	}
	for _, toleration := range pod.Spec.Tolerations {
		if !slices.ContainsFunc(live.Spec.Tolerations, func(t v1.Toleration) bool { return t.MatchToleration(&toleration) }) {
			scheduling.Spec.Tolerations = append(scheduling.Spec.Tolerations, toleration)
		}
	}
	scheduling.Spec.Tolerations = slices.Concat(live.Spec.Tolerations, scheduling.Spec.Tolerations)
	next, refusals, err := r.update(live, scheduling)
	if err != nil || len(refusals) > 0 {
		return live, refusals, err
	}
	r.State = r.State.With(next)
	return next, nil, nil
}
