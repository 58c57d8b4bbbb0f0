package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/store"
)

func TestTheIndexMissesNoVolumeThatAClaimCouldGet(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	keys, values := []string{v1.LabelHostname, v1.LabelTopologyZone, "rack"}, []string{"", "a", "b", "c"}
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	newVolume := func() *v1.PersistentVolume {
		pv := &v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(random.IntN(40))}}
		if random.IntN(5) == 0 {
			pv.Spec.ClaimRef = &v1.ObjectReference{Namespace: "shop", Name: pick(values)}
		}
		var terms []v1.NodeSelectorTerm
		for range random.IntN(3) {
			var term v1.NodeSelectorTerm
			for range 1 + random.IntN(2) {
				operator := v1.NodeSelectorOperator(pick([]string{"In", "In", "In", "NotIn"}))
				term.MatchExpressions = append(term.MatchExpressions,
					v1.NodeSelectorRequirement{Key: pick(keys), Operator: operator, Values: []string{pick(values), pick(values)}})
			}
			terms = append(terms, term)
			pv.Spec.NodeAffinity = &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: terms}}
		}
		return pv
	}
	stores, spared := []store.Store{{}}, 0
	for range 300 {
		from := stores[max(0, len(stores)-1-random.IntN(3))]
		stores = append(stores, from.With(newVolume(), newVolume()).Without(newVolume()))
	}
	for _, s := range stores {
		node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{pick(keys): pick(values), pick(keys): pick(values)}}}
		claim := &v1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: pick(values)}}
		found, all := s.VolumesFor(node, claim), store.List[*v1.PersistentVolume](s, "")
		for _, pv := range all {
			if volume.IsVolumeBoundToClaim(pv, claim) || pv.Spec.ClaimRef == nil && volume.CheckNodeAffinity(pv, node.Labels) == nil {
				assert.True(t, slices.Contains(found, pv), "%v misses %v", node.Labels, pv.Spec)
			}
		}
		spared += len(all) - len(found)
		inOrder := slices.DeleteFunc(all, func(pv *v1.PersistentVolume) bool { return !slices.Contains(found, pv) })
		assert.True(t, slices.Equal(inOrder, found), "each is one that the store still holds, once and by name")
	}
	assert.Positive(t, spared)
}
