package sim

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// This file holds a simulation against what the cluster has recorded. If podfit reproduces a failure in the baseline,
// the simulation decides whether it still stands, so a what-if or a fix can lift it. Any other failure stands until
// the object that it blames changes.

// Records is what the cluster has recorded about a workload, as far as that still applies in the run.
type Records struct {
	observed.History
	// RefusalReproduced is set if podfit's own admission gives History.Refusal in the baseline.
	RefusalReproduced bool
	// Injections has, by pod set, what its existing pods have beyond their template.
	Injections map[string]*observed.Injection

	// about is the workload. It is nil for bare pods, and where no records were read.
	about store.Object
}

// refusals returns the recorded refusal that the workload's next pod would meet, and that admission would not give it.
func (r *Records) refusals() []Refusal {
	if r.Refusal == nil || r.RefusalReproduced {
		return nil
	}
	text := cmp.Or(r.Refusal.Message, r.Refusal.Reason)
	evidence := predicates.Evidence{Missing: observed.MissingObject(r.Refusal.About.GetNamespace(), text)}
	return []Refusal{{Code: predicates.Recorded, Kind: "Pod", Message: text, Evidence: evidence, Cause: errors.New(text)}}
}

// hidesTemplate reports whether the input shows too little of the workload for admission to judge its pods.
func (r *Records) hidesTemplate() bool {
	return r.about != nil && !coverage.ObjectShows(r.about, coverage.Requests)
}

// reconciler holds one workload against its records.
type reconciler struct {
	*Run
	w *Workload
}

func (r reconciler) baseline() *session.Baseline { return r.Session.Baseline() }

// load reads the records of a workload that is about to run.
func (r reconciler) load(obj store.Object) (err error) {
	if _, isPod := obj.(*v1.Pod); isPod || r.Session.Mode().IgnoreRecords {
		return nil
	}
	records := &r.w.Records
	if r.stillInjects() {
		if err := r.loadInjections(obj); err != nil {
			return err
		}
	}
	if sets := slices.Sorted(maps.Keys(records.Injections)); r.ReadOnly && len(sets) > 0 {
		r.w.Subject.Injected = records.Injections[sets[0]]
	}
	if records.History, err = r.baseline().OfWorkload(obj); err != nil {
		return err
	}
	records.about = obj
	r.warnOfLostPods(obj)
	refusal := records.Refusal
	if refusal == nil || records.hidesTemplate() {
		return nil
	}
	if records.RefusalReproduced, err = r.reproducesRefusal(obj, refusal); err != nil || records.RefusalReproduced {
		return err
	}
	missing := max(1, r.w.Controller.Desired-len(r.w.Controller.Current))
	if r.baseline().IsResolved(refusal, r.Objects(), r.Supplied, missing) || r.newTemplateOvertakes(refusal) {
		records.Refusal = nil
	}
	return nil
}

// LoadRecordsForReplacements reads the records that bear on the replacements for a workload's evicted pods. They would meet
// the same refusal as its other new pods, unless it is a quota's: each evicted pod frees its own share.
func (r *Run) LoadRecordsForReplacements(w *Workload, obj store.Object, fromTemplate bool) error {
	baseline := r.Session.Baseline()
	if fromTemplate && (reconciler{r, w}).stillInjects() {
		w.Records.Injections = baseline.Injections(obj)
	}
	history, err := baseline.OfWorkload(obj)
	if f := history.Refusal; f != nil && !baseline.IsResolved(f, r.Objects(), r.Supplied, 1) {
		if quota, _ := observed.QuotaOf(baseline.Objects(), obj.GetNamespace(), f.Message); quota == nil {
			w.Records.Refusal = f
		}
	}
	return err
}

