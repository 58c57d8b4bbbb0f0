package rule

import "github.com/podfit/podfit/internal/prose"

func declaredFeatures(_ *Scene, c *Class) []Diagnosis {
	var all []Diagnosis
	for _, b := range where(c.blockers, func(b blocker) bool { return len(b.Features) > 0 }) {
		d := found("FeatureUndeclared", rankRule, "The pod uses %s, which the kubelet of %s does not declare.",
			prose.List(b.Features), c.node.Name)
		all = append(all, d.briefly("the undeclared feature %s", b.Features[0]).incurable())
	}
	return all
}

// otherPlugins quotes the rejections that have no evidence.
func otherPlugins(_ *Scene, c *Class) []Diagnosis {
	var all []Diagnosis
	for _, b := range where(c.blockers, func(b blocker) bool { return len(b.Facts()) == 0 }) {
		d := found("RejectedByPlugin", rankRule, "Plugin %s rejects %s: %s.", b.Predicate, c.node.Name, b.Reason)
		all = append(all, d.briefly("plugin %s", b.Predicate).incurable())
	}
	return all
}
