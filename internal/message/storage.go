package message

// endsNoName follows a word, so that it does not match in the name of a StorageClass, such as "no-quota" or "topology-aware".
const endsNoName = `(?:$|[^"-])`

// provisioning has the errors of the volume controller and of provisioners. A driver's gRPC code alone is not reliable.
var provisioning = []parser{
	{
		topics: Provisioning, fault: NoVolumeNoClass, pattern: `no persistent volumes available for this claim`,
		meaning: "it names no StorageClass, and no PersistentVolume suits it",
		step: "give the claim a storageClassName or the cluster a default StorageClass, " +
			"or create a PersistentVolume with the size and access modes that it asks for",
	}, {
		topics: Provisioning, fault: "volume-taken", pattern: `volume ` + quoted + ` already bound to a different claim`,
		meaning: "its volume ${name} belongs to another claim",
		step: "create the claim again with another volumeName or, if the earlier claim is gone and its data may be shared, " +
			"remove the claimRef of volume ${name}",
	}, {
		topics: Provisioning, fault: "volume-mismatch", pattern: `Cannot bind to requested volume ` + quoted + `: (?P<detail>[\w ]*\w)`,
		meaning: "the volume ${name} that it names does not suit it (${detail})",
		step:    "give the claim and volume ${name} the same class, access modes and volume mode, and the volume at least the claim's size",
	}, {
		topics: Provisioning, fault: "no-provisioner", pattern: `no (?:provisionable )?volume plugin matched`,
		meaning: "nothing provisions volumes for ${class}",
		step:    "create a PersistentVolume for the claim by hand, or use a StorageClass whose CSI driver is installed",
	}, {
		topics: Provisioning, fault: "volume-mode", pattern: `does not support block volume`,
		meaning: "${provisioner} does not make raw block volumes",
		step:    "create the claim again with volumeMode Filesystem, or with a StorageClass for block storage",
	}, {
		topics: Provisioning, fault: "access-mode",
		pattern: `(?i)access ?mode|capabilit(?:y|ies) (?:not supported|is invalid)|multi[ _]?(?:node|writer)|only supports? ReadWriteOnce`,
		meaning: "${provisioner} does not support the access mode or volume mode that it asks for",
		step:    "create the claim again with ReadWriteOnce, or with a StorageClass for shared file storage if pods on several nodes need it",
	}, {
		topics: Provisioning, fault: "provisioner-program", pattern: `executable file not found`,
		meaning: "its in-tree provisioner needs a program that kube-controller-manager does not have",
		step:    "install the CSI driver for that storage, and use a StorageClass of that driver",
	}, {
		topics: Provisioning, fault: "claim-selector", pattern: `[Ss]elector is not supported`,
		meaning: "it has a selector, and ${provisioner} makes no volumes for such claims",
		step:    "create the claim again without its selector, or create a PersistentVolume of its class with the labels that it selects",
	}, {
		topics: Provisioning, fault: "provisioner-outdated", pattern: `selfLink was empty`,
		meaning: "${provisioner} is too old for this cluster: it needs the field selfLink, which has been empty since Kubernetes 1.20",
		step:    "upgrade ${provisioner}, or replace it with its successor",
	}, {
		topics: Provisioning, fault: "provisioner-secret", pattern: `error getting secret (?P<name>\S+) in namespace (?P<detail>[\w-]+)`,
		meaning: "${provisioner} cannot read Secret ${detail}/${name}",
		step:    "create Secret ${name} in namespace ${detail}, or correct that name in the parameters of ${class}",
	}, {
		topics: Provisioning, fault: "data-source-size",
		pattern: `DataSource Type (?P<kind>\w+) by Name (?P<name>[\w.-]*\w): .*(?:is less than the size|greater than or equal in size)`,
		meaning: "it is smaller than its data source, ${kind} ${name}", step: "create the claim again with at least the size of ${kind} ${name}",
	}, {
		topics: Provisioning, fault: "data-source", pattern: `DataSource Type (?P<kind>\w+) by Name (?P<name>[\w.-]*\w)`,
		meaning: "its data source, ${kind} ${name}, is missing or not ready", step: "get ${kind} ${name} ready, or correct the claim's dataSource",
	}, {
		topics: Provisioning, fault: "storage-quota",
		pattern: `(?i)quota` + endsNoName + `|(?:Volume|IOPS)LimitExceeded|ResourceExhausted|POOL_EXHAUSTED|Insufficient\w*Capacity|` +
			`not enough (?:free )?space|no space left|insufficient (?:free )?(?:space|storage|capacity)|free GID`,
		meaning: "the storage behind ${provisioner} has no quota or capacity left",
		step:    "raise the quota or add capacity at the storage provider, delete unused volumes there, or ask for a smaller volume",
	}, {
		topics: Provisioning, fault: "storage-permission",
		pattern: `(?i)unauthori[sz]ed|not authori[sz]ed|(?:access|permission) ?denied|Unauthenticated|AuthorizationFailed|credential|` +
			`forbidden|WebIdentity|' permission|\b40[13]\b`,
		meaning: "${provisioner} lacks the credentials or the permission to create a volume",
		step:    "give the identity that ${provisioner} runs as, such as its cloud role, the permission to create volumes",
	}, {
		topics: Provisioning, fault: "storage-topology",
		pattern: `(?i)accessibility requirements|topolog(?:y|ies)` + endsNoName + `|pick zones|no node was specified`,
		meaning: "${provisioner} finds no zone or node to put it in",
		step: "check that the driver's node plugin runs on every node, and that ${class} is WaitForFirstConsumer " +
			"and allows the zones of the nodes",
	}, {
		topics: Provisioning, fault: "storage-size", pattern: `(?i)OutOfRange|(?:size|capacity).{0,60}(?:too (?:small|large)|less than|minimum|maximum)`,
		meaning: "${provisioner} does not make volumes of that size", step: "create the claim again with a size that ${class} allows",
	}, {
		topics: Provisioning, fault: "storage-parameter",
		pattern: `(?i)InvalidArgument|parameter|invalid option|not supported|not ?found|pool name|does not exist|clusterID`,
		meaning: "${provisioner} does not accept a parameter of ${class}, or of the claim",
		step:    "create ${class} again with the parameter that the message names corrected, since parameters cannot be edited",
	}, {
		topics: Provisioning, fault: "storage-unreachable", traits: Vague,
		pattern: `(?i)DeadlineExceeded|deadline exceeded|time(?:d )?out|operation with the given Volume ID|connection refused|connecting failed|no route`,
		meaning: "${provisioner} gets no answer from the storage behind it",
		step:    "check that the pods of ${provisioner} reach the storage and have credentials for it, and read their log",
	},
}

