package engine

import (
	"hash/maphash"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// labelSketch has a bit for each label of some pods. Labels may share one, so it can only rule a match out.
type labelSketch [16]uint64

var labelSeed = maphash.MakeSeed()

func (s *labelSketch) add(key, value string) {
	hash := maphash.Comparable(labelSeed, [2]string{key, value})
	s[hash/64%uint64(len(s))] |= 1 << (hash % 64)
}

// neededBy sketches the labels without which a selector matches no pod.
func neededBy(selector labels.Selector) (needed labelSketch) {
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		equals := slices.Contains([]selection.Operator{selection.Equals, selection.DoubleEquals, selection.In}, r.Operator())
		if values := r.ValuesUnsorted(); equals && len(values) == 1 {
			needed.add(r.Key(), values[0])
		}
	}
	return needed
}

// mayHave is false if no pod of the view has all of some labels.
func (v *nodeView) mayHave(needed *labelSketch) bool {
	if len(v.pods) == 0 {
		return false
	} else if v.podLabels == nil {
		v.podLabels = &labelSketch{}
		for _, p := range v.pods {
			for key, value := range p.GetPod().Labels {
				v.podLabels.add(key, value)
			}
		}
	}
	for i, bits := range needed {
		if bits&^v.podLabels[i] != 0 {
			return false
		}
	}
	return true
}
