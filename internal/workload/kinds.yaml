# The custom workloads that podfit knows, each as the spec of a WorkloadKind. docs/workloads.md explains the keys.

- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  shortName: ro
  hashLabel: rollouts-pod-template-hash
  rolling: [spec.strategy.canary]
  alongside: [spec.strategy.blueGreen, spec.strategy.canary.trafficRouting]
  podSets:
  - {template: spec.template, templateFrom: spec.workloadRef, count: [{field: spec.replicas}]}

- apiVersion: apps.openshift.io/v1
  kind: DeploymentConfig
  shortName: dc
  partial: true
  ownerLabel: deploymentconfig
  rolling: [spec.strategy.rollingParams]
  podSets:
  - {template: spec.template, count: [{field: spec.replicas}]}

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
      - spec.template.metadata.annotations[autoscaling.knative.dev/min-scale]
      - spec.template.metadata.annotations[autoscaling.knative.dev/minScale]

- apiVersion: jobset.x-k8s.io/v1alpha2
  kind: JobSet
  ends: true
  suspend: spec.suspend
  ownerLabel: jobset.sigs.k8s.io/jobset-name
  podSets:
  - each: spec.replicatedJobs
    nameFrom: name
    nameLabel: jobset.sigs.k8s.io/replicatedjob-name
    template: template.spec.template
    count: [{field: replicas}, {field: template.spec.parallelism, atMost: template.spec.completions}]

- apiVersion: leaderworkerset.x-k8s.io/v1
  kind: LeaderWorkerSet
  shortName: lws
  ownerLabel: leaderworkerset.sigs.k8s.io/name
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

- apiVersion: ray.io/v1
  kind: RayCluster
  suspend: spec.suspend
  ownerLabel: ray.io/cluster
  podSets:
  - {name: head, template: spec.headGroupSpec.template, labels: {ray.io/node-type: head}}
  - each: spec.workerGroupSpecs
    nameFrom: groupName
    nameLabel: ray.io/group
    labels: {ray.io/node-type: worker}
    template: template
    skipIf: suspend
    count: [{field: replicas, default: 0, atLeast: [minReplicas], atMost: maxReplicas}, {field: numOfHosts}]

- apiVersion: ray.io/v1
  kind: RayJob
  ends: true
  phase: status.jobDeploymentStatus
  suspend: spec.suspend
  podSets:
  - {name: head, template: spec.rayClusterSpec.headGroupSpec.template, labels: {ray.io/node-type: head}}
  - each: spec.rayClusterSpec.workerGroupSpecs
    nameFrom: groupName
    nameLabel: ray.io/group
    labels: {ray.io/node-type: worker}
    template: template
    skipIf: suspend
    count: [{field: replicas, default: 0, atLeast: [minReplicas], atMost: maxReplicas}, {field: numOfHosts}]
  - {name: submitter, template: spec.submitterPodTemplate}

- apiVersion: ray.io/v1
  kind: RayService
  alongside: [spec]
  podSets:
  - {name: head, template: spec.rayClusterConfig.headGroupSpec.template, labels: {ray.io/node-type: head}}
  - each: spec.rayClusterConfig.workerGroupSpecs
    nameFrom: groupName
    nameLabel: ray.io/group
    labels: {ray.io/node-type: worker}
    template: template
    skipIf: suspend
    count: [{field: replicas, default: 0, atLeast: [minReplicas], atMost: maxReplicas}, {field: numOfHosts}]

- &training
  apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  ends: true
  suspend: spec.runPolicy.suspend
  ownerLabel: training.kubeflow.org/job-name
  gang: {minimum: spec.runPolicy.schedulingPolicy.minAvailable, queue: spec.runPolicy.schedulingPolicy.queue}
  podSets:
  - &replicas {each: spec.pytorchReplicaSpecs, nameLabel: training.kubeflow.org/replica-type, template: template, count: [{field: replicas}]}
- {<<: *training, kind: TFJob, podSets: [{<<: *replicas, each: spec.tfReplicaSpecs}]}
- {<<: *training, kind: XGBoostJob, podSets: [{<<: *replicas, each: spec.xgbReplicaSpecs}]}
- {<<: *training, kind: PaddleJob, podSets: [{<<: *replicas, each: spec.paddleReplicaSpecs}]}
- {<<: *training, kind: JAXJob, podSets: [{<<: *replicas, each: spec.jaxReplicaSpecs}]}
- {<<: *training, kind: MPIJob, podSets: [{<<: *replicas, each: spec.mpiReplicaSpecs}]}

- apiVersion: batch.volcano.sh/v1alpha1
  kind: Job
  shortName: vcjob
  ends: true
  phase: status.state.phase
  ownerLabel: volcano.sh/job-name
  gang: {always: true, minimum: spec.minAvailable, queue: spec.queue}
  podSets:
  - {each: spec.tasks, nameFrom: name, nameLabel: volcano.sh/task-spec, template: template, count: [{field: replicas, default: 0}]}
