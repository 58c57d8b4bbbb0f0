package simulate

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

func awaitsScheduler(pod *v1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !store.Finished(pod)
}

// troubled reports whether an active pod waits for a node, or cannot start on the one that it has.
func (in *inspection) troubled(pod *v1.Pod) bool {
	if pod.DeletionTimestamp != nil || store.Finished(pod) {
		return false
	}
	wait := in.kubeletWait(in.state().Objects(), pod)
	return pod.Spec.NodeName == "" || wait != nil && wait.Stuck
}

// abandoned reports whether a kubelet has rejected a pod for which no known controller answers.
func (in *inspection) abandoned(pod *v1.Pod, owners *workload.Owners) bool {
	if observed.Rejected(pod) == nil {
		return workload.Lost(pod)
	}
	_, top := owners.Top(pod)
	return (top == nil || top == pod) && !in.past().Replaced(pod)
}

// discover finds what is worth inspecting, by namespace, name and kind.
func (in *inspection) discover() ([]*inspectionCase, error) {
	objects := in.state().Objects()
	var cases []*inspectionCase
	for _, namespace := range namespacesWithPods(objects) {
		found, err := in.discoverIn(workload.OwnersIn(objects, namespace), namespace)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(found, func(a, b *inspectionCase) int {
			return cmp.Or(cmp.Compare(a.subject.Name, b.subject.Name), cmp.Compare(a.subject.Kind, b.subject.Kind))
		})
		cases = append(cases, found...)
	}
	return cases, nil
}

func (in *inspection) discoverIn(owners *workload.Owners, namespace string) ([]*inspectionCase, error) {
	objects := in.state().Objects()
	var cases []*inspectionCase
	byTop := map[workload.Owner]*inspectionCase{}
	caseOf := func(top workload.Owner, obj store.Object) *inspectionCase {
		if byTop[top] == nil {
			byTop[top] = in.newCase(owners, namespace, top, obj)
			cases = append(cases, byTop[top])
		}
		return byTop[top]
	}

	covered := sets.New[*v1.Pod]()
	for _, kind := range workload.ControllersIn(objects) {
		for obj := range objects.Objects(kind, namespace) {
			root, above := owners.Root(obj)
			if root != obj || obj.GetDeletionTimestamp() != nil || !workload.Is(obj) {
				continue
			}
			runs := owners.Runs(obj)
			if above.Custom() {
				runs = owners.RunsUnder(obj)
			} else if len(runs) == 0 && in.past().HasRecordsOf(obj, owners) {
				// It may have no run because it cannot create one.
				if history, err := in.past().OfWorkload(obj); err != nil {
					return nil, err
				} else if history.Refusal != nil {
					runs = []store.Object{obj}
				}
			}
			for _, run := range runs {
				pods, status := owners.Pods(run), workload.StatusOf(run)
				if status.Pods > len(pods)+len(owners.Terminating(run)) && in.podsAsLoaded() {
					// A gap in the snapshot. Any troubled pods that it does hold are picked up below.
					in.podless = append(in.podless, store.Describe(run))
					if history, err := in.past().OfWorkload(run); err != nil {
						return nil, err
					} else if history.Refusal == nil {
						continue
					}
				}
				if status.Unobserved || status.Updating || len(pods) < status.Enough || slices.ContainsFunc(pods, in.troubled) ||
					in.past().HasRecordsOf(run, owners) {
					// This test lets the healthy bulk of a cluster go unsimulated.
					c := caseOf(owners.Top(obj))
					c.workloads = append(c.workloads, run)
					covered.Insert(pods...)
				}
			}
		}
	}
	for pod := range store.In[*v1.Pod](objects, namespace) {
		if !covered.Has(pod) && in.troubled(pod) || in.abandoned(pod, owners) {
			c := caseOf(owners.Top(pod))
			c.pods = append(c.pods, pod)
		}
	}
	return cases, nil
}

// podsAsLoaded is false once a derived snapshot has added or removed pods, after which the
// workloads' statuses are out of date.
func (in *inspection) podsAsLoaded() bool {
	return store.Same(in.contents().Origin(), in.contents().Objects(), store.KindFor[*v1.Pod]())
}
