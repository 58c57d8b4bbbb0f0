package simulate

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

func awaitsScheduler(pod *v1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !store.Finished(pod)
}

func troubled(pod *v1.Pod) bool {
	return awaitsScheduler(pod) || pod.DeletionTimestamp == nil && stuckOnKubelet(pod)
}

// discover finds what is worth inspecting, by namespace, name and kind.
func (in *inspection) discover() []*inspectionCase {
	objects := in.state().Objects()
	namespaces := sets.New[string]()
	for _, kind := range workload.Kinds() {
		last := ""
		for obj := range objects.Objects(kind, "") {
			if obj.GetNamespace() != last {
				last = obj.GetNamespace()
				namespaces.Insert(last)
			}
		}
	}
	var cases []*inspectionCase
	for _, namespace := range sets.List(namespaces) {
		found := in.discoverIn(workload.OwnersIn(objects, namespace), namespace)
		slices.SortFunc(found, func(a, b *inspectionCase) int {
			return cmp.Or(cmp.Compare(a.subject.Name, b.subject.Name), cmp.Compare(a.subject.Kind, b.subject.Kind))
		})
		cases = append(cases, found...)
	}
	return cases
}

func (in *inspection) discoverIn(owners *workload.Owners, namespace string) []*inspectionCase {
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
	for _, kind := range workload.Controllers() {
		for obj := range objects.Objects(kind, namespace) {
			top, topObject := owners.Top(obj)
			if topObject != obj || obj.GetDeletionTimestamp() != nil || !workload.Is(obj) {
				continue
			}
			for _, run := range owners.Runs(obj) {
				pods, status := owners.Pods(run), workload.StatusOf(run)
				if status.Pods > len(pods) && in.podsAsLoaded() {
					// A gap in the snapshot. Any troubled pods that it does hold are picked up below.
					in.podless = append(in.podless, store.Describe(run))
				} else if status.Unobserved || len(pods) < status.Enough || slices.ContainsFunc(pods, troubled) {
					// This test lets the healthy bulk of a cluster go unsimulated.
					c := caseOf(top, obj)
					c.workloads = append(c.workloads, run)
					covered.Insert(pods...)
				}
			}
		}
	}
	for pod := range store.In[*v1.Pod](objects, namespace) {
		if troubled(pod) && !covered.Has(pod) {
			c := caseOf(owners.Top(pod))
			c.pods = append(c.pods, pod)
		}
	}
	return cases
}

// podsAsLoaded is false once a derived snapshot has added or removed pods, after which the
// workloads' statuses are out of date.
func (in *inspection) podsAsLoaded() bool {
	return store.Same(in.contents().Origin(), in.contents().Objects(), store.KindFor[*v1.Pod]())
}
