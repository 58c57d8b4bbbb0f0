package main

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/snapshot"
)

func (f *explainFlags) registerCompletions(cmd *cobra.Command) {
	var formatNames []string
	for _, name := range formats {
		formatNames = append(formatNames, string(name))
	}
	nodes := f.completeFrom(store.KindFor[*v1.Node](), snapshot.Object.GetName)
	for flag, complete := range map[string]cobra.CompletionFunc{
		"output":    cobra.FixedCompletions(formatNames, cobra.ShellCompDirectiveNoFileComp),
		"namespace": f.completeFrom(store.KindFor[*v1.Namespace](), snapshot.Object.GetName),
		"lose-zone": f.completeFrom(store.KindFor[*v1.Node](), func(node snapshot.Object) string {
			return node.GetLabels()[v1.LabelTopologyZone]
		}),
		"lose-node":          nodes,
		"drain":              nodes,
		"cordon":             nodes,
		"remove-node":        nodes,
		"taint":              cobra.NoFileCompletions,
		"label":              cobra.NoFileCompletions,
		"selector":           cobra.NoFileCompletions,
		"remove":             cobra.NoFileCompletions,
		"kubernetes-version": cobra.NoFileCompletions,
	} {
		if cmd.Flags().Lookup(flag) != nil {
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
		}
	}
}

// completeSubjects goes on in the form that the first argument has: KIND/NAME, KIND NAME or a pod's name.
func (f *explainFlags) completeSubjects(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	word, _, hasKind := strings.Cut(typed, "/")
	if kind := kindSpelt(word); hasKind && kind != nil {
		return f.completeFrom(kind, func(obj snapshot.Object) string { return word + "/" + obj.GetName() })(cmd, args, typed)
	}
	pods := store.KindFor[*v1.Pod]()
	if len(args) > 0 && !hasSlash(args[0]) {
		names, directive := f.completeFrom(cmp.Or(kindSpelt(args[0]), pods), snapshot.Object.GetName)(cmd, args, typed)
		return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(args, name) }), directive
	}
	var kinds []string
	for _, kind := range workload.Kinds() {
		if text := strings.ToLower(kind.Kind) + "/"; strings.HasPrefix(text, typed) {
			kinds = append(kinds, text)
		}
	}
	slices.Sort(kinds)
	// Every pod of a cluster would bury the kinds, so pods are offered only once a letter is typed.
	if len(args) == 0 && typed != "" {
		names, directive := f.completeFrom(pods, snapshot.Object.GetName)(cmd, args, typed)
		if len(kinds) == 0 {
			return names, directive
		}
		kinds = append(kinds, names...)
	}
	return kinds, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// completeFrom offers a word for each object of a kind in the snapshots that -s has named so far.
func (f *explainFlags) completeFrom(kind *store.Kind, word func(snapshot.Object) string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		snap, err := snapshot.Loader{}.Load(cmd.Context(), slices.Compact(slices.Sorted(slices.Values(f.snapshots)))...)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		namespace := ""
		if kind.Namespaced {
			namespace = f.namespace
		}
		var words []string
		for obj := range objectsOf(snap).Objects(kind, namespace) {
			// Completion scripts evaluate what they are offered, so only plain names are.
			if text := word(obj); plainWord.MatchString(text) && strings.HasPrefix(text, typed) {
				words = append(words, text)
			}
		}
		slices.Sort(words)
		return slices.Compact(words), cobra.ShellCompDirectiveNoFileComp
	}
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)
