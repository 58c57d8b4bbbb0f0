package node

import (
	"fmt"
	"strconv"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// Devices explains why nodes cannot allocate the devices that the pod claims. It reports only the first request that
// is not met, since the others may be its alternatives under firstAvailable.
func Devices(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, rejection := range c.Rejections {
		if len(rejection.Devices) == 0 {
			continue
		}
		request := deviceRequest{s, rejection.Devices[0]}
		d := request.diagnose(c).At(s.FieldPath("resourceClaims")).WithBrief("its request for devices cannot be met there")
		if request.Class != "" && request.InClass == 0 && !store.Has[*resourcev1.ResourceSlice](s.Objects) {
			d = d.AdviseRepair("install or start the DRA driver behind DeviceClass %s", request.Class)
		} else if len(request.Taints) > 0 {
			d = d.Advise("delete the DeviceTaintRule that sets %s on the devices of %s or, if their driver sets it, read why in the driver's log",
				request.Taints[0].Key, c.Node.Name)
		}
		all = append(all, d.WithRemedy(request.remedies))
	}
	return all
}

// deviceRequest is one device request that cannot be met.
type deviceRequest struct {
	*diagnose.PodContext
	predicates.DeviceShortage
}

func (d deviceRequest) diagnose(c *diagnose.NodeSet) diagnose.Diagnosis {
	text, node := prose.Sentence(d.String()), ""
	if d.Fault == predicates.DeviceClassMissing {
		hint := similarObject(d.PodContext, "DeviceClass", d.Class)
		return devicesUnavailable(text+hint.text).Keyed("device-class-missing", d.Class, hint.id)
	}
	if d.Request != "" || d.Fault == predicates.DeviceElsewhere || d.Fault == predicates.DeviceNotServed {
		text, node = fmt.Sprintf("On %s, %s", c.Node.Name, d.String()), c.Node.Name
	}
	switch {
	case d.Fault == predicates.DeviceTooFew && len(d.Taints) == 0:
		return d.countDevices()
	case d.Fault == predicates.DeviceTemplateMissing:
		hint := similarObject(d.PodContext, "ResourceClaimTemplate", d.Claim)
		return devicesUnavailable(text+hint.text+", so no claim is made and the scheduler holds the pod back").
			Keyed("claim-template-missing", node, d.Claim, hint.id)
	}
	return devicesUnavailable(text).Keyed("device-request-unmet", node, d.String())
}

func devicesUnavailable(text string) diagnose.Diagnosis {
	return diagnose.Found("DevicesUnavailable", diagnose.RankFilter, "%s.", text)
}

// similarObject points out an object with nearly the name of a missing one, or with that name in another namespace.
func similarObject(s *diagnose.PodContext, kind, name string) phrase {
	hint := phrase{text: remedy.SimilarObjectHint(s, kind, name)}
	if similar := remedy.SimilarName(s, kind, name); similar != "" {
		hint.id = "name=" + similar
	} else if other := remedy.FindInAnyNamespace(s, kind, name); other != nil {
		hint.id = "namespace=" + other.GetNamespace()
	}
	return hint
}

// countDevices says how many devices of the class the candidate nodes have, how many of them match, and how many are free.
func (d deviceRequest) countDevices() diagnose.Diagnosis {
	var inClass, matching, free int
	for _, c := range d.Candidates {
		for _, rejection := range c.Rejections {
			if len(rejection.Devices) > 0 {
				inClass += rejection.Devices[0].InClass * len(c.Rows)
				matching += rejection.Devices[0].Matching * len(c.Rows)
				free += rejection.Devices[0].Free * len(c.Rows)
			}
		}
	}
	if inClass == 0 {
		return devicesUnavailable(fmt.Sprintf("No node that it can use publishes a device of class %s in a ResourceSlice", d.Class)).
			Keyed("no-device-of-class", d.Class)
	}
	return devicesUnavailable(fmt.Sprintf(
		"Each pod needs %s of class %s on one node; the nodes that it can use have %d, of which %d match its selectors, and %d of those are free",
		prose.Count(d.Wanted, "device"), d.Class, inClass, matching, free)).
		Keyed("too-few-devices", d.Class, strconv.Itoa(d.Wanted), strconv.Itoa(inClass), strconv.Itoa(matching), strconv.Itoa(free))
}
