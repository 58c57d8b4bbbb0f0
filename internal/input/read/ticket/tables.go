package ticket

import (
	"cmp"
	"maps"
	"regexp"
	"strings"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"
	storageutil "k8s.io/kubernetes/pkg/apis/storage/util"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/input/read/describe"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
)

// This file reads the rows that kubectl get prints. It goes by a row's words, since its columns and its heading are often lost.

const (
	// named begins a row, with or without a bullet and a namespace before it, and a kind before its name.
	named = `^\s*(?:[*-]\s+)?(?:(?P<namespace>[a-z0-9][\w-]*)\s+)?(?:[a-z0-9.]+/)?(?P<name>[a-z0-9][\w.-]*)\s+`
	size  = `(?P<size>\d{1,9}(?:[KMGTP]i|[kMGTP])?)`
	modes = `(?P<modes>R[WO][OX]P?(?:,R[WO][OX]P?)*)`
)

// row is the parts of one, by the names in its pattern.
type row struct {
	line    int
	pattern *regexp.Regexp
	parts   []string
}

func (r row) get(part string) string {
	if i := r.pattern.SubexpIndex(part); i >= 0 {
		return r.parts[i]
	}
	return ""
}

// tables has the rows of each kind. Of the rest of a row, its reader takes what it knows.
var tables = []struct {
	pattern *regexp.Regexp
	read    func(*ticket, row)
}{
	{regexp.MustCompile(named + `\d+/\d+\s+(?P<status>[A-Z][\w:/.-]+)(?P<rest>(?:\s+\d.*)?)$`), (*ticket).podRow},
	{regexp.MustCompile(named + `(?P<status>(?:Ready|NotReady|Unknown)(?:,SchedulingDisabled)?)\s+(?P<rest>(?:\S+\s+)?\d+[smhdy].*)`), (*ticket).nodeRow},
	{regexp.MustCompile(named + `(?P<status>Pending|Bound|Lost)(?:\s+(?P<volume>\S+)\s+` + size + `(?:\s+` + modes + `)?)?` +
		`(?:\s+(?P<class>[a-z][\w.-]*))?(?:\s+<unset>)?\s+\d+[smhdy]\w*(?:\s+(?:Filesystem|Block))?$`), (*ticket).claimRow},
	{regexp.MustCompile(named + size + `\s+` + modes + `\s+(?:Retain|Delete|Recycle)\s+(?P<status>[A-Z]\w+)` +
		`(?:\s+(?P<claim>\S+/\S+))?(?:\s+(?P<class>[a-z][\w.-]*))?(?:\s|$)`), (*ticket).volumeRow},
	{regexp.MustCompile(`^\s*(?:[a-z0-9.]+/)?(?P<name>[a-z0-9][\w.-]*)(?P<default> \(default\))?\s+(?P<provisioner>[a-z][\w./-]*)\s+` +
		`(?:(?:Delete|Retain)\s+(?P<mode>Immediate|WaitForFirstConsumer)\b|(?P<old>\d+[smhdy]\w*)$)`), (*ticket).classRow},
}

var heading = regexp.MustCompile(`^\s*(NAMESPACE\s+)?NAME\s+[A-Z]`)

func isRow(line string) bool {
	for _, table := range tables {
		if table.pattern.MatchString(line) {
			return true
		}
	}
	return heading.MatchString(line)
}

func (t *ticket) readTables() {
	for i, line := range t.lines {
		asked := t.commands[i]
		listsAll := asked != nil && asked.verb == "get" && !asked.narrowed && (asked.kind == classes || asked.kind == pvs || asked.kind == nodes)
		if listsAll && strings.HasPrefix(strings.TrimSpace(line), "No resources found") {
			t.Whole.Facts.Listed[asked.kind] = true
		} else if heading.MatchString(line) && strings.Contains(line, " PROVISIONER") && (asked == nil || !asked.narrowed) {
			t.Whole.Facts.Listed[classes] = true
		}
		for _, table := range tables {
			if parts := table.pattern.FindStringSubmatch(line); parts != nil && !t.taken[i] {
				table.read(t, row{i + 1, table.pattern, parts})
				break
			}
		}
	}
}

// sketchFor returns the object of a row, and whether rows are all that is known of it.
func (t *ticket) sketchFor(kind *store.Kind, r row) (_ *describe.Description, fromRows bool) {
	namespace := r.get("namespace")
	if asked := t.commands[r.line-1]; namespace == "" && asked != nil {
		namespace = asked.namespace
	}
	d := t.sketch(kind, namespace, r.get("name"), r.line)
	return d, d.LastLine == 0 && !store.Stored(d.Object)
}

func (t *ticket) podRow(r row) {
	d, fromRows := t.sketchFor(pods, r)
	if statusOfRow(r.get("status")).Phase == v1.PodRunning {
		t.movesOnAt[d] = r.line
	} else {
		t.stuckRow[d] = r.get("status")
	}
	if pod := d.Object.(*v1.Pod); fromRows {
		setStatus(pod, r.get("status"))
		if found := wide.FindStringSubmatch(r.get("rest")); found != nil {
			pod.Spec.NodeName = found[1]
		}
	}
}

// setStatus takes the word in the STATUS column.
func setStatus(pod *v1.Pod, status string) {
	pod.Status, pod.Spec.NodeName, pod.Spec.SchedulingGates = statusOfRow(status), "", nil
	if status == v1.PodReasonSchedulingGated {
		pod.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: coverage.Unnamed}}
	} else if status != "Pending" {
		pod.Spec.NodeName = coverage.Unnamed
	}
}

