package message

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// This file tells a message's topic, and finds messages within other text.

// reasons has the topic of each reason of an Event or of a waiting container. That of Failed shows only in its message.
var reasons = map[string]Topic{
	"FailedCreate":      Refusal,
	"FailedScheduling":  Scheduling,
	"NotTriggerScaleUp": Launch, "FailedScaleUp": Launch,

	"ProvisioningFailed": Provisioning, "FailedBinding": Provisioning, "VolumeMismatch": Provisioning, "ExternalProvisioning": Provisioning,
	"WaitForFirstConsumer": Provisioning, "WaitForPodScheduled": Provisioning,

	"FailedAttachVolume": Mounting, "FailedMount": Mounting, "FailedMapVolume": Mounting,

	"FailedCreatePodSandBox": Sandbox, "FailedCreatePodContainer": Sandbox, "FailedPrepareDynamicResources": Sandbox, "NetworkNotReady": Sandbox,

	"ErrImagePull": Image, "ImagePullBackOff": Image, "InvalidImageName": Image, "ErrImageNeverPull": Image, "ImageInspectError": Image,
	"InspectFailed": Image, "RegistryUnavailable": Image, "SignatureValidationFailed": Image, "FailedToRetrieveImagePullSecret": Image,

	"CreateContainerConfigError": Configuration, "CreateContainerError": Configuration, "RunContainerError": Configuration,
}

// TopicOf goes by a message's reason, or else by its words. It returns 0 if neither is known.
func TopicOf(reason, text string) Topic {
	if topic := reasons[reason]; topic != 0 {
		return topic
	} else if found, known := Find(text); known {
		return found.Topic
	} else if reason == "Failed" {
		return Configuration
	}
	return 0
}

// openings are words with which a message begins, or which only it has. reason is that of the Event which would carry it.
var openings = []struct {
	topic    Topic
	reason   string
	patterns []string
}{
	{Scheduling, "FailedScheduling", []string{
		`\b0/\d+ nodes? (?:are |is )?(?:un)?available`, `[Nn]o nodes (?:are )?available (?:that match|to schedule)`,
		`failed to fit in any node`, `fit failure `, `(?:\d+ )?node\(s\) (?:had|did|were|exceed|unavailable)`, `\d+ Too many pods`,
		`(?:\d+ )?\bInsufficient (?:cpu|CPU|memory|pods|ephemeral-storage|hugepages-|[\w-]+\.[\w.-]+/\w)`,
		`(?:\d+ )?pod has unbound (?:immediate )?Persistent`, `persistentvolumeclaim "[^"]+" (?:not found|is being deleted)`,
		`running (?:PreBind plugin "VolumeBinding"|"VolumeBinding" \w+ plugin)`, `Failed to bind volumes`, `PersistentVolumeClaim is not bound`,
		`\d+/\d+ tasks in gang unschedulable`,
	}},
	{Queueing, "Inadmissible", []string{
		`(?i)(?:local|cluster)Queue (?:\S* )?(?:doesn't exist|is inactive)`, `couldn't assign flavors`, `insufficient (?:unused )?quota for`,
	}},
	{Launch, "NotTriggerScaleUp", []string{
		`[Pp]od didn't trigger scale-up`, `(?:Failed to|[Cc]ould not) schedule pod, `, `incompatible with (?:nodepool|provisioner) "`,
	}},
	{Refusal, "FailedCreate", []string{
		`Error creating: `, `[Cc]reate (?:Pod|Claim) \S+ .{0,200}in StatefulSet`, `[Pp]ods? "[^"]*" is (?:forbidden: [^U]|invalid)`,
		`(?:exceeded|failed) quota: `, `error looking up service account`, `violates PodSecurity`,
		`unable to validate against any (?:pod )?security`,
	}},
	{Provisioning, "ProvisioningFailed", []string{
		`[Ff]ailed to provision volume`, `storageclass\.storage\.k8s\.io "[^"]+" not found`, `no volume plugin matched`,
		`(?:Error creating|failed to create) rbd image`, `error getting claim reference`, `selfLink was empty`,
	}},
	{Provisioning, "FailedBinding", []string{
		`no persistent volumes available for this claim`, `volume "[^"]+" already bound to`, `Cannot bind to requested volume`,
	}},
	{Provisioning, "ExternalProvisioning", []string{`[Ww]aiting for a volume to be created`}},
	{Provisioning, "WaitForFirstConsumer", []string{`waiting for first consumer`}},
	{Mounting, "FailedAttachVolume", []string{`Multi-Attach error`, `AttachVolume\.\w+ failed`, `Waiting for detach for volume`}},
	{Mounting, "FailedMount", []string{
		`(?:Mount|Map)Volume\.\w+ (?:initialization )?failed`, `Unable to (?:attach or )?mount volumes`, `timeout expired waiting for volumes`,
		`Setting volume ownership for`, `[Mm]ount failed(?: with error|: exit status)`, `mount\.nfs4?: `, `mount error\(\d+\)`, `mount: .{0,200}wrong fs type`,
	}},
	{Sandbox, "FailedCreatePodSandBox", []string{
		`[Ff]ailed (?:to )?create pod sandbox`, `failed to "(?:CreatePodSandbox|SetupNetwork)"`,
		`(?:CreatePodSandbox|RunPodSandbox)\b.{0,120} failed`, `failed to set ?up (?:network for sandbox|sandbox container)`,
		`[Nn]etworkPlugin \w+ failed to set ?up`, `plugin type="[^"]+".{0,60} failed \(add\)`, `failed to find plugin "`, `pod cidr not assigned`,
		`failed to assign an IP address`, `to start sandbox container for pod`,
		`failed to set bridge addr`, `open /run/flannel/subnet\.env`, `no IP addresses available in range`,
	}},
	{Sandbox, "NetworkNotReady", []string{`network is not ready: `}},
	{NodeHealth, "KubeletNotReady", []string{
		`(?:[Cc]ontainer )?runtime network not ready`, `NetworkPluginNotReady`, `cni (?:plugin not initialized|config uninitialized)`,
		`[Nn]o networks found in /etc/cni`, `PLEG is not healthy`, `Kubelet stopped posting node status`,
	}},
	{Image, "Failed", []string{
		`[Ff]ailed to pull (?:and unpack )?image`, `Back-off pulling image`, `Error: (?:ErrImage|ImagePull|InvalidImageName)`,
		`Failed to (?:apply default image tag|inspect image)`, `Container image "[^"]+" is not present`,
		`Unable to retrieve some image pull secrets`,
	}},
	{Configuration, "Failed", []string{
		`Error: (?:secret|configmap)s? "[^"]+" not found`, `[Cc]ouldn't find key \S+ in (?:Secret|ConfigMap)`, `container has runAsNonRoot`,
		`failed to prepare subPath`, `services have not yet been read`,
	}},
}

