package message

// launches are an autoscaler's reasons for adding no node, and a provider's for giving it no machine.
var launches = []parser{
	{
		topics: Launch, fault: "group-at-maximum", pattern: `max (?:node group size|limit|cluster [\w ,]+ limit|total nodes in cluster) reached|exceed limits for`,
		meaning: "the node groups or pools that suit it are at their limit", step: "raise the maximum of the node group or pool that suits the pod",
	}, {
		topics: Launch, fault: "cluster-at-maximum", pattern: `Max total nodes in cluster reached`,
		meaning: "the cluster has as many nodes as the autoscaler allows", step: "raise cluster-autoscaler's --max-nodes-total, or remove nodes of other groups",
	}, {
		topics: Launch, fault: "group-in-backoff", pattern: `in backoff after failed scale-up`,
		meaning: "the node group that suits it has failed to grow",
		step:    "read at the provider why that group's launch failed, which is usually a quota, the zone's capacity or the subnet's addresses",
	}, {
		topics: Launch, fault: "no-group-suits", pattern: `didn't trigger scale-up|incompatible with (?:nodepool|provisioner)|no instance type|did not tolerate`,
		meaning: "no new node of any group or pool would take it either",
		step: "give a node group or pool the size, labels and taints that the pod needs; a group with no nodes needs them declared in its " +
			"template, extended resources too",
	}, {
		topics: Launch, fault: "machine-quota", pattern: `(?i)quota|LimitExceeded|CountExceeded`,
		meaning: "the account's quota at the provider is used up", step: "raise the quota for that instance family at the provider, or allow another family",
	}, {
		topics: Launch, fault: "no-subnet-address", pattern: `(?i)InsufficientFreeAddresses|IP_SPACE_EXHAUSTED|SubnetIsFull`,
		meaning: "the subnet has no free addresses", step: "add a subnet, or free addresses in that one",
	}, {
		topics: Launch, fault: "no-machine",
		pattern: `(?i)insufficient ?\w*capacity|UnfulfillableCapacity|POOL_EXHAUSTED|stockout|SkuNotAvailable|AllocationFailed|OutOfResource`,
		meaning: "the provider has no such machine in that zone for now",
		step:    "allow more instance types, zones or capacity types, or wait for the provider",
	}, {
		topics: Launch, fault: "launch-permission",
		pattern: `(?i)unauthori[sz]ed|not authori[sz]ed|(?:access|permissions?)[ _]?(?:denied|error)|AuthorizationFailed`,
		meaning: "the autoscaler may not launch machines", step: "give the autoscaler's identity the permission that the message names",
	}, {
		topics: Launch, fault: "node-class", pattern: `NodeClass`,
		meaning: "its node class is not ready", step: "get its node class ready, whose conditions name the subnet, role or image that is missing",
	}, {
		topics: Launch, fault: "not-registered", pattern: `(?i)TimedOut|failed to register|not registered`,
		meaning: "its machines do not join the cluster in time",
		step:    "read the boot log of a new machine, and check that it can reach the API server and is allowed to join",
	},
}
