package snapshot

import (
	"context"

	"k8s.io/client-go/kubernetes"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/capture"
)

// Capture lists a live cluster's objects, in pages, and records the server's version. A
// kind that is forbidden or not served becomes a warning. So does one whose list fails, other than nodes and pods.
//
// The snapshot is meant to be committed as a fixture. It has no Secrets, no environment
// values, commands or arguments, and only those annotations that play a part. Of ConfigMaps it
// has only cluster-autoscaler's status and the parameters of admission policies.
// Of Events it has only those that tell of a current failure, with their text. A healthy
// cluster that has not changed gives the same bytes.
func Capture(ctx context.Context, client kubernetes.Interface) (*Snapshot, error) {
	return CaptureWithin(ctx, client, "")
}

// CaptureWithin is [Capture] for a user with few rights. What it may not list in all namespaces, it lists in one.
func CaptureWithin(ctx context.Context, client kubernetes.Interface, namespace string) (*Snapshot, error) {
	return captureWith(ctx, client, capture.Options{Namespace: namespace})
}

// CaptureWithKey is [CaptureWithin] that also keeps a keyed digest of what it takes out of each pod template. With the same key,
// simulate.WithCaptureKey then tells whether a manifest changes that. Without it, the digest gives nothing away.
// The key is at least 32 random bytes, and is kept apart from the capture. namespace may be empty.
func CaptureWithKey(ctx context.Context, client kubernetes.Interface, namespace string, key []byte) (*Snapshot, error) {
	if err := capture.Key(key).Check(); err != nil {
		return nil, err
	}
	return captureWith(ctx, client, capture.Options{Namespace: namespace, Key: key})
}

// CaptureUnredacted is [CaptureWithin] with nothing taken out, as podfit explain --live reads a cluster. namespace may be empty.
// The snapshot has the environment values and arguments of templates and waiting pods, so keep it as you would a secret.
func CaptureUnredacted(ctx context.Context, client kubernetes.Interface, namespace string) (*Snapshot, error) {
	return captureWith(ctx, client, capture.Options{Namespace: namespace, Whole: true})
}

func captureWith(ctx context.Context, client kubernetes.Interface, options capture.Options) (_ *Snapshot, err error) {
	defer fault.Recover(&err)
	objects, facts, err := capture.Cluster(ctx, client, options)
	if err != nil {
		return nil, err
	}
	return assemble(objects, facts), nil
}
