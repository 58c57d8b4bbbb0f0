package message

// rejections are a kubelet's reasons for refusing a pod that has been given its node.
var rejections = []parser{
	{
		topics: Rejection, fault: "out-of-resource", pattern: `didn't have enough resource: (?P<name>[\w./-]*\w)`,
		meaning: "the node had too little ${name} left",
		step:    "remove any nodeName from the pod, so that the scheduler chooses a node with room, or free ${name} on ${node}",
	}, {
		topics: Rejection, fault: "exclusive-cpus", pattern: `not enough (?:cpus available to satisfy|free physical CPUs)`,
		meaning: "the node had too few cpus left to give it cpus of its own", step: "request fewer cpus, or move other Guaranteed pods off ${node}",
	}, {
		topics: Rejection, fault: "whole-cores", pattern: `SMT Alignment`,
		meaning: "the kubelet hands out only whole cores (full-pcpus-only)", step: "request a multiple of the cpus per core that the message names",
	}, {
		topics: Rejection, fault: "devices-unhealthy", traits: OfNode, pattern: `Allocate failed due to`,
		meaning: "a device plugin could not give it its devices", step: "read the log of the device plugin on ${node}, and restart that plugin",
	}, {
		topics: Rejection, fault: "predicate", pattern: `Predicate (?P<name>\w+) failed`,
		meaning: "the node did not pass its ${name} check",
		step:    "check that the labels, taints and ports of ${node} suit the pod, also just after a restart of the node",
	}, {
		topics: Rejection, fault: "numa", pattern: `Topology locality`,
		meaning: "its cpus, memory and devices do not fit in one NUMA node",
		step:    "ask for no more than one NUMA node has, or relax the topologyManagerPolicy of ${node}",
	}, {
		topics: Rejection, fault: "host-sysctl", pattern: `forbidden sysctl: ` + quoted + ` not allowed with host`,
		meaning: "a pod with hostNetwork or hostIPC may not set the sysctl ${name}", step: "drop ${name} from the pod, or turn off hostNetwork or hostIPC",
	}, {
		topics: Rejection, fault: "sysctl", pattern: `forbidden sysctl: ` + quoted,
		meaning: "the kubelet does not allow the sysctl ${name}", step: "drop ${name} from the pod, or add it to the allowedUnsafeSysctls of ${node}",
	}, {
		topics: Rejection, fault: "node-pressure", traits: OfNode, pattern: `The node (?:had condition|was low on resource): \[(?P<name>\w+)`,
		meaning: "the node had ${name}", step: "free disk, memory or process IDs on ${node} until ${name} ends",
	}, {
		topics: Rejection | Mounting, fault: "attach-limit", traits: OfNode, pattern: `reached its volume attachment limit`,
		meaning: "the node could attach no more volumes", step: "move pods with volumes off ${node}, or add a node",
	},
}

const readPluginLog = "read the log of the network plugin's pod on ${node}"

