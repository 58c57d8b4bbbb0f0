package explain

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
)

// annotation is one thing that a CI system shows beside a line. Its texts are printable.
type annotation struct {
	// fails is set for a subject that is not OK. Any other is a warning.
	fails bool
	code  string
	// subject is empty for a warning about the whole answer.
	subject, title string
	lines          []string
	// file is empty if it is about no file, and line 0 if about none of its lines.
	file string
	line int
}

// annotationsOf gives one for each subject that fails, each trap in a workload that changes, and each warning.
func annotationsOf(r *Report) (all []annotation) {
	add := func(a annotation, at Location, lines ...string) {
		if at != (Location{}) {
			lines = append(lines, "At "+at.String()+".")
		}
		for _, line := range slices.DeleteFunc(lines, func(line string) bool { return line == "" }) {
			a.lines = append(a.lines, prose.Printable(line))
		}
		// The values are what a pull request changes. Manifests that were piped in have no file but their template.
		if a.file, a.line = at.File, at.Line; at.ValuesFile != "" {
			a.file, a.line = at.ValuesFile, at.ValuesLine
		} else if at.File == store.StandardInput {
			a.file, a.line = at.Template, 0
		}
		a.subject, a.title = prose.Printable(a.subject), prose.Printable(a.title)
		all = append(all, a)
	}
	for i, b := range r.Briefs() {
		s, name := &r.Subjects[i], b.Kind+" "+b.Namespace+"/"+b.Name
		if !s.OK {
			fix := ""
			if len(s.Fixes) > 0 {
				fix = s.Fixes[0].label(0) + s.Fixes[0].standing() + ": " + b.Fix
			}
			add(annotation{fails: true, code: cmp.Or(string(b.Code), "CannotRun"), subject: name, title: b.Headline}, placeToMend(s, b.Code), b.Cause, fix, b.Caution)
		}
		for _, f := range s.Findings {
			if f.Severity == Trap && !s.Unchanged {
				add(annotation{code: string(f.Code), subject: name, title: name}, f.Location, f.Summary)
			}
		}
	}
	for _, line := range caveatsOf(r).Lines {
		add(annotation{code: "Unchecked", title: "Something went unchecked"}, Location{}, line)
	}
	return all
}

// placeToMend is the first fix's, if that undoes something in a manifest, or else the cause's or the subject's.
func placeToMend(s *Subject, cause Code) Location {
	if len(s.Fixes) > 0 && !s.Fixes[0].TradeOff && len(s.Fixes[0].Changes) > 0 && len(s.Fixes[0].Changes[0].Locations) > 0 {
		return s.Fixes[0].Changes[0].Locations[0]
	} else if i := slices.IndexFunc(s.Findings, func(f Finding) bool { return f.Code == cause }); i >= 0 {
		return cmp.Or(s.Findings[i].Location, s.Location)
	}
	return s.Location
}

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// WriteGitHub writes the report as workflow commands, which GitHub Actions shows as annotations: an error for each subject that
// is not OK, a warning for each trap and for what went unchecked, and a notice that sums up. No name or message becomes a command.
func (r *Report) WriteGitHub(w io.Writer) (err error) {
	defer fault.Recover(&err)
	out := bufio.NewWriter(w)
	for _, a := range annotationsOf(r) {
		level, place := "warning", ""
		if a.fails {
			level = "error"
		}
		if a.file != "" {
			place = "file=" + githubProperty.Replace(prose.Printable(a.file)) + ","
		}
		if a.line > 0 {
			place += fmt.Sprintf("line=%d,", a.line)
		}
		_, _ = fmt.Fprintf(out, "::%s %stitle=%s::%s\n", level, place, githubProperty.Replace(a.title), githubMessage.Replace(strings.Join(a.lines, "\n")))
	}
	summary := strings.Join(append([]string{strings.TrimSuffix(overview(r), ".") + "."}, asidesOf(r.Scope)...), " ")
	_, _ = fmt.Fprintf(out, "::notice title=podfit::%s\n", githubMessage.Replace(prose.Printable(summary)))
	return out.Flush()
}
