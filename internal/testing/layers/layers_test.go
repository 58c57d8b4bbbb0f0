// Package layers holds the source against the shape that docs/architecture.md describes.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	root   = "../../.."
	module = "github.com/podfit/podfit/"
)

// sources returns the text of each Go file that is no test, by its path within the module.
func sources(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || !strings.Contains(path, "/") {
			return err
		}
		text, err := os.ReadFile(filepath.Join(root, path))
		files[path] = string(text)
		return err
	}))
	return files
}

func TestImportsPointDownTheTable(t *testing.T) {
	manual, err := os.ReadFile(root + "/docs/architecture.md")
	require.NoError(t, err)
	rowOf := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| (`[a-z/]+/`[^|]*)\\|").FindAllSubmatch(manual, -1) {
		for _, folder := range regexp.MustCompile("`([^`]+)`").FindAllSubmatch(cell[1], -1) {
			rowOf[string(folder[1])] = row
		}
	}
	row := func(path string) int {
		longest := ""
		for folder := range rowOf {
			if strings.HasPrefix(path, folder) && len(folder) > len(longest) {
				longest = folder
			}
		}
		require.NotEmpty(t, longest, "%s is in no row", path)
		return rowOf[longest]
	}
	for path, text := range sources(t) {
		if strings.Contains(path, "/testdata/") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.ImportsOnly)
		require.NoError(t, err)
		for _, spec := range file.Imports {
			if imported, own := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); own {
				assert.LessOrEqual(t, row(path), row(imported+"/"), "%s imports %s", path, imported)
			}
		}
	}
}

func TestOnlyAKindsOwnFileKnowsIt(t *testing.T) {
	kind := regexp.MustCompile(`\b(appsv1|batchv1)\.|(==|!=|case) "(Deployment|ReplicaSet|StatefulSet|DaemonSet|Job|CronJob)"`)
	mayKnow := regexp.MustCompile(`^(internal/(workload/|testing/|store/kinds\.go|input/read/describe/workloads\.go)|simulate/simtest/pod\.go|examples/)`)
	for path, text := range sources(t) {
		if !mayKnow.MatchString(path) {
			assert.Empty(t, kind.FindString(text), path)
		}
	}
}

func TestEveryCodeThatARuleGivesIsPublic(t *testing.T) {
	files, given := sources(t), 0
	for path, text := range files {
		if !strings.HasPrefix(path, "internal/rule/") && !strings.HasPrefix(path, "internal/diagnose/") {
			continue
		}
		for _, code := range regexp.MustCompile(`\b(?:Found|Code)\(("\w+")`).FindAllStringSubmatch(text, -1) {
			assert.True(t, strings.Contains(files["explain/codes.go"], "Code = "+code[1]), "%s gives %s", path, code[1])
			given++
		}
	}
	assert.NotZero(t, given)
}

// mayOnlyMatchIn fails if a pattern matches in a file whose path the other does not match.
func mayOnlyMatchIn(t *testing.T, pattern, paths string) {
	t.Helper()
	forbidden, allowed, matches := regexp.MustCompile(pattern), regexp.MustCompile(paths), 0
	for path, text := range sources(t) {
		if allowed.MatchString(path) {
			matches += len(forbidden.FindAllString(text, -1))
		} else {
			assert.Empty(t, forbidden.FindString(text), path)
		}
	}
	assert.NotZero(t, matches, "the pattern is out of date")
}

func TestOnlyCoverageAndTheReadersKnowTheFormOfTheInput(t *testing.T) {
	mayOnlyMatchIn(t, `\b(store\.|Warning)(Described|CaptureForbidden)\b|\bDescribedAt\b|\.MayBeRedacted\b|[fF]acts(\(\))?\.(Listed|ListedIn|Partial)\b`,
		`^(internal/(coverage|input|store)|snapshot)/`)
}

func TestOnlyTheReportsWordsAskWhichQuestionItIs(t *testing.T) {
	mayOnlyMatchIn(t, `(==|!=|case) simulate\.Question[A-Z]`, `^(explain/(scope|digest)\.go|simulate/simtest/|internal/testing/)`)
}