// stillInjects reports whether new pods get the sidecars that existing ones got. They do not if a what-if has removed
// every mutating webhook and policy.
func (r reconciler) stillInjects() bool {
	mutates := func(objects store.Store) bool {
		return store.Has[*admissionv1.MutatingWebhookConfiguration](objects) || store.Has[*admissionv1.MutatingAdmissionPolicy](objects)
	}
	return mutates(r.Objects()) || !mutates(r.baseline().Objects())
}

// loadInjections keeps only what podfit's own admission does not add to the pods. The subject is told of the rest.
func (r reconciler) loadInjections(obj store.Object) error {
	injections := r.baseline().Injections(obj)
	if len(injections) == 0 {
		return nil
	}
	loaded, err := r.baseline().Session()
	if err != nil {
		return err
	}
	for _, set := range slices.Sorted(maps.Keys(injections)) {
		result, err := r.Worker.Admission.Create(r.Ctx, loaded.State().Objects(), r.Admission, injections[set].Sent, nil)
		if err != nil {
			return err
		}
		if injections[set] = injections[set].Beyond(&result.Object.(*v1.Pod).Spec); injections[set] == nil {
			delete(injections, set)
		}
		if r.ReadOnly {
			r.w.Subject.AddMutations(result.Mutations...)
		}
	}
	r.w.Records.Injections = injections
	return nil
}

// newTemplateOvertakes reports whether the workload's template has changed since a failure, and warns that the failure may recur.
func (r reconciler) newTemplateOvertakes(f *observed.Failure) bool {
	if r.w.Records.about == nil || !r.baseline().TemplateChanged(r.w.Records.about, f) {
		return false
	}
	r.warnOfRecurrence(f)
	return true
}

// warnOfLostPods is for a workload that counts lost pods as failures, and that would give up over those which a what-if has taken.
func (r reconciler) warnOfLostPods(obj store.Object) {
	evicted := workload.ControlsOf(obj).Evicted
	if evicted == nil || !r.Session.HasWhatIf() || r.Session.Mode().Trial {
		return
	}
	lost := xslices.Filter(r.baseline().PodsOf(obj), func(pod *v1.Pod) bool { return pod.Spec.NodeName != "" && r.Supplied.GetByKey(pod) == nil })
	if len(lost) > 0 && evicted(len(lost), true) != workload.Replaces {
		r.Warnings.Add(store.NotModelled, "%s would count the pods that it loses as failures, and may give up instead of replacing them.", store.KindAndName(obj))
	}
}

func (r reconciler) warnOfRecurrence(f *observed.Failure) {
	r.Warnings.Add(store.MayRecur, "The cluster records a failure of %s that podfit does not simulate, "+
		"so it cannot tell whether the new template answers it: %s", store.KindAndName(r.w.Records.about), prose.Quote(f.Reason, f.Message))
}

// addRecords gives a concluded subject the failures that still stand.
func (r reconciler) addRecords(subject *Subject) error {
	if r.Session.Mode().IgnoreRecords {
		return nil
	}
	records := &r.w.Records
	if len(subject.Refusals) > 0 || subject.Displaced || subject.Desired == 0 {
		r.add(subject, records.Refusal, records.RefusalReproduced)
	}
	for _, p := range r.w.Pods {
		if err := r.addOfPod(subject, p); err != nil {
			return err
		}
	}
	for i := range subject.Pods {
		r.addOfClaims(subject, subject.Pods[i].Pod)
	}
	if f := records.Rejection; f != nil {
		node := r.baseline().Objects().Get(store.KindFor[*v1.Node](), "", f.About.(*v1.Pod).Spec.NodeName)
		if r.unchanged(f.About) && r.unchanged(node) && !r.newTemplateOvertakes(f) {
			r.add(subject, f, false)
		}
	}
	untouched, err := r.untouched(subject)
	r.addOfRollout(subject, untouched)
	r.addPending(subject, untouched)
	return err
}

