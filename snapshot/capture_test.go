package snapshot_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	resourcev1beta1 "k8s.io/api/resource/v1beta1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/snapshot"
)

func capture(t *testing.T, objects ...runtime.Object) *snapshot.Snapshot {
	t.Helper()
	snap, err := snapshot.Capture(t.Context(), fake.NewSimpleClientset(objects...))
	require.NoError(t, err)
	return snap
}

// requireSanitized checks a capture of testdata/secrets.yaml.
func requireSanitized(t *testing.T, snap *snapshot.Snapshot) {
	t.Helper()
	text := written(t, snap)
	assert.NotContains(t, text, "hunter2")
	assert.NotContains(t, text, "resourceVersion")
	assert.Zero(t, snap.Nodes()[0].Status.Conditions[0].LastHeartbeatTime)

	web := snapshot.Get[*appsv1.Deployment](snap, "shop", "web")
	assert.Equal(t, map[string]string{"deployment.kubernetes.io/revision": "2", "podfit/argument-counts": "init=1+0,app=0+1"}, web.Annotations)
	spec := web.Spec.Template.Spec
	assert.True(t, *spec.Containers[0].SecurityContext.Privileged)
	assert.Equal(t, "example.com", spec.Containers[0].ReadinessProbe.HTTPGet.Host)
	assert.Equal(t, "/var/log", spec.Volumes[0].HostPath.Path)
	assert.Contains(t, snapshot.Get[*storagev1.StorageClass](snap, "", "fast").Annotations, "storageclass.kubernetes.io/is-default-class")
	assert.Contains(t, snapshot.Get[*v1.PersistentVolume](snap, "", "disk").Annotations, "pv.kubernetes.io/provisioned-by")

	_, err := manifests(t, text)
	require.NoError(t, err, "sanitized objects are still valid")
}

func TestCaptureKeepsWhatMattersAndNoSecret(t *testing.T) {
	objects, err := snapshot.LoadManifests("testdata/secrets.yaml")
	require.NoError(t, err)
	snap := capture(t, objects...)
	assert.Len(t, inventory(snap), len(objects))
	requireSanitized(t, snap)
}

func TestCaptureKeepsOnlyTheOutlineOfWhatWasLastApplied(t *testing.T) {
	const container = `{"containers":[{"args":["%[1]s"],"env":[{"name":"KEY","value":"%[1]s"}],"name":"app"}]}`
	for applied, kept := range map[string]string{
		fmt.Sprintf(container, "hunter2"): fmt.Sprintf(container, ""), `hunter2`: "", `["hunter2"]`: "",
	} {
		web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: "web", UID: "web", CreationTimestamp: metav1.Unix(1e9, 0),
			Annotations: map[string]string{v1.LastAppliedConfigAnnotation: applied},
		}}
		assert.Equal(t, kept, snapshot.Get[*appsv1.Deployment](capture(t, web), "shop", "web").Annotations[v1.LastAppliedConfigAnnotation])
	}
}

func TestCaptureListsEveryKindAndDoesNothingElse(t *testing.T) {
	client := fake.NewClientset()
	snap, err := snapshot.Capture(t.Context(), client)
	require.NoError(t, err)
	assert.Len(t, listed(snap), len(store.Kinds))
	assert.NotEmpty(t, snap.ServerVersion())

	// The first asks which custom kinds are served.
	want, got := []string{"get /, Resource=group", "list /v1, Resource=configmaps"}, []string{}
	for _, kind := range store.Kinds {
		want = append(want, "list "+kind.GroupVersion().WithResource(kind.Resource).String())
	}
	for _, action := range client.Actions()[1:] { // the first reads the version
		got = append(got, action.GetVerb()+" "+action.GetResource().String())
	}
	assert.Subset(t, got, want)
	assert.Subset(t, want, got)
}

