package message

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// example is a message as its source formats it, with invented names.
type example struct {
	// reason is that of the Event or waiting container. topic is set instead where no reason gives it.
	reason string
	topic  Topic
	text   string
	want   facts
	// source prints the words that decide. It says "public report" if they were seen only in somebody's output.
	source string
}

type facts struct {
	fault              Fault
	kind, name, detail string
}

func factsOf(c Cause) facts { return facts{c.Fault, c.Kind, c.Name, c.Detail} }

func (e example) parse() Cause {
	if e.topic != 0 {
		return ParseAs(e.topic, e.text)
	}
	return Parse(e.reason, e.text)
}

// What comes before the words that decide.
const (
	forbidden    = `Error creating: pods "web-0" is forbidden: `
	byKyverno    = `Error creating: admission webhook "validate.kyverno.svc-fail" denied the request: ` + "\n\n"
	blocked      = byKyverno + "resource Pod/shop/web-0 was blocked due to the following policies \n\n"
	byGatekeeper = `Error creating: admission webhook "validation.gatekeeper.sh" denied the request: `
	notMade      = `failed to provision volume with StorageClass "fast": `
	notMadeByEBS = notMade + `rpc error: code = Internal desc = Could not create volume "pvc-1": could not create volume in EC2: `
	notSetUp     = `MountVolume.SetUp failed for volume "data" : `
	notAttached  = `AttachVolume.Attach failed for volume "pvc-1" : `
	mountOutput  = notSetUp + "mount failed: exit status 32\nMounting command: mount\nMounting arguments: -t nfs files.example.com:/data /mnt/data\nOutput: "
	rejected     = "Pod was rejected: "
	noSandbox    = "Failed to create pod sandbox: rpc error: code = Unknown desc = "
	noNetwork    = noSandbox + `failed to setup network for sandbox "0a1b": `
	webImage     = "registry.example.com/web:1"
	notPulled    = `Failed to pull image "` + webImage + `": `
	notUnpacked  = notPulled + `failed to pull and unpack image "` + webImage + `": `
	notResolved  = notUnpacked + `failed to resolve reference "` + webImage + `": `
	manifestURL  = "https://registry.example.com/v2/web/manifests/1"
	noAnswer     = notResolved + `failed to do request: Head "` + manifestURL + `": `
)

