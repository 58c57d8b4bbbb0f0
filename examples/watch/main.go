// Watch keeps informers on a cluster and explains what is stuck there, with the cluster's
// out-of-tree scheduler plugin as a column of the matrix.
//
// It looks at a fake cluster unless it is given -kubeconfig. It only lists and watches.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
)

func main() {
	kubeconfig := flag.String("kubeconfig", "", "watch the cluster of this `file`, not a fake one")
	every := flag.Duration("every", 0, "explain again at this interval, until interrupted")
	flag.Parse()
	if err := run(*kubeconfig, *every); err != nil {
		log.Fatal(err)
	}
}

func run(kubeconfig string, every time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	client, err := connect(kubeconfig)
	if err != nil {
		return err
	}
	cluster, err := startMirror(ctx, client)
	if err != nil {
		return err
	}
	first, err := cluster.Snapshot()
	if err != nil {
		return err
	}
	sim, err := simulate.New(first, simulate.WithPlugin(tenancyName, newTenancy))
	if err != nil {
		return err
	}
	defer sim.Close()
	for {
		snap, err := cluster.Snapshot()
		if err != nil {
			return err
		}
		// On redoes only what has changed since the last round.
		if sim, err = sim.On(snap); err != nil {
			return err
		}
		if err := explainOnce(ctx, sim); err != nil || every == 0 {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(every):
		}
	}
}

func explainOnce(ctx context.Context, sim *simulate.Simulator) error {
	outcome, err := sim.Inspect(ctx)
	if err != nil {
		return err
	}
	report, err := explain.Explain(ctx, sim, outcome)
	if err != nil {
		return err
	}
	return report.WriteText(os.Stdout, explain.TextOptions{})
}

func connect(kubeconfig string) (kubernetes.Interface, error) {
	if kubeconfig == "" {
		return demoCluster()
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	return kubernetes.NewForConfig(config)
}
