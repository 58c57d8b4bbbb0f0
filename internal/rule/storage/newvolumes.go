package storage

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/rule/remedy"
)

// This file has the steps that create a volume for a claim that exists.

const placeholderSource = "The new volume's source is a placeholder: point it at real storage."

// labelsFor returns labels that match a claim's selector.
func labelsFor(claim *v1.PersistentVolumeClaim) labels.Set {
	wanted := labels.Merge(claim.Spec.Selector.MatchLabels, nil)
	for _, r := range claim.Spec.Selector.MatchExpressions {
		switch r.Operator {
		case metav1.LabelSelectorOpIn:
			wanted[r.Key] = r.Values[0]
		case metav1.LabelSelectorOpExists:
			wanted[r.Key] = ""
		}
	}
	return wanted
}

func (o claimOrigin) provisioner() string {
	return volumes.Provisioner(volumes.Class(o.Objects, o.live))
}

func (o claimOrigin) volumeName(base string) string {
	return remedy.FreshName[*v1.PersistentVolume](o.PodContext, "", base)
}

// newVolume returns a volume that matches the claim, and that is tied to node unless that is nil. Its source is a placeholder.
func (o claimOrigin) newVolume(name string, node *v1.Node) *v1.PersistentVolume {
	claim := o.live
	pv := &v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.PersistentVolumeSpec{
		Capacity:    v1.ResourceList{v1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
		AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode,
		StorageClassName: volume.GetPersistentVolumeClaimClass(claim),
	}}
	if claim.Spec.Selector != nil {
		pv.Labels = labelsFor(claim)
	}
	switch {
	case node == nil:
		pv.Spec.NFS = &v1.NFSVolumeSource{Server: "nfs.example", Path: "/" + name}
	case o.provisioner() != "" && node.Labels[v1.LabelTopologyZone] != "":
		pv.Spec.CSI = &v1.CSIPersistentVolumeSource{Driver: strings.ReplaceAll(o.provisioner(), "/", "."), VolumeHandle: name}
		pv.Spec.NodeAffinity = affinityTo(node, v1.LabelTopologyZone)
	default:
		pv.Spec.Local = &v1.LocalVolumeSource{Path: "/mnt/" + name}
		pv.Spec.NodeAffinity = affinityTo(node, v1.LabelHostname)
	}
	return pv
}

// affinityTo returns an affinity for the nodes that have the same value of a label as node.
func affinityTo(node *v1.Node, key string) *v1.VolumeNodeAffinity {
	same := v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{node.Labels[key]}}
	terms := []v1.NodeSelectorTerm{{MatchExpressions: []v1.NodeSelectorRequirement{same}}}
	return &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: terms}}
}

func (o claimOrigin) createVolumeCost() fix.Cost {
	if o.provisioner() != "" {
		return fix.CostShrink // creating the volume is the provisioner's job
	}
	return fix.CostCluster + 5
}

// createVolume proposes a volume for the claim. It is tied to node only if the claim is WaitForFirstConsumer.
func (o claimOrigin) createVolume(node *v1.Node) fix.Step {
	place, forNode := "", ""
	if node != nil && volumes.Delayed(o.Objects, o.live) {
		place, forNode = node.Name, " for "+node.Name
	} else {
		node = nil
	}
	// The name leaves out the pod's, which may differ from one simulation to the next.
	base := o.Subject.Name + "-" + o.claimName[strings.LastIndex(o.claimName, "-")+1:]
	pv := o.newVolume(cmp.Or(o.live.Spec.VolumeName, o.volumeName(base)), node)
	size, class := pv.Spec.Capacity.Storage().String(), pv.Spec.StorageClassName
	return fix.ToCluster("create-volume", o.createVolumeCost(), pv.Name, size, class, place).
		Saying("create volume %s (%s, class %q)%s", pv.Name, size, class, forNode).
		Warning(placeholderSource).Doing(fix.Creating(pv))
}

// createVolumes proposes a volume for each replica that waits, spread over the candidate nodes.
func (o claimOrigin) createVolumes() fix.Step {
	count, size := o.Unplaced(), o.live.Spec.Resources.Requests.Storage().String()
	nodes, edits := diagnose.NodeNames(o.Candidates), make([]fix.Edit, count)
	for i := range edits {
		var node *v1.Node
		if volumes.Delayed(o.Objects, o.live) {
			node = o.NodeNamed(nodes[i%len(nodes)])
		}
		name := o.volumeName(fmt.Sprintf("%s-%s-new-%d", o.Subject.Name, o.template, i))
		edits[i] = fix.Creating(o.newVolume(name, node))
	}
	return fix.ToCluster("create-volumes", o.createVolumeCost()-1, o.template, strconv.Itoa(count), size).
		Saying("create %d volumes of %s for the claim template %s", count, size, o.template).
		Warning(placeholderSource).Doing(edits...)
}

// copyVolume proposes a copy of a bound claim's volume that a node can reach, and mounts that copy.
func (o claimOrigin) copyVolume(node *v1.Node, topologyKey string) fix.Step {
	claim := o.live
	name := remedy.FreshName[*v1.PersistentVolumeClaim](o.PodContext, claim.Namespace, claim.Name+"-moved")
	pv := o.newVolume(o.volumeName(name), node)
	if metav1.HasLabel(node.ObjectMeta, topologyKey) {
		pv.Spec.NodeAffinity = affinityTo(node, topologyKey)
	}
	moved := &v1.PersistentVolumeClaim{ObjectMeta: o.ObjectMeta(name), Spec: v1.PersistentVolumeClaimSpec{
		AccessModes: claim.Spec.AccessModes, Resources: claim.Spec.Resources, VolumeMode: claim.Spec.VolumeMode,
		StorageClassName: &pv.Spec.StorageClassName, VolumeName: pv.Name,
	}}
	place := pv.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values[0]
	step := fix.ToCluster("move-volume", fix.CostUnsafe, place, name).In("move", claim.Name).
		Saying("copy the data of claim %s to a new volume in %s, and mount that as %s", claim.Name, place, name).
		Warning("Nothing copies the data for you. "+placeholderSource).Doing(fix.Creating(pv), fix.Creating(moved))
	return o.mountInstead(step, name)
}
