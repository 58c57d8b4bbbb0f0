package storage

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// This file is about a claim, a volume or a StorageClass that does not exist.

func (p claimProblem) missing() (diagnose.Diagnosis, func() fix.Choice) {
	name, meant := p.Claim, p.intendedClaim()
	hint, facts := "", []string{name}
	if meant != "" {
		hint, facts = fmt.Sprintf("; %s does, and was probably meant", meant), []string{name, meant}
	} else if other := remedy.FindInAnyNamespace(p.PodContext, "PersistentVolumeClaim", name); other != nil {
		hint, facts = " (there is one in namespace "+other.GetNamespace()+")", []string{name, store.Name(other)}
	}
	// Without a hint, this is the same cause as the one that package scheduler finds for an undecided pod.
	d := diagnose.Found("ClaimMissing", diagnose.RankMistake, "It mounts claim %s, which does not exist%s.", name, hint).
		Keyed("claim-missing", facts...)
	return d.WithBrief("claim %s does not exist", name), func() fix.Choice {
		claim := &v1.PersistentVolumeClaim{ObjectMeta: p.ObjectMeta(name)}
		claim.Spec.AccessModes = []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce}
		claim.Spec.Resources.Requests = v1.ResourceList{v1.ResourceStorage: resource.MustParse("1Gi")}
		options := fix.Choice{fix.ToCluster("create-claim", fix.CostCluster, name).Saying("create claim %s", name).
			Warning("The new claim is empty. Its size, 1Gi, is a guess: ask for what the pod needs.").Doing(fix.Creating(claim))}
		if meant != "" && !nearmiss.Slip(name, meant) { // package typo corrects the others
			step := fix.ToWorkload("correct-claim", fix.CostTypo, name, meant).Saying("mount claim %s instead of %s", meant, name)
			options = append(options, p.mountInstead(step, meant))
		}
		return options
	}
}

// intendedClaim returns the claim that the user probably meant in place of a missing one, or "".
// That is one with a similar name, or else the only one whose name begins with the same word.
func (p claimProblem) intendedClaim() string {
	names := MountableClaims(p.PodContext)
	if similar := nearmiss.Closest(p.Claim, names); similar != "" {
		return similar
	}
	prefix, _, _ := strings.Cut(p.Claim, "-")
	related := xslices.Filter(names, func(claim string) bool {
		return strings.HasPrefix(claim, prefix) && !slices.ContainsFunc(volumes.Claims(p.Objects, p.Pod), func(own *v1.PersistentVolumeClaim) bool { return own.Name == claim })
	})
	if len(related) != 1 {
		return ""
	}
	return related[0]
}

// MountableClaims names the claims of the subject's namespace that hold no other workload's data. A claim that pods may share counts too.
func MountableClaims(s *diagnose.PodContext) []string {
	names := sets.New(remedy.NamesOf(s, "PersistentVolumeClaim")...)
	owners := workload.OwnersIn(s.Objects, s.Subject.Namespace)
	for pod := range store.In[*v1.Pod](s.Objects, s.Subject.Namespace) {
		for _, claim := range volumes.Claims(s.Objects, pod) {
			top, _ := owners.Top(pod)
			isOwn := top.Kind == s.Subject.Kind && top.Name == s.Subject.Name
			if !isOwn && !slices.Contains(claim.Spec.AccessModes, v1.ReadWriteMany) && !slices.Contains(claim.Spec.AccessModes, v1.ReadOnlyMany) {
				names.Delete(claim.Name)
			}
		}
	}
	return sets.List(names)
}

// restoreVolume proposes fixes for a claim whose volumeName names no volume.
func (p claimProblem) restoreVolume() (options fix.Choice) {
	if p.knowsSize() {
		options = fix.Choice{p.createVolume(nil)}
	}
	if p.template != "" {
		options = append(options, p.deleteClaim("so that the "+p.Subject.Kind+" makes a new one"))
	}
	return options
}

func (p claimProblem) classMissing() diagnose.Diagnosis {
	classes, hint := remedy.NamesOf(p.PodContext, "StorageClass"), ""
	if meant := nearmiss.Closest(p.Class, classes); meant != "" {
		hint = fmt.Sprintf("; %s was probably meant", meant)
	} else if len(classes) > 0 {
		hint = "; the cluster has the " + prose.Pick(len(classes), "class ", "classes ") + prose.Few(classes)
	}
	return diagnose.Found("StorageClassMissing", diagnose.RankMistake, "Claim %s asks for StorageClass %s, which does not exist%s.",
		p.Claim, p.Class, hint).SharedAs("Their claims ask for StorageClass %s, which does not exist%s.", p.Class, hint).
		Keyed("storage-class-missing", p.Class).WithBrief("StorageClass %s does not exist", p.Class)
}
