package node

import (
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
)

// DeclaredFeatures explains nodes whose kubelet does not declare a feature that the pod uses.
func DeclaredFeatures(_ *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, rejection := range c.Rejections {
		if len(rejection.Features) == 0 {
			continue
		}
		d := diagnose.Found("FeatureUndeclared", diagnose.RankFilter, "The pod uses %s, which the kubelet of %s does not declare.",
			prose.List(rejection.Features), c.Node.Name).
			Keyed("undeclared-features", append([]string{c.Node.Name}, rejection.Features...)...)
		all = append(all, d.WithBrief("the kubelet does not declare the feature %s", rejection.Features[0]).WithoutRemedy())
	}
	return all
}

// OtherPlugins quotes the rejections for which podfit has no evidence, such as those of an out-of-tree plugin.
func OtherPlugins(_ *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, rejection := range c.Rejections {
		if len(rejection.Facts()) > 0 {
			continue
		}
		d := diagnose.Found("RejectedByPlugin", diagnose.RankFilter, "Plugin %s rejects %s: %s.",
			rejection.Predicate, c.Node.Name, rejection.Reason).
			Keyed("rejected-by-plugin", string(rejection.Predicate), c.Node.Name, rejection.Reason)
		all = append(all, d.WithBrief("plugin %s rejects it", rejection.Predicate).WithoutRemedy())
	}
	return all
}
