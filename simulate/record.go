package simulate

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
)

// Stage is the step of a pod's life that a Record is about.
type Stage string

// The stages. A subject with a record of any but StageScaleUp is not OK.
const (
	StageCreate    = Stage(observed.Create)    // its controller could not create a pod
	StageSchedule  = Stage(observed.Schedule)  // the scheduler found no node
	StageScaleUp   = Stage(observed.ScaleUp)   // an autoscaler added none
	StageProvision = Stage(observed.Provision) // a claim got no volume
	StageStart     = Stage(observed.Start)     // a pod that has a node did not start
	StageRollout   = Stage(observed.Rollout)   // an update has stopped
)

// Record is a failure that the cluster itself has recorded, in a status or an Event, and that
// nothing has overtaken.
type Record struct {
	Stage Stage `json:"stage"`
	// Kind and Name are those of the object that it is about.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Source is "Event", "DryRun", the type of a condition, or "" for another field of the status.
	Source string `json:"source,omitempty"`
	// Reporter is the component that sent an Event.
	Reporter string `json:"reporter,omitempty"`
	// Reason and Message are the cluster's own words.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// AgeSeconds is how long before the snapshot an Event was last seen or a status began to
	// say so. It is nil if that is not recorded.
	AgeSeconds *int64 `json:"ageSeconds,omitempty"`
	// Reproduced is set if podfit's own simulation accounts for it.
	Reproduced bool `json:"reproduced"`
}

// Injection is what a workload's pods carry and its template lacks, and so what something adds
// to them. The workload's new pods are simulated with it.
type Injection struct {
	// Pod is the one that shows it.
	Pod string `json:"pod"`
	// Containers are the names of those added, init containers first.
	Containers []string `json:"containers,omitempty"`
	// NodeSelector has each entry as "key=value", and Tolerations each as "key=value:effect".
	NodeSelector []string `json:"nodeSelector,omitempty"`
	Tolerations  []string `json:"tolerations,omitempty"`
}

func injectionOf(added *observed.Injection) *Injection {
	public := &Injection{Pod: added.Pod.Name}
	for _, c := range slices.Concat(added.InitContainers, added.Containers) {
		public.Containers = append(public.Containers, c.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(added.NodeSelector)) {
		public.NodeSelector = append(public.NodeSelector, key+"="+added.NodeSelector[key])
	}
	for _, t := range added.Tolerations {
		taint := v1.Taint{Key: cmp.Or(t.Key, "*"), Value: t.Value, Effect: t.Effect}
		public.Tolerations = append(public.Tolerations, taint.ToString())
	}
	return public
}

// note adds a failure, which may be nil, unless the subject has one that says the same.
func (r *run) note(subject *Subject, f *observed.Failure, reproduced bool) {
	if f == nil {
		return
	}
	next := Record{
		Stage: Stage(f.Stage), Kind: store.KindOf(f.About).Kind, Name: f.About.GetName(), Source: f.Source(),
		Reason: f.Reason, Message: f.Message, Reproduced: reproduced, AgeSeconds: r.sim.past().AgeOf(f),
	}
	if f.Event != nil {
		next.Reporter = f.Event.Source.Component
	}
	known := slices.ContainsFunc(subject.Records, func(earlier Record) bool {
		return earlier.Stage == next.Stage && earlier.Reason == next.Reason && earlier.Message == next.Message &&
			earlier.Reproduced == next.Reproduced
	})
	if !known {
		subject.Records = append(subject.Records, next)
	}
	subject.OK = subject.OK && next.Stage == StageScaleUp
}
