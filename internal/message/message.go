// Package message reads the messages that a cluster records about a pod that does not start. A cluster keeps only their text, so
// this is the one place that knows their words. It knows no object.
//
// [Parse] tells what a message blames. [ParseScheduling] takes the scheduler's apart. [Find] finds one within any text.
package message

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Topic is what a message is about. Topics add up to a set.
type Topic uint

// The topics, in the order of a pod's life.
const (
	Refusal Topic = 1 << iota
	// Queueing is a queue's reason for not admitting a workload.
	Queueing
	Scheduling
	Provisioning
	Rejection
	Mounting
	Sandbox
	Image
	Configuration
	NodeHealth
	// Launch is an autoscaler's failure to add a node.
	Launch
)

// Fault names a known cause. Only those that code asks for have a constant.
type Fault string

// The faults that code asks for.
const (
	NotFound      Fault = "not-found"
	WrongPlatform Fault = "wrong-platform"
	NoNetwork     Fault = "no-network"
	KubeletSilent Fault = "kubelet-silent"
	WebhookDown   Fault = "webhook-down"
	WebhookDenied Fault = "webhook-denied"
	PolicyDenied  Fault = "policy-denied"
	NoParameter   Fault = "no-parameter"
	QuotaExceeded Fault = "quota-exceeded"
	// AwaitsProvisioner, AwaitsPod and NoVolumeNoClass are what the volume controller says of a claim that waits.
	AwaitsProvisioner Fault = "awaits-provisioner"
	AwaitsPod         Fault = "awaits-pod"
	NoVolumeNoClass   Fault = "no-volume-no-class"
)

// Trait says more of a fault. Traits add up to a set.
type Trait uint

// The traits.
const (
	// OfNode is a fault that lies with the node, so that the same pod may start on another.
	OfNode Trait = 1 << iota
	// OfNetworkPlugin is one that the network plugin's pod on the node may explain.
	OfNetworkPlugin
	// Vague is a symptom. Another message about the same object may give the reason.
	Vague
	// Broad names the part that fails, but not why. A line of that part's log may.
	Broad
)

// parser is one row of the list in parsers.go.
type parser struct {
	topics Topic
	fault  Fault
	traits Trait
	// pattern may capture a name, a detail and a kind. kind stands in for the last.
	pattern, kind string
	// meaning is a clause, and step begins with a verb. Both may refer to the captures and to the fields of Names, as ${name}.
	meaning, step string
}

var patterns = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, p := range parsers {
		all = append(all, regexp.MustCompile("(?s)"+p.pattern))
	}
	return all
})

// Cause is what a message says. Its Fault is "" if podfit does not know the words.
type Cause struct {
	Topic Topic
	Fault Fault
	// Kind and Name are those of what the message blames, and Detail is a key, a path or the like. Each may be "".
	Kind, Name, Detail string

	traits        Trait
	meaning, step string
}

// Parse reads a message. reason is that of its Event, condition or waiting container, and may be "".
func Parse(reason, text string) Cause {
	return ParseAs(TopicOf(reason, text), text)
}

// ParseAs reads a message whose topic is known.
func ParseAs(topic Topic, text string) Cause {
	cause := firstMatch(text, func(p *parser) bool { return p.topics&topic != 0 })
	cause.Topic = topic
	return cause
}

// Blames looks in a message for one fault, whatever else the message says.
func Blames(fault Fault, text string) (_ Cause, found bool) {
	cause := firstMatch(text, func(p *parser) bool { return p.fault == fault })
	return cause, cause.Fault != ""
}

func firstMatch(text string, applies func(*parser) bool) Cause {
	for i := range parsers {
		p := &parsers[i]
		if !applies(p) {
			continue
		}
		pattern := patterns()[i]
		if at := pattern.FindStringSubmatchIndex(text); at != nil {
			captured := func(name string) string {
				return strings.Join(strings.Fields(string(pattern.ExpandString(nil, "${"+name+"}", text, at))), " ")
			}
			return Cause{
				Fault: p.fault, Kind: cmp.Or(p.kind, kindSpelt(captured("kind"))), Name: captured("name"), Detail: captured("detail"),
				traits: p.traits, meaning: p.meaning, step: p.step,
			}
		}
	}
	return Cause{}
}

var kinds = []string{"ConfigMap", "PersistentVolume", "PersistentVolumeClaim", "RuntimeClass", "Secret", "ServiceAccount", "StorageClass"}

// kindSpelt returns a kind as the API spells it. Messages have it in lower case.
func kindSpelt(word string) string {
	if i := slices.IndexFunc(kinds, func(kind string) bool { return strings.EqualFold(kind, word) }); i >= 0 {
		return kinds[i]
	}
	return word
}

// Is reports whether the fault has a trait.
func (c Cause) Is(trait Trait) bool { return c.traits&trait != 0 }

// Explains reports whether the message gives a reason that podfit knows, and not only a symptom.
func (c Cause) Explains() bool { return c.Fault != "" && !c.Is(Vague) }

// Facts tell one cause from another.
func (c Cause) Facts() []string { return []string{string(c.Fault), c.Kind, c.Name, c.Detail} }

// Names are those of the objects around a message. One that is "" is put in words, such as "its node".
type Names struct{ Namespace, Node, Image, Class, Provisioner string }

// Meaning returns the cause as a clause, or "" if it is not known.
func (c Cause) Meaning(names Names) string { return c.fill(c.meaning, names) }

// Step returns what to do about it, or "".
func (c Cause) Step(names Names) string { return c.fill(c.step, names) }

func (c Cause) fill(template string, names Names) string {
	named := func(lead, name, otherwise string) string {
		if name == "" {
			return otherwise
		}
		return lead + name
	}
	return os.Expand(template, func(variable string) string {
		switch variable {
		case "kind":
			return c.Kind
		case "name":
			return c.Name
		case "detail":
			return c.Detail
		case "namespace":
			return named("namespace ", names.Namespace, "the pod's namespace")
		case "node":
			return named("", names.Node, "the node")
		case "image":
			return named("image ", names.Image, "the image")
		case "class":
			return named("StorageClass ", names.Class, "the claim's StorageClass")
		case "provisioner":
			return named("", names.Provisioner, "the provisioner")
		}
		return "${" + variable + "}"
	})
}
