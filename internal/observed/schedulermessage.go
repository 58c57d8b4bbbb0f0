package observed

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/predicates"
)

// This file takes the scheduler's message apart, in the words of any release.

// Reason is one of the reasons in the scheduler's message.
type Reason struct {
	// Rule is "" for words that podfit does not know. Nodes is 0 if the reason is about no node in particular.
	Rule  predicates.Name
	Nodes int
	// Meaning is a clause for people.
	Meaning string
	// Needs is the input that it takes to check the reason.
	Needs coverage.Need
}

var knownReasons = []struct {
	pattern *regexp.Regexp
	Reason
}{
	{regexp.MustCompile(`Insufficient ([\w./-]*\w)`), Reason{Rule: predicates.NodeResourcesFit, Meaning: "too little $1 is unrequested"}},
	{regexp.MustCompile(`Too many pods`), Reason{Rule: predicates.NodeResourcesFit, Meaning: "no pod slot is free"}},
	{regexp.MustCompile(`(?i)taint`), Reason{Rule: predicates.TaintToleration, Meaning: "it does not tolerate a taint"}},
	{regexp.MustCompile(`were unschedulable|NodeUnschedulable`), Reason{Rule: predicates.NodeUnschedulable, Meaning: "a cordon keeps it off"}},
	{regexp.MustCompile(`max volume count`), Reason{predicates.NodeVolumeLimits, 0, "no more volumes can be attached", coverage.NeedsAll}},
	{regexp.MustCompile(`ReadWriteOncePod|no available disk`), Reason{predicates.VolumeRestrictions, 0, "another pod has its volume", coverage.NeedsAll}},
	{regexp.MustCompile(`volume zone|VolumeZone`), Reason{predicates.VolumeZone, 0, "its volume is in another zone", coverage.NeedsStorage}},
	{regexp.MustCompile(`volume node affinity|Volume's node affinity`),
		Reason{predicates.VolumeBinding, 0, "its volume is out of reach", coverage.NeedsStorage}},
	{regexp.MustCompile(`(?i)volume|free storage`), Reason{
		predicates.VolumeBinding, 0, "one of its claims is missing or has no volume", coverage.NeedsStorage,
	}},
	{regexp.MustCompile(`node affinity|node ?selector|NodeAffinity|NodeSelector`),
		Reason{predicates.NodeAffinity, 0, "its node selector or node affinity does not match", coverage.NeedsPod}},
	{regexp.MustCompile(`existing pods anti`), Reason{predicates.InterPodAffinity, 0, "another pod's anti-affinity repels it", coverage.NeedsOtherPods}},
	{regexp.MustCompile(`pod (affinity/anti-|anti-)?affinity`),
		Reason{predicates.InterPodAffinity, 0, "its pod ${1}affinity is not met", coverage.NeedsOtherPods}},
	{regexp.MustCompile(`topology spread`), Reason{predicates.PodTopologySpread, 0, "its topology spread would be broken", coverage.NeedsOtherPods}},
	{regexp.MustCompile(`free ports|HostPorts`), Reason{predicates.NodePorts, 0, "one of its host ports is taken", coverage.NeedsOtherPods}},
	{regexp.MustCompile(`(?i)allocate all claims|resourceclaim|device`),
		Reason{predicates.DynamicResources, 0, "its devices cannot be had", coverage.NeedsAll}},
}

var (
	messageLead = regexp.MustCompile(`^(?:0/(\d{1,9}) nodes are available|No nodes are available that match all of the [a-z ]*):+ *`)
	messageTail = regexp.MustCompile(`\.? *(no new claims to deallocate|still not schedulable|preemption:).*|\.$`)
	// reasonStart cuts only where a count or an old predicate's name follows, as a taint's text may have a comma.
	reasonStart = regexp.MustCompile(`, (\d+ |[A-Z])`)
	reasonCount = regexp.MustCompile(`^(\d{1,9}) | \((\d{1,9})\)$`)
)

// ParseSchedulerMessage returns the reasons in a message, and the number of nodes that it counts, or 0.
func ParseSchedulerMessage(message string) (all []Reason, nodes int) {
	if lead := messageLead.FindStringSubmatch(message); lead != nil {
		nodes, _ = strconv.Atoi(lead[1])
		message = message[len(lead[0]):]
	}
	message = reasonStart.ReplaceAllString(messageTail.ReplaceAllString(message, ""), "\n$1")
	for reason := range strings.Lines(message) {
		reason = strings.TrimSpace(reason)
		parsed := Reason{Meaning: prose.Quote("", reasonCount.ReplaceAllString(reason, "")), Needs: coverage.NeedsAll}
		for _, known := range knownReasons {
			if at := known.pattern.FindStringSubmatchIndex(reason); at != nil {
				parsed = known.Reason
				parsed.Meaning = string(known.pattern.ExpandString(nil, parsed.Meaning, reason, at))
				break
			}
		}
		if count := reasonCount.FindStringSubmatch(reason); count != nil {
			parsed.Nodes, _ = strconv.Atoi(count[1] + count[2])
		}
		all = append(all, parsed)
	}
	return all, nodes
}
