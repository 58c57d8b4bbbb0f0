//go:build podfit_never

// Package pin keeps every Kubernetes staging module in go.mod.
//
// k8s.io/kubernetes requires them at v0.0.0, which does not exist. "go mod tidy"
// drops a module that nothing imports, and "go list -m all" then fails, here and
// for importers. The build tag is never set, so none of this is compiled.
package pin

import (
	_ "k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/cluster-bootstrap/token/api"
	_ "k8s.io/code-generator/pkg/util"
	_ "k8s.io/cri-api/pkg/errors"
	_ "k8s.io/cri-client/pkg/logs"
	_ "k8s.io/cri-streaming/pkg/streaming/portforward"
	_ "k8s.io/endpointslice/metrics"
	_ "k8s.io/externaljwt/apis/v1"
	_ "k8s.io/kms/pkg/util"
	_ "k8s.io/kube-aggregator/pkg/apis/apiregistration"
	_ "k8s.io/kube-controller-manager/config/v1alpha1"
	_ "k8s.io/kube-proxy/config/v1alpha1"
	_ "k8s.io/kubectl/pkg/util/slice"
	_ "k8s.io/metrics/pkg/apis/metrics"
	_ "k8s.io/mount-utils"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
	_ "k8s.io/streaming/pkg/httpstream"
)
