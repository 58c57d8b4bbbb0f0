package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/fix/patch"
	"github.com/podfit/podfit/internal/input/source"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/snapshot"
)

// WithSources has subjects, findings and fixes name the files and lines of their manifests.
func WithSources(sources *snapshot.Sources) Option {
	return func(s *settings) { s.sources = (*source.Index)(sources) }
}

// Location is where a field is written or, if it is absent, its nearest parent. The zero value is nowhere.
type Location struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Template is the one that Helm's "# Source:" comment names.
	Template string `json:"template,omitempty"`
	// ValuesFile and ValuesLine are set if the field's path and value single out one line of the chart's values.
	ValuesFile string `json:"valuesFile,omitempty"`
	ValuesLine int    `json:"valuesLine,omitempty"`
}

// String is as in "release.yaml:20, from web/templates/deployment.yaml and values.yaml:4". It is empty for the zero value.
func (l Location) String() string {
	if l.File == "" {
		return ""
	}
	text, joiner := fmt.Sprintf("%s:%d", l.File, l.Line), ", from "
	if l.Template != "" {
		text, joiner = text+joiner+l.Template, " and "
	}
	if l.ValuesFile != "" {
		text += fmt.Sprintf("%s%s:%d", joiner, l.ValuesFile, l.ValuesLine)
	}
	return text
}

func (e *explainer) locateAll() {
	found := map[source.Name]*source.Manifest{}
	find := func(kind, namespace, name string) *source.Manifest {
		key := source.Name{Kind: kind, Namespace: namespace, Name: name}
		if _, known := found[key]; !known {
			found[key] = e.sources.Find(key)
		}
		return found[key]
	}
	for i := range e.subjects {
		s := &e.subjects[i]
		if first := e.firstToPreempt(s); first != s {
			if m := find(first.Kind, first.Namespace, first.Name); m != nil {
				s.Location = Location(m.AtField(preemptionField(first), nil))
			}
		} else if m := find(s.Kind, s.Namespace, s.Name); m != nil {
			s.Location = Location(m.AtField("", nil))
			// Where the update is refused, the other findings are about the pods that the cluster has.
			refused := slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.Code == UpdateRefused })
			for j, f := range s.Findings {
				if !refused || f.Code == UpdateRefused {
					s.Findings[j].Location = Location(m.AtField(f.Field, suspectsOf(f)))
				}
			}
		}
		for _, fix := range s.Fixes {
			for j := range fix.Changes {
				// Subjects that share a fix share its changes.
				c := &fix.Changes[j]
				if m := find(c.Kind, c.Namespace, c.Name); m != nil && c.Locations == nil {
					// After a release, its objects are in the cluster, and are still best changed in their manifests.
					if c.Op == OpPatch && len(c.Edits) == 0 {
						c.Command, c.Edits = "", xslices.Map(c.Patch, func(o PatchOperation) string { return patch.Operation(o).String() })
					}
					for _, operation := range c.Patch {
						c.Locations = append(c.Locations, Location(m.AtPointer(operation.Path, operation.Op != "add")))
					}
				}
			}
		}
	}
}

// firstToPreempt follows a chain of preemptions back to the manifest that began it. It returns s if that is no victim.
func (e *explainer) firstToPreempt(s *Subject) *Subject {
	for hops := 0; s.PreemptedBy != "" && hops < len(e.subjects); hops++ {
		i := slices.IndexFunc(e.subjects, func(other Subject) bool { return other.Kind+" "+other.Namespace+"/"+other.Name == s.PreemptedBy })
		if i < 0 {
			break
		}
		s = &e.subjects[i]
	}
	return s
}

func preemptionField(s *Subject) string {
	if i := slices.IndexFunc(s.Findings, func(f Finding) bool { return f.Code == Preemption }); i >= 0 {
		return s.Findings[i].Field
	}
	return ""
}

// suspectsOf returns the values and keys that a finding's evidence blames, so that the line within its field can be found.
func suspectsOf(f Finding) (suspects []string) {
	for _, evidence := range f.Facts.Unpack().Evidence {
		for _, label := range evidence.Labels {
			suspects = append(append(suspects, label.Wanted...), label.Key)
		}
		if evidence.Shortage != nil {
			suspects = append(suspects, string(evidence.Shortage.Resource))
		}
	}
	return slices.DeleteFunc(suspects, func(text string) bool { return text == "" || strings.EqualFold(text, "true") })
}

// newPlace returns where one of some findings is, unless it is a note or an earlier one is there too.
// Of those about no field, only the first is placed, and only if no other is.
func newPlace(findings []Finding, i int) string {
	hasField := func(f Finding) bool { return f.Severity != Note && f.Field != "" }
	isRepeated := slices.ContainsFunc(findings[:i], func(f Finding) bool { return hasField(f) && f.Location == findings[i].Location })
	if hasField(findings[i]) && !isRepeated || i == 0 && findings[0].Severity != Note && !slices.ContainsFunc(findings, hasField) {
		return findings[i].Location.String()
	}
	return ""
}

// editsOf returns a change's edits, each with its line if that is known.
func editsOf(c Change) []string {
	edits := slices.Clone(c.Edits)
	for i := range min(len(edits), len(c.Locations)) {
		edits[i] += "  # " + c.Locations[i].String()
	}
	return edits
}
