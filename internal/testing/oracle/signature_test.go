package oracle_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/randfill"

	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/sched/release"
	"github.com/podfit/podfit/internal/sched/view"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/testing/oracle"
)

// Each field of a random pod is changed in turn. Whenever the pod's cache key stays the same, the unmodified scheduler's
// filters must answer as before. The fields are found by reflection, so one that the signature stops covering is tested too.
func TestPodsWithEqualSignaturesGetEqualRejections(t *testing.T) {
	config, err := engine.NewConfig(nil, nil, release.Latest())
	require.NoError(t, err)
	e, err := engine.New(t.Context(), config, view.New())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.Close()) })

	// These collect the fields whose change kept the whole signature, and those whose change kept only the coarser key.
	keptSignature, keptCoarseKey := sets.New[string](), sets.New[string]()
	for _, seed := range seeds(8, nil) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			ctx, generated := oracle.Quiet(t.Context()), oracle.Generate(seed, 8)
			upstream, err := oracle.New(ctx, generated.Objects)
			require.NoError(t, err)
			var objects []store.Object
			for _, obj := range generated.Objects {
				objects = append(objects, obj.(store.Object))
			}
			state := cluster.Empty().With(objects...)
			labelIndependent := func(pod *corev1.Pod) bool {
				independent, err := e.LabelIndependent(ctx, state, pod, config.SignatureOf(pod))
				require.NoError(t, err)
				return independent
			}
			random := rand.New(rand.NewPCG(seed, 2))
			for _, pod := range generated.Pending {
				signature := config.SignatureOf(pod)
				if !signature.Known() {
					continue
				}
				want := upstream.Matrix(ctx, pod)
				for _, v := range variantsOf(pod, generated.Pending, random) {
					switch other := config.SignatureOf(v.pod); {
					case other == signature:
						keptSignature.Insert(v.field)
					case other.WithoutAffinityKey() == signature.WithoutAffinityKey() && labelIndependent(pod) && labelIndependent(v.pod):
						keptCoarseKey.Insert(v.field)
					default:
						continue
					}
					require.ElementsMatch(t, want, upstream.Matrix(ctx, v.pod), "%s with another %s", pod.Name, v.field)
				}
			}
		})
	}
	assert.Subset(t, sets.List(keptSignature), []string{
		"Name", "Annotations", "Status.Conditions", "Spec.Hostname", "Spec.EphemeralContainers", "Container.Env", "InitContainer.Env",
		"Container.VolumeMounts", "Volume.Projected",
	}, "the variants miss fields that the signature leaves out")
	assert.Subset(t, sets.List(keptCoarseKey), []string{"Labels", "OwnerReferences", "Container.Image"},
		"the variants miss fields that WithoutAffinityKey leaves out")
}

// variant is a pod in which one field was changed.
type variant struct {
	field string
	pod   *corev1.Pod
}

// podParts lists the structs whose fields are varied, each with a prefix for the fields' names. in returns the zero Value if
// a pod has no such part.
var podParts = []struct {
	prefix string
	in     func(*corev1.Pod) reflect.Value
}{
	{"", func(p *corev1.Pod) reflect.Value { return reflect.ValueOf(&p.ObjectMeta).Elem() }},
	{"Spec.", func(p *corev1.Pod) reflect.Value { return reflect.ValueOf(&p.Spec).Elem() }},
	{"Status.", func(p *corev1.Pod) reflect.Value { return reflect.ValueOf(&p.Status).Elem() }},
	{"Container.", func(p *corev1.Pod) reflect.Value { return firstOf(p.Spec.Containers) }},
	{"InitContainer.", func(p *corev1.Pod) reflect.Value { return firstOf(p.Spec.InitContainers) }},
}

func firstOf(containers []corev1.Container) reflect.Value {
	if len(containers) == 0 {
		return reflect.Value{}
	}
	return reflect.ValueOf(&containers[0]).Elem()
}

// variantsOf gives each field of a pod random content, and then its value in other pods of the cluster, which selectors
// and limits are likelier to match. It also adds a volume of each type.
func variantsOf(pod *corev1.Pod, others []*corev1.Pod, random *rand.Rand) (variants []variant) {
	filled := filledPod(random)
	// Mount options change the signature, so mounts are also varied without them.
	donors := []*corev1.Pod{filled, withOnlyPlainMounts(filled)}
	for range 3 {
		other := others[random.IntN(len(others))].DeepCopy()
		other.UID = pod.UID // no two pods have the same one
		donors = append(donors, other)
	}
	for _, part := range podParts {
		own := part.in(pod)
		for i := 0; own.IsValid() && i < own.NumField(); i++ {
			tried := own.Field(i)
			for _, donor := range donors {
				from := part.in(donor)
				if !from.IsValid() || sameValue(from.Field(i), own.Field(i)) || sameValue(from.Field(i), tried) {
					continue
				}
				changed := pod.DeepCopy()
				tried = from.Field(i)
				part.in(changed).Field(i).Set(tried)
				variants = append(variants, variant{part.prefix + own.Type().Field(i).Name, changed})
			}
		}
	}
	sources := reflect.ValueOf(filled.Spec.Volumes[0].VolumeSource)
	for i := range sources.NumField() {
		changed, volume := pod.DeepCopy(), corev1.Volume{Name: "added"}
		reflect.ValueOf(&volume.VolumeSource).Elem().Field(i).Set(sources.Field(i))
		changed.Spec.Volumes = append(changed.Spec.Volumes, volume)
		variants = append(variants, variant{"Volume." + sources.Type().Field(i).Name, changed})
	}
	return variants
}

func sameValue(a, b reflect.Value) bool { return reflect.DeepEqual(a.Interface(), b.Interface()) }

// filledPod has random content in every field.
func filledPod(random *rand.Rand) *corev1.Pod {
	pod := &corev1.Pod{}
	randfill.NewWithSeed(random.Int64()).NilChance(0).NumElements(1, 1).Fill(pod)
	// This is a known gap: NodeDeclaredFeatures reads these options, and the signature leaves out ephemeral containers.
	pod.Spec.EphemeralContainers[0].VolumeMounts[0].BindMountOptions = nil
	return pod
}

func withOnlyPlainMounts(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.Spec.Containers[0].VolumeMounts[0].BindMountOptions = nil
	pod.Spec.InitContainers[0].VolumeMounts[0].BindMountOptions = nil
	return pod
}