func TestEveryQuestionIsPublic(t *testing.T) {
	schema, err := os.ReadFile(root + "/explain/report.schema.json")
	require.NoError(t, err)
	files, questions := sources(t), 0
	list := regexp.MustCompile(`(?s)var all = .*?\}\n\n`).FindString(files["internal/sim/question/question.go"])
	for path, text := range files {
		name := regexp.MustCompile(`func \((?:\w+ )?(\w+)\) Name\(\) string +\{ return ("\w+") \}`).FindStringSubmatch(text)
		if name != nil && strings.HasPrefix(path, "internal/sim/question/") {
			assert.Contains(t, list, name[1]+"{}", "%s is not in the list", path)
			assert.True(t, strings.Contains(files["simulate/questions.go"], "Question = "+name[2]), "simulate lacks %s", name[2])
			assert.Contains(t, regexp.MustCompile(`"question": .*`).FindString(string(schema)), name[2])
			questions++
		}
	}
	assert.NotZero(t, questions)
}

// A test binary has flags of its own, so a program is asked.
func TestTheLibraryNeitherImportsKarpenterNorDefinesAFlag(t *testing.T) {
	imports, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./testdata/flags").Output()
	require.NoError(t, err)
	require.Contains(t, string(imports), module+"simulate/simtest")
	assert.NotRegexp(t, "karpenter|controller-runtime", string(imports))

	flags, err := exec.CommandContext(t.Context(), "go", "run", "./testdata/flags").CombinedOutput()
	require.NoError(t, err, "%s", flags)
	assert.Equal(t, "flags: []\n", string(flags))
}

// The public packages spell their constants out, so that their documentation shows the values.
func TestEveryConstantThatAnAnswerHoldsIsPublic(t *testing.T) {
	files, public := sources(t), ""
	for path, text := range files {
		if dir := filepath.Dir(path); dir == "simulate" || dir == "snapshot" || dir == "explain" {
			public += text
		}
	}
	// Each has a pattern for the names or types of the constants, within a file or a folder.
	for path, pattern := range map[string]string{
		"internal/sim/result.go": `\w+ +\w+`, "internal/store/warning.go": `\w+`, "internal/workload/": `\w+ +Hold`, "internal/queue/": `\w+ +Reason`,
		"internal/observed/pending.go": `\w+ +\w+`, "internal/observed/events.go": `[A-Z]\w+ +Stage`, "internal/fix/": `Op\w+`,
		"internal/rule/capacity/": `Pool\w+`,
	} {
		var own string
		for other, text := range files {
			if strings.HasPrefix(other, path) {
				own += text
			}
		}
		constants := regexp.MustCompile(`(?m)^\t(`+pattern+`) += ("\w+")`).FindAllStringSubmatch(own, -1)
		require.NotEmpty(t, constants, path)
		for _, c := range constants {
			assert.True(t, strings.Contains(public, "= "+c[2]), "%s has %s", path, c[1])
		}
	}
	assert.Empty(t, regexp.MustCompile(`(?m)^(?:const |\t)[A-Z]\w+ += (?:[A-Z]\w+\()?[a-z]+\.(?:[^E]|E[^r])\w+\)?(?: +//.*)?$`).FindAllString(public, -1),
		"a public constant hides its value")
}

func TestPredicatesDoesNotImportKubernetes(t *testing.T) {
	imports, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"predicates").Output()
	require.NoError(t, err)
	require.Contains(t, string(imports), "k8s.io/component-helpers/")
	assert.NotContains(t, string(imports), "k8s.io/kubernetes/")
}

func TestEveryPublicPackageHasAnExample(t *testing.T) {
	for _, dir := range []string{"explain", "predicates", "simulate", "simulate/karpenter", "simulate/simtest", "snapshot"} {
		text, err := os.ReadFile(filepath.Join(root, dir, "example_test.go"))
		require.NoError(t, err)
		assert.Contains(t, string(text), "// Output:", dir)
	}
}

func TestSimtestHasAWordForEachFlagThatAFindingNames(t *testing.T) {
	files, named := sources(t), 0
	// kubectl has the short and common names too, and only a report that is not in full names --all.
	for _, flag := range regexp.MustCompile(`Var\w*\(&f\.\w+, "([a-z]+-[a-z-]+)"`).FindAllStringSubmatch(files["cmd/podfit/explain.go"], -1) {
		for path, text := range files {
			if strings.HasPrefix(path, "internal/") && !strings.HasPrefix(path, "internal/testing/") && strings.Contains(text, "--"+flag[1]) {
				assert.Contains(t, files["simulate/simtest/result.go"], `"--`+flag[1]+`"`, path)
				named++
			}
		}
	}
	assert.NotZero(t, named)
}
