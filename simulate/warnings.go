package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/snapshot"
)

// The codes of an outcome's warnings, besides those of package snapshot.
const (
	WarningNoNodes            = "NoNodes"               // the snapshot has none
	WarningNoPods             = "NoPods"                // the snapshot has none
	WarningPartialNamespaces  = store.PartialNamespaces // it seems to have been taken without -A
	WarningPodsMissing        = "PodsMissing"           // a status counts pods that it lacks
	WarningPodsOnMissingNodes = "PodsOnMissingNodes"    // pods are on nodes that it lacks
	WarningUnchecked          = "Unchecked"             // a reference passed because it has nothing of that kind
	WarningKindMissing        = "KindMissing"           // a stuck pod refers to a kind of which it has none
	WarningAdmissionNotRun    = "AdmissionNotRun"       // a webhook matches, or a policy that it holds too little of
	WarningAdmissionGuessed   = "AdmissionGuessed"      // the answer depends on an optional plugin or on who is asking
	WarningExtendersNotCalled = "ExtendersNotCalled"    // the scheduler configuration has extenders
	WarningPluginsNotRun      = "PluginsNotRun"         // it enables plugins that nobody registered
	WarningVersionOutOfRange  = "VersionOutOfRange"     // podfit does not know the release's wording
	WarningImmutableField     = "ImmutableField"        // a manifest changes a field that may not change
	WarningDrainBlocked       = "DrainBlocked"          // a disruption budget would hold up a drain
	WarningUnexplained        = "Unexplained"           // a subject would run and does not, with no word of why
	WarningUnknownChange      = "UnknownChange"         // the snapshot does not show what applying a manifest changes
	WarningNotModelled        = "NotModelled"           // the answer involves something that podfit does not simulate
	WarningNotChecked         = "NotChecked"            // a manifest runs pods that podfit cannot build
	WarningMayRecur           = "MayRecur"              // a manifest overtakes a recorded failure that podfit cannot simulate
)

type warningList []store.Warning

// remote are the codes that bear least on an answer, the least last. All others come before them.
var remote = []string{
	WarningAdmissionNotRun, store.UnknownField, store.DuplicateObject, store.DuplicateKey, WarningVersionOutOfRange, store.CaptureNotServed,
}

// public orders the warnings by how much they bear on the answer. A gap that podfit has seen to
// matter, which has a command, comes first.
func (l warningList) public() []snapshot.Warning {
	warnings := make([]snapshot.Warning, len(l))
	for i, warning := range l {
		warnings[i] = snapshot.Warning(warning)
	}
	distance := func(w snapshot.Warning) int {
		if w.Command != "" {
			return -2
		}
		return slices.Index(remote, w.Code)
	}
	slices.SortStableFunc(warnings, func(a, b snapshot.Warning) int { return cmp.Compare(distance(a), distance(b)) })
	return warnings
}

func (l *warningList) add(code, format string, args ...any) {
	l.put(store.Warning{Code: code, Message: fmt.Sprintf(format, args...)})
}

// addGap adds a warning that a whole snapshot would not get.
func (l *warningList) addGap(code, format string, args ...any) {
	l.put(store.Warning{Code: code, Message: fmt.Sprintf(format, args...), Command: saveCommand()})
}

var saveCommand = sync.OnceValue(func() string { return store.SaveCommand(false) })

func (l *warningList) put(warning store.Warning) {
	if !slices.Contains(*l, warning) {
		*l = append(*l, warning)
	}
}

func (l *warningList) addPodless(workloads []string) {
	l.addGap(WarningPodsMissing, "The status of %s counts pods that the snapshot lacks, so nodes may look emptier than they are.",
		prose.Few(workloads))
}

// warnOfTheUnexplained is for dumped subjects that would run and do not, with no word of why.
func (s *Simulator) warnOfTheUnexplained(warnings *warningList, subjects []Subject) {
	if len(s.contents().WhatIf()) > 0 {
		return
	}
	var waiting []string
	for _, subject := range subjects {
		obj, known := subject.Object.(store.Object)
		waits := slices.ContainsFunc(subject.Pods, func(r PodResult) bool {
			return r.Verdict != Bound && (known && store.Stored(obj) && !apiserver.Simulated(obj) || !apiserver.Simulated(r.Pod))
		})
		if subject.OK && waits && subject.Updating+len(subject.NewNodes) == 0 {
			waiting = append(waiting, fmt.Sprintf("%s %s/%s", subject.Kind, subject.Namespace, subject.Name))
		}
	}
	lead := fmt.Sprintf("%s %s not running all pods, although podfit finds nothing in the way.",
		prose.Few(waiting), prose.Pick(len(waiting), "is", "are"))
	switch {
	case len(waiting) == 0:
	case s.lacks(store.KindFor[*v1.Event]()):
		warnings.addGap(WarningUnexplained, "%s The snapshot holds no Events, which might say why.", lead)
	default:
		warnings.add(WarningUnexplained, "%s The snapshot may have been taken too soon.", lead)
	}
}

