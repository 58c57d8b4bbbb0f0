package rule

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/match"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// This file is about admission policies, and the plugins that only some API servers run.

func policyRefusal(s *PodContext, refusal simulate.Refusal) []Diagnosis {
	denial := refusal.Evidence.Policy
	if denial == nil {
		return nil
	}
	_, words, _ := strings.Cut(reasonOf(refusal), "denied request: ")
	d := found("PolicyDenied", rankRefusal, "%s %s refuses its %s: %s", refusal.Code, denial.Policy, refusal.Kind,
		prose.Quote(reasonOf(refusal), words))
	if refusal.Kind == s.subject.Kind {
		d.Summary = strings.Replace(d.Summary, "its "+refusal.Kind, "it", 1)
	}
	if denial.Guess {
		d.Summary += " That is a guess, since the policy reads who is asking."
	}
	d = d.advise("change the %s as the message asks, or have the owner of policy %s exempt it", refusal.Kind, denial.Policy)
	return d.withRemedy(func() fix.Choice {
		policy := store.Get[*admissionv1.ValidatingAdmissionPolicy](s.objects, "", denial.Policy)
		if policy == nil || workloadOf(s.subject) == nil {
			return nil
		}
		return append(handingDownLabels(s, policy), keepingToCap(s, policy, words)...)
	}).asList()
}

// keepingToCap is for a policy that reads the number of replicas, and whose message gives a smaller one.
func keepingToCap(s *PodContext, policy *admissionv1.ValidatingAdmissionPolicy, message string) (choice fix.Choice) {
	if s.set.Count == nil || s.traits().Identity || !strings.Contains(policy.Spec.String(), "spec.replicas") {
		return nil
	}
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return !unicode.IsDigit(r) }) {
		if most, err := strconv.Atoi(word); err == nil && most > 0 && most < s.subject.Desired {
			choice = append(choice, scale(s, most))
		}
	}
	return choice
}

