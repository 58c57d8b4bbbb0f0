package workload_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

const crewCluster = `
apiVersion: v1
kind: Node
metadata: {name: worker, labels: {kubernetes.io/os: linux}}
spec: {taints: [{key: team, value: ml, effect: NoSchedule}]}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
`

const crewManifest = `
apiVersion: podfit/v1
kind: WorkloadKind
metadata: {name: crew}
spec:
  apiVersion: example.com/v1
  kind: Crew
  shortName: cw
  podSets:
  - {each: spec.roles, nameFrom: name, template: template, count: [{field: replicas}]}
---
apiVersion: example.com/v1
kind: Crew
metadata: {name: tuner}
spec:
  roles:
  - name: head
    template:
      metadata: {labels: {role: head}}
      spec:
        containers: [{name: head, image: head, resources: {}}]
  - name: hands
    replicas: 2
    template:
      metadata: {labels: {role: hand}}
      spec:
        nodeSelector: {kubernetes.io/os: Linux}
        tolerations: [{key: team, operator: Exists}]
        containers: [{name: hand, image: hand, resources: {}}]
`

func written(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "objects.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func assertCrewIsExplained(t *testing.T, sim *simulate.Simulator, result *simtest.Result) {
	t.Helper()
	report, err := explain.Explain(t.Context(), sim, result.Outcome())
	require.NoError(t, err)
	require.Len(t, report.Subjects, 1)
	crew := report.Subjects[0]
	assert.Equal(t, "Crew", crew.Kind)
	assert.Equal(t, 3, crew.Desired)
	fields := map[explain.Code]string{}
	for _, finding := range crew.Findings {
		fields[finding.Code] = finding.Field
	}
	assert.Equal(t, "spec.roles[0].template.spec.tolerations", fields[explain.UntoleratedTaint])
	assert.Equal(t, "spec.roles[1].template.spec.nodeSelector", fields[explain.LabelNearMiss])

	fix := crew.Fixes[0]
	assert.True(t, fix.Verified)
	assert.Equal(t, []string{
		"in pod set head, tolerate team=ml:NoSchedule",
		"in pod set hands, select kubernetes.io/os=linux instead of kubernetes.io/os=Linux",
	}, fix.Steps)
	var paths []string
	for _, operation := range fix.Changes[0].Patch {
		paths = append(paths, operation.Path)
	}
	assert.Equal(t, []string{
		"/spec/roles/0/template/spec/tolerations", "/spec/roles/1/template/spec/nodeSelector/kubernetes.io~1os",
	}, paths)
}

func TestAUsersKindIsReadStoredNamedExplainedAndFixed(t *testing.T) {
	t.Run("applied", func(t *testing.T) {
		sim := simtest.Load(t, written(t, crewCluster))
		assertCrewIsExplained(t, sim, simtest.Apply(t, sim, simtest.Manifests(t, written(t, crewManifest))...))
	})
	t.Run("stored and read again", func(t *testing.T) {
		var stored strings.Builder
		require.NoError(t, simtest.Load(t, written(t, crewCluster+"---"+crewManifest)).Snapshot().Write(&stored))
		sim := simtest.Load(t, written(t, stored.String()))
		assertCrewIsExplained(t, sim, simtest.Inspect(t, sim))
		assertCrewIsExplained(t, sim, simtest.Inspect(t, sim, simulate.Ref{Kind: "cw", Name: "tuner"}))
	})
}

func edited[T store.Object](obj T, edit func(T)) [2]store.Object {
	next := store.Copy(obj)
	edit(next)
	return [2]store.Object{obj, next}
}

func TestImmutable(t *testing.T) {
	pod, web := simtest.Pod("web").Build(t), simtest.Pod("web").BuildDeployment(t, 1)
	db := simtest.Pod("db").BuildStatefulSet(t, 1, simtest.Claim("data", "1Gi"))
	job := &batchv1.Job{Spec: batchv1.JobSpec{Template: web.Spec.Template}}
	unbound, bound := simtest.Claim("data", "1Gi").Build(t), simtest.Claim("data", "1Gi").Build(t)
	bound.Spec.VolumeName, bound.Annotations = "pv", map[string]string{volume.AnnBindCompleted: "yes"}
	grow := func(c *v1.PersistentVolumeClaim) {
		c.Spec.Resources.Requests[v1.ResourceStorage] = resource.MustParse("2Gi")
	}
	tolerate := func(spec *v1.PodSpec) { spec.Tolerations = []v1.Toleration{{Operator: v1.TolerationOpExists}} }

	for name, test := range map[string]struct {
		update [2]store.Object
		field  string
	}{
		"a pod may gain a toleration": {edited(pod, func(p *v1.Pod) { tolerate(&p.Spec) }), ""},
		"but not a scheduler":         {edited(pod, func(p *v1.Pod) { p.Spec.SchedulerName = "other" }), "spec"},
		"a Deployment's template":     {edited(web, func(d *appsv1.Deployment) { tolerate(&d.Spec.Template.Spec) }), ""},
		"its selector": {edited(web, func(d *appsv1.Deployment) {
			d.Spec.Selector.MatchLabels["x"] = "y"
		}), "spec.selector"},
		"a claim template": {
			edited(db, func(s *appsv1.StatefulSet) { grow(&s.Spec.VolumeClaimTemplates[0]) }), "spec.volumeClaimTemplates",
		},
		"a Job's toleration": {edited(job, func(j *batchv1.Job) { tolerate(&j.Spec.Template.Spec) }), "spec.template"},
		"a Job's arguments, which a capture lacks": {
			edited(job, func(j *batchv1.Job) { j.Spec.Template.Spec.Containers[0].Args = []string{"-v"} }), "",
		},
		"a bound claim may grow": {edited(bound, grow), ""},
		"an unbound one may not": {edited(unbound, grow), "spec.resources"},
	} {
		assert.Equal(t, test.field, workload.Immutable(test.update[0], test.update[1]), name)
	}
}
