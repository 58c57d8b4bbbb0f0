# The custom workloads that podfit knows, each as the spec of a WorkloadKind. docs/workloads.md explains the keys, and
# docs/fidelity.md gives the release whose controller and webhook each row follows.

- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  shortName: ro
  hashLabel: rollouts-pod-template-hash
  rolling: [spec.strategy.canary]
  alongside: [spec.strategy.blueGreen, spec.strategy.canary.trafficRouting]
  immutable: {fields: [spec.selector]}
  podSets:
  - {template: spec.template, templateFrom: spec.workloadRef, count: [{field: spec.replicas}]}
  unmodelled:
  - {if: ["!spec.strategy.canary", "!spec.strategy.blueGreen"], what: "it names no strategy, so Argo Rollouts may make no pod for it"}
  - {if: [spec.paused], doubts: both, what: "it is paused, and was judged as if it went on"}
  - &apart
    if: [spec.strategy.canary.antiAffinity.requiredDuringSchedulingIgnoredDuringExecution]
    onUpdate: true
    what: its antiAffinity keeps new pods off the nodes of the old ones, and that was not simulated
  - {<<: *apart, if: [spec.strategy.blueGreen.antiAffinity.requiredDuringSchedulingIgnoredDuringExecution]}
  - {if: [spec.strategy.canary.steps.*.experiment], onUpdate: true, what: the pods of its experiments were not counted}
  - {if: [spec.strategy.canary.steps.*.setCanaryScale.replicas], onUpdate: true, what: the replicas of its setCanaryScale steps were not counted}
  - if: [spec.strategy.canary.dynamicStableScale]
    onUpdate: true
    doubts: failure
    what: dynamicStableScale stops old pods early, and podfit kept them all until the new ones ran

- apiVersion: apps.openshift.io/v1
  kind: DeploymentConfig
  shortName: dc
  partial: true
  ownerLabel: deploymentconfig
  recreate: [spec.strategy.type=Recreate|Custom]
  rolling: [spec.strategy.rollingParams]
  rollingDefault: {maxSurge: 25%, maxUnavailable: 25%, unlessOneIsSet: true}
  podSets:
  - {template: spec.template, count: [{field: spec.replicas, default: 0}]}
  unmodelled:
  - &deployer {withQuota: true, what: "the deployer pod that OpenShift starts first, with spec.strategy.resources, was not counted"}
  - {<<: *deployer, withQuota: false, if: [spec.strategy.resources.requests]}
  - {<<: *deployer, withQuota: false, if: [spec.strategy.resources.limits]}
  - &hooks {if: [spec.strategy.rollingParams.pre], what: the pods of its hooks were not counted}
  - {<<: *hooks, if: [spec.strategy.rollingParams.post]}
  - {<<: *hooks, if: [spec.strategy.recreateParams.pre]}
  - {<<: *hooks, if: [spec.strategy.recreateParams.mid]}
  - {<<: *hooks, if: [spec.strategy.recreateParams.post]}
  - {if: [spec.strategy.type=Custom], what: its custom strategy was taken to stop all old pods first}
  - {if: [spec.paused], doubts: both, what: "it is paused, and was judged as if it went on"}

- apiVersion: serving.knative.dev/v1
  kind: Service
  shortName: ksvc
  partial: true
  ownerLabel: serving.knative.dev/service
  alongside: [spec]
  podSets:
  - template: spec.template
    count:
    - field: spec.template.metadata.annotations[autoscaling.knative.dev/initial-scale]
      atLeast:
      - spec.template.metadata.annotations[autoscaling.knative.dev/initialScale]
      - spec.template.metadata.annotations[autoscaling.knative.dev/min-scale]
      - spec.template.metadata.annotations[autoscaling.knative.dev/minScale]
  unmodelled:
  - what: the container queue-proxy, which Knative adds to each pod, was not counted, nor any default requests in Knative's settings

- apiVersion: jobset.x-k8s.io/v1alpha2
  kind: JobSet
  ends: true
  suspend: spec.suspend
  ownerLabel: jobset.sigs.k8s.io/jobset-name
  addsVolumes: [spec.volumeClaimPolicies]
  immutable: {templates: true, counts: true, fields: [spec.managedBy]}
  groups:
    indexLabel: jobset.sigs.k8s.io/job-index
    keyLabel: jobset.sigs.k8s.io/job-key
    exclusive: alpha.jobset.sigs.k8s.io/exclusive-topology
    setAnnotations: template.metadata.annotations
    allNamespaces: true
    priorityLabel: jobset.sigs.k8s.io/priority
  podSets:
  - each: spec.replicatedJobs
    nameFrom: name
    nameLabel: jobset.sigs.k8s.io/replicatedjob-name
    template: template.spec.template
    count: [{field: replicas}, {field: template.spec.parallelism, atMost: template.spec.completions}]
  unmodelled:
  - &elsewhere
    if: [spec.managedBy, "!spec.managedBy=jobset.sigs.k8s.io/jobset-controller"]
    doubts: both
    what: another controller manages it, and may run its pods elsewhere
  - {if: [spec.volumeClaimPolicies], what: the claims of its volumeClaimPolicies were not checked}
  - &labelled
    if: ["metadata.annotations[alpha.jobset.sigs.k8s.io/node-selector]"]
    doubts: both
    what: JobSet gives each Job a selector and a toleration for the nodes that are set aside for it, and podfit did not
  - {<<: *labelled, if: ["spec.replicatedJobs.*.template.metadata.annotations[alpha.jobset.sigs.k8s.io/node-selector]"]}
  - {if: [spec.replicatedJobs.*.dependsOn.*.status=Complete], doubts: failure, what: "some of its Jobs wait for others to end, and podfit ran all at once"}

