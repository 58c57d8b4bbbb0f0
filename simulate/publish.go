package simulate

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/snapshot"
)

// This file turns the results of package sim into the public types, which never change shape.

func publish(answer *question.Answer) *Outcome {
	p := publisher{}
	var after *store.Contents
	if answer.State != nil {
		after = store.NewContents(answer.State.Objects(), answer.Session.Contents().Facts())
	}
	return &Outcome{
		After:    (*snapshot.Snapshot)(after),
		Question: Question(answer.Question.Name()), KubernetesVersion: answer.Session.Shared().Version, Scope: publicScope(answer),
		Warnings: publicWarnings(answer.Warnings), Subjects: neverNil(xslices.Map(answer.Subjects, p.subject)), Manifests: answer.Manifests,
	}
}

// neverNil is for the lists that JSON shows even when they are empty.
func neverNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func publicScope(answer *question.Answer) Scope {
	s, asked := answer.Session, answer.Question.Scope()
	scope := Scope{
		Inputs: s.Contents().Facts().Inputs, Nodes: len(s.State().Nodes()), WhatIf: s.Contents().WhatIf(), PassedOver: answer.PassedOver,
		ClusterVersion: s.Shared().ClusterVersion, HelmRelease: answer.Release.HelmRelease, NewOnly: answer.Release.NewOnly,
		Removed: xslices.Map(answer.Removed, sim.Ref.String), StuckBefore: xslices.Map(answer.StuckBefore, sim.Ref.String),
	}
	if asked.WholeCluster {
		scope.Targets, scope.Namespaces = asked.Targets, s.Coverage().Namespaces()
		return scope
	}
	namespaces := sets.New[string]()
	for i := range answer.Subjects {
		subject := &answer.Subjects[i]
		if namespaces.Insert(subject.Namespace); subject.PreemptedBy == "" {
			scope.Targets = append(scope.Targets, subject.Kind+" "+subject.Name)
		}
	}
	for _, ref := range answer.StuckBefore {
		namespaces.Insert(ref.Namespace)
	}
	scope.Namespaces = sets.List(namespaces.Delete(""))
	return scope
}

// publisher has the rows of each matrix, so that pods which share a matrix share its rows.
type publisher map[*sim.Matrix][]Row

func (p publisher) subject(s sim.Subject) Subject {
	public := Subject{
		Kind: s.Kind, Namespace: s.Namespace, Name: s.Name, OK: s.OK, Desired: s.Desired, Running: s.Running, Displaced: s.Displaced,
		Outdated: s.Outdated, Updating: s.Updating, Headroom: s.Headroom, StaysUp: s.StaysUp, Hold: Hold(s.Hold), WaitingOn: s.WaitingOn,
		MustDelete: s.MustDelete, Gang: (*Gang)(s.Gang), Records: xslices.Map(s.Records, publicRecord), Mutations: s.Mutations,
		Refusals: neverNil(xslices.Map(s.Refusals, publicRefusal)), ClaimRefusals: xslices.Map(s.ClaimRefusals, publicRefusal),
		Defaults: s.Defaults, NewNodes: xslices.Map(s.NewNodes, func(n autoscale.NewNode) NewNode { return NewNode(n) }),
		SkippedNodes: p.rows(s.SkippedNodes), Pods: neverNil(xslices.Map(s.Pods, p.pod)),
		Unchanged: s.Unchanged, Changes: s.Changes, PreemptedBy: s.PreemptedBy, Object: s.Object, After: (*snapshot.Snapshot)(s.After),
	}
	if o := s.Outage; o != nil {
		public.Outage = &Outage{o.Component, Confidence(o.Confidence), o.IgnoredSeconds, o.LeaseAgeSeconds}
	}
	if w := s.Pending; w != nil {
		public.Pending = &Pending{PendingStage(w.Stage), w.Pod, w.Seconds, w.Overdue}
	}
	if by := s.Scaler; by != nil {
		public.Scaler = &Scaler{store.KindOf(by.Object).Kind, by.Object.GetName(), by.Min, by.Max}
	}
	if w := s.Queue; w != nil {
		public.Queue = &QueueWait{w.Kind, w.Name, QueueReason(w.Reason), w.Resources, w.Detail, w.Recorded}
	}
	if s.Injected != nil {
		public.Injected = publicInjection(s.Injected)
	}
	return public
}

func (p publisher) pod(r sim.PodResult) PodResult {
	var recorded []RecordedReason
	if r.Verdict == sim.Unknown {
		recorded = xslices.Map(message.ParseScheduling(r.Recorded).Reasons, func(reason message.Reason) RecordedReason {
			return RecordedReason{reason.Rule, reason.Text, reason.Nodes}
		})
	}
	return PodResult{
		RecordedReasons: recorded,
		Namespace:       r.Pod.Namespace, Name: r.Name, Verdict: Verdict(r.Verdict), Node: r.Node, Message: r.Message,
		WaitsForGang: r.WaitsForGang, Fate: Fate(r.Fate), Budgets: r.Budgets, Detail: r.Detail, Recorded: r.Recorded,
		Victims: r.Victims, Provisioning: r.Provisioning, Kubelet: (*KubeletWait)(r.Kubelet), Matrix: p.rows(r.Matrix), Pod: r.Pod,
	}
}

func (p publisher) rows(matrix *sim.Matrix) []Row {
	if rows, known := p[matrix]; known || matrix == nil {
		return rows
	}
	// The rows are windows on one array.
	rejections, nodes := matrix.Size()
	all, rows := make([]Rejection, 0, rejections), make([]Row, 0, nodes)
	for row := range matrix.Rows() {
		start := len(all)
		for _, r := range row.Rejections {
			all = append(all, Rejection{r.Predicate, r.Reason, r.Counted, r.Preemptible, int32(row.Index), matrix.Evidence})
		}
		rows = append(rows, Row{Node: row.Node, Rejections: all[start:len(all):len(all)]})
	}
	p[matrix] = rows
	return rows
}

func publicRefusal(r sim.Refusal) Refusal { return Refusal(r) }

func publicRecord(r sim.Record) Record {
	public := Record{Stage: Stage(r.Stage), Source: r.Source(), Reason: r.Reason, Message: r.Message, AgeSeconds: r.AgeSeconds, Reproduced: r.Reproduced}
	public.Kind, public.Name = r.Subject()
	if r.Event != nil {
		public.Reporter, public.Line = r.Event.Source.Component, coverage.LineOf(r.Event)
	}
	return public
}

func publicInjection(added *observed.Injection) *Injection {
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
	for _, r := range added.Requests {
		own := InjectedRequest{Container: r.Container, Resource: r.Resource, Value: r.Value.DeepCopy(), Autoscaler: r.Autoscaler}
		if r.Written != nil {
			own.Written = new(r.Written.DeepCopy())
		}
		public.Requests = append(public.Requests, own)
	}
	return public
}
