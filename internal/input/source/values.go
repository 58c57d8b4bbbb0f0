package source

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/fault"
)

// value is a scalar in a chart's values.
type value struct {
	leaf
	file string
}

const mostValuesBytes = 16 << 20

// AddValues reads a chart's values. As in Helm, they override those of the files before.
func (x *Index) AddValues(file string, r io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(r, mostValuesBytes+1))
	if err != nil {
		return err
	} else if len(text) > mostValuesBytes {
		return fault.Errorf(fault.ErrLimit, "it is larger than the limit of %d MiB", mostValuesBytes>>20)
	}
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return fmt.Errorf("not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	} else if len(root.Content) == 0 || root.Content[0].Tag == "!!null" {
		return nil
	} else if root.Content[0].Kind != yaml.MappingNode {
		return fmt.Errorf("a chart's values are a mapping, and line %d is none", root.Content[0].Line)
	}
	leaves, overridden := leavesOf(&root, nil), map[string]bool{}
	for _, l := range leaves {
		overridden[strings.Join(l.keys, "\x00")] = true
	}
	x.values = slices.DeleteFunc(x.values, func(v value) bool { return overridden[strings.Join(v.keys, "\x00")] })
	for _, l := range leaves {
		x.values = append(x.values, value{l, file})
	}
	return nil
}

// inValues returns the one value that a scalar of the manifest comes from, or "" and 0. That has the same text, and of all such the
// most keys in common at the end of its path. Between equals, one under the workload's own name wins.
func (m *Manifest) inValues(wanted leaf) (file string, line int) {
	var best []value
	var top [2]int
	for _, v := range m.index.values {
		if !sameValue(v.text, wanted.text) {
			continue
		}
		shared := sharedKeys(v.keys, wanted.keys)
		score := [2]int{shared, m.affinityTo(v.keys[:len(v.keys)-shared])}
		if order := cmp.Or(cmp.Compare(score[0], top[0]), cmp.Compare(score[1], top[1])); shared == 0 || score[1] < 0 || order < 0 {
			continue
		} else if order > 0 {
			best, top = nil, score
		}
		best = append(best, v)
	}
	if len(best) != 1 {
		return "", 0
	}
	return best[0].file, best[0].line
}

func sameValue(a, b string) bool {
	if a == b {
		return true
	}
	// A huge exponent would take the parser long.
	if len(a)+len(b) > 20 || strings.ContainsAny(a+b, "eE") {
		return false
	}
	first, errFirst := resource.ParseQuantity(a)
	second, errSecond := resource.ParseQuantity(b)
	return errFirst == nil && errSecond == nil && first.Equal(second)
}

// chartKeys are the words that charts commonly have for a manifest's field.
var chartKeys = map[string]string{"replicaCount": "replicas", "storageClass": "storageClassName", "size": "storage"}

func sharedKeys(inValues, inManifest []string) (n int) {
	for n < min(len(inValues), len(inManifest)) {
		if key := inValues[len(inValues)-1-n]; cmp.Or(chartKeys[key], key) != inManifest[len(inManifest)-1-n] && key != inManifest[len(inManifest)-1-n] {
			break
		}
		n++
	}
	return n
}

// affinityTo counts the keys that are part of the manifest's name or template. It is -1 if there are none, and one names another manifest.
func (m *Manifest) affinityTo(keys []string) (n int) {
	squeeze := strings.NewReplacer("-", "", "_", "")
	names := func(text, key string) bool {
		return strings.Contains(strings.ToLower(squeeze.Replace(text)), strings.ToLower(squeeze.Replace(key)))
	}
	for _, key := range keys {
		if names(m.name.Name, key) || names(m.document.Template, key) {
			n++
		}
	}
	for other := range m.index.documents {
		if n == 0 && other.Kind == m.name.Kind && slices.ContainsFunc(keys, func(key string) bool { return names(other.Name, key) }) {
			return -1
		}
	}
	return n
}
