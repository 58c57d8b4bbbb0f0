package rule

import "github.com/podfit/podfit/internal/prose"

func declaredFeatures(_ *PodContext, c *NodeSet) []Diagnosis {
	var all []Diagnosis
	for _, b := range where(c.rejections, func(b rejection) bool { return len(b.Features) > 0 }) {
		d := found("FeatureUndeclared", rankFilter, "The pod uses %s, which the kubelet of %s does not declare.",
			prose.List(b.Features), c.node.Name)
		all = append(all, d.withBrief("the undeclared feature %s", b.Features[0]).withoutRemedy())
	}
	return all
}

// otherPlugins quotes the rejections that have no evidence.
func otherPlugins(_ *PodContext, c *NodeSet) []Diagnosis {
	var all []Diagnosis
	for _, b := range where(c.rejections, func(b rejection) bool { return len(b.Facts()) == 0 }) {
		d := found("RejectedByPlugin", rankFilter, "Plugin %s rejects %s: %s.", b.Predicate, c.node.Name, b.Reason)
		all = append(all, d.withBrief("plugin %s", b.Predicate).withoutRemedy())
	}
	return all
}
