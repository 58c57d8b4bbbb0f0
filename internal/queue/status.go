package queue

import (
	"fmt"
	"regexp"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// This file reads why Kueue says that a workload waits.

var (
	busy     = regexp.MustCompile(`insufficient unused quota for (\S+) in flavor ([^\s,;]+)`)
	tooLarge = regexp.MustCompile(`insufficient quota for (\S+) in flavor ([^\s,;]+)`)

	namespaceMismatch = regexp.MustCompile(`(namespace) doesn't match ClusterQueue selector`)
)

// messagePatterns match the parts of Kueue's messages, and the first match decides. Busy comes before TooLarge, because a workload
// needs only one flavor.
var messagePatterns = []struct {
	reason  Reason
	pattern *regexp.Regexp
	// detail is a format for the pattern's matches. ofResources is set if those are resource names.
	detail      string
	ofResources bool
}{
	{Uncovered, regexp.MustCompile(`resource (\S+) unavailable in ClusterQueue`), "the queue does not cover %s", true},
	{Busy, busy, "others use the %s that it needs", true},
	{TooLarge, tooLarge, "it needs more %s than the queue can ever give", true},
	{Missing, regexp.MustCompile(`((?:Local|Cluster)Queue \S+) doesn't exist`), "%s does not exist", false},
	{Stopped, regexp.MustCompile(`((?:Local|Cluster)Queue \S+) is (?:inactive|stopped)`), "%s is not active", false},
	{Mismatch, regexp.MustCompile(`flavor (\S+) doesn't match node affinity`), "its node selector rules out flavor %s", false},
	{Mismatch, regexp.MustCompile(`untolerated taint .*? in flavor ([^\s,;]+)`), "it does not tolerate the taints of flavor %s", false},
	{Mismatch, namespaceMismatch, "the queue does not select its %s", false},
	{Mismatch, regexp.MustCompile(`Flavor "([^"]+)" (?:does not|supports only)`), "the topology of flavor %s does not suit it", false},
	{Other, regexp.MustCompile(`topology "([^"]+)" (?:doesn't allow|allows to fit only)`), "topology %s has no room for its pods", false},
	{Invalid, regexp.MustCompile(`(resources) (?:validation failed|didn't satisfy LimitRange)`), "Kueue does not accept its %s", false},
	{Busy, regexp.MustCompile(`all admitted workloads to be in (PodsReady)`), "the workloads before it are not %s yet", false},
}

// Wait returns the reason that the Workload's status gives for not being admitted, or nil if it gives none.
func (r *Record) Wait(objects store.Store) *Wait {
	reserved, admitted := r.Status.Conditions.Of("QuotaReserved"), r.Status.Conditions.Of("Admitted")
	w := Unexplained(objects, r.object.GetNamespace(), r.Spec.QueueName)
	switch {
	case !ptr.Deref(r.Spec.Active, true):
		w.Reason, w.Detail = Stopped, "its Workload "+r.object.GetName()+" is deactivated"
		w.Recorded = r.Status.Conditions.Of("Evicted").Message
	case reserved.Status == metav1.ConditionTrue && admitted.Status != metav1.ConditionTrue:
		w.Detail = "it has its quota, and is not admitted yet"
		for _, check := range r.Status.AdmissionChecks {
			if check.State != "Ready" {
				w.Detail, w.Recorded = fmt.Sprintf("it has its quota, and admission check %s is %s", check.Name, check.State), check.Message
			}
		}
	case reserved.Status == metav1.ConditionFalse:
		w.Recorded = reserved.Message
		w.interpret()
	default:
		return nil
	}
	// The ClusterQueue's own condition says why it is not active.
	if _, queue := thirdparty.ClusterQueues.Get(objects, "", w.Name); w.Reason == Stopped && w.Kind == thirdparty.ClusterQueues.Kind.Kind {
		if active := queue.Status.Conditions.Of("Active"); active.Status == metav1.ConditionFalse {
			w.Recorded = active.Message
		}
	}
	return w
}

func (w *Wait) interpret() {
	w.Detail = "it has no quota reserved"
	for _, known := range messagePatterns {
		found := sets.New[string]()
		for _, match := range known.pattern.FindAllStringSubmatch(w.Recorded, -1) {
			// A busy resource is not worth waiting for in a flavor that is too small for another.
			sameFlavor := func(other []string) bool { return other[2] == match[2] }
			if known.pattern != busy || !slices.ContainsFunc(tooLarge.FindAllStringSubmatch(w.Recorded, -1), sameFlavor) {
				found.Insert(match[1])
			}
		}
		if found.Len() == 0 {
			continue
		}
		w.Reason, w.Detail = known.reason, fmt.Sprintf(known.detail, prose.List(sets.List(found)))
		for _, name := range sets.List(found) {
			if known.ofResources {
				w.Resources = append(w.Resources, v1.ResourceName(name))
			}
		}
		return
	}
}

// Unexplained returns a Wait with no known reason for a workload in a LocalQueue. It names the ClusterQueue if it can.
func Unexplained(objects store.Store, namespace, local string) *Wait {
	kind, name := thirdparty.LocalQueues.Kind, local
	if obj, own := thirdparty.LocalQueues.Get(objects, namespace, local); obj != nil {
		kind, name = thirdparty.ClusterQueues.Kind, own.Spec.ClusterQueue
	}
	return waiting(kind, name, Other, "the snapshot does not show why")
}
