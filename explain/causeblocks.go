package explain

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
)

// This file groups the subjects that fail, by the kind of cause first.

// family is the causes that have one heading, the widest first.
type family struct {
	Heading string
	Blocks  []causeBlock
	// Subjects has each once.
	Subjects []*Subject
	// Hidden counts further causes, which get no block.
	Hidden int
}

// Title is as in "Too little cpu: 32 workloads".
func (f family) Title() string { return f.Heading + ": " + prose.Count(len(f.Subjects), "workload") }

// causeBlock is one cause with the subjects that it stops, of which the first is the example.
type causeBlock struct {
	Summary  string
	Subjects []*Subject
	// Findings are the example's, where they add to Summary.
	Findings []Finding
	// Message is the API server's or the scheduler's.
	Message string
	// Fix may be nil. Covered is set instead if an earlier block's was verified for these too.
	Fix     *Fix
	Covered bool
	// Short is set if only the cause is told.
	Short bool

	// shared is set if the subjects' fixes were verified together.
	shared bool
}

// familiesOf gives a subject one block for all the causes that it has alone, and one block to causes that read the same.
// A caller may have taken subjects out of the report, and a stored one may have no causes.
func familiesOf(r *Report, failing []*Subject) (families []family) {
	byRef, told, alone := map[SubjectRef]*Subject{}, map[*Subject]bool{}, map[*Subject]bool{}
	for _, s := range failing {
		byRef[s.ref()] = s
	}
	type words struct{ heading, summary string }
	blockAt := map[words]int{}
	add := func(cause RootCause, subjects []*Subject) {
		if len(subjects) == 0 || len(subjects) == 1 && alone[subjects[0]] {
			return
		}
		key := words{cmp.Or(cause.Heading, headingOf(cause.Code)), cause.Summary}
		i := slices.IndexFunc(families, func(f family) bool { return f.Heading == key.heading })
		if i < 0 {
			i, families = len(families), append(families, family{Heading: key.heading})
		}
		f := &families[i]
		if at, same := blockAt[key]; same && key.summary != "" {
			f.Blocks[at].Subjects, f.Blocks[at].shared = append(f.Blocks[at].Subjects, subjects...), false
		} else {
			blockAt[key], f.Blocks = len(f.Blocks), append(f.Blocks, causeBlock{Summary: cause.Summary, Subjects: subjects, shared: cause.SharedFixes})
		}
		for _, s := range subjects {
			told[s], alone[s] = true, alone[s] || len(subjects) == 1
		}
	}
	for _, cause := range r.Causes {
		add(cause, xslices.Filter(xslices.Map(cause.Subjects, func(ref SubjectRef) *Subject { return byRef[ref] }), func(s *Subject) bool { return s != nil }))
	}
	for _, s := range xslices.Filter(failing, func(s *Subject) bool { return !told[s] }) {
		add(RootCause{}, []*Subject{s})
	}
	for i := range families {
		f := &families[i]
		for j := range f.Blocks {
			f.Blocks[j].Subjects = distinctSubjects(f.Blocks[j].Subjects)
		}
		slices.SortStableFunc(f.Blocks, func(a, b causeBlock) int { return cmp.Compare(len(b.Subjects), len(a.Subjects)) })
		f.Subjects = distinctSubjects(slices.Concat(xslices.Map(f.Blocks, func(b causeBlock) []*Subject { return b.Subjects })...))
	}
	slices.SortStableFunc(families, func(a, b family) int { return cmp.Compare(len(b.Subjects), len(a.Subjects)) })
	return families
}

func distinctSubjects(subjects []*Subject) []*Subject {
	seen := sets.New[*Subject]()
	return xslices.Filter(subjects, func(s *Subject) bool {
		known := seen.Has(s)
		seen.Insert(s)
		return !known
	})
}

