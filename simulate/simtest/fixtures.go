package simtest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/podfit/podfit/simulate"
)

const (
	updateVariable = "PODFIT_UPDATE"
	clusterStem    = "cluster"
	wantSuffix     = ".want.yaml"
)

// Runner is a test that has subtests: *testing.T or *testing.B.
type Runner[T any] interface {
	testing.TB
	Run(name string, subtest func(T)) bool
}

// RunFixtures runs a subtest for each fixture in a folder and those below it.
//
// A folder of fixtures has a cluster.yaml. Each other YAML or JSON file in it, such as web.yaml,
// is applied to that cluster on its own, and the answer must be that in web.want.yaml: whatever
// is missing or surplus fails. If there is a cluster.want.yaml, or no other file, the cluster
// is also inspected as it stands.
//
// An expectation that has "partial: true" is held only to what it states.
//
// With PODFIT_UPDATE=1 in the environment, it writes each answer that differs in place of failing. It never writes over a partial one.
func RunFixtures[T Runner[T]](t T, dir string, options ...simulate.Option) {
	t.Helper()
	RunFixturesIn(t, dir, "", options...)
}

// RunFixturesIn is [RunFixtures] with a namespace for the manifests that give none, as under kubectl's -n.
func RunFixturesIn[T Runner[T]](t T, dir, namespace string, options ...simulate.Option) {
	t.Helper()
	fixtures, err := findFixtures(dir)
	must(t, err)
	for _, f := range fixtures {
		t.Run(f.name, func(t T) {
			t.Helper()
			f.run(t, namespace, options)
		})
	}
}

type fixture struct {
	name    string
	cluster string
	// manifest is empty for a cluster that is inspected.
	manifest string
	want     string
}

func (f fixture) run(t testing.TB, namespace string, options []simulate.Option) {
	t.Helper()
	sim := start(t, load(t, f.cluster), options...)
	want, err := readExpectation(f.want)
	var result *Result
	switch {
	case f.manifest != "":
		result = Apply(t, sim, InNamespace(t, namespace, Manifests(t, f.manifest)...)...)
	case want.Partial && err == nil:
		result = Inspect(t, sim, want.names()...)
	default:
		result = Inspect(t, sim)
	}
	if want.Partial {
		must(t, err)
		want.assertPartly(result, f.want)
		return
	}

	got := expectationOf(result.outcome)
	differences := compare(want, got)
	switch {
	case err == nil && len(differences) == 0:
	case os.Getenv(updateVariable) == "1":
		must(t, got.write(f.want))
		t.Logf("wrote %s", f.want)
	case errors.Is(err, fs.ErrNotExist):
		t.Fatalf("simtest: there is no %s; to write it, run the test with %s=1", f.want, updateVariable)
	case err != nil:
		must(t, err)
	default:
		heading := fmt.Sprintf("the answer differs from %s; to accept it, run the test with %s=1", f.want, updateVariable)
		result.fail(append([]string{heading}, differences...), result.chosen)
	}
}

func findFixtures(root string) ([]fixture, error) {
	fixtures, err := fixturesUnder(root, "")
	if err == nil && len(fixtures) == 0 {
		err = fmt.Errorf("%s holds no fixture: want a folder with a cluster.yaml", root)
	}
	return fixtures, err
}

// fixturesUnder starts the names of the fixtures with a prefix.
func fixturesUnder(dir, prefix string) ([]fixture, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []string
	var nested []fixture
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") {
			continue
		}
		// Stat follows a link, which the entry does not.
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		if info.IsDir() {
			found, err := fixturesUnder(filepath.Join(dir, name), prefix+name+"/")
			if err != nil {
				return nil, err
			}
			nested = append(nested, found...)
		} else if stem(name) != name {
			files = append(files, name)
		}
	}
	own, err := pairFiles(dir, prefix, files)
	return append(own, nested...), err
}

// stem is a name without the ending of a file of objects.
func stem(name string) string {
	unpacked := strings.TrimSuffix(name, ".gz")
	if extension := filepath.Ext(unpacked); slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(extension)) {
		return strings.TrimSuffix(unpacked, extension)
	}
	return name
}

// pairFiles leaves no file of a folder unused, so that a misnamed one cannot go untested.
func pairFiles(dir, prefix string, files []string) ([]fixture, error) {
	inputs := map[string]string{}
	var stems, wanted []string
	for _, file := range files {
		path, name := filepath.Join(dir, file), stem(file)
		if expected, isWant := strings.CutSuffix(file, wantSuffix); isWant {
			wanted = append(wanted, expected)
			continue
		}
		if strings.HasSuffix(name, ".want") {
			return nil, fmt.Errorf("%s: the name of an expectation ends in %s", path, wantSuffix)
		} else if other, taken := inputs[name]; taken {
			return nil, fmt.Errorf("%s and %s would share an expectation: rename one", other, path)
		}
		inputs[name], stems = path, append(stems, name)
	}
	if len(files) > 0 && inputs[clusterStem] == "" {
		return nil, fmt.Errorf("%s has %s but no cluster.yaml", dir, files[0])
	}
	for _, name := range wanted {
		if inputs[name] == "" {
			return nil, fmt.Errorf("%s has no %s.yaml beside it", filepath.Join(dir, name+wantSuffix), name)
		}
	}

	var fixtures []fixture
	for _, name := range stems {
		f := fixture{name: prefix + name, cluster: inputs[clusterStem], want: filepath.Join(dir, name+wantSuffix)}
		if name != clusterStem {
			f.manifest = inputs[name]
		} else if len(stems) > 1 && !slices.Contains(wanted, clusterStem) {
			continue
		}
		fixtures = append(fixtures, f)
	}
	return fixtures, nil
}
