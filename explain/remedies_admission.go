package explain

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/admit"
	"github.com/podfit/podfit/internal/evidence"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/volumes"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// longestName leaves room in a label value for the hash that a controller appends.
const longestName = 52

func (b *blockage) refusalChoices(refusal simulate.Refusal) []choice {
	var choices []choice
	e := refusal.Evidence
	for _, excess := range e.Quotas {
		choices = append(choices, b.quotaChoice(refusal, excess))
	}
	for _, violation := range e.Limits {
		choices = append(choices, b.limitChoice(violation, e.Defaults))
	}
	switch {
	case len(choices) > 0:
	case e.Missing != nil:
		choices = append(choices, b.missingChoice(*e.Missing))
	case e.Security != nil:
		choices = append(choices, b.securityChoice(*e.Security))
	case refusal.Code == predicates.Validation && len(e.Defaults) > 0:
		for _, d := range e.Defaults {
			if request := containerNamed(&b.pod.Spec, d.Container).Resources.Requests[d.Resource]; request.Cmp(d.Value) > 0 {
				choices = append(choices, choice{b.setting(d.Container, "limits", d.Resource, request, costSupply), b.raisingDefault(d, request)})
			}
		}
	case refusal.Code == predicates.Validation && len(b.subject.Name) > longestName && strings.Contains(refusal.Message, "no more than 63"):
		short := strings.TrimRight(b.subject.Name[:longestName], "-.")
		choices = append(choices, choice{b.onWorkload(propose(ChangeWorkload, costAdjust, "shorten the name to %d characters, such as %s", longestName, short), func(obj store.Object) { obj.SetName(short) })})
	case refusal.Code == predicates.Priority:
		choices = append(choices, choice{b.onPod(propose(ChangeWorkload, costTypo, "remove priority and preemptionPolicy, which come from the class"),
			func(spec *v1.PodSpec) { spec.Priority, spec.PreemptionPolicy = nil, nil })})
	case refusal.Code == predicates.RuntimeClass:
		choices = append(choices, choice{b.onPod(propose(ChangeWorkload, costTolerate, "leave the overhead, and the selector keys that it sets, to the RuntimeClass"), b.deferToRuntimeClass)})
	default:
		choices = append(choices, nil)
	}
	return choices
}

func (b *blockage) deferToRuntimeClass(spec *v1.PodSpec) {
	spec.Overhead = nil
	for key := range spec.NodeSelector {
		if b.runtimeClassBehind(predicates.LabelMismatch{Source: predicates.FromNodeSelector, Key: key}) != nil {
			delete(spec.NodeSelector, key)
		}
	}
}

func (b *blockage) missingChoice(missing predicates.MissingObject) choice {
	meta := metav1.ObjectMeta{Namespace: missing.Namespace, Name: missing.Name}
	create := propose(ChangeCluster, costSupply, "create %s %s", missing.Kind, missing.Name)
	var refer func(spec *v1.PodSpec, name string)
	dropCost := costLoosen
	switch missing.Kind {
	case "Namespace":
		return choice{create.doing(creating(&v1.Namespace{ObjectMeta: meta}))}
	case "ServiceAccount":
		create = create.doing(creating(&v1.ServiceAccount{ObjectMeta: meta})).warning("The new account has no role bindings yet.")
		refer = func(spec *v1.PodSpec, name string) { spec.ServiceAccountName, spec.DeprecatedServiceAccount = name, "" }
	case "PriorityClass":
		create.cost, dropCost = costAdjust, costCluster
		create = create.doing(creating(&schedulingv1.PriorityClass{ObjectMeta: meta})).warning("PriorityClass %s was simulated with the value 0. Give it the one intended.", missing.Name)
		refer = func(spec *v1.PodSpec, name string) { spec.PriorityClassName = name }
	case "RuntimeClass":
		create.cost = costAdjust
		create = create.doing(creating(&nodev1.RuntimeClass{ObjectMeta: meta, Handler: strings.ReplaceAll(missing.Name, ".", "-")})).
			warning("The handler of RuntimeClass %s must be one that the nodes' container runtime has.", missing.Name)
		refer = func(spec *v1.PodSpec, name string) {
			if spec.RuntimeClassName = nil; name != "" {
				spec.RuntimeClassName = &name
			}
		}
	}
	field := referringFields[missing.Kind]
	options := choice{create, b.onPod(propose(ChangeWorkload, dropCost, "remove %s %s", field, missing.Name), func(spec *v1.PodSpec) { refer(spec, "") })}
	if meant := b.similarName(missing.Kind, missing.Name); meant != "" {
		options = append(options, b.onPod(propose(ChangeWorkload, costTypo, "set %s to %s", field, meant), func(spec *v1.PodSpec) { refer(spec, meant) }))
	}
	return options
}

