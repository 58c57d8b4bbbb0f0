package predicates

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// LimitRanger fills in default requests and limits, and refuses what lies outside a LimitRange.
const LimitRanger Name = "LimitRanger"

// LimitViolation is one bound of a LimitRange that an object breaks.
type LimitViolation struct {
	LimitRange string       `json:"limitRange"`
	Type       v1.LimitType `json:"type"`
	// Container is set for the type Container.
	Container string          `json:"container,omitempty"`
	Resource  v1.ResourceName `json:"resource"`
	// Bound is the LimitRange's field: "min", "max" or "maxLimitRequestRatio".
	Bound string            `json:"bound"`
	Value resource.Quantity `json:"value"`
	// Unstated is "requests" or "limits" if the bound is broken because that is not set.
	Unstated string `json:"unstated,omitempty"`
}

func (v LimitViolation) String() string {
	who := "the pod as a whole"
	if v.Container != "" {
		who = "container " + v.Container
	} else if v.Type == v1.LimitTypePersistentVolumeClaim {
		who = "the claim"
	}
	if v.Unstated != "" {
		who += fmt.Sprintf(" sets no %s %s, and so", v.Resource, v.Unstated)
	}
	text := fmt.Sprintf("%s breaks the %s %s of %s", who, v.Resource, v.Bound, &v.Value)
	if v.LimitRange != "" {
		text += " in LimitRange " + v.LimitRange
	}
	return text
}

// InjectedDefault is a request or limit that a container did not set.
type InjectedDefault struct {
	// LimitRange supplied it. If empty, the API server copied the limit into the request.
	LimitRange string `json:"limitRange,omitempty"`
	Container  string `json:"container"`
	// Field is "request" or "limit".
	Field    string            `json:"field"`
	Resource v1.ResourceName   `json:"resource"`
	Value    resource.Quantity `json:"value"`
}

func (d InjectedDefault) String() string {
	source := "a copy of its limit"
	if d.LimitRange != "" {
		source = "the default of LimitRange " + d.LimitRange
	}
	return fmt.Sprintf("the %s %s %s of container %s is %s", &d.Value, d.Resource, d.Field, d.Container, source)
}
