apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-03-01T00:00:01Z"
  labels:
    kubernetes.io/metadata.name: blue
    team: blue
  name: blue
  resourceVersion: "1"
  uid: 00000000-0000-4000-8000-000000000001
spec: {}
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-03-01T00:00:02Z"
  labels:
    kubernetes.io/metadata.name: green
    team: red
  name: green
  resourceVersion: "2"
  uid: 00000000-0000-4000-8000-000000000002
spec: {}
status:
  phase: Active
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2026-03-01T00:00:03Z"
  labels:
    example.com/disk: ssd
    example.com/rack: "2"
    kubernetes.io/hostname: node-0
    topology.kubernetes.io/zone: zone-b
  name: node-0
  resourceVersion: "3"
  uid: 00000000-0000-4000-8000-000000000003
spec: {}
status:
  allocatable:
    cpu: "4"
    ephemeral-storage: 50Gi
    memory: 8Gi
    pods: "4"
  capacity:
    cpu: "4"
    ephemeral-storage: 50Gi
    memory: 8Gi
    pods: "4"
  conditions:
  - lastHeartbeatTime: null
    lastTransitionTime: null
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  declaredFeatures:
  - RestartAllContainersOnContainerExits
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
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2026-03-01T00:00:04Z"
  labels:
    example.com/disk: ssd
    kubernetes.io/hostname: node-1
    topology.kubernetes.io/zone: zone-c
  name: node-1
  resourceVersion: "4"
  uid: 00000000-0000-4000-8000-000000000004
spec: {}
status:
  allocatable:
    cpu: "4"
    ephemeral-storage: 50Gi
    example.com/gpu: "2"
    memory: 8Gi
    pods: "110"
  capacity:
    cpu: "4"
    ephemeral-storage: 50Gi
    example.com/gpu: "2"
    memory: 8Gi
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
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  creationTimestamp: "2026-03-01T00:00:31Z"
  name: gpu
  resourceVersion: "31"
  uid: 00000000-0000-4000-8000-000000000031
spec:
  extendedResourceName: example.com/gpu
  selectors:
  - cel:
      expression: device.driver == "gpu.example.com"
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  creationTimestamp: "2026-03-01T00:00:32Z"
  name: slice-31
  resourceVersion: "32"
  uid: 00000000-0000-4000-8000-000000000032
spec:
  devices:
  - attributes:
      model:
        string: small
    name: gpu-0
  - attributes:
      model:
        string: large
    name: gpu-1
  driver: gpu.example.com
  nodeName: node-0
  pool:
    generation: 1
    name: node-0
    resourceSliceCount: 1
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-03-01T00:00:54Z"
  labels:
    app: web
    track: canary
  name: pending-53
  namespace: green
  resourceVersion: "54"
  uid: 00000000-0000-4000-8000-000000000054
spec:
  containers:
  - image: registry.example.com/app:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      claims:
      - name: claim-0
      requests:
        cpu: "1"
        memory: 512Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  overhead:
    cpu: 500m
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  resourceClaims:
  - name: claim-0
    resourceClaimTemplateName: gpu-template
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  topologySpreadConstraints:
  - labelSelector:
      matchLabels:
        app: db
    maxSkew: 2
    nodeTaintsPolicy: Honor
    topologyKey: example.com/rack
    whenUnsatisfiable: DoNotSchedule
status:
  phase: Pending
  resourceClaimStatuses:
  - name: claim-0
    resourceClaimName: pending-53-claim-0-54
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  creationTimestamp: "2026-03-01T00:00:55Z"
  name: pending-53-claim-0-54
  namespace: green
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: Pod
    name: pending-53
    uid: 00000000-0000-4000-8000-000000000054
  resourceVersion: "55"
  uid: 00000000-0000-4000-8000-000000000055
spec:
  devices:
    requests:
    - exactly:
        allocationMode: ExactCount
        count: 1
        deviceClassName: gpu
        selectors:
        - cel:
            expression: device.attributes["gpu.example.com"].model == "large"
      name: gpu
status: {}