func TestCaptureRecordsWhatItCouldNotList(t *testing.T) {
	client := fake.NewClientset(&resourcev1beta1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: "gpu"}})
	client.PrependReactor("list", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		switch r := action.GetResource(); {
		case r.Resource == "resourcequotas", r.Resource == "leases" && action.GetNamespace() == "kube-system":
			return true, nil, apierrors.NewForbidden(r.GroupResource(), "", errors.New("no"))
		case r.Group == "resource.k8s.io" && r.Version != "v1beta1":
			return true, nil, apierrors.NewNotFound(r.GroupResource(), "")
		}
		return false, nil, nil
	})
	captured, err := snapshot.Capture(t.Context(), client)
	require.NoError(t, err)

	snap := mustLoad(t, written(t, captured))
	assert.Equal(t, []string{"DeviceClass gpu"}, inventory(snap))
	assert.Equal(t, []snapshot.Warning{
		{Code: "CaptureForbidden", Message: "the capture was not allowed to list resourcequotas, so the snapshot has none"},
		{Code: "CaptureNotServed", Message: "the cluster does not serve devicetaintrules.resource.k8s.io in a version that podfit reads"},
		{
			Code:    "CaptureForbidden",
			Message: "the capture was not allowed to list leases.coordination.k8s.io in kube-system, so the snapshot has none",
		},
	}, snap.Warnings())
	assert.Len(t, listed(snap), len(store.Kinds)-2)
	assert.NotContains(t, listed(snap), "ResourceQuota")
}

func TestCaptureFollowsPagesAndFailsIfOneDoes(t *testing.T) {
	client := fake.NewClientset()
	var secondPage error
	client.PrependReactor("list", "nodes", func(action clienttesting.Action) (bool, runtime.Object, error) {
		options := action.(clienttesting.ListActionImpl).ListOptions
		assert.Positive(t, options.Limit)
		if options.Continue == "" {
			return true, &v1.NodeList{ListMeta: metav1.ListMeta{Continue: "next"}, Items: []v1.Node{*node("a")}}, nil
		}
		return true, &v1.NodeList{Items: []v1.Node{*node("b")}}, secondPage
	})
	snap, err := snapshot.Capture(t.Context(), client)
	require.NoError(t, err)
	assert.Equal(t, []string{"Node a", "Node b"}, inventory(snap))

	secondPage = errors.New("etcd is down")
	_, err = snapshot.Capture(t.Context(), client)
	assert.EqualError(t, err, "listing nodes: etcd is down")
}

func TestTemplatesThatDifferedOnlyInSecretsStayDifferent(t *testing.T) {
	template := func(arg string) v1.PodTemplateSpec {
		return v1.PodTemplateSpec{Spec: v1.PodSpec{Containers: []v1.Container{{Args: []string{arg}}}}}
	}
	web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "u"}, Spec: appsv1.DeploymentSpec{Template: template("new")}}
	replicaSet := func(arg string) *appsv1.ReplicaSet {
		owner := metav1.NewControllerRef(web, appsv1.SchemeGroupVersion.WithKind("Deployment"))
		set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Name: arg, OwnerReferences: []metav1.OwnerReference{*owner}}}
		set.Spec.Template = template(arg)
		set.Spec.Template.Labels = map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: arg}
		return set
	}
	snap := capture(t, web, replicaSet("new"), replicaSet("old"))
	assert.Empty(t, snapshot.Get[*appsv1.ReplicaSet](snap, "default", "new").Spec.Template.Annotations)
	assert.NotEmpty(t, snapshot.Get[*appsv1.ReplicaSet](snap, "default", "old").Spec.Template.Annotations)
}

func TestLeasesKeepTheirTimesOnlyOnceOneHasLapsed(t *testing.T) {
	lease := func(namespace, name string, second int64) *coordinationv1.Lease {
		return &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec: coordinationv1.LeaseSpec{
				HolderIdentity: new("holder"), LeaseDurationSeconds: new(int32(15)),
				RenewTime: new(metav1.NewMicroTime(time.Unix(second, 0))),
			},
		}
	}
	at := func(scheduler, node int64) *snapshot.Snapshot {
		return capture(t, lease("kube-system", "kube-scheduler", scheduler), lease("kube-node-lease", "a", node))
	}
	assert.Equal(t, written(t, at(100, 105)), written(t, at(200, 198)))
	assert.Equal(t, []string{"Lease kube-system/kube-scheduler"}, inventory(at(100, 105)))

	leases := snapshot.List[*coordinationv1.Lease](at(100, 200))
	require.Len(t, leases, 2)
	assert.Equal(t, 100*time.Second, leases[0].Spec.RenewTime.Sub(leases[1].Spec.RenewTime.Time))
}
