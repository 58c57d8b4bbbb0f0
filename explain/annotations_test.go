package explain_test

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/jstemmer/go-junit-report/v2/junit"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
)

const awkward = "a,b:c 100%0A ]]> <b> [link](1) {0}\n::error::second\r\x1b[2J\x00\uFFFE"

func awkwardReport() *explain.Report {
	report := withTextEverywhere(awkward)
	for i := range report.Subjects {
		report.Subjects[i].Location = explain.Location{File: "my chart/" + awkward, Line: 7}
	}
	return report
}

// assertValidSARIF holds a report against the 2.1.0 schema, and returns its results.
func assertValidSARIF(t *testing.T, report *explain.Report) []*sarif.Result {
	t.Helper()
	log, err := sarif.FromString(rendered(t, report.WriteSARIF))
	require.NoError(t, err)
	require.NoError(t, log.Validate())
	return log.Runs[0].Results
}

func TestSARIFKeepsTextAsText(t *testing.T) {
	t.Parallel()
	result := assertValidSARIF(t, awkwardReport())[0]
	assert.Contains(t, *result.Message.Text, `\[link\](1) {{0}}`)
	assert.True(t, strings.HasPrefix(*result.Locations[0].PhysicalLocation.ArtifactLocation.URI, "my%20chart/"))
	assert.Empty(t, assertValidSARIF(t, &explain.Report{}))
}

func TestAnAnnotationStaysOneCommand(t *testing.T) {
	t.Parallel()
	text := rendered(t, awkwardReport().WriteGitHub)
	for line := range strings.Lines(text) {
		assert.Regexp(t, `^::(error|warning|notice) (file=[^,:]+,line=7,)?title=[^,:]+::[^\x00-\x1f]+\n$`, line)
	}
	assert.Contains(t, text, "100%250A")
	assert.Equal(t, 1, strings.Count("\n"+text, "\n::error"))
}

func TestJUnitIsWellFormedWhateverItQuotes(t *testing.T) {
	t.Parallel()
	var suites junit.Testsuites
	require.NoError(t, xml.Unmarshal([]byte(rendered(t, awkwardReport().WriteJUnit)), &suites))
	assert.Equal(t, 1, suites.Failures)
	assert.Contains(t, suites.Suites[0].Testcases[0].Failure.Data, "]]> <b>")
}
