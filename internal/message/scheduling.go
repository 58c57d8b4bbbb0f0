package message

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/predicates"
)

// This file takes the scheduler's message apart, in the words of any release.

// Obstacle is what a reason means, whichever release has worded it.
type Obstacle string

// The obstacles. The Name of a Reason is in brackets.
const (
	Insufficient       Obstacle = "insufficient" // (the resource)
	PodSlots           Obstacle = "pod-slots"
	Taint              Obstacle = "taint" // (its key, if the release gives it)
	Cordon             Obstacle = "cordon"
	OtherNode          Obstacle = "other-node" // the pod is pinned to another
	Selector           Obstacle = "selector"
	HostPort           Obstacle = "host-port"
	VolumeInUse        Obstacle = "volume-in-use"
	AttachLimit        Obstacle = "attach-limit"
	ClaimMissing       Obstacle = "claim-missing"  // (the claim)
	ClaimDeleting      Obstacle = "claim-deleting" // (the claim)
	ClaimUnbound       Obstacle = "claim-unbound"
	VolumeMissing      Obstacle = "volume-missing"
	NoVolumeForNode    Obstacle = "no-volume-for-node"
	NoStorage          Obstacle = "no-storage"
	VolumeElsewhere    Obstacle = "volume-elsewhere"
	BindingTimeout     Obstacle = "binding-timeout"
	SpreadLabelMissing Obstacle = "spread-label-missing"
	Spread             Obstacle = "spread"
	Affinity           Obstacle = "affinity"
	AntiAffinity       Obstacle = "anti-affinity"
	Repelled           Obstacle = "repelled"
	// EitherAffinity was counted beside one of the three above, up to 1.21.
	EitherAffinity Obstacle = "either-affinity"
	Devices        Obstacle = "devices"
	Features       Obstacle = "features"
	NoNodes        Obstacle = "no-nodes"
	Gang           Obstacle = "gang"
)

// Reason is one of the reasons in the scheduler's message.
type Reason struct {
	// Rule and Obstacle are "" for words that podfit does not know.
	Rule     predicates.Name
	Obstacle Obstacle
	// Name is what the obstacle names, and Value a taint's.
	Name, Value string
	// Nodes is 0 if the reason is about no node in particular.
	Nodes int
	// Text is the scheduler's own, without the count.
	Text string
}

// wording is one way in which a reason has been put. Before 1.10 that was a predicate's name.
type wording struct {
	rule     predicates.Name
	obstacle Obstacle
	// pattern may capture a name and a value. name stands in for the first.
	pattern, name string
}

