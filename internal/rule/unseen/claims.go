package unseen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// This file says what can be told of a pod's claims without any node.

func (p pod) claimMissing(r message.Reason) diagnose.Diagnosis { return p.missingClaim(r.Name) }

func (p pod) missingClaim(name string) diagnose.Diagnosis {
	hint, step := "", "create claim "+name+" in the pod's namespace, or correct that name in the pod"
	if similar := remedy.SimilarName(p.PodContext, "PersistentVolumeClaim", name); similar != "" {
		hint, step = " Claim "+similar+" has a similar name.", "mount claim "+similar+" if that was meant, or else create claim "+name
	}
	return found("ClaimMissing", "It mounts claim %s, which does not exist.%s", name, hint).Keyed("claim-missing", name).Advise("%s", step)
}

func (p pod) claimNames() (names []string) {
	for i := range p.Pod.Spec.Volumes {
		if name := volumes.ClaimName(p.Pod, &p.Pod.Spec.Volumes[i]); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// claimUnbound is for a pod none of whose unbound claims the input shows.
func (p pod) claimUnbound(message.Reason) diagnose.Diagnosis {
	names, what, command := p.claimNames(), "A claim that it mounts", "kubectl describe pvc"
	if len(names) == 1 {
		what = "Its claim " + names[0]
		command = remedy.Kubectl("describe pvc", &v1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{
			Namespace: p.Pod.Namespace, Name: names[0], Annotations: p.Pod.Annotations,
		}})
	}
	return found("ClaimUnbound", "%s has no volume. %s", what, usualClaimFaults).Advise("%s", remedy.WithCommand(forUnboundClaim, command))
}

const (
	usualClaimFaults = "Usually its StorageClass is missing or there is no default one, the provisioner fails, or no PersistentVolume matches it."
	forUnboundClaim  = "give the claim a StorageClass whose provisioner runs, or create a PersistentVolume that matches it; its Events say which is needed"
)

// claims explains each claim of the pod that the input shows to be missing, or to have no volume.
func (p pod) claims() (all []diagnose.Diagnosis) {
	const most = 3
	blamed := p.record == nil || p.has(message.ClaimMissing) ||
		slices.ContainsFunc(p.Reasons, func(r message.Reason) bool { return r.Rule == predicates.VolumeBinding })
	for _, name := range p.claimNames() {
		failure := p.RecordOf(simulate.StageProvision, "PersistentVolumeClaim", name)
		switch live := store.Get[*v1.PersistentVolumeClaim](p.Supplied, p.Pod.Namespace, name); {
		case len(all) == most:
		case live == nil && p.ClaimNamed(name) == nil && p.Coverage().Lists(store.KindFor[*v1.PersistentVolumeClaim](), p.Pod.Namespace) == store.Yes:
			all = append(all, p.missingClaim(name))
		case live != nil && !volumes.Bound(live) && (blamed || failure != nil):
			c := claim{p, live, cmp.Or(failure, p.RecordFrom(p.Observed().WaitOfClaim(live)))}
			if d := c.diagnose(); d.Code != "" {
				d.Rank = diagnose.RankHold
				all = append(all, d.Keyed("claim-without-volume", d.Summary).Cite(c.said))
			}
		}
	}
	return all
}

// claim is one that has no volume.
type claim struct {
	pod
	live *v1.PersistentVolumeClaim
	// said is the latest that the cluster has said of it, or nil.
	said *simulate.Record
}

// diagnose returns no finding for a claim that only waits for a pod which has other faults.
func (c claim) diagnose() diagnose.Diagnosis {
	cause, class := diagnose.CauseOf(c.said), volumes.Class(c.Objects, c.live)
	names := message.Names{Class: volume.GetPersistentVolumeClaimClass(c.live), Provisioner: volumes.Provisioner(class)}
	if cause.Fault == message.NotFound && cause.Kind == "StorageClass" {
		names.Class = cause.Name
	}
	lead := "Its claim"
	if coverage.Named(c.live.Name) != "" {
		lead = "Claim " + c.live.Name
	}
	waitsForPod := cause.Fault == message.AwaitsPod || cause.Fault == "" && volumes.Delayed(c.Objects, c.live)
	provisioned := names.Provisioner != "" || cause.Fault == message.AwaitsProvisioner ||
		c.said != nil && c.said.Stage == simulate.StageProvision && cause.Fault != message.NotFound
	switch pv, differences := c.nearestVolume(); {
	case c.said == nil && c.laterVolume() != nil:
		return found("ClaimUnbound", "%s was Pending until volume %s was bound to it. Before that no volume suited it, or its class waited for a pod.",
			lead, c.laterVolume().Name).Advise("next time, create such a volume and the pod along with the claim; to see that it is Bound now: kubectl get pvc -A")
	case len(differences) > 0 && !provisioned && (cause.Fault != message.AwaitsPod || c.record != nil || class != nil):
		return c.mismatch(lead, pv, differences)
	case cause.Fault == message.NotFound && cause.Kind == "StorageClass",
		class == nil && names.Class != "" && pv == nil && c.said == nil && c.Coverage().Listed(store.KindFor[*storagev1.StorageClass]()):
		return c.classMissing(lead, names.Class)
	case waitsForPod && c.record != nil:
		return diagnose.Diagnosis{} // the scheduler's message says more
	case waitsForPod && class != nil && names.Provisioner == "" && pv == nil:
		return found("NoVolumeForNode", "%s has no volume. It waits for a pod that mounts it, and its class %s provisions none.", lead, class.Name).
			Advise("create a PersistentVolume of class %s with the claim's size and access modes, and then the pod", class.Name)
	case waitsForPod && cause.Fault == "":
		cause = message.ParseAs(message.Provisioning, "waiting for first consumer")
		fallthrough
	case cause.Fault != "":
		return found("ClaimUnbound", "%s has no volume: %s.", lead, cause.Meaning(names)).Advise("%s", cause.Step(names))
	case c.said != nil && c.said.Reason == "FailedBinding":
		return found("ClaimUnbound", "%s has no volume: no PersistentVolume suits it.", lead).
			Advise("create or correct a PersistentVolume so that it has the claim's class, access modes and size: kubectl get pv,pvc -A")
	case c.said != nil:
		return found("WaitingOnProvisioner", "%s has no volume, because its provisioner fails.", lead).
			Advise("search the provisioner's log for that error, which is not one that podfit knows")
	case names.Class == "" && coverage.ObjectShows(c.live, coverage.Class) && volumes.DefaultClass(c.Objects) == nil:
		return found("ClaimUnbound", "%s names no StorageClass, and has no volume.", lead).Advise("%s", c.withoutClass())
	case names.Provisioner != "" && len(differences) > 0:
		d := c.mismatch(lead, pv, differences)
		d.Summary += fmt.Sprintf(" Nor has %s, the provisioner of class %s, made one for it.", names.Provisioner, names.Class)
		return d
	case names.Provisioner != "":
		return found("WaitingOnProvisioner", "%s has no volume: %s, the provisioner of class %s, has not made one.", lead, names.Provisioner, names.Class).
			Advise("%s", remedy.WithCommand("check that "+names.Provisioner+" is installed and running; the claim's Events have its error",
				remedy.Kubectl("describe pvc", c.live)))
	case names.Class != "":
		lead += ", of StorageClass " + names.Class + ","
	}
	return found("ClaimUnbound", "%s has no volume. %s", lead, usualClaimFaults).
		Advise("%s", remedy.WithCommand(forUnboundClaim, cmp.Or(remedy.Kubectl("describe pvc", c.live), "kubectl describe pvc")))
}

func (c claim) withoutClass() string {
	if classes := remedy.NamesOf(c.PodContext, "StorageClass"); len(classes) > 0 {
		return "create the claim again with the storageClassName " + prose.AnyOf(classes) + ", or make that class the default"
	}
	return "install a provisioner and make its StorageClass the default, or create a PersistentVolume with the claim's size and access modes"
}

// laterVolume returns the volume that a text shows to have been bound to the claim since, or nil.
func (c claim) laterVolume() *v1.PersistentVolume {
	for pv := range store.All[*v1.PersistentVolume](c.Supplied) {
		if ref := pv.Spec.ClaimRef; ref != nil && pv.Status.Phase == v1.VolumeBound && ref.Name == c.live.Name && !c.shows(coverage.Specs) &&
			(ref.Namespace == c.live.Namespace || !coverage.ObjectShows(c.live, coverage.Namespace)) {
			return pv
		}
	}
	return nil
}

// nearestVolume returns the volume that differs least from the claim, in what the input shows of that.
// It returns nil if there is none, or if one has been bound to the claim since.
func (c claim) nearestVolume() (nearest *v1.PersistentVolume, fewest []predicates.Difference) {
	if c.laterVolume() != nil {
		return nil, nil
	}
	var wouldSuit *v1.PersistentVolume
	for pv := range store.All[*v1.PersistentVolume](c.Supplied) {
		differences := xslices.Filter(volumes.Differences(c.live, pv), func(d predicates.Difference) bool {
			if d.Field == "storageClassName" {
				return coverage.ObjectShows(c.live, coverage.Class)
			}
			return strings.HasPrefix(d.Field, "claimRef") || coverage.ObjectShows(c.live, coverage.ClaimSize)
		})
		taken := len(differences) > 0 && differences[0].Field == "claimRef"
		if taken && pv.Name != c.live.Spec.VolumeName && len(differences) == 1 && volumes.Provisioner(volumes.Class(c.Objects, c.live)) == "" {
			wouldSuit = pv
		} else if (!taken || pv.Name == c.live.Spec.VolumeName) && (nearest == nil || len(differences) < len(fewest)) {
			nearest, fewest = pv, differences
		}
	}
	// A volume that was provisioned for another claim says nothing of this one.
	if nearest == nil && wouldSuit != nil && !strings.HasPrefix(wouldSuit.Name, "pvc-") {
		return wouldSuit, volumes.Differences(c.live, wouldSuit)[:1]
	}
	return nearest, fewest
}

func (c claim) mismatch(lead string, pv *v1.PersistentVolume, differences []predicates.Difference) diagnose.Diagnosis {
	d := found("ClaimUnbound", "%s cannot bind: volume %s %s.", lead, pv.Name, prose.List(prose.Strings(differences)))
	if field := differences[0].Field; field == "claimRef" {
		return d.Advise("give the claim a volume of its own, since each binds to only one")
	} else if strings.HasPrefix(field, "claimRef") {
		d.Code = "VolumeReleased"
		return d.Advise("if the claim may see the earlier one's data, remove the claimRef of volume %s; otherwise create another volume", pv.Name)
	}
	fields := xslices.Map(differences, func(d predicates.Difference) string { return d.Field })
	return d.Advise("make the claim and volume %s agree in %s; to change a claim, delete it and create it again", pv.Name, prose.List(fields))
}

func (c claim) classMissing(lead, class string) diagnose.Diagnosis {
	hint, step := "", "create StorageClass "+class+" and install its provisioner, or create the claim again with a class that exists"
	if classes := remedy.NamesOf(c.PodContext, "StorageClass"); slices.Contains(classes, class) {
		return found("StorageClassMissing", "%s asks for StorageClass %s, which did not exist when the cluster looked.", lead, class).
			Advise("check that StorageClass %s has been applied, under just that name: kubectl get storageclass", class)
	} else if len(classes) > 0 {
		hint, step = "; the cluster has the "+prose.Pick(len(classes), "class ", "classes ")+prose.Few(classes),
			"create the claim again with the storageClassName "+prose.AnyOf(classes)+", or create StorageClass "+class
	}
	return found("StorageClassMissing", "%s asks for StorageClass %s, which does not exist%s.", lead, class, hint).Advise("%s", step)
}
