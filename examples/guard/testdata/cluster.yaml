apiVersion: v1
podfit:
  format: 1
  listed:
  - Namespace
  - Node
  - Pod
  - PersistentVolume
  - PersistentVolumeClaim
  - ResourceQuota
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
  serverVersion: v1.34.3
  warnings:
  - code: CaptureNotServed
    message: the cluster does not serve devicetaintrules.resource.k8s.io in a version
      that podfit reads
  - code: CaptureNotServed
    message: the cluster does not serve mutatingadmissionpolicies.admissionregistration.k8s.io
      in a version that podfit reads
items:
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T14:02:49Z"
    labels:
      kubernetes.io/metadata.name: billing
    name: billing
    uid: 043399cf-4149-48c0-91b4-7ba51eea3203
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T14:02:43Z"
    labels:
      kubernetes.io/metadata.name: default
    name: default
    uid: 11b815b7-51b6-415d-86f9-c89d382c1d59
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T14:02:43Z"
    labels:
      kubernetes.io/metadata.name: kube-node-lease
    name: kube-node-lease
    uid: b12987ab-42b6-4d52-b4e1-c90fb2328b73
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T14:02:43Z"
    labels:
      kubernetes.io/metadata.name: kube-public
    name: kube-public
    uid: ae371b7f-e7dc-4165-8bf3-71962874dc37
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T14:02:43Z"
    labels:
      kubernetes.io/metadata.name: kube-system
    name: kube-system
    uid: de408097-8154-443b-904e-672d76cc6ad9
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T14:02:49Z"
    labels:
      kubernetes.io/metadata.name: shop
    name: shop
    uid: 1b3dbde4-811f-4eac-bd15-f671632709fd
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T14:02:49Z"
    labels:
      kubernetes.io/hostname: general-a
      pool: general
      topology.kubernetes.io/zone: eu-1a
    name: general-a
    uid: 5d8deb85-c46d-40a2-927f-fa2988111542
  spec: {}
  status:
    allocatable:
      cpu: "4"
      memory: 16Gi
      pods: "110"
    capacity:
      cpu: "4"
      memory: 16Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: null
      lastTransitionTime: null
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
      kubeletVersion: v1.34.3
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T14:02:49Z"
    labels:
      kubernetes.io/hostname: general-b
      pool: general
      topology.kubernetes.io/zone: eu-1b
    name: general-b
    uid: e94d6ba3-181e-4cf3-87e7-02b587dc2944
  spec: {}
  status:
    allocatable:
      cpu: "4"
      memory: 16Gi
      pods: "110"
    capacity:
      cpu: "4"
      memory: 16Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: null
      lastTransitionTime: null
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
      kubeletVersion: v1.34.3
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T14:02:49Z"
    labels:
      kubernetes.io/hostname: general-c
      pool: general
      topology.kubernetes.io/zone: eu-1c
    name: general-c
    uid: 3a8934e8-1045-4141-9700-c631d3dc9fc2
  spec: {}
  status:
    allocatable:
      cpu: "4"
      memory: 16Gi
      pods: "110"
    capacity:
      cpu: "4"
      memory: 16Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: null
      lastTransitionTime: null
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
      kubeletVersion: v1.34.3
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T14:02:49Z"
    labels:
      kubernetes.io/hostname: memory-a
      pool: memory
      topology.kubernetes.io/zone: eu-1a
    name: memory-a
    uid: 5f933f32-8c13-4c72-8ecc-8f65f2ffd5c9
  spec:
    taints:
    - effect: NoSchedule
      key: pool
      value: memory
  status:
    allocatable:
      cpu: "4"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "4"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: null
      lastTransitionTime: null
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
      kubeletVersion: v1.34.3
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T14:02:49Z"
    labels:
      kubernetes.io/hostname: memory-b
      pool: memory
      topology.kubernetes.io/zone: eu-1b
    name: memory-b
    uid: 387e2912-4edb-4ecf-8920-03fe66abe948
  spec:
    taints:
    - effect: NoSchedule
      key: pool
      value: memory
  status:
    allocatable:
      cpu: "4"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "4"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: null
      lastTransitionTime: null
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
      kubeletVersion: v1.34.3
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T14:02:49Z"
    labels:
      kubernetes.io/hostname: memory-c
      pool: memory
      topology.kubernetes.io/zone: eu-1c
    name: memory-c
    uid: 92036abc-62ea-4a9c-ab17-80fd88f1c82b
  spec:
    taints:
    - effect: NoSchedule
      key: pool
      value: memory
  status:
    allocatable:
      cpu: "4"
      memory: 64Gi
      pods: "110"
    capacity:
      cpu: "4"
      memory: 64Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: null
      lastTransitionTime: null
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
      kubeletVersion: v1.34.3
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T14:02:50Z"
    generation: 1
    name: invoices-a
    namespace: billing
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: invoices
      uid: 5b0f6a0e-3c57-4f0b-9a55-2f1d7c9e8a41
    uid: cb363546-7846-4eac-b509-b46651327819
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.example.com/billing/invoices:3
      imagePullPolicy: IfNotPresent
      name: main
      resources:
        requests:
          cpu: "1"
          memory: 4Gi
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: general-a
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    phase: Running
    qosClass: Burstable
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T14:02:50Z"
    generation: 1
    name: invoices-b
    namespace: billing
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: invoices
      uid: 5b0f6a0e-3c57-4f0b-9a55-2f1d7c9e8a41
    uid: db051e77-99f9-4c00-bd26-5d3fd3c5afb0
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.example.com/billing/invoices:3
      imagePullPolicy: IfNotPresent
      name: main
      resources:
        requests:
          cpu: "1"
          memory: 4Gi
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: general-b
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    phase: Running
    qosClass: Burstable
