package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

func TestTheDocumentedRoleCoversEveryKind(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../docs/clusterrole.yaml")
	require.NoError(t, err)
	var role rbacv1.ClusterRole
	require.NoError(t, yaml.UnmarshalStrict(text, &role))
	var granted, wanted []string
	for _, rule := range role.Rules {
		for _, resource := range rule.Resources {
			granted = append(granted, schema.GroupResource{Group: rule.APIGroups[0], Resource: resource}.String())
		}
	}
	for _, kind := range slices.Concat(store.Kinds, thirdparty.Kinds(), workload.Custom(), []*store.Kind{thirdparty.ConfigMaps.Kind}) {
		wanted = append(wanted, kind.GroupResource().String())
	}
	assert.ElementsMatch(t, wanted, granted)
}

func TestAServerThatIsGoneOrRefusesIsOneLine(t *testing.T) {
	t.Parallel()
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer refusing.Close()
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	empty := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	for server, want := range map[string]string{refusing.URL: refusing.URL + " refuses the login", gone.URL: "cannot reach " + gone.URL} {
		got := execute(t.Context(), "podfit explain --live --kubeconfig "+empty+" --server "+server, "")
		assert.Equal(t, exitNoAnswer, got.status)
		assert.Regexp(t, "^podfit: "+regexp.QuoteMeta(want)+".*\n$", got.stderr)
	}
}

func TestSourcesThatDoNotGoTogether(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--live -s FOUR": "give one of them", "-s FOUR --context prod": "--context needs --live",
		"-s FOUR --server-dry-run": "needs --live and -f", "--live --whole": "--whole is for -s",
	} {
		got := execute(t.Context(), "podfit explain "+flags, "")
		assert.Equal(t, exitNoAnswer, got.status)
		assert.Contains(t, got.stderr, want)
	}
}

func TestWholeMakesWhatADumpLacksMissing(t *testing.T) {
	t.Parallel()
	line := "podfit explain --drain ash -s " + fieldDir + "/partial/dump-holds-some-service-accounts/cluster.yaml"
	assert.Zero(t, execute(t.Context(), line, "").status)
	assert.Contains(t, execute(t.Context(), line+" --whole", "").stdout, "ServiceAccount gateway does not exist")
}
