package extension

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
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
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// dryRuns asks a real API server, if the caller has one, what its webhooks make of a workload's pods.
type dryRuns struct{}

var _ sim.PostStarter = dryRuns{}

func (d dryRuns) Fork() sim.Extension { return d }

// dryRun is the server's answer for one pod set: a refusal, or else a patch.
type dryRun struct {
	refusal string
	// inconclusive is set if the refusal says nothing of the pod. ungated is set if scheduling gates were left out of the patch.
	inconclusive, ungated bool
	// patch leads from the pod as podfit admits it to the server's. mutation says what that adds, and may be nil.
	patch    []byte
	mutation *predicates.Mutation
}

type dryRunKey struct {
	sim.Ref
	set string
	// sent is the pod as text. A trial of a fix changes the pod, and so takes the latest answer, which is filed without it.
	sent string
}

func (dryRuns) PostStart(r *sim.Run, w *sim.Workload, obj store.Object, owners *workload.Owners) error {
	if r.Session.Shared().DryRun == nil || r.ReadOnly || w.Refused() {
		return nil
	}
	models, err := workload.Models(obj, owners)
	if err != nil {
		return err
	}
	w.Webhooks = map[string]func(store.Store, admit.Result) (admit.Result, error){}
	for _, model := range models {
		answer, err := cachedDryRun(r, w, model)
		if err != nil {
			return fmt.Errorf("the dry run of a pod of %s: %w", store.KindAndName(obj), err)
		} else if answer != nil {
			answer.applyTo(r, w, obj, model.Set)
		}
	}
	return nil
}

var (
	// refusesTheRequester matches the refusals that are about who asks, or about dry runs, and not about the pod.
	refusesTheRequester = regexp.MustCompile(`cannot create resource|does not support dry run|Unauthorized`)
	// missesAnObject may be about the pod's owner, and needsAnOwner about its lack of one.
	missesAnObject = regexp.MustCompile(`(?i)not found|does not exist`)
	needsAnOwner   = regexp.MustCompile(`(?i)owner|\b(bare|naked|standalone) pod`)
)

// applyTo puts the server's answer in place of what the cluster's records suggest.
func (d *dryRun) applyTo(r *sim.Run, w *sim.Workload, obj store.Object, set string) {
	f, records := &observed.Failure{Stage: observed.Create, About: obj, Condition: observed.DryRun, Message: d.refusal}, &w.Records
	switch {
	case d.refusal == "":
		if d.mutation != nil {
			w.Subject.AddMutations(*d.mutation)
		}
		if d.ungated {
			r.Warnings.Add(store.AdmissionNotRun, "A pod of %s could be sent as a dry run only without its owner, and came back with "+
				"scheduling gates. Whether its real pods get them was not checked.", store.KindAndName(obj))
		}
		if earlier := records.Refusal; earlier != nil && earlier.Condition != observed.DryRun &&
			observed.WebhookOf(r.Objects(), earlier.Message) != nil {
			records.Refusal = nil // the webhook has just let it in
		}
		w.Webhooks[set] = d.patched
		delete(records.Injections, set)
	// The server has not seen the namespace, account or quota that comes with the manifests.
	case d.inconclusive || r.Session.Baseline().IsResolved(f, r.Objects(), r.Supplied, 1):
		r.Warnings.Add(store.AdmissionNotRun, "The dry run of a pod of %s shows nothing: %s", store.KindAndName(obj), prose.Quote("", d.refusal))
	default:
		records.Refusal, records.RefusalReproduced, w.Webhooks[set] = f, false, d.patched
	}
}

// cachedDryRun sends no pod twice. It returns nil if there is no answer.
func cachedDryRun(r *sim.Run, w *sim.Workload, model workload.Creation) (*dryRun, error) {
	answers := &r.Session.Shared().DryRuns
	latest := dryRunKey{Ref: w.Subject.Ref, set: model.Set}
	exact := latest
	if !r.Session.Mode().Trial {
		exact.sent = model.Pod.String()
	}
	if known, _ := answers.Load(exact); known != nil || exact == latest {
		answer, _ := known.(*dryRun)
		answers.Store(latest, answer)
		return answer, nil
	}
	answer, err := send(r, w.Mutated(model.Set, model.Pod).DeepCopy())
	if answer != nil && err == nil {
		answers.Store(exact, answer)
		answers.Store(latest, answer)
	}
	return answer, err
}