- apiVersion: leaderworkerset.x-k8s.io/v1
  kind: LeaderWorkerSet
  shortName: lws
  ownerLabel: leaderworkerset.sigs.k8s.io/name
  rolling: [spec.rolloutStrategy.rollingUpdateConfiguration]
  rollingDefault: {maxSurge: 0, maxUnavailable: 1}
  immutable: {fields: [spec.leaderWorkerTemplate.subGroupPolicy.subGroupSize]}
  groups:
    acrossSets: true
    indexLabel: leaderworkerset.sigs.k8s.io/group-index
    keyLabel: leaderworkerset.sigs.k8s.io/group-key
    exclusive: leaderworkerset.sigs.k8s.io/exclusive-topology
  podSets:
  - name: leader
    labels: {leaderworkerset.sigs.k8s.io/worker-index: "0"}
    template: spec.leaderWorkerTemplate.leaderTemplate
    claims: spec.leaderWorkerTemplate.volumeClaimTemplates
    count: [{field: spec.replicas}]
  - name: worker
    template: spec.leaderWorkerTemplate.workerTemplate
    claims: spec.leaderWorkerTemplate.volumeClaimTemplates
    count: [{field: spec.replicas}, {field: spec.leaderWorkerTemplate.size, lessOneIf: spec.leaderWorkerTemplate.leaderTemplate}]
  unmodelled:
  - if: ["metadata.annotations[leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology]"]
    what: each of its subgroups needs a topology domain to itself, and that was not simulated
  - if: [spec.rolloutStrategy.rollingUpdateConfiguration.partition]
    onUpdate: true
    doubts: both
    what: its partition keeps some groups on the earlier template, and podfit replaced all

- apiVersion: ray.io/v1
  kind: RayCluster
  suspend: spec.suspend
  ownerLabel: ray.io/cluster
  addsVolumes: [spec]
  recreate: [spec.upgradeStrategy.type=Recreate]
  onDelete: [spec]
  immutable: {fields: [spec.managedBy]}
  podSets:
  - &head
    within: spec
    name: head
    template: headGroupSpec.template
    labels: {ray.io/node-type: head}
    adds:
    - name: autoscaler
      if: [enableInTreeAutoscaling]
      resources: {requests: {cpu: 500m, memory: 512Mi}, limits: {cpu: 500m, memory: 512Mi}}
      resourcesFrom: autoscalerOptions.resources
  - &workers
    within: spec
    each: workerGroupSpecs
    nameFrom: groupName
    nameLabel: ray.io/group
    labels: {ray.io/node-type: worker}
    template: template
    skipIf: suspend
    count: [{field: replicas, default: 0, atLeast: [minReplicas], atMost: maxReplicas}, {field: numOfHosts}]
    adds:
    - {name: wait-gcs-ready, init: true, resources: {requests: {cpu: 200m, memory: 256Mi}, limits: {cpu: 200m, memory: 256Mi}}}
  unmodelled:
  - &rayElsewhere {<<: *elsewhere, if: [spec.managedBy, "!spec.managedBy=ray.io/kuberay-operator"]}
  - &batch
    if: ["metadata.labels[ray.io/gang-scheduling-enabled]"]
    what: KubeRay may hand its pods to a batch scheduler as one gang, and podfit judged them one by one
  - &queue {<<: *batch, if: ["metadata.labels[volcano.sh/queue-name]"]}
  - &collector {if: [spec.historyServerOptions.collectorOptions], what: the collector container that KubeRay adds to each pod was not counted}

- apiVersion: ray.io/v1
  kind: RayJob
  ends: true
  phase: status.jobDeploymentStatus
  addsVolumes: [spec]
  suspend: spec.suspend
  immutable: {templates: true, ignored: true}
  podSets:
  - {<<: *head, within: spec.rayClusterSpec}
  - {<<: *workers, within: spec.rayClusterSpec}
  - {name: submitter, template: spec.submitterPodTemplate, skipIf: spec.submissionMode=HTTPMode|InteractiveMode|SidecarMode}
  unmodelled:
  - *rayElsewhere
  - *batch
  - *queue
  - {<<: *collector, if: [spec.rayClusterSpec.historyServerOptions.collectorOptions]}
  - if: ["!spec.submitterPodTemplate", "!spec.submissionMode=HTTPMode|InteractiveMode|SidecarMode"]
    what: the pod by which KubeRay submits the job, which requests 500m cpu and 200Mi of memory, was not counted
  - if: [spec.submissionMode=SidecarMode]
    what: the container by which the head submits the job, which requests 500m cpu and 200Mi of memory, was not counted
  - &started {onUpdate: true, doubts: both, what: "its pods exist already and keep their templates, and it was judged as if it were created again"}

