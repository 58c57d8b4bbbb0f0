package explain

import (
	"bufio"
	"encoding/xml"
	"io"
	"strings"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/simulate"
)

// WriteJUnit writes the report as JUnit XML, with a test case for each subject. A failure holds the subject's text. A workload
// that was not checked, or was stuck before the manifests, is skipped. The warnings are the suite's output.
func (r *Report) WriteJUnit(w io.Writer) (err error) {
	defer fault.Recover(&err)
	suite := junit.Testsuite{Name: "podfit", Time: "0"}
	for i, b := range r.Briefs() {
		s := &r.Subjects[i]
		test := junit.Testcase{Classname: prose.Printable(s.Namespace), Name: prose.Printable(s.Kind + " " + s.Name)}
		if !s.OK {
			var text strings.Builder
			t := &textWriter{Writer: bufio.NewWriter(&text), TextOptions: TextOptions{Width: defaultWidth}, report: r}
			t.subject(s, nil)
			if err := t.Flush(); err != nil {
				return err
			}
			test.Failure = &junit.Result{Message: prose.Printable(b.Cause), Type: prose.Printable(string(b.Code)), Data: text.String()}
		} else if s.Hold == simulate.NotChecked {
			test.Skipped = &junit.Result{Message: "podfit cannot build its pods."}
		}
		suite.AddTestcase(test)
	}
	if r.Scope != nil {
		for _, name := range r.Scope.StuckBefore {
			suite.AddTestcase(junit.Testcase{Name: prose.Printable(name), Skipped: &junit.Result{Message: "It was stuck before this change, and is no worse for it."}})
		}
	}
	// Some systems take a suite with no test for a failed run.
	if suite.Tests == 0 {
		suite.AddTestcase(junit.Testcase{Classname: "podfit", Name: prose.Printable(nothingToReport(r))})
	}
	if warnings := caveatsOf(r).Lines; len(warnings) > 0 {
		suite.SystemOut = &junit.Output{}
		for _, line := range warnings {
			suite.SystemOut.Data += "Warning: " + prose.Printable(line) + "\n"
		}
	}
	var suites junit.Testsuites
	suites.AddSuite(suite)
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	return suites.WriteXML(w)
}
