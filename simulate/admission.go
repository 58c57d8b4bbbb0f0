package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/predicates"
)

// This file sends objects through admission, and owns up to what that had to guess.

func (s *Simulator) admission() admit.Setup {
	facts := s.contents().Facts()
	return admit.Setup{Unchecked: admit.UncheckedIn(s.supplied()), Plugin: s.plugin, Listed: facts.Listed, Redacted: facts.MayBeRedacted}
}

func (s *Simulator) plugin(name predicates.Name) admit.Plugin {
	if named := s.shared().AdmissionPlugins; named != nil {
		return admit.Plugin{On: named.Has(name), Sure: true}
	}
	inferred := s.past().Plugins[name]()
	inferred.On = inferred.On != (name == s.session().Economy().Flipped)
	return inferred
}

// admit takes the version that obj replaces, which may be nil.
func (r *run) admit(obj, live store.Object) (admit.Result, error) {
	result, err := r.worker.Admission.Create(r.ctx, r.objects(), r.admission, obj, live)
	for _, assumed := range result.Assumed {
		if !slices.Contains(r.assumed, assumed) {
			r.assumed = append(r.assumed, assumed)
		}
	}
	for _, warning := range result.Warnings {
		r.warnings.put(warning)
	}
	r.guessed.Insert(result.Guessed...)
	if _, isPod := obj.(*v1.Pod); isPod {
		r.warnOfDefaultSelector(obj.GetNamespace())
	}
	return result, err
}

func (r *run) warnOfDefaultSelector(namespace string) {
	if r.sim.past().Provider().Name == convention.OpenShift && r.sim.lacks(thirdparty.OpenShiftSchedulers.Kind) &&
		admit.SelectorOf(r.objects(), namespace).Default && r.sim.plugin(predicates.OriginPodNodeEnvironment).On {
		r.warnings.add(WarningKindMissing, "OpenShift may add a default node selector, which the snapshot does not show. "+
			"Add to it the output of: kubectl get schedulers.config.openshift.io -o yaml")
	}
}

// injectionsOf returns, by pod set, what a workload's pods have gained that admission, as podfit runs it,
// does not give them. It notes the rest in the subject.
func (r *run) injectionsOf(obj store.Object, subject *Subject) (map[string]*observed.Injection, error) {
	injections := r.sim.past().Injections(obj)
	if len(injections) == 0 {
		return nil, nil
	}
	loaded, err := r.sim.past().Session()
	if err != nil {
		return nil, err
	}
	for _, set := range slices.Sorted(maps.Keys(injections)) {
		result, err := r.worker.Admission.Create(r.ctx, loaded.State().Objects(), r.admission, injections[set].Sent, nil)
		if err != nil {
			return nil, err
		}
		if injections[set] = injections[set].Beyond(&result.Object.(*v1.Pod).Spec); injections[set] == nil {
			delete(injections, set)
		}
		if r.observing {
			subject.noteMutations(result.Mutations)
		}
	}
	return injections, nil
}

func (s *Subject) noteMutations(mutations []predicates.Mutation) {
	for _, m := range mutations {
		if !slices.ContainsFunc(s.Mutations, func(known predicates.Mutation) bool { return reflect.DeepEqual(known, m) }) {
			s.Mutations = append(s.Mutations, m)
		}
	}
}

// secondGuess asks a question again with each guessed plugin the other way, and warns of those that change the answer.
func (s *Simulator) secondGuess(
	subjects []Subject, guessed sets.Set[predicates.Name], ask func(*Simulator) (*Outcome, error),
) (warningList, error) {
	var warnings warningList
	economy := s.session().Economy()
	if economy.NoMatrixIfFits {
		return nil, nil // nobody reads a trial's warnings
	}
	economy.NoMatrixIfFits = true
	for _, economy.Flipped = range sets.List(guessed) {
		other, err := ask((*Simulator)(s.session().Sparing(economy)))
		if err != nil {
			return nil, err
		}
		if differing := firstToDiffer(subjects, other.Subjects); differing != "" {
			taken := s.plugin(economy.Flipped)
			warnings.add(WarningAdmissionGuessed, "The admission plugin %s was taken to be %s, since %s. %s it, %s. "+
				"Say which are on with --admission-plugins.", economy.Flipped, map[bool]string{true: "on", false: "off"}[taken.On],
				cmp.Or(taken.Basis, "nothing shows that it is on"), map[bool]string{true: "Without", false: "With"}[taken.On], differing)
		}
	}
	return warnings, nil
}

// firstToDiffer words how one of some subjects fares in another answer, or returns "" if all fare the same.
func firstToDiffer(subjects, others []Subject) string {
	running := func(s *Subject) int {
		stuck := slices.DeleteFunc(slices.Clone(s.Pods), func(r PodResult) bool { return r.Placed() })
		return s.Running + len(s.Pods) - len(stuck) + ptr.Deref(s.Headroom, 0)
	}
	own := map[Ref]*Subject{}
	for i, s := range subjects {
		own[Ref{s.Kind, s.Namespace, s.Name}] = &subjects[i]
	}
	for i, other := range others {
		if s := own[Ref{other.Kind, other.Namespace, other.Name}]; s == nil || s.OK != other.OK || running(s) != running(&others[i]) {
			return fmt.Sprintf("%s of %s %s/%s could run", prose.Count(running(&others[i]), "pod"), other.Kind, other.Namespace, other.Name)
		}
	}
	return ""
}