// setting proposes one container's request or limit.
func (b *blockage) setting(container, field string, name v1.ResourceName, amount resource.Quantity, c cost) step {
	s := propose(ChangeWorkload, c, "set the %s %s of %s to %s", name, strings.TrimSuffix(field, "s"), container, prose.Amount(amount)).in(field, name, container)
	return b.onPod(s, func(spec *v1.PodSpec) {
		if c := containerNamed(spec, container); c != nil {
			setResource(&c.Resources, field, name, amount)
		}
	})
}

func (b *blockage) onLimitRange(s step, name string, change func(*v1.LimitRangeItem)) step {
	return s.doing(changing(&v1.LimitRange{ObjectMeta: b.meta(name)}, func(limits *v1.LimitRange) {
		for i := range limits.Spec.Limits {
			change(&limits.Spec.Limits[i])
		}
	}))
}

func (b *blockage) raisingDefault(d predicates.InjectedDefault, to resource.Quantity) step {
	s := propose(ChangeCluster, costCluster+5, "raise the default %s limit in LimitRange %s to %s", d.Resource, d.LimitRange, &to).in(d.LimitRange, d.Resource)
	return b.onLimitRange(s, d.LimitRange, func(item *v1.LimitRangeItem) {
		if _, has := item.Default[d.Resource]; has {
			item.Default[d.Resource] = to
		}
	})
}

func (b *blockage) limitChoice(v predicates.LimitViolation, defaults []predicates.InjectedDefault) choice {
	options := choice{b.onLimitRange(propose(ChangeCluster, costLoosen, "remove the %s %s for each %s from LimitRange %s", v.Resource, v.Bound, v.Type, v.LimitRange), v.LimitRange,
		func(item *v1.LimitRangeItem) {
			if item.Type == v.Type {
				delete(*admit.BoundOf(item, v.Bound), v.Resource)
			}
			// The API server stores a container's max as its default too, where none was given.
			if stored := item.Default[v.Resource]; item.Type == v.Type && v.Bound == "max" && stored.Equal(v.Value) {
				delete(item.Default, v.Resource)
			}
		})}
	if v.Unstated != "" {
		return append(options, b.stating(v.Unstated, v.Resource))
	}
	ratioOf := func(c *v1.Container) step {
		request := evidence.Units(v.Resource, c.Resources.Requests[v.Resource])
		limit := roundDown(v.Resource, int64(float64(request)*v.Value.AsApproximateFloat64()))
		return b.setting(c.Name, "limits", v.Resource, evidence.Quantity(v.Resource, max(limit, request)), costTolerate)
	}
	switch c := containerNamed(&b.pod.Spec, v.Container); {
	case v.Type == v1.LimitTypePersistentVolumeClaim:
		for _, claim := range b.refusedClaims() {
			options = append(options, b.resizing(claim, v.Value))
		}
	case c != nil && v.Bound == "min":
		options = append(options, b.setting(c.Name, "requests", v.Resource, v.Value, costTolerate))
	case c != nil && v.Bound == "max":
		s := b.setting(c.Name, "limits", v.Resource, v.Value, costTolerate)
		if c.Resources.Requests.Name(v.Resource, "").Cmp(v.Value) > 0 {
			s.summary = strings.Replace(s.summary, " limit of ", " request and limit of ", 1)
			s = s.warning("Check that the workload can do with that much %s.", v.Resource)
		}
		options = append(options, s)
	case c != nil:
		options = append(options, ratioOf(c))
	case v.Bound == "min":
		options = append(options, b.setting(b.pod.Spec.Containers[0].Name, "requests", v.Resource, v.Value, costTolerate))
	case v.Bound == "max":
		options = append(options, b.lowering("limits", v.Resource, evidence.Units(v.Resource, v.Value))...)
	default:
		// The pod's ratio holds once no container's is above it. Start with one that got a default.
		worst, highest := (*v1.Container)(nil), v.Value.AsApproximateFloat64()
		for _, c := range containersOf(&b.pod.Spec) {
			ratio := c.Resources.Limits.Name(v.Resource, "").AsApproximateFloat64() / c.Resources.Requests.Name(v.Resource, "").AsApproximateFloat64()
			if ratio > highest && (worst == nil || !defaulted(defaults, worst.Name)) {
				worst, highest = c, ratio
			}
		}
		if worst != nil {
			options = append(options, ratioOf(worst))
		}
	}
	return options
}

func defaulted(defaults []predicates.InjectedDefault, container string) bool {
	return slices.ContainsFunc(defaults, func(d predicates.InjectedDefault) bool { return d.Container == container })
}

