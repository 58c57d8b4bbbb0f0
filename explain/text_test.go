package explain_test

import (
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate/simtest"
)

func textOf(t *testing.T, report *explain.Report, options explain.TextOptions) string {
	t.Helper()
	return rendered(t, func(w io.Writer) error { return report.WriteText(w, options) })
}

// PODFIT_UPDATE=1 rewrites the golden files.
func TestCoreCasesReadAsTheGoldenFiles(t *testing.T) {
	dirs, err := filepath.Glob(filepath.Join(casesDir, "core-*"))
	require.NoError(t, err)
	require.NotEmpty(t, dirs)
	for _, dir := range dirs {
		name := filepath.Base(dir)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, golden := textOf(t, explained(t, name+"/after"), explain.TextOptions{}), filepath.Join("testdata", "golden", name+".txt")
			if os.Getenv("PODFIT_UPDATE") == "1" {
				require.NoError(t, os.WriteFile(golden, []byte(got), 0o600))
			}
			want, err := os.ReadFile(golden)
			require.NoError(t, err)
			assert.Equal(t, string(want), got)
		})
	}
}

func TestTextEscapesControlCharactersAndColoursOnRequest(t *testing.T) {
	report := withTextEverywhere("a\x1b[2Jb\r\u202ec")
	text := textOf(t, report, explain.TextOptions{})
	assert.NotContains(t, text, "\x1b")
	assert.NotContains(t, text, "\r")
	assert.NotContains(t, text, "\u202e")
	assert.Contains(t, text, `a\x1b[2Jb\r\u202ec`)

	coloured := textOf(t, report, explain.TextOptions{Color: true})
	assert.Contains(t, coloured, "\x1b[0m")
	assert.NotContains(t, coloured, "\x1b[2J")
}

func TestFiveThousandNodesFitOnAScreen(t *testing.T) {
	sim := simtest.New(t,
		simtest.Node("general").BuildPool(t, 4000, "a", "b", "c"),
		simtest.Node("gpu").CPU("64").Taint("gpu", "", v1.TaintEffectNoSchedule).BuildPool(t, 1000, "a"))
	text := textOf(t, reportOn(t, sim, simtest.Apply(t, sim, simtest.Pod("big").CPU("8").Build(t)), explain.WithoutFixes()),
		explain.TextOptions{})
	assert.Less(t, strings.Count(text, "\n"), 24, text)
	assert.Contains(t, text, "0/5000 nodes are available: 1000 node(s) had untolerated taint(s), 4000 Insufficient cpu.")
}

func ExampleReport_WriteText() {
	var text strings.Builder
	if err := openFrozen().WriteText(&text, explain.TextOptions{}); err != nil {
		log.Panic(err)
	}
	headline, _, _ := strings.Cut(text.String(), "\n")
	fmt.Println(headline)
	// Output: Deployment jenkins/jenkins: 0 of 1 pods can run
}
