package decode

import (
	stdjson "encoding/json"
	"math/rand"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/randfill"

	"github.com/podfit/podfit/internal/store"
)

// The two decoders read struct tags differently, so this fills every field of every version.
func TestEveryFieldDecodesAsItDoesInTheAPIServer(t *testing.T) {
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), legacyscheme.Codecs).NilChance(0).NumElements(1, 1).Funcs(
		func(raw *runtime.RawExtension, _ randfill.Continue) { raw.Raw = []byte(`{"a":1}`) },
		func(value *intstr.IntOrString, c randfill.Continue) { *value = intstr.FromInt32(c.Int31()) },
	)
	shared := sharing()
	for _, kind := range store.Kinds {
		versions := scheme.VersionsForGroupKind(kind.GroupKind())
		require.Contains(t, versions, kind.GroupVersion())
		for _, version := range versions {
			empty := func() runtime.Object {
				obj, err := scheme.New(version.WithKind(kind.Kind))
				require.NoError(t, err)
				return obj
			}
			filled, want := empty(), empty()
			filler.Fill(filled)
			filled.(metav1.Object).SetManagedFields(nil)
			text, err := stdjson.Marshal(filled)
			require.NoError(t, err)
			require.NoError(t, kjson.UnmarshalCaseSensitivePreserveInts(text, want))

			for _, options := range []json.Options{plain, shared, shared} { // the second time, values are known
				got := empty()
				require.NoError(t, json.Unmarshal(text, got, options, json.RejectUnknownMembers(true)), "%s %s", version, kind.Kind)
				require.Equal(t, want, got, "%s %s", version, kind.Kind)
			}
		}
	}
}
