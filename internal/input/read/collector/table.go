package collector

import "github.com/podfit/podfit/internal/store"

// logs matches container logs in the folders below a collector's root.
const logs = `.*/[^/]*\.log(\.[^/]*)?`

// collectors lists where each collector puts what. The first row that matches the end of a path decides.
//
// A row is a regular expression in which a dot is literal and * is any part of one name. {kind}, with {group} if the row has one,
// must spell a kind that podfit keeps. {ns} is a namespace.
var collectors = []*collector{
	{ // troubleshoot.sh
		rows: []row{
			// With a choice of namespaces, this file holds only those.
			at(`cluster-resources/(?P<kind>namespaces).json`, Some),
			at(`cluster-resources/{kind}-errors.json`, Errors),
			at(`cluster-resources/{kind}.json`, List),
			at(`cluster-resources/{kind}/{ns}.json`, List),
		},
		aside: anchored(logs),
	},
	{ // OpenShift must-gather, and oc adm inspect
		rows: []row{
			at(`cluster-scoped-resources/{group}/{kind}.yaml`, List),
			at(`cluster-scoped-resources/{group}/(?P<kind>nodes|persistentvolumes|storageclasses|csinodes|csidrivers)/*.yaml`, Each),
			at(`cluster-scoped-resources/{group}/{kind}/*.yaml`, Some),
			at(`namespaces/{ns}/(?P<kind>pods)/*/*.yaml`, Some),
			at(`namespaces/{ns}/{group}/{kind}.yaml`, List).raw(),
			at(`namespaces/{ns}/{group}/{kind}/*.yaml`, Some),
		},
		aside: anchored(logs + `|nodes/debug|static-pods/.*`),
	},
	{ // Velero. A backup may be limited by labels, and its files do not show that.
		rows: []row{
			at(`resources/(?P<kind>nodes)/(v*/)?cluster/*.json`, Each),
			at(`resources/{kind}/(v*/)?cluster/*.json`, Some),
			at(`resources/{kind}/(v*/)?namespaces/{ns}/*.json`, Some),
		},
	},
	{ // OpenShift Insights. Older archives have no extensions.
		rows: []row{
			at(`config/(?P<kind>node)/*`, Each),
			at(`config/(?P<kind>pod|pdbs)/{ns}/*`, Some),
			at(`config/(storage/)?(?P<kind>pdbs|persistentvolumes|storageclasses|schedulers|\w+webhookconfigurations)/*`, Some),
			at(`conditional/namespaces/{ns}/(?P<kind>pods)/*/*.json`, Some),
		},
		aside: anchored(logs + `|config/(configmaps|secrets)/.*`),
		masks: true,
	},
	{ // sosreport names each file after its command. The rest of it is a copy of the host's files, static pods' manifests among them.
		rows: []row{
			at(`sos_commands/(*/)+*_get_-o_(json|yaml)_(--namespace|-n)_{ns}_{kind}`, List),
			at(`sos_commands/(*/)+*_(--namespace|-n)_{ns}_get_-o_(json|yaml)_{kind}`, List),
			at(`sos_commands/(*/)+*_get_(--namespace|-n)_{ns}_-o_(json|yaml)_{kind}`, List),
			at(`sos_commands/(*/)+*_get_-o_(json|yaml)_{kind}`, List),
			at(`sos_commands/(*/)+*_describe_(?P<kind>nodes?)_*`, Each),
			at(`sos_commands/(*/)+*_describe_{kind}_*`, Some),
			at(`sos_commands/(*/)+*(kubectl|oc)_(*_)?(get|describe)_*`, Some),
		},
		aside: anchored(`(boot|dev|etc|home|lib|opt|proc|root|run|snap|sys|usr|var|sos_logs|sos_reports|sos_strings)/.*|` +
			`sos_commands/.*(_logs_|journalctl)[^/]*`),
	},
	{ // Rancher's support-bundle-kit, as in Harvester and Longhorn
		rows: []row{
			at(`yamls/cluster/({group}/)?v*/{kind}.yaml`, List),
			at(`yamls/namespaced/{ns}/({group}/)?v*/{kind}.yaml`, List),
			at(`yamls/(cluster|namespaced)/(*/)+*.yaml`, Some),
		},
		aside:      anchored(logs + `|nodes/[^/]+\.zip/.*`),
		nullAsText: true,
	},
	{ // Sonobuoy
		rows: []row{
			at(`resources/cluster/{group}_v*_{kind}.json`, List),
			at(`resources/ns/{ns}/{group}_v*_{kind}.json`, List),
		},
		aside: anchored(`(podlogs|plugins)/.*`),
	},
	{ // kubectl cluster-info dump
		rows: []row{
			at(`{ns}/(?P<kind>events|replication-controllers|services|daemonsets|deployments|replicasets|pods).(json|yaml)`, List).raw(),
		},
		aside: anchored(`[^/]+/[^/]+/logs\.txt`),
	},
}

// DumpOrder is the order of the lists that kubectl cluster-info dump prints for each namespace, when it writes one stream.
var DumpOrder = store.KindsNamed("Event", "ReplicationController", "Service", "DaemonSet", "Deployment", "ReplicaSet", "Pod")

// nicknames are the collectors' words for kinds that kubectl would not take.
var nicknames = map[string]string{
	"pvs": "persistentvolumes", "pvcs": "persistentvolumeclaims", "pdbs": "poddisruptionbudgets", "resourcequota": "resourcequotas",
	"storage": "storageclasses",
}