// sandboxes are the reasons why a pod gets no sandbox or no network.
var sandboxes = []parser{
	{
		topics: Sandbox | NodeHealth, fault: "cni-binary", traits: OfNode,
		pattern: `failed to find plugin ` + quoted + ` in path \[(?P<detail>[^\]]*)\]`,
		meaning: "the CNI plugin ${name} is not in ${detail}",
		step:    "install the CNI plugin ${name} in ${detail} on ${node} or, if that plugin is no longer used, remove its file from /etc/cni/net.d",
	}, {
		topics: Sandbox | NodeHealth, fault: NoNetwork, traits: OfNode | OfNetworkPlugin,
		pattern: `(?i)cni (?:plugin not initialized|config uninitialized)|no (?:CNI configuration file|networks? (?:config )?found) in|` +
			`NetworkPluginNotReady|network plugin is not ready`,
		meaning: "no CNI network plugin has set up the node",
		step:    "install a CNI network plugin or, if there is one, " + readPluginLog,
	}, {
		// An agent that is down hands out no address either.
		topics: Sandbox, fault: "cni-agent", traits: OfNode | OfNetworkPlugin,
		pattern: `(?P<name>flannel)/subnet\.env|/var/lib/(?P<name>calico)/nodename|connect to (?P<name>Cilium) (?:agent|daemon)|` +
			`127\.0\.0\.1:6784.*(?P<name>weave)|(?P<name>weave).*127\.0\.0\.1:6784`,
		meaning: "the network plugin ${name} is configured on the node, and its agent has not started there",
		step:    "read the log of the ${name} pod on ${node}; if ${name} has been uninstalled, remove its file from /etc/cni/net.d",
	}, {
		topics: Sandbox, fault: "no-address", traits: OfNode,
		pattern: `(?i)no IP addresses available|failed to assign an IP address|unable to allocate IP|no available (?:IP )?addresses|` +
			`range is full|(?:failed to|could not|cannot) allocate (?:an? )?(?:IP|address|pool)|no (?:free|more) (?:IP|address)`,
		meaning: "the network plugin has no IP address to give it",
		step: "check that the subnet or pod range of ${node} has free addresses, and that its maxPods is within what it can have; " +
			"the network plugin's log says which has run out",
	}, {
		topics: Sandbox, fault: "no-pod-range", pattern: `pod cidr not assigned`,
		meaning: "the node has no pod range, which the network plugin needs",
		step:    "have kube-controller-manager allocate node CIDRs from the plugin's network, as kubeadm's --pod-network-cidr does",
	}, {
		topics: Sandbox, fault: "stale-bridge", traits: OfNode, pattern: quoted + ` already has an IP address different from`,
		meaning: "the bridge ${name} still has the address of an earlier pod network",
		step:    "delete the link ${name} on ${node}, or restart that node, so that the network plugin makes it again",
	}, {
		topics: Sandbox, fault: "network-attachment", kind: "NetworkAttachmentDefinition",
		pattern: `cannot find a network-attachment-definition \((?P<name>[^)]+)\) in namespace \((?P<detail>[^)]+)\)`,
		meaning: "it needs ${kind} ${name}, which does not exist",
		step:    "create ${kind} ${name} in namespace ${detail}, or correct the pod's networks annotation",
	}, {
		topics: Sandbox, fault: "cni-token", traits: OfNode | OfNetworkPlugin, pattern: `(?:ClusterInformation|[Mm]ultus|getting pod).*[Uu]nauthorized`,
		meaning: "the API server does not accept the network plugin's token",
		step:    "restart the network plugin's pod on ${node}, so that it writes a new token, and check the node's clock",
	}, {
		topics: Sandbox, fault: "runtime-handler", traits: OfNode,
		pattern: `no runtime for ` + quoted + ` is configured|failed to find runtime handler (?P<name>\S+)|RuntimeHandler "(?P<name>[^"]+)" not supported`,
		meaning: "the container runtime has no handler ${name}",
		step:    "configure the handler ${name} in the runtime of ${node}, or give the RuntimeClass a nodeSelector for the nodes that have it",
	}, {
		topics: Sandbox, fault: "sandbox-image", traits: OfNode,
		pattern: `(?:failed to get sandbox image|failed pulling image) ` + quoted + `|initializing source docker://(?P<name>\S*pause\S*\w)`,
		meaning: "the node cannot pull the sandbox image ${name}",
		step:    "let ${node} reach that registry, or point the sandbox image of its container runtime at a mirror",
	}, {
		topics: Sandbox | Configuration, fault: "memory-limit",
		pattern: `memory limit too low|unable to set memory limit|set memory limit \d+ too low|Minimum memory limit|process for init caused \S*signal: killed`,
		meaning: "its memory limit is too low for any container", step: "raise the memory limit, and check its unit: Mi is mebibytes, and m thousandths",
	}, {
		topics: Sandbox | Configuration, fault: "keyring-full", traits: OfNode, pattern: `session key: disk quota exceeded`,
		meaning: "the node's kernel has no keys left for containers", step: "raise the sysctls kernel.keys.maxkeys and kernel.keys.maxbytes on ${node}",
	}, {
		topics: Sandbox | Configuration, fault: "cgroups-used-up", traits: OfNode,
		pattern: `mkdir /sys/fs/cgroup/\S+ (?:no space left|cannot allocate memory)`,
		meaning: "the node's kernel can make no more cgroups, as when an old kernel leaks them", step: "drain and restart ${node}, and upgrade its kernel",
	}, {
		topics: Sandbox | Image | Configuration | Mounting, fault: "disk-full", traits: OfNode,
		pattern: `(?i)no space left on device|not enough space on the disk|disk quota exceeded`,
		meaning: "the node's disk is full", step: "free disk space on ${node}, for example by removing unused images, or give it a larger disk",
	}, {
		topics: Sandbox, fault: "cni-api", traits: OfNode | OfNetworkPlugin, pattern: `(?:ClusterInformation|:443/api).*(?:timeout|refused|no route|x509)`,
		meaning: "the network plugin cannot reach the API server, or does not trust it",
		step:    "check kube-proxy and any firewall or proxy on ${node}, and that no file in /etc/cni/net.d is left from an earlier cluster",
	}, {
		topics: Sandbox, fault: "cni", traits: OfNode | OfNetworkPlugin | Broad,
		pattern: `(?i)failed to set ?up (?:sandbox container|network for|pod .{0,200}network)|pod network sandbox|plugin type=|NetworkPlugin`,
		meaning: "the CNI network plugin fails to give it a network", step: readPluginLog,
	},
}

