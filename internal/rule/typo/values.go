package typo

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// This file lists the names and quantities in each kind of object.

// reader reads values, and knows what the cluster has for them to match.
type reader struct{ *diagnose.PodContext }

// podSet leaves the requirements on node labels to the rule that compares them with each node, and containers to UnitMistakes.
func (r reader) podSet(set workload.PodSet) (all []value) {
	spec := set.Spec
	all = told(
		r.object("serviceAccountName", "ServiceAccount", &spec.ServiceAccountName), r.object("serviceAccountName", "ServiceAccount", &spec.DeprecatedServiceAccount),
		r.object("priorityClassName", "PriorityClass", &spec.PriorityClassName), r.object("runtimeClassName", "RuntimeClass", spec.RuntimeClassName))
	all = append(all, name("schedulerName", &spec.SchedulerName, r.schedulers), r.object("nodeName", "Node", &spec.NodeName), r.queue(set.Meta.Labels))
	for _, source := range spec.Volumes {
		if claim := source.PersistentVolumeClaim; claim != nil {
			all = append(all, told(name("the claim of volume "+source.Name, &claim.ClaimName, r.claimsUnless(claim.ClaimName)))...)
		}
	}
	for _, ref := range spec.ResourceClaims {
		all = append(all, r.object("resourceClaimName", "ResourceClaim", ref.ResourceClaimName))
		all = append(all, told(r.object("resourceClaimTemplateName", "ResourceClaimTemplate", ref.ResourceClaimTemplateName))...)
	}
	if group := spec.SchedulingGroup; group != nil {
		all = append(all, name("podGroupName", group.PodGroupName, r.namesOf(thirdparty.PodGroups.Kind)))
	}
	all = append(all, entry("its PodGroup", set.Meta.Labels, thirdparty.CoschedulingLabel, r.namesOf(thirdparty.CoschedulingGroups.Kind)),
		entry("its Volcano queue", set.Meta.Annotations, thirdparty.VolcanoQueueAnnotation, r.namesOf(thirdparty.VolcanoQueues.Kind)))
	if spec.Resources != nil {
		all = append(all, r.quantities(each, spec.Resources.Requests, spec.Resources.Limits)...)
	}
	return append(all, r.placement(spec)...)
}

// placement has the values that say near which pods and on which node the pod must run.
func (r reader) placement(spec *v1.PodSpec) (all []value) {
	terms := *diagnose.PodTerms(spec, predicates.OwnAffinity)
	for i := range terms {
		all = append(all, r.topologyKey(&terms[i].TopologyKey))
		if slices.ContainsFunc(r.Candidates, (*diagnose.NodeSet).MissesPodAffinity) {
			all = append(all, selector("its pod affinity", terms[i].LabelSelector, labelsOfAll(r, store.KindFor[*v1.Pod]()))...)
			for j := range terms[i].Namespaces {
				all = append(all, name("a namespace of its pod affinity", &terms[i].Namespaces[j], r.namespaces))
			}
		}
	}
	for i, constraint := range spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable != v1.ScheduleAnyway {
			all = append(all, r.topologyKey(&spec.TopologySpreadConstraints[i].TopologyKey))
		}
	}
	if required := match.RequiredAffinity(spec); required != nil {
		for _, term := range required.NodeSelectorTerms {
			for _, field := range term.MatchFields {
				for i := range field.Values {
					all = append(all, r.object("the node's name", "Node", &field.Values[i]))
				}
			}
		}
	}
	return all
}

func (r reader) workload(obj store.Object) []value {
	labels := obj.GetLabels() // it is a copy for an object with no Go type
	namespace, queue := r.object("the namespace", "Namespace", new(obj.GetNamespace())), r.queue(labels)
	namespace.set = obj.SetNamespace
	queue.set = func(to string) {
		labels[thirdparty.QueueLabel] = to
		obj.SetLabels(labels)
	}
	return append(told(namespace), queue)
}

// claim takes the volumes that come nearest to binding. A size is a slip if one of them has that number in another unit.
func (r reader) claim(spec *v1.PersistentVolumeClaimSpec, near []*v1.PersistentVolume) []value {
	size := r.quantities(disk, spec.Resources.Requests)
	for i := range size {
		inGi := strings.TrimSuffix(size[i].text, "Ti") + "Gi"
		size[i].readings = func() []string {
			if slices.ContainsFunc(near, func(pv *v1.PersistentVolume) bool { return pv.Spec.Capacity.Storage().String() == inGi }) {
				return []string{inGi}
			}
			return nil
		}
	}
	classes := func() []string {
		names := sets.New(r.namesOf(store.KindNamed("StorageClass"))()...)
		if !names.Has(*spec.StorageClassName) {
			for pv := range store.All[*v1.PersistentVolume](r.Objects) {
				names.Insert(pv.Spec.StorageClassName)
			}
		}
		return sets.List(names)
	}
	return slices.Concat(size,
		told(name("the storage class", spec.StorageClassName, classes), r.object("volumeName", "PersistentVolume", &spec.VolumeName)),
		selector("the selector", spec.Selector, labelsOfAll(r, store.KindFor[*v1.PersistentVolume]())))
}

func (r reader) volume(pv *v1.PersistentVolume) []value {
	all := append(r.quantities(disk, pv.Spec.Capacity), r.object("the storage class", "StorageClass", &pv.Spec.StorageClassName))
	if ref := pv.Spec.ClaimRef; ref != nil {
		all = append(all, r.object("the name of the claimRef", "PersistentVolumeClaim", &ref.Name),
			name("the namespace of the claimRef", &ref.Namespace, r.namespaces))
	}
	if affinity := pv.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		for _, term := range affinity.Required.NodeSelectorTerms {
			for i := range term.MatchExpressions {
				all = append(all, r.nodeLabel("the node affinity", &term.MatchExpressions[i].Key, term.MatchExpressions[i].Values)...)
			}
		}
	}
	return all
}

func (r reader) storageClass(class *storagev1.StorageClass) (all []value) {
	for _, term := range class.AllowedTopologies {
		for i := range term.MatchLabelExpressions {
			all = append(all, r.nodeLabel("allowedTopologies", &term.MatchLabelExpressions[i].Key, term.MatchLabelExpressions[i].Values)...)
		}
	}
	return all
}

func (r reader) quota(quota *v1.ResourceQuota) []value { return r.quantities(total, quota.Spec.Hard) }

func (r reader) limitRange(limits *v1.LimitRange) (all []value) {
	for _, item := range limits.Spec.Limits {
		all = append(all, slices.Concat(r.quantities(most, item.Max), r.quantities(each, item.Min, item.Default, item.DefaultRequest))...)
	}
	return all
}

func (r reader) runtimeClass(class *nodev1.RuntimeClass) []value {
	if class.Overhead == nil {
		return nil
	}
	return r.quantities(each, class.Overhead.PodFixed)
}

func (r reader) nodePool(pool store.Object) []value {
	all := r.quantities(total, thirdparty.NodePools.Read(pool).Spec.Limits)
	for i, v := range all {
		all[i].set = func(to string) { thirdparty.Set(pool, to, "spec", "limits", v.field) }
	}
	return all
}
