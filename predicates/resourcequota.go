package predicates

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/prose"
)

// ResourceQuota refuses an object that would take its namespace past a quota.
const ResourceQuota Name = "ResourceQuota"

// QuotaExcess is one line of a quota that an object does not fit.
type QuotaExcess struct {
	Quota     string            `json:"quota"`
	Resource  v1.ResourceName   `json:"resource"`
	Requested resource.Quantity `json:"requested"`
	Used      resource.Quantity `json:"used"`
	Hard      resource.Quantity `json:"hard"`
	// Unspecified is set when the quota makes every container state the resource, and one does not.
	Unspecified bool `json:"unspecified,omitempty"`
	// Holders are the five objects in the snapshot that use the most of it, of HoldersTotal.
	Holders      []Holder `json:"holders,omitempty"`
	HoldersTotal int      `json:"holdersTotal,omitempty"`
}

func (q QuotaExcess) String() string {
	if q.Unspecified {
		return fmt.Sprintf("quota %s makes every container set %s", q.Quota, q.Resource)
	}
	text := fmt.Sprintf("quota %s allows %s %s, %s is used and this needs %s", q.Quota, &q.Hard, q.Resource, &q.Used, &q.Requested)
	if len(q.Holders) > 0 {
		text += "; held by " + prose.Some(prose.Strings(q.Holders), q.HoldersTotal)
	}
	return text
}
