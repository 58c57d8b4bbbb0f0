package ticket

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/input/read/describe"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// This file completes objects from the manifests that stand beside them.

// addStorageManifests takes the volumes and classes that somebody shows to have been applied.
func (t *ticket) addStorageManifests() {
	holders := map[string]string{}
	for _, d := range t.Descriptions {
		if claim, isClaim := d.Object.(*v1.PersistentVolumeClaim); isClaim && claim.Status.Phase == v1.ClaimBound {
			holders[claim.Spec.VolumeName] = cmp.Or(claim.Namespace, v1.NamespaceDefault) + "/" + claim.Name
		}
	}
	for _, m := range t.manifests {
		if kind := store.KindOf(m.Object); kind == pvs || kind == classes {
			obj := store.Copy(m.Object)
			known := t.byName[name{kind, m.GetName()}]
			if pv, isVolume := obj.(*v1.PersistentVolume); isVolume && known != nil {
				shown := known.Object.(*v1.PersistentVolume)
				pv.Spec.ClaimRef, pv.Status = shown.Spec.ClaimRef, shown.Status
			} else if isVolume && holders[pv.Name] != "" {
				describe.SetClaim(pv, v1.VolumeBound, holders[pv.Name])
			}
			if known == nil || known.LastLine == 0 && kind == pvs {
				t.add(&describe.Description{Object: obj, FirstLine: m.line, LastLine: m.line})
			}
		}
	}
}

// completeFromManifests gives the stuck pods, their workloads and the claims what their manifests show.
func (t *ticket) completeFromManifests() {
	written, lineOf := map[name]store.Object{}, map[store.Object]int{}
	var workloads, ofClaims []store.Object
	for _, m := range t.manifests {
		lineOf[m.Object] = m.line
		if written[name{store.KindOf(m.Object), m.GetName()}] = m.Object; workload.Is(m.Object) {
			written[name{nil, strings.TrimSuffix(m.GetName(), "-")}], workloads = m.Object, append(workloads, m.Object)
		} else if store.KindOf(m.Object) == claims {
			ofClaims = append(ofClaims, m.Object)
		}
	}
	stuckPods, used := t.stuck(pods), sets.New[store.Object]()
	for _, d := range t.Descriptions {
		own := d.Object.GetName()
		unnamed := coverage.Named(own) == ""
		switch obj := d.Object.(type) {
		case *v1.PersistentVolumeClaim:
			m := written[name{claims, own}]
			if unnamed && len(ofClaims) == 1 && t.byName[name{claims, ofClaims[0].GetName()}] == nil {
				m = ofClaims[0]
				obj.Name, t.byName[name{claims, m.GetName()}] = m.GetName(), d
			}
			if m != nil && isStuck(d) && !store.Stored(obj) {
				completeClaim(obj, &m.(*v1.PersistentVolumeClaim).Spec)
			}
		case *v1.Pod:
			m := ownerIn(written, own)
			if unnamed && len(workloads) == 1 {
				if m = workloads[0]; store.KindOf(m) == pods && len(stuckPods) == 1 && t.byName[name{pods, m.GetName()}] == nil {
					obj.Name, t.byName[name{pods, m.GetName()}] = m.GetName(), d
				}
			}
			if used.Insert(m); store.Stored(obj) || !isStuck(d) || m != nil && t.isMadeAgainAfter(d, lineOf[m]) {
				continue
			} else if m != nil {
				completePod(obj, workload.PodSets(m)[0])
				t.completeGeneratedClaims(d, workload.PodSets(m)[0])
			} else if len(stuckPods) == 1 && len(workloads) == 0 {
				t.fillInFromFragments(obj)
			}
		default:
			if m := ownerIn(written, own); m != nil && workload.Is(obj) && !store.Stored(obj) {
				used.Insert(m)
				workload.Edit(obj, "", func(set workload.PodSet) { completeSpec(set.Spec, workload.PodSets(m)[0].Spec) })
			}
		}
	}
	if unused := xslices.Filter(workloads, func(m store.Object) bool { return !used.Has(m) }); len(unused) > 0 {
		t.Warn(store.UnsupportedType, "no stuck pod is known to come from the YAML of %s, so that was left out; to check it, give it as a manifest",
			prose.Few(xslices.Map(unused, store.Object.GetName)))
	}
	for _, m := range ofClaims {
		mayMeanIt := func(d *describe.Description) bool { return waitsForClaim(d) || missesClaimLike(d, m.GetName()) }
		if t.byName[name{claims, m.GetName()}] == nil && len(t.manifests) < mostManifests && slices.ContainsFunc(stuckPods, mayMeanIt) {
			completeClaim(t.sketch(claims, "", m.GetName(), 0).Object.(*v1.PersistentVolumeClaim), &m.(*v1.PersistentVolumeClaim).Spec)
		}
	}
}

// isMadeAgainAfter reports whether a pod that now lacks a node has run since a line. A manifest at that line is then of the earlier pod.
func (t *ticket) isMadeAgainAfter(d *describe.Description, line int) bool {
	pod := d.Object.(*v1.Pod)
	_, rewound := coverage.LaterOf(pod)
	return t.movesOnAt[d] > line && pod.Spec.NodeName == "" && !rewound
}

// completeGeneratedClaims gives the claims for which a pod waits the spec of their templates.
func (t *ticket) completeGeneratedClaims(d *describe.Description, set workload.PodSet) {
	for _, template := range ptr.Deref(set.Claims, nil) {
		own := claimOf(d.Object.(*v1.Pod), template.Name)
		if known := t.byName[name{claims, own}]; known == nil && waitsForClaim(d) || known != nil && isStuck(known) && !store.Stored(known.Object) {
			completeClaim(t.sketch(claims, "", own, d.FirstLine).Object.(*v1.PersistentVolumeClaim), &template.Spec)
		}
	}
}

// mostManifests is how many a text may have for one of them to be taken as the claim that a pod waits for.
const mostManifests = 20

// ownerIn returns the workload whose name is the longest that another begins with, or nil.
func ownerIn(written map[name]store.Object, own string) store.Object {
	const longestName = 253
	for end := min(len(own), longestName); end > 0; end = strings.LastIndex(own[:end], "-") {
		if m := written[name{nil, own[:end]}]; m != nil {
			return m
		}
	}
	return nil
}
