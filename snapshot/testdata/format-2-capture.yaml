apiVersion: v1
podfit:
  format: 2
  listed:
  - Namespace
  - Node
  - Pod
  - PersistentVolume
  - PersistentVolumeClaim
  - LimitRange
  - ServiceAccount
  - Service
  - ReplicationController
  - Deployment
  - ReplicaSet
  - StatefulSet
  - DaemonSet
  - Job
  - CronJob
  - StorageClass
  - CSINode
  - CSIDriver
  - CSIStorageCapacity
  - VolumeAttachment
  - PriorityClass
  - RuntimeClass
  - PodDisruptionBudget
  - DeviceClass
  - ResourceSlice
  - ResourceClaim
  - ResourceClaimTemplate
  - DeviceTaintRule
  - Lease
  - MutatingWebhookConfiguration
  - ValidatingWebhookConfiguration
  - MutatingAdmissionPolicy
  - ValidatingAdmissionPolicy
  - MutatingAdmissionPolicyBinding
  - ValidatingAdmissionPolicyBinding
  - Event
  - ClusterQueue.kueue.x-k8s.io
  - HorizontalPodAutoscaler.autoscaling
  - LocalQueue.kueue.x-k8s.io
  - MachineDeployment.cluster.x-k8s.io
  - MachinePool.cluster.x-k8s.io
  - MachineSet.cluster.x-k8s.io
  - NodeClaim.karpenter.sh
  - NodePool.karpenter.sh
  - PodGroup.scheduling.k8s.io
  - PodGroup.scheduling.volcano.sh
  - PodGroup.scheduling.x-k8s.io
  - Queue.scheduling.volcano.sh
  - ResourceFlavor.kueue.x-k8s.io
  - ScaledObject.keda.sh
  - Scheduler.config.openshift.io
  - Workload.kueue.x-k8s.io
  - Rollout.argoproj.io
  - DeploymentConfig.apps.openshift.io
  - Service.serving.knative.dev
  - JobSet.jobset.x-k8s.io
  - LeaderWorkerSet.leaderworkerset.x-k8s.io
  - RayCluster.ray.io
  - RayJob.ray.io
  - RayService.ray.io
  - PyTorchJob.kubeflow.org
  - TFJob.kubeflow.org
  - XGBoostJob.kubeflow.org
  - PaddleJob.kubeflow.org
  - JAXJob.kubeflow.org
  - MPIJob.kubeflow.org
  - Job.batch.volcano.sh
  - ConfigMap
  serverVersion: v1.34.3
  warnings:
  - code: CaptureForbidden
    message: the capture was not allowed to list resourcequotas, so the snapshot has
      none
  - code: CaptureNotServed
    message: the cluster does not serve devicetaintrules.resource.k8s.io in a version
      that podfit reads
