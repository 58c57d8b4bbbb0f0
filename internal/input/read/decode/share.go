package decode

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// plain decodes as the API server does, except that a duplicate key is always an error.
var plain = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.WithUnmarshalers(quantities))

var (
	quantities  = json.UnmarshalFunc(unmarshalQuantity)
	errQuantity = errors.New("not a quantity")
)

// unmarshalQuantity refuses numbers such as 1e-999999999, which take hours to round.
func unmarshalQuantity(text []byte, q *resource.Quantity) error {
	const maxBytes, maxExponentDigits = 100, 3
	exponent := 0
	if i := bytes.LastIndexAny(text, "eE"); i >= 0 {
		exponent = len(bytes.Trim(text[i+1:], `+-" `))
	}
	if len(text) > maxBytes || exponent > maxExponentDigits || q.UnmarshalJSON(text) != nil {
		return errQuantity
	}
	return nil
}

// unmarshalTime spares the common case the second JSON decoder that metav1.Time starts.
func unmarshalTime(text []byte, t *metav1.Time) error {
	if text[0] != '"' || t.Time.UnmarshalJSON(text) != nil {
		return t.UnmarshalJSON(text)
	}
	t.Time = t.Local()
	return nil
}

// sharing is like plain, but caches the parts that replicas have in common: equal text gives the same value. That saves both
// decoding and memory.
func sharing() json.Options {
	return json.JoinOptions(plain, json.WithUnmarshalers(json.JoinUnmarshalers(
		quantities,
		json.UnmarshalFunc(unmarshalTime),
		// slim.Load drops managedFields, so decoding them would only cost time.
		json.UnmarshalFromFunc(func(in *jsontext.Decoder, _ *metav1.FieldsV1) error { return in.SkipValue() }),
		shared[map[string]string](),
		shared[[]metav1.OwnerReference](),
		shared[v1.Affinity](),
		shared[v1.ContainerImage](),
		shared[[]v1.ContainerPort](),
		shared[v1.ContainerUser](),
		shared[[]v1.EnvVar](),
		shared[v1.PodSecurityContext](),
		shared[v1.Probe](),
		shared[v1.ProjectedVolumeSource](),
		shared[v1.ResourceList](),
		shared[v1.SecurityContext](),
		shared[[]v1.Toleration](),
		shared[[]v1.TopologySpreadConstraint](),
	)))
}

// maxRemembered bounds the text cached for each shared type. Dumps are sorted by name, so replicas are adjacent and clearing the
// cache costs little.
const maxRemembered = 256 << 10

func shared[T any]() *json.Unmarshalers {
	known, size := map[string]T{}, 0
	return json.UnmarshalFromFunc(func(in *jsontext.Decoder, out *T) error {
		text, err := in.ReadValue()
		if err != nil {
			return err
		}
		if value, ok := known[string(text)]; ok {
			*out = value
			return nil
		}
		if err := json.Unmarshal(text, out, plain); err != nil {
			return err
		}
		if size += len(text); size > maxRemembered {
			clear(known)
			size = len(text)
		}
		known[string(text)] = *out
		return nil
	})
}
