package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

// recording is one scenario as it ran. The test in the folder above reads it.
type recording struct {
	Seed uint64 `json:"seed"`
	// Start has the objects before the first step, by kind, namespace and name.
	Start objects    `json:"start"`
	Steps []decision `json:"steps"`
	// Restless is set if it did not settle, so that its decisions depend on when they were read.
	Restless bool `json:"restless,omitempty"`
}

type objects map[string]json.RawMessage

// decision is what became of one workload.
type decision struct {
	// Manifests were applied together. The last is the workload.
	Manifests []json.RawMessage `json:"manifests"`
	// Refusal is the API server's, if it did not take them.
	Refusal string `json:"refusal,omitempty"`
	// Runs is set if the workload has all its pods, all of them ready and of the manifest's template.
	Runs bool `json:"runs"`
	// Pools counts the running pods of that template by the pool that they select.
	Pools map[string]int `json:"pools,omitempty"`
	// Changes has the objects that differ afterwards. One that has gone is null.
	Changes objects `json:"changes"`
}

var dumpedKinds = map[string][]string{
	"v1":                              {"Node", "Namespace", "ServiceAccount", "LimitRange", "Pod"},
	"apps/v1":                         {"Deployment", "ReplicaSet", "StatefulSet"},
	"batch/v1":                        {"Job"},
	"node.k8s.io/v1":                  {"RuntimeClass"},
	"scheduling.k8s.io/v1":            {"PriorityClass"},
	"jobset.x-k8s.io/v1alpha2":        {"JobSet"},
	kueue.SchemeGroupVersion.String(): {"ResourceFlavor", "Cohort", "ClusterQueue", "LocalQueue", "WorkloadPriorityClass", "Workload"},
}

// record runs the scenarios side by side, and lets the cluster settle after each step.
func (c *cluster) record(ctx context.Context, scenarios []*scenario) ([]*recording, error) {
	setup := sharedObjects()
	for _, s := range scenarios {
		setup = append(setup, s.setup...)
	}
	for _, obj := range setup {
		if err := c.create(ctx, obj); err != nil {
			return nil, fmt.Errorf("%T %s: %w", obj, obj.GetName(), err)
		}
	}
	before, err := c.dump(ctx)
	if err != nil {
		return nil, err
	}
	recordings := make([]*recording, len(scenarios))
	for i, s := range scenarios {
		recordings[i] = &recording{Seed: s.seed, Start: before.of(s), Steps: make([]decision, stepsPerScenario)}
	}
	for n := range stepsPerScenario {
		log.Printf("step %d of %d", n+1, stepsPerScenario)
		for i, s := range scenarios {
			if err := c.applyAll(ctx, s.steps[n], &recordings[i].Steps[n]); err != nil {
				return nil, fmt.Errorf("seed %d: %w", s.seed, err)
			}
		}
		after, err := c.dump(ctx)
		if err != nil {
			return nil, err
		}
		for i, s := range scenarios {
			d := &recordings[i].Steps[n]
			d.Changes = changes(before.of(s), after.of(s))
			if err := c.judge(ctx, s.steps[n], d); err != nil {
				return nil, err
			}
		}
		before = after
	}
	for i, s := range scenarios {
		recordings[i].Restless = c.restless[s.prefix]
	}
	return recordings, nil
}

// create also gives an object what its own controller would: a node loses the taint not-ready, and an admission check is active.
func (c *cluster) create(ctx context.Context, obj client.Object) error {
	sent := obj.DeepCopyObject()
	if err := c.Create(ctx, obj); err != nil {
		return err
	}
	switch obj := obj.(type) {
	case *v1.Node:
		obj.Spec.Taints = sent.(*v1.Node).Spec.Taints
		return c.Update(ctx, obj)
	case *kueue.AdmissionCheck:
		was := obj.DeepCopy()
		obj.Status.Conditions = []metav1.Condition{{Type: "Active", Status: metav1.ConditionTrue, Reason: "Active", LastTransitionTime: metav1.Now()}}
		return c.Status().Patch(ctx, obj, client.MergeFrom(was))
	}
	return nil
}