// send changes pod. It returns nil for a pod that podfit's own admission refuses.
func send(r *sim.Run, pod *v1.Pod) (*dryRun, error) {
	named := *pod
	named.Name = cmp.Or(pod.Name, apiserver.GenerateName(pod.GenerateName, 0))
	own, err := r.API().DryRun(&named)
	if err != nil || len(own.Refusals) > 0 {
		return nil, err
	}
	if r.Objects().GetByKey(pod) != nil {
		pod.GenerateName, pod.Name = pod.Name+"-", ""
	}
	// Setting this takes a right on the owner, which does not exist yet.
	for i := range pod.OwnerReferences {
		pod.OwnerReferences[i].BlockOwnerDeletion = nil
	}
	pod.ResourceVersion, pod.UID = "", ""
	admitted := own.Object.(*v1.Pod)
	returned, refused, err := create(r, pod.DeepCopy())
	switch {
	case returned != nil:
		return differenceOf(admitted, returned)
	case refused != nil && len(pod.OwnerReferences) > 0 && observed.WebhookOf(r.Objects(), refused.refusal) != nil && missesAnObject.MatchString(refused.refusal):
		return sendWithoutOwner(r, pod, admitted)
	}
	return refused, err
}

// sendWithoutOwner is for a webhook that may have looked up the owner, as Kueue's does. admitted is the pod as podfit admits it.
func sendWithoutOwner(r *sim.Run, pod, admitted *v1.Pod) (*dryRun, error) {
	pod.OwnerReferences = nil
	returned, refused, err := create(r, pod)
	if refused != nil {
		refused.inconclusive = refused.inconclusive || needsAnOwner.MatchString(refused.refusal)
	}
	if returned == nil {
		return refused, err
	}
	// A queue gates a pod that stands alone, where it would have suspended the owner.
	ungated := !slices.Equal(returned.Spec.SchedulingGates, admitted.Spec.SchedulingGates)
	returned.Spec.SchedulingGates = admitted.Spec.SchedulingGates
	answer, err := differenceOf(admitted, returned)
	if answer != nil {
		answer.ungated = ungated
	}
	return answer, err
}

// create returns one of the server's pod, its refusal and an error.
func create(r *sim.Run, pod *v1.Pod) (*v1.Pod, *dryRun, error) {
	returned, err := r.Session.Shared().DryRun(r.Ctx, pod)
	var status apierrors.APIStatus
	switch {
	case errors.As(err, &status):
		text, code := cmp.Or(status.Status().Message, err.Error()), status.Status().Code
		// A webhook that is down gives a 500 too, and would give it to the controller.
		busy := (code >= http.StatusInternalServerError || slices.Contains(tryAgain, code)) && observed.WebhookOf(r.Objects(), text) == nil
		return nil, &dryRun{refusal: text, inconclusive: busy || refusesTheRequester.MatchString(text)}, nil
	case errors.Is(err, context.DeadlineExceeded) && r.Ctx.Err() == nil:
		return nil, &dryRun{refusal: "the server did not answer within the timeout", inconclusive: true}, nil
	case err != nil:
		return nil, nil, err
	}
	return returned, nil, nil
}

var tryAgain = []int32{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}

// differenceOf looks only at what bears on scheduling, and so not at the token volume with its random name.
func differenceOf(own, returned *v1.Pod) (*dryRun, error) {
	var texts [2][]byte
	for i, pod := range []*v1.Pod{own, returned} {
		slimmed := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: *pod.Spec.DeepCopy()}
		slim.PodSpec(&slimmed.Spec)
		var err error
		if texts[i], err = json.Marshal(slimmed); err != nil {
			return nil, err
		}
	}
	patch, err := strategicpatch.CreateTwoWayMergePatch(texts[0], texts[1], own)
	if err != nil {
		return nil, err
	}
	mutation, err := admit.MutationBetween(predicates.DryRun, own, returned)
	return &dryRun{patch: patch, mutation: mutation}, err
}

// patched returns an admitted pod as the server would have left it, and checks the quotas again.
func (d *dryRun) patched(objects store.Store, result admit.Result) (admit.Result, error) {
	if d.patch == nil {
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
