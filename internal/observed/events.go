package observed

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/store"
)

// Stage is the step of a pod's life that failed. The values are those of simulate.Stage.
type Stage string

// The stages.
const (
	Create    Stage = "Create"
	Schedule  Stage = "Schedule"
	ScaleUp   Stage = "ScaleUp"
	Provision Stage = "Provision"
	Start     Stage = "Start"
	Rollout   Stage = "Rollout"
	Other     Stage = "Other"
)

// FailedAttach is the reason of the Event about a volume that a node cannot get.
const FailedAttach = "FailedAttachVolume"

// meaning is what an Event's reason says.
type meaning struct {
	stage Stage
	// successes are the reasons of the Events that show, if they come later, that the failure is over.
	successes []string
}

// The stages of the Events that count only beside other evidence.
const (
	// ofContainer is a failure that lasts for as long as a container's status says so.
	ofContainer Stage = "Container"
	// ofWaitingClaim is what the volume controller says of any claim until it has a volume.
	ofWaitingClaim Stage = "Waiting"
)

// An image is pulled only once the volumes are mounted and the sandbox runs.
var sandboxRuns = []string{"Pulling", "Pulled"}

// failures has the reasons of the Events that report a failure of a pod, a claim or a workload.
var failures = map[string]meaning{
	"FailedCreate":                  {Create, []string{"SuccessfulCreate"}},
	"FailedScheduling":              {Schedule, nil},
	"NotTriggerScaleUp":             {ScaleUp, []string{"TriggeredScaleUp"}},
	"FailedScaleUp":                 {ScaleUp, []string{"TriggeredScaleUp"}},
	"ProvisioningFailed":            {Provision, []string{"ProvisioningSucceeded"}},
	FailedAttach:                    {Start, append([]string{"SuccessfulAttachVolume"}, sandboxRuns...)},
	"FailedMount":                   {Start, sandboxRuns},
	"FailedMapVolume":               {Start, sandboxRuns},
	"FailedCreatePodSandBox":        {Start, sandboxRuns},
	"FailedCreatePodContainer":      {Start, sandboxRuns},
	"FailedPrepareDynamicResources": {Start, sandboxRuns},
	"NetworkNotReady":               {Start, sandboxRuns},
	"Failed":                        {ofContainer, nil},
	"InspectFailed":                 {ofContainer, nil},
	"ErrImageNeverPull":             {ofContainer, nil},
	"FailedBinding":                 {ofWaitingClaim, nil},
	"VolumeMismatch":                {ofWaitingClaim, nil},
	"ExternalProvisioning":          {ofWaitingClaim, nil},
	"WaitForFirstConsumer":          {ofWaitingClaim, nil},
}

// noLaunch is what FailedScheduling means if it comes from Karpenter.
var noLaunch = meaning{ScaleUp, []string{"Nominated"}}

// nodeLimitReached is the reason of the Event, on cluster-autoscaler's status, that gives its limit for the whole cluster.
const nodeLimitReached = "MaxNodesTotalReached"

// The reasons of the Events about a NodeClaim that got no machine, and about a node group that did not grow.
var (
	launchFailures = []string{"InsufficientCapacityError", "NodeClassNotReady"}
	groupFailures  = []string{"FailedToScaleUpGroup", "ScaleUpFailed", "ScaleUpTimedOut"}
)

func meaningOf(e *v1.Event) meaning {
	if convention.IsKarpenter(e.Source.Component) && failures[e.Reason].stage == Schedule {
		return noLaunch
	}
	if known := failures[e.Reason]; known.stage != ofContainer || e.InvolvedObject.Kind == "Pod" {
		return known
	}
	return meaning{} // many controllers have a reason Failed
}

var reasonsRead = sync.OnceValue(func() sets.Set[string] {
	reasons := sets.KeySet(failures).Insert(launchFailures...).Insert(groupFailures...).Insert(nodeLimitReached).Insert(noLaunch.successes...)
	for _, m := range failures {
		reasons.Insert(m.successes...)
	}
	return reasons
})

// IsRelevant reports whether podfit reads an Event. A snapshot keeps no others.
func IsRelevant(e *v1.Event) bool {
	return reasonsRead().Has(e.Reason) || isOtherWarning(e) || isEnqueueRefusal(e)
}

// EventKey returns a key for a loaded Event. Of the Events with one key, only the latest matters.
func EventKey(e *v1.Event) string {
	about := e.InvolvedObject
	if about.Kind == "ConfigMap" {
		about.Name += e.Message // only the message names the node group
	}
	if isEnqueueRefusal(e) {
		about.Name += "/" + e.Type // a Warning of the same reason only counts the pods
	}
	if stage := meaningOf(e).stage; (stage == Start || stage == Provision || stage == ofContainer) && !isSymptom(e) {
		about.Name += "/" + message.ImageIn(e.Message) // a symptom that comes later must not replace its reason
	}
	return strings.Join([]string{about.Kind, about.Name, string(about.UID), e.Reason, e.Source.Component}, "/")
}

// isSymptom reports whether an Event is known to give no reason.
func isSymptom(e *v1.Event) bool { return message.Parse(e.Reason, e.Message).Is(message.Vague) }

// Compare orders loaded Events by when they were last seen.
func Compare(a, b *v1.Event) int {
	return cmp.Or(a.LastTimestamp.Compare(b.LastTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// Prune drops the Events about pods that are gone or have started, which are most. Of those with one EventKey it keeps the latest.
func Prune(objects store.Store) store.Store {
	var idle []store.Object
	latest := map[[2]string]*v1.Event{}
	for e := range store.All[*v1.Event](objects) {
		about := e.InvolvedObject
		if pod := store.Get[*v1.Pod](objects, about.Namespace, about.Name); about.Kind == "Pod" && (pod == nil || !pending(pod)) {
			idle = append(idle, e)
			continue
		}
		key := [2]string{e.Namespace, EventKey(e)}
		if other := latest[key]; other != nil {
			idle, e = append(idle, slices.MinFunc([]*v1.Event{e, other}, Compare)), slices.MaxFunc([]*v1.Event{e, other}, Compare)
		}
		latest[key] = e
	}
	return objects.Without(idle...)
}

func pending(pod *v1.Pod) bool {
	return (pod.Status.Phase == v1.PodPending || pod.Status.Phase == "") && pod.DeletionTimestamp == nil
}