// images are the reasons why a pull fails. A registry's own words come last in a message, and "not found" ends several.
var images = []parser{
	{
		topics: Image | Sandbox | Configuration, fault: WrongPlatform,
		pattern: `no match for platform|no matching manifest for|no image found in (?:manifest list|image index)|` +
			`cannot be used on this platform|operating system of the container does not match`,
		meaning: "${image} has no build for the node's operating system or architecture",
		step:    "select the nodes that the image is built for, by kubernetes.io/os and kubernetes.io/arch, or build it for ${node} too",
	}, {
		topics: Image, fault: "pull-secret-missing", kind: "Secret", pattern: `Unable to retrieve some image pull secrets \((?P<name>[^),]+)`,
		meaning: "its pull secret ${name} does not exist", step: "create Secret ${name} in ${namespace}, or correct that name in imagePullSecrets",
	}, {
		topics: Image, fault: "image-name", pattern: `invalid reference format|couldn't parse image|InvalidImageName`,
		meaning: "the name of ${image} is not valid", step: "correct that name; look for capitals, spaces and variables that were not filled in",
	}, {
		topics: Image, fault: "never-pull", pattern: `pull policy of Never|ErrImageNeverPull`,
		meaning: "${image} is not on the node, and its imagePullPolicy is Never",
		step:    "load ${image} into the container runtime of ${node}, or push it to a registry and set imagePullPolicy to IfNotPresent",
	}, {
		topics: Image, fault: "pull-qps", traits: OfNode, pattern: `pull QPS exceeded`,
		meaning: "the kubelet limits how many pulls start at once",
		step:    "wait for the next try or, if this lasts, raise registryPullQPS and registryBurst of the kubelet on ${node}",
	}, {
		topics: Image, fault: "rate-limit", pattern: `(?i)too ?many ?requests|rate limit`,
		meaning: "the pull of ${image} runs into a rate limit", step: "pull with a login, by an imagePullSecret, or through a mirror",
	}, {
		topics: Image, fault: "registry-dns", traits: OfNode,
		pattern: `lookup (?P<name>[\w.-]*\w).*(?:no such host|server misbehaving|i/o timeout|name resolution|refused|[Tt]ry again)`,
		meaning: "the node cannot resolve the registry's name ${name}",
		step:    "check the spelling of ${name} and the DNS of ${node} itself, which pulls without the cluster's DNS",
	}, {
		topics: Image, fault: "registry-http", pattern: `server gave HTTP response to HTTPS client`,
		meaning: "the registry speaks plain HTTP", step: "give the registry TLS, or list it as insecure in the container runtime of each node",
	}, {
		topics: Image, fault: "registry-certificate", pattern: `x509: `,
		meaning: "the node does not trust the registry's certificate",
		step:    "add the registry's CA to the container runtime of ${node}, or renew the certificate if its name or date is wrong",
	}, {
		topics: Image, fault: "registry-unreachable", traits: OfNode,
		pattern: `i/o timeout|connection (?:refused|reset|timed out)|no route to host|unreachable|handshake timeout|Client\.Timeout|` +
			`while waiting for connection|registry is unavailable|\b50[234] |: EOF`,
		meaning: "the node cannot reach the registry of ${image}",
		step:    "check the route, firewall and proxy from ${node} to the registry, or pull from a mirror that it reaches",
	}, {
		// The kubelet tries each login, and then none. A registry that has said "not found" has accepted one.
		topics: Image, fault: "image-missing-with-login", pattern: `: not found, (?:rpc error|failed to pull)`,
		meaning: "the registry has no ${image}", step: "correct the image's name or tag, or push that tag",
	}, {
		topics: Image, fault: "pull-denied", pattern: `pull access denied|access to the resource is denied`,
		meaning: "the registry says that ${image} does not exist, or needs a login",
		step:    "check the repository's name and, if it is private, give the pod an imagePullSecret for it in ${namespace}",
	}, {
		topics: Image, fault: "pull-unauthorized",
		pattern: `(?i)unauthorized|forbidden|denied|authentication required|failed to authorize|no basic auth|invalid username`,
		meaning: "the registry refuses to hand out ${image} without a valid login",
		step:    "give the pod an imagePullSecret with a valid login in ${namespace}, or give the nodes' identity the right to pull",
	}, {
		topics: Image, fault: "image-format", pattern: `(?i)schema ?1|manifest\.v1\+prettyjws|Image Format v1`,
		meaning: "${image} is in a format that the container runtime no longer reads", step: "use a newer tag, or build and push the image again",
	}, {
		topics: Image, fault: "short-name", pattern: `short.name`,
		meaning: "the container runtime does not know which registry ${image} is in", step: "put the registry in front of the image's name",
	}, {
		topics: Image, fault: "image-signature", pattern: `signature validation failed|Source image rejected`,
		meaning: "the node's signature policy rejects ${image}", step: "sign the image, or allow its registry in the node's policy",
	}, {
		topics: Image, fault: "image-missing", pattern: `(?i)not ?found|manifest unknown|does not exist`,
		meaning: "the registry has no ${image}", step: "correct the image's name or tag, or push that tag",
	}, {
		topics: Image, fault: "pull-timeout", traits: OfNode, pattern: `context (?:deadline exceeded|canceled)`,
		meaning: "the pull of ${image} takes too long",
		step:    "pull the image on ${node} ahead of time or from a nearer mirror, or raise the pull timeout of its container runtime",
	},
}

