package cluster

import (
	"context"
	goruntime "runtime"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/podfit/podfit/internal/fault"
)

type affinityLists struct{ any, anti, nonHostAnti []fwk.NodeInfo }

func (s *State) listAffinity() affinityLists {
	var lists affinityLists
	for _, info := range s.nodes {
		if len(info.GetPodsWithAffinity()) > 0 {
			lists.any = append(lists.any, info)
		}
		if len(info.GetPodsWithRequiredAntiAffinity()) > 0 {
			lists.anti = append(lists.anti, info)
		}
		if len(info.GetPodsWithRequiredNonHostScopedAntiAffinity()) > 0 {
			lists.nonHostAnti = append(lists.nonHostAnti, info)
		}
	}
	return lists
}

// NodesWithAffinity returns the nodes that run a pod with any pod affinity or anti-affinity.
func (s *State) NodesWithAffinity() []fwk.NodeInfo { return s.lists().any }

// NodesWithAntiAffinity returns the nodes that run a pod with required anti-affinity.
func (s *State) NodesWithAntiAffinity() []fwk.NodeInfo { return s.lists().anti }

// NodesWithNonHostAntiAffinity returns the nodes that run a pod with required anti-affinity on a key other than the hostname.
func (s *State) NodesWithNonHostAntiAffinity() []fwk.NodeInfo { return s.lists().nonHostAnti }

func images(node *v1.Node) []v1.ContainerImage {
	if node == nil {
		return nil
	}
	return node.Status.Images
}

// countImages records on each node how many nodes have each of its images. ImageLocality scores by that.
func (s *State) countImages() {
	summaries := map[string]*fwk.ImageStateSummary{}
	s.nodes = slices.Clone(s.nodes)
	for i, shared := range s.nodes {
		info := *shared.(*framework.NodeInfo)
		info.ImageStates = make(map[string]*fwk.ImageStateSummary, 2*len(images(info.Node())))
		for _, image := range images(info.Node()) {
			for _, name := range image.Names {
				if summaries[name] == nil {
					summaries[name] = &fwk.ImageStateSummary{Size: image.SizeBytes}
				}
				if info.ImageStates[name] == nil {
					info.ImageStates[name] = summaries[name]
					summaries[name].NumNodes++
				}
			}
		}
		s.nodes[i] = &info
	}
}

// inParallel calls do for each item, on several goroutines if there are many. A panic is raised again on the caller's goroutine.
func inParallel(items []int, do func(int)) {
	const worthAGoroutine = 64
	doAll := func(items []int) {
		for _, item := range items {
			do(item)
		}
	}
	share := max(worthAGoroutine, len(items)/goruntime.GOMAXPROCS(0)+1)
	if len(items) <= share {
		doAll(items)
		return
	}
	chunks := slices.Collect(slices.Chunk(items, share))
	panicked := fault.Each(context.Background(), len(chunks), func(_ context.Context, i int) error {
		doAll(chunks[i])
		return nil
	})
	if panicked != nil {
		panic(panicked)
	}
}