items:
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: shop
    uid: ac5dc4ca-2255-5b88-9850-22fcc1ac454a
  spec: {}
  status: {}
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    labels:
      kubernetes.io/hostname: worker-a
    name: worker-a
    uid: a6701954-6b03-58ce-9494-d8e6b77879de
  spec: {}
  status:
    allocatable:
      cpu: "4"
      memory: 16Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-01-02T04:04:05Z"
      lastTransitionTime: "2026-01-02T03:04:05Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    labels:
      kubernetes.io/hostname: worker-b
    name: worker-b
    uid: 282356b3-0453-51ee-ad42-de0d800f104a
  spec:
    taints:
    - effect: NoSchedule
      key: dedicated
      value: db
  status:
    allocatable:
      cpu: "4"
      memory: 16Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-01-02T04:04:05Z"
      lastTransitionTime: "2026-01-02T03:04:05Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: proxy
    namespace: shop
    uid: 76e28923-8f4e-5e7a-97b0-23465a795bb2
  spec:
    containers:
    - image: app
      name: app
      resources:
        requests:
          cpu: 100m
    nodeName: worker-a
  status:
    containerStatuses:
    - image: app
      imageID: ""
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      state:
        waiting:
          reason: ContainerCreating
    phase: Pending
    startTime: "2026-01-02T03:04:05Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    labels:
      app: web
      pod-template-hash: 5d9c
    name: web-5d9c-runs
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-5d9c
      uid: 9cc8cbf1-f16e-5e8d-8dd0-590a01110d3d
    uid: 51f4a261-a194-5f4a-b857-4d055be008fd
  spec:
    containers:
    - image: app
      name: app
      resources:
        requests:
          cpu: "3"
    nodeName: worker-a
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-01-02T03:04:05Z"
      status: "True"
      type: Ready
    phase: Running
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    labels:
      app: web
      pod-template-hash: 5d9c
    name: web-5d9c-waits
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-5d9c
      uid: 9cc8cbf1-f16e-5e8d-8dd0-590a01110d3d
    uid: d0a72f21-8abc-5f73-babd-82171b56415e
  spec:
    containers:
    - env:
      - name: TOKEN
      image: app
      name: app
      resources:
        requests:
          cpu: "3"
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-01-02T03:04:05Z"
      message: '0/2 nodes are available: 1 Insufficient cpu, 1 node(s) had untolerated
        taint(s). no new claims to deallocate, preemption: 0/2 nodes are available:
        1 No preemption victims found for incoming pod, 1 Preemption is not helpful
        for scheduling.'
      reason: Unschedulable
      status: "False"
      type: PodScheduled
    phase: Pending
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: default
    namespace: shop
    uid: 7e34d5c3-a5f0-5f82-ae44-40580985cc55
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: '{"kind":"","spec":{"replicas":2}}'
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: web
    namespace: shop
    uid: 06720806-7a6c-5641-8d6b-932834c516df
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: web
    strategy: {}
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - env:
          - name: TOKEN
          image: app
          name: app
          resources:
            requests:
              cpu: "3"
  status:
    availableReplicas: 1
    readyReplicas: 1
    replicas: 2
    updatedReplicas: 2
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    labels:
      app: web
      pod-template-hash: 5d9c
    name: web-5d9c
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: Deployment
      name: web
      uid: 06720806-7a6c-5641-8d6b-932834c516df
    uid: 9cc8cbf1-f16e-5e8d-8dd0-590a01110d3d
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: web
        pod-template-hash: 5d9c
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 5d9c
      spec:
        containers:
        - env:
          - name: TOKEN
          image: app
          name: app
          resources:
            requests:
              cpu: "3"
  status:
    readyReplicas: 1
    replicas: 2
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    annotations:
      storageclass.kubernetes.io/is-default-class: "true"
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: fast
    uid: e4f6e04b-69d5-5caa-9e28-1d4a080f99b6
  provisioner: example.com/disk
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: kube-scheduler
    namespace: kube-system
    uid: ac5a4275-631b-5f8d-975c-01d379569fd7
  spec:
    holderIdentity: cp
    leaseDurationSeconds: 15
    renewTime: "2026-01-02T04:04:05.000000Z"
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: images
    uid: 02d18245-f033-5ee6-a28f-4a1bae9e63d3
  spec:
    failurePolicy: Fail
    matchConstraints:
      matchPolicy: Equivalent
      namespaceSelector: {}
      objectSelector: {}
      resourceRules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - pods
        scope: '*'
    paramKind:
      apiVersion: v1
      kind: ConfigMap
    validations:
    - expression: object.spec.containers.all(c, c.image != params.data.banned)
      message: that image is banned
  status: {}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: images
    uid: 9fa1ba58-2018-5518-a469-fd37a9b9ead7
  spec:
    paramRef:
      name: images
      namespace: shop
      parameterNotFoundAction: Deny
    policyName: images
    validationActions:
    - Deny
- apiVersion: v1
  eventTime: null
  firstTimestamp: null
  involvedObject:
    kind: Pod
    name: proxy
    namespace: shop
    uid: 76e28923-8f4e-5e7a-97b0-23465a795bb2
  kind: Event
  lastTimestamp: "2026-01-02T04:04:05Z"
  message: 'MountVolume.SetUp failed for volume "tls" : secret "tls" not found'
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: proxy.failedmount
    namespace: shop
    uid: 19b314aa-addb-5a0a-bb51-58c5ec382e0f
  reason: FailedMount
  reportingComponent: ""
  reportingInstance: ""
  source:
    component: kubelet
  type: Warning
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: shared
    uid: 6785f89d-fa70-5b81-a44c-4cda09022457
  spec:
    namespaceSelector: {}
    resourceGroups:
    - coveredResources:
      - cpu
      flavors:
      - name: any
        resources:
        - name: cpu
          nominalQuota: 400m
- apiVersion: v1
  data:
    banned: legacy
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: images
    namespace: shop
    uid: a09029f7-3878-54ae-81eb-deefda179a1a
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: web
    namespace: shop
    uid: 63d2f178-50d3-5836-a371-803659c53221
  spec:
    maxReplicas: 4
    minReplicas: 2
    scaleTargetRef:
      kind: Deployment
      name: web
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: batch
    namespace: shop
    uid: f92cb2ee-86de-5f5d-92c2-20d0a7a4a747
  spec:
    clusterQueue: shared
- apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    labels:
      kueue.x-k8s.io/queue-name: batch
    name: train
    namespace: shop
    uid: b67317ff-3a17-5323-8e9b-108f9c0e2b1b
  spec:
    pytorchReplicaSpecs:
      Worker:
        replicas: 2
        template:
          spec:
            containers:
            - env:
              - name: TOKEN
              image: legacy
              name: app
              resources:
                requests:
                  cpu: 250m
    runPolicy:
      suspend: true
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: pytorchjob-train
    namespace: shop
    ownerReferences:
    - apiVersion: kubeflow.org/v1
      controller: true
      kind: PyTorchJob
      name: train
      uid: b67317ff-3a17-5323-8e9b-108f9c0e2b1b
    uid: 0716573e-f104-56e7-b5c7-c650c9fb39b3
  spec:
    queueName: batch
  status:
    conditions:
    - lastTransitionTime: "2026-01-02T03:04:05Z"
      message: 'couldn''t assign flavors to pod set worker: insufficient quota for
        cpu in flavor any, request > maximum capacity (500m > 400m)'
      reason: Pending
      status: "False"
      type: QuotaReserved
kind: List
