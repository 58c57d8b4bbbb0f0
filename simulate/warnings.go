package simulate

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/snapshot"
)

// The codes of an outcome's warnings, besides those of package snapshot.
const (
	WarningNoNodes            = "NoNodes"            // the snapshot has none
	WarningNoPods             = "NoPods"             // the snapshot has none
	WarningPartialNamespaces  = "PartialNamespaces"  // it seems to have been taken without -A
	WarningPodsMissing        = "PodsMissing"        // a status counts pods that it lacks
	WarningPodsOnMissingNodes = "PodsOnMissingNodes" // pods are on nodes that it lacks
	WarningUnchecked          = "Unchecked"          // a reference passed because it has nothing of that kind
	WarningKindMissing        = "KindMissing"        // a stuck pod refers to a kind of which it has none
	WarningAdmissionNotRun    = "AdmissionNotRun"    // it has webhooks or admission policies
	WarningExtendersNotCalled = "ExtendersNotCalled" // the scheduler configuration has extenders
	WarningPluginsNotRun      = "PluginsNotRun"      // it enables plugins that nobody registered
	WarningVersionOutOfRange  = "VersionOutOfRange"  // podfit does not know the release's wording
	WarningImmutableField     = "ImmutableField"     // a manifest changes a field that may not change
	WarningDrainBlocked       = "DrainBlocked"       // a disruption budget would hold up a drain
)

type warningList []store.Warning

func (l warningList) public() []snapshot.Warning {
	warnings := make([]snapshot.Warning, len(l))
	for i, warning := range l {
		warnings[i] = snapshot.Warning(warning)
	}
	return warnings
}

func (l *warningList) add(code, format string, args ...any) {
	if warning := (store.Warning{Code: code, Message: fmt.Sprintf(format, args...)}); !slices.Contains(*l, warning) {
		*l = append(*l, warning)
	}
}

func completion(kind *store.Kind) string {
	if kind.Namespaced {
		return "kubectl get " + kind.Resource + " -A -o yaml"
	}
	return "kubectl get " + kind.Resource + " -o yaml"
}

// lacks reports whether having no object of a kind may be a gap in the snapshot.
func (s *Simulator) lacks(kind *store.Kind) bool {
	return s.supplied().Len(kind) == 0 && !s.contents().Facts().Listed[kind]
}

func (s *Simulator) unchecked() admit.Unchecked { return admit.UncheckedIn(s.supplied()) }

// gaps finds the warnings that hold whatever is asked.
func (s *Simulator) gaps() warningList {
	warnings := warningList(slices.Concat(s.contents().Facts().Warnings, s.shared().Warnings))
	objects := s.supplied()
	nodes, pods := store.KindFor[*v1.Node](), store.KindFor[*v1.Pod]()
	dumped := false
	for node := range objects.Objects(nodes, "") {
		dumped = store.Stored(node) && !apiserver.Simulated(node)
		break
	}
	switch {
	case s.lacks(nodes):
		warnings.add(WarningNoNodes, "The snapshot holds no nodes. If the cluster has some, add: %s", completion(nodes))
	case dumped && s.lacks(pods) && !store.Has[*v1.ServiceAccount](objects):
		warnings.add(WarningNoPods, "The snapshot holds no pods, so every node looks empty. Add: %s", completion(pods))
	case dumped && !s.contents().Facts().Listed[pods] && s.seemsPartial():
		warnings.add(WarningPartialNamespaces, "The snapshot seems to cover only some namespaces, so nodes may look emptier than they are. Add: %s", completion(pods))
	}

	absent, stranded := sets.New[string](), 0
	for _, pod := range s.state().Homeless() {
		if pod.Spec.NodeName != "" {
			absent.Insert(pod.Spec.NodeName)
			stranded++
		}
	}
	if stranded > 0 {
		warnings.add(WarningPodsOnMissingNodes, "%s %s on nodes that the snapshot lacks (%s), and %s for no rule. Add: %s", prose.Count(stranded, "pod"),
			prose.Pick(stranded, "is", "are"), prose.Few(sets.List(absent)), prose.Pick(stranded, "counts", "count"), completion(nodes))
	}
	return warnings
}

