// Package redact removes, in place, what may be secret from metadata and pod specs.
package redact

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OutdatedTemplate marks the template of a ReplicaSet that differed from its Deployment's,
// perhaps only in what is removed.
const OutdatedTemplate = "podfit/outdated-template"

// Incomplete marks a mutating policy whose mutations were removed.
const Incomplete = "podfit/incomplete"

// keptAnnotations begin the keys that admission, controllers or the scheduler read, and those that say where a fix belongs.
var keptAnnotations = []string{
	"argocd.argoproj.io/tracking-id",
	"autoscaling.keda.sh/paused",
	"autoscaling.knative.dev/",
	"batch.kubernetes.io/",
	"capacity.cluster-autoscaler.kubernetes.io/",
	"cluster.x-k8s.io/cluster-api-autoscaler-",
	"cluster.x-k8s.io/owner-name",
	"container.apparmor.security.beta.kubernetes.io/",
	"container.seccomp.security.alpha.kubernetes.io/",
	"controller.kubernetes.io/",
	"deployment.kubernetes.io/",
	"deprecated.daemonset.template.generation",
	"kubernetes.io/config.mirror",
	"kubernetes.io/enforce-mountable-secrets",
	"kubernetes.io/limit-ranger",
	"meta.helm.sh/release-name",
	"openshift.io/node-selector",
	"pv.kubernetes.io/",
	"resource.kubernetes.io/",
	"scheduler.alpha.kubernetes.io/",
	"scheduling.k8s.io/group-name",
	"scheduling.volcano.sh/group-name",
	"seccomp.security.alpha.kubernetes.io/",
	"storage.alpha.kubernetes.io/",
	"storageclass.beta.kubernetes.io/",
	"storageclass.kubernetes.io/",
	"volume.beta.kubernetes.io/storage-",
	"volume.kubernetes.io/",
	Incomplete,
	OutdatedTemplate,
}

// Annotations keeps only those that play a part.
func Annotations(meta metav1.Object) {
	kept := meta.GetAnnotations()
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return !slices.ContainsFunc(keptAnnotations, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	if len(kept) == 0 {
		kept = nil
	}
	meta.SetAnnotations(kept)
}

var removedFields = regexp.MustCompile(`\b(env|args|command|annotations|httpHeaders)\b`)

// Mentioned reports whether some expressions name a field that is removed.
func Mentioned(expressions string) bool {
	return removedFields.MatchString(expressions)
}

// removed stands in where validation demands a value.
const removed = "removed-by-podfit"

// PodSpec leaves every list its length, and the pod as valid as it was.
func PodSpec(spec *v1.PodSpec) {
	for _, containers := range [][]v1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			container(&containers[i])
		}
	}
	for i := range spec.EphemeralContainers {
		container((*v1.Container)(&spec.EphemeralContainers[i].EphemeralContainerCommon))
	}
	for _, volume := range spec.Volumes {
		switch {
		case volume.CSI != nil:
			volume.CSI.VolumeAttributes = nil
		case volume.FlexVolume != nil:
			volume.FlexVolume.Options = nil
		case volume.GitRepo != nil:
			volume.GitRepo.Repository = removed
		case volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil:
			Annotations(volume.Ephemeral.VolumeClaimTemplate)
		}
	}
}

// container keeps references to Secrets, which a ServiceAccount may restrict, and
// the hosts of probes and hooks, which Pod Security checks.
func container(c *v1.Container) {
	c.Command, c.Args = nil, nil
	for i := range c.Env {
		c.Env[i].Value = ""
	}
	for _, probe := range []*v1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe != nil {
			handler(probe.Exec, probe.HTTPGet)
		}
	}
	if c.Lifecycle == nil {
		return
	}
	for _, hook := range []*v1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
		if hook != nil {
			handler(hook.Exec, hook.HTTPGet)
		}
	}
}

func handler(exec *v1.ExecAction, get *v1.HTTPGetAction) {
	if exec != nil {
		exec.Command = []string{removed}
	}
	if get != nil {
		get.Path, get.HTTPHeaders = "/", nil
	}
}