- apiVersion: v1
  kind: ResourceQuota
  metadata:
    creationTimestamp: "2026-12-25T14:02:49Z"
    name: compute
    namespace: shop
    uid: b65ef604-7224-481f-ad53-42653a574c10
  spec:
    hard:
      requests.cpu: "8"
  status:
    hard:
      requests.cpu: "8"
    used:
      requests.cpu: "0"
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-12-25T14:02:49Z"
    name: default
    namespace: billing
    uid: 34f9d527-8ba0-4293-bfb1-0c39e1935968
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-12-25T14:02:49Z"
    name: default
    namespace: kube-system
    uid: 68156bc4-8ebc-4d56-9281-b08f9d6a2dd0
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-12-25T14:02:49Z"
    name: default
    namespace: shop
    uid: 151c19c9-027f-471f-a8ef-81da3c6fcab8
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: "2026-12-25T14:02:47Z"
    labels:
      component: apiserver
      provider: kubernetes
    name: kubernetes
    namespace: default
    uid: 7dc4b0c5-746e-4e7b-afc2-297f59701d83
  spec:
    clusterIP: 192.0.2.1
    clusterIPs:
    - 192.0.2.1
    internalTrafficPolicy: Cluster
    ipFamilies:
    - IPv4
    ipFamilyPolicy: SingleStack
    ports:
    - name: https
      port: 443
      protocol: TCP
      targetPort: 58971
    sessionAffinity: None
    type: ClusterIP
  status:
    loadBalancer: {}
- apiVersion: scheduling.k8s.io/v1
  description: Used for system critical pods that must run in the cluster, but can
    be moved to another node if necessary.
  kind: PriorityClass
  metadata:
    creationTimestamp: "2026-12-25T14:02:43Z"
    generation: 1
    name: system-cluster-critical
    uid: f9ce1abd-6247-4369-a134-56f48756b408
  preemptionPolicy: PreemptLowerPriority
  value: 2000000000
- apiVersion: scheduling.k8s.io/v1
  description: Used for system critical pods that must not be moved from their current
    node.
  kind: PriorityClass
  metadata:
    creationTimestamp: "2026-12-25T14:02:43Z"
    generation: 1
    name: system-node-critical
    uid: 017b0714-ffe0-4f5d-9131-b82a9bee0c70
  preemptionPolicy: PreemptLowerPriority
  value: 2000001000
kind: List
