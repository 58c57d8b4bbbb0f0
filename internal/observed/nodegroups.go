package observed

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// This file reads what cluster-autoscaler has recorded about its node groups.

// NodeGroup is one of cluster-autoscaler's, under the cloud's name for it.
type NodeGroup struct {
	Name string
	// Size leaves out the nodes that are on their way.
	Size, Max int
	// Failure is why it does not grow for now, or nil.
	Failure *Failure
}

// autoscalerStatus is the YAML form of the status, which releases since 1.30 write.
type autoscalerStatus struct {
	Time       string        `json:"time"`
	State      string        `json:"autoscalerStatus"`
	Cluster    groupStatus   `json:"clusterWide"`
	NodeGroups []groupStatus `json:"nodeGroups"`
}

type groupStatus struct {
	Name   string `json:"name"`
	Health struct {
		Status     string `json:"status"`
		Target     int    `json:"cloudProviderTarget"`
		Max        int    `json:"maxSize"`
		NodeCounts struct {
			Registered struct {
				Total int `json:"total"`
			} `json:"registered"`
		} `json:"nodeCounts"`
	} `json:"health"`
	ScaleUp struct {
		Status  string `json:"status"`
		Backoff struct {
			Code    string `json:"errorCode"`
			Message string `json:"errorMessage"`
		} `json:"backoffInfo"`
	} `json:"scaleUp"`
}

var (
	textHeading = regexp.MustCompile(`^\s*Cluster-autoscaler status at (.*):`)
	textCluster = regexp.MustCompile(`Cluster-wide:\s+Health:\s+(\w+)`)
	textGroup   = regexp.MustCompile(`(?s)Name:\s+(\S+)\s+Health:\s+(\w+) .*?\bregistered=(\d+) .*?cloudProviderTarget=(\d+) ` +
		`\(minSize=\d+, maxSize=(\d+)\).*?ScaleUp:\s+(\w+)`)
	scaledUp   = regexp.MustCompile(`\{(\S+) (\d+)->\d+ \(max: (\d+)\)\}`)
	lastNumber = regexp.MustCompile(`\d+$`)
	// timeLines are those of either form that change while the cluster does not.
	timeLines = regexp.MustCompile(`(?mi)^\s*(time|lastProbeTime):.*\n|(status at )[^\n]*(:)`)
)

func parseStatus(text string) (status autoscalerStatus, err error) {
	heading := textHeading.FindStringSubmatch(text)
	if heading == nil {
		if err = yaml.Unmarshal([]byte(text), &status); err == nil && status.State == "" {
			err = errors.New("it is in neither of the forms that cluster-autoscaler writes")
		}
		return status, err
	}
	status.Time, status.State = heading[1], "Initializing"
	if health := textCluster.FindStringSubmatch(text); health != nil {
		status.State, status.Cluster.Health.Status = "Running", health[1]
	}
	for _, found := range textGroup.FindAllStringSubmatch(text, -1) {
		g := groupStatus{Name: found[1]}
		g.Health.Status, g.ScaleUp.Status = found[2], found[6]
		g.Health.NodeCounts.Registered.Total, g.Health.Target, g.Health.Max = number(found[3]), number(found[4]), number(found[5])
		status.NodeGroups = append(status.NodeGroups, g)
	}
	if len(status.NodeGroups) < strings.Count(text, " Name:") {
		err = errors.New("a node group's lines are incomplete")
	}
	return status, err
}

// number reads digits. Too many give the largest int.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// readNodeGroups goes by the status, and else by the Events on pods. The error is about a status that cannot be read.
func (b *Index) readNodeGroups() (groups []NodeGroup, err error) {
	for obj, own := range thirdparty.ConfigMaps.In(b.objects, "") {
		if obj.GetName() != thirdparty.AutoscalerStatus {
			continue
		}
		status, unreadable := parseStatus(own.Data.Status)
		if unreadable != nil {
			err = fmt.Errorf("%s: data.status: %w", store.KindAndName(obj), unreadable)
			continue
		}
		for _, g := range status.NodeGroups {
			size := min(g.Health.Target, g.Health.NodeCounts.Registered.Total)
			groups = append(groups, NodeGroup{g.Name, size, g.Health.Max, cmp.Or(b.stalled(obj, status), b.setback(obj, g))})
		}
	}
	for _, e := range slices.Backward(b.eventsAbout("Pod", "TriggeredScaleUp")) {
		for _, found := range scaledUp.FindAllStringSubmatch(e.Message, -1) {
			if !slices.ContainsFunc(groups, func(g NodeGroup) bool { return g.Name == found[1] }) {
				groups = append(groups, NodeGroup{Name: found[1], Size: number(found[2]), Max: number(found[3])})
			}
		}
	}
	return groups, err
}

