package cluster

import (
	"hash/maphash"

	"k8s.io/apimachinery/pkg/labels"
)

// LabelBits is a Bloom filter of some labels. It rules most pods out for a selector without a look at the pod.
type LabelBits uint64

var labelSeed = maphash.MakeSeed()

func bitsOfLabel(key, value string) LabelBits {
	hash := maphash.Comparable(labelSeed, [2]string{key, value})
	return 1<<(hash%64) | 1<<(hash/64%64)
}

func bitsOf(set labels.Set) (bits LabelBits) {
	for key, value := range set {
		bits |= bitsOfLabel(key, value)
	}
	return bits
}

// RequiredBits returns bits that every pod has which matches one of some selectors.
func RequiredBits(selectors []labels.Selector) LabelBits {
	common := ^LabelBits(0)
	for _, selector := range selectors {
		var bits LabelBits
		requirements, _ := selector.Requirements()
		for _, r := range requirements {
			if value, exact := selector.RequiresExactMatch(r.Key()); exact {
				bits |= bitsOfLabel(r.Key(), value)
			}
		}
		common &= bits
	}
	return common
}

// Has reports whether all of some bits are set.
func (b LabelBits) Has(required LabelBits) bool { return b&required == required }