// shorten keeps the first block of each family, then the second, and so on. The first few that it keeps get their fixes.
func shorten(families []family) {
	const withFixes, listed = 5, 10
	kept, counts := 0, make([]int, len(families))
	for round, more := 0, true; more; round++ {
		more = false
		for i, f := range families {
			if round < len(f.Blocks) && kept < listed {
				f.Blocks[round].Short = kept >= withFixes
				kept, counts[i], more = kept+1, counts[i]+1, true
			}
		}
	}
	for i, f := range families {
		families[i].Blocks, families[i].Hidden = f.Blocks[:counts[i]], len(f.Blocks)-counts[i]
	}
}

// fillIn gives each block its findings and its fix, and returns them all.
func fillIn(families []family) (blocks []causeBlock) {
	var fixed []causeBlock
	for _, f := range families {
		for i := range f.Blocks {
			b := &f.Blocks[i]
			if b.fillIn(fixed); b.Fix != nil && !b.Short {
				fixed = append(fixed, *b)
			}
			blocks = append(blocks, *b)
		}
	}
	return blocks
}

func (b *causeBlock) fillIn(earlier []causeBlock) {
	first, several := b.Subjects[0], len(b.Subjects) > 1
	b.Message = firstMessage(first)
	b.Findings, _ = splitCauses(first, worthReading(first))
	if several {
		b.Findings = nil
		for _, finding := range worthReading(first) {
			finding.Summary = strings.TrimSpace(strings.TrimPrefix(finding.Summary, b.Summary))
			if finding.Severity == Cause && finding.Code != ZoneDown && finding.Summary != "" && len(b.Findings) == 0 {
				b.Findings = append(b.Findings, finding)
			}
		}
		b.Summary = prose.OfEach(b.Summary)
	}
	if len(first.Fixes) == 0 {
		return
	}
	fix := first.Fixes[0]
	differs := func(s *Subject) bool { return len(s.Fixes) == 0 || s.Fixes[0].Summary != fix.Summary }
	if several && fix.For == "" && (slices.ContainsFunc(b.Subjects, differs) || fix.Verified && !b.shared && !first.SharedFixes) {
		fix.For = first.Kind + " " + first.Name
	} else if several && strings.HasPrefix(fix.Result, "runs on") {
		fix.Result = first.Name + " " + fix.Result
	}
	b.Covered = slices.ContainsFunc(earlier, func(other causeBlock) bool {
		same := other.Subjects[0] == first || other.Subjects[0].SharedFixes && first.SharedFixes
		return same && other.Fix.Summary == fix.Summary && other.Fix.For == fix.For
	})
	if !b.Covered {
		b.Fix = &fix
	}
}

// Who names the block's subjects, as in "Deployments shop/web, cart and 27 more".
func (b causeBlock) Who() string {
	if len(b.Subjects) == 1 {
		return layout.Headline(&b.Subjects[0].Subject)
	}
	return nameSubjects(b.Subjects)
}

func nameSubjects(subjects []*Subject) string {
	first := subjects[0]
	oneKind := !slices.ContainsFunc(subjects, func(s *Subject) bool { return s.Kind != first.Kind })
	names := make([]string, len(subjects))
	for i, s := range subjects {
		if names[i] = s.Name; i == 0 || s.Namespace != subjects[i-1].Namespace {
			names[i] = s.Namespace + "/" + s.Name
		}
		if !oneKind {
			names[i] = s.Kind + " " + names[i]
		}
	}
	if oneKind {
		return prose.Pick(len(subjects), first.Kind, first.Kind+"s") + " " + prose.Few(names)
	}
	return prose.Few(names)
}

// Example words what the block's findings say of its first subject, where it has several.
func (b causeBlock) Example() string {
	if len(b.Subjects) == 1 || len(b.Findings) == 0 {
		return ""
	}
	who, summary := b.Subjects[0].Kind+" "+b.Subjects[0].Name, b.Findings[0].Summary
	example := "For example, for " + who + ": " + summary
	if rest, isOwn := strings.CutPrefix(summary, "It "); isOwn {
		example = "For example, " + who + " " + rest
	}
	if where := newPlace(b.Findings, 0); where != "" {
		example += " At " + where + "."
	}
	return example
}

const coveredNote = "The fix above covers this too."