// wordings are tried in order, and IsBindingTimeout uses the first.
// Up to 1.17, a node's conditions had reasons of their own; they are read as today's taints.
var wordings = []wording{
	{predicates.VolumeBinding, BindingTimeout, bindingTimeout, ""},
	{predicates.NodeResourcesFit, PodSlots, `Too many pods|Insufficient (?:[pP]ods|PodCount)`, ""},
	{predicates.NodeResourcesFit, Insufficient, `Insufficient CPU`, "cpu"},
	{predicates.NodeResourcesFit, Insufficient, `Insufficient Memory`, "memory"},
	{predicates.NodeResourcesFit, Insufficient, `Insufficient (?P<name>[\w./-]*\w)`, ""},
	{predicates.TaintToleration, Taint, `taints? \{ ?(?P<name>[^\s:={}]+)(?:=(?P<value>[^\s:{}]*)| ?: ?(?P<value>[^\s{}]*))`, ""},
	{predicates.TaintToleration, Taint, `(?i)(?:^|\s)taint|NodeTaints|didn.t tolerate`, ""},
	{predicates.TaintToleration, Taint, `were not ready|NodeNotReady`, v1.TaintNodeNotReady},
	{predicates.TaintToleration, Taint, `unknown conditions|NodeUnknownCondition`, v1.TaintNodeUnreachable},
	{predicates.TaintToleration, Taint, `unavailable network|NodeNetworkUnavailable`, v1.TaintNodeNetworkUnavailable},
	{predicates.TaintToleration, Taint, `out of disk|disk pressure|NodeOutOfDisk|DiskPressure`, v1.TaintNodeDiskPressure},
	{predicates.TaintToleration, Taint, `memory pressure|MemoryPressure`, v1.TaintNodeMemoryPressure},
	{predicates.TaintToleration, Taint, `pid pressure`, v1.TaintNodePIDPressure},
	{predicates.NodeUnschedulable, Cordon, `were unschedulable|NodeUnschedulable`, ""},
	{predicates.NodeName, OtherNode, `requested (?:host|node )name|^HostName`, ""},
	{predicates.VolumeBinding, OtherNode, `satisfy plugin\S* \[?VolumeBinding`, ""},
	{predicates.NodeAffinity, OtherNode, `satisfy plugin|filtered out by the prefilter`, ""},
	{predicates.NodeVolumeLimits, AttachLimit, `max volume count|MaxVolumeCount`, ""},
	{predicates.VolumeRestrictions, VolumeInUse, `ReadWriteOncePod|no available disk|NoDiskConflict`, ""},
	{predicates.VolumeZone, VolumeElsewhere, `volume zone|VolumeZone`, ""},
	{predicates.VolumeBinding, VolumeElsewhere, `volume node affinity|Volume.s node affinity|VolumeNode\w*Conflict`, ""},
	{predicates.VolumeBinding, VolumeMissing, `non-existent (?:pv|persistentvolume)|persistentvolume "[^"]+" not found`, ""},
	{predicates.VolumeRestrictions, ClaimMissing, `persistentvolumeclaims? ` + quoted + ` not found|to create the persistentvolumeclaim ` + quoted, ""},
	{predicates.VolumeRestrictions, ClaimMissing, `could not find v1\.PersistentVolumeClaim "[\w-]+/(?P<name>[^"]+)"`, ""},
	{predicates.VolumeBinding, ClaimDeleting, `persistentvolumeclaim ` + quoted + ` is being deleted`, ""},
	{predicates.VolumeBinding, NoVolumeForNode, `available persistent volumes|VolumeBindingNoMatch`, ""},
	{predicates.VolumeBinding, NoStorage, `free storage`, ""},
	{predicates.VolumeBinding, ClaimUnbound, `(?i)unbound|volume|PVC`, ""},
	{predicates.NodeAffinity, Selector, `(?i)node ?affinity|node ?selector|affinity terms conflict|requested labels|NodeLabelPresence`, ""},
	{predicates.InterPodAffinity, Repelled, `existing pods anti|ExistingPodsAnti`, ""},
	{predicates.InterPodAffinity, EitherAffinity, `affinity/anti|MatchInterPodAffinity`, ""},
	{predicates.InterPodAffinity, AntiAffinity, `pod anti-affinity|PodAntiAffinity`, ""},
	{predicates.InterPodAffinity, Affinity, `pod affinity|PodAffinity`, ""},
	{predicates.PodTopologySpread, SpreadLabelMissing, `missing required label`, ""},
	{predicates.PodTopologySpread, Spread, `topology spread`, ""},
	{predicates.NodePorts, HostPort, `free ports|HostPorts`, ""},
	{predicates.DynamicResources, Devices, `(?i)allocate all claims|DynamicResources|resource ?(?:claim|class|driver)|(?:claim|class) parameters|device|fit resource`, ""},
	{predicates.NodeDeclaredFeatures, Features, `required features|declared features`, ""},
	{"", NoNodes, `no nodes available to schedule`, ""},
	{"", Gang, `(?i)tasks in gang|pod ?group|minCount`, ""},
}

const bindingTimeout = `(?i)prebind plugin "?VolumeBinding|VolumeBinding"? prebind|binding volumes|failed to bind volumes|VolumeBinding failed`

var wordingPatterns = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, w := range wordings {
		all = append(all, regexp.MustCompile(w.pattern))
	}
	return all
})

// IsBindingTimeout reports whether a message says that the scheduler chose a node, and then waited in vain for the pod's volumes.
func IsBindingTimeout(text string) bool { return wordingPatterns()[0].MatchString(text) }

// Preemption is what the message says of making room by evicting pods of lower priority.
type Preemption struct {
	// NotHelpful counts the nodes where evicting could not help, and NoVictims those that have no pod of lower priority.
	NotHelpful, NoVictims int
	// Never is set if the pod's preemptionPolicy forbids it, and UnderWay if its victims are terminating.
	Never, UnderWay bool
}

// Unschedulable is the scheduler's message.
type Unschedulable struct {
	// Nodes is how many it has tried, or 0 if it does not say.
	Nodes      int
	Reasons    []Reason
	Preemption Preemption
}

