package message

// kyvernoPolicy captures the first policy in Kyverno's answer. That is YAML: a policy's rules are indented, and long lines may be folded.
const kyvernoPolicy = `(?:following policies|resource violations?:)\s+(?P<name>[\w./-]+):`

// admissionPolicy captures the name of a ValidatingAdmissionPolicy or MutatingAdmissionPolicy. One that is itself broken has no binding.
const admissionPolicy = `(?:[pP]olicy '(?P<name>[^']+)' with binding(?: '[^']*')?|(?:AdmissionPolicy|: policy) ['"](?P<name>[^'"]+)['"])`

// refusals are the API server's reasons for not creating a pod.
var refusals = []parser{
	{
		topics: Refusal, fault: WebhookDown, pattern: `failed calling (?:admission )?webhook ` + quoted,
		meaning: "webhook ${name} cannot be reached", step: "bring back the pods behind webhook ${name}, or remove it if it is left over",
	}, {
		topics: Refusal, fault: "policy-field",
		pattern: kyvernoPolicy + `(?:[^\n]|\n )*?failed\s+at\s+path\s+/(?P<detail>[^\s']*[^\s'/.])`,
		meaning: "the Kyverno policy ${name} does not accept its ${detail}",
		step:    "set ${detail} in the pod template as policy ${name} requires, or have these pods exempted from that policy",
	}, {
		topics: Refusal, fault: "policy-rule",
		pattern: kyvernoPolicy + `\s+[\w.-]+:\s+(?:\|-?\s+)?(?:'(?P<detail>(?:[^']|'')*[^\s'.])|(?P<detail>(?:[^\n]|\n {4})*[^\s.]))`,
		meaning: "they break the Kyverno policy ${name}",
		step:    "make the pod template meet “${detail}”, or have these pods exempted from policy ${name}",
	}, {
		topics: Refusal, fault: "constraint",
		pattern: `gatekeeper\.sh"? denied the request: \[(?:denied by )?(?P<name>[\w.-]+)\] (?P<detail>[^\n]*?[^\s.])` +
			`[. ]*(?:$|\r?\n| \[(?:denied by )?[\w.-]+\] )`,
		meaning: "they break the Gatekeeper constraint ${name}",
		step:    "make the pod template meet “${detail}”, or have ${namespace} excluded from constraint ${name}",
	}, {
		topics: Refusal, fault: WebhookDenied, pattern: `admission webhook ` + quoted + ` denied the request:\s+(?P<detail>[^\n]{0,200}[^\s.])`,
		meaning: "webhook ${name} denies them",
		step:    "make the pod template meet “${detail}”, or have the owner of webhook ${name} exempt ${namespace}",
	}, {
		topics: Refusal, fault: WebhookDenied, pattern: `admission webhook ` + quoted + ` denied the request`,
		meaning: "webhook ${name} denies them", step: "read the log of webhook ${name} for the reason, or have its owner exempt ${namespace}",
	}, {
		topics: Refusal, fault: NoParameter, pattern: `[pP]olicy '(?P<name>[^']+)' with binding '(?P<detail>[^']+)'.*no params found`,
		meaning: "the parameter that binding ${detail} of policy ${name} names does not exist",
		step:    "create the object in the paramRef of binding ${detail}, or correct that name",
	}, {
		topics: Refusal, fault: PolicyDenied, pattern: admissionPolicy + ` denied request: (?P<detail>failed to configure [^\n]{0,200}[^\s.])`,
		meaning: "the admission policy ${name} cannot be applied, and so denies them",
		step:    "have the owner of policy ${name} repair it or its binding (${detail})",
	}, {
		topics: Refusal, fault: PolicyDenied, pattern: admissionPolicy + ` denied request: (?P<detail>[^\n]{0,200}[^\s.])`,
		meaning: "the admission policy ${name} denies them",
		step:    "make the pod template meet “${detail}”, or have the owner of policy ${name} exempt ${namespace}",
	}, {
		topics: Refusal, fault: PolicyDenied, pattern: `[pP]olicy '(?P<name>[^']+)' with binding`,
		meaning: "the admission policy ${name} denies them",
		step:    "make the pod template meet the rules of policy ${name}, or have its owner exempt ${namespace}",
	}, {
		topics: Refusal, fault: QuotaExceeded, kind: "ResourceQuota", pattern: `exceeded quota: (?P<name>[^,\s]+)(?:,\s+requested: (?P<detail>\S+),\s)?`,
		meaning: "quota ${name} has no room for another",
		step:    "raise quota ${name} in ${namespace}, or free some of it by deleting or shrinking what it counts",
	}, {
		topics: Refusal, fault: "quota-needs-resources", kind: "ResourceQuota",
		pattern: `failed quota: (?P<name>[^:\s]+): must specify (?P<detail>[\w./,-]*\w(?: for: [\w,-]*\w)?(?:; [\w./-]+ for: [\w,-]*\w)*)`,
		meaning: "quota ${name} admits only containers that state the resources that it counts",
		step:    "set what the quota requires (${detail}) in the pod template, or give ${namespace} a LimitRange with defaults",
	}, {
		topics: Refusal, fault: "quota-unknown", pattern: `status unknown for quota: (?P<name>[\w.-]*\w)`,
		meaning: "the usage of quota ${name} has not been counted",
		step:    "read the log of kube-controller-manager; an unavailable APIService stops its quota controller",
	}, {
		topics: Refusal, fault: "quota-scope", pattern: `insufficient quota to match these scopes`,
		meaning: "this cluster allows their PriorityClass only in some namespaces",
		step:    "give the pods a PriorityClass of their own, or create a ResourceQuota with that scope in ${namespace}",
	}, {
		topics: Refusal, fault: "system-priority", pattern: `pods with (?P<name>\S+) priorityClass is not permitted in`,
		meaning: "this release allows PriorityClass ${name} only in kube-system", step: "give the pods a PriorityClass of their own",
	}, {
		topics: Refusal, fault: "limit-range",
		pattern: `(?P<detail>(?:maximum|minimum) \S+ usage per \w+ is [\w.]*\w|\S+ max limit to request ratio per \w+ is [\w.]*\w)`,
		meaning: "a LimitRange says that the ${detail}", step: "bring the pods' resources within that, or change the LimitRange of ${namespace}",
	}, {
		topics: Refusal, fault: "pod-security", pattern: `violates PodSecurity "?(?P<name>\w+)`,
		meaning: "they do not meet the Pod Security level ${name}",
		step: "set the fields that the message lists in the pod template or, if the pods need those rights, " +
			"have the label pod-security.kubernetes.io/enforce of ${namespace} lowered",
	}, {
		topics: Refusal, fault: "security-context-constraint", pattern: `unable to validate against any security context constraint`,
		meaning: "no SecurityContextConstraints that their ServiceAccount may use allows their securityContext",
		step: "remove the fields that the message lists, such as runAsUser and fsGroup, so that OpenShift sets them, " +
			"or let the ServiceAccount use a constraint that allows them",
	}, {
		topics: Refusal, fault: "pod-security-policy",
		pattern: `unable to validate against any pod security policy|PodSecurityPolicy: unable to admit|no providers available to validate pod`,
		meaning: "no PodSecurityPolicy that their ServiceAccount may use allows them",
		step:    "bind the ServiceAccount to a role with the verb use on a PodSecurityPolicy that allows these pods",
	}, {
		topics: Refusal, fault: "security-context-deny", pattern: `SecurityContext\.(?P<name>\w+) is forbidden`,
		meaning: "the admission plugin SecurityContextDeny forbids ${name} in their securityContext",
		step:    "take ${name} out of the securityContext, or have SecurityContextDeny taken out of the API server's admission plugins",
	}, {
		topics: Refusal, fault: "no-token", pattern: `No API token found for service account ` + quoted,
		meaning: "ServiceAccount ${name} has no token",
		step:    "check that kube-controller-manager runs with --service-account-private-key-file, and read its log",
	}, {
		topics: Refusal, fault: "namespace-terminating", pattern: `because it is being terminated`,
		meaning: "${namespace} is being deleted", step: "wait for ${namespace} to go and create it again, or use another",
	}, {
		topics: Refusal, fault: "namespace-selector", pattern: `node label selector conflicts with its (?:namespace|project)`,
		meaning: "their nodeSelector contradicts that of ${namespace}",
		step:    "take the conflicting key out of the pods' nodeSelector, or out of the node-selector annotation of ${namespace}",
	}, {
		topics: Refusal, fault: "invalid", pattern: `is invalid: \[?(?P<name>[\w.\[\]/-]+): (?P<detail>[^\n]{0,160}[^\n. \]])`,
		meaning: "their ${name} is invalid", step: "correct ${name} in the pod template (${detail})",
	},
}
