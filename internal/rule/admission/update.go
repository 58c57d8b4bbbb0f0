package admission

import (
	"cmp"
	"errors"
	"strings"

	"al.essio.dev/pkg/shellescape"
	v1 "k8s.io/api/core/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// UpdateRefused explains a manifest that changes an immutable field of an object in the cluster.
func UpdateRefused(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	if refusal.Code != predicates.Update {
		return nil
	}
	path := ""
	var invalid utilerrors.Aggregate
	var problem *field.Error
	if errors.As(refusal.Cause, &invalid) && errors.As(invalid.Errors()[0], &problem) {
		path = problem.Field
	}
	live := s.Supplied.Get(store.KindNamed(refusal.Kind), s.Subject.Namespace, s.Subject.Name)
	if obj, known := s.Subject.Object.(store.Object); known && live != nil && store.KindOf(obj) == store.KindOf(live) {
		path = cmp.Or(workload.Immutable(live, obj), path)
	}
	name := cmp.Or(path, "a field")
	d := diagnose.Found("UpdateRefused", diagnose.RankOutage, "The manifest changes %s, which is immutable. So the API server refuses "+
		"the whole update, and the %s stays as it is.", name, refusal.Kind).Keyed("update-refused", refusal.Kind, name).At(path)
	if claim, isClaim := live.(*v1.PersistentVolumeClaim); isClaim && claim.Spec.VolumeName != "" {
		return d.AdviseOnly("leave %s as it is in the cluster, or copy the data to a new claim", name).AsList()
	} else if live == nil {
		return d.AdviseOnly("leave %s as it is in the cluster, or delete the %s and create it again", name, refusal.Kind).AsList()
	}
	how, steps := "", fix.Recreation(live)
	if s.Traits().Identity {
		how, steps = " with --cascade=orphan", append(steps, leftWaiting(s)...)
	}
	if strings.Contains(path, "volumeClaimTemplates") {
		steps[1] += ". Only new claims follow the new template: the bound ones stay as they are"
	}
	steps[0] = "if that change was not meant, undo it and stop here. Otherwise " + steps[0]
	return d.AdviseOnly("leave %s as it is in the cluster, or delete the %s%s and create it again", name, refusal.Kind, how).InSteps(steps...).AsList()
}

// leftWaiting returns the steps that replace the unbound claims and the waiting pods, which keep what the earlier templates gave them.
func leftWaiting(s *diagnose.PodContext) (steps []string) {
	var claims, pods []string
	for _, result := range s.Subject.Pods {
		if pod := store.Get[*v1.Pod](s.Supplied, s.Subject.Namespace, result.Name); pod != nil && pod.Spec.NodeName == "" {
			pods = append(pods, pod.Name)
			for _, claim := range volumes.Claims(s.Supplied, pod) {
				if claim.Spec.VolumeName == "" && strings.HasSuffix(claim.Name, "-"+pod.Name) {
					claims = append(claims, claim.Name)
				}
			}
		}
	}
	command := func(kind string, names []string) string {
		return shellescape.QuoteCommand(append([]string{"kubectl", "delete", "--namespace=" + s.Subject.Namespace},
			xslices.Map(names, func(name string) string { return kind + "/" + name })...))
	}
	if len(claims) > 0 {
		steps = append(steps, "delete the unbound claims, which hold no data and keep the earlier settings: "+command("persistentvolumeclaim", claims))
	}
	if len(pods) > 0 {
		steps = append(steps, "delete the waiting pods, so that they are created again: "+command("pod", pods))
	}
	return steps
}