func (s *Simulator) warningsFor(subjects []Subject, assumed []predicates.MissingObject) warningList {
	warnings := append(warningList{}, s.session().Gaps()...)
	if s.sight().described {
		return warnings // one of them owns up to all that was not described
	}
	for _, kind := range []string{"Namespace", "ServiceAccount", "PriorityClass"} {
		names := sets.New[string]()
		for _, object := range assumed {
			if object.Kind == kind {
				names.Insert(object.Name)
			}
		}
		if names.Len() > 0 && !s.hides(store.KindNamed(kind)) {
			warnings.addGap(WarningUnchecked, "The snapshot holds no %s, so the reference to %s went unchecked.",
				kind, prose.Few(sets.List(names)))
		}
	}
	if i := slices.IndexFunc(subjects, func(subject Subject) bool {
		return len(subject.NewNodes) > 0 || slices.ContainsFunc(subject.Pods, func(r PodResult) bool { return r.Verdict == Unschedulable })
	}); i >= 0 {
		s.warnOfAutoscalers(&warnings, (*store.Contents)(subjects[i].After).Objects())
	}
	for _, subject := range subjects {
		objects := (*store.Contents)(subject.After).Objects()
		for i, result := range subject.Pods {
			if result.Placed() || i > 0 && !subject.Pods[i-1].Placed() {
				continue
			}
			for _, name := range kindsNeeded(objects, result.Pod) {
				if kind := store.KindNamed(name); s.lacks(kind) && !s.hides(kind) && objects.Len(kind) == 0 && !refused(subject, name) {
					warnings.put(store.Warning{
						Code: WarningKindMissing, Command: store.SaveCommand(kind.Group == resourcev1.GroupName),
						Message: "The snapshot holds no " + name + " at all, which may be the cause rather than the cluster.",
					})
				}
			}
		}
		for _, name := range s.shared().Config.SecondProfiles {
			if slices.ContainsFunc(subject.Pods, func(r PodResult) bool { return r.Pod.Spec.SchedulerName == name }) {
				warnings.add(WarningNotModelled, "%s is taken to be a second profile of kube-scheduler, and its pods were judged "+
					"by the default filters. It may choose another of the nodes that fit.", name)
			}
		}
	}
	return warnings
}

func refused(subject Subject, kind string) bool {
	return slices.ContainsFunc(slices.Concat(subject.Refusals, subject.ClaimRefusals), func(r Refusal) bool { return r.Kind == kind })
}

// kindsNeeded lists the kinds that a pod refers to, directly or through its claims.
func kindsNeeded(objects store.Store, pod *v1.Pod) []string {
	var kinds []string
	need := func(needed bool, kind ...string) {
		if needed {
			kinds = append(kinds, kind...)
		}
	}
	need(pod.Spec.RuntimeClassName != nil && objects.GetByKey(pod) == nil, "RuntimeClass")
	need(slices.ContainsFunc(pod.Spec.Volumes, func(v v1.Volume) bool { return v.PersistentVolumeClaim != nil }), "PersistentVolumeClaim")
	for _, claim := range volumes.Claims(objects, pod) {
		need(claim.Spec.VolumeName != "" || volumes.Provisioner(volumes.Class(objects, claim)) == "", "PersistentVolume")
		need(!volumes.Bound(claim), "StorageClass")
	}
	for _, ref := range pod.Spec.ResourceClaims {
		need(ref.ResourceClaimTemplateName != nil && len(pod.Status.ResourceClaimStatuses) == 0, "ResourceClaimTemplate")
		need(ref.ResourceClaimName != nil || len(pod.Status.ResourceClaimStatuses) > 0, "ResourceClaim")
		need(true, "DeviceClass", "ResourceSlice")
	}
	return kinds
}

// warnOfStorageCapacity is for a pod that is being placed. Its driver's report of free room is never updated.
func (r *run) warnOfStorageCapacity(pod *v1.Pod) {
	for _, claim := range volumes.Claims(r.objects(), pod) {
		name := volumes.Provisioner(volumes.Class(r.objects(), claim))
		driver := store.Get[*storagev1.CSIDriver](r.objects(), "", name)
		if driver == nil || !ptr.Deref(driver.Spec.StorageCapacity, false) || !volumes.Delayed(r.objects(), claim) {
			continue
		}
		if r.provisioned[name]++; r.provisioned[name] > 1 {
			r.warnings.add(WarningNotModelled, "Each new volume of %s was held against its free capacity alone, and not all together.",
				name)
		}
	}
}

// warnOfManifest is for what podfit takes on trust.
func (r *run) warnOfManifest(obj store.Object) {
	var requests []resourcev1.DeviceRequest
	switch obj := obj.(type) {
	case *resourcev1.ResourceClaim:
		requests = obj.Spec.Devices.Requests
	case *resourcev1.ResourceClaimTemplate:
		requests = obj.Spec.Spec.Devices.Requests
	}
	if slices.ContainsFunc(requests, func(request resourcev1.DeviceRequest) bool {
		return request.Exactly != nil && ptr.Deref(request.Exactly.AdminAccess, false)
	}) {
		r.warnings.add(WarningNotModelled, "%s asks for admin access, and whether its namespace allows that was not checked.",
			store.Describe(obj))
	}
}

// warnOfOrder names the first manifest that the API server needs a later one for. A controller would try again.
func (r *run) warnOfOrder(manifests []manifest) {
	needed := map[Ref]store.Object{}
	for _, m := range manifests {
		obj := m.object
		if early := needed[Ref{store.KindOf(obj).Kind, obj.GetNamespace(), obj.GetName()}]; early != nil && r.objects().GetByKey(obj) == nil {
			r.warnings.add(WarningNotModelled, "%s comes before the %s that it needs. kubectl keeps that order, and fails the first time.",
				store.Describe(early), store.Describe(obj))
			return
		}
		// Only a real cluster's snapshot shows that a namespace is new.
		if store.Has[*v1.Namespace](r.objects()) {
			needed[Ref{Kind: "Namespace", Name: obj.GetNamespace()}] = obj
		}
		if pod, isPod := obj.(*v1.Pod); isPod {
			needed[Ref{"ServiceAccount", pod.Namespace, pod.Spec.ServiceAccountName}] = obj
			needed[Ref{Kind: "PriorityClass", Name: pod.Spec.PriorityClassName}] = obj
			needed[Ref{Kind: "RuntimeClass", Name: ptr.Deref(pod.Spec.RuntimeClassName, "")}] = obj
		}
	}
}
