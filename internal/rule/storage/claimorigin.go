package storage

import (
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// claimOrigin says where a claim of the stuck pod is defined, so that a fix can change it there.
type claimOrigin struct {
	*diagnose.PodContext
	claimName string
	// live is nil if the claim does not exist.
	live *v1.PersistentVolumeClaim
	// template names the volumeClaimTemplate that the claim comes from, and ephemeral the pod's ephemeral volume.
	// Both are "" for a claim that the user created.
	template, ephemeral string
}

func originOf(s *diagnose.PodContext, claim string) claimOrigin {
	o := claimOrigin{PodContext: s, claimName: claim, live: s.ClaimNamed(claim)}
	if template, generated := strings.CutSuffix(claim, "-"+s.Pod.Name); generated && s.Set.Claims != nil {
		o.template = template
	}
	for _, source := range s.TemplateSpec().Volumes {
		if source.Ephemeral != nil && s.Pod.Name+"-"+source.Name == claim {
			o.ephemeral = source.Name
		}
	}
	return o
}

// knowsSize reports whether the input shows the size and the access modes that the claim asks for.
func (o claimOrigin) knowsSize() bool {
	return o.live == nil || coverage.ObjectShows(o.live, coverage.ClaimSize)
}

// id identifies the origin. It stays the same when the pod's name changes.
func (o claimOrigin) id() string {
	if o.template != "" || o.ephemeral != "" {
		return o.template + "/" + o.ephemeral
	}
	return o.claimName
}

// describe names the origin for a sentence.
func (o claimOrigin) describe() string {
	if o.template != "" {
		return "the claim template " + o.template
	} else if o.ephemeral != "" && o.Subject.Kind != "Pod" {
		return "the ephemeral volume " + o.ephemeral
	}
	return "claim " + o.claimName
}

// wasSupplied reports whether the snapshot has the claim. If not, the simulation created it.
func (o claimOrigin) wasSupplied() bool {
	return store.Get[*v1.PersistentVolumeClaim](o.Supplied, o.Subject.Namespace, o.claimName) != nil
}

// specIn returns the spec of the claim's template within a pod set, or nil.
func (o claimOrigin) specIn(set workload.PodSet) *v1.PersistentVolumeClaimSpec {
	for i, template := range ptr.Deref(set.Claims, nil) {
		if template.Name == o.template {
			return &(*set.Claims)[i].Spec
		}
	}
	for _, source := range set.Spec.Volumes {
		if source.Name == o.ephemeral && source.Ephemeral != nil {
			return &source.Ephemeral.VolumeClaimTemplate.Spec
		}
	}
	return nil
}
