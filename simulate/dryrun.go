package simulate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// This file asks a real API server what its webhooks make of a workload's pods.

// dryRun is its answer for one pod set. At most one of its parts is set.
type dryRun struct {
	// patch leads from the pod as podfit admits it to the server's, and gift says what that adds.
	patch []byte
	gift  *predicates.Mutation
	// refusal is the server's message.
	refusal string
}

type dryRunKey struct {
	Ref
	set string
	// sent is the pod. A trial of a fix, which changes that, takes the answer that is filed without it.
	sent string
}

// askServer does nothing without WithDryRun.
func (r *run) askServer(ro *rollout, obj store.Object, owners *workload.Owners) error {
	if r.sim.shared().DryRun == nil || r.observing || len(ro.barred) > 0 {
		return nil
	}
	models, err := workload.Models(obj, owners)
	if err != nil {
		return err
	}
	ro.dryRuns = map[string]*dryRun{}
	for _, model := range models {
		answer, err := r.dryRunOf(ro, model)
		if err != nil {
			return fmt.Errorf("the dry run of a pod of %s: %w", store.Describe(obj), err)
		} else if answer != nil {
			r.heed(ro, obj, model.Set, answer)
		}
	}
	return nil
}

// aboutTheAsking matches the refusals that come of who asks, and how.
var aboutTheAsking = regexp.MustCompile(`cannot create resource|does not support dry run|Unauthorized`)

func (r *run) heed(ro *rollout, obj store.Object, set string, answer *dryRun) {
	f := &observed.Failure{Stage: observed.Create, About: obj, Condition: observed.DryRun, Message: answer.refusal}
	switch {
	case answer.refusal == "":
		if answer.gift != nil {
			ro.subject.noteMutations([]predicates.Mutation{*answer.gift})
		}
		if ro.history.Refusal != nil && observed.WebhookOf(r.objects(), ro.history.Refusal.Message) != nil &&
			ro.history.Refusal.Condition != observed.DryRun {
			ro.history.Refusal = nil // the webhook has just let it in
		}
		ro.dryRuns[set] = answer
		delete(ro.injections, set)
	// The server has not seen the namespace, account or quota that comes with the manifests.
	case aboutTheAsking.MatchString(answer.refusal) || r.sim.past().IsResolved(f, r.objects(), r.supplied, 1):
		r.warnings.add(WarningAdmissionNotRun, "The dry run of a pod of %s shows nothing: %s", store.Describe(obj),
			prose.Quote("", answer.refusal))
	default:
		ro.history.Refusal, ro.refusalReproduced, ro.dryRuns[set] = f, false, answer
	}
}

// dryRunOf is nil if there is no answer, as for a pod that podfit's own admission refuses.
func (r *run) dryRunOf(ro *rollout, model workload.Creation) (*dryRun, error) {
	answers := &r.sim.shared().DryRuns
	latest := dryRunKey{Ref: Ref{ro.subject.Kind, ro.subject.Namespace, ro.subject.Name}, set: model.Set}
	exact := latest
	if !r.sim.session().Economy().NoMatrixIfFits {
		exact.sent = model.Pod.String()
	}
	if known, _ := answers.Load(exact); known != nil || exact == latest {
		answer, _ := known.(*dryRun)
		answers.Store(latest, answer)
		return answer, nil
	}
	sent := ro.flavors.Into(model.Set, model.Pod).DeepCopy()
	own, err := r.worker.Admission.Create(r.ctx, r.objects(), r.admission, named(sent), nil)
	if err != nil || len(own.Refusals) > 0 {
		return nil, err
	}
	if r.objects().GetByKey(sent) != nil {
		sent.GenerateName, sent.Name = sent.Name+"-", ""
	}
	// Setting this takes a right on the owner, which does not exist yet.
	for i := range sent.OwnerReferences {
		sent.OwnerReferences[i].BlockOwnerDeletion = nil
	}
	sent.ResourceVersion, sent.UID = "", ""
	returned, err := r.sim.shared().DryRun(r.ctx, sent)
	answer := &dryRun{}
	if status := apierrors.APIStatus(nil); errors.As(err, &status) {
		answer.refusal, err = cmp.Or(status.Status().Message, err.Error()), nil
	} else if err == nil {
		answer, err = differenceOf(own.Object.(*v1.Pod), returned)
	}
	if err == nil {
		answers.Store(exact, answer)
		answers.Store(latest, answer)
	}
	return answer, err
}

func named(pod *v1.Pod) *v1.Pod {
	own := *pod
	own.Name = cmp.Or(pod.Name, apiserver.GenerateName(pod.GenerateName, 0))
	return &own
}

// differenceOf looks only at what bears on scheduling, and so not at the token volume with its random name.
func differenceOf(own, returned *v1.Pod) (*dryRun, error) {
	var texts [2][]byte
	for i, pod := range []*v1.Pod{own, returned} {
		essence := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: *pod.Spec.DeepCopy()}
		slim.PodSpec(&essence.Spec)
		var err error
		if texts[i], err = json.Marshal(essence); err != nil {
			return nil, err
		}
	}
	patch, err := strategicpatch.CreateTwoWayMergePatch(texts[0], texts[1], own)
	if err != nil {
		return nil, err
	}
	gift, err := admit.MutationBetween(predicates.DryRun, own, returned)
	return &dryRun{patch: patch, gift: gift}, err
}

// into returns an admitted pod as the server would have left it, with the quotas' word on that.
func (d *dryRun) into(objects store.Store, result admit.Result) (admit.Result, error) {
	if d == nil || d.patch == nil {
		return result, nil
	}
	text, err := json.Marshal(result.Object)
	if err == nil {
		text, err = strategicpatch.StrategicMergePatch(text, d.patch, result.Object)
	}
	pod := &v1.Pod{}
	if err = cmp.Or(err, json.Unmarshal(text, pod)); err != nil {
		return result, err
	}
	others := slices.DeleteFunc(result.Refusals, func(refusal admit.Refusal) bool { return refusal.Step == predicates.ResourceQuota })
	result.Object, result.Refusals = pod, append(others, admit.CheckQuotas(objects, result, pod)...)
	return result, nil
}
