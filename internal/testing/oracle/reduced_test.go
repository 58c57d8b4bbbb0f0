package oracle_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/testing/oracle"
)

// To keep a disagreement as a test, shrink its cluster into testdata:
//
//	go test ./internal/testing/oracle -run Reduce$ -seed 196 -failure 'missing.*pending-53' -keep NAME
var (
	failure = flag.String("failure", "", "a regular expression for the failure that TestReduce preserves")
	keep    = flag.String("keep", "", "the name under which TestReduce writes its cluster to testdata")
)

const documentSeparator = "---\n"

// Each file in testdata is a cluster on which podfit once disagreed with the scheduler.
func TestReducedClusters(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			var objects []runtime.Object
			for document := range bytes.SplitSeq(text, []byte(documentSeparator)) {
				object, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), document)
				require.NoError(t, err)
				objects = append(objects, object)
			}
			cluster := clusterOf(objects)
			require.NotEmpty(t, cluster.Pending)
			compare(t, cluster, newStats())
		})
	}
}

func TestReduce(t *testing.T) {
	if *keep == "" {
		t.Skip("a tool: give -seed, -failure and -keep")
	}
	wanted, err := regexp.Compile("(?s)" + *failure)
	require.NoError(t, err)
	stillFails := func(objects []runtime.Object) bool {
		ctx, stopScheduler := context.WithCancel(t.Context())
		defer stopScheduler()
		failures := &collector{T: t, ctx: ctx}
		compare(failures, clusterOf(objects), newStats())
		return slices.ContainsFunc(failures.messages, wanted.MatchString)
	}

	objects := oracle.Generate(*firstSeed, podsPerCluster).Objects
	require.True(t, stillFails(objects), "seed %d has no such failure", *firstSeed)
	// The Namespaces come first and stay, since podfit would supply them.
	start := slices.IndexFunc(objects, func(object runtime.Object) bool {
		_, isNamespace := object.(*corev1.Namespace)
		return !isNamespace
	})
	for size := len(objects) / 2; size > 0; size /= 2 {
		for end := len(objects); end > start; end -= size {
			if fewer := slices.Concat(objects[:max(start, end-size)], objects[end:]); stillFails(fewer) {
				objects = fewer
			}
		}
	}

	var documents [][]byte
	for _, object := range objects {
		kinds, _, err := scheme.Scheme.ObjectKinds(object)
		require.NoError(t, err)
		object.GetObjectKind().SetGroupVersionKind(kinds[0])
		document, err := yaml.Marshal(object)
		require.NoError(t, err)
		documents = append(documents, document)
	}
	require.NoError(t, os.WriteFile(filepath.Join("testdata", *keep+".yaml"), bytes.Join(documents, []byte(documentSeparator)), 0o644))
}

// collector keeps failures from its test, unless they are fatal.
type collector struct {
	*testing.T
	ctx      context.Context
	messages []string
}

func (c *collector) Context() context.Context { return c.ctx }

func (c *collector) Errorf(format string, args ...any) {
	c.messages = append(c.messages, fmt.Sprintf(format, args...))
}

func (c *collector) FailNow() { c.Fatal(c.messages[len(c.messages)-1]) }