// handingDownLabels is for the labels that a policy names and that stand on the workload, where its pods do not get them.
func handingDownLabels(s *PodContext, policy *admissionv1.ValidatingAdmissionPolicy) fix.Choice {
	wanted := labels.Set{}
	for key, value := range workloadOf(s.subject).GetLabels() {
		names := func(v admissionv1.Validation) bool { return strings.Contains(v.Expression, key) }
		if _, has := s.pod.Labels[key]; !has && slices.ContainsFunc(policy.Spec.Validations, names) {
			wanted[key] = value
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	step := fix.ToWorkload("label-template", fix.CostTypo, wanted.String()).
		Saying("put the label %s on the pod template too, since pods do not inherit their %s's", wanted, s.subject.Kind)
	return fix.Choice{s.editPodSet(step, func(set workload.PodSet) { set.Meta.Labels = labels.Merge(set.Meta.Labels, wanted) })}
}

// selectorRefusal explains a pod whose nodeSelector gives another value to a key of its namespace's.
func selectorRefusal(s *PodContext, refusal simulate.Refusal) []Diagnosis {
	own := admit.SelectorOf(s.objects, s.subject.Namespace)
	selector, _ := labels.ConvertSelectorToLabelsMap(own.Text) // one that does not parse clashes with nothing
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		value, has := s.writtenSpec().NodeSelector[key]
		if refusal.Code != own.Plugin || !has || value == selector[key] {
			continue
		}
		d := found("Refused", rankRefusal, "It selects %s=%s. %s selects %[1]s=%[4]s for all its pods, so the API server refuses them.",
			key, value, selectorOrigin(s, own), selector[key])
		return d.at(s.fieldPath("nodeSelector")).withRemedy(func() fix.Choice {
			drop := fix.ToWorkload("drop-requirement", fix.CostLoosen, key, value).Saying("drop the requirement %s=%s", key, value)
			return fix.Choice{
				widenNamespaceSelector(s, own, key, fix.CostCluster), s.editPodSpec(drop, func(spec *v1.PodSpec) { delete(spec.NodeSelector, key) }),
			}
		}).asList()
	}
	return nil
}

// selectorOrigin begins a sentence.
func selectorOrigin(s *PodContext, selector admit.Selector) string {
	if selector.Default {
		return fmt.Sprintf("OpenShift's defaultNodeSelector, since namespace %s has no annotation %s,", s.subject.Namespace,
			selector.Annotation)
	}
	return fmt.Sprintf("Namespace %s, by its annotation %s,", s.subject.Namespace, selector.Annotation)
}

// namespaceSelectorBehind returns the namespace's selector if that put a key into the pod's, and otherwise nil.
func namespaceSelectorBehind(s *PodContext, m predicates.LabelMismatch) *admit.Selector {
	if m.Source != predicates.FromNodeSelector {
		return nil
	}
	own := admit.SelectorOf(s.objects, s.subject.Namespace)
	selector, _ := labels.ConvertSelectorToLabelsMap(own.Text) // one that does not parse selects nothing
	if !selector.Has(m.Key) || selector[m.Key] != m.Wanted[0] {
		return nil
	}
	return &own
}

// mendingNamespace corrects a key of a namespace's selector, or takes it out.
func mendingNamespace(s *PodContext, own admit.Selector, m, meant predicates.LabelMismatch, kind mistake) fix.Step {
	switch {
	case kind != noMistake:
		step := fix.ToCluster("correct-namespace", fix.CostTypo, s.subject.Namespace, m.Key)
		return reannotating(s, step, own, m.Key, labels.Set{meant.Key: meant.Wanted[0]})
	case !metByAnyNode(s.ClusterContext, m) || len(rivalsOf(s, m)) > 0:
		return widenNamespaceSelector(s, own, m.Key, fix.CostUndo)
	}
	return widenNamespaceSelector(s, own, m.Key, fix.CostLoosen+10) // the namespace's own nodes are full
}

func widenNamespaceSelector(s *PodContext, own admit.Selector, key string, cost fix.Cost) fix.Step {
	step := fix.ToCluster("widen-namespace", cost, s.subject.Namespace, key).
		Warning("Every new pod in %s may then use nodes that the selector kept it off. Ask the cluster's administrator.", s.subject.Namespace)
	return reannotating(s, step, own, key, nil)
}

// reannotating puts some labels in place of one key of a namespace's selector.
func reannotating(s *PodContext, step fix.Step, own admit.Selector, key string, with labels.Set) fix.Step {
	was, _ := labels.ConvertSelectorToLabelsMap(own.Text)
	mend := func(selector labels.Set) labels.Set {
		selector = maps.Clone(selector)
		delete(selector, key)
		return labels.Merge(selector, with)
	}
	text := mend(was).String()
	step = step.In("selector", s.subject.Namespace, key).
		Saying("set the annotation %s of namespace %s to %q", own.Annotation, s.subject.Namespace, text).
		Doing(fix.Changing(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.subject.Namespace}}, func(namespace *v1.Namespace) {
			metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, own.Annotation, text)
		}))
	return recreatePendingPods(s, step, func(pod *v1.Pod) bool {
		value, has := pod.Spec.NodeSelector[key]
		if has = has && value == was[key] && pod.Namespace == s.subject.Namespace; has {
			pod.Spec.NodeSelector = mend(pod.Spec.NodeSelector)
		}
		return has
	})
}

// policyBehind names the policy that put a requirement into the pod, or returns "".
func policyBehind(s *PodContext, m predicates.LabelMismatch) string {
	for _, mutation := range s.subject.Mutations {
		selects := m.Source == predicates.FromNodeSelector && slices.Contains(mutation.NodeSelector, m.Key+"="+m.Wanted[0])
		if mutation.Policy != "" && (selects || m.Source == predicates.FromNodeAffinity && slices.Contains(mutation.Fields, "affinity") &&
			match.RequiredAffinity(s.writtenSpec()) == nil) {
			return string(mutation.Step) + " " + mutation.Policy
		}
	}
	return ""
}

// mutated says what policies and optional plugins give the pods.
func mutated(s *PodContext) (all []Diagnosis) {
	for _, m := range s.subject.Mutations {
		who := string(m.Step) + " " + m.Policy
		if m.Step == predicates.DryRun {
			who = "In a dry run, the API server"
		} else if m.Policy == "" {
			who = "The admission plugin " + string(m.Step)
		}
		if m.Inferred != "" {
			who += " (inferred: " + m.Inferred + ")"
		}
		parts := describeAdditions(m.Containers, m.NodeSelector, m.Tolerations)
		if len(m.Fields) > 0 {
			parts = append(parts, "its own "+prose.List(m.Fields))
		}
		all = append(all, found("Injected", rankNote, "%s gives its pods %s.", who, prose.List(parts)))
	}
	return all
}
