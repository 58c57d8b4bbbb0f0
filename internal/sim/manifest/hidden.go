package manifest

import (
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/input/capture"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file is about an update that may change a template only in what a capture has redacted.

// settleHiddenChange edits the update, in place, so that it is rolled out or not. ownsFields is set if the manifest is known to remove what it lacks.
func (r *Release) settleHiddenChange(live, next store.Object, ownsFields bool) error {
	if _, isPod := live.(*v1.Pod); isPod || r.showsConfiguration() || apiserver.Simulated(live) || !workload.Is(live) || !isRedacted(live) {
		return nil
	}
	redacted, rolledOut := store.Copy(next), store.Copy(next)
	workload.Redact(redacted)
	same, err := r.sameHiddenFields(live, next, ownsFields)
	// The claims' templates are immutable, and must not seem to change.
	editSets(next, func(set workload.PodSet) {
		for i := range ptr.Deref(set.Claims, nil) {
			slim.RedactAnnotations(&(*set.Claims)[i])
		}
	})
	if err != nil || !workload.SameTemplates(live, redacted) {
		return err
	}
	before := store.Copy(rolledOut)
	if editSets(rolledOut, markRolledOut); same == store.Unknown && workload.Immutable(before, rolledOut) != "" {
		if same = store.Yes; !workload.SameTemplates(live, next) {
			r.Warnings.Add(store.UnknownChange, "A capture has no env values, arguments or annotations, so %s was taken to keep its "+
				"template. If those have changed, the API server refuses the update.", store.KindAndName(live))
		}
	}
	if same == store.Unknown {
		r.MayChange = append(r.MayChange, sim.RefOf(live))
	}
	if same == store.No || same == store.Unknown && r.options.AsIfChanged {
		editSets(next, markRolledOut)
	} else {
		workload.Redact(next)
	}
	return nil
}

func (r *Release) sameHiddenFields(live, next store.Object, ownsFields bool) (store.Certainty, error) {
	key := capture.Key(r.Session.Shared().CaptureKey)
	if same, err := key.SameHiddenFields(live, next); same != store.Unknown {
		return same, err
	} else if key != nil {
		r.Warnings.Add(store.UnknownChange, "The capture was not taken with this key, so the key was not used.")
	}
	counts, counted := live.GetAnnotations()[slim.ArgumentCounts]
	switch hides := !workload.SameTemplates(live, next); {
	case counted && counts != capture.ArgumentCounts(next) && (hides || ownsFields):
		return store.No, nil
	case counted && !hides:
		return store.Yes, nil
	}
	return store.Unknown, nil
}

func editSets(obj store.Object, edit func(workload.PodSet)) {
	for _, set := range workload.PodSets(obj) {
		workload.Edit(obj, set.Name, edit)
	}
}

// markRolledOut makes a template differ from all of its earlier ones.
func markRolledOut(set workload.PodSet) {
	metav1.SetMetaDataAnnotation(set.Meta, "podfit/changed-template", "true")
}
