package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// labelled joins the shop: a Deployment with no pod yet, and a pod of a kind that podfit does not know.
const labelled = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop, labels: {team: sales}}
spec:
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers: [{name: main, image: app, resources: {requests: {cpu: "9"}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: quota
  labels: {team: sales}
  ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: blue, uid: blue, controller: true}]
spec:
  containers: [{name: main, image: app}]
`

func TestArgumentsAsKubectlTakesThem(t *testing.T) {
	t.Parallel()
	const all = "Widget default/blue, Pod default/picky, Pod shop/big, Deployment shop/cart"
	for args, want := range map[string]string{
		"big -n shop":                   "Pod shop/big",
		"big picky":                     "Pod shop/big, Pod default/picky",
		"quota":                         "Pod default/quota",
		"pod big web -n shop":           "Pod shop/big, Pod shop/web",
		"po big":                        "Pod shop/big",
		"deploy cart":                   "Deployment shop/cart",
		"deployments.apps cart -n shop": "Deployment shop/cart",
		"widgets blue":                  "Widget default/blue",
		"deploy cart --headroom":        "Deployment shop/cart",
		"-A":                            all,
		"pods --all-namespaces":         all,
		"pods -n shop":                  "Pod shop/big, Deployment shop/cart",
		"-l app=cart":                   "Deployment shop/cart",
		"pods --selector team=sales -A": "Widget default/blue, Deployment shop/cart",
		"-l team=sales -n default":      "Widget default/blue",
	} {
		var got []string
		for _, s := range explainAsJSON(t, "-s SHOP -s - --no-fixes "+args, labelled).Subjects {
			got = append(got, s.Kind+" "+s.Namespace+"/"+s.Name)
		}
		assert.Equal(t, want, strings.Join(got, ", "), args)
	}
}

func TestArgumentsThatConflictOrMatchNothing(t *testing.T) {
	t.Parallel()
	for args, message := range map[string]string{
		"absent":                 `no Pod named "absent"`,
		"big absent":             `no Pod named "absent"`,
		"cart":                   "for the Deployment, write deployment/cart",
		"deploy big":             `no Deployment named "big"`,
		"node a":                 `"node" is not a kind that runs pods`,
		"deploy":                 `"deploy" is a kind: add the Deployment's name`,
		"deploy -l app=cart":     "or leave the kind out",
		"pod pod/big":            `"pod" and "pod/big" do not go together`,
		"deploy/cart big":        `"big" and "deploy/cart" do not go together`,
		"./cluster":              "a file goes after -s or -f",
		"big picky --headroom":   "needs one workload",
		"big -A":                 "cannot be looked up across all namespaces",
		"big -l app=cart":        "cannot be given together with a selector",
		"-A -n shop":             "give one of them",
		"-A -f FOUR":             "-A does not go with -f",
		"-l app=cart -f FOUR":    "-f and -l each choose",
		"-l app=cart --drain a":  "-l and --drain each choose",
		"-l app=cart --headroom": "needs one workload",
		"--selector=":            "--selector is empty",
		"-l app=(":               "is not a label selector",
		"-l app=crat":            `no pod or workload that matches "app=crat"`,
		"-l app=cart -n default": `no pod or workload in namespace default that matches "app=cart"`,
	} {
		got := execute(t.Context(), "podfit explain -s SHOP -s - "+args, labelled)
		assert.Equal(t, exitNoAnswer, got.status, args)
		assert.Contains(t, got.stderr, message, args)
		assert.Empty(t, got.stdout, args)
	}
}

func TestTheContextsNamespaceHoldsUnlessAllAreAsked(t *testing.T) {
	t.Parallel()
	for all, want := range map[bool]string{false: "shop", true: ""} {
		q := question{selector: "app=web", allNamespaces: all}
		q.useContextNamespace(&cluster{namespace: "shop"})
		assert.Equal(t, want, q.namespace)
	}
}

func TestAllNamespacesIsRefusedToATenant(t *testing.T) {
	t.Parallel()
	flags := serveWith(t, routes{"GET /api/v1/pods": failing(http.StatusForbidden, "pods is forbidden")})
	assert.Equal(t, exitOK, execute(t.Context(), "podfit explain --live"+flags, "").status)
	got := execute(t.Context(), "podfit explain --live -A"+flags, "")
	assert.Equal(t, exitNoAnswer, got.status)
	assert.Contains(t, got.stderr, "may not list the pods of all namespaces")
}

func TestEachFormOfArgumentCompletes(t *testing.T) {
	t.Parallel()
	// The last line is cobra's directive: 4 offers no files, and 6 also adds no space.
	for line, want := range map[string]string{
		"-n shop pod ":     "big\nweb\n:4\n",
		"-n shop pod big ": "web\n:4\n",
		"big ":             "picky\nweb\n:4\n",
		"bi":               "big\n:4\n",
		"p":                "pod/\npicky\n:6\n",
		"pod/big p":        "pod/\n:6\n",
		"-l ":              ":4\n",
	} {
		assert.Equal(t, want, execute(t.Context(), "podfit __complete explain -s SHOP "+line, "").stdout, line)
	}
}
