package main

import (
	"context"
	"errors"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/podfit/podfit/snapshot"
)

// startMirror follows the kinds that most pods' fate hangs on.
// If a pod needs another, such as a ResourceClaim, the report warns of it.
func startMirror(ctx context.Context, client kubernetes.Interface) (*snapshot.Mirror, error) {
	factory := informers.NewSharedInformerFactory(client, 0)
	core, apps, storage := factory.Core().V1(), factory.Apps().V1(), factory.Storage().V1()
	watched := []cache.SharedIndexInformer{
		core.Nodes().Informer(), core.Pods().Informer(), core.Namespaces().Informer(), core.ServiceAccounts().Informer(),
		core.ResourceQuotas().Informer(), core.LimitRanges().Informer(), core.Events().Informer(),
		core.PersistentVolumes().Informer(), core.PersistentVolumeClaims().Informer(),
		storage.StorageClasses().Informer(), storage.CSINodes().Informer(),
		apps.Deployments().Informer(), apps.ReplicaSets().Informer(), apps.StatefulSets().Informer(), apps.DaemonSets().Informer(),
		factory.Batch().V1().Jobs().Informer(), factory.Scheduling().V1().PriorityClasses().Informer(),
	}
	mirror := &snapshot.Mirror{}
	var delivered []cache.InformerSynced
	for _, informer := range watched {
		registration, err := informer.AddEventHandler(mirror)
		if err != nil {
			return nil, err
		}
		// The informer's own HasSynced does not wait for the mirror to be told.
		delivered = append(delivered, registration.HasSynced)
	}
	if factory.Start(ctx.Done()); !cache.WaitForCacheSync(ctx.Done(), delivered...) {
		return nil, errors.New("interrupted before the informers had synced")
	}
	return mirror, nil
}
