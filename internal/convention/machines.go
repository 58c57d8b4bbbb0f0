package convention

import (
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// largest is the most of each resource that the large clouds offer in one ordinary machine.
var largest = v1.ResourceList{
	v1.ResourceCPU:              resource.MustParse("448"),
	v1.ResourceMemory:           resource.MustParse("24Ti"),
	v1.ResourceEphemeralStorage: resource.MustParse("64Ti"),
	v1.ResourcePods:             resource.MustParse("737"),
	"gpu":                       resource.MustParse("16"),
}

// IsAvailableSize reports whether any machine has that much of a resource.
func IsAvailableSize(name v1.ResourceName, amount resource.Quantity) bool {
	if strings.HasPrefix(string(name), v1.ResourceHugePagesPrefix) {
		name = v1.ResourceMemory
	}
	most, known := largest[name[strings.LastIndex(string(name), "/")+1:]]
	return !known || amount.Cmp(most) <= 0
}
