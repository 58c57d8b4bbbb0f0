package ticket_test

import (
	"fmt"
	"html"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/mitchellh/go-wordwrap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/ticket"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

const (
	full      = "0/3 nodes are available: 1 node(s) had untolerated taint {team: search}, 2 node(s) didn't match Pod's node affinity/selector."
	described = `Name:         web-0
Namespace:    shop
Node:         <none>
Labels:       app=web
              tier=front
Status:       Pending
Containers:
  app:
    Image:  app
    Limits:
      cpu:  2
    Requests:
      cpu:     1
      memory:  1Gi
    Mounts:
      /data from data (rw)
  proxy:
    Image:  proxy
    Requests:
      cpu:  100m
Conditions:
  Type           Status
  PodScheduled   False
Volumes:
  data:
    Type:       PersistentVolumeClaim (a reference to a PersistentVolumeClaim in the same namespace)
    ClaimName:  data-web-0
QoS Class:       Burstable
Node-Selectors:  disk=ssd
Tolerations:     node.kubernetes.io/not-ready:NoExecute op=Exists for 300s
                 team=ads:NoSchedule
Events:
  Type     Reason            Age  From               Message
  ----     ------            ---  ----               -------
  Warning  FailedScheduling  9s   default-scheduler  ` + full + "\n"
)

func explained(t *testing.T, text string) *explain.Report {
	t.Helper()
	report, err := explain.Message(t.Context(), text)
	require.NoError(t, err)
	return report
}

func eachLine(text, before, after string) string {
	return before + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", after+"\n"+before) + after + "\n"
}

func TestTheSchedulersMessageIsFoundAnywhere(t *testing.T) {
	for name, test := range map[string]struct{ text, pod string }{
		"alone":                  {full, "default/(at line 1)"},
		"in a sentence":          {"Hello.\nIt says " + full + " Why is that?", "default/(at line 2)"},
		"in backticks":           {"It says `" + full + "` and nothing else", "default/(at line 1)"},
		"with curly quotes":      {strings.ReplaceAll(full, "'", "’"), "default/(at line 1)"},
		"as HTML":                {"<p>Help</p>\n<pre><code>" + html.EscapeString(full) + "\n</code></pre>", "default/(at line 2)"},
		"wrapped and quoted":     {"Hi,\n\n" + eachLine(wordwrap.WrapString(full, 30), "> ", "") + "\nThanks", "default/(at line 3)"},
		"broken by a terminal":   {full[:80] + "\n" + full[80:], "default/(at line 1)"},
		"in a status":            {"I see this in its status\n  - message: '" + strings.NewReplacer("'", "''", ", ", ",\n      ").Replace(full) + "'\n    reason: Unschedulable", "default/(at line 2)"},
		"in a log line":          {`I0302 10:00:00.1 1 schedule_one.go:9] "Unable to schedule pod" pod="shop/web-0" err="` + full + `"`, "shop/web-0"},
		"in get events":          {"shop  9s  Warning  FailedScheduling  pod/web-0  " + full, "shop/web-0"},
		"in get events of 1.11":  {"9s  4m  7  web-0.15a1b2c3d4e5f607  Pod  Warning  FailedScheduling  default-scheduler  " + full, "default/web-0"},
		"under its command":      {"$ kubectl -n shop describe po web-0\n...\n  Warning  FailedScheduling  9s (x3 over 4m)  default-scheduler  " + full, "shop/web-0"},
		"beside the only row":    {"web-0  0/1  Pending  0  4m\napi-0  1/1  Running  0  4m\n\n" + full, "default/web-0"},
		"beside a row in a list": {"* web-0  0/1  Pending  0  4m\n\n" + full, "default/web-0"},
		"one reason repeated":    {"About `2 node(s) didn't match Pod's node affinity/selector`:\n\n" + full, "default/(at line 3)"},
		"repeated in a title":    {"Why node(s) had untolerated taint?\n\n" + described + "\nWhat does " + full + " mean?", "shop/web-0"},
		"commented out": {
			"bin/kubectl describe po web-0\n" + eachLine("Warning  FailedScheduling  9s  "+wordwrap.WrapString(full, 70), "#  ", ""), "default/web-0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := explained(t, test.text)
			require.Len(t, report.Subjects, 1)
			pod := report.Subjects[0].Pods[0]
			assert.False(t, report.Subjects[0].OK)
			assert.Equal(t, test.pod, pod.Namespace+"/"+pod.Name)
			assert.Equal(t, full, pod.Recorded)
		})
	}
}

