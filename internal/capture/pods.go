package capture

import (
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// removed stands in where validation demands a value.
const removed = "removed-by-podfit"

func sanitizePod(pod *v1.Pod) {
	sanitizePodSpec(&pod.Spec)
	for i := range pod.Status.Conditions {
		pod.Status.Conditions[i].LastProbeTime = metav1.Time{}
	}
}

func sanitizeTemplate(template *v1.PodTemplateSpec) {
	if template != nil {
		sanitizeAnnotations(template)
		sanitizePodSpec(&template.Spec)
	}
}

// sanitizePodSpec leaves every list its length, and the pod as valid as it was.
func sanitizePodSpec(spec *v1.PodSpec) {
	for _, containers := range [][]v1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			sanitizeContainer(&containers[i])
		}
	}
	for i := range spec.EphemeralContainers {
		sanitizeContainer((*v1.Container)(&spec.EphemeralContainers[i].EphemeralContainerCommon))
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
			sanitizeAnnotations(volume.Ephemeral.VolumeClaimTemplate)
		}
	}
}

// sanitizeContainer keeps references to Secrets, which a ServiceAccount may restrict, and
// the hosts of probes and hooks, which Pod Security checks.
func sanitizeContainer(c *v1.Container) {
	c.Command, c.Args = nil, nil
	for i := range c.Env {
		c.Env[i].Value = ""
	}
	for _, probe := range []*v1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe != nil {
			sanitizeHandler(probe.Exec, probe.HTTPGet)
		}
	}
	if c.Lifecycle == nil {
		return
	}
	for _, hook := range []*v1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
		if hook != nil {
			sanitizeHandler(hook.Exec, hook.HTTPGet)
		}
	}
}

func sanitizeHandler(exec *v1.ExecAction, get *v1.HTTPGetAction) {
	if exec != nil {
		exec.Command = []string{removed}
	}
	if get != nil {
		get.Path, get.HTTPHeaders = "/", nil
	}
}
