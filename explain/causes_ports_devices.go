package explain

import (
	"fmt"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/predicates"
)

func (b *blockage) otherCauses(c *class) []cause {
	var causes []cause
	for _, blocker := range c.blockers {
		switch {
		case len(blocker.Ports) > 0:
			causes = append(causes, b.portCause(blocker.Ports[0]))
		case len(blocker.Devices) > 0:
			causes = append(causes, b.deviceCause(c, blocker.Devices[0]))
		case len(blocker.Features) > 0:
			causes = append(causes, found(FeatureUndeclared, rankRule, "The pod uses %s, which the kubelet of %s does not declare.", prose.List(blocker.Features), c.node.Name).
				briefly("the undeclared feature %s", blocker.Features[0]))
		case len(blocker.Facts()) == 0:
			causes = append(causes, found(RejectedByPlugin, rankRule, "Plugin %s rejects %s: %s.", blocker.Predicate, c.node.Name, blocker.Reason).briefly("plugin %s", blocker.Predicate))
		}
	}
	return causes
}

func (b *blockage) portCause(first predicates.PortConflict) cause {
	var held []string
	for _, c := range b.focus {
		for _, blocker := range c.blockers {
			if len(blocker.Ports) > 0 {
				held = append(held, fmt.Sprintf("%d by %s on %s", blocker.Ports[0].Port, blocker.Ports[0].Holder, c.node.Name))
			}
		}
	}
	lead, field := "Its host ports are taken", "containers[].ports"
	if b.pod.Spec.HostNetwork {
		lead, field = "With hostNetwork every container port is a host port, and they are taken", "hostNetwork"
	}
	return found(HostPortTaken, rankRule, "%s: %s.", lead, prose.Few(held)).at(b.field(field)).briefly("the taken host port %d", first.Port)
}

func (b *blockage) deviceCause(c *class, first predicates.DeviceShortage) cause {
	text := sentence(first.String())
	if first.Fault == predicates.DeviceTooFew && len(first.Taints) == 0 {
		total := first
		total.InClass, total.Matching, total.Free = 0, 0, 0
		for _, other := range b.focus {
			for _, blocker := range other.blockers {
				if len(blocker.Devices) > 0 {
					total.InClass += blocker.Devices[0].InClass * len(other.rows)
					total.Matching += blocker.Devices[0].Matching * len(other.rows)
					total.Free += blocker.Devices[0].Free * len(other.rows)
				}
			}
		}
		if total.InClass == 0 {
			return found(DevicesUnavailable, rankRule, "No node that it can use publishes a device of class %s in a ResourceSlice.", first.Class).at(b.field("resourceClaims")).briefly("its device request")
		}
		text = fmt.Sprintf("Each pod needs %s of class %s on one node; of the %d on its nodes, %d match its selectors and %d of those are free",
			prose.Count(first.Wanted, "device"), first.Class, total.InClass, total.Matching, total.Free)
	} else if first.Fault == predicates.DeviceClassMissing {
		text += b.elsewhere("DeviceClass", first.Class)
	} else if first.Request != "" || first.Fault == predicates.DeviceElsewhere || first.Fault == predicates.DeviceNotServed {
		text = fmt.Sprintf("On %s, %s", c.node.Name, first)
	} else if first.Fault == predicates.DeviceTemplateMissing {
		text += b.elsewhere("ResourceClaimTemplate", first.Claim) + ", so no claim is made and the scheduler holds the pod back"
	}
	return found(DevicesUnavailable, rankRule, "%s.", text).at(b.field("resourceClaims")).briefly("its device request")
}
