package patch

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/store"
)

// kubectl quotes every word for a POSIX shell. The name follows its kind, and the
// namespace its flag, so that neither can be taken for an option.
func kubectl(verb string, obj store.Object, rest ...string) string {
	words := []string{"kubectl", verb, strings.ToLower(store.KindOf(obj).Kind) + "/" + obj.GetName()}
	if obj.GetNamespace() != "" {
		words = append(words, "--namespace="+obj.GetNamespace())
	}
	return shellescape.QuoteCommand(append(words, rest...))
}

// DeleteCommand returns the command that deletes an object.
func DeleteCommand(obj store.Object) string { return kubectl("delete", obj) }

// CreateCommand returns the command that creates an object from its Manifest.
func CreateCommand(manifest json.RawMessage) string {
	return "printf %s " + shellescape.Quote(string(manifest)) + " | kubectl create -f -"
}

// Command returns the command that applies a patch, in kubectl's own verb where it has one.
func Command(before, after store.Object, operations []Operation) (string, error) {
	only := func(prefixes ...string) bool {
		return !slices.ContainsFunc(operations, func(o Operation) bool {
			return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(o.Path, prefix) })
		})
	}
	verb, arguments := "", []string(nil)
	node, isNode := before.(*v1.Node)
	switch {
	case only("/metadata/labels"):
		verb, arguments = "label", labelArguments(before.GetLabels(), after.GetLabels())
	case isNode && only("/spec/taints", "/spec/unschedulable"):
		removed := slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t v1.Taint) bool {
			return t.Key == v1.TaintNodeUnschedulable ||
				slices.ContainsFunc(after.(*v1.Node).Spec.Taints, func(kept v1.Taint) bool { return kept.MatchTaint(&t) })
		})
		if uncordons := node.Spec.Unschedulable && !after.(*v1.Node).Spec.Unschedulable; uncordons && len(removed) == 0 {
			return kubectl("uncordon", before), nil
		} else if !uncordons {
			verb = "taint"
			for _, taint := range removed {
				arguments = append(arguments, taint.ToString()+"-")
			}
		}
	}
	if len(arguments) > 0 && !slices.ContainsFunc(arguments, func(a string) bool { return strings.HasPrefix(a, "-") }) {
		if verb == "label" {
			arguments = append(arguments, "--overwrite")
		}
		return kubectl(verb, before, arguments...), nil
	}
	document, err := json.Marshal(operations)
	return kubectl("patch", before, "--type=json", "-p", string(document)), err
}

func labelArguments(before, after map[string]string) []string {
	var arguments []string
	for _, key := range slices.Sorted(maps.Keys(after)) {
		if value, had := before[key]; !had || value != after[key] {
			arguments = append(arguments, key+"="+after[key])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(before)) {
		if _, kept := after[key]; !kept {
			arguments = append(arguments, key+"-")
		}
	}
	return arguments
}