var examples = []example{
	{
		reason: "FailedCreate", source: "apiserver pkg/util/webhook/error.go",
		text: `Error creating: Internal error occurred: failed calling webhook "inject.example.com": failed to call webhook: context deadline exceeded`,
		want: facts{fault: WebhookDown, name: "inject.example.com"},
	},
	{
		reason: "FailedCreate", source: "apiserver 1.9 pkg/admission/plugin/webhook/errors/errors.go",
		text: `Error creating: Internal error occurred: failed calling admission webhook "inject.example.com"; no further details available`,
		want: facts{fault: WebhookDown, name: "inject.example.com"},
	},
	{
		reason: "FailedCreate", source: "kyverno pkg/webhooks/utils/block.go",
		text: blocked + "require-team:\n  check-team: 'validation error: Set a team. rule check-team failed at path /metadata/labels/team/'\n",
		want: facts{fault: "policy-field", name: "require-team", detail: "metadata/labels/team"},
	},
	{
		reason: "FailedCreate", source: "kyverno pkg/webhooks/utils/block.go",
		text: blocked + "limits:\n  check: 'validation error: Every container needs a limit on its memory. rule check failed\n    at path " +
			"/spec/containers/0/resources/limits/'\nteam:\n  check: 'validation error: Set a team. rule check failed at path /metadata/labels/'\n",
		want: facts{fault: "policy-field", name: "limits", detail: "spec/containers/0/resources/limits"},
	},
	{
		reason: "FailedCreate", source: "kyverno pkg/webhooks/utils/block.go",
		text: blocked + "registries:\n  check: Images must come from\n    registry.example.com.\nteam:\n  check: 'validation error: Set a team. " +
			"rule check failed at path /metadata/labels/'\n",
		want: facts{fault: "policy-rule", name: "registries", detail: "Images must come from registry.example.com"},
	},
	{
		reason: "FailedCreate", source: "kyverno pkg/webhooks/utils/block.go",
		text: blocked + "tags:\n  check: 'validation failure: The tag \"latest\" is not allowed.'\n",
		want: facts{fault: "policy-rule", name: "tags", detail: `validation failure: The tag "latest" is not allowed`},
	},
	{
		reason: "FailedCreate", source: "gatekeeper pkg/webhook/policy.go",
		text: byGatekeeper + "[repos] container <web> has an invalid image repo <web>, allowed repos are [\"registry.example.com/\"]\n[team] set a team",
		want: facts{fault: "constraint", name: "repos", detail: `container <web> has an invalid image repo <web>, allowed repos are ["registry.example.com/"]`},
	},
	{
		reason: "FailedCreate", source: "gatekeeper 3.1 pkg/webhook/policy.go",
		text: byGatekeeper + "[denied by team] set a team.",
		want: facts{fault: "constraint", name: "team", detail: "set a team"},
	},
	{
		reason: "FailedCreate", source: "apiserver pkg/admission/plugin/webhook/errors/statuserror.go",
		text: `Error creating: admission webhook "check.example.com" denied the request: images must be signed.`,
		want: facts{fault: WebhookDenied, name: "check.example.com", detail: "images must be signed"},
	},
	{
		reason: "FailedCreate", source: "apiserver pkg/admission/plugin/webhook/errors/statuserror.go",
		text: `Error creating: admission webhook "check.example.com" denied the request without explanation`,
		want: facts{fault: WebhookDenied, name: "check.example.com"},
	},
	{
		reason: "FailedCreate", source: "apiserver pkg/admission/plugin/policy/generic/policy_dispatcher.go",
		text: forbidden + "ValidatingAdmissionPolicy 'limits' with binding 'shop-limits' denied request: failed to configure binding: no " +
			"params found for policy binding with `Deny` parameterNotFoundAction",
		want: facts{fault: NoParameter, name: "limits", detail: "shop-limits"},
	},
	{
		reason: "FailedCreate", source: "apiserver pkg/admission/plugin/policy/validating/dispatcher.go",
		text: forbidden + "ValidatingAdmissionPolicy 'limits' denied request: failed to configure policy: its paramKind is unknown",
		want: facts{fault: PolicyDenied, name: "limits", detail: "failed to configure policy: its paramKind is unknown"},
	},
	{
		reason: "FailedCreate", source: "apiserver pkg/admission/plugin/policy/generic/policy_dispatcher.go",
		text: forbidden + `policy "sidecar" denied request: failed to configure policy: its paramKind is unknown`,
		want: facts{fault: PolicyDenied, name: "sidecar", detail: "failed to configure policy: its paramKind is unknown"},
	},
	{
		reason: "FailedCreate", source: "apiserver pkg/admission/plugin/policy/validating/dispatcher.go",
		text: forbidden + "ValidatingAdmissionPolicy 'limits' with binding 'shop-limits' denied request: set a memory limit.",
		want: facts{fault: PolicyDenied, name: "limits", detail: "set a memory limit"},
	},
	{
		reason: "FailedCreate", source: "apiserver pkg/admission/plugin/policy/generic/policy_dispatcher.go",
		text: forbidden + "policy 'sidecar' with binding 'shop-sidecar' denied request: no such key: team",
		want: facts{fault: PolicyDenied, name: "sidecar", detail: "no such key: team"},
	},
	{
		reason: "FailedCreate", source: "apiserver pkg/admission/plugin/policy/validating/dispatcher.go, cut short",
		text: forbidden + "ValidatingAdmissionPolicy 'limits' with binding 'shop-limits' denied req",
		want: facts{fault: PolicyDenied, name: "limits"},
	},
	{
		reason: "FailedCreate", source: "apiserver pkg/admission/plugin/resourcequota/controller.go",
		text: forbidden + "exceeded quota: compute, requested: limits.cpu=2,pods=1, used: limits.cpu=8,pods=4, limited: limits.cpu=8,pods=4",
		want: facts{fault: QuotaExceeded, kind: "ResourceQuota", name: "compute", detail: "limits.cpu=2,pods=1"},
	},
	{
		reason: "FailedCreate", source: "kubernetes pkg/quota/v1/evaluator/core/pods.go",
		text: forbidden + "failed quota: compute: must specify limits.cpu for: proxy,web; limits.memory for: web",
		want: facts{fault: "quota-needs-resources", kind: "ResourceQuota", name: "compute", detail: "limits.cpu for: proxy,web; limits.memory for: web"},
	},
	{
		reason: "FailedCreate", source: "apiserver pkg/admission/plugin/resourcequota/controller.go",
		text: forbidden + "status unknown for quota: compute, resources: pods",
		want: facts{fault: "quota-unknown", name: "compute"},
	},
	{
		reason: "FailedCreate", source: "apiserver pkg/admission/plugin/resourcequota/controller.go",
		text: "Error creating: insufficient quota to match these scopes: [{PriorityClass In [system-node-critical]}]",
		want: facts{fault: "quota-scope"},
	},
	{
		reason: "FailedCreate", source: "kubernetes plugin/pkg/admission/priority/admission.go, old releases",
		text: forbidden + "pods with system-node-critical priorityClass is not permitted in shop namespace",
		want: facts{fault: "system-priority", name: "system-node-critical"},
	},
	{
		reason: "FailedCreate", source: "kubernetes plugin/pkg/admission/limitranger/admission.go",
		text: forbidden + "maximum cpu usage per Container is 500m, but limit is 2",
		want: facts{fault: "limit-range", detail: "maximum cpu usage per Container is 500m"},
	},
	{
		reason: "FailedCreate", source: "kubernetes plugin/pkg/admission/limitranger/admission.go",
		text: forbidden + "minimum memory usage per Pod is 64Mi.  No request is specified",
		want: facts{fault: "limit-range", detail: "minimum memory usage per Pod is 64Mi"},
	},
	{
		reason: "FailedCreate", source: "kubernetes plugin/pkg/admission/limitranger/admission.go",
		text: forbidden + "cpu max limit to request ratio per Container is 2, but provided ratio is 4.000000",
		want: facts{fault: "limit-range", detail: "cpu max limit to request ratio per Container is 2"},
	},
	{
		reason: "FailedCreate", source: "pod-security-admission admission/admission.go",
		text: forbidden + `violates PodSecurity "baseline:latest": host namespaces (hostNetwork=true)`,
		want: facts{fault: "pod-security", name: "baseline"},
	},
	{
		reason: "FailedCreate", source: "openshift/apiserver-library-go pkg/securitycontextconstraints/sccadmission/admission.go",
		text: forbidden + `unable to validate against any security context constraint: [provider "anyuid": Forbidden: not usable by user or ` +
			"serviceaccount]",
		want: facts{fault: "security-context-constraint"},
	},
	{
		reason: "FailedCreate", source: "kubernetes 1.9 plugin/pkg/admission/security/podsecuritypolicy/admission.go",
		text: forbidden + "unable to validate against any pod security policy: []",
		want: facts{fault: "pod-security-policy"},
	},
	{
		reason: "FailedCreate", source: "kubernetes 1.9 plugin/pkg/admission/security/podsecuritypolicy/admission.go",
		text: forbidden + "no providers available to validate pod request",
		want: facts{fault: "pod-security-policy"},
	},
	{
		reason: "FailedCreate", source: "kubernetes plugin/pkg/admission/security/podsecuritypolicy/admission.go, later releases",
		text: forbidden + "PodSecurityPolicy: unable to admit pod: []",
		want: facts{fault: "pod-security-policy"},
	},
	{
		reason: "FailedCreate", source: "kubernetes 1.9 plugin/pkg/admission/serviceaccount/admission.go",
		text: `Error creating: No API token found for service account "web", retry after the token is automatically created and added to ` +
			"the service account",
		want: facts{fault: "no-token", name: "web"},
	},
	{
		reason: "FailedCreate", source: "apiserver pkg/admission/plugin/namespace/lifecycle/admission.go",
		text: forbidden + "unable to create new content in namespace shop because it is being terminated",
		want: facts{fault: "namespace-terminating"},
	},
	{
		reason: "FailedCreate", source: "kubernetes plugin/pkg/admission/podnodeselector/admission.go",
		text: forbidden + "pod node label selector conflicts with its namespace node label selector",
		want: facts{fault: "namespace-selector"},
	},
	{
		reason: "FailedCreate", source: "OpenShift's admission plugin for a project's node selector",
		text: forbidden + "pod node label selector conflicts with its project node label selector",
		want: facts{fault: "namespace-selector"},
	},
	{
		reason: "FailedCreate", source: "apimachinery pkg/api/errors/errors.go",
		text: `Error creating: Pod "web-0" is invalid: spec.containers[0].volumeMounts[0].name: Not found: "data"`,
		want: facts{fault: "invalid", name: "spec.containers[0].volumeMounts[0].name", detail: `Not found: "data"`},
	},

	// Missing objects.
	{
		reason: "FailedCreate", source: "kubernetes plugin/pkg/admission/serviceaccount/admission.go",
		text: forbidden + `error looking up service account shop/web: serviceaccount "web" not found`,
		want: facts{fault: NotFound, kind: "ServiceAccount", name: "web"},
	},
	{
		reason: "FailedCreate", source: "kubernetes plugin/pkg/admission/runtimeclass/admission.go",
		text: forbidden + `pod rejected: RuntimeClass "gvisor" not found`,
		want: facts{fault: NotFound, kind: "RuntimeClass", name: "gvisor"},
	},
	{
		reason: "FailedCreate", source: "kubernetes plugin/pkg/admission/priority/admission.go",
		text: forbidden + "no PriorityClass with name high was found",
		want: facts{fault: NotFound, kind: "PriorityClass", name: "high"},
	},
	{
		reason: "FailedScheduling", source: "apimachinery pkg/api/errors/errors.go",
		text: `0/3 nodes are available: persistentvolumeclaim "data" not found.`,
		want: facts{fault: NotFound, kind: "PersistentVolumeClaim", name: "data"},
	},
	{
		reason: "ProvisioningFailed", source: "apimachinery pkg/api/errors/errors.go",
		text: `storageclass.storage.k8s.io "fast" not found`,
		want: facts{fault: NotFound, kind: "StorageClass", name: "fast"},
	},
	{
		reason: "Failed", source: "apimachinery pkg/api/errors/errors.go",
		text: `Error: secret "db" not found`,
		want: facts{fault: NotFound, kind: "Secret", name: "db"},
	},
	{
		reason: "Failed", source: "kubernetes pkg/kubelet/kubelet_pods.go",
		text: "Error: couldn't find key password in Secret shop/db",
		want: facts{fault: "key-missing", kind: "Secret", name: "db", detail: "password"},
	},
	{
		reason: "CreateContainerConfigError", source: "kubernetes 1.9 pkg/kubelet/kubelet_pods.go",
		text: "Couldn't find key app.yaml in ConfigMap shop/settings",
		want: facts{fault: "key-missing", kind: "ConfigMap", name: "settings", detail: "app.yaml"},
	},
	{
		reason: "FailedMount", source: "apimachinery pkg/api/errors/errors.go",
		text: notSetUp + `configmap "settings" not found`,
		want: facts{fault: NotFound, kind: "ConfigMap", name: "settings"},
	},
	{
		reason: "FailedMount", source: "kubernetes pkg/kubelet/token/token_manager.go",
		text: notSetUp + `failed to fetch token: serviceaccounts "web" not found`,
		want: facts{fault: NotFound, kind: "ServiceAccount", name: "web"},
	},
	{
		reason: "FailedMount", source: "kubernetes pkg/volume/configmap/configmap.go",
		text: notSetUp + "configmap references non-existent config key: app.yaml",
		want: facts{fault: "volume-key-missing", kind: "ConfigMap", detail: "app.yaml"},
	},
	{
		reason: "FailedMount", source: "kubernetes pkg/volume/secret/secret.go",
		text: notSetUp + "references non-existent secret key: tls.crt",
		want: facts{fault: "volume-key-missing", kind: "Secret", detail: "tls.crt"},
	},

	// Claims.
	{
		reason: "FailedBinding", source: "kubernetes pkg/controller/volume/persistentvolume/pv_controller.go",
		text: "no persistent volumes available for this claim and no storage class is set",
		want: facts{fault: NoVolumeNoClass},
	},
	{
		reason: "FailedBinding", source: "kubernetes pkg/controller/volume/persistentvolume/pv_controller.go",
		text: `volume "pv-1" already bound to a different claim.`,
		want: facts{fault: "volume-taken", name: "pv-1"},
	},
	{
		reason: "VolumeMismatch", source: "kubernetes pkg/controller/volume/persistentvolume/pv_controller.go",
		text: `Cannot bind to requested volume "pv-1": storageClassName does not match`,
		want: facts{fault: "volume-mismatch", name: "pv-1", detail: "storageClassName does not match"},
	},
	{
		reason: "ExternalProvisioning", source: "kubernetes pkg/controller/volume/persistentvolume/pv_controller.go",
		text: "Waiting for a volume to be created either by the external provisioner 'disk.example.com' or manually by the system " +
			"administrator. If volume creation is delayed, please verify that the provisioner is running and correctly registered.",
		want: facts{fault: AwaitsProvisioner, name: "disk.example.com"},
	},
	{
		reason: "ExternalProvisioning", source: "kubernetes 1.13 pkg/controller/volume/persistentvolume/pv_controller.go",
		text: `waiting for a volume to be created, either by external provisioner "example.com/nfs" or manually created by system administrator`,
		want: facts{fault: AwaitsProvisioner, name: "example.com/nfs"},
	},
	{
		reason: "WaitForFirstConsumer", source: "kubernetes pkg/controller/volume/persistentvolume/pv_controller.go",
		text: "waiting for first consumer to be created before binding",
		want: facts{fault: AwaitsPod},
	},
	{
		reason: "WaitForPodScheduled", source: "kubernetes pkg/controller/volume/persistentvolume/pv_controller.go",
		text: "waiting for pods web-0,web-1 to be scheduled",
		want: facts{fault: AwaitsPod},
	},
	{
		reason: "ProvisioningFailed", source: "kubernetes pkg/volume/plugins.go",
		text: "no volume plugin matched name: kubernetes.io/no-provisioner",
		want: facts{fault: "no-provisioner"},
	},
	{
		reason: "ProvisioningFailed", source: "sig-storage-lib-external-provisioner controller/controller.go",
		text: "example.com/nfs does not support block volume provisioning",
		want: facts{fault: "volume-mode"},
	},
	{
		reason: "ProvisioningFailed", source: "aws-ebs-csi-driver pkg/driver/controller.go",
		text: notMade + "rpc error: code = InvalidArgument desc = Volume capabilities not supported",
		want: facts{fault: "access-mode"},
	},
	{
		reason: "ProvisioningFailed", source: "external-provisioner pkg/controller/controller.go",
		text: notMade + `error getting secret login in namespace storage: secrets "login" not found`,
		want: facts{fault: "provisioner-secret", name: "login", detail: "storage"},
	},
	{
		reason: "ProvisioningFailed", source: "external-provisioner pkg/controller/controller.go",
		text: notMade + "error getting handle for DataSource Type VolumeSnapshot by Name nightly: requested volume size 1024 is less than the " +
			"size 2048 for the source snapshot nightly",
		want: facts{fault: "data-source-size", kind: "VolumeSnapshot", name: "nightly"},
	},
	{
		reason: "ProvisioningFailed", source: "external-provisioner pkg/controller/controller.go",
		text: notMade + "error getting handle for DataSource Type PersistentVolumeClaim by Name data: error, new PVC request must be greater " +
			"than or equal in size to the specified PVC data source, requested 1024 but source is 2048",
		want: facts{fault: "data-source-size", kind: "PersistentVolumeClaim", name: "data"},
	},
	{
		reason: "ProvisioningFailed", source: "external-provisioner pkg/controller/controller.go",
		text: notMade + "error getting handle for DataSource Type VolumeSnapshot by Name nightly: snapshot nightly is not Ready",
		want: facts{fault: "data-source", kind: "VolumeSnapshot", name: "nightly"},
	},
	{
		reason: "ProvisioningFailed", source: "aws-ebs-csi-driver pkg/cloud/cloud.go",
		text: `rpc error: code = Aborted desc = Could not create volume "pvc-1": limit exceeded: api error VolumeLimitExceeded`,
		want: facts{fault: "storage-quota"},
	},
	{
		reason: "ProvisioningFailed", source: "public report on aws-ebs-csi-driver",
		text: notMadeByEBS + "UnauthorizedOperation: You are not authorized to perform this operation.",
		want: facts{fault: "storage-permission"},
	},
	{
		reason: "ProvisioningFailed", source: "external-provisioner pkg/controller/topology.go",
		text: notMade + "error generating accessibility requirements: no topology key found on CSINode node-1",
		want: facts{fault: "storage-topology"},
	},
	{
		reason: "ProvisioningFailed", source: "provisioners of local volumes",
		text: notMade + "configuration error, no node was specified",
		want: facts{fault: "storage-topology"},
	},
	{
		reason: "ProvisioningFailed", source: "external-provisioner pkg/controller/controller.go",
		text: notMade + "created volume capacity 1024 less than requested capacity 2048",
		want: facts{fault: "storage-size"},
	},
	{
		reason: "ProvisioningFailed", source: "aws-ebs-csi-driver pkg/driver/controller.go",
		text: notMade + "rpc error: code = InvalidArgument desc = Invalid parameter key speed for CreateVolume",
		want: facts{fault: "storage-parameter"},
	},
	{
		reason: "ProvisioningFailed", source: "sig-storage-lib-external-provisioner controller/controller.go, with the error of gRPC",
		text: `failed to provision volume with StorageClass "topology-aware": rpc error: code = DeadlineExceeded desc = context deadline exceeded`,
		want: facts{fault: "storage-unreachable"},
	},
	{
		reason: "ProvisioningFailed", source: "the volume locks of several CSI drivers",
		text: `failed to provision volume with StorageClass "no-quota": rpc error: code = Aborted desc = an operation with the given ` +
			"Volume ID pvc-1 already exists",
		want: facts{fault: "storage-unreachable"},
	},

	// Attaching and mounting.
	{
		reason: "FailedAttachVolume", source: "kubernetes pkg/controller/volume/attachdetach/reconciler/reconciler.go",
		text: `Waiting for detach for volume "pvc-1" Volume is already used by pod(s) web-1`,
		want: facts{fault: "attached-elsewhere"},
	},
	{
		reason: "FailedAttachVolume", source: "kubernetes 1.9 pkg/controller/volume/attachdetach/reconciler/reconciler.go",
		text: `Multi-Attach error for volume "pvc-1" Volume is already exclusively attached to one node and can't be attached to another`,
		want: facts{fault: "attached-elsewhere"},
	},
	{
		reason: "FailedAttachVolume", source: "external-attacher pkg/controller/csi_handler.go",
		text: notAttached + "CSINode node-1 does not contain driver disk.example.com",
		want: facts{fault: "driver-not-on-node", name: "disk.example.com"},
	},
	{
		reason: "FailedAttachVolume", source: "public report on aws-ebs-csi-driver",
		text: notAttached + `rpc error: code = Internal desc = Could not attach volume "vol-1" to node "i-1": could not attach volume "vol-1" ` +
			`to node "i-1": InvalidVolume.NotFound: The volume 'vol-1' does not exist.`,
		want: facts{fault: "volume-gone"},
	},
	{
		reason: "FailedAttachVolume", source: "aws-ebs-csi-driver pkg/driver/controller.go",
		text: notAttached + `rpc error: code = NotFound desc = Volume "vol-1" not found`,
		want: facts{fault: "volume-gone"},
	},
	{
		reason: "FailedAttachVolume", source: "public report of Azure's answer",
		text: notAttached + "The Resource 'Microsoft.Compute/disks/pvc-1' under resource group 'shop' was not found.",
		want: facts{fault: "volume-gone"},
	},
	{
		reason: "FailedAttachVolume", source: "public report on azuredisk-csi-driver, shortened",
		text: notAttached + `rpc error: code = Unknown desc = Attach volume "pvc-1" to instance "node-1" failed with "message": "Disk pvc-1 is not found."`,
		want: facts{fault: "volume-gone"},
	},
	{
		reason: "FailedAttachVolume", source: "public report on aws-ebs-csi-driver",
		text: notAttached + `rpc error: code = Internal desc = Could not attach volume "vol-1" to node "i-1": could not attach volume "vol-1" ` +
			`to node "i-1": UnauthorizedOperation: You are not authorized to perform this operation.`,
		want: facts{fault: "attach-permission"},
	},
	{
		reason: "FailedAttachVolume", source: "kubernetes pkg/volume/csi/csi_attacher.go",
		text: notAttached + "timed out waiting for external-attacher of disk.example.com CSI driver to attach volume vol-1",
		want: facts{fault: "attach-timeout"},
	},
	{
		reason: "FailedAttachVolume", source: "kubernetes 1.9 pkg/volume/csi/csi_attacher.go",
		text: notAttached + "attachment timeout for volume vol-1",
		want: facts{fault: "attach-timeout"},
	},
	{
		reason: "FailedAttachVolume", source: "public report",
		text: notAttached + "Attach timeout for volume vol-1",
		want: facts{fault: "attach-timeout"},
	},
	{
		reason: "FailedMount", source: "kubernetes pkg/volume/csi/csi_client.go",
		text: `MountVolume.MountDevice failed for volume "pvc-1" : kubernetes.io/csi: attacher.MountDevice failed to create ` +
			"newCsiDriverClient: driver name disk.example.com not found in the list of registered CSI drivers",
		want: facts{fault: "driver-not-on-node", name: "disk.example.com"},
	},
	{
		reason: "FailedMount", source: "kubernetes pkg/volume/hostpath/host_path.go",
		text: notSetUp + "hostPath type check failed: /srv/data is not a directory, it's a file",
		want: facts{fault: "host-path", name: "/srv/data"},
	},
	{
		reason: "FailedMount", source: "kubernetes pkg/volume/util/hostutil/hostutil.go",
		text: `MountVolume.NewMounter initialization failed for volume "pv-1" : path "/srv/data" does not exist`,
		want: facts{fault: "host-path", name: "/srv/data"},
	},
	{
		reason: "FailedMount", source: "util-linux libmount/src/context_mount.c",
		text: mountOutput + "mount: /mnt/data: bad option; for several filesystems (e.g. nfs, cifs) you might need a /sbin/mount.<type> helper program.",
		want: facts{fault: "mount-helper"},
	},
	{
		reason: "FailedMount", source: "util-linux libmount/src/context_mount.c",
		text: notSetUp + "mount failed: exit status 32\nOutput: mount: /mnt/data: wrong fs type, bad option, bad superblock on /dev/sdb, " +
			"missing codepage or helper program, or other error.",
		want: facts{fault: "bad-file-system"},
	},
	{
		reason: "FailedMount", source: "nfs-utils utils/mount/error.c",
		text: mountOutput + "mount.nfs: access denied by server while mounting files.example.com:/data",
		want: facts{fault: "mount-denied"},
	},
	{
		reason: "FailedMount", source: "cifs-utils mount.cifs.c",
		text: notSetUp + "mount failed: exit status 32\nOutput: mount error(13): Permission denied",
		want: facts{fault: "mount-denied"},
	},
	{
		reason: "FailedMount", source: "nfs-utils utils/mount/error.c",
		text: mountOutput + "mount.nfs: mounting files.example.com:/data failed, reason given by server: No such file or directory",
		want: facts{fault: "export-missing"},
	},
	{
		reason: "FailedMount", source: "nfs-utils utils/mount/stropts.c",
		text: mountOutput + "mount.nfs: Failed to resolve server files.example.com: Name or service not known",
		want: facts{fault: "server-unreachable"},
	},
	{
		reason: "FailedMount", source: "nfs-utils utils/mount/error.c, with the C library's words",
		text: mountOutput + "mount.nfs: Connection timed out",
		want: facts{fault: "server-unreachable"},
	},
	{
		reason: "FailedMount", source: "kubernetes pkg/kubelet/volumemanager/populator/desired_state_of_world_populator.go",
		text: "Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[], failed to process volumes=[data]: error " +
			"processing PVC shop/data: PVC is being deleted",
		want: facts{fault: "claim-unusable", name: "data", detail: "PVC is being deleted"},
	},
	{
		reason: "FailedMount", source: "kubernetes pkg/kubelet/util/manager/watch_based_manager.go",
		text: notSetUp + "failed to sync configmap cache: timed out waiting for the condition",
		want: facts{fault: "kubelet-cache"},
	},
	{
		reason: "FailedMount", source: "kubernetes pkg/kubelet/util/manager/watch_based_manager.go",
		text: notSetUp + `object "shop"/"settings" not registered`,
		want: facts{fault: "kubelet-cache"},
	},
	{
		reason: "FailedMount", source: "kubernetes pkg/kubelet/volumemanager/volume_manager.go",
		text: "Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[], failed to process volumes=[]: timed out " +
			"waiting for the condition",
		want: facts{fault: "mount-timeout", detail: "data"},
	},
	{
		reason: "FailedMount", source: "kubernetes 1.9 pkg/kubelet/volumemanager/volume_manager.go",
		text: `timeout expired waiting for volumes to attach/mount for pod "shop"/"web-0". list of unattached/unmounted volumes=[data]`,
		want: facts{fault: "mount-timeout", detail: "data"},
	},

	// A kubelet's rejections.
	{
		topic: Rejection, source: "kubernetes pkg/kubelet/lifecycle/predicate.go",
		text: rejected + "Node didn't have enough resource: example.com/gpu, requested: 1, used: 2, capacity: 2",
		want: facts{fault: "out-of-resource", name: "example.com/gpu"},
	},
	{
		topic: Rejection, source: "kubernetes pkg/kubelet/cm/cpumanager/cpu_assignment.go",
		text: rejected + "Allocate failed due to not enough cpus available to satisfy request: requested=4, available=2, which is unexpected",
		want: facts{fault: "exclusive-cpus"},
	},
	{
		topic: Rejection, source: "kubernetes pkg/kubelet/cm/cpumanager/policy_static.go",
		text: rejected + "SMT Alignment Error: not enough free physical CPUs: available physical CPUs = 2, requested CPUs = 4, CPUs per core = 2",
		want: facts{fault: "exclusive-cpus"},
	},
	{
		topic: Rejection, source: "kubernetes pkg/kubelet/cm/cpumanager/policy_static.go",
		text: rejected + "SMT Alignment Error: requested 3 cpus not multiple cpus per core = 2",
		want: facts{fault: "whole-cores"},
	},
	{
		topic: Rejection, source: "kubernetes pkg/kubelet/cm/admission/errors.go",
		text: rejected + "Allocate failed due to no healthy devices present; cannot allocate unhealthy devices example.com/gpu, which is unexpected",
		want: facts{fault: "devices-unhealthy"},
	},
	{
		topic: Rejection, source: "kubernetes pkg/kubelet/lifecycle/predicate.go",
		text: rejected + "Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector",
		want: facts{fault: "predicate", name: "NodeAffinity"},
	},
	{
		topic: Rejection, source: "kubernetes pkg/kubelet/cm/topologymanager/topology_manager.go",
		text: rejected + "Resources cannot be allocated with Topology locality",
		want: facts{fault: "numa"},
	},
	{
		topic: Rejection, source: "kubernetes pkg/kubelet/sysctl/allowlist.go",
		text: rejected + `forbidden sysctl: "net.ipv4.tcp_syncookies" not allowed with host net enabled`,
		want: facts{fault: "host-sysctl", name: "net.ipv4.tcp_syncookies"},
	},
	{
		topic: Rejection, source: "kubernetes pkg/kubelet/sysctl/allowlist.go",
		text: rejected + `forbidden sysctl: "net.core.somaxconn" not allowlisted`,
		want: facts{fault: "sysctl", name: "net.core.somaxconn"},
	},
	{
		topic: Rejection, source: "kubernetes pkg/kubelet/eviction/eviction_manager.go",
		text: rejected + "The node had condition: [DiskPressure]. ",
		want: facts{fault: "node-pressure", name: "DiskPressure"},
	},
	{
		topic: Rejection, source: "kubernetes pkg/kubelet/volumemanager/volume_manager.go",
		text: rejected + "Node has reached its volume attachment limit, rejecting pod. unmounted volumes=[data], unattached volumes=[data], " +
			"failed to process volumes=[]: context deadline exceeded",
		want: facts{fault: "attach-limit"},
	},

	// Sandboxes.
	{
		reason: "NetworkNotReady", source: "containerd/go-cni errors.go",
		text: "network is not ready: container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network " +
			"plugin returns error: cni plugin not initialized",
		want: facts{fault: NoNetwork},
	},
	{
		reason: "FailedCreatePodSandBox", source: "containernetworking/cni pkg/invoke/find.go",
		text: noNetwork + `plugin type="flannel" failed (add): failed to find plugin "flannel" in path [/opt/cni/bin]`,
		want: facts{fault: "cni-binary", name: "flannel", detail: "/opt/cni/bin"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "containernetworking/plugins plugins/ipam/host-local/backend/allocator/allocator.go",
		text: noNetwork + `plugin type="bridge" failed (add): failed to allocate for range 0: no IP addresses available in range set: ` +
			"192.0.2.1-192.0.2.254",
		want: facts{fault: "no-address"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "public report on amazon-vpc-cni-k8s",
		text: noNetwork + `plugin type="aws-cni" name="aws-cni" failed (add): add cmd: failed to assign an IP address to container`,
		want: facts{fault: "no-address"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "containernetworking/plugins plugins/main/bridge/bridge.go",
		text: noNetwork + `plugin type="bridge" failed (add): failed to set bridge addr: "cni0" already has an IP address different from 192.0.2.1/24`,
		want: facts{fault: "stale-bridge", name: "cni0"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "multus-cni pkg/k8sclient/k8sclient.go",
		text: noNetwork + `plugin type="multus" failed (add): cannot find a network-attachment-definition (storage) in namespace (shop): ` +
			`network-attachment-definitions.k8s.cni.cncf.io "storage" not found`,
		want: facts{fault: "network-attachment", kind: "NetworkAttachmentDefinition", name: "storage", detail: "shop"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "public report on Calico",
		text: noNetwork + `plugin type="calico" failed (add): error getting ClusterInformation: connection is unauthorized: Unauthorized`,
		want: facts{fault: "cni-token"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "public report on flannel",
		text: noNetwork + `plugin type="flannel" failed (add): loadFlannelSubnetEnv failed: open /run/flannel/subnet.env: no such file or directory`,
		want: facts{fault: "cni-agent", name: "flannel"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "public report on Calico",
		text: noNetwork + `plugin type="calico" failed (add): stat /var/lib/calico/nodename: no such file or directory: check that the ` +
			"calico/node container is running and has mounted /var/lib/calico/",
		want: facts{fault: "cni-agent", name: "calico"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "cilium plugins/cilium-cni",
		text: noNetwork + `plugin type="cilium-cni" failed (add): unable to connect to Cilium agent: failed to create cilium agent client ` +
			"after 30s timeout",
		want: facts{fault: "cni-agent", name: "Cilium"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "containerd internal/cri/config/config.go",
		text: noSandbox + `failed to get sandbox runtime: no runtime for "runsc" is configured`,
		want: facts{fault: "runtime-handler", name: "runsc"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "cri-o internal/oci/oci.go",
		text: noSandbox + "failed to find runtime handler runsc from runtime list map[crun:0xc000]",
		want: facts{fault: "runtime-handler", name: "runsc"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "dockershim",
		text: noSandbox + `RuntimeHandler "runsc" not supported`,
		want: facts{fault: "runtime-handler", name: "runsc"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "containerd internal/cri/server/podsandbox/sandbox_run.go",
		text: noSandbox + `failed to get sandbox image "registry.example.com/pause:3.10": failed to pull image ` +
			`"registry.example.com/pause:3.10": context deadline exceeded`,
		want: facts{fault: "sandbox-image", name: "registry.example.com/pause:3.10"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "containers/image copy/copy.go",
		text: noSandbox + "initializing source docker://registry.example.com/pause:3.10: pinging container registry registry.example.com: i/o timeout",
		want: facts{fault: "sandbox-image", name: "registry.example.com/pause:3.10"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "public report on runc",
		text: noSandbox + "runc create failed: unable to start container process: container init was OOM-killed (memory limit too low?)",
		want: facts{fault: "memory-limit"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "public report on runc",
		text: noSandbox + "runc create failed: unable to create session key: disk quota exceeded",
		want: facts{fault: "keyring-full"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "public report on Calico",
		text: noNetwork + `plugin type="calico" failed (add): error getting ClusterInformation: Get ` +
			`"https://192.0.2.1:443/apis/crd.projectcalico.org/v1/clusterinformations/default": dial tcp 192.0.2.1:443: connect: connection refused`,
		want: facts{fault: "cni-api"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "containerd internal/cri/server/sandbox_run.go",
		text: noNetwork + `plugin type="bridge" failed (add): netplugin failed with no error message`,
		want: facts{fault: "cni"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "cri-o server/sandbox_network.go",
		text: noSandbox + "failed to create pod network sandbox k8s_web-0_shop_0(0a1b): exit status 2",
		want: facts{fault: "cni"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "containerd internal/cri/server/sandbox_run.go",
		text: noSandbox + `failed to reserve sandbox name "web-0_shop_0": name "web-0_shop_0" is reserved for "0a1b"`,
		want: facts{fault: "runtime-timeout"},
	},

	// Images.
	{
		reason: "Failed", source: "containerd core/images/handlers.go",
		text: notUnpacked + "no match for platform in manifest: not found",
		want: facts{fault: WrongPlatform},
	},
	{
		reason: "Failed", source: "containers/image internal/manifest/oci_index.go",
		text: notPulled + `no image found in image index for architecture "arm64", variant "v8", OS "linux"`,
		want: facts{fault: WrongPlatform},
	},
	{
		reason: "Failed", source: "moby",
		text: notPulled + "no matching manifest for linux/arm64 in the manifest list entries",
		want: facts{fault: WrongPlatform},
	},
	{
		reason: "Failed", source: "Go's words for ENOSPC",
		text: notUnpacked + "failed to extract layer sha256:0a1b: write /var/lib/containerd/layer: no space left on device",
		want: facts{fault: "disk-full"},
	},
	{
		reason: "Failed", source: "kubernetes pkg/kubelet/images/helpers.go",
		text: notPulled + "pull QPS exceeded",
		want: facts{fault: "pull-qps"},
	},
	{
		reason: "Failed", source: "public report on containerd",
		text: notUnpacked + "unexpected status code https://registry.example.com/v2/web/manifests/1: 429 Too Many Requests - Server message: " +
			"toomanyrequests: You have reached your pull rate limit.",
		want: facts{fault: "rate-limit"},
	},
	{
		reason: "Failed", source: "Go net/net.go",
		text: noAnswer + "dial tcp: lookup registry.example.com on 192.0.2.53:53: no such host",
		want: facts{fault: "registry-dns", name: "registry.example.com"},
	},
	{
		reason: "Failed", source: "Go net/http/client.go",
		text: noAnswer + "http: server gave HTTP response to HTTPS client",
		want: facts{fault: "registry-http"},
	},
	{
		reason: "Failed", source: "Go crypto/x509/verify.go",
		text: noAnswer + "tls: failed to verify certificate: x509: certificate signed by unknown authority",
		want: facts{fault: "registry-certificate"},
	},
	{
		reason: "Failed", source: "Go net/net.go",
		text: noAnswer + "dial tcp 192.0.2.7:443: i/o timeout",
		want: facts{fault: "registry-unreachable"},
	},
	{
		reason: "Failed", source: "containerd core/remotes/errors/errors.go",
		text: notResolved + "unexpected status from HEAD request to " + manifestURL + ": 503 Service Unavailable",
		want: facts{fault: "registry-unreachable"},
	},
	{
		reason: "Failed", source: "containerd core/remotes/docker/resolver.go",
		text: notResolved + "pull access denied, repository does not exist or may require authorization: server message: insufficient_scope: " +
			"authorization failed",
		want: facts{fault: "pull-denied"},
	},
	{
		reason: "Failed", source: "containerd core/remotes/docker/authorizer.go",
		text: notResolved + "failed to authorize: failed to fetch anonymous token: unexpected status from GET request to " +
			"https://registry.example.com/token: 401 Unauthorized",
		want: facts{fault: "pull-unauthorized"},
	},
	{
		reason: "Failed", source: "containerd client/pull.go, shortened",
		text: notUnpacked + `media type "application/vnd.docker.distribution.manifest.v1+prettyjws" is no longer supported since containerd v2.1`,
		want: facts{fault: "image-format"},
	},
	{
		reason: "Failed", source: "containers/image copy/single.go",
		text: notPulled + "Source image rejected: A signature was required, but no signature exists",
		want: facts{fault: "image-signature"},
	},
	{
		reason: "Failed", source: "containerd core/remotes/docker/resolver.go",
		text: notResolved + webImage + ": not found",
		want: facts{fault: "image-missing"},
	},
	{
		reason: "Failed", source: "containers/image docker/docker_client.go",
		text: notPulled + "reading manifest 1 in registry.example.com/web: manifest unknown",
		want: facts{fault: "image-missing"},
	},
	{
		reason: "Failed", source: "Go context/context.go",
		text: notUnpacked + "context canceled",
		want: facts{fault: "pull-timeout"},
	},
	{
		reason: "Failed", source: "kubernetes pkg/kubelet/images/types.go",
		text: "Error: ImagePullBackOff",
		want: facts{fault: "pull-back-off"},
	},
	{
		reason: "ImagePullBackOff", source: "kubernetes pkg/kubelet/images/image_manager.go",
		text: `Back-off pulling image "registry.example.com/web:1"`,
		want: facts{fault: "pull-back-off"},
	},
	{
		reason: "ImagePullBackOff", source: "kubernetes pkg/kubelet/images/image_manager.go",
		text: `Back-off pulling image "registry.example.com/web:1": ErrImagePull: reading manifest 1 in registry.example.com/web: manifest unknown`,
		want: facts{fault: "image-missing"},
	},
	{
		reason: "FailedToRetrieveImagePullSecret", source: "kubernetes pkg/kubelet/kubelet.go",
		text: "Unable to retrieve some image pull secrets (login, mirror-login); attempting to pull the image may not succeed.",
		want: facts{fault: "pull-secret-missing", kind: "Secret", name: "login"},
	},
	{
		reason: "InspectFailed", source: "kubernetes pkg/util/parsers/parsers.go",
		text: `Failed to apply default image tag "web::1": couldn't parse image name "web::1": invalid reference format`,
		want: facts{fault: "image-name"},
	},
	{
		reason: "InspectFailed", source: "cri-o internal/storage/image.go",
		text: `Failed to inspect image "web:1": short name mode is enforcing, but image name web:1 returns ambiguous list`,
		want: facts{fault: "short-name"},
	},
	{
		reason: "ErrImageNeverPull", source: "kubernetes pkg/kubelet/images/image_manager.go",
		text: `Container image "web:1" is not present with pull policy of Never`,
		want: facts{fault: "never-pull"},
	},
	{
		reason: "RegistryUnavailable", source: "kubernetes pkg/kubelet/images/image_manager.go",
		text: "image pull failed for registry.example.com/web:1 because the registry is unavailable",
		want: facts{fault: "registry-unreachable"},
	},
	{
		reason: "SignatureValidationFailed", source: "kubernetes pkg/kubelet/images/image_manager.go",
		text: "image pull failed for registry.example.com/web:1 because the signature validation failed",
		want: facts{fault: "image-signature"},
	},

	// Containers.
	{
		reason: "CreateContainerConfigError", source: "kubernetes pkg/kubelet/kuberuntime/security_context_others.go",
		text: `container has runAsNonRoot and image will run as root (pod: "web-0_shop(0a1b)", container: web)`,
		want: facts{fault: "runs-as-root"},
	},
	{
		reason: "CreateContainerConfigError", source: "kubernetes pkg/kubelet/kubelet_pods.go",
		text: `failed to prepare subPath for volumeMount "data" of container "web"`,
		want: facts{fault: "sub-path", name: "data"},
	},
	{
		reason: "CreateContainerConfigError", source: "kubernetes pkg/kubelet/kubelet_pods.go",
		text: `failed to create subPath directory for volumeMount "data" of container "web"`,
		want: facts{fault: "sub-path", name: "data"},
	},
	{
		reason: "CreateContainerConfigError", source: "kubernetes pkg/kubelet/kubelet_pods.go",
		text: "services have not yet been read at least once, cannot construct envvars",
		want: facts{fault: "services-unread"},
	},
	{
		reason: "CreateContainerError", source: "cri-o internal/config/cgmgr/cgmgr_linux.go",
		text: "set memory limit 1 too low; should be at least 524288 bytes",
		want: facts{fault: "memory-limit"},
	},
	{
		reason: "CreateContainerError", source: "containerd internal/cri/opts/spec_opts.go",
		text: "failed to generate spec: no command specified",
		want: facts{fault: "no-command"},
	},
	{
		reason: "CreateContainerError", source: "containerd internal/cri/server/container_create.go",
		text: `failed to reserve container name "web_web-0_shop_0": name "web_web-0_shop_0" is reserved for "0a1b"`,
		want: facts{fault: "name-reserved"},
	},

	// Nodes.
	{
		topic: NodeHealth, source: "cri-o/ocicni pkg/ocicni/ocicni.go",
		text: "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: " +
			"no CNI configuration file in /etc/cni/net.d/. Has your network provider started?",
		want: facts{fault: NoNetwork},
	},
	{
		topic: NodeHealth, source: "kubernetes pkg/controller/nodelifecycle/node_lifecycle_controller.go",
		text: "Kubelet stopped posting node status.",
		want: facts{fault: "kubelet-silent"},
	},
	{
		topic: NodeHealth, source: "kubernetes pkg/kubelet/runtime.go",
		text: "container runtime is down",
		want: facts{fault: "runtime-down"},
	},
	{
		topic: NodeHealth, source: "kubernetes pkg/kubelet/runtime.go",
		text: "PLEG is not healthy: pleg was last seen active 4m0s ago; threshold is 3m0s",
		want: facts{fault: "runtime-down"},
	},
	{
		topic: Sandbox, source: "public report",
		text: `Error registering network: failed to acquire lease: node "n1" pod cidr not assigned`,
		want: facts{fault: "no-pod-range"},
	},
	{
		topic: Queueing, source: "public report",
		text: `localQueue doesn't exist or inactive`,
		want: facts{fault: "no-queue"},
	},
	{
		topic: Queueing, source: "public report",
		text: `couldn't assign flavors to pod set main: insufficient unused quota for cpu in flavor default, 2 more needed`,
		want: facts{fault: "queue-quota", name: "cpu", detail: "default"},
	},
	{
		topic: Queueing, source: "public report",
		text: `couldn't assign flavors to pod set main: untolerated taint {spot true NoSchedule <nil>} in flavor spot`,
		want: facts{fault: "no-flavor"},
	},
	{
		reason: "ProvisioningFailed", source: "public report",
		text: `Error creating rbd image: executable file not found in $PATH`,
		want: facts{fault: "provisioner-program"},
	},
	{
		reason: "FailedMount", source: "public report",
		text: `MountVolume.SetUp failed for volume "data" : lstat /mnt/data: stale NFS file handle`,
		want: facts{fault: "stale-mount"},
	},
	{
		reason: "FailedMount", source: "public report",
		text: `MountVolume.SetUp failed for volume "data" : mkdir /var/lib/kubelet/pods/0a1b: read-only file system`,
		want: facts{fault: "disk-read-only"},
	},
	{
		reason: "ErrImagePull", source: "public report",
		text: `[rpc error: registry.example.com/web:2: not found, rpc error: failed to fetch anonymous token: 401 Unauthorized]`,
		want: facts{fault: "image-missing-with-login"},
	},
	{
		reason: "CreateContainerError", source: "public report",
		text: `invalid mount config for type "bind": invalid specification: destination can't be '/'`,
		want: facts{fault: "mount-path"},
	},
	{
		topic: Launch, source: "karpenter pkg/controllers/provisioning/scheduling/scheduler.go",
		text: `Failed to schedule pod, all available instance types exceed limits for nodepool (NodePool=general)`,
		want: facts{fault: "group-at-maximum"},
	},
	{
		topic: Launch, source: "karpenter pkg/scheduling/taints.go",
		text: `Failed to schedule pod, did not tolerate taint (taint=gpu:NoSchedule)`,
		want: facts{fault: "no-group-suits"},
	},
	{
		topic: Launch, source: "karpenter pkg/controllers/nodeclaim/lifecycle/events.go",
		text: `NodeClassNotReady NodeClaim general-x1 event: no subnets`,
		want: facts{fault: "node-class"},
	},
	{
		reason: "NotTriggerScaleUp", source: "cluster-autoscaler, its reasons for skipping a group",
		text: `pod didn't trigger scale-up: 1 max node group size reached`,
		want: facts{fault: "group-at-maximum"},
	},
	{
		reason: "NotTriggerScaleUp", source: "cluster-autoscaler, its reasons for skipping a group",
		text: `pod didn't trigger scale-up: 1 in backoff after failed scale-up`,
		want: facts{fault: "group-in-backoff"},
	},
	{
		topic: Launch, source: "cluster-autoscaler core/static_autoscaler.go",
		text: `MaxNodesTotalReached Max total nodes in cluster reached: 12`,
		want: facts{fault: "cluster-at-maximum"},
	},
	{
		topic: Launch, source: "cluster-autoscaler clusterstate/clusterstate.go",
		text: `ScaleUpTimedOut Nodes added to group general failed to register within 15m0s`,
		want: facts{fault: "not-registered"},
	},
	{
		topic: Launch, source: "public report of an EC2 error code",
		text: `VcpuLimitExceeded: You have requested more vCPU capacity than your current limit allows`,
		want: facts{fault: "machine-quota"},
	},
	{
		topic: Launch, source: "public report of an EC2 error code",
		text: `InsufficientFreeAddressesInSubnet: There are not enough free addresses in the subnet`,
		want: facts{fault: "no-subnet-address"},
	},
	{
		topic: Launch, source: "public report of an EC2 error code",
		text: `InsufficientInstanceCapacity: There is no capacity in the zone that you requested`,
		want: facts{fault: "no-machine"},
	},
	{
		topic: Launch, source: "public report of an EC2 error code",
		text: `UnauthorizedOperation: You are not authorized to perform this operation`,
		want: facts{fault: "launch-permission"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "public report on whereabouts",
		text: noNetwork + `plugin type="multus" failed (add): Could not allocate IP in range: ip: 192.0.2.1 / - 192.0.2.6`,
		want: facts{fault: "no-address"},
	},
	{
		reason: "FailedMount", source: "public report",
		text: mountOutput + "mount: /mnt/data: /dev/sdb already mounted or mount point busy.",
		want: facts{fault: "device-busy"},
	},
	{
		reason: "FailedMount", source: "public report",
		text: notSetUp + "rpc error: code = Internal desc = the array is asleep",
		want: facts{fault: "driver-mount"},
	},
	{
		reason: "FailedAttachVolume", source: "public report",
		text: notAttached + "rpc error: code = Internal desc = the array is asleep",
		want: facts{fault: "driver-attach"},
	},
	{
		reason: "ProvisioningFailed", source: "public report",
		text: "unexpected error getting claim reference: selfLink was empty",
		want: facts{fault: "provisioner-outdated"},
	},
	{
		reason: "FailedCreate", source: "public report",
		text: forbidden + "pod.Spec.SecurityContext.FSGroup is forbidden",
		want: facts{fault: "security-context-deny", name: "FSGroup"},
	},
	{
		reason: "ProvisioningFailed", source: "kubernetes-csi/external-provisioner pkg/controller/controller.go",
		text: notMade + "claim Selector is not supported",
		want: facts{fault: "claim-selector"},
	},
	{
		reason: "FailedMount", source: "public report",
		text: notSetUp + "rpc error: code = Internal desc = failed to authenticate to the array",
		want: facts{fault: "driver-credentials"},
	},
	{
		reason: "FailedMount", source: "public report",
		text: notSetUp + "rpc error: code = Internal desc = invalid cache size",
		want: facts{fault: "volume-settings"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "public report",
		text: noNetwork + `plugin type="weave-net" failed (add): unable to allocate IP address: dial tcp 127.0.0.1:6784: connection refused`,
		want: facts{fault: "cni-agent", name: "weave"},
	},
	{
		reason: "FailedCreatePodContainer", source: "public report",
		text: "mkdir /sys/fs/cgroup/memory/kubepods/pod1: no space left on device",
		want: facts{fault: "cgroups-used-up"},
	},
	{
		reason: "FailedCreatePodSandBox", source: "public report",
		text: noSandbox + "failed to create shim task: the shim has gone",
		want: facts{fault: "runtime-error"},
	},
	{
		reason: "FailedAttachVolume", source: "public report",
		text: notAttached + `PersistentVolume "pvc-1" is marked for deletion`,
		want: facts{fault: "volume-deleting", name: "pvc-1"},
	},
	{
		reason: "FailedMount", source: "kubernetes pkg/volume/volume_linux.go",
		text: "Setting volume ownership for /mnt/data and fsGroup set.",
		want: facts{fault: "slow-ownership"},
	},
}

func TestParse(t *testing.T) {
	for _, e := range examples {
		t.Run(string(e.want.fault), func(t *testing.T) {
			assert.NotEmpty(t, e.source)
			assert.Equal(t, e.want, factsOf(e.parse()), "%s\nfrom %s", e.text, e.source)
		})
	}
}

func TestEveryParserIsFirstToMatchAnExample(t *testing.T) {
	decides := map[int]bool{}
	for _, e := range examples {
		topic := cmp.Or(e.topic, TopicOf(e.reason, e.text))
		for i, p := range parsers {
			if p.topics&topic != 0 && patterns()[i].MatchString(e.text) {
				decides[i] = true
				break
			}
		}
	}
	for i, p := range parsers {
		assert.True(t, decides[i], "no example for %s: %s", p.fault, p.pattern)
	}
}

// An error on the node says nothing of the disk or the file server, and the steps for those could lose data.
func TestLocalErrorsDoNotBlameTheStorage(t *testing.T) {
	for _, text := range []string{
		notSetUp + "mount: /mnt/data: special device /dev/sdb does not exist.",
		notSetUp + "mkdir /var/lib/kubelet/plugins/globalmount: operation not permitted",
	} {
		assert.Zero(t, Parse("FailedMount", text).Fault, text)
	}
}

// Kyverno and Gatekeeper have rows of their own, and are webhooks all the same.
func TestBlamesFindsTheWebhookOfAPolicyEngine(t *testing.T) {
	for _, e := range examples {
		if slices.Contains([]Fault{"policy-field", "policy-rule", "constraint"}, e.want.fault) {
			cause, _ := Blames(WebhookDenied, e.text)
			assert.Contains(t, []string{"validate.kyverno.svc-fail", "validation.gatekeeper.sh"}, cause.Name, e.text)
		}
	}
}

// A message may be cut short anywhere, so each of its prefixes is tried.
func TestMeaningAndStepHaveNoGaps(t *testing.T) {
	full := Names{Namespace: "shop", Node: "node-1", Image: webImage, Class: "fast", Provisioner: "disk.example.com"}
	for _, e := range examples {
		topic := e.parse().Topic
		for end := range len(e.text) {
			text := e.text[:end+1]
			cause := ParseAs(topic, text)
			if cause.Fault == "" {
				continue
			}
			for _, s := range []string{cause.Meaning(Names{}), cause.Step(Names{}), cause.Meaning(full), cause.Step(full)} {
				isGap := func(gap string) bool { return strings.Contains(s, gap) }
				if s == "" || s != strings.TrimSpace(s) || slices.ContainsFunc([]string{"${", "“”", "  ", "()", " ,"}, isGap) {
					t.Errorf("%q gives %q", text, s)
				}
			}
		}
	}
}
