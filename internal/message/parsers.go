package message

import "slices"

// parsers has a row for each known cause. Of the rows of a message's topic, the first that matches decides.
// parsers_test.go has an example of each, with the source that prints it.
var parsers = slices.Concat(refusals, missingObjects, queues, provisioning, rejections, mounts, sandboxes, images, containers, nodes, launches, symptoms)

// quoted captures a name that is in quotes, or has lost them.
const quoted = `["'“]?(?P<name>[\w.:/-]+)["'”]?`

var missingObjects = []parser{
	{
		topics: Mounting | Configuration, fault: NotFound, pattern: `(?i)(?P<kind>secret|configmap|serviceaccount)s? ` + quoted + ` not found`,
		meaning: "it needs ${kind} ${name}, which does not exist",
		step:    "create ${kind} ${name} in ${namespace}, or correct that name in the pod",
	}, {
		topics: Mounting | Configuration, fault: "key-missing",
		pattern: `ouldn't find key (?P<detail>\S+) in (?P<kind>Secret|ConfigMap) [\w-]+/(?P<name>[\w.-]*\w)`,
		meaning: "${kind} ${name} has no key ${detail}", step: "add the key ${detail} to ${kind} ${name}, or correct that key in the pod",
	}, {
		topics: Mounting, fault: "volume-key-missing",
		pattern: `(?:(?P<kind>configmap) references non-existent config|references non-existent (?P<kind>secret)) key: (?P<detail>\S*\w)`,
		meaning: "a ${kind} that it mounts has no key ${detail}",
		step:    "add the key ${detail} to that ${kind}, or take it out of the volume's items",
	}, {
		topics: Refusal | Scheduling | Provisioning, fault: NotFound,
		pattern: `(?P<kind>serviceaccount|RuntimeClass|persistentvolumeclaim|persistentvolume|storageclass)(?:s|\.storage\.k8s\.io)? ` +
			quoted + ` not found`,
		meaning: "${kind} ${name} does not exist", step: "create ${kind} ${name}, or correct that name",
	}, {
		topics: Refusal, fault: NotFound, kind: "PriorityClass", pattern: `no PriorityClass with name (?P<name>\S+) was found`,
		meaning: "${kind} ${name} does not exist", step: "create ${kind} ${name}, or correct that name",
	},
}

// symptoms say where a pod or a claim is stuck, but not why.
var symptoms = []parser{
	{
		topics: Mounting, fault: "mount-timeout", traits: Vague, pattern: `unmounted volumes=\[(?P<detail>[^\]]+)\]`,
		meaning: "the kubelet has waited in vain for its volume ${detail}",
		step:    "check that the Secret, ConfigMap or claim behind volume ${detail} exists, then read the log of its CSI driver on ${node}",
	}, {
		topics: Sandbox, fault: "runtime-timeout", traits: OfNode | OfNetworkPlugin | Vague,
		pattern: `context deadline exceeded|DeadlineExceeded|name is reserved|failed to reserve sandbox name|already in use by container|operation timeout`,
		meaning: "the container runtime takes too long to create its sandbox",
		step:    "check the load and the disk of ${node}, and read the logs of its container runtime and network plugin",
	}, {
		topics: Sandbox, fault: "runtime-error", traits: OfNode | Broad,
		pattern: `Error response from daemon|(?i:OCI runtime)|failed to create (?:containerd task|shim)`,
		meaning: "the container runtime fails to start its sandbox",
		step:    "search the log of the container runtime and dmesg on ${node} for that error; if other pods fail there too, repair or replace the node",
	}, {
		topics: Image, fault: "pull-back-off", traits: Vague,
		pattern: `Back-off pulling image|^Error: (ImagePullBackOff|ErrImagePull)|^(ImagePullBackOff|ErrImagePull)\.?$`,
		meaning: "the pull of ${image} fails",
		step:    "check the name and tag of ${image}, the pod's imagePullSecrets, and that ${node} reaches the registry",
	}, {
		topics: Provisioning, fault: AwaitsProvisioner, traits: Vague,
		pattern: `(?i)volume to be created,? either by (?:the )?external provisioner ` + quoted,
		meaning: "it waits for the provisioner ${name}, which has not answered",
		step:    "check that the provisioner ${name} is installed and running, and read its log",
	}, {
		topics: Provisioning, fault: AwaitsPod, traits: Vague, pattern: `waiting for first consumer|waiting for pods? \S+ to be scheduled`,
		meaning: "its class is WaitForFirstConsumer, so it stays Pending until a pod that mounts it has a node",
		step:    "create the pod that mounts it or, if there is one, find in that pod's Events why it has no node",
	},
}
