package karpenter_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/karpenter"
	"github.com/podfit/podfit/simulate/simtest"
)

func instanceType(name string, price int, resources, labels string) string {
	return fmt.Sprintf(`{"name": %q, "resources": {"cpu": "4", "memory": "15155Mi"%s}, "labels": {%s}, "offerings": [{"price": %d}]}`, name, resources, labels, price)
}

// launch applies a pool with one requirement and a pod, and returns the type that comes, if one does.
func launch(t *testing.T, types, requirement, podSpec string, nodes ...runtime.Object) (string, *explain.Report) {
	t.Helper()
	var file []byte
	if types != "" {
		file = []byte(types)
	}
	option, err := karpenter.Option(file)
	require.NoError(t, err)
	sim := simtest.With(t, simtest.New(t, append(nodes, simtest.Node("small").CPU("1").Build(t))...), option, simulate.WithScaleUp())
	outcome := simtest.Apply(t, sim, simtest.ReadManifests(t, strings.NewReader(
		ruletest.Object("karpenter.sh/v1", "NodePool", "metadata: {name: pool}, spec: {template: {spec: {requirements: ["+requirement+"]}}}")+
			ruletest.Object("v1", "Pod", `metadata: {name: web}, spec: {containers: [{name: app, image: app, resources: {limits: {cpu: "2", `+podSpec+`}}}]}`)))...).Outcome()
	report, err := explain.Explain(t.Context(), sim, outcome)
	require.NoError(t, err)
	for _, node := range outcome.Subjects[0].NewNodes {
		return node.InstanceType, report
	}
	return "", report
}

func TestATypeHasOnlyTheLabelsThatItsProviderGivesIt(t *testing.T) {
	t.Parallel()
	plain := instanceType("m7i.xlarge", 1, "", `"karpenter.k8s.aws/instance-memory": "16384"`)
	gpu := instanceType("g4dn.xlarge", 2, `, "nvidia.com/gpu": "1"`, `"karpenter.k8s.aws/instance-gpu-name": "t4", "karpenter.k8s.aws/instance-local-nvme": "125"`)
	both, unlabelled := "["+plain+","+gpu+"]", "["+instanceType("m7i.xlarge", 1, "", "")+"]"
	for _, test := range []struct {
		types, requirement, want string
		unchecked                bool
	}{
		{both, "karpenter.k8s.aws/instance-gpu-name, operator: In, values: [t4]", "g4dn.xlarge", false},
		{both, "eks.amazonaws.com/instance-gpu-name, operator: In, values: [t4]", "g4dn.xlarge", false},
		{both, "karpenter.k8s.aws/instance-gpu-count, operator: Exists", "g4dn.xlarge", false},
		{both, `karpenter.k8s.aws/instance-local-nvme, operator: Gt, values: ["100"]`, "g4dn.xlarge", false},
		{both, "karpenter.k8s.aws/instance-gpu-name, operator: NotIn, values: [t4]", "m7i.xlarge", false},
		{both, "karpenter.k8s.aws/instance-gpu-memory, operator: Exists", "g4dn.xlarge", true},
		{both, "karpenter.k8s.aws/instance-accelerator-name, operator: Exists", "", false},
		{"[" + plain + "]", `eks.amazonaws.com/instance-memory, operator: In, values: ["16384"]`, "m7i.xlarge", false},
		{unlabelled, `karpenter.k8s.aws/instance-memory, operator: Gt, values: ["16000"]`, "m7i.xlarge", true},
		{unlabelled, "karpenter.k8s.aws/instance-gpu-name, operator: In, values: [t4]", "", false},
		{"[" + instanceType("Standard_D4s_v5", 1, "", "") + "]", `karpenter.azure.com/sku-gpu-count, operator: Gt, values: ["0"]`, "", false},
	} {
		got, report := launch(t, test.types, "{key: "+test.requirement+"}", "")
		assert.Equal(t, test.want, got, test.requirement)
		assert.Equal(t, test.unchecked, strings.Contains(fmt.Sprint(report.Warnings), "No known instance type"), test.requirement)
	}
}

