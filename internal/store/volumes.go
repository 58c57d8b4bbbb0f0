package store

import (
	"slices"
	"strings"

	"github.com/tidwall/btree"
	v1 "k8s.io/api/core/v1"
)

// This file indexes PersistentVolumes, since a cluster may have several for each node.

// volumeEntry indexes a volume by its claim or, if it has none, by a label that a node needs to reach it.
type volumeEntry struct {
	key, value, name string
	volume           *v1.PersistentVolume
}

// claimed and anywhere are index keys that no label can have. They sort before all label keys.
const claimed, anywhere = "", " "

func (p volumeEntry) before(other volumeEntry) bool {
	if p.key != other.key {
		return p.key < other.key
	} else if p.value != other.value {
		return p.value < other.value
	}
	return p.name < other.name
}

// volumeEntriesOf returns a volume's index entries: one for each way in which its node affinity can be met.
func volumeEntriesOf(obj Object) (places []volumeEntry) {
	pv, isVolume := obj.(*v1.PersistentVolume)
	switch {
	case !isVolume:
		return nil
	case pv.Spec.ClaimRef != nil:
		return []volumeEntry{{claimed, pv.Spec.ClaimRef.Namespace + "/" + pv.Spec.ClaimRef.Name, pv.Name, pv}}
	case pv.Spec.NodeAffinity == nil || pv.Spec.NodeAffinity.Required == nil:
		return []volumeEntry{{anywhere, "", pv.Name, pv}}
	}
	for _, term := range pv.Spec.NodeAffinity.Required.NodeSelectorTerms {
		narrowest := v1.NodeSelectorRequirement{Key: anywhere, Values: []string{""}}
		for _, r := range term.MatchExpressions {
			if r.Operator == v1.NodeSelectorOpIn && r.Key > anywhere && narrowest.Key != v1.LabelHostname {
				narrowest = r
			}
		}
		for _, value := range narrowest.Values {
			places = append(places, volumeEntry{narrowest.Key, value, pv.Name, pv})
		}
	}
	return places
}

// replace brings the index in line with a change. Either object may be nil.
func (t *tree) replace(was, is Object) {
	for _, p := range volumeEntriesOf(was) {
		t.places.Delete(p)
	}
	for _, p := range volumeEntriesOf(is) {
		if t.places == nil {
			t.places = btree.NewBTreeGOptions(volumeEntry.before, treeOptions)
		}
		t.places.Set(p)
	}
}

// VolumesFor returns, sorted by name, the volumes that are reserved for the claims, and all unclaimed volumes that the node can
// reach. It may include some that the node cannot reach. The node may be nil.
func (s Store) VolumesFor(node *v1.Node, claims ...*v1.PersistentVolumeClaim) (volumes []*v1.PersistentVolume) {
	t := s.tree(KindFor[*v1.PersistentVolume]())
	if t == nil || t.places == nil {
		return nil
	}
	take := func(key, value string) {
		t.places.Ascend(volumeEntry{key: key, value: value}, func(p volumeEntry) bool {
			here := p.key == key && p.value == value
			if here {
				volumes = append(volumes, p.volume)
			}
			return here
		})
	}
	for _, claim := range claims {
		take(claimed, Name(claim))
	}
	for key, more := t.keyAfter(claimed); more && node != nil; key, more = t.keyAfter(key) {
		take(key, node.Labels[key])
	}
	slices.SortFunc(volumes, func(a, b *v1.PersistentVolume) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(volumes)
}

func (t *tree) keyAfter(key string) (next string, found bool) {
	t.places.Ascend(volumeEntry{key: key + "\x00"}, func(p volumeEntry) bool {
		next, found = p.key, true
		return false
	})
	return next, found
}