// add gives the subject a failure, which may be nil, unless it has one that says the same.
func (r reconciler) add(subject *Subject, f *observed.Failure, reproduced bool) {
	if f == nil {
		return
	}
	known := slices.ContainsFunc(subject.Records, func(earlier Record) bool {
		return earlier.Stage == f.Stage && earlier.Reason == f.Reason && earlier.Message == f.Message && earlier.Reproduced == reproduced
	})
	if !known {
		subject.Records = append(subject.Records, Record{f, r.baseline().AgeOf(f), reproduced})
	}
	subject.OK = subject.OK && f.Stage == observed.ScaleUp
}

// unchanged reports whether no what-if or manifest has touched an object of the baseline, which may be nil.
func (r reconciler) unchanged(obj store.Object) bool {
	return obj == nil || r.Supplied.GetByKey(obj) == obj
}

func (r reconciler) addOfPod(subject *Subject, p *Pod) error {
	if !p.Existed {
		return nil
	}
	baseline := r.baseline()
	if p.Result == nil {
		if wait := r.kubeletWait(p); wait != nil && wait.Stuck {
			r.add(subject, cmp.Or(observed.Rejected(p.Object), baseline.StartFailure(p.Object)), wait.Claim != "")
			r.add(subject, observed.NotReady(store.Get[*v1.Node](r.Objects(), "", p.Object.Spec.NodeName)), false)
		}
		return nil
	}
	f := baseline.SchedulingFailure(p.Object)
	if !p.Result.Placed() {
		r.add(subject, f, f != nil && (p.Gang != nil || r.accountsFor(p.Result, f)))
		r.add(subject, baseline.ScaleUpFailure(p.Object), false)
		return nil
	}
	pending := baseline.PendingOf(p.Object)
	if f == nil && (pending == nil || !pending.Overdue) || baseline.NotYetTried(p.Object, r.State.Node(p.Result.Node).Node()) {
		return nil
	}
	if r.manifestAccountsFor(subject, p, f) {
		// The description hides why this pod is stuck, and the manifest's own pod stands for it.
		r.add(subject, f, true)
		subject.Pods = slices.DeleteFunc(subject.Pods, func(result PodResult) bool { return result.Name == p.Object.Name })
		return nil
	}
	reproduced, err := r.reproducesUnschedulable(p)
	if !reproduced {
		r.add(subject, f, false)
		subject.OK, subject.Pending = false, cmp.Or(subject.Pending, pending)
	}
	return err
}

// addOfClaims takes a provisioner's failure to stand while the claim asks it for the same class and size.
func (r reconciler) addOfClaims(subject *Subject, pod *v1.Pod) {
	for _, claim := range volumes.Claims(r.Objects(), pod) {
		f := r.baseline().ProvisioningFailure(claim.Namespace, claim.Name)
		if f == nil || store.Get[*v1.PersistentVolume](r.Supplied, "", claim.Spec.VolumeName) != nil {
			continue
		}
		was := f.About.(*v1.PersistentVolumeClaim)
		class := r.baseline().Objects().Get(store.KindFor[*storagev1.StorageClass](), "", ptr.Deref(was.Spec.StorageClassName, ""))
		sameClass := was.Spec.StorageClassName == nil || ptr.Equal(was.Spec.StorageClassName, claim.Spec.StorageClassName)
		if sameClass && r.unchanged(class) && was.Spec.Resources.Requests.Storage().Equal(*claim.Spec.Resources.Requests.Storage()) {
			r.add(subject, f, false)
		}
	}
}

// addOfRollout adds a stalled rollout. It counts as reproduced if something else already stops the subject.
func (r reconciler) addOfRollout(subject *Subject, untouched bool) {
	stall, unready := r.w.Records.Stall, r.w.Records.Unready
	if unready != nil {
		if p := r.Tracked(unready.About); p == nil || !p.Existed || p.Deleted {
			r.warnOfRecurrence(unready)
			return
		}
	}
	if stopped := !subject.OK; stopped || untouched || unready != nil {
		r.add(subject, stall, stopped && unready == nil)
	}
	r.add(subject, unready, false)
}
