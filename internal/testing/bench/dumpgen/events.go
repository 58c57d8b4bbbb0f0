package dumpgen

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// event is one component's latest Event for a pod.
type event struct {
	pod                        *pod
	component, reason, message string
}

// events has a failure Event for each pending pod, and start Events for one running pod in ten, since a cluster keeps only the
// last hour's.
func (c *cluster) events() (events []event) {
	const scheduler, kubelet = corev1.DefaultSchedulerName, "kubelet"
	for i, p := range c.pods() {
		if p.node == nil {
			events = append(events, event{p, scheduler, "FailedScheduling", fmt.Sprintf("0/%d nodes are available.", len(c.nodes))})
		} else if i%10 == 0 {
			events = append(events,
				event{p, scheduler, "Scheduled", fmt.Sprintf("Successfully assigned %s/%s to %s", p.owner.namespace, p.name, p.node.name)},
				event{p, kubelet, "Pulled", fmt.Sprintf("Container image %q already present on machine", c.image(p.owner))},
				event{p, kubelet, "Created", "Created container: app"},
				event{p, kubelet, "Started", "Started container app"})
		}
	}
	return events
}

func (c *cluster) eventObject(e event) *corev1.Event {
	about := c.meta("Pod", e.pod.owner.namespace, e.pod.name, day)
	meta := c.meta("Event", about.Namespace, about.Name+"."+c.digest(about.Name, e.reason).hex()[:16], time.Minute)
	object := &corev1.Event{
		TypeMeta: typeOf("v1", "Event"), ObjectMeta: meta, Type: corev1.EventTypeNormal, Reason: e.reason, Message: e.message,
		InvolvedObject: corev1.ObjectReference{
			APIVersion: "v1", Kind: "Pod", Namespace: about.Namespace, Name: about.Name, UID: about.UID, ResourceVersion: about.ResourceVersion,
		},
		Source: corev1.EventSource{Component: e.component}, ReportingController: e.component,
		Count: 1, FirstTimestamp: meta.CreationTimestamp, LastTimestamp: meta.CreationTimestamp,
	}
	if e.pod.node == nil {
		object.Type = corev1.EventTypeWarning
	}
	return object
}
