package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	qcache "sigs.k8s.io/kueue/pkg/cache/queue"
	schdcache "sigs.k8s.io/kueue/pkg/cache/scheduler"
	"sigs.k8s.io/kueue/pkg/config"
	"sigs.k8s.io/kueue/pkg/constants"
	"sigs.k8s.io/kueue/pkg/controller/core"
	"sigs.k8s.io/kueue/pkg/controller/core/indexer"
	"sigs.k8s.io/kueue/pkg/controller/jobframework"
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/deployment" // each of these registers an integration
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/job"
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/jobset"
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/pod"
	_ "sigs.k8s.io/kueue/pkg/controller/jobs/statefulset"
	"sigs.k8s.io/kueue/pkg/controller/tas"
	tasindexer "sigs.k8s.io/kueue/pkg/controller/tas/indexer"
	"sigs.k8s.io/kueue/pkg/dra"
	"sigs.k8s.io/kueue/pkg/resources"
	"sigs.k8s.io/kueue/pkg/scheduler"
	"sigs.k8s.io/kueue/pkg/scheduler/preemption/expectations"
	"sigs.k8s.io/kueue/pkg/webhooks"
)

// addKueue adds Kueue with its default configuration and feature gates. Of the integrations that its release turns on, it has
// those for the kinds that are recorded.
func addKueue(ctx context.Context, mgr ctrl.Manager) error {
	_, cfg, err := config.Load(mgr.GetScheme(), "")
	if err != nil {
		return err
	}
	cfg.Integrations.Frameworks = []string{"batch/job", "jobset.x-k8s.io/jobset", "pod", "deployment", "statefulset"}
	managed, err := metav1.LabelSelectorAsSelector(cfg.ManagedJobsNamespaceSelector)
	if err != nil {
		return err
	}
	shared := core.SetupControllersOpts{
		PreemptionExpectations: expectations.New(), ResourceFormatter: resources.NewResourceFormatter(),
		DRAMapper: dra.NewResourceMapper(), DRABackedResources: dra.NewExtendedResourceCache(),
	}
	cache, requeuer := schdcache.New(mgr.GetClient(), schdcache.WithResourceFormatter(shared.ResourceFormatter)), qcache.NewRequeuer()
	queues := qcache.NewManager(mgr.GetClient(), cache, requeuer, qcache.WithPreemptionExpectations(shared.PreemptionExpectations),
		qcache.WithResourceFormatter(shared.ResourceFormatter), qcache.WithDRABackedResources(shared.DRABackedResources))
	go queues.CleanUpOnContext(ctx)
	go cache.CleanUpOnContext(ctx)
	jobs := []jobframework.Option{
		jobframework.WithEnabledFrameworks(cfg.Integrations.Frameworks), jobframework.WithManagedJobsNamespaceSelector(managed),
		jobframework.WithManagerName(constants.KueueName), jobframework.WithWaitForPodsReady(cfg.WaitForPodsReady),
		jobframework.WithCache(cache), jobframework.WithQueues(queues),
	}
	fields, errorOf := mgr.GetFieldIndexer(), func(_ string, err error) error { return err }
	return errors.Join(
		indexer.Setup(ctx, fields), tasindexer.SetupIndexes(ctx, fields), jobframework.SetupIndexes(ctx, fields, jobs...),
		errorOf(core.SetupControllers(mgr, queues, cache, &cfg, shared)), errorOf(tas.SetupControllers(mgr, queues, cache, &cfg, nil)),
		jobframework.SetupControllers(ctx, mgr, ctrl.Log, jobs...), errorOf(webhooks.Setup(mgr, nil)), mgr.Add(requeuer),
		mgr.Add(scheduler.New(queues, cache, mgr.GetClient(), mgr.GetEventRecorder(constants.AdmissionName),
			scheduler.WithPreemptionExpectations(shared.PreemptionExpectations), scheduler.WithResourceFormatter(shared.ResourceFormatter))),
	)
}

// addStandIns adds what stands in for the kubelets, and for the controller of the admission checks.
func addStandIns(mgr ctrl.Manager) error {
	c := mgr.GetClient()
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).Named("kubelet").For(&v1.Pod{}).Complete(reconcile.AsReconciler(c, kubelet{c})),
		ctrl.NewControllerManagedBy(mgr).Named("checker").For(&kueue.Workload{}).Complete(reconcile.AsReconciler(c, checker{c})),
	)
}

// kubelet starts and stops a pod at once. No pod ends by itself.
type kubelet struct{ client.Client }

func (k kubelet) Reconcile(ctx context.Context, pod *v1.Pod) (_ ctrl.Result, err error) {
	switch {
	case pod.Spec.NodeName == "":
	case pod.DeletionTimestamp != nil && pod.Status.Phase == v1.PodFailed:
		err = k.Delete(ctx, pod, client.GracePeriodSeconds(0))
	case pod.DeletionTimestamp != nil:
		pod.Status.Phase = v1.PodFailed
		err = k.Status().Update(ctx, pod)
	case pod.Status.Phase == v1.PodPending:
		pod.Status.Phase, pod.Status.StartTime = v1.PodRunning, new(metav1.Now())
		pod.Status.Conditions = append(pod.Status.Conditions, v1.PodCondition{Type: v1.PodReady, Status: v1.ConditionTrue, LastTransitionTime: metav1.Now()})
		err = k.Status().Update(ctx, pod)
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

// checker passes the admission checks whose names end in passingCheck, and leaves the others Pending.
type checker struct{ client.Client }

const passingCheck = "passes"

func (c checker) Reconcile(ctx context.Context, w *kueue.Workload) (ctrl.Result, error) {
	i := slices.IndexFunc(w.Status.AdmissionChecks, func(check kueue.AdmissionCheckState) bool {
		return strings.HasSuffix(string(check.Name), passingCheck) && check.State == kueue.CheckStatePending
	})
	if i < 0 || w.Status.Admission == nil {
		return ctrl.Result{}, nil
	}
	w.Status.AdmissionChecks[i].State = kueue.CheckStateReady
	return ctrl.Result{}, client.IgnoreNotFound(c.Status().Update(ctx, w))
}