var (
	// schedulingLead is all that comes before the first reason. It may have lost its start, or be only an ellipsis.
	schedulingLead = regexp.MustCompile(`^[.… ]*(?:(?:0/(\d{1,9}) |/?\d* ?)nodes? (?:are |is )?(?:un)?available|` +
		`No nodes are available that match all of the [a-z ]*|.*fit failure summary on nodes )?[:.,]* *`)
	// schedulingTail begins with what the PostFilter plugins say, with a gang's counts of pods, or after the last reason.
	schedulingTail = regexp.MustCompile(`\.? *(?:no new claims to deallocate|still not schedulable|preemption:)|` +
		`[,:]? *\d+ (?:Preemption is not helpful|No preemption victims)|, (?:\d+ [A-Z][a-z]+, )*\d+ minAvailable|: \d+ scheduled, |` +
		`\.+(?:[\s(]|[^[:ascii:]]|$)|[…。]`)
	// reasonStart cuts only where a count or an old predicate's name follows, as a taint's text may have a comma.
	// Somebody who puts each reason on a line of its own may drop the commas.
	reasonStart  = regexp.MustCompile(`(?:,|:) (\d+ \pL)|, ?([A-Z]|\d+ )| (?:- )?(\d+ (?:node\(s\)|Insufficient|Too many))`)
	reasonCount  = regexp.MustCompile(`^(\d{1,9}) | \((\d{1,9})\)$| \(repeated (\d{1,9}) times\)$`)
	notHelpful   = regexp.MustCompile(`(\d{1,9}) Preemption is not helpful`)
	noVictims    = regexp.MustCompile(`(\d{1,9}) No preemption victims`)
	ofSingleNode = regexp.MustCompile(`(?:.*failed to fit in any node)? ?fit failure on node \([^)]*\): `)
)

// ParseScheduling takes a message of the scheduler apart. The message may be cut short at either end.
func ParseScheduling(text string) (u Unschedulable) {
	text = strings.Join(strings.Fields(text), " ")
	if lead := schedulingLead.FindStringSubmatch(text); lead != nil {
		u.Nodes, _ = strconv.Atoi(lead[1])
		text = text[len(lead[0]):]
	}
	if tail := schedulingTail.FindStringIndex(text); tail != nil {
		text, u.Preemption = text[:tail[0]], parsePreemption(text[tail[0]:])
	}
	for part := range strings.Lines(reasonStart.ReplaceAllString(ofSingleNode.ReplaceAllString(text, "\n"), "\n$1$2$3")) {
		if part = strings.TrimSpace(part); part != "" {
			u.Reasons = append(u.Reasons, parseReason(part))
		}
	}
	return u
}

func parseReason(text string) Reason {
	reason := Reason{Text: reasonCount.ReplaceAllString(text, "")}
	if count := reasonCount.FindStringSubmatch(text); count != nil {
		reason.Nodes, _ = strconv.Atoi(count[1] + count[2] + count[3])
	}
	for i, pattern := range wordingPatterns() {
		if at := pattern.FindStringSubmatchIndex(reason.Text); at != nil {
			reason.Rule, reason.Obstacle = wordings[i].rule, wordings[i].obstacle
			reason.Name = wordings[i].name + string(pattern.ExpandString(nil, "${name}", reason.Text, at))
			reason.Value = string(pattern.ExpandString(nil, "${value}", reason.Text, at))
			break
		}
	}
	if whole := wholeResource(reason.Name); reason.Obstacle == Insufficient && whole != reason.Name {
		return parseReason(strings.Replace(text, "Insufficient "+reason.Name, "Insufficient "+whole, 1))
	}
	return reason
}

// wholeResource completes the name of a built-in resource that has been cut short, and returns any other name as it is.
func wholeResource(name string) string {
	for _, whole := range []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory, v1.ResourcePods, v1.ResourceEphemeralStorage} {
		if strings.HasPrefix(string(whole), name) {
			return string(whole)
		}
	}
	return name
}

func parsePreemption(text string) Preemption {
	count := func(pattern *regexp.Regexp) (n int) {
		if found := pattern.FindStringSubmatch(text); found != nil {
			n, _ = strconv.Atoi(found[1])
		}
		return n
	}
	return Preemption{
		NotHelpful: count(notHelpful), NoVictims: count(noVictims), Never: strings.Contains(text, "preemptionPolicy=Never"),
		UnderWay: strings.Contains(text, "terminating pod on the nominated node") || strings.Contains(text, "found a potential placement"),
	}
}
