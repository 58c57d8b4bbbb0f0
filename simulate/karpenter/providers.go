package karpenter

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// This file has the labels that Karpenter's providers give to instance types.

// provider has a label for each prefix and name.
type provider struct {
	prefixes []string
	// derived gives the labels that follow from a type's name and resources. It returns nil for a name that is not of this provider.
	derived func(name string, capacity v1.ResourceList) labels.Set
	names   []string
	// hardware are the labels that only a type with some hardware has.
	hardware []hardware
}

// hardware has the resources by which a type shows that it has it. With none, only the labels of a node show that.
type hardware struct {
	names     []string
	resources []v1.ResourceName
}

const neuron v1.ResourceName = "aws.amazon.com/neuron"

var (
	gpus     = []v1.ResourceName{"nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi"}
	gpuMaker = []string{"nvidia", "amd", "habana"}
)

var providers = []provider{
	{
		[]string{"karpenter.k8s.aws/", "eks.amazonaws.com/"}, awsLabels,
		[]string{
			"instance-category", "instance-family", "instance-generation", "instance-size", "instance-cpu", "instance-memory",
			"instance-cpu-manufacturer", "instance-cpu-sustained-clock-speed-mhz", "instance-hypervisor", "instance-capability-flex",
			"instance-encryption-in-transit-supported", "instance-network-bandwidth", "instance-ebs-bandwidth", "instance-tenancy",
			"capacity-reservation-id", "capacity-reservation-type", "capacity-reservation-interruptible",
			"placement-group-id", "placement-group-partition",
		},
		[]hardware{
			{[]string{"instance-gpu-name", "instance-gpu-manufacturer", "instance-gpu-count", "instance-gpu-memory"}, gpus},
			{[]string{"instance-accelerator-name", "instance-accelerator-manufacturer", "instance-accelerator-count"}, []v1.ResourceName{neuron}},
			{[]string{"instance-local-nvme"}, nil},
		},
	},
	{
		[]string{"karpenter.azure.com/"}, azureLabels,
		[]string{
			"sku-name", "sku-family", "sku-series", "sku-version", "sku-cpu", "sku-memory", "sku-gpu-count",
			"sku-networking-accelerated", "sku-storage-premium-capable", "sku-hyperv-generation",
		},
		[]hardware{{[]string{"sku-gpu-name", "sku-gpu-manufacturer"}, gpus}, {[]string{"sku-storage-ephemeralos-maxsize"}, nil}},
	},
	{[]string{"karpenter.kwok.sh/"}, kwokLabels, []string{"instance-family", "instance-size", "instance-cpu", "instance-memory"}, nil},
}

// keys returns some of the provider's labels under all its prefixes.
func (p provider) keys(names ...string) (keys []string) {
	for _, prefix := range p.prefixes {
		for _, name := range names {
			keys = append(keys, prefix+name)
		}
	}
	return keys
}

// unlistedResources are those that a provider has in a table of its own, and that the cloud's list of types does not give.
var unlistedResources = []v1.ResourceName{"vpc.amazonaws.com/pod-eni", "vpc.amazonaws.com/PrivateIPv4Address"}

// zoneAliases are the labels by which disks' drivers name a node's zone.
var zoneAliases = []string{"topology.ebs.csi.aws.com/zone", "topology.disk.csi.azure.com/zone"}

// providerLabels are all those that only a provider can say anything of.
var providerLabels = func() sets.Set[string] {
	all := sets.New("topology.k8s.aws/zone-id", "eks.amazonaws.com/compute-type", v1.LabelTopologyRegion)
	for _, p := range providers {
		all.Insert(p.keys(p.names...)...)
		for _, h := range p.hardware {
			all.Insert(p.keys(h.names...)...)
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

// providerLabels returns the labels that a type has, and those that it surely lacks. One that is given under one of a provider's
// prefixes holds under all.
func (e *entry) providerLabels(capacity v1.ResourceList) (all labels.Set, absent []string) {
	all = labels.Merge(e.Labels, nil)
	for _, p := range providers {
		derived, given := p.derived(e.Name, capacity), labels.Set{}
		for _, prefix := range p.prefixes {
			for key, value := range e.Labels {
				if name, has := strings.CutPrefix(key, prefix); has && providerLabels.HasAll(p.keys(name)...) {
					given[name] = value
				}
			}
		}
		own := labels.Merge(derived, given)
		for name, value := range own {
			for _, key := range p.keys(name) {
				all[key] = value
			}
		}
		for _, h := range p.hardware {
			_, has := firstOf(capacity, h.resources)
			// A node that has the provider's labels has all those of its type.
			if shown := h.resources != nil || e.ofNode && len(given) > 0; shown && !has && !slices.ContainsFunc(h.names, own.Has) {
				absent = append(absent, p.keys(h.names...)...)
			}
		}
	}
	return all, absent
}

// firstOf returns the index of the first of some resources of which a type has any.
func firstOf(capacity v1.ResourceList, names []v1.ResourceName) (int, bool) {
	i := slices.IndexFunc(names, func(name v1.ResourceName) bool { return !capacity.Name(name, "").IsZero() })
	return i, i >= 0
}

var (
	awsName   = regexp.MustCompile(`^(([a-z]+)(?:-\d+tb)?(\d*)[a-z0-9-]*)\.([a-z0-9-]+)$`)
	azureName = regexp.MustCompile(`^Standard_([A-Z])[\w-]*?(?:_v(\d+))?$`)
)

// setMemory sets a label to a type's memory in Mi, if that is a size that is sold. A node's capacity is less by what the machine keeps.
func setMemory(own labels.Set, name string, capacity v1.ResourceList) {
	if bytes := capacity.Memory().Value(); bytes%(256<<20) == 0 {
		own[name] = strconv.FormatInt(bytes>>20, 10)
	}
}

func awsLabels(name string, capacity v1.ResourceList) labels.Set {
	parts := awsName.FindStringSubmatch(name)
	if parts == nil {
		return nil
	}
	own := labels.Set{
		"instance-family": parts[1], "instance-category": parts[2], "instance-generation": parts[3], "instance-size": parts[4],
		"instance-cpu": capacity.Cpu().String(), "instance-capability-flex": strconv.FormatBool(strings.Contains(parts[1], "-flex")),
	}
	setMemory(own, "instance-memory", capacity)
	if i, has := firstOf(capacity, gpus); has {
		own["instance-gpu-count"], own["instance-gpu-manufacturer"] = capacity.Name(gpus[i], "").String(), gpuMaker[i]
	}
	if count := capacity[neuron]; !count.IsZero() {
		own["instance-accelerator-count"], own["instance-accelerator-manufacturer"] = count.String(), "aws"
	}
	return own
}

func azureLabels(name string, capacity v1.ResourceList) labels.Set {
	parts := azureName.FindStringSubmatch(name)
	if parts == nil {
		return nil
	}
	own := labels.Set{"sku-name": name, "sku-family": parts[1], "sku-version": cmp.Or(parts[2], "1"), "sku-cpu": capacity.Cpu().String(), "sku-gpu-count": "0"}
	setMemory(own, "sku-memory", capacity)
	if i, has := firstOf(capacity, gpus); has {
		own["sku-gpu-count"], own["sku-gpu-manufacturer"] = capacity.Name(gpus[i], "").String(), gpuMaker[i]
	}
	return own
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
