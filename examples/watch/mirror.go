package main

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/podfit/podfit/snapshot"
)

// mirror is informers on the kinds that most pods' fate hangs on.
// If a pod needs another, such as a ResourceClaim, the report warns of it.
type mirror []cache.SharedIndexInformer

func startMirror(ctx context.Context, client kubernetes.Interface) (mirror, error) {
	factory := informers.NewSharedInformerFactory(client, 0)
	core, apps, storage := factory.Core().V1(), factory.Apps().V1(), factory.Storage().V1()
	m := mirror{
		core.Nodes().Informer(), core.Pods().Informer(), core.Namespaces().Informer(), core.ServiceAccounts().Informer(),
		core.ResourceQuotas().Informer(), core.LimitRanges().Informer(), core.Events().Informer(),
		core.PersistentVolumes().Informer(), core.PersistentVolumeClaims().Informer(),
		storage.StorageClasses().Informer(), storage.CSINodes().Informer(),
		apps.Deployments().Informer(), apps.ReplicaSets().Informer(), apps.StatefulSets().Informer(), apps.DaemonSets().Informer(),
		factory.Batch().V1().Jobs().Informer(), factory.Scheduling().V1().PriorityClasses().Informer(),
	}
	factory.Start(ctx.Done())
	for _, synced := range factory.WaitForCacheSync(ctx.Done()) {
		if !synced {
			return nil, errors.New("interrupted before the informers had synced")
		}
	}
	return m, nil
}

// snapshot copies the informers' objects, so they are free to change afterwards.
func (m mirror) snapshot() (*snapshot.Snapshot, error) {
	var objects []runtime.Object
	for _, informer := range m {
		for _, object := range informer.GetStore().List() {
			objects = append(objects, object.(runtime.Object))
		}
	}
	return snapshot.New(objects...)
}