func TestADescriptionReadsTheSameHoweverItIsPasted(t *testing.T) {
	want := explained(t, described).Subjects[0]
	flat := regexp.MustCompile(`(?m)^ +`).ReplaceAllString(described, "")
	for name, text := range map[string]string{
		"without indentation":     flat,
		"with spaces collapsed":   regexp.MustCompile(` +`).ReplaceAllString(flat, " "),
		"quoted, with CRLF":       eachLine(described, "> ", "\r"),
		"indented as code":        "See:\n\n" + eachLine(described, "    ", ""),
		"as HTML":                 "<pre><code>" + html.EscapeString(described) + "</code></pre>",
		"without its first lines": "kubectl describe pod web-0 -n shop\n" + described[strings.Index(described, "Status:"):],
	} {
		t.Run(name, func(t *testing.T) {
			got := explained(t, text).Subjects
			require.Len(t, got, 1)
			assert.Equal(t, want.Pods[0].Pod.Spec, got[0].Pods[0].Pod.Spec)
			assert.Equal(t, want.Findings, got[0].Findings)
		})
	}
}

func TestRowsShowTheStage(t *testing.T) {
	for status, want := range map[string]simulate.PendingStage{
		"Pending": simulate.PendingUnscheduled, "SchedulingGated": simulate.PendingGated, "ContainerCreating": simulate.PendingStarting,
		"Init:0/2": simulate.PendingInitContainer, "Init:CrashLoopBackOff": simulate.PendingInitContainer, "Init:Error": simulate.PendingInitContainer,
		"Init:ErrImagePull": simulate.PendingImage, "CreateContainerConfigError": simulate.PendingConfiguration,
	} {
		subject := explained(t, "shop  web-0  0/1  "+status+"  0  4m").Subjects[0]
		assert.False(t, subject.OK, status)
		assert.Equal(t, want, subject.Pending.Stage, status)
		assert.Contains(t, subject.Fixes[0].Summary, "web-0 -n shop", status)
	}
}

func TestTheLatestStageIsExplained(t *testing.T) {
	subjects := explained(t, `Events:
  Warning  FailedScheduling  5m  default-scheduler  `+full+`
  Normal   Scheduled         4m  default-scheduler  Successfully assigned shop/web-0 to n1
  Warning  FailedMount       2m  kubelet            MountVolume.SetUp failed for volume "tls" : secret "tls" not found
  Warning  FailedMount       9s  kubelet            Unable to attach or mount volumes: unmounted volumes=[tls]: timed out`).Subjects
	require.Len(t, subjects, 1)
	assert.Contains(t, subjects[0].Findings[0].Summary, "web-0 cannot start on n1: it needs Secret tls")
}

func TestAFailureThatIsOverIsExplainedAndSaidToBe(t *testing.T) {
	running := strings.NewReplacer("Pending", "Running", "<none>", "n1/10.0.0.1", "False", "True").Replace(described)
	for _, text := range []string{
		running, "9s  Warning  FailedScheduling  pod/web-0  " + full + "\n\nweb-0  1/1  Running  0  4m",
		described + "\n" + running, described + "\n" + running[:strings.Index(running, "Events:")],
	} {
		report := explained(t, text)
		require.Len(t, report.Subjects, 1)
		assert.Equal(t, full, report.Subjects[0].Pods[0].Recorded)
		assert.Equal(t, explain.FailureOver, report.Subjects[0].Findings[0].Code)
	}
	subjects := explained(t, running+"\napi-0  0/1  Pending  0  4m").Subjects
	require.Len(t, subjects, 1)
	assert.Equal(t, "api-0", subjects[0].Name, "a pod that is still stuck is what the text is about")
}

func TestAMessageInAnObjectThatNoLongerWaitsIsNoAllClear(t *testing.T) {
	report := explained(t, "It failed:\n```\napiVersion: v1\nkind: Pod\nmetadata: {name: web-0, uid: a, creationTimestamp: \"2026-03-02T10:00:00Z\"}\n"+
		"status:\n  phase: Failed\n  conditions:\n  - type: PodScheduled\n    message: \""+full+"\"\n```\n")
	require.Len(t, report.Subjects, 1)
	assert.False(t, report.Subjects[0].OK)
}

func TestWhatIsNoTicket(t *testing.T) {
	const node = "apiVersion: v1\nkind: Node\nmetadata:\n  name: a\n"
	for text, want := range map[string]string{
		"Now no pods are pending.\nweb  LoadBalancer  10.0.0.1  <pending>  80/TCP  4m": "kubectl describe pod NAME",
		"All is well here, thank you.":                      "kubectl describe pod NAME",
		"NAME  READY  STATUS\nweb-0  1/1  Running  0  4m\n": "kubectl describe pod NAME",
		node + " labels: [\n":                               "not valid YAML",
		node + "status:\n  phase: Pending\n bad: " + full:   "not valid YAML",
		"```yaml\n" + node + " labels: [\n```\n":            "the YAML from line 2",
		"Error from server (Forbidden): nodes is forbidden": "a message from kubectl",
	} {
		_, err := explain.Message(t.Context(), text)
		require.ErrorIs(t, err, snapshot.ErrInvalid, text)
		assert.ErrorContains(t, err, want)
	}
	snap, err := snapshot.Read(strings.NewReader("```yaml\n" + node + "```\n"))
	require.NoError(t, err)
	assert.Len(t, snap.Nodes(), 1, "a dump in a fence is a dump")
}

