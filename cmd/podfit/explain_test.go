package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
)

// paths are the words that stand for files in a test's command line.
var paths = strings.NewReplacer(
	"FOUR", "../../testdata/four-nodes.yaml",
	"SHOP", "testdata/shop.yaml",
)

const webPod = `
apiVersion: v1
kind: Pod
metadata: {name: new}
spec:
  containers: [{name: main, image: app, resources: {requests: {cpu: "1"}}}]
`

type execution struct {
	status         int
	stdout, stderr string
}

func execute(ctx context.Context, line, stdin string) execution {
	var stdout, stderr strings.Builder
	status := run(ctx, strings.Split(paths.Replace(line), " "), strings.NewReader(stdin), &stdout, &stderr)
	return execution{status, stdout.String(), stderr.String()}
}

func explainAsJSON(t *testing.T, args, stdin string) *explain.Report {
	t.Helper()
	got := execute(t.Context(), "podfit explain -o json "+args, stdin)
	require.Empty(t, got.stderr)
	var report explain.Report
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &report))
	assert.Equal(t, map[bool]int{true: exitOK, false: exitNotOK}[report.OK()], got.status)
	return &report
}

func TestFormats(t *testing.T) {
	t.Parallel()
	for flags, start := range map[string]string{
		"": "The cluster as it stands (", " -o text": "The cluster as it stands (",
		" -o json": "{", " -o compact-json": `{"apiVersion":"podfit/v1-compact"`,
		" -o markdown": "## podfit", " -o html": "<!doctype html>",
	} {
		got := execute(t.Context(), "podfit explain -s FOUR"+flags, "")
		assert.Equal(t, exitNotOK, got.status, flags)
		assert.True(t, strings.HasPrefix(got.stdout, start), flags)
		assert.Contains(t, got.stdout, "0/4 nodes are available: 1 node(s) had untolerated taint(s)", flags)
		assert.NotContains(t, got.stdout, "\x1b", flags)
		assert.Empty(t, got.stderr, flags)
	}
}

func TestSubjectsAndWhatIf(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"-s SHOP":                   "default/picky Unschedulable; shop/big Unschedulable",
		"-s SHOP -n shop":           "shop/big Unschedulable",
		"-s SHOP po/web pods/picky": "shop/web Bound a; default/picky Unschedulable",
		"-s SHOP -f -":              "default/new Schedulable b",
		"-s SHOP -f - -n shop":      "shop/new Schedulable b",
		"-s SHOP -s - pod/new":      "default/new Schedulable b",

		"-s SHOP pod/picky --label a=disk=ssd":        "default/picky Schedulable a",
		"-s SHOP -f - --cordon b":                     "default/new Schedulable a",
		"-s SHOP -f - --cordon a,b":                   "default/new Unschedulable",
		"-s SHOP -f - --taint b=team=data:NoSchedule": "default/new Schedulable a",
		"-s SHOP -f - --taint b=team:NoExecute":       "default/new Schedulable a",
		"-s SHOP -f - --remove-node b --cordon b":     "default/new Schedulable a",
		"-s SHOP pod/big --remove pod/shop/web":       "shop/big Schedulable a",
		"-s SHOP pod/big --remove po/web -n shop":     "shop/big Schedulable a",

		"-s SHOP --drain a":                  "shop/web Schedulable b",
		"-s SHOP --drain a --drain b":        "shop/web Unschedulable",
		"-s SHOP --lose-zone one":            "shop/web Schedulable b",
		"-s SHOP --lose-zone one --cordon b": "shop/web Unschedulable",
		"-s SHOP --lose-zone one -n default": "",
	} {
		var got []string
		for _, s := range explainAsJSON(t, args, webPod).Subjects {
			got = append(got, strings.TrimSpace(s.Namespace+"/"+s.Name+" "+string(s.Pods[0].Verdict)+" "+s.Pods[0].Node))
		}
		assert.Equal(t, want, strings.Join(got, "; "), args)
	}
}

func TestHeadroom(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]int{"-f -": 3, "pod/picky --label a=disk=ssd": 108, "pod/big": 0} {
		report := explainAsJSON(t, "-s SHOP --headroom "+args, webPod)
		assert.Equal(t, simulate.QuestionHeadroom, report.Question)
		assert.Equal(t, want, *report.Subjects[0].Headroom, args)
	}
}

func TestPatchNamesTheManifestAsSupplied(t *testing.T) {
	t.Parallel()
	tooBig := strings.Replace(webPod, `"1"`, `"5"`, 1)
	for flags, namespace := range map[string]string{"": "", " -n shop": "shop"} {
		var namespaces []string
		for _, fix := range explainAsJSON(t, "-s SHOP -f -"+flags, tooBig).Subjects[0].Fixes {
			if fix.Kind == explain.ChangeWorkload {
				namespaces = append(namespaces, fix.Changes[0].Namespace)
			}
		}
		assert.Contains(t, namespaces, namespace)
	}
	own := strings.Replace(webPod, "name: new", "name: new, namespace: own", 1)
	assert.Equal(t, "own", explainAsJSON(t, "-s SHOP -f - -n shop", own).Subjects[0].Namespace)
}

