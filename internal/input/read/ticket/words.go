package ticket

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/input/read/describe"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// This file finds the weaker signs that something is stuck, which count only in a text that has no other.

// stuckWords are how people say in which stage a pod is, the most telling first, with its status in a row of kubectl get.
var stuckWords = []struct {
	pattern *regexp.Regexp
	status  string
}{
	{regexp.MustCompile(`\b(ImagePullBackOff|ErrImagePull)\b`), "ImagePullBackOff"},
	{regexp.MustCompile(`\bCreateContainerConfigError\b`), "CreateContainerConfigError"},
	{regexp.MustCompile(`(?i)\bContainer ?Creating\b`), "ContainerCreating"},
	{regexp.MustCompile(`(?i)\bschedul(e|ing) ?gate[ds]?\b`), v1.PodReasonSchedulingGated},
	{regexp.MustCompile(`(?i)\bpending\b|\bunschedulable($|[^:])|FailedScheduling|\bpods?\b.*\b(stuck|not (being |getting )?scheduled)`), "Pending"},
}

var (
	saysClaim = regexp.MustCompile(`(?i)\b(pvcs?|persistent ?volume ?claims?)\b.{0,60}\bpending\b`)
	saysDNS   = regexp.MustCompile(`(?i)\b(coredns|kube-dns)\b`)
	// saysOtherwise is a Service's address, or a denial.
	saysOtherwise = regexp.MustCompile(`(?i)<pending>|\b(no|not|nothing)( \w+){0,2} pending`)
	// countsWaiting is in the description of a workload.
	countsWaiting = regexp.MustCompile(`^\s*Pods Status:.* [1-9]\d* Waiting`)
	// withoutPods is the row of a Deployment or a ReplicaSet that wants some, and has none.
	withoutPods = regexp.MustCompile(named + `(?:(?P<deployment>0/[1-9]\d*)|[1-9]\d*)\s+0\s+0\s+\d+[smhdy]`)
)

// takeTheirWord sketches what a text says is stuck, without showing it.
func (t *ticket) takeTheirWord() {
	if i := slices.IndexFunc(t.lines, withoutPods.MatchString); i >= 0 {
		r, resource := row{i + 1, withoutPods, withoutPods.FindStringSubmatch(t.lines[i])}, ""
		if r.get("deployment") != "" {
			resource = "deployment"
		}
		setNamespace(t.sketchWorkload(resource, r.get("name"), r.line).Object, r.get("namespace"))
		return
	}
	line, status := t.saidToBeStuck()
	switch own := coverage.NameFor(atLine(line)); {
	case line == 0:
	case status == "Pending" && saysClaim.MatchString(t.lines[line-1]):
		t.sketch(claims, "", own, line)
	case saysDNS.MatchString(t.lines[line-1]):
		// kubectl describe takes the start of a name.
		setStatus(t.sketch(pods, metav1.NamespaceSystem, strings.ToLower(saysDNS.FindString(t.lines[line-1])), line).Object.(*v1.Pod), status)
	default:
		setStatus(t.sketch(pods, "", own, line).Object.(*v1.Pod), status)
	}
}

// saidToBeStuck returns the line that tells of a stuck pod, or 0, and the status of that pod.
func (t *ticket) saidToBeStuck() (line int, status string) {
	for _, words := range stuckWords {
		for i, text := range t.lines {
			inProse := !t.taken[i] && (t.describedAt[i] == nil || sentence.MatchString(text))
			if inProse && words.pattern.MatchString(text) && !isRow(text) && !saysOtherwise.MatchString(text) {
				return i + 1, words.status
			}
		}
	}
	shown := xslices.Filter(t.Descriptions, func(d *describe.Description) bool { return store.KindOf(d.Object) == nodes })
	if len(shown) > 0 && !slices.ContainsFunc(shown, func(d *describe.Description) bool { return observed.NotReady(d.Object.(*v1.Node)) == nil }) {
		return shown[0].FirstLine, "Pending" // no pod could have a node
	}
	return cmp.Or(slices.IndexFunc(t.lines, countsWaiting.MatchString)+1, t.unavailableAt()), "Pending"
}

// unavailableAt returns the line of a described Deployment that has unavailable pods, if the text shows no pod. Otherwise it returns 0.
func (t *ticket) unavailableAt() (line int) {
	for _, d := range t.Descriptions {
		if workload.Is(d.Object) && workload.StatusOf(d.Object).Unavailable > 0 && !store.Stored(d.Object) {
			line = cmp.Or(line, d.FirstLine)
		} else if store.KindOf(d.Object) == pods {
			return 0
		}
	}
	return line
}
