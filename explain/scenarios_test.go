package explain_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate/simtest"
)

const (
	casesDir      = "../testdata/cases"
	operationsDir = "../testdata/field/operations"
	evidenceDir   = "../testdata/field/evidence"
	adviceDir     = "../testdata/field/advice"
	scenariosDir  = "testdata/scenarios"
)

// explained reports on a scenario. That is a folder of casesDir, scenariosDir or adviceDir, whose workload is
// applied to its cluster; one of its dumps, as "case/after"; or a file of scenariosDir, which is inspected.
func explained(t *testing.T, scenario string, options ...explain.Option) *explain.Report {
	t.Helper()
	name, dump, isDump := strings.Cut(scenario, "/")
	dir := filepath.Join(casesDir, name)
	for _, other := range []string{scenariosDir, adviceDir} {
		if _, err := os.Stat(dir); err != nil {
			dir = filepath.Join(other, name)
		}
	}
	if _, err := os.Stat(dir); err != nil {
		sim := simtest.Load(t, filepath.Join(scenariosDir, name+".yaml"))
		return reportOn(t, sim, simtest.Inspect(t, sim), options...)
	}
	cluster := filepath.Join(dir, "cluster.yaml")
	if isDump {
		paths, err := filepath.Glob(filepath.Join(dir, dump+".yaml*"))
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		cluster = paths[0]
	}
	sim := simtest.Load(t, cluster)
	if dump == "after" || dump == "snapshot" {
		return reportOn(t, sim, simtest.Inspect(t, sim), options...)
	}
	return reportOn(t, sim, simtest.Apply(t, sim, simtest.Manifests(t, filepath.Join(dir, "workload.yaml"))...), options...)
}

func subjectNamed(t *testing.T, report *explain.Report, name string) explain.Subject {
	t.Helper()
	for _, subject := range report.Subjects {
		if name == "" && !subject.OK || subject.Name == name || name == "" && report.OK() {
			return subject
		}
	}
	require.Failf(t, "no such subject", "%q in %+v", name, report.Subjects)
	return explain.Subject{}
}
