package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAnIndexIsBuiltOnceForTheObjectsThatItReads(t *testing.T) {
	named := metav1.ObjectMeta{Name: "a"}
	builds, kinds := 0, KindsNamed("Pod", "Service")
	count := func(s Store, key string) int {
		return Indexed(s, key, kinds, func() int {
			builds++
			return s.Len(kinds[0]) + s.Len(kinds[1])
		})
	}
	pods := Store{}.With(&v1.Pod{ObjectMeta: named})
	both := pods.With(&v1.Service{ObjectMeta: named})

	assert.Equal(t, []int{1, 2, 1, 2}, []int{count(pods, "x"), count(both, "x"), count(pods.With(&v1.Node{ObjectMeta: named}), "x"), count(both, "x")})
	assert.Equal(t, 2, builds)
	assert.Equal(t, []int{2, 1, 0}, []int{count(both, "y"), count(both.Without(&v1.Pod{ObjectMeta: named}), "x"), count(Store{}, "x")})
	assert.Equal(t, 5, builds)
}