// opening is one of the patterns in openings.
type opening struct {
	Found
	pattern *regexp.Regexp
	// cue is some text that every match has, in lower case. Looking for it spares most lines the pattern.
	cue string
}

var compiledOpenings = sync.OnceValue(func() (all []opening) {
	for _, o := range openings {
		for _, pattern := range o.patterns {
			all = append(all, opening{Found{Topic: o.topic, Reason: o.reason}, regexp.MustCompile(pattern), cueOf(pattern)})
		}
	}
	return all
})

// cueOf returns the longest literal that stands in a pattern outside any choice, or "".
func cueOf(pattern string) (cue string) {
	parsed, _ := syntax.Parse(pattern, syntax.Perl) // it has compiled
	for _, part := range append(parsed.Sub, parsed) {
		if (parsed.Op == syntax.OpConcat || part == parsed) && part.Op == syntax.OpLiteral && len(part.Rune) > len(cue) {
			cue = strings.ToLower(string(part.Rune))
		}
	}
	return cue
}

// Found is where a message begins within a text.
type Found struct {
	Start int
	Topic Topic
	// Reason is that of the Event which would carry it.
	Reason string
}

// Find returns the first message in a text.
func Find(text string) (first Found, found bool) {
	lower := strings.ToLower(text)
	for _, o := range compiledOpenings() {
		if !strings.Contains(lower, o.cue) {
			continue
		} else if at := o.pattern.FindStringIndex(text); at != nil && (!found || at[0] < first.Start) {
			first, found = Found{at[0], o.Topic, o.Reason}, true
		}
	}
	return first, found
}

var namesImage = regexp.MustCompile(`(?i)(?:pull|pulling|unpack|container|inspect) image "([^"\s]+)"|image tag "([^"]+)"`)

// ImageIn returns the image that a message is about, or "".
func ImageIn(text string) string {
	if found := namesImage.FindStringSubmatch(text); found != nil {
		return found[1] + found[2]
	}
	return ""
}

// IsSymptom reports whether a message that Find has found says only that something fails, which another may explain.
func IsSymptom(reason, text string) bool {
	if TopicOf(reason, text) != Scheduling {
		return Parse(reason, text).Is(Vague)
	}
	u := ParseScheduling(text)
	return u.Nodes == 0 && !slices.ContainsFunc(u.Reasons, func(r Reason) bool { return r.Nodes > 0 })
}
