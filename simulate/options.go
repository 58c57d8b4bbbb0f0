package simulate

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-logr/logr"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"
	fwk "k8s.io/kube-scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/sched/release"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/snapshot"
)

// Option sets up a Simulator.
type Option func(*settings)

type settings struct {
	version string
	config  []byte
	plugins frameworkruntime.Registry
	logger  logr.Logger
	// admission is nil unless the caller has named the plugins.
	admission sets.Set[predicates.Name]
	scalesUp  bool
	key       []byte
	launcher  autoscale.Launcher
	dryRun    func(context.Context, *v1.Pod) (*v1.Pod, error)
}

// UseLauncher is for package karpenter.
func (s *settings) UseLauncher(launcher autoscale.Launcher) { s.launcher = launcher }

// WithKubernetesVersion words messages as a release does, such as "1.33" or "v1.34.3".
// The default is the snapshot's server version, else its newest kubelet's, else v1.37.
// The rules themselves are always v1.37's.
func WithKubernetesVersion(version string) Option { return func(s *settings) { s.version = version } }

// WithSchedulerConfig replaces the default profile with the profiles of a
// KubeSchedulerConfiguration, in YAML or JSON. Its extenders are never called.
func WithSchedulerConfig(file []byte) Option {
	return func(s *settings) { s.config = append([]byte{}, file...) }
}

// WithPlugin registers an out-of-tree scheduler plugin, whose Filter becomes a column of
// the matrix. It runs in every profile unless the scheduler configuration mentions it.
//
// The factory is called once per profile for each concurrent caller. The listers of its
// handle read the simulated cluster, and its event handlers are never called. Nothing
// after scoring runs. This is the one signature that follows the scheduler framework's.
func WithPlugin(name string, factory func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error)) Option {
	return func(s *settings) { s.plugins[name] = factory }
}

// WithAdmissionPlugins names the optional plugins that the API server runs, in place of those that
// podfit infers from the provider and from running pods. It knows [predicates.ExtendedResourceToleration],
// [predicates.PodNodeSelector], [predicates.PodTolerationRestriction] and [predicates.OriginPodNodeEnvironment].
// Any other name gets a warning.
func WithAdmissionPlugins(names ...predicates.Name) Option {
	return func(s *settings) { s.admission = sets.New(names...) }
}

// WithScaleUp lets the cluster's autoscalers add nodes, within their limits, for the pods that find none.
// A subject that then runs is OK, and has NewNodes. Headroom still counts only the room that there is by then.
// Karpenter's NodePools are best judged with package karpenter.
func WithScaleUp() Option { return func(s *settings) { s.scalesUp = true } }

// WithDryRun lets Apply and Headroom see webhooks. They give create one pod of each pod set, once in the simulator's life,
// for it to send to the API server as a dry run. Its pods are then scheduled as that comes back, or its refusal is reported.
// If a webhook finds no owner, the pod is given again without one. A server that is busy or at fault only causes a warning.
func WithDryRun(create func(context.Context, *v1.Pod) (*v1.Pod, error)) Option {
	return func(s *settings) { s.dryRun = create }
}

// WithCaptureKey gives the key of a snapshot from [snapshot.CaptureWithKey]. Apply then knows whether a manifest changes the arguments,
// environment or annotations of a template. Without it, Apply warns if a rollout of such a workload would not end.
func WithCaptureKey(key []byte) Option { return func(s *settings) { s.key = slices.Clone(key) } }

// WithLogger sends the plugins' logs to a logger. By default they are discarded.
func WithLogger(logger logr.Logger) Option { return func(s *settings) { s.logger = logger } }

func configure(snap *snapshot.Snapshot, options []Option) (session.Setup, error) {
	chosen := settings{plugins: frameworkruntime.Registry{}, logger: logr.Discard()}
	for _, option := range options {
		option(&chosen)
	}
	var warnings store.Warnings
	words, outOfRange := release.Latest(), ""
	if version := cmp.Or(chosen.version, clusterVersion(snap)); version != "" {
		var exact bool
		var err error
		if words, exact, err = release.For(version); err != nil {
			return session.Setup{}, err
		} else if !exact {
			outOfRange = version
			warnings.Add(WarningVersionOutOfRange,
				"Kubernetes %s is outside the releases whose wording podfit knows; messages are in the words of %s.",
				version, words.Version)
		}
	}
	config, err := engine.NewConfig(chosen.config, chosen.plugins, words)
	if err != nil {
		return session.Setup{}, err
	}
	if len(config.Extenders) > 0 {
		warnings.Add(WarningExtendersNotCalled,
			"The scheduler's extenders (%s) are never called, and may reject more nodes.", prose.List(config.Extenders))
	}
	if len(config.Unregistered) > 0 {
		warnings.Add(WarningPluginsNotRun,
			"The scheduler configuration enables %s, which podfit does not have. Register a plugin with simulate.WithPlugin.",
			prose.List(config.Unregistered))
	}
	for _, name := range sets.List(chosen.admission) {
		if !slices.Contains(admit.Optional, name) {
			warnings.Add(WarningPluginsNotRun, "%s is not among the optional admission plugins that podfit runs: %s.", name,
				prose.List(prose.Names(admit.Optional)))
		}
	}
	return session.Setup{
		AdmissionPlugins: chosen.admission, ScaleUp: chosen.scalesUp, Autoscalers: autoscale.All(chosen.launcher), DryRun: chosen.dryRun, CaptureKey: chosen.key,
		Config: config, Version: words.Version, ClusterVersion: outOfRange, Warnings: warnings, Logger: chosen.logger,
	}, nil
}

// clusterVersion passes over versions that do not parse, as redacted ones do not.
func clusterVersion(snap *snapshot.Snapshot) string {
	readable := func(text string) bool {
		_, _, err := release.For(text)
		return err == nil
	}
	if readable(snap.ServerVersion()) {
		return snap.ServerVersion()
	}
	var kubelets []string
	for node := range store.All[*v1.Node]((*store.Contents)(snap).Objects()) {
		if text := node.Status.NodeInfo.KubeletVersion; !slices.Contains(kubelets, text) && readable(text) {
			kubelets = append(kubelets, text)
		}
	}
	newest, newestText := version.MajorMinor(0, 0), ""
	for _, text := range kubelets {
		if v, err := version.ParseGeneric(text); err == nil && v.GreaterThan(newest) {
			newest, newestText = v, text
		}
	}
	return newestText
}