// seemsPartial looks for the two marks of a dump taken without -A: nothing in kube-system, or
// pods in no namespace but the two that "kubectl cluster-info dump" takes by default.
func (s *Simulator) seemsPartial() bool {
	objects := s.supplied()
	inSystem := slices.ContainsFunc([]string{"Pod", "ServiceAccount"}, func(kind string) bool {
		for range objects.Objects(store.KindNamed(kind), metav1.NamespaceSystem) {
			return true
		}
		return false
	})
	if !inSystem || store.Has[*v1.Namespace](objects) {
		return !inSystem
	}
	for pod := range store.All[*v1.Pod](objects) {
		if pod.Namespace != metav1.NamespaceSystem && pod.Namespace != metav1.NamespaceDefault {
			return false
		}
	}
	return true
}

func (l *warningList) addPodless(workloads []string) {
	l.add(WarningPodsMissing,
		"The status of %s counts pods that the snapshot lacks, so nodes may look emptier than they are. Add: %s",
		prose.Few(workloads), completion(store.KindFor[*v1.Pod]()))
}

func (s *Simulator) warningsFor(subjects []Subject, assumed []predicates.MissingObject) warningList {
	warnings := append(warningList{}, s.session().Gaps()...)
	for _, kind := range []string{"Namespace", "ServiceAccount", "PriorityClass"} {
		names := sets.New[string]()
		for _, object := range assumed {
			if object.Kind == kind {
				names.Insert(object.Name)
			}
		}
		if names.Len() > 0 {
			warnings.add(WarningUnchecked, "The snapshot holds no %s, so the reference to %s went unchecked. Add: %s", kind, prose.Few(sets.List(names)), completion(store.KindNamed(kind)))
		}
	}
	for _, subject := range subjects {
		objects := (*store.Contents)(subject.After).Objects()
		for i, result := range subject.Pods {
			if result.Placed() || i > 0 && !subject.Pods[i-1].Placed() {
				continue
			}
			for _, name := range kindsNeeded(objects, result.Pod) {
				if kind := store.KindNamed(name); s.lacks(kind) && objects.Len(kind) == 0 && !refused(subject, name) {
					warnings.add(WarningKindMissing, "The snapshot holds no %s at all, which may be the cause rather than the cluster. Add: %s", name, completion(kind))
				}
			}
		}
		if createsPods(s.supplied(), subject) {
			s.warnOfWebhooks(&warnings, objects)
		}
	}
	return warnings
}

func refused(subject Subject, kind string) bool {
	return slices.ContainsFunc(slices.Concat(subject.Refusals, subject.ClaimRefusals), func(r Refusal) bool { return r.Kind == kind })
}

func createsPods(supplied store.Store, subject Subject) bool {
	return slices.ContainsFunc(subject.Pods, func(r PodResult) bool { return supplied.Twin(r.Pod) == nil })
}

func (s *Simulator) warnOfWebhooks(warnings *warningList, objects store.Store) {
	var names []string
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "MutatingAdmissionPolicy", "ValidatingAdmissionPolicy"} {
		for obj := range objects.Objects(store.KindNamed(kind), "") {
			names = append(names, obj.GetName())
		}
	}
	if len(names) > 0 {
		warnings.add(WarningAdmissionNotRun, "The cluster's admission webhooks and policies (%s) are not run. They may change or refuse new pods.", prose.Few(names))
	}
}

// kindsNeeded lists the kinds that a pod refers to, directly or through its claims.
func kindsNeeded(objects store.Store, pod *v1.Pod) []string {
	var kinds []string
	need := func(needed bool, kind ...string) {
		if needed {
			kinds = append(kinds, kind...)
		}
	}
	need(pod.Spec.RuntimeClassName != nil && objects.Twin(pod) == nil, "RuntimeClass")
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
