package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/pflag"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/capture"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/snapshot"
)

// connection is kubectl's flags for finding a cluster.
type connection struct {
	flags     *pflag.FlagSet
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func newConnection() *connection {
	c := &connection{flags: pflag.NewFlagSet("", pflag.ContinueOnError), rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	// Migration would move the user's files.
	c.rules.MigrationRules, c.flags.SortFlags = nil, false
	c.flags.StringVar(&c.rules.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{} // each command has its own
	clientcmd.BindOverrideFlags(&c.overrides, c.flags, names)
	return c
}

// given returns one of the flags that the command line has, or "".
func (c *connection) given() (name string) {
	c.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = flag.Name
		}
	})
	return name
}

// cluster is one that has been found, and not yet asked anything.
type cluster struct {
	kubernetes.Interface
	host string
	// namespace is the context's.
	namespace string
}

func (c *connection) open() (*cluster, error) {
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(c.rules, &c.overrides)
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG or give --kubeconfig")
	} else if err != nil {
		return nil, err
	}
	// The default of five requests a second would spend a minute on the pages of a large cluster.
	config.QPS, config.Burst = 50, 100
	config.UserAgent, config.WarningHandler = "podfit", rest.NoWarnings{}
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON
	found := &cluster{host: config.Host}
	if found.namespace, _, err = kubeconfig.Namespace(); err != nil {
		return nil, err
	}
	found.Interface, err = kubernetes.NewForConfig(config)
	return found, err
}

func (c *cluster) snapshot(ctx context.Context, options capture.Options, inputs ...string) (_ *snapshot.Snapshot, err error) {
	defer fault.Recover(&err)
	objects, facts, err := capture.Cluster(ctx, c, options)
	var unsent *url.Error
	switch facts.Inputs = inputs; {
	case apierrors.IsUnauthorized(err):
		return nil, fmt.Errorf("%s refuses the login; renew the credentials in your kubeconfig", c.host)
	case errors.As(err, &unsent):
		return nil, fmt.Errorf("cannot reach %s: %s", c.host, strings.Join(strings.Fields(unsent.Err.Error()), " "))
	case err != nil:
		return nil, err
	}
	return (*snapshot.Snapshot)(store.NewContents(objects, facts)), nil
}

// dryRunWithin is for simulate.WithDryRun.
func (c *cluster) dryRunWithin(limit timeLimit) func(context.Context, *v1.Pod) (*v1.Pod, error) {
	return func(ctx context.Context, pod *v1.Pod) (*v1.Pod, error) {
		if timeout := limit.forServer(ctx); timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, timeout)
			defer cancel()
		}
		return c.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	}
}
