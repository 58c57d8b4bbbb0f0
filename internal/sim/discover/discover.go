// Package discover finds the pods and workloads of a snapshot that a question is about.
package discover

import (
	"cmp"
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Target is one subject, with the workloads to run for it and the pods that none of those accounts for.
type Target struct {
	Subject   sim.Subject
	Owners    *workload.Owners
	Workloads []store.Object
	Pods      []*v1.Pod
}

func newTarget(s *session.Session, owners *workload.Owners, namespace string, top workload.Owner, obj store.Object) *Target {
	t := &Target{Owners: owners, Subject: sim.Subject{Ref: sim.Ref{Kind: top.Kind, Namespace: namespace, Name: top.Name}}}
	if obj != nil {
		t.Subject.Object = s.AsSupplied(obj)
	}
	return t
}

// Troubled returns all that may not be running as it should, by namespace, name and kind.
// podless names the workloads whose status counts pods that the snapshot lacks.
func Troubled(ctx context.Context, s *session.Session) (targets []*Target, podless []string, _ error) {
	f := &finder{Session: s}
	for _, namespace := range coverage.NamespacesWithPods(s.State().Objects()) {
		found, err := f.troubledIn(ctx, namespace)
		if err != nil {
			return nil, nil, err
		}
		slices.SortFunc(found, func(a, b *Target) int {
			return cmp.Or(cmp.Compare(a.Subject.Name, b.Subject.Name), cmp.Compare(a.Subject.Kind, b.Subject.Kind))
		})
		targets = append(targets, found...)
	}
	return targets, f.podless, nil
}

type finder struct {
	*session.Session
	podless []string
}

// troubled reports whether an active pod waits for a node, or cannot start on the one that it has.
func (f *finder) troubled(pod *v1.Pod) bool {
	if pod.DeletionTimestamp != nil || store.Finished(pod) {
		return false
	}
	wait := f.Baseline().KubeletWait(f.State().Objects(), pod)
	return pod.Spec.NodeName == "" || wait != nil && wait.Stuck
}

// abandoned reports whether a kubelet has rejected a pod for which no known controller answers.
func (f *finder) abandoned(pod *v1.Pod, owners *workload.Owners) bool {
	if observed.Rejected(pod) == nil {
		return workload.Lost(pod)
	}
	_, top := owners.Top(pod)
	return (top == nil || top == pod) && !f.Baseline().Replaced(pod)
}

func (f *finder) troubledIn(ctx context.Context, namespace string) ([]*Target, error) {
	objects := f.State().Objects()
	owners := workload.OwnersIn(objects, namespace)
	var targets []*Target
	byTop := map[workload.Owner]*Target{}
	targetOf := func(top workload.Owner, obj store.Object) *Target {
		if byTop[top] == nil {
			byTop[top] = newTarget(f.Session, owners, namespace, top, obj)
			targets = append(targets, byTop[top])
		}
		return byTop[top]
	}

	covered := sets.New[*v1.Pod]()
	for _, kind := range workload.ControllersIn(objects) {
		for obj := range objects.Objects(kind, namespace) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			root, above := owners.Root(obj)
			if root != obj || obj.GetDeletionTimestamp() != nil || !workload.Is(obj) {
				continue
			}
			runs := owners.Runs(obj)
			if above.Custom() {
				runs = owners.RunsUnder(obj)
			} else if len(runs) == 0 && f.Baseline().HasRecordsOf(obj, owners) {
				// It may have no run because it cannot create one.
				if history, err := f.Baseline().OfWorkload(obj); err != nil {
					return nil, err
				} else if history.Refusal != nil {
					runs = []store.Object{obj}
				}
			}
			for _, run := range runs {
				pods, status := owners.Pods(run), workload.StatusOf(run)
				if status.Pods > len(pods)+len(owners.Terminating(run)) && f.podsAsLoaded() {
					// A gap in the snapshot. Any troubled pods that it does hold are picked up below.
					f.podless = append(f.podless, store.KindAndName(run))
					if history, err := f.Baseline().OfWorkload(run); err != nil {
						return nil, err
					} else if history.Refusal == nil {
						continue
					}
				}
				if status.Unobserved || status.Updating || len(pods) < status.Enough || slices.ContainsFunc(pods, f.troubled) ||
					f.Baseline().HasRecordsOf(run, owners) {
					// This test lets the healthy bulk of a cluster go unsimulated.
					t := targetOf(owners.Top(obj))
					t.Workloads = append(t.Workloads, run)
					covered.Insert(pods...)
				}
			}
		}
	}
	for pod := range store.In[*v1.Pod](objects, namespace) {
		if !covered.Has(pod) && f.troubled(pod) || f.abandoned(pod, owners) {
			t := targetOf(owners.Top(pod))
			t.Pods = append(t.Pods, pod)
		}
	}
	return targets, ctx.Err()
}

// podsAsLoaded is false once a what-if has added or removed pods, after which the
// workloads' statuses are out of date.
func (f *finder) podsAsLoaded() bool {
	return store.Same(f.Contents().Origin(), f.Contents().Objects(), store.KindFor[*v1.Pod]())
}
