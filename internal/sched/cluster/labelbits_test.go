package cluster

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
)

func TestLabelBitsRuleOutOnlyPodsThatDoNotMatch(t *testing.T) {
	t.Parallel()
	pod := bitsOf(labels.Set{"app": "web", "tier": "front"})
	required := func(texts ...string) LabelBits {
		var selectors []labels.Selector
		for _, text := range texts {
			selector, err := labels.Parse(text)
			require.NoError(t, err)
			selectors = append(selectors, selector)
		}
		return RequiredBits(selectors)
	}
	for _, matching := range []string{"", "app=web", "app=web,tier=front", "app in (api,web)", "app!=db", "app notin (db)", "app", "!team"} {
		assert.True(t, pod.Has(required(matching)), matching)
		assert.True(t, pod.Has(required("app=db", matching)), "beside a selector that does not match: %s", matching)
	}
	passed := 0
	for i := range 1000 {
		if pod.Has(required(fmt.Sprint("app=other-", i))) {
			passed++
		}
	}
	assert.Less(t, passed, 100)
}
