package slim

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file says which annotations are kept.

// OutdatedTemplate marks a ReplicaSet's template that differed from its Deployment's before redaction,
// which may have made the two equal.
const OutdatedTemplate = "podfit/outdated-template"

// Incomplete marks a mutating policy whose mutations were removed.
const Incomplete = "podfit/incomplete"

// ArgumentCounts has how many words each container of a workload had in its command and its arguments before redaction.
const ArgumentCounts = "podfit/argument-counts"

// TemplateDigest is a keyed digest of what redaction took from a workload's templates.
const TemplateDigest = "podfit/template-digest"

// HelmResourcePolicy is "keep" on an object that Helm never deletes.
const HelmResourcePolicy = "helm.sh/resource-policy"

// keptAnnotations are prefixes of the keys that a capture keeps: those that admission, controllers or the scheduler read,
// and those that name the tool that manages an object.
var keptAnnotations = []string{
	"alpha.jobset.sigs.k8s.io/",
	"argocd.argoproj.io/tracking-id",
	"autoscaling.keda.sh/paused",
	"autoscaling.knative.dev/",
	"batch.kubernetes.io/",
	"capacity.cluster-autoscaler.kubernetes.io/",
	"cluster-autoscaler.kubernetes.io/safe-to-evict",
	"cluster-autoscaler.kubernetes.io/scale-down-disabled",
	"cluster.x-k8s.io/cluster-api-autoscaler-",
	"cluster.x-k8s.io/owner-name",
	"container.apparmor.security.beta.kubernetes.io/",
	"container.seccomp.security.alpha.kubernetes.io/",
	"controller.kubernetes.io/",
	"deployment.kubernetes.io/",
	"deprecated.daemonset.template.generation",
	"karpenter.sh/do-not-",
	"kubernetes.io/config.mirror",
	"kubernetes.io/enforce-mountable-secrets",
	"kubernetes.io/limit-ranger",
	"kueue.x-k8s.io/",
	"leaderworkerset.sigs.k8s.io/exclusive-topology",
	"leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology",
	"meta.helm.sh/release-name",
	"openshift.io/node-selector",
	"pv.kubernetes.io/",
	"resource.kubernetes.io/",
	"scheduler.alpha.kubernetes.io/",
	"scheduling.k8s.io/group-name",
	"scheduling.volcano.sh/group-name",
	"scheduling.volcano.sh/queue-name",
	"seccomp.security.alpha.kubernetes.io/",
	"storage.alpha.kubernetes.io/",
	"storageclass.beta.kubernetes.io/",
	"storageclass.kubernetes.io/",
	"volume.beta.kubernetes.io/storage-",
	"volume.kubernetes.io/",
	"vpaUpdates",
	ArgumentCounts,
	HelmResourcePolicy,
	Incomplete,
	OutdatedTemplate,
	TemplateDigest,
}

// RedactAnnotations drops every annotation that keptAnnotations does not cover.
func RedactAnnotations(meta metav1.Object) {
	kept := meta.GetAnnotations()
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return !slices.ContainsFunc(keptAnnotations, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	if len(kept) == 0 {
		kept = nil
	}
	meta.SetAnnotations(kept)
}

func dropLastApplied(meta metav1.Object) {
	if _, ok := meta.GetAnnotations()[v1.LastAppliedConfigAnnotation]; ok {
		// The map stays, even if empty, so that a JSON patch that adds to it also fits the original.
		annotations := maps.Clone(meta.GetAnnotations())
		delete(annotations, v1.LastAppliedConfigAnnotation)
		meta.SetAnnotations(annotations)
	}
}

// mergeKeys are the fields by which kubectl tells the items of a list apart.
var mergeKeys = []string{"name", "containerPort", "port", "mountPath", "devicePath", "topologyKey", "ip"}

// outlineOfLastApplied returns last-applied-configuration with every string emptied, except for merge keys.
// It returns "" if the annotation is absent or is not a JSON object.
func outlineOfLastApplied(meta metav1.Object) string {
	var fields map[string]any
	if json.Unmarshal([]byte(meta.GetAnnotations()[v1.LastAppliedConfigAnnotation]), &fields) != nil {
		return ""
	}
	outline, _ := json.Marshal(blanked(fields, false)) // what was decoded can be encoded
	return string(outline)
}

func blanked(value any, isItem bool) any {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if !isItem || !slices.Contains(mergeKeys, key) {
				value[key] = blanked(field, false)
			}
		}
		return value
	case []any:
		for i, item := range value {
			value[i] = blanked(item, true)
		}
		return value
	case string:
		return ""
	}
	return value
}
