package describe

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/podfit/podfit/internal/store"
)

// limits reads a quota, a LimitRange, or a namespace's description, which has both. It returns nil for anything else.
func (r *reader) limits(root *entry) (objects []store.Object) {
	namespace := root.get("Namespace")
	if namespace != "" {
		return append(r.quota(namespace, root.text, root.children), r.limitRange(namespace, root.text, root.children)...)
	} else if root.field("Status") == nil {
		return nil
	}
	quotas := root.field("Resource Quotas").items()
	for end := len(quotas); end > 0; end-- {
		if quotas[end-1].key() == "Name" {
			objects, quotas = append(objects, r.quota(root.text, quotas[end-1].value(), quotas[end:])...), quotas[:end-1]
		}
	}
	// The result is not nil, because a namespace with no quota or LimitRange was still read successfully.
	return append(append([]store.Object{}, objects...), r.limitRange(root.text, "limits", root.field("Resource Limits").items())...)
}

func hasHeading(rows []*entry, words ...string) bool {
	return slices.ContainsFunc(rows, func(e *entry) bool {
		own := strings.Fields(e.text)
		return slices.Equal(own[:min(len(own), len(words))], words)
	})
}

func (r *reader) quota(namespace, name string, rows []*entry) []store.Object {
	if !hasHeading(rows, "Resource", "Used", "Hard") {
		return nil
	}
	q := &v1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	q.Status = v1.ResourceQuotaStatus{Hard: v1.ResourceList{}, Used: v1.ResourceList{}}
	for e, words := range rowsOf(rows) {
		if e.key() == "Scopes" {
			for scope := range strings.SplitSeq(e.value(), ", ") {
				q.Spec.Scopes = append(q.Spec.Scopes, v1.ResourceQuotaScope(scope))
			}
		} else if name := v1.ResourceName(words[0]); len(words) == 3 && isNumber(words[1]) && isNumber(words[2]) {
			q.Status.Used[name], q.Status.Hard[name] = r.quantity(e, words[1]), r.quantity(e, words[2])
		}
	}
	q.Spec.Hard = q.Status.Hard
	return []store.Object{q}
}

func (r *reader) limitRange(namespace, name string, rows []*entry) []store.Object {
	if !hasHeading(rows, "Type", "Resource", "Min", "Max") {
		return nil
	}
	limits := &v1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	for e, words := range rowsOf(rows) {
		if len(words) != 7 || words[2] != "-" && !isNumber(words[2]) {
			continue
		}
		at := slices.IndexFunc(limits.Spec.Limits, func(item v1.LimitRangeItem) bool { return string(item.Type) == words[0] })
		if at < 0 {
			at, limits.Spec.Limits = len(limits.Spec.Limits), append(limits.Spec.Limits, v1.LimitRangeItem{Type: v1.LimitType(words[0])})
		}
		item := &limits.Spec.Limits[at]
		for i, column := range []*v1.ResourceList{&item.Min, &item.Max, &item.DefaultRequest, &item.Default, &item.MaxLimitRequestRatio} {
			if text := words[2+i]; text != "-" {
				*column = quotav1.Add(*column, nil)
				(*column)[v1.ResourceName(words[1])] = r.quantity(e, text)
			}
		}
	}
	return []store.Object{limits}
}