// stalled returns why the autoscaler grows no group at all, or nil.
func (b *Index) stalled(configMap store.Object, status autoscalerStatus) *Failure {
	f := &Failure{Stage: ScaleUp, About: configMap}
	written, _ := time.Parse("2006-01-02 15:04:05.999999999 -0700 MST", status.Time) // an unknown time is never old
	switch {
	case b.Clock().Since(written) > GracePeriod:
		f.Reason, f.At = "autoscalerStatus: "+status.State+", not updated since", written
	case status.State != "Running":
		f.Reason = "autoscalerStatus: " + status.State
	case status.Cluster.Health.Status == "Unhealthy":
		f.Reason = "clusterWide health: Unhealthy"
	default:
		return nil
	}
	return f
}

// setback returns why a group does not grow for now, or nil. The older form leaves the reason to an Event.
func (b *Index) setback(configMap store.Object, g groupStatus) *Failure {
	f := &Failure{Stage: ScaleUp, About: configMap, Reason: "scaleUp: Backoff"}
	switch backoff := g.ScaleUp.Backoff; {
	case g.ScaleUp.Status != "Backoff" && g.Health.Status != "Unhealthy":
		return nil
	case backoff.Message != "":
		f.Message = strings.TrimPrefix(backoff.Code+": "+backoff.Message, ": ")
		return f
	case g.ScaleUp.Status != "Backoff":
		f.Reason = "health: Unhealthy"
	}
	for _, e := range b.eventsAbout("ConfigMap", groupFailures...) {
		if slices.Contains(strings.FieldsFunc(e.Message, func(r rune) bool { return r == ' ' || r == ':' }), g.Name) ||
			strings.Contains(g.Name, ":") && strings.Contains(e.Message, g.Name) {
			f = ofEvent(ScaleUp, configMap, e)
		}
	}
	return f
}

// NodeLimit returns the most nodes that cluster-autoscaler lets the whole cluster have, and the record of that, or nil.
func (b *Index) NodeLimit() (int, *Failure) {
	events := b.eventsAbout("ConfigMap", nodeLimitReached)
	if len(events) == 0 {
		return 0, nil
	}
	e := events[len(events)-1]
	configMap := cmp.Or(b.objects.Get(thirdparty.ConfigMaps.Kind, e.Namespace, e.InvolvedObject.Name), thirdparty.ConfigMaps.Named(e.Namespace, e.InvolvedObject.Name))
	nodes := store.List[*v1.Node](b.objects, "")
	limit := len(nodes) // early releases give no number
	if digits := lastNumber.FindString(e.Message); digits != "" {
		limit = number(digits)
	}
	if len(nodes) > limit && slices.ContainsFunc(nodes, func(node *v1.Node) bool { return node.CreationTimestamp.After(e.LastTimestamp.Time) }) {
		return 0, nil // it has been raised since
	}
	return limit, ofEvent(ScaleUp, configMap, e)
}

// Timeless returns the autoscaler's status without the times in it, unless they show that it has stopped.
func (b *Index) Timeless(configMap store.Object) store.Object {
	text := thirdparty.ConfigMaps.Read(configMap).Data.Status
	if status, err := parseStatus(text); err != nil || b.stalled(configMap, status) != nil {
		return configMap
	}
	configMap = store.Copy(configMap)
	thirdparty.Set(configMap, timeLines.ReplaceAllString(text, "$2$3"), "data", "status")
	return configMap
}