func TestADumpOutranksWhatATicketSaysOfItsPods(t *testing.T) {
	snap, err := snapshot.LoadFS(fstest.MapFS{
		"dump.yaml": {Data: []byte(`{apiVersion: v1, kind: Pod, status: {phase: Pending},
  metadata: {name: web-0, namespace: shop, uid: a, creationTimestamp: "2026-03-02T10:00:00Z"}}`)},
		"ticket.md": {Data: []byte("web-0  0/1  Pending  0  4m\n\n" + full + "\n\n0/3 nodes are available: 3 Insufficient cpu.")},
	}, "dump.yaml", "ticket.md")
	require.NoError(t, err)
	assert.Len(t, snap.Pods(), 1)
}

func TestLimits(t *testing.T) {
	rows := "a-0  0/1  Pending  0  4m\nb-0  0/1  Pending  0  4m\n"
	_, err := snapshot.Loader{Stdin: strings.NewReader(rows), Limits: snapshot.Limits{Objects: 1}}.Load(t.Context(), "-")
	require.ErrorIs(t, err, snapshot.ErrLimit)
	_, err = snapshot.Read(strings.NewReader(strings.Repeat("This is a line of a very long log.\n", ticket.MaxBytes/30) + full))
	assert.ErrorContains(t, err, "over 4 MiB is searched only for whole descriptions")
}

func FuzzTickets(f *testing.F) {
	seeds, err := filepath.Glob("../../../../testdata/field/tickets/*/ticket.*")
	require.NoError(f, err)
	for _, seed := range seeds {
		text, err := os.ReadFile(seed)
		require.NoError(f, err)
		f.Add(string(text))
	}
	for _, text := range shapes {
		f.Add(text(1) + text(2))
	}
	empty, manyReplicas := simtest.New(f), regexp.MustCompile(`(?i)(replicas|parallelism|completions).*\d{3}`)
	f.Fuzz(func(t *testing.T, text string) {
		snap, err := snapshot.Loader{Stdin: strings.NewReader("```\n" + text), Limits: snapshot.Limits{Objects: 300}}.Load(t.Context(), "-")
		require.False(t, fault.Is(err), "%v", err)
		if err != nil || manyReplicas.MatchString(text) {
			return
		}
		sim, err := empty.On(snap)
		var outcome *simulate.Outcome
		var report *explain.Report
		if err == nil {
			outcome, err = sim.Inspect(t.Context())
		}
		if err == nil {
			report, err = explain.Explain(t.Context(), sim, outcome, explain.WithSearchBudget(2))
		}
		if err == nil {
			err = report.WriteText(io.Discard, explain.TextOptions{})
		}
		require.False(t, fault.Is(err), "%v", err)
	})
}

// shapes are the things that a text may have many of. Each returns the nth.
var shapes = map[string]func(n int) string{
	"rows":     numbered("web-# 0/1 Pending 0 4m\ndata-# Pending fast 4m\nn# NotReady <none> 9d v1.33.0\ndisk-# 1Gi RWO Retain Available fast 9d\n"),
	"events":   numbered("9s Warning FailedScheduling pod/web-# " + full + "\n"),
	"tables":   numbered("Events:\n  Warning FailedMount 9s kubelet MountVolume.SetUp failed for volume \"v#\" : secret \"s#\" not found\n"),
	"messages": numbered("0/1 nodes are available: 1 Insufficient example.com/r#.\n\nError creating: pods \"w#-\" is forbidden: exceeded quota: q#\n\n"),
	"one line": numbered("1 Insufficient example.com/r#, "),
	"parts":    numbered("```\nStatus: Pending\nNode-Selectors: a=#\n```\n```\nTaints: t#:NoSchedule\n```\n"),
	"yaml":     numbered("w#-0 0/1 Pending 0 4m\napiVersion: v1\nkind: Pod\nmetadata: {name: w#-0}\nspec:\n  nodeSelector:\n    a: b#\n---\nkind: Other\n"),
	"nesting": func(n int) string {
		return strings.Repeat(" ", n%50) + "kind: Pod\n" + strings.Repeat(" ", n%50) + "tolerations:\n"
	},
	"flat": func(n int) string {
		return strings.ReplaceAll(regexp.MustCompile(`(?m)^ +`).ReplaceAllString(described, ""), "web-0", "web-"+strconv.Itoa(n))
	},
}

