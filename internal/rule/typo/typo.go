// Package typo has the rules about a name that nearly matches one that exists, and a quantity whose unit is missing or wrong.
// Every such value that a pod depends on is read in the same way, and a simulation decides whether it was a typo.
package typo

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/xslices"
)

// value is a name or a quantity in an object.
type value struct {
	// field follows "for" in a sentence. Values with the same field and text are corrected together.
	field, text string
	// set writes another text into the object that the value was read from.
	set func(string)
	// readings returns what else may have been meant, the likeliest first.
	readings func() []string
	// quantity is false for a name. told is set if another rule's finding points the typo out.
	quantity, told bool
}

// holder is an object that the pod depends on.
type holder struct {
	// name is as in "ResourceQuota team", and empty for the subject itself.
	name string
	// ofCluster is set if others than the workload's owner rely on it.
	ofCluster bool
	values    []value
	// edit makes a step change the object's values where they are defined.
	edit func(step fix.Step, c correction) fix.Step
}

// correction is a value with another text.
type correction struct {
	value
	holder string
	meant  string
}

// apply corrects those of an object's values that are the same as this one, and reports whether there were any.
func (c correction) apply(values []value) bool {
	same := xslices.Filter(values, func(v value) bool { return v.field == c.field && v.text == c.text })
	for _, v := range same {
		v.set(c.meant)
	}
	return len(same) > 0
}

// suspect is a correction that is worth a trial.
type suspect struct {
	correction
	step fix.Step
}

func suspects(s *diagnose.PodContext) (all []suspect) {
	if s.Subject.OK || s.Set.Spec == nil {
		return nil
	}
	for _, h := range holdersOf(s) {
		for i, v := range h.values {
			if v.text == "" || slices.ContainsFunc(h.values[:i], func(earlier value) bool { return earlier.field == v.field && earlier.text == v.text }) {
				continue
			}
			for _, meant := range v.readings() {
				c := correction{v, h.name, meant}
				newStep, where := fix.ToWorkload, ""
				if h.name != "" {
					where = " in " + h.name
				}
				if h.ofCluster {
					newStep = fix.ToCluster
				}
				step := newStep("correct", fix.CostTypo, h.name, v.field, v.text, meant).In("correct", h.name, v.field, v.text).
					Saying("write %s instead of %s for %s%s", meant, v.text, v.field, where)
				all = append(all, suspect{c, h.edit(step, c)})
			}
		}
	}
	return all
}

// Corrections has no finding. It proposes each correction to the search for fixes.
func Corrections(s *diagnose.PodContext) []diagnose.Diagnosis {
	return diagnose.Diagnosis{Corrections: func() fix.Choice {
		return xslices.Map(suspects(s), func(c suspect) fix.Step { return c.step })
	}}.AsList()
}

// Confirmed reports the first typo whose correction ends the subject's cause.
func Confirmed(ctx context.Context, s *diagnose.PodContext) ([]diagnose.Diagnosis, error) {
	const mostTrials = 4
	all := xslices.Filter(suspects(s), func(c suspect) bool { return !c.told })
	for _, c := range all[:min(mostTrials, len(all))] {
		ends, runs, err := s.EndsCause(ctx, fix.Plan{c.step})
		if err != nil {
			return nil, err
		} else if ends {
			d := c.diagnosis()
			d.Settles = runs
			return d.AsList(), nil
		}
	}
	return nil, nil
}

func (c correction) diagnosis() diagnose.Diagnosis {
	lead := fmt.Sprintf("In %s, %s is %s", cmp.Or(c.holder, "its spec"), c.field, c.text)
	d := diagnose.Found("NameNearMiss", diagnose.RankOutage, "%s, which matches nothing; %s was probably meant.", lead, c.meant)
	if c.quantity {
		d = diagnose.Found("UnitSlip", diagnose.RankOutage, "%s. That is %s, so %s was probably meant.", lead, spelledOut(c.field, c.text), c.meant)
	}
	return d.Keyed("typo", c.holder, c.field, c.text, c.meant)
}
