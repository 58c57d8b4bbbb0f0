package node

import (
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
)

func DeclaredFeatures(_ *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, b := range xslices.Filter(c.Rejections, func(b diagnose.Rejection) bool { return len(b.Features) > 0 }) {
		d := diagnose.Found("FeatureUndeclared", diagnose.RankFilter, "The pod uses %s, which the kubelet of %s does not declare.",
			prose.List(b.Features), c.Node.Name).Keyed("undeclared-features", append([]string{c.Node.Name}, b.Features...)...)
		all = append(all, d.WithBrief("the undeclared feature %s", b.Features[0]).WithoutRemedy())
	}
	return all
}

// OtherPlugins quotes the rejections that have no evidence.
func OtherPlugins(_ *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, b := range xslices.Filter(c.Rejections, func(b diagnose.Rejection) bool { return len(b.Facts()) == 0 }) {
		d := diagnose.Found("RejectedByPlugin", diagnose.RankFilter, "Plugin %s rejects %s: %s.", b.Predicate, c.Node.Name, b.Reason).
			Keyed("rejected-by-plugin", string(b.Predicate), c.Node.Name, b.Reason)
		all = append(all, d.WithBrief("plugin %s", b.Predicate).WithoutRemedy())
	}
	return all
}