func numbered(text string) func(int) string {
	return func(n int) string { return strings.ReplaceAll(text, "#", strconv.Itoa(n)) }
}

// BenchmarkRead shows that time is linear in the text: each shape has about the same MB/s at both sizes.
func BenchmarkRead(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		for _, size := range []int{ticket.MaxBytes / 20, ticket.MaxBytes / 2} {
			var text strings.Builder
			for n := 0; text.Len() < size; n++ {
				text.WriteString(shapes[name](n))
			}
			b.Run(fmt.Sprintf("%s/%dkB", name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(text.Len()))
				for b.Loop() {
					_, err := snapshot.Read(strings.NewReader("```\nIt is Pending.\n" + text.String()))
					require.NoError(b, err)
				}
			})
		}
	}
}

func TestEachMessageFindsItsPod(t *testing.T) {
	report := explained(t, `api-0   0/1  ImagePullBackOff            0  4m
web-0   0/1  CreateContainerConfigError  0  4m
nfs-0   0/1  ContainerCreating           0  4m

It is Error: ImagePullBackOff again.

One says Error: secret "login" not found

One says Failed to pull image "api:2": manifest unknown

  Warning  FailedMount  9s  kubelet, n1  MountVolume.SetUp failed for volume "data" : mount failed: exit status 32
Mounting command: mount
Output: mount: bad option; you might need a /sbin/mount.<type> helper program.

And another says Error: configmap "settings" not found
9s  Warning  FailedScheduling  pod/gone-0  `+full+`
4s  Warning  FailedScheduling  pod/gone-0  skip schedule deleting pod: default/gone-0`)
	got := map[string]string{}
	for _, s := range report.Subjects {
		got[s.Name] = s.Fixes[0].Summary
	}
	want := map[string]string{"api-0": "name or tag", "web-0": "Secret login", "nfs-0": "client on n1", "(at line 15)": "ConfigMap settings"}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))
	for name, fix := range want {
		assert.Contains(t, got[name], fix)
	}
}

func TestAMessageInAStatusIsKnownByItsReason(t *testing.T) {
	for _, status := range []string{
		"  - message: 'Internal error occurred: failed calling webhook \"guard\":\n      no endpoints'\n    reason: FailedCreate\n",
		`    "message": "Internal error occurred: failed calling webhook \"guard\": no endpoints",` + "\n" + `    "reason": "FailedCreate",`,
	} {
		subjects := explained(t, "This is in its status\n```\n"+status).Subjects
		require.Len(t, subjects, 1)
		assert.Contains(t, subjects[0].Findings[0].Summary, "Webhook guard")
	}
}

func TestAManifestUnderWhichThePodHasRunIsNotTheStuckPods(t *testing.T) {
	const (
		manifest = "apiVersion: v1\nkind: Pod\nmetadata: {name: web-0}\nspec: {nodeSelector: {disk: ssd}, containers: [{name: a, image: a}]}\n\n"
		running  = "web-0  1/1  Running  0  4m\n\n"
		stuck    = "web-0  0/1  Pending  0  9s\n\n" + full
	)
	assert.Empty(t, explained(t, "```\n"+manifest+running+stuck).Subjects[0].Pods[0].Pod.Spec.NodeSelector)
	assert.NotEmpty(t, explained(t, "```\n"+running+manifest+stuck).Subjects[0].Pods[0].Pod.Spec.NodeSelector)
}

func TestALogExplainsAMessageThatOnlyNamesWhatFails(t *testing.T) {
	subjects := explained(t, `9s  Warning  FailedCreatePodSandBox  pod/web-0  Failed to create pod sandbox: networkPlugin cni failed to set up pod "web-0" network

The kubelet's log has this.

failed to set bridge addr: "br0" already has an IP address different from 192.0.2.1/24`).Subjects
	require.Len(t, subjects, 1)
	assert.Contains(t, subjects[0].Findings[0].Summary, "web-0 cannot start on its node: the bridge br0")
}

func TestAFailureThatIsOverOutranksAnEarlierRowInTheSameStage(t *testing.T) {
	subjects := explained(t, `4m  Normal   Scheduled    pod/web-0  Successfully assigned shop/web-0 to n1
9s  Warning  FailedMount  pod/web-0  MountVolume.SetUp failed for volume "tls" : secret "tls" not found

api-0  0/1  ContainerCreating  0  4m

web-0  1/1  Running  0  9m`).Subjects
	require.Len(t, subjects, 1)
	assert.Equal(t, "web-0", subjects[0].Name)
	assert.Equal(t, explain.FailureOver, subjects[0].Findings[0].Code)
}
