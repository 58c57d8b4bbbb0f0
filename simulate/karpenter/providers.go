package karpenter

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// This file has the labels that Karpenter's providers give to instance types.

// provider has a label for each prefix and name. derived gives those that follow from a type's name and resources.
type provider struct {
	prefixes []string
	derived  func(name string, capacity v1.ResourceList) labels.Set
	names    []string
}

var providers = []provider{
	{[]string{"karpenter.k8s.aws/", "eks.amazonaws.com/"}, awsLabels, []string{
		"instance-category", "instance-family", "instance-generation", "instance-size", "instance-cpu", "instance-memory",
		"instance-cpu-manufacturer", "instance-cpu-sustained-clock-speed-mhz", "instance-hypervisor", "instance-local-nvme",
		"instance-encryption-in-transit-supported", "instance-network-bandwidth", "instance-ebs-bandwidth", "instance-tenancy",
		"instance-gpu-name", "instance-gpu-manufacturer", "instance-gpu-count", "instance-gpu-memory", "instance-capability-flex",
		"instance-accelerator-name", "instance-accelerator-manufacturer", "instance-accelerator-count",
		"capacity-reservation-id", "capacity-reservation-type",
	}},
	{[]string{"karpenter.azure.com/"}, azureLabels, []string{
		"sku-name", "sku-family", "sku-series", "sku-version", "sku-cpu", "sku-memory", "sku-networking-accelerated",
		"sku-storage-premium-capable", "sku-storage-ephemeralos-maxsize", "sku-gpu-name", "sku-gpu-manufacturer", "sku-gpu-count",
	}},
	{[]string{"karpenter.kwok.sh/"}, kwokLabels, []string{"instance-family", "instance-size", "instance-cpu", "instance-memory"}},
}

// zoneAliases are the labels by which disks' drivers name a node's zone.
var zoneAliases = []string{"topology.ebs.csi.aws.com/zone", "topology.disk.csi.azure.com/zone"}

// providerLabels are all those that only a provider can say anything of.
var providerLabels = func() sets.Set[string] {
	all := sets.New("topology.k8s.aws/zone-id", "eks.amazonaws.com/compute-type", v1.LabelTopologyRegion)
	for _, p := range providers {
		for _, prefix := range p.prefixes {
			for _, name := range p.names {
				all.Insert(prefix + name)
			}
		}
	}
	return all
}()

// Karpenter has no other way to learn of a provider's labels.
func init() {
	karpv1.WellKnownLabels.Insert(providerLabels.UnsortedList()...)
	for _, alias := range zoneAliases {
		karpv1.NormalizedLabels[alias] = v1.LabelTopologyZone
	}
}

func derivedLabels(name string, capacity v1.ResourceList) labels.Set {
	all := labels.Set{}
	for _, p := range providers {
		for key, value := range p.derived(name, capacity) {
			for _, prefix := range p.prefixes {
				all[prefix+key] = value
			}
		}
	}
	return all
}

var (
	awsName   = regexp.MustCompile(`^(([a-z]+)(\d*)[a-z0-9-]*)\.([a-z0-9-]+)$`)
	azureName = regexp.MustCompile(`^Standard_([A-Z])\w*?(?:_v(\d+))?$`)
)

func mebibytes(capacity v1.ResourceList) string {
	return strconv.FormatInt(capacity.Memory().Value()>>20, 10)
}

func awsLabels(name string, capacity v1.ResourceList) labels.Set {
	parts := awsName.FindStringSubmatch(name)
	if parts == nil {
		return nil
	}
	own := labels.Set{
		"instance-family": parts[1], "instance-category": parts[2], "instance-generation": parts[3], "instance-size": parts[4],
		"instance-cpu": capacity.Cpu().String(), "instance-memory": mebibytes(capacity),
	}
	if gpus, has := capacity["nvidia.com/gpu"]; has {
		own["instance-gpu-count"], own["instance-gpu-manufacturer"] = gpus.String(), "nvidia"
	}
	return own
}

func azureLabels(name string, capacity v1.ResourceList) labels.Set {
	parts := azureName.FindStringSubmatch(name)
	if parts == nil {
		return nil
	}
	return labels.Set{
		"sku-name": name, "sku-family": parts[1], "sku-version": cmp.Or(parts[2], "1"),
		"sku-cpu": capacity.Cpu().String(), "sku-memory": mebibytes(capacity),
	}
}

func kwokLabels(name string, capacity v1.ResourceList) labels.Set {
	family, size, dotted := strings.Cut(name, ".")
	if !dotted {
		family, _, _ = strings.Cut(name, "-")
		size = capacity.Cpu().String()
	}
	return labels.Set{
		"instance-family": family, "instance-size": size, "instance-cpu": capacity.Cpu().String(), "instance-memory": capacity.Memory().String(),
	}
}
