package manifest

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/evict"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file runs a release's hooks apart from the release, as Helm and Argo CD do.

// phase is when a workload runs.
type phase int

const (
	never phase = iota
	beforeRelease
	withRelease
	afterRelease
)

// hookPhases has, for a first install and for an upgrade, the hooks that run at all.
var hookPhases = map[string][2]phase{
	"pre-install": {beforeRelease, never}, "pre-upgrade": {never, beforeRelease},
	"post-install": {afterRelease, never}, "post-upgrade": {never, afterRelease},
	"PreSync": {beforeRelease, beforeRelease}, "Sync": {withRelease, withRelease}, "PostSync": {afterRelease, afterRelease},
}

// hookOf returns the events on which a Job or a pod runs, or nil if it is no hook.
func hookOf(obj store.Object) []string {
	events := cmp.Or(obj.GetAnnotations()["argocd.argoproj.io/hook"], obj.GetAnnotations()["helm.sh/hook"])
	if _, isPod := obj.(*v1.Pod); events == "" || !isPod && !workload.Of(obj).Traits().Ends {
		return nil
	}
	return strings.Split(strings.ReplaceAll(events, " ", ""), ",")
}

func phaseOf(obj store.Object, upgrade bool) phase {
	events := hookOf(obj)
	if events == nil {
		return withRelease
	}
	for _, event := range events {
		if when := hookPhases[event][map[bool]int{false: 0, true: 1}[upgrade]]; when != never {
			return when
		}
	}
	return never
}

// Install applies the workloads, each hook at its time. It returns the subjects of those that run, in their order, and
// then those whose pods they preempt. A hook that is applied alone is just a workload.
func (r *Release) Install() ([]sim.Subject, error) {
	workloads, byPhase, upgrade := r.workloads, map[phase][]int{}, r.isUpgrade()
	for i, m := range workloads {
		when := phaseOf(m.object, upgrade)
		if len(workloads) == 1 {
			when = withRelease
		}
		byPhase[when] = append(byPhase[when], i)
	}
	subjects := make([]sim.Subject, len(workloads))
	var victims []sim.Subject
	for _, when := range []phase{beforeRelease, withRelease, afterRelease} {
		var release []manifest
		for _, i := range byPhase[when] {
			var err error
			if when == withRelease {
				release = append(release, workloads[i])
			} else if subjects[i], err = r.runHook(workloads[i]); err != nil {
				return nil, err
			}
		}
		if when != withRelease {
			continue
		}
		concluded, err := r.rollOut(release)
		if err != nil {
			return nil, err
		}
		for at, i := range byPhase[when] {
			subjects[i] = concluded[at]
		}
		victims = concluded[len(release):]
	}
	return append(slices.DeleteFunc(subjects, func(s sim.Subject) bool { return s.Kind == "" }), victims...), nil
}

// rollOut applies the workloads that are no hooks. Helm deletes what is left over only once it has sent all the rest, and those pods
// take a while to end. So the new ones are first tried beside them.
func (r *Release) rollOut(workloads []manifest) ([]sim.Subject, error) {
	if err := r.start(workloads); err != nil {
		return nil, err
	}
	doomed, evacuation := r.deleteLeftovers(), evict.FollowVictims(r.Run)
	evacuation.Doomed = func(pod *v1.Pod) bool { return r.IgnoreVictims || slices.Contains(doomed, pod) }
	if err := evacuation.SettleAll(); err != nil {
		return nil, err
	}
	for _, pod := range doomed {
		r.DeletePod(pod)
	}
	if len(doomed) > 0 {
		if err := evacuation.SettleAll(); err != nil {
			return nil, err
		}
	}
	return evacuation.Subjects()
}

// runHook runs a hook in a fork, since it has ended before the next thing begins. The one of an earlier release is deleted first.
func (r *Release) runHook(hook manifest) (sim.Subject, error) {
	fork := &Release{Run: r.Fork()}
	if earlier := fork.Delete(hook.object); earlier != nil {
		for _, pod := range workload.OwnersIn(r.Objects(), earlier.GetNamespace()).AllPods(workload.AsOwner(earlier)) {
			fork.DeletePod(pod)
		}
	}
	if err := fork.start([]manifest{hook}); err != nil {
		return sim.Subject{}, err
	}
	subjects, err := fork.Conclude()
	if err != nil {
		return sim.Subject{}, err
	}
	r.Merge(fork.Notes)
	return subjects[0], nil
}
