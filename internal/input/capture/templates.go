package capture

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/wI2L/jsondiff"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file has what a capture keeps of the redacted fields of a template, so that a later change to them shows.
// It keeps no plain checksum: whoever has the chart could try each short value against that.

// Key is a secret of the user's. It may be nil.
type Key []byte

// Check refuses a key that could be guessed in its turn.
func (k Key) Check() error {
	const shortest = 32
	if len(k) < shortest {
		return fault.Errorf(fault.ErrInvalid, "the key has %d bytes, and needs at least %d random ones, as from: openssl rand -hex 32", len(k), shortest)
	}
	return nil
}

// noteHiddenFields annotates a workload that has yet to be redacted.
func noteHiddenFields(obj store.Object, key Key) error {
	if _, isPod := obj.(*v1.Pod); isPod || !workload.Is(obj) || !store.KindOf(obj).Typed() || workload.OwnerOf(obj).BuiltIn() {
		return nil
	}
	notes := labels.Set{slim.ArgumentCounts: ArgumentCounts(obj)}
	if key != nil {
		digest, err := key.digestOf(obj)
		if notes[slim.TemplateDigest] = key.id() + ":" + digest; err != nil {
			return err
		}
	}
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), notes))
	return nil
}

// ArgumentCounts returns the value of slim.ArgumentCounts, as in "app=1+3,proxy=0+0".
func ArgumentCounts(obj store.Object) string {
	var counts []string
	for _, set := range workload.PodSets(obj) {
		for _, c := range workload.Containers(set.Spec) {
			counts = append(counts, fmt.Sprintf("%s=%d+%d", c.Name, len(c.Command), len(c.Args)))
		}
	}
	return strings.Join(counts, ",")
}

// SameHiddenFields says whether a workload's templates hold what redaction took from a captured one's. That is unknown unless the
// capture was taken with this key.
func (k Key) SameHiddenFields(captured, next store.Object) (store.Certainty, error) {
	id, was, _ := strings.Cut(captured.GetAnnotations()[slim.TemplateDigest], ":")
	if k == nil || id != k.id() {
		return store.Unknown, nil
	} else if is, err := k.digestOf(next); is != was {
		return store.No, err
	}
	return store.Yes, nil
}

func (k Key) id() string { return k.sign([]byte("id"))[:8] }

func (k Key) sign(text []byte) string {
	mac := hmac.New(sha256.New, k)
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil))[:32]
}

// digestOf signs only what redaction takes, so that another release's defaults do not change it. The name keeps two workloads'
// equal values from showing.
func (k Key) digestOf(obj store.Object) (string, error) {
	whole := store.Copy(obj)
	apiserver.Default(whole)
	redacted := store.Copy(whole)
	workload.Redact(redacted)
	templatesOf := func(obj store.Object) (templates []v1.PodTemplateSpec) {
		for _, set := range workload.PodSets(obj) {
			template := v1.PodTemplateSpec{ObjectMeta: *set.Meta.DeepCopy(), Spec: *set.Spec}
			delete(template.Annotations, "kubectl.kubernetes.io/restartedAt") // no manifest has it, and applying one leaves it
			templates = append(templates, template)
		}
		return templates
	}
	taken, err := jsondiff.Compare(templatesOf(redacted), templatesOf(whole))
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(taken)
	return k.sign(append([]byte(store.KindAndName(obj)+"\n"), text...)), err
}
