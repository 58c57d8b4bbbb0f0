package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	configapi "sigs.k8s.io/kueue/apis/config/v1beta2"
	kueuev1beta1 "sigs.k8s.io/kueue/apis/kueue/v1beta1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

const loopback = "127.0.0.1"

// cluster is a control plane with Kueue. Only its API server, etcd and Kueue's webhooks listen, all on loopback.
type cluster struct {
	client.Client
	quiet    time.Duration
	cleanups []func() error

	mu sync.Mutex
	// changed has, by scenario's prefix, when one of its objects last changed. restless are the scenarios that did not settle.
	changed  map[string]time.Time
	restless map[string]bool
}

func (c *cluster) stop() (err error) {
	for i := len(c.cleanups) - 1; i >= 0; i-- {
		err = errors.Join(err, c.cleanups[i]())
	}
	return err
}

func (c *cluster) start(ctx context.Context, bin string) error {
	ctrl.SetLogger(zap.New())
	types := runtime.NewSchemeBuilder(kueue.AddToScheme, kueuev1beta1.AddToScheme, configapi.AddToScheme, jobset.AddToScheme)
	if err := types.AddToScheme(scheme.Scheme); err != nil {
		return err
	}
	env, err := c.startAPIServer(ctx, bin)
	if err != nil {
		return err
	}
	if c.Client, err = client.New(env.Config, client.Options{}); err != nil {
		return err
	}
	if err := c.startManager(ctx, env); err != nil {
		return err
	}
	scratch := env.ControlPlane.APIServer.CertDir // it goes with the server
	if err := os.WriteFile(scratch+"/kubeconfig", env.KubeConfig, 0o600); err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", scratch, "./jobset").CombinedOutput(); err != nil { // envtest's folder
		return fmt.Errorf("%w: %s", err, output)
	}
	common := []string{"--kubeconfig=" + scratch + "/kubeconfig", "--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=500"}
	return errors.Join(
		c.run(ctx, scratch+"/jobset", common[0]), c.run(ctx, bin+"/kube-scheduler", common...),
		c.run(ctx, bin+"/kube-controller-manager", append(common, "--controllers=deployment,replicaset,statefulset,job,serviceaccount,garbagecollector")...),
	)
}

// startAPIServer installs the CRDs and webhook configurations that Kueue's and JobSet's modules hold.
func (c *cluster) startAPIServer(ctx context.Context, bin string) (*envtest.Environment, error) {
	listed, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}/config/components", "sigs.k8s.io/kueue", "sigs.k8s.io/jobset").Output()
	if err != nil {
		return nil, fmt.Errorf("run this in its own module's folder: %w", err)
	}
	ofKueue, ofJobSet, _ := strings.Cut(strings.TrimSpace(string(listed)), "\n")
	env := &envtest.Environment{
		BinaryAssetsDirectory: bin, UseExistingCluster: new(false), ControlPlaneStartTimeout: 3 * time.Minute, ControlPlaneStopTimeout: time.Minute,
		CRDDirectoryPaths: []string{ofKueue + "/crd/bases", ofJobSet + "/crd/bases"}, ErrorIfCRDPathMissing: true,
		CRDInstallOptions:     envtest.CRDInstallOptions{MaxTime: time.Minute},
		WebhookInstallOptions: envtest.WebhookInstallOptions{Paths: []string{ofKueue + "/webhook/manifests.yaml"}, LocalServingHost: loopback},
	}
	server := env.ControlPlane.GetAPIServer()
	server.Address = loopback
	server.Configure().Set("advertise-address", loopback).Set("endpoint-reconciler-type", "none")
	c.cleanups = append(c.cleanups, env.Stop)
	_, err = env.Start()
	return env, err
}

func (c *cluster) startManager(ctx context.Context, env *envtest.Environment) error {
	hooks := env.WebhookInstallOptions
	mgr, err := ctrl.NewManager(env.Config, ctrl.Options{
		Metrics:       metricsserver.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(webhook.Options{Host: loopback, Port: hooks.LocalServingPort, CertDir: hooks.LocalServingCertDir}),
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	c.cleanups = append(c.cleanups, func() error { cancel(); return nil })
	if err := errors.Join(addKueue(ctx, mgr), addStandIns(mgr), c.watch(ctx, mgr)); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(ctx) }()
	c.cleanups = append(c.cleanups, func() error { cancel(); return <-ended })
	return wait.PollUntilContextTimeout(ctx, time.Second, 2*time.Minute, true, func(context.Context) (bool, error) {
		return mgr.GetWebhookServer().StartedChecker()(nil) == nil, nil
	})
}

func (c *cluster) run(ctx context.Context, program string, args ...string) error {
	ctx, cancel := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, program, args...) // the user names the folder
	c.cleanups = append(c.cleanups, func() error {
		cancel()
		_ = cmd.Wait() // it was killed
		return nil
	})
	return cmd.Start()
}

func (c *cluster) watch(ctx context.Context, mgr ctrl.Manager) error {
	note := func(changed any) {
		if obj, is := changed.(client.Object); is {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.changed[prefixOf(obj)] = time.Now()
		}
	}
	for _, kind := range []client.Object{
		&v1.Pod{}, &v1.ServiceAccount{}, &batchv1.Job{}, &appsv1.ReplicaSet{}, &appsv1.StatefulSet{}, &kueue.Workload{}, &kueue.ClusterQueue{}, &kueue.LocalQueue{},
	} {
		informer, err := mgr.GetCache().GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		handler := toolscache.ResourceEventHandlerFuncs{AddFunc: note, DeleteFunc: note, UpdateFunc: func(_, obj any) { note(obj) }}
		if _, err := informer.AddEventHandler(handler); err != nil {
			return err
		}
	}
	return nil
}

// settle returns once nothing has changed for a while. It gives up on a scenario that goes on changing.
func (c *cluster) settle(ctx context.Context) error {
	const patience = 3 * time.Minute
	start := time.Now()
	return wait.PollUntilContextCancel(ctx, time.Second/4, false, func(context.Context) (bool, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		settled := time.Since(start) > c.quiet
		for prefix, at := range c.changed {
			if c.restless[prefix] || time.Since(at) > c.quiet {
				continue
			} else if settled = false; time.Since(start) > patience {
				c.restless[prefix] = true
				log.Printf("scenario %s does not settle", prefix)
			}
		}
		return settled, nil
	})
}
