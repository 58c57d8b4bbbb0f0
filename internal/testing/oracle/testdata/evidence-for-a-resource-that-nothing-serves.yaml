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
    team: green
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
  creationTimestamp: "2026-03-01T00:00:06Z"
  labels:
    example.com/disk: hdd
    kubernetes.io/hostname: node-3
    topology.kubernetes.io/zone: zone-c
  name: node-3
  resourceVersion: "6"
  uid: 00000000-0000-4000-8000-000000000006
spec: {}
status:
  allocatable:
    cpu: "8"
    ephemeral-storage: 50Gi
    example.com/gpu: "1"
    memory: 8Gi
    pods: "4"
  capacity:
    cpu: "8"
    ephemeral-storage: 50Gi
    example.com/gpu: "1"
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
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  creationTimestamp: "2026-03-01T00:00:30Z"
  name: gpu
  resourceVersion: "30"
  uid: 00000000-0000-4000-8000-000000000030
spec:
  extendedResourceName: example.com/gpu
  selectors:
  - cel:
      expression: device.driver == "gpu.example.com"
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-03-01T00:00:56Z"
  labels:
    app: db
    track: canary
  name: pending-55
  namespace: green
  resourceVersion: "56"
  uid: 00000000-0000-4000-8000-000000000056
spec:
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - preference:
          matchExpressions:
          - key: example.com/rack
            operator: Lt
            values:
            - "2"
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - zone-b
        weight: 50
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchExpressions:
          - key: track
            operator: In
            values:
            - canary
        topologyKey: example.com/rack
  containers:
  - image: registry.example.com/app:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        example.com/gpu: "2"
        example.com/widget: "2"
      requests:
        cpu: 500m
        example.com/gpu: "2"
        example.com/widget: "2"
        memory: 1Gi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  overhead:
    cpu: 500m
  preemptionPolicy: PreemptLowerPriority
  priority: 100
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  volumes:
  - name: volume-0
    persistentVolumeClaim:
      claimName: data-0
status:
  phase: Pending
