package convention

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// operated lists, by API group, the kinds whose pods only an operator can build. Some have no field that shows that they run pods.
var operated = map[string][]string{
	"acid.zalan.do":                     {"postgresql"},
	"apps.kruise.io":                    {"DaemonSet", "BroadcastJob", "AdvancedCronJob", "UnitedDeployment"},
	"argoproj.io":                       {"Workflow", "CronWorkflow", "EventBus", "EventSource", "Sensor", "ArgoCD"},
	"cassandra.datastax.com":            {"CassandraDatacenter"},
	"ceph.rook.io":                      {"CephCluster", "CephFilesystem", "CephObjectStore"},
	"clickhouse.altinity.com":           {"ClickHouseInstallation"},
	"elasticsearch.k8s.elastic.co":      {"Elasticsearch"},
	"flink.apache.org":                  {"FlinkDeployment"},
	"grafana.integreatly.org":           {"Grafana"},
	"jaegertracing.io":                  {"Jaeger"},
	"k8s.keycloak.org":                  {"Keycloak"},
	"k8s.mariadb.com":                   {"MariaDB"},
	"kafka.strimzi.io":                  {"Kafka", "KafkaNodePool", "KafkaConnect", "KafkaMirrorMaker2", "KafkaBridge"},
	"keda.sh":                           {"ScaledJob"},
	"kibana.k8s.elastic.co":             {"Kibana"},
	"kubevirt.io":                       {"VirtualMachine", "VirtualMachineInstance"},
	"minio.min.io":                      {"Tenant"},
	"mongodbcommunity.mongodb.com":      {"MongoDBCommunity"},
	"monitoring.coreos.com":             {"Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"},
	"opentelemetry.io":                  {"OpenTelemetryCollector"},
	"operator.victoriametrics.com":      {"VMCluster", "VMSingle", "VMAgent", "VMAlert", "VMAlertmanager"},
	"postgres-operator.crunchydata.com": {"PostgresCluster"},
	"postgresql.cnpg.io":                {"Cluster", "Pooler"},
	"rabbitmq.com":                      {"RabbitmqCluster"},
	"serving.kserve.io":                 {"InferenceService"},
	"serving.knative.dev":               {"Configuration", "Revision"},
	"sparkoperator.k8s.io":              {"SparkApplication", "ScheduledSparkApplication"},
	"tekton.dev":                        {"PipelineRun", "TaskRun"},
	"trainer.kubeflow.org":              {"TrainJob"},
}

// inert lists, by API group, the kinds that quote a pod template or count something else, and run no pod. "*" is any kind.
var inert = map[string][]string{
	"argoproj.io":         {"Application", "ApplicationSet"},
	"ceph.rook.io":        {"CephBlockPool"},
	"kafka.strimzi.io":    {"KafkaTopic"},
	"kyverno.io":          {"*"},
	"policies.kyverno.io": {"*"},
	"tekton.dev":          {"Task", "Pipeline"},
}

// patterns end the names of those operators' kinds that other objects take their pods from.
var patterns = []string{"Template", "Runtime", "Class"}

// Operated reports whether an operator builds pods for a kind, and whether that is known at all.
func Operated(kind schema.GroupKind) (yes, known bool) {
	if slices.Contains(operated[kind.Group], kind.Kind) {
		return true, true
	}
	isPattern := slices.ContainsFunc(patterns, func(ending string) bool { return strings.HasSuffix(kind.Kind, ending) })
	_, groupKnown := operated[kind.Group]
	return false, groupKnown && isPattern || slices.Contains(inert[kind.Group], kind.Kind) || slices.Contains(inert[kind.Group], "*")
}