func (c *cluster) applyAll(ctx context.Context, s step, d *decision) error {
	for _, obj := range append(slices.Clone(s.with), s.workload) {
		manifest, err := c.apply(ctx, obj)
		if d.Manifests = append(d.Manifests, manifest); apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
			d.Refusal = err.Error()
		} else if err != nil {
			return err
		}
	}
	return nil
}

// apply does what kubectl apply does with a manifest that removes no field, and returns that manifest.
func (c *cluster) apply(ctx context.Context, obj client.Object) (json.RawMessage, error) {
	kind, err := apiutil.GVKForObject(obj, c.Scheme())
	if err != nil {
		return nil, err
	}
	obj = obj.DeepCopyObject().(client.Object)
	obj.GetObjectKind().SetGroupVersionKind(kind)
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(encode(obj), &fields); err != nil {
		return nil, err
	}
	delete(fields, "status")
	manifest := encode(fields)
	annotations := map[string]string{v1.LastAppliedConfigAnnotation: string(manifest)}
	maps.Copy(annotations, obj.GetAnnotations())
	obj.SetAnnotations(annotations)
	patch := client.RawPatch(types.StrategicMergePatchType, encode(obj))
	if strings.HasSuffix(kind.Group, "x-k8s.io") {
		patch = client.RawPatch(types.MergePatchType, encode(obj))
	}
	if err = c.Patch(ctx, obj, patch); apierrors.IsNotFound(err) {
		err = c.Create(ctx, obj)
	}
	return manifest, err
}

func encode[T any](value T) json.RawMessage {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// judge reads the outcome of a step off its workload's pods.
func (c *cluster) judge(ctx context.Context, s step, d *decision) error {
	if d.Refusal != "" {
		return nil
	}
	var pods v1.PodList
	if err := c.List(ctx, &pods, client.InNamespace(s.workload.GetNamespace()), client.MatchingLabels{appLabel: s.workload.GetName()}); err != nil {
		return err
	}
	running, others := 0, 0
	d.Pools = map[string]int{}
	for _, pod := range pods.Items {
		if pod.Status.Phase == v1.PodRunning && pod.DeletionTimestamp == nil && pod.Labels[revisionLabel] == s.revision {
			running++
			d.Pools[pod.Spec.NodeSelector[poolLabel]]++
		} else if pod.Status.Phase != v1.PodFailed {
			others++
		}
	}
	d.Runs = others == 0 && running >= s.enough
	return nil
}

// dump has the objects of each scenario by its prefix, and those that all share by sharedPrefix.
type dump map[string]objects

func prefixOf(obj client.Object) string {
	prefix, _, _ := strings.Cut(obj.GetNamespace()+obj.GetName(), "-")
	return prefix
}

func (d dump) of(s *scenario) objects {
	own := maps.Clone(d[sharedPrefix])
	maps.Copy(own, d[s.prefix])
	return own
}

// dump waits for the cluster to settle first.
func (c *cluster) dump(ctx context.Context) (dump, error) {
	if err := c.settle(ctx); err != nil {
		return nil, err
	}
	all := dump{}
	for version, kinds := range dumpedKinds {
		for _, kind := range kinds {
			var list unstructured.UnstructuredList
			list.SetAPIVersion(version)
			list.SetKind(kind + "List")
			if err := c.List(ctx, &list); err != nil {
				return nil, err
			}
			for _, item := range list.Items {
				item.SetManagedFields(nil)
				item.SetResourceVersion("")
				key, prefix := strings.TrimPrefix(item.GetNamespace()+"/"+item.GetName(), "/"), prefixOf(&item)
				if all[prefix] == nil {
					all[prefix] = objects{}
				}
				all[prefix][kind+" "+key] = encode(item.Object)
			}
		}
	}
	return all, nil
}

func changes(before, after objects) objects {
	changed := maps.Clone(after)
	for key, was := range before {
		if is, stays := after[key]; !stays {
			changed[key] = nil
		} else if slices.Equal(was, is) {
			delete(changed, key)
		}
	}
	return changed
}