func TestOptionsReachTheLibrary(t *testing.T) {
	whole := explainAsJSON(t, "-s FOUR", "").Subjects[0]
	assert.NotEmpty(t, whole.Fixes)
	assert.Len(t, whole.Pods[0].Matrix, 4)
	assert.Empty(t, explainAsJSON(t, "-s FOUR --no-fixes", "").Subjects[0].Fixes)
	assert.Empty(t, explainAsJSON(t, "-s FOUR --no-matrix", "").Subjects[0].Pods[0].Matrix)
	assert.Contains(t, explainAsJSON(t, "-s FOUR --kubernetes-version 1.32", "").Subjects[0].Pods[0].Message, "{key: value}")
	assert.True(t, explainAsJSON(t, "-s SHOP pod/picky --scheduler-config testdata/no-affinity.yaml", "").OK())

	var helping []string
	for _, pool := range explainAsJSON(t, "-s SHOP pod/picky --node-template testdata/ssd-pool.yaml", "").Subjects[0].Pools {
		if pool.Helps {
			helping = append(helping, pool.Name)
		}
	}
	assert.Equal(t, []string{"fast"}, helping)

	profile := filepath.Join(t.TempDir(), "cpu.prof")
	explainAsJSON(t, "-s FOUR --cpuprofile "+profile, "")
	written, err := os.ReadFile(profile)
	require.NoError(t, err)
	assert.NotEmpty(t, written)
}

func TestMistakesGetAMessageAndNoReport(t *testing.T) {
	t.Parallel()
	for args, message := range map[string]string{
		"explian":                                               "Did you mean this?",
		"explain":                                               "with -s",
		"explain -s SHOP --colour":                              "Run 'podfit explain --help'",
		"explain -s SHOP -o yaml":                               "text, json, compact-json, markdown, html, sarif, github and junit",
		"explain -s absent.yaml":                                "absent.yaml",
		"explain -s - -f -":                                     "only once",
		"explain -s SHOP web.yaml":                              `"web.yaml" is not KIND/NAME`,
		"explain -s SHOP pod/absent":                            `no Pod named "absent"`,
		"explain -s SHOP -n shpo":                               `nothing in namespace "shpo"`,
		"explain -s SHOP -f - pod/web":                          "-f and KIND/NAME each choose",
		"explain -s SHOP --lose-node b --drain a":               "--drain and --lose-node each choose",
		"explain -s SHOP --headroom":                            "needs one workload",
		"explain -s SHOP --drain c":                             `no node named "c"`,
		"explain -s SHOP --timeout -1s":                         "--timeout is negative",
		"explain -s SHOP --drain=":                              "--drain is empty",
		"explain -s SHOP --lose-zone=":                          "--lose-zone is empty",
		"explain -s SHOP --lose-zone three":                     `zone "three"`,
		"explain -s SHOP --cordon c":                            "--cordon: the snapshot has no Node c",
		"explain -s SHOP --label a=disk":                        "NODE=KEY=VALUE",
		"explain -s SHOP --taint a=k=v":                         "NODE=KEY[=VALUE]:EFFECT",
		"explain -s SHOP --taint a=k-":                          "NODE=KEY[=VALUE]:EFFECT",
		"explain -s SHOP --remove web":                          "KIND/[NAMESPACE/]NAME",
		"explain -s SHOP --remove secret/a":                     `"secret" is not a kind`,
		"explain -s SHOP --remove node/a":                       "--remove-node a",
		"explain -s SHOP --remove pv/shop/a":                    "has no namespace",
		"explain -s SHOP --remove pod/web":                      "no Pod default/web",
		"explain -s SHOP --node-template -":                     "holds no Node",
		"explain -s SHOP --scheduler-config x":                  "--scheduler-config: open x",
		"explain -s SHOP --scheduler-config testdata/shop.yaml": "testdata/shop.yaml: scheduler configuration",
		"explain -s \x1b[2Jabsent":                              `\x1b[2Jabsent`,
		"capture cluster.yaml":                                  "takes no argument",
	} {
		got := execute(t.Context(), "podfit "+args, webPod)
		assert.Equal(t, exitNoAnswer, got.status, args)
		assert.Contains(t, got.stderr, message, args)
		assert.Empty(t, got.stdout, args)
	}
}

func TestInterrupt(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, execution{exitNoAnswer, "", "podfit: interrupted\n"}, execute(ctx, "podfit explain -s FOUR", ""))
}

func TestHelpVersionAndCompletion(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"podfit --help":                                     "kubectl-podfit",
		"podfit explain --help":                             "\n  podfit explain -s cluster.yaml\n",
		"/bin/kubectl-podfit explain --help":                "\n  kubectl podfit explain -s cluster.yaml\n",
		"podfit version":                                    "Kubernetes v1.37",
		"podfit --version":                                  "Kubernetes v1.37",
		"podfit completion bash":                            "__start_podfit",
		"podfit __complete explain -o ":                     "text\njson\ncompact-json\nmarkdown\nhtml\n",
		"podfit __complete explain -s SHOP --lose-zone ":    "one\ntwo\n",
		"podfit __complete explain -s SHOP -n shop po/":     "po/big\npo/web\n:",
		"kubectl_complete-podfit explain -s SHOP --cordon ": "a\nb\n",
	} {
		got := execute(t.Context(), line, "")
		assert.Equal(t, exitOK, got.status, line)
		assert.Contains(t, got.stdout, want, line)
	}
}

func TestStatusLineWaitsThenClearsItself(t *testing.T) {
	t.Parallel()
	var terminal strings.Builder
	status := &statusLine{terminal: &terminal, quietTill: time.Now().Add(time.Hour)}
	status.loading(1e6, 10)
	status.clear()
	assert.Empty(t, terminal.String())

	status.quietTill = time.Time{}
	status.loading(25e6, 400)
	status.clear()
	assert.Equal(t, eraseLine+"Reading the snapshot: 25 MB, 400 objects"+eraseLine, terminal.String())
}
