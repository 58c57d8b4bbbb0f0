package slim

import (
	"regexp"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file says what redaction blanks in a pod or in a template for one.

// Template points to the parts of a pod, or of a workload's pod template.
type Template struct {
	Meta *metav1.ObjectMeta
	Spec *v1.PodSpec
	// Outer is the metadata of a template around this one, such as a CronJob's jobTemplate. It may be nil.
	Outer *metav1.ObjectMeta
	// Claims are the workload's volumeClaimTemplates.
	Claims []v1.PersistentVolumeClaim
}

// RedactTemplate blanks what may be secret. A pod that was valid stays valid, and keeps all its containers, volumes and variables.
func RedactTemplate(t Template) {
	RedactAnnotations(t.Meta)
	if t.Outer != nil {
		RedactAnnotations(t.Outer)
	}
	for i := range t.Claims {
		RedactAnnotations(&t.Claims[i])
	}
	for _, containers := range [][]v1.Container{t.Spec.InitContainers, t.Spec.Containers} {
		for i := range containers {
			redactContainer(&containers[i])
		}
	}
	for i := range t.Spec.EphemeralContainers {
		redactContainer((*v1.Container)(&t.Spec.EphemeralContainers[i].EphemeralContainerCommon))
	}
	for _, volume := range t.Spec.Volumes {
		switch {
		case volume.CSI != nil:
			volume.CSI.VolumeAttributes = nil
		case volume.FlexVolume != nil:
			volume.FlexVolume.Options = nil
		case volume.GitRepo != nil:
			volume.GitRepo.Repository = placeholder
		case volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil:
			RedactAnnotations(volume.Ephemeral.VolumeClaimTemplate)
		}
	}
}

// placeholder replaces a value that validation does not allow to be empty.
const placeholder = "removed-by-podfit"

// redactContainer keeps references to Secrets, which a ServiceAccount may restrict, and
// the hosts of probes and hooks, which Pod Security checks.
func redactContainer(c *v1.Container) {
	c.Command, c.Args = nil, nil
	for i := range c.Env {
		c.Env[i].Value = ""
	}
	for _, probe := range []*v1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe != nil {
			redactHandler(probe.Exec, probe.HTTPGet)
		}
	}
	if c.Lifecycle == nil {
		return
	}
	for _, hook := range []*v1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
		if hook != nil {
			redactHandler(hook.Exec, hook.HTTPGet)
		}
	}
}

func redactHandler(exec *v1.ExecAction, get *v1.HTTPGetAction) {
	if exec != nil {
		exec.Command = []string{placeholder}
	}
	if get != nil {
		get.Path, get.HTTPHeaders = "/", nil
	}
}

var redactedFields = regexp.MustCompile(`\b(env|args|command|annotations|httpHeaders)\b`)

// MentionsRedacted reports whether a policy's expressions name a field that RedactTemplate blanks.
func MentionsRedacted(expressions string) bool { return redactedFields.MatchString(expressions) }