// mountSays begins a line of mount or of its helper, and is not the end of a path.
const mountSays = `(?:mount\.\w+|\smount): `

// mounts are the reasons why a node cannot attach or mount a volume.
var mounts = []parser{
	{
		topics: Mounting, fault: "attached-elsewhere", pattern: `Multi-Attach error|Waiting for detach|VolumeInUse|already attached to`,
		meaning: "its ReadWriteOnce volume is still attached to another node",
		step: "stop the pod that uses the volume on the other node, and give a Deployment the Recreate strategy; " +
			"if that node is off for good, delete it so that the volume is detached",
	}, {
		topics: Mounting, fault: "driver-not-on-node", traits: OfNode,
		pattern: `driver name (?P<name>\S+) not found in the list of registered|does not contain driver (?P<name>[\w.-]*\w)`,
		meaning: "the CSI driver ${name} is not registered on the node",
		step:    "get the node plugin of ${name} running on ${node}: install the driver, or check its DaemonSet's tolerations and kubelet directory",
	}, {
		topics: Mounting, fault: "host-path", traits: OfNode,
		pattern: `hostPath type check failed[:,] (?P<name>\S+) is not|path "(?P<name>[^"]+)" does not exist`,
		meaning: "the node has no ${name} of the type that the volume needs",
		step:    "create ${name} on ${node}, or correct the volume's path or type, or keep the pod to nodes that have it",
	}, {
		topics: Mounting, fault: "mount-helper", traits: OfNode, pattern: `need a /sbin/mount|unknown filesystem type`,
		meaning: "the node cannot mount that kind of file system",
		step:    "install its client on ${node}, such as nfs-common or cifs-utils; if it is there, check the volume's fsType and mount options",
	}, {
		topics: Mounting, fault: "stale-mount", traits: OfNode, pattern: `(?i)stale (?:NFS )?file handle|transport endpoint is not connected`,
		meaning: "an earlier mount of its volume on the node has gone stale",
		step:    "check that the server still exports that path, then unmount the stale path on ${node} and have the pod made again",
	}, {
		topics: Mounting | Sandbox, fault: "disk-read-only", traits: OfNode, pattern: `/var/lib/(?:kubelet|containerd|docker)\S*: read-only file system`,
		meaning: "the node's own disk has become read-only", step: "cordon ${node}, read dmesg there for disk errors, and restart or replace it",
	}, {
		topics: Mounting, fault: "device-busy", traits: OfNode, pattern: `already mounted or .{1,300} busy|apparently in use by the system`,
		meaning: "something else on the node holds the device of its volume, such as multipathd or an earlier mount",
		step:    "see with lsblk on ${node} what holds the device, then blacklist it in multipath.conf or remove the earlier mount",
	}, {
		topics: Mounting, fault: "bad-file-system", pattern: `wrong fs type, bad option|'fsck' found errors`,
		meaning: "its volume has another file system, a damaged one, or a mount option that does not suit it",
		step:    "check the volume's fsType and mount options, and read dmesg on ${node}; take a snapshot before any repair",
	}, {
		topics: Mounting, fault: "mount-denied",
		pattern: `(?i)access denied by server|mount error\(13\)|` + mountSays + `.*(?:permission denied|not permitted)`,
		meaning: "the file server refuses the mount", step: "allow the address of ${node} in the server's exports, or correct the volume's credentials",
	}, {
		topics: Mounting, fault: "export-missing", pattern: `reason given by server: No such file|mount error\(2\)`,
		meaning: "the file server does not export that path", step: "create and export the path on the server, or correct it in the volume",
	}, {
		topics: Mounting, fault: "server-unreachable",
		pattern: `(?i)` + mountSays + `.*(?:timed out|connection refused|no route|unreachable)|failed to resolve|could not resolve|mount error\(11[0-5]\)`,
		meaning: "the node cannot reach the file server",
		step:    "check that ${node} itself can resolve the server's name and reach its port through firewalls and security groups",
	}, {
		topics: Mounting, fault: "volume-gone",
		pattern: `InvalidVolume\.NotFound|NotFound desc = Volume "[^"]+" not found|/disks/\S+ .{0,120}was not found|Disk \S+ is not found`,
		meaning: "the storage provider does not find the disk behind its volume",
		step: "check the disk's ID, region and account at the provider; only if the disk is gone, restore it from a snapshot " +
			"or create the claim again, which gives an empty volume",
	}, {
		topics: Mounting, fault: "volume-deleting", pattern: `PersistentVolume ` + quoted + ` is marked for deletion`,
		meaning: "its volume ${name} is being deleted, so it is attached to no node",
		step: "to keep the data, first set the persistentVolumeReclaimPolicy of ${name} to Retain and save its YAML; " +
			"then let the deletion finish, and create the volume and its claim again",
	}, {
		topics: Mounting, fault: "slow-ownership", pattern: `Setting volume ownership for`,
		meaning: "the kubelet gives every file in its volume to its fsGroup, which takes long",
		step:    "set fsGroupChangePolicy to OnRootMismatch in the pod's securityContext",
	}, {
		topics: Mounting, fault: "attach-permission", pattern: `(?i)unauthori[sz]ed|not authori[sz]ed|(?:access|permission) ?denied|AuthorizationFailed`,
		meaning: "the volume's driver lacks the permission to attach or read it",
		step:    "give the identity that the driver runs as the permission that the message names",
	}, {
		topics: Mounting, fault: "claim-unusable", pattern: `error processing PVC [\w-]+/(?P<name>[\w.-]*\w): (?P<detail>PVC [\w ]*\w)`,
		meaning: "claim ${name} cannot be mounted (${detail})", step: "get claim ${name} bound, or create it again if it is being deleted",
	}, {
		topics: Mounting, fault: "attach-timeout", traits: Vague, pattern: `waiting for external-attacher|[Aa]ttach\w* timeout for volume`,
		meaning: "the CSI driver does not attach its volume", step: "read the log of the csi-attacher in the driver's controller pod",
	}, {
		topics: Mounting | Configuration, fault: "kubelet-cache", traits: OfNode | Vague,
		pattern: `failed to sync \w+ cache|" not registered|failed to fetch token`,
		meaning: "the kubelet cannot read its Secrets, ConfigMaps or token from the API server",
		step:    "check the connection of ${node} to the API server; if this lasts, restart its kubelet",
	}, {
		topics: Mounting, fault: "driver-credentials", pattern: `(?i)failed to authenticate|authentication ?(?:failed|error)|invalid credentials|Unauthenticated`,
		meaning: "the storage does not accept the credentials of its volume",
		step:    "correct the key or password in the Secret that the volume or its StorageClass names",
	}, {
		topics: Mounting, fault: "volume-settings",
		pattern: `(?i)Invalid(?:Argument|Parameter)|rpc error.*(?:\binvalid |config error|unknown (?:option|flag))|incorrect mount option`,
		meaning: "a setting of its volume is not accepted",
		step:    "correct what the message names in the mountOptions, volumeAttributes or Secret of the volume, and in its StorageClass",
	}, {
		topics: Mounting, fault: "driver-attach", traits: Broad, pattern: `AttachVolume\..*rpc error`,
		meaning: "the CSI driver fails to attach its volume",
		step:    "search the log of the driver's controller pod for that error, and check the volume's state in the storage behind it",
	}, {
		topics: Mounting, fault: "driver-mount", traits: Broad, pattern: `rpc error`,
		meaning: "the CSI driver fails to mount its volume",
		step:    "search the log of the driver's pod on ${node} for that error, and check the volume's state in the storage behind it",
	},
}
