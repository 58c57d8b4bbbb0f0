package explain

import (
	"cmp"
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/volumes"
)

// labelsFor returns labels that a claim's selector asks for.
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

// volumeFor returns a volume that suits a claim, on a node if one is given. Its path is a placeholder.
func (b *blockage) volumeFor(claim *v1.PersistentVolumeClaim, name string, node *v1.Node) *v1.PersistentVolume {
	pv := &v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.PersistentVolumeSpec{
		Capacity:    v1.ResourceList{v1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
		AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode, StorageClassName: volume.GetPersistentVolumeClaimClass(claim),
	}}
	if claim.Spec.Selector != nil {
		pv.Labels = labelsFor(claim)
	}
	if node == nil {
		pv.Spec.NFS = &v1.NFSVolumeSource{Server: "nfs.example", Path: "/" + name}
		return pv
	}
	key, value := v1.LabelHostname, node.Labels[v1.LabelHostname]
	if provisioner := volumes.Provisioner(volumes.Class(b.objects, claim)); provisioner != "" && node.Labels[v1.LabelTopologyZone] != "" {
		key, value = v1.LabelTopologyZone, node.Labels[v1.LabelTopologyZone]
		pv.Spec.CSI = &v1.CSIPersistentVolumeSource{Driver: strings.ReplaceAll(provisioner, "/", "."), VolumeHandle: name}
	} else {
		pv.Spec.Local = &v1.LocalVolumeSource{Path: "/mnt/" + name}
	}
	pv.Spec.NodeAffinity = &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{{
		MatchExpressions: []v1.NodeSelectorRequirement{{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{value}}},
	}}}}
	return pv
}

const placeholderSource = "The new volume's source is a placeholder: point it at real storage."

func (b *blockage) supplying(claim *v1.PersistentVolumeClaim, node *v1.Node) step {
	if !volumes.Delayed(b.objects, claim) {
		node = nil
	}
	// Named after what stays the same when the pod's name changes.
	stem := b.subject.Name + "-" + claim.Name[strings.LastIndex(claim.Name, "-")+1:]
	pv := b.volumeFor(claim, cmp.Or(claim.Spec.VolumeName, b.freshName("PersistentVolume", "", stem)), node)
	where := ""
	if node != nil {
		where = " for " + node.Name
	}
	s := propose(ChangeCluster, costCluster+5, "create volume %s (%s, class %q)%s", pv.Name, pv.Spec.Capacity.Storage(), pv.Spec.StorageClassName, where)
	if volumes.Provisioner(volumes.Class(b.objects, claim)) != "" {
		s.cost = costShrink // its provisioner is meant to do that
	}
	return s.doing(creating(pv)).warning(placeholderSource)
}

// supplyingAll is supplying for every replica that waits, over the nodes in focus in turn.
func (b *blockage) supplyingAll(claim *v1.PersistentVolumeClaim) step {
	template, _ := b.templateOf(claim.Name)
	s := b.supplying(claim, b.focus[0].node)
	s = propose(ChangeCluster, s.cost-1, "create %d volumes of %s for the claim template %s", b.unplaced(), claim.Spec.Resources.Requests.Storage(), template)
	nodes := names(b.focus, everyClass)
	for i := range b.unplaced() {
		var node *v1.Node
		if volumes.Delayed(b.objects, claim) {
			node = b.node(nodes[i%len(nodes)])
		}
		s = s.doing(creating(b.volumeFor(claim, b.freshName("PersistentVolume", "", fmt.Sprintf("%s-%s-new-%d", b.subject.Name, template, i)), node)))
	}
	return s.warning(placeholderSource)
}

// relocating proposes a copy of a bound claim's volume where a node can reach it.
func (b *blockage) relocating(claim *v1.PersistentVolumeClaim, node *v1.Node, topologyKey string) step {
	name := b.freshName("PersistentVolumeClaim", claim.Namespace, claim.Name+"-moved")
	pv := b.volumeFor(claim, b.freshName("PersistentVolume", "", name), node)
	moved := &v1.PersistentVolumeClaim{ObjectMeta: b.meta(name), Spec: v1.PersistentVolumeClaimSpec{
		AccessModes: claim.Spec.AccessModes, Resources: claim.Spec.Resources, VolumeMode: claim.Spec.VolumeMode,
		StorageClassName: &pv.Spec.StorageClassName, VolumeName: pv.Name,
	}}
	reach := &pv.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0]
	if domain, labelled := node.Labels[topologyKey]; labelled {
		reach.Key, reach.Values = topologyKey, []string{domain}
	}
	place := reach.Values[0]
	s := propose(ChangeCluster, costUnsafe, "copy the data of claim %s to a new volume in %s, and mount that as %s", claim.Name, place, name).in("move", claim.Name)
	return b.remounting(s.doing(creating(pv), creating(moved)), claim.Name, name).warning("Nothing copies the data for you. " + placeholderSource)
}
