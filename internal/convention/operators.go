package convention

import (
	"slices"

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
	"kyverno.io":                        nil, // its policies quote templates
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

// Operated reports whether an operator builds pods for a kind, and whether its group is known at all.
func Operated(kind schema.GroupKind) (yes, known bool) {
	kinds, known := operated[kind.Group]
	return slices.Contains(kinds, kind.Kind), known
}
