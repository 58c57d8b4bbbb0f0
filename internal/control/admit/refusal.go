package admit

import (
	"errors"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/admission"

	"github.com/podfit/podfit/predicates"
)

// Refusal is one step's rejection of an object.
type Refusal struct {
	Step    predicates.Name
	Message string
	// Cause is Message without the name of the object.
	Cause    error
	Evidence predicates.Evidence
}

// forbid records a Forbidden error for a cause.
func (r *request) forbid(step predicates.Name, cause error, evidence predicates.Evidence) {
	r.Refusals = append(r.Refusals, Refusal{step, r.forbidden(cause), cause, evidence})
}

// refuse records a plugin's error, if there is one.
func (r *request) refuse(step predicates.Name, err error, evidence predicates.Evidence) {
	if err != nil {
		r.Refusals = append(r.Refusals, r.refusal(step, err, evidence))
	}
}

// refusal converts a plugin's error. Upstream keeps only the text of the cause, so the cause is recovered by cutting off the
// prefix that upstream adds.
func (r *request) refusal(step predicates.Name, err error, evidence predicates.Evidence) Refusal {
	cause := strings.TrimPrefix(err.Error(), r.forbidden(errors.New("")))
	return Refusal{step, err.Error(), errors.New(cause), evidence}
}

func (r *request) forbidden(cause error) string {
	return admission.NewForbidden(attributes(r.Object, r.Object), cause).Error()
}

func (r *request) refusedBy(step predicates.Name) bool {
	return slices.ContainsFunc(r.Refusals, func(refusal Refusal) bool { return refusal.Step == step })
}
