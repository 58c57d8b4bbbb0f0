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
	kind := store.KindOf(obj).Kind
	if !store.KindOf(obj).Typed() {
		kind = store.KindOf(obj).GroupKind().String() // another project may have a kind of that name
	}
	words := []string{"kubectl", verb, strings.ToLower(kind) + "/" + obj.GetName()}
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
	node, isNode := before.(*v1.Node)
	switch labels := labelArguments(before.GetLabels(), after.GetLabels()); {
	case only("/metadata/labels") && noOption(labels):
		return kubectl("label", before, append(labels, "--overwrite")...), nil
	case isNode && only("/spec/taints", "/spec/unschedulable"):
		if command := nodeCommand(node, after.(*v1.Node)); command != "" {
			return command, nil
		}
	}
	document, err := json.Marshal(operations)
	return kubectl("patch", before, "--type=json", "-p", string(document)), err
}

// ReplaceCommand returns the command that deletes an object and creates it again with a patch, for a field that is immutable.
// If the patch does not apply, nothing is deleted.
func ReplaceCommand(obj store.Object, operations []Operation, keepPods bool) (string, error) {
	document, err := json.Marshal(operations)
	replace := "kubectl replace --force -f -"
	if keepPods {
		replace += " --cascade=orphan"
	}
	patch := "kubectl patch --local -f - -o json --type=json -p " + shellescape.Quote(string(document))
	return strings.Join([]string{kubectl("get", obj, "-o", "json"), patch, replace}, " | "), err
}

func noOption(words []string) bool {
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") })
}

// nodeCommand uncordons a node or takes taints off it. It is empty if that takes more than one verb.
func nodeCommand(before, after *v1.Node) string {
	words := []string{before.Name}
	for _, taint := range before.Spec.Taints {
		kept := slices.ContainsFunc(after.Spec.Taints, func(other v1.Taint) bool { return other.MatchTaint(&taint) })
		if !kept && taint.Key != v1.TaintNodeUnschedulable {
			words = append(words, taint.ToString()+"-")
		}
	}
	switch uncordons := before.Spec.Unschedulable && !after.Spec.Unschedulable; {
	case uncordons && len(words) == 1:
		return kubectl("uncordon", before)
	case !uncordons && len(words) > 1 && noOption(words):
		// This verb does not take "node/NAME".
		return shellescape.QuoteCommand(append([]string{"kubectl", "taint", "node"}, words...))
	}
	return ""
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