func TestANodeShowsWhatItsTypeLacks(t *testing.T) {
	t.Parallel()
	node := simtest.Node("full").CPU("4").Build(t)
	node.Spec.Unschedulable = true
	node.Labels = map[string]string{"karpenter.sh/nodepool": "pool", v1.LabelInstanceTypeStable: "m7i.xlarge", "karpenter.k8s.aws/instance-family": "m7i"}
	for requirement, want := range map[string]string{"DoesNotExist": "m7i.xlarge", "Exists": ""} {
		got, _ := launch(t, "", "{key: karpenter.k8s.aws/instance-local-nvme, operator: "+requirement+"}", "", node)
		assert.Equal(t, want, got)
	}
}

func TestPodENIsAreUnknownUnlessATypeGivesThem(t *testing.T) {
	t.Parallel()
	const request = `vpc.amazonaws.com/pod-eni: "1"`
	_, report := launch(t, "["+instanceType("m7i.xlarge", 1, "", "")+"]", "", request)
	assert.Contains(t, fmt.Sprint(report.Subjects[0].Pools), "Unknown")
	got, _ := launch(t, "["+instanceType("m7i.xlarge", 1, `, "vpc.amazonaws.com/pod-eni": "18"`, "")+"]", "", request)
	assert.Equal(t, "m7i.xlarge", got)
}

func TestAPoolThatKarpenterFindsInvalidLaunchesNothing(t *testing.T) {
	t.Parallel()
	got, report := launch(t, "["+instanceType("m7i.xlarge", 1, "", "")+"]", "{key: karpenter.sh/capacity-type, operator: In, values: [ondemand]}", "")
	assert.Empty(t, got)
	assert.Contains(t, fmt.Sprint(report.Subjects[0].Findings), "no valid values found in [ondemand]")
}

func TestTheEC2Recipe(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("jq"); err != nil {
		t.Skip("jq is not installed")
	}
	const types = `{"InstanceTypes": [{"InstanceType": "trn1.32xlarge", "SupportedUsageClasses": ["on-demand", "capacity-block"],
		"ProcessorInfo": {"SupportedArchitectures": ["x86_64"]}, "VCpuInfo": {"DefaultVCpus": 128}, "MemoryInfo": {"SizeInMiB": 524288},
		"NetworkInfo": {"MaximumNetworkInterfaces": 5, "Ipv4AddressesPerInterface": 50, "EfaInfo": {"MaximumEfaInterfaces": 8}},
		"NeuronInfo": {"NeuronDevices": [{"Name": "Trainium", "Count": 16, "CoreInfo": {"Count": 2}}]}}]}
		{"InstanceTypeOfferings": [{"InstanceType": "trn1.32xlarge", "Location": "us-east-1a"}]}`
	const limits = "\n\t\"trn1.32xlarge\": {\n\t\tIsTrunkingCompatible: true,\n\t\tBranchInterface: 82,\n\t},"
	jq := exec.CommandContext(t.Context(), "jq", "-s", "--arg", "limits", limits, "-f", "../../docs/ec2-instance-types.jq")
	jq.Stdin = strings.NewReader(types)
	file, err := jq.Output()
	require.NoError(t, err)
	var got []struct{ Resources map[v1.ResourceName]string }
	require.NoError(t, json.Unmarshal(file, &got))
	assert.Equal(t, map[v1.ResourceName]string{
		"cpu": "128", "memory": "484966Mi", "pods": "247", "ephemeral-storage": "20Gi",
		"aws.amazon.com/neuron": "16", "aws.amazon.com/neuroncore": "32", "vpc.amazonaws.com/efa": "8", "vpc.amazonaws.com/pod-eni": "82",
	}, got[0].Resources)
	launched, _ := launch(t, string(file), "{key: eks.amazonaws.com/instance-accelerator-name, operator: In, values: [trainium]}", `vpc.amazonaws.com/efa: "8"`)
	assert.Equal(t, "trn1.32xlarge", launched)
}
