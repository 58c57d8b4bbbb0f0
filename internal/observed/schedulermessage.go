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
	// Resource is the one that is insufficient, if that is the reason.
	Resource string
	// ID is equal for reasons that mean the same, in the words of any release.
	ID string
	// Meaning is a clause for people.
	Meaning string
	// Needs is the input that it takes to check the reason.
	Needs coverage.Need
}

var knownReasons = []struct {
	pattern *regexp.Regexp
	rule    predicates.Name
	// id and meaning may refer to what the pattern has captured.
	id, meaning string
	needs       coverage.Need
}{
	{regexp.MustCompile(`Insufficient ([\w./-]*\w)`), predicates.NodeResourcesFit,
		"insufficient $1", "too little $1 is unrequested", coverage.NeedsNodes},
	{regexp.MustCompile(`Too many pods`), predicates.NodeResourcesFit,
		"pod-slots", "no pod slot is free", coverage.NeedsNodes},
	{regexp.MustCompile(`(?i)taint`), predicates.TaintToleration,
		"taint", "it does not tolerate a taint", coverage.NeedsNodes},
	{regexp.MustCompile(`were unschedulable|NodeUnschedulable`), predicates.NodeUnschedulable,
		"cordon", "a cordon keeps it off", coverage.NeedsNodes},
	{regexp.MustCompile(`max volume count`), predicates.NodeVolumeLimits,
		"attach-limit", "no more volumes can be attached", coverage.NeedsAll},
	{regexp.MustCompile(`ReadWriteOncePod|no available disk`), predicates.VolumeRestrictions,
		"volume-in-use", "another pod has its volume", coverage.NeedsAll},
	{regexp.MustCompile(`volume zone|VolumeZone`), predicates.VolumeZone,
		"volume-zone", "its volume is in another zone", coverage.NeedsStorage},
	{regexp.MustCompile(`volume node affinity|Volume's node affinity`), predicates.VolumeBinding,
		"volume-affinity", "its volume is out of reach", coverage.NeedsStorage},
	{regexp.MustCompile(`(?i)volume|free storage`), predicates.VolumeBinding,
		"claim", "one of its claims is missing or has no volume", coverage.NeedsStorage},
	{regexp.MustCompile(`node affinity|node ?selector|NodeAffinity|NodeSelector`), predicates.NodeAffinity,
		"node-affinity", "its node selector or node affinity does not match", coverage.NeedsPod},
	{regexp.MustCompile(`existing pods anti`), predicates.InterPodAffinity,
		"repelled", "another pod's anti-affinity repels it", coverage.NeedsOtherPods},
	{regexp.MustCompile(`pod (affinity/anti-|anti-)?affinity`), predicates.InterPodAffinity,
		"pod-${1}affinity", "its pod ${1}affinity is not met", coverage.NeedsOtherPods},
	{regexp.MustCompile(`topology spread`), predicates.PodTopologySpread,
		"spread", "its topology spread would be broken", coverage.NeedsOtherPods},
	{regexp.MustCompile(`free ports|HostPorts`), predicates.NodePorts,
		"host-port", "one of its host ports is taken", coverage.NeedsOtherPods},
	{regexp.MustCompile(`(?i)allocate all claims|resourceclaim|device`), predicates.DynamicResources,
		"devices", "its devices cannot be had", coverage.NeedsAll},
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
		words := reasonCount.ReplaceAllString(reason, "")
		parsed := Reason{ID: words, Meaning: prose.Quote("", words), Needs: coverage.NeedsAll}
		for _, known := range knownReasons {
			if at := known.pattern.FindStringSubmatchIndex(reason); at != nil {
				expand := func(template string) string { return string(known.pattern.ExpandString(nil, template, reason, at)) }
				parsed = Reason{Rule: known.rule, ID: expand(known.id), Meaning: expand(known.meaning), Needs: known.needs}
				if known.rule == predicates.NodeResourcesFit {
					parsed.Resource = expand("$1")
				}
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

var bindingTimeout = regexp.MustCompile(`(?i)(prebind plugin "VolumeBinding"|binding volumes|failed to bind volumes|VolumeBinding failed)`)

// IsBindingTimeout reports whether a message says that the scheduler chose a node, and then waited in vain for the pod's volumes.
func IsBindingTimeout(message string) bool { return bindingTimeout.MatchString(message) }