// containers are the reasons why a container cannot be made from an image that is there.
var containers = []parser{
	{
		topics: Configuration, fault: "runs-as-root", pattern: `runAsNonRoot and image|runAsUser breaks non-root`,
		meaning: "it has runAsNonRoot, and its user is root or is not a number", step: "set runAsUser to the non-zero user ID that the image can run as",
	}, {
		topics: Configuration, fault: "sub-path", pattern: `subPath(?: directory)? for volumeMount ` + quoted,
		meaning: "the subPath of its mount ${name} cannot be prepared", step: "check that the subPath exists in volume ${name}, or can be created there",
	}, {
		topics: Configuration, fault: "mount-path", pattern: `invalid (?:mount config|volume specification)|error mounting .{0,400} to rootfs`,
		meaning: "the container runtime cannot mount a volume at its mountPath",
		step:    "correct that mountPath: it cannot be /, a file needs a subPath, and a folder cannot be mounted over a file",
	}, {
		topics: Configuration, fault: "no-command", pattern: `(?i)no command specified|executable file not found`,
		meaning: "the container has no command that can be run", step: "set the container's command to a program that is in ${image}",
	}, {
		topics: Configuration, fault: "services-unread", traits: OfNode, pattern: `services have not yet been read`,
		meaning: "the kubelet cannot list Services, as when it is newer than the API server or does not reach it",
		step: "if the kubelet of ${node} is newer than the API server, upgrade the API server first or go back to the older kubelet; " +
			"otherwise check the connection between them",
	}, {
		topics: Configuration, fault: "name-reserved", traits: OfNode | Vague,
		pattern: `failed to reserve container name|name is reserved|is already in use by container|context deadline exceeded`,
		meaning: "the container runtime takes too long to create the container",
		step:    "check the load and the disk of ${node}, and read the log of its container runtime",
	},
}

// nodes are the reasons why a node is not ready.
var nodes = []parser{
	{
		topics: NodeHealth, fault: KubeletSilent, pattern: `Kubelet (?:stopped posting|never posted) node status`,
		meaning: "the kubelet does not report", step: "check that ${node} is on, that its kubelet runs, and that it reaches the API server",
	}, {
		topics: NodeHealth, fault: "runtime-down", pattern: `container runtime is down|PLEG is not healthy|runtime status check`,
		meaning: "the container runtime does not answer the kubelet", step: "read the log of the container runtime on ${node}; if this lasts, restart it",
	},
}