- apiVersion: ray.io/v1
  kind: RayService
  addsVolumes: [spec]
  suspend: spec.suspend
  onDelete: [spec.upgradeStrategy.type=None]
  alongside: [spec]
  podSets:
  - {<<: *head, within: spec.rayClusterConfig}
  - {<<: *workers, within: spec.rayClusterConfig}
  unmodelled:
  - *rayElsewhere
  - *batch
  - *queue
  - {<<: *collector, if: [spec.rayClusterConfig.historyServerOptions.collectorOptions]}
  - if: [spec.upgradeStrategy.type=NewClusterWithIncrementalUpgrade]
    onUpdate: true
    doubts: failure
    what: its upgrade is incremental, and podfit started the whole new cluster beside the old

- &training
  apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  ends: true
  suspend: spec.runPolicy.suspend
  ownerLabel: training.kubeflow.org/job-name
  onDelete: [spec]
  immutable: {fields: [spec.runPolicy.managedBy]}
  gang: {minimum: spec.runPolicy.schedulingPolicy.minAvailable, queue: spec.runPolicy.schedulingPolicy.queue}
  podSets:
  - <<: &replicas {nameLabel: training.kubeflow.org/replica-type, template: template, count: [{field: replicas}]}
    each: spec.pytorchReplicaSpecs
    adds:
    - name: init-pytorch
      init: true
      to: worker
      if: [spec.pytorchReplicaSpecs.Master]
      resources: {requests: {cpu: 50m, memory: 10Mi}, limits: {cpu: 100m, memory: 20Mi}}
  unmodelled:
  - &trainedElsewhere
    <<: *elsewhere
    if: [spec.runPolicy.managedBy, "!spec.runPolicy.managedBy=kubeflow.org/training-operator|kubeflow.org/mpi-operator"]
- {<<: *training, kind: TFJob, podSets: [{<<: *replicas, each: spec.tfReplicaSpecs}]}
- {<<: *training, kind: XGBoostJob, podSets: [{<<: *replicas, each: spec.xgbReplicaSpecs}]}
- {<<: *training, kind: PaddleJob, podSets: [{<<: *replicas, each: spec.paddleReplicaSpecs}]}
- {<<: *training, kind: JAXJob, podSets: [{<<: *replicas, each: spec.jaxReplicaSpecs}]}
- <<: *training
  kind: MPIJob
  addsVolumes: [spec]
  onDelete: []
  immutable: {templates: true, ignored: true}
  podSets:
  - within: spec.mpiReplicaSpecs.Launcher
    name: launcher
    labels: {training.kubeflow.org/replica-type: launcher, training.kubeflow.org/job-role: launcher}
    template: template
    count: [{field: replicas}]
  - within: spec.mpiReplicaSpecs.Worker
    name: worker
    labels: {training.kubeflow.org/replica-type: worker, training.kubeflow.org/job-role: worker}
    template: template
    count: [{field: replicas, default: 0}]
  unmodelled:
  - *trainedElsewhere
  - *started
  - if: [apiVersion=kubeflow.org/v1]
    what: the launcher's init container kubectl-delivery, which requests 100m cpu, 512Mi of memory and 5Gi of ephemeral storage, was not counted

- apiVersion: batch.volcano.sh/v1alpha1
  kind: Job
  shortName: vcjob
  ends: true
  phase: status.state.phase
  ownerLabel: volcano.sh/job-name
  priorityClass: spec.priorityClassName
  addsVolumes: [spec.plugins]
  immutable: {templates: true, fields: [spec.queue, spec.schedulerName]}
  gang: {always: true, minimum: spec.minAvailable, setMinimum: minAvailable, queue: spec.queue}
  podSets:
  - {each: spec.tasks, nameFrom: name, nameLabel: volcano.sh/task-spec, template: template, count: [{field: replicas, default: 0}]}
  unmodelled:
  - {if: [spec.volumes], what: the claims of spec.volumes were not checked}
  - &topology {if: [spec.networkTopology], what: its network topology was not simulated}
  - {<<: *topology, if: [spec.tasks.*.partitionPolicy]}
  - {if: [spec.tasks.*.topologyPolicy=restricted|single-numa-node], what: its NUMA policy was not simulated}
  - {if: [spec.schedulerName, "!spec.schedulerName=volcano"], doubts: both, what: "it names another scheduler, and was judged as Volcano's"}
  - {if: [spec.tasks.*.dependsOn], doubts: failure, what: "some of its tasks wait for others, and podfit ran all at once"}
