package workload

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// Scaler is a HorizontalPodAutoscaler or a ScaledObject.
type Scaler struct {
	Object   store.Object
	Min, Max int
}

// scalerTarget has no API group, because references often give an outdated one.
type scalerTarget struct{ kind, name string }

func scalersIn(objects store.Store, namespace string) map[scalerTarget]*Scaler {
	all := map[scalerTarget]*Scaler{}
	for obj, own := range thirdparty.PodAutoscalers.In(objects, namespace) {
		if ref := own.Spec.ScaleTargetRef; OwnerOf(obj).Kind != thirdparty.ScaledObjects.Kind.Kind {
			least := int(ptr.Deref(own.Spec.MinReplicas, 1))
			all[scalerTarget{ref.Kind, ref.Name}] = &Scaler{obj, least, int(own.Spec.MaxReplicas)}
		}
	}
	for obj, own := range thirdparty.ScaledObjects.In(objects, namespace) {
		annotations, ref, least := obj.GetAnnotations(), own.Spec.ScaleTargetRef, int(own.Spec.MinReplicaCount)
		if annotations[thirdparty.PausedAnnotation] != "true" && annotations[thirdparty.PausedAnnotation+"-replicas"] == "" {
			most := int(ptr.Deref(own.Spec.MaxReplicaCount, thirdparty.DefaultMaxReplicaCount))
			all[scalerTarget{cmp.Or(ref.Kind, "Deployment"), ref.Name}] = &Scaler{obj, least, max(least, most)}
		}
	}
	return all
}

// scale clamps a workload's replicas, in place, to the bounds of its scaler. It returns the scaler, or nil if none applies.
func scale(obj store.Object, owners *Owners) *Scaler {
	scaler := owners.scalers()[scalerTarget{store.KindOf(obj).Kind, obj.GetName()}]
	if scaler == nil || Of(obj).Traits().Ends {
		return nil
	}
	sets := PodSets(obj)
	// A HorizontalPodAutoscaler leaves alone what a person has scaled to zero.
	if len(sets) != 1 || sets[0].Count == nil || sets[0].Size() == 0 && store.KindOf(scaler.Object) == thirdparty.PodAutoscalers.Kind {
		return nil
	}
	Edit(obj, sets[0].Name, func(set PodSet) {
		*set.Count = new(int32(max(0, min(max(set.Size(), scaler.Min), scaler.Max)))) //nolint:gosec // all three were int32
	})
	return scaler
}

// scalerGaps is for a workload whose scaler scale cannot apply, since no one field gives its pods.
func scalerGaps(obj store.Object, owners *Owners) []Gap {
	scaler := owners.scalers()[scalerTarget{store.KindOf(obj).Kind, obj.GetName()}]
	if scaler == nil || store.KindOf(obj).Typed() {
		return nil
	} else if sets := PodSets(obj); len(sets) == 1 && sets[0].Count != nil && !Of(obj).Traits().Ends {
		return nil
	}
	return []Gap{{What: "the bounds of " + store.KindAndName(scaler.Object) + " were not applied to it", Doubts: DoubtsBoth}}
}

// ScalerNamed returns an object with only a scaler's kind and name, and a function that sets the minimum replicas of that kind of
// scaler.
func ScalerNamed(kind, namespace, name string) (store.Object, func(scaler store.Object, least int)) {
	obj, field := thirdparty.PodAutoscalers.Named(namespace, name), "minReplicas"
	if kind == thirdparty.ScaledObjects.Kind.Kind {
		obj, field = thirdparty.ScaledObjects.Named(namespace, name), "minReplicaCount"
	}
	return obj, func(scaler store.Object, least int) { thirdparty.Set(scaler, least, "spec", field) }
}
