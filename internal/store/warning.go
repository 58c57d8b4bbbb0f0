package store

import (
	"fmt"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/podfit/podfit/internal/prose"
)

// Warning is a snapshot.Warning.
type Warning struct{ Code, Message, Command string }

// Warnings is a list that holds each warning once.
type Warnings []Warning

// Put adds those that the list lacks.
func (l *Warnings) Put(warnings ...Warning) {
	for _, w := range warnings {
		if !slices.Contains(*l, w) {
			*l = append(*l, w)
		}
	}
}

// Add puts a warning that has no command.
func (l *Warnings) Add(code, format string, args ...any) {
	l.Put(Warning{Code: code, Message: fmt.Sprintf(format, args...)})
}

// AddGap puts a warning that a whole snapshot would not get, with the command that saves one.
func (l *Warnings) AddGap(code, format string, args ...any) {
	l.Put(Warning{Code: code, Message: fmt.Sprintf(format, args...), Command: SaveCommand(false)})
}

// The codes of the warnings from reading and capturing.
const (
	UnknownField     = "UnknownField"
	UnsupportedType  = "UnsupportedType"
	DuplicateObject  = "DuplicateObject"
	PartialList      = "PartialList"
	EmptyInput       = "EmptyInput"
	CaptureForbidden = "CaptureForbidden"
	CaptureNotServed = "CaptureNotServed"
	CaptureFailed    = "CaptureFailed"
	Described        = "Described"
	DuplicateKey     = "DuplicateKey"
	SkippedFile      = "SkippedFile"
	// PartialNamespaces, among a snapshot's own warnings, means that it surely lacks some of the nodes' pods.
	PartialNamespaces = "PartialNamespaces"
)

// The codes of the warnings about what a snapshot lacks.
const (
	NoNodes            = "NoNodes"
	NoPods             = "NoPods"
	PodsMissing        = "PodsMissing"
	PodsOnMissingNodes = "PodsOnMissingNodes"
	KindMissing        = "KindMissing"
	Unchecked          = "Unchecked"
)

// The codes of the warnings about what a simulation could not follow.
const (
	Unexplained   = "Unexplained"
	UnknownChange = "UnknownChange"
	NotModelled   = "NotModelled"
	NotChecked    = "NotChecked"
	DependsOnTies = "DependsOnTies"
	MayRecur      = "MayRecur"
)

// The codes of the warnings from admission.
const (
	AdmissionNotRun  = "AdmissionNotRun"
	AdmissionGuessed = "AdmissionGuessed"
)

// The codes of the warnings that only repeat why a subject is not ok.
const (
	ImmutableField = "ImmutableField"
	DrainBlocked   = "DrainBlocked"
)

// Digest shortens warnings for people. Many of one code become one line, those about kinds that
// the cluster does not serve and those that repeat a subject go, and CaptureCommand stands for their commands.
func Digest(warnings []Warning) (lines, commands []string) {
	const mostOfACode = 3
	count, told := map[string]int{}, map[string]bool{CaptureNotServed: true, ImmutableField: true, DrainBlocked: true}
	warnings = joinForbidden(warnings)
	for _, w := range warnings {
		count[w.Code]++
	}
	for _, w := range warnings {
		if w.Command != "" {
			commands = []string{CaptureCommand}
		}
		if told[w.Code] {
			continue
		}
		if told[w.Code] = count[w.Code] > mostOfACode; told[w.Code] {
			w.Message += fmt.Sprintf(" (and %d more like it)", count[w.Code]-1)
		}
		lines = append(lines, w.Message)
	}
	return lines, commands
}

// NotAllowed words the warning about a kind that a capture may not list.
const NotAllowed = "the capture was not allowed to list %s, so the snapshot has none"

// joinForbidden makes one warning of those, which names all the rights that are lacking.
func joinForbidden(warnings []Warning) (joined []Warning) {
	lead, tail, _ := strings.Cut(NotAllowed, "%s")
	var kinds []string
	at := 0
	for _, w := range warnings {
		what, is := strings.CutPrefix(w.Message, lead)
		resource, _, _ := strings.Cut(strings.TrimSuffix(what, tail), ".")
		if !is {
			joined = append(joined, w)
		} else if kinds = append(kinds, resource); len(kinds) == 1 {
			at, joined = len(joined), append(joined, w)
		}
	}
	if kinds = slices.Compact(kinds); len(kinds) > 1 {
		joined[at].Message = "the capture was not allowed to list " + prose.List(kinds) + ". The right to list those would complete the answer."
	}
	return joined
}

// late reports whether a supported release may not serve a kind. kubectl lists nothing if one is unknown.
func late(k *Kind) bool {
	return k.Group == resourcev1.GroupName || strings.HasPrefix(k.Kind, "MutatingAdmissionPolicy")
}

// CaptureCommand is what people are told to run for a whole snapshot, after SaveLead.
const CaptureCommand, SaveLead = "podfit capture -o capture.yaml", "To save a whole snapshot:"

// SaveCommand returns the kubectl command whose output is a whole snapshot, for programs that have no podfit command. It lists the kinds
// of dynamic resource allocation only if devices is set.
func SaveCommand(devices bool) string {
	var resources []string
	for _, k := range Kinds {
		if !late(k) || devices && k.Group == resourcev1.GroupName && k.Kind != "DeviceTaintRule" {
			resources = append(resources, k.Resource)
		}
	}
	return "kubectl get " + strings.Join(resources, ",") + ",hpa -A -o yaml"
}
