apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-03-01T00:00:01Z"
  labels:
    kubernetes.io/metadata.name: blue
    team: red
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
    example.com/disk: hdd
    example.com/rack: "3"
    kubernetes.io/hostname: node-0
    topology.kubernetes.io/zone: zone-b
  name: node-0
  resourceVersion: "3"
  uid: 00000000-0000-4000-8000-000000000003
spec:
  taints:
  - effect: NoSchedule
    key: dedicated
status:
  allocatable:
    cpu: "2"
    ephemeral-storage: 50Gi
    memory: 16Gi
    pods: "110"
  capacity:
    cpu: "2"
    ephemeral-storage: 50Gi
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
    topology.kubernetes.io/zone: zone-b
  name: node-1
  resourceVersion: "4"
  uid: 00000000-0000-4000-8000-000000000004
spec: {}
status:
  allocatable:
    cpu: "8"
    ephemeral-storage: 50Gi
    example.com/widget: "2"
    memory: 4Gi
    pods: "4"
  capacity:
    cpu: "8"
    ephemeral-storage: 50Gi
    example.com/widget: "2"
    memory: 4Gi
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
kind: Pod
metadata:
  creationTimestamp: "2026-03-01T00:00:54Z"
  labels:
    app: cache
    track: stable
  name: pending-53
  namespace: blue
  resourceVersion: "54"
  uid: 00000000-0000-4000-8000-000000000054
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchFields:
          - key: metadata.name
            operator: In
            values:
            - node-0
  containers:
  - image: registry.example.com/app:1
    imagePullPolicy: IfNotPresent
    name: main
    ports:
    - containerPort: 443
      hostIP: 192.0.2.1
      hostPort: 443
      protocol: TCP
    resources:
      requests:
        cpu: "7"
        memory: 1Gi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  resources:
    requests:
      cpu: "3"
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  topologySpreadConstraints:
  - labelSelector:
      matchExpressions:
      - key: track
        operator: In
        values:
        - canary
    maxSkew: 1
    topologyKey: example.com/rack
    whenUnsatisfiable: DoNotSchedule
  - labelSelector:
      matchLabels:
        app: cache
    matchLabelKeys:
    - track
    maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: DoNotSchedule
status:
  nominatedNodeName: node-0
  phase: Pending
