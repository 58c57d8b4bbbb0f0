// Command jobset runs JobSet's controller against the cluster of the flag -kubeconfig, and listens nowhere. It cannot be part
// of the recorder, since JobSet and Kueue register feature gates of the same name.
package main

import (
	"errors"
	"flag"
	"log"

	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	"sigs.k8s.io/jobset/pkg/controllers"
)

func main() {
	if flag.Parse(); flag.Lookup("kubeconfig").Value.String() == "" {
		log.Fatal("give -kubeconfig")
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		log.Fatal(err)
	}
	ctx, reconciler := ctrl.SetupSignalHandler(), controllers.NewJobSetReconciler(mgr.GetClient(), mgr.GetScheme(), mgr.GetEventRecorder("jobset"))
	log.Fatal(errors.Join(
		jobset.AddToScheme(scheme.Scheme), controllers.SetupJobSetIndexes(ctx, mgr.GetFieldIndexer()), reconciler.SetupWithManager(mgr), mgr.Start(ctx),
	))
}
