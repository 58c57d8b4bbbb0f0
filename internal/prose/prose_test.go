package prose_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/prose"
)

func TestAmountsReadAsPeopleWriteThem(t *testing.T) {
	for written, want := range map[string]string{
		"250m": "250m", "3920m": "3920m", "15890m": "15.89", "64": "64", "14700Mi": "14700Mi", "1500M": "1500M",
		"17179869184": "16Gi", "7523456Ki": "7.17Gi", "524000Ki": "511.71Mi", "4290000001": "3.99Gi",
	} {
		assert.Equal(t, want, prose.Amount(resource.MustParse(written)), written)
	}
}
