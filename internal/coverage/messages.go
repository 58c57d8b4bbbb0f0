package coverage

import (
	"regexp"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/store"
)

// This file reads what the cluster's own messages say exists, and does not.

// notFoundMessages capture the name of an object that admission, the scheduler or a controller has looked for in vain.
var notFoundMessages = map[*store.Kind]*regexp.Regexp{
	accounts:        regexp.MustCompile(`serviceaccount "([^"]+)" not found`),
	priorityClasses: regexp.MustCompile(`no PriorityClass with name (\S+) was found`),
	runtimeClasses:  regexp.MustCompile(`RuntimeClass "([^"]+)" not found`),
	claims:          regexp.MustCompile(`persistentvolumeclaim "([^"]+)" not found`),
	storageClasses:  regexp.MustCompile(`storageclass\S* "([^"]+)" not found`),
}

var (
	countsNodes       = regexp.MustCompile(`^0/[1-9]\d* nodes are available|^No nodes are available that match`)
	blamesAbsentClaim = regexp.MustCompile(`(?i)claim.*(not found|not created|being deleted)|waiting for .* to create|could not find`)
	blamesStorage     = regexp.MustCompile(`(?i)volume|storage`)
)

// addMessage notes what a message about an object of some namespace showed at a time.
func (p *proof) addMessage(namespace, message string, at time.Time) {
	if countsNodes.MatchString(message) {
		p.addKind(nodes)
	}
	if !strings.Contains(message, " found") {
		return // spares most Events the patterns
	}
	for kind, pattern := range notFoundMessages {
		if name := pattern.FindStringSubmatch(message); name != nil && kind.Namespaced {
			p.notFound.note(reference{kind, namespace, name[1]}, at)
		} else if name != nil {
			p.notFound.note(reference{kind, "", name[1]}, at)
		}
	}
}

// addAttempt takes the message in the PodScheduled condition of a pod that waits.
func (p *proof) addAttempt(pod *v1.Pod, message string) {
	p.addMessage(pod.Namespace, message, conditionTime)
	p.noNodes = p.noNodes || strings.HasPrefix(message, "no nodes available")
	if countsNodes.MatchString(message) && !blamesAbsentClaim.MatchString(message) {
		p.addScheduled(pod)
	}
	if blamesStorage.MatchString(message) {
		for i := range pod.Spec.Volumes {
			p.blamed.Insert(reference{claims, pod.Namespace, volumes.ClaimName(pod, &pod.Spec.Volumes[i])})
		}
	}
}

func (p *proof) addEvent(event *v1.Event) {
	if event.Reason == "Scheduled" {
		p.addKind(nodes)
	}
	p.addMessage(event.InvolvedObject.Namespace, event.Message, event.LastTimestamp.Time)
}
