package explain

import (
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/store"
)

// sarifText keeps brackets from becoming links, and braces from becoming placeholders.
var sarifText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

// WriteSARIF writes the report as SARIF 2.1.0, with a result for each of [Report.WriteGitHub]'s errors and warnings. The rule is the
// finding's code. A result that is about no manifest is placed in the snapshot's file, since code scanning needs a file.
func (r *Report) WriteSARIF(w io.Writer) (err error) {
	defer fault.Recover(&err)
	run := sarif.NewRun()
	run.Tool = sarif.NewTool().WithDriver(sarif.NewToolComponent().WithName("podfit"))
	for _, a := range annotationsOf(r) {
		run.AddRule(a.code)
		result := sarif.NewResult().WithRuleID(a.code).WithLevel(sarif.LevelWarning).
			WithMessage(sarif.NewTextMessage(sarifText.Replace(a.title + ". " + strings.Join(a.lines, "\n"))))
		if a.fails {
			result.Level = sarif.LevelError
		}
		if a.file == "" && r.Scope != nil && len(r.Scope.Inputs) > 0 && r.Scope.Inputs[0] != store.StandardInput && r.Scope.Inputs[0] != store.LiveCluster {
			a.file = r.Scope.Inputs[0]
		}
		location := sarif.NewLocation()
		if a.file != "" {
			uri := (&url.URL{Path: filepath.ToSlash(a.file)}).String()
			location.PhysicalLocation = sarif.NewPhysicalLocation().WithArtifactLocation(sarif.NewArtifactLocation().WithURI(uri)).
				WithRegion(sarif.NewRegion().WithStartLine(max(1, a.line)))
		}
		if a.subject != "" {
			location.AddLogicalLocation(sarif.NewLogicalLocation().WithFullyQualifiedName(a.subject))
		}
		run.AddResult(result.AddLocation(location))
	}
	log := sarif.NewReport()
	log.AddRun(run)
	if err := log.PrettyWrite(w); err != nil {
		return err
	}
	_, err = io.WriteString(w, "\n")
	return err
}
