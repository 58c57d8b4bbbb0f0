package storage

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
)

// This file has the steps that create a volume for a claim that exists.

const ownSource = "Write the PersistentVolume yourself: only you know which disk, path or share it is."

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

// newVolume returns a volume that matches the claim, and that is tied to node unless that is nil. Its source is a placeholder,
// so a step may only sketch it.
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

// reservedVolume returns a new volume that only one claim can bind. It is tied to node only if the claim is WaitForFirstConsumer.
func (o claimOrigin) reservedVolume(claim string, node *v1.Node) *v1.PersistentVolume {
	if !volumes.Delayed(o.Objects, o.live) {
		node = nil
	}
	if o.ephemeral != "" {
		// Such a claim is named after its pod, whose name is not known before it is created.
		return o.newVolume(o.volumeName(o.Subject.Name+"-"+o.ephemeral), node)
	}
	pv := o.newVolume(cmp.Or(o.live.Spec.VolumeName, o.volumeName(claim+"-pv")), node)
	pv.Spec.ClaimRef = &v1.ObjectReference{Namespace: o.Subject.Namespace, Name: claim}
	return pv
}

// describeVolume is as in "10Gi, ReadWriteOnce, class fast".
func describeVolume(pv *v1.PersistentVolume) string {
	class := "no class"
	if pv.Spec.StorageClassName != "" {
		class = "class " + pv.Spec.StorageClassName
	}
	return strings.Join(slices.Concat([]string{pv.Spec.Capacity.Storage().String()}, prose.Names(pv.Spec.AccessModes), []string{class}), ", ")
}

// createVolume proposes one volume for the claim. node may be nil.
func (o claimOrigin) createVolume(node *v1.Node) fix.Step {
	pv, place := o.reservedVolume(o.claimName, node), ""
	if pv.Spec.NodeAffinity != nil {
		place = " on " + node.Name
	}
	step := fix.ToCluster("create-volume", o.createVolumeCost(), pv.Name, describeVolume(pv), place).Warning(ownSource).Doing(fix.Sketching(pv))
	if pv.Spec.ClaimRef == nil {
		return step.Saying("create a PersistentVolume%s (%s) for %s", place, describeVolume(pv), o.describe())
	} else if o.live.Spec.VolumeName != "" {
		place = " named " + pv.Name + place
	}
	return step.In("volume", o.Subject.Namespace, o.claimName).
		Saying("create a PersistentVolume%s (%s) whose claimRef is claim %s", place, describeVolume(pv), o.claimName)
}

// unboundReplicas names the claims of the template that the waiting replicas need, and that have no volume.
func (o claimOrigin) unboundReplicas() (claims []string) {
	for _, result := range o.Subject.Pods {
		name := o.template + "-" + result.Name
		if claim := o.ClaimNamed(name); !result.Placed() && o.live.Spec.VolumeName == "" && (claim == nil || claim.Spec.VolumeName == "") {
			claims = append(claims, name)
		}
	}
	return claims
}

// createVolumes proposes a volume for each replica that waits, spread over the candidate nodes.
func (o claimOrigin) createVolumes() fix.Step {
	claims, nodes := o.unboundReplicas(), diagnose.NodeNames(o.Candidates)
	var edits []fix.Edit
	var places []string
	var pv *v1.PersistentVolume
	for i, claim := range claims {
		if pv = o.reservedVolume(claim, o.NodeNamed(nodes[i%len(nodes)])); pv.Spec.NodeAffinity != nil && i < len(nodes) {
			places = append(places, nodes[i])
		}
		edits = append(edits, fix.Sketching(pv))
	}
	place := ""
	if len(places) > 0 {
		place = " on " + prose.Few(places)
	}
	return fix.ToCluster("create-volumes", o.createVolumeCost(), o.template, strconv.Itoa(len(claims)), describeVolume(pv)).
		Saying("create %d PersistentVolumes%s (%s), each with one of the claims %s as its claimRef", len(claims), place, describeVolume(pv), prose.Few(claims)).
		Warning(ownSource).Doing(edits...)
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
	affinity := pv.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0]
	key, place := affinity.Key, affinity.Values[0]
	step := fix.ToCluster("move-volume", fix.CostUnsafe, place, name).In("move", claim.Name).
		After("copy the data of claim %s, or a backup of it, to a new PersistentVolume %s for %s=%s", claim.Name, pv.Name, key, place).
		Saying("mount that through a new claim, %s", name).Warning("Nothing copies the data for you.").Warning(ownSource).Doing(fix.Sketching(pv), fix.Creating(moved))
	return o.mountInstead(step, name)
}
