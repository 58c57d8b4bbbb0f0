package queue

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// This file works out how much quota a ClusterQueue has, with what it may borrow.

// pool is one resource in one flavor, and account is a ClusterQueue's share of it.
type (
	pool struct {
		flavor   string
		resource v1.ResourceName
	}
	account struct {
		queue string
		pool
	}
)

// usage is quota in use, or a change to it.
type usage map[account]resource.Quantity

func (u usage) add(a account, amount resource.Quantity) { u[a] = sum(u[a], amount) }

// member is a ClusterQueue or a cohort, in a tree whose leaves are the queues.
type member struct {
	parent   *member
	children []*member
	quotas   map[pool]thirdparty.Quota
	// queue is nil for a cohort.
	queue *clusterQueue
}

type clusterQueue struct {
	thirdparty.ClusterQueue
	member
	name     string
	object   store.Object
	reserved map[pool]thirdparty.Quota
}

// queues has the ClusterQueues of one store, by name. It never changes.
type queues struct {
	objects store.Store
	byName  map[string]*clusterQueue
}

func byPool(flavors ...thirdparty.Flavor) map[pool]thirdparty.Quota {
	all := map[pool]thirdparty.Quota{}
	for _, flavor := range flavors {
		for _, quota := range flavor.Resources {
			all[pool{flavor.Name, quota.Name}] = quota
		}
	}
	return all
}

func flavorsOf(groups []thirdparty.ResourceGroup) (all []thirdparty.Flavor) {
	for _, group := range groups {
		all = append(all, group.Flavors...)
	}
	return all
}

// readQueues takes a queue's status from the baseline if a manifest, which has none, has replaced it.
func readQueues(objects, baseline store.Store) *queues {
	all, cohorts := &queues{objects, map[string]*clusterQueue{}}, map[string]*member{}
	join := func(child *member, cohort string) {
		if cohort != "" {
			cohorts[cohort] = cmp.Or(cohorts[cohort], &member{})
			child.parent, cohorts[cohort].children = cohorts[cohort], append(cohorts[cohort].children, child)
		}
	}
	for obj, own := range thirdparty.Cohorts.In(objects, "") {
		cohort := cmp.Or(cohorts[obj.GetName()], &member{})
		cohorts[obj.GetName()], cohort.quotas = cohort, byPool(flavorsOf(own.Spec.ResourceGroups)...)
		join(cohort, own.Spec.ParentName)
	}
	for obj, own := range thirdparty.ClusterQueues.In(objects, "") {
		if len(own.Status.Conditions)+len(own.Status.FlavorsReservation) == 0 {
			_, earlier := thirdparty.ClusterQueues.Get(baseline, "", obj.GetName())
			own.Status = earlier.Status
		}
		q := &clusterQueue{ClusterQueue: own, name: obj.GetName(), object: obj, reserved: byPool(own.Status.FlavorsReservation...)}
		all.byName[q.name], q.queue, q.quotas = q, q, byPool(flavorsOf(own.Spec.ResourceGroups)...)
		join(&q.member, cmp.Or(own.Spec.CohortName, own.Spec.Cohort))
	}
	return all
}

// root returns the top of the tree, or nil if the cohorts' parents form a cycle.
func (m *member) root() *member {
	var path []*member
	for ; m.parent != nil; m = m.parent {
		if path = append(path, m); slices.Contains(path, m.parent) {
			return nil
		}
	}
	return m
}

// anyQueue reports whether a queue at or below m passes a test.
func (m *member) anyQueue(passes func(*clusterQueue) bool) bool {
	return m.queue != nil && passes(m.queue) || slices.ContainsFunc(m.children, func(child *member) bool { return child.anyQueue(passes) })
}

// balance is a member's standing in one pool.
type balance struct {
	// quota includes what its children lend, and used what they use of that. kept is the part that it does not lend.
	quota, used, kept resource.Quantity
}

// balance takes the changes to what the queues' statuses give as reserved.
func (m *member) balance(p pool, changes usage) balance {
	b := balance{quota: m.quotas[p].NominalQuota}
	if m.queue != nil {
		b.used = larger(sum(m.queue.reserved[p].Total, changes[account{m.queue.name, p}]), resource.Quantity{})
	}
	for _, child := range m.children {
		own := child.balance(p, changes)
		b.quota, b.used = sum(b.quota, minus(own.quota, own.kept)), sum(b.used, excess(own.used, own.kept))
	}
	if limit := m.quotas[p].LendingLimit; limit != nil {
		b.kept = excess(b.quota, *limit)
	}
	return b
}

// room returns the most that m could ever use of a pool, and how much of it is free. The latter may be negative.
func (m *member) room(p pool, changes usage) (most, free resource.Quantity) {
	b := m.balance(p, changes)
	if m.parent == nil {
		return b.quota, minus(b.quota, b.used)
	}
	most, free = m.parent.room(p, changes)
	most = sum(most, b.kept)
	if limit := m.quotas[p].BorrowingLimit; limit != nil {
		ceiling := sum(b.quota, *limit)
		most, free = smaller(most, ceiling), smaller(free, minus(ceiling, larger(b.used, b.kept)))
	}
	return most, sum(free, excess(b.kept, b.used))
}

// borrows reports whether a queue uses more than its own quota of any pool.
func (q *clusterQueue) borrows(changes usage) bool {
	for p := range q.quotas {
		if b := q.balance(p, changes); b.used.Cmp(b.quota) > 0 {
			return true
		}
	}
	return false
}