// wide finds the node that follows a pod's age and address in -o wide.
var wide = regexp.MustCompile(`\d[smhdy]\s+(?:<none>|[\da-f.:]{7,})\s+([a-z0-9][\w.-]*)`)

// statusOfRow undoes what kubectl does to a pod's status.
func statusOfRow(word string) (status v1.PodStatus) {
	reason, inInit := strings.CutPrefix(word, "Init:")
	container := v1.ContainerStatus{Name: coverage.Unnamed, State: v1.ContainerState{Waiting: &v1.ContainerStateWaiting{Reason: reason}}}
	rejected := &v1.Pod{Status: v1.PodStatus{Phase: v1.PodFailed, Reason: word}}
	switch topic := message.TopicOf(reason, ""); {
	case observed.Rejected(rejected) != nil:
		return rejected.Status
	case inInit && strings.Contains(reason, "/"):
		container.State = v1.ContainerState{}
	case inInit && topic == 0 && reason != observed.CrashLoop:
		container.State = v1.ContainerState{Terminated: &v1.ContainerStateTerminated{Reason: reason, ExitCode: 1}}
	case word == "Pending" || word == v1.PodReasonSchedulingGated:
		return v1.PodStatus{Phase: v1.PodPending}
	case word == observed.CrashLoop:
		return v1.PodStatus{Phase: v1.PodRunning, ContainerStatuses: []v1.ContainerStatus{container}}
	case !inInit && (topic == 0 || reason == "RunContainerError") && word != "ContainerCreating" && word != "PodInitializing":
		return v1.PodStatus{Phase: v1.PodRunning}
	}
	if status.Phase = v1.PodPending; inInit {
		status.InitContainerStatuses = []v1.ContainerStatus{container}
	} else {
		status.ContainerStatuses = []v1.ContainerStatus{container}
	}
	return status
}

func (t *ticket) nodeRow(r row) {
	d, fromRows := t.sketchFor(nodes, r)
	if !fromRows {
		return
	}
	node, rest := d.Object.(*v1.Node), strings.Fields(r.get("rest"))
	ready, _, _ := strings.Cut(r.get("status"), ",")
	node.Spec.Unschedulable, node.Labels = ready != r.get("status"), map[string]string{}
	node.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionFalse}}
	if ready == "Ready" {
		node.Status.Conditions[0].Status = v1.ConditionTrue
	}
	for role := range strings.SplitSeq(rest[0], ",") {
		node.Labels["node-role.kubernetes.io/"+strings.Replace(role, "controlplane", "control-plane", 1)] = ""
	}
	maps.DeleteFunc(node.Labels, func(key, _ string) bool { return !convention.IsControlPlane(v1.Taint{Key: key}) })
	if shown, err := labels.ConvertSelectorToLabelsMap(rest[len(rest)-1]); err == nil {
		node.Labels = shown
		coverage.Show(node, coverage.Labels)
	}
}

func (t *ticket) claimRow(r row) {
	d, fromRows := t.sketchFor(claims, r)
	if r.get("status") == "Pending" {
		t.stuckRow[d] = "Pending"
	} else {
		t.movesOnAt[d] = r.line
	}
	if !fromRows {
		return
	}
	claim := d.Object.(*v1.PersistentVolumeClaim)
	claim.Status.Phase, claim.Spec.VolumeName, claim.Spec.StorageClassName = v1.PersistentVolumeClaimPhase(r.get("status")), r.get("volume"), nil
	if class := r.get("class"); class != "" {
		claim.Spec.StorageClassName = &class
	}
	if coverage.Show(claim, coverage.Class); claim.Status.Phase == v1.ClaimBound && r.get("size") != "" {
		claim.Spec.Resources.Requests, claim.Spec.AccessModes = r.storage(), describe.AccessModes(r.get("modes"))
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBindCompleted, "yes")
	}
}

func (r row) storage() v1.ResourceList {
	return v1.ResourceList{v1.ResourceStorage: resource.MustParse(r.get("size"))} // the pattern allows only quantities
}

func (t *ticket) volumeRow(r row) {
	if d, fromRows := t.sketchFor(pvs, r); fromRows {
		pv := d.Object.(*v1.PersistentVolume)
		pv.Spec.Capacity, pv.Spec.AccessModes, pv.Spec.StorageClassName = r.storage(), describe.AccessModes(r.get("modes")), r.get("class")
		describe.SetClaim(pv, v1.PersistentVolumePhase(r.get("status")), r.get("claim"))
	}
}

func (t *ticket) classRow(r row) {
	// Without its binding mode, only the heading tells it from any three words.
	if r.get("old") != "" && (!t.Whole.Facts.Listed[classes] || !strings.ContainsAny(r.get("provisioner"), "./")) {
		return
	}
	if d, fromRows := t.sketchFor(classes, r); fromRows {
		class := d.Object.(*storagev1.StorageClass)
		class.Provisioner = r.get("provisioner")
		class.VolumeBindingMode = new(cmp.Or(storagev1.VolumeBindingMode(r.get("mode")), storagev1.VolumeBindingImmediate))
		if r.get("default") != "" {
			metav1.SetMetaDataAnnotation(&class.ObjectMeta, storageutil.IsDefaultStorageClassAnnotation, "true")
		}
	}
}
