package admit

import (
	"context"
	"fmt"
	"regexp"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
)

// This file compiles a policy's expressions with upstream's compiler, whose own driver is private.

// program is a compiled policy.
type program[E any] struct {
	evaluator E
	readsUser bool
}

var (
	baseEnvironment = sync.OnceValue(func() *environment.EnvSet {
		return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	})
	mentionsUser = regexp.MustCompile(`\b(authorizer|userInfo)\b`)
)

// compilation is the expressions of one policy or webhook.
type compilation struct {
	compiler  *cel.CompositedCompiler
	declared  cel.OptionalVariableDeclarations
	readsUser bool
}

func newCompilation(params *admissionv1.ParamKind, variables []admissionv1.Variable) (*compilation, error) {
	compiler, err := cel.NewCompositedCompiler(baseEnvironment())
	if err != nil {
		return nil, err
	}
	c := &compilation{compiler: compiler, declared: cel.OptionalVariableDeclarations{HasParams: params != nil, HasAuthorizer: true}}
	for _, v := range variables {
		variable := &validating.Variable{Name: v.Name, Expression: c.noteUserAccess(v.Expression)}
		compiler.CompileAndStoreVariable(variable, c.declared, environment.StoredExpressions)
	}
	return c, nil
}

func (c *compilation) noteUserAccess(expression string) string {
	c.readsUser = c.readsUser || mentionsUser.MatchString(expression)
	return expression
}

func (c *compilation) conditions(expressions []cel.ExpressionAccessor) cel.ConditionEvaluator {
	return c.compiler.CompileCondition(expressions, c.declared, environment.StoredExpressions)
}

// matcher compiles match conditions. It returns nil if there are none.
func (c *compilation) matcher(conditions []admissionv1.MatchCondition, onFailure *admissionv1.FailurePolicyType) matchconditions.Matcher {
	if len(conditions) == 0 {
		return nil
	}
	var expressions []cel.ExpressionAccessor
	for _, condition := range conditions {
		expression := c.noteUserAccess(condition.Expression)
		expressions = append(expressions, &matchconditions.MatchCondition{Name: condition.Name, Expression: expression})
	}
	return matchconditions.NewMatcher(c.conditions(expressions), onFailure, "policy", "validate", "podfit")
}

func compileValidating(policy *validating.Policy) (program[validating.Validator], error) {
	spec := &policy.Spec
	c, err := newCompilation(spec.ParamKind, spec.Variables)
	if err != nil {
		return program[validating.Validator]{}, err
	}
	// A validation and its message are at the same position.
	checks, messages := make([]cel.ExpressionAccessor, len(spec.Validations)), make([]cel.ExpressionAccessor, len(spec.Validations))
	for i, v := range spec.Validations {
		checks[i] = &validating.ValidationCondition{Expression: c.noteUserAccess(v.Expression), Message: v.Message, Reason: v.Reason}
		if v.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	var audits []cel.ExpressionAccessor
	for _, audit := range spec.AuditAnnotations {
		audits = append(audits, &validating.AuditAnnotationCondition{Key: audit.Key, ValueExpression: audit.ValueExpression})
	}
	validator := validating.NewValidator(c.conditions(checks), c.matcher(spec.MatchConditions, spec.FailurePolicy),
		c.conditions(audits), c.conditions(messages), spec.FailurePolicy, nil)
	return program[validating.Validator]{validator, c.readsUser}, nil
}

func compileMutating(policy *mutating.Policy) (program[mutating.PolicyEvaluator], error) {
	spec := &policy.Spec
	c, err := newCompilation(spec.ParamKind, spec.Variables)
	if err != nil {
		return program[mutating.PolicyEvaluator]{}, err
	}
	evaluator := mutating.PolicyEvaluator{Matcher: c.matcher(spec.MatchConditions, spec.FailurePolicy), CompositedCompiler: c.compiler}
	c.declared.HasPatchTypes = true
	compile := func(expression cel.ExpressionAccessor) cel.MutatingEvaluator {
		c.noteUserAccess(expression.GetExpression())
		return c.compiler.CompileMutatingEvaluator(expression, c.declared, environment.StoredExpressions)
	}
	for i, m := range spec.Mutations {
		var patcher patch.Patcher
		switch {
		case m.PatchType == admissionv1.PatchTypeJSONPatch && m.JSONPatch != nil:
			patcher = patch.NewJSONPatcher(compile(&patch.JSONPatchCondition{Expression: m.JSONPatch.Expression}))
		case m.PatchType == admissionv1.PatchTypeApplyConfiguration && m.ApplyConfiguration != nil:
			patcher = patch.NewApplyConfigurationPatcher(compile(&patch.ApplyConfigurationCondition{
				Expression: m.ApplyConfiguration.Expression,
			}))
		default:
			return program[mutating.PolicyEvaluator]{}, fmt.Errorf("spec.mutations[%d] has no patch of its patchType", i)
		}
		evaluator.Mutators = append(evaluator.Mutators, patcher)
	}
	return program[mutating.PolicyEvaluator]{evaluator, c.readsUser}, nil
}

// schemas tells a mutation how to merge lists. A custom resource's schema is in no snapshot, so its lists are replaced whole.
type schemas struct{}

var builtInSchemas = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(legacyscheme.Scheme) })

func (schemas) GetTypeConverter(kind schema.GroupVersionKind) managedfields.TypeConverter {
	if legacyscheme.Scheme.Recognizes(kind) {
		return builtInSchemas()
	}
	return managedfields.NewDeducedTypeConverter()
}

func (schemas) Run(context.Context) {}