// refusedClaims names the pod's claims that do not exist, as a refused one does not.
func (b *blockage) refusedClaims() []string {
	var claims []string
	for i := range b.pod.Spec.Volumes {
		if name := volumes.ClaimName(b.pod, &b.pod.Spec.Volumes[i]); name != "" && store.Get[*v1.PersistentVolumeClaim](b.objects, b.subject.Namespace, name) == nil {
			claims = append(claims, name)
		}
	}
	return claims
}

// computeField splits a quota's resource into the pod field and resource that it counts.
func computeField(quotaResource v1.ResourceName) (field string, name v1.ResourceName, isCompute bool) {
	for _, field := range []string{"requests", "limits"} {
		if name, has := strings.CutPrefix(string(quotaResource), field+"."); has {
			return field, v1.ResourceName(name), true
		}
	}
	return "requests", quotaResource, slices.Contains([]v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory, v1.ResourceEphemeralStorage}, quotaResource)
}

func (b *blockage) quotaChoice(refusal simulate.Refusal, e predicates.QuotaExcess) choice {
	field, name, isCompute := computeField(e.Resource)
	if e.Unspecified {
		return choice{b.stating(field, name)}
	}
	missing := int64(b.unplaced())
	if b.subject.Outdated > 0 || refusal.Kind != "Pod" && b.subject.Kind != "StatefulSet" {
		missing = 1
	}
	enough := e.Requested.DeepCopy()
	enough.Mul(missing)
	enough.Add(e.Used)
	options := choice{propose(ChangeCluster, costCluster, "raise %s in quota %s from %s to %s", e.Resource, e.Quota, new(b.originalHard(e)), &enough).in(e.Quota, e.Resource).
		doing(changing(&v1.ResourceQuota{ObjectMeta: b.meta(e.Quota)}, func(q *v1.ResourceQuota) { q.Spec.Hard[e.Resource] = enough }))}

	if deadline := b.misplacedDeadline(e.Quota); deadline != nil {
		options = append(options, b.onPod(propose(ChangeWorkload, costTypo, "set activeDeadlineSeconds in the pod spec too, which takes the pod out of quota %s", e.Quota),
			func(spec *v1.PodSpec) { spec.ActiveDeadlineSeconds = deadline }))
	}
	if slices.Contains(b.scopesOf(e.Quota), string(v1.ResourceQuotaScopeBestEffort)) {
		options = append(options, b.stating("requests", v1.ResourceCPU))
	}
	if finished := b.finishedPods(); e.Resource == "count/pods" && len(finished) > 0 {
		finished = finished[:min(int(missing), len(finished))]
		s := propose(ChangeCluster, costCluster+5, "delete %s", prose.Count(len(finished), "finished pod")).warning("Their logs go with them.")
		for _, pod := range finished {
			s = s.doing(deleting(pod))
		}
		options = append(options, s)
	}
	if isCompute && refusal.Kind == "Pod" {
		each := evidence.Units(name, e.Requested)
		own := int64(b.subject.Desired) - missing
		share := (evidence.Units(name, e.Hard) - evidence.Units(name, e.Used) + own*each) / (own + missing)
		for _, s := range b.lowering(field, name, share) {
			if len(refusal.Evidence.Defaults) > 0 && refusal.Evidence.Defaults[0].LimitRange != "" {
				s.cost, s.cautions = costSupply, nil // nobody chose the number that it replaces
			}
			options = append(options, s)
		}
	}
	return options
}

// originalHard returns a quota's limit before any step raised it.
func (b *blockage) originalHard(e predicates.QuotaExcess) resource.Quantity {
	if q := store.Get[*v1.ResourceQuota](b.supplied, b.subject.Namespace, e.Quota); q != nil {
		return q.Spec.Hard[e.Resource]
	}
	return e.Hard
}

// stating proposes a request or limit for every container that has none.
func (b *blockage) stating(field string, name v1.ResourceName) step {
	modest := resource.MustParse("128Mi")
	if name == v1.ResourceCPU {
		modest = resource.MustParse("100m")
	}
	s := propose(ChangeWorkload, costTolerate, "give every container a %s %s", name, strings.TrimSuffix(field, "s"))
	return b.onPod(s, func(spec *v1.PodSpec) {
		for _, c := range containersOf(spec) {
			request, requested := c.Resources.Requests[name]
			if _, limited := c.Resources.Limits[name]; !limited && (field == "limits" || !requested) {
				setResource(&c.Resources, field, name, cmp.Or(request, modest))
			}
		}
	}).warning("The amounts are placeholders: use what the containers need.")
}
