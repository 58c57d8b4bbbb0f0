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
  creationTimestamp: "2026-03-01T00:00:03Z"
  labels:
    example.com/disk: hdd
    kubernetes.io/hostname: node-0
    topology.kubernetes.io/zone: zone-a
  name: node-0
  resourceVersion: "3"
  uid: 00000000-0000-4000-8000-000000000003
spec: {}
status:
  allocatable:
    cpu: "8"
    ephemeral-storage: 10Gi
    memory: 16Gi
    pods: "4"
  capacity:
    cpu: "8"
    ephemeral-storage: 10Gi
    memory: 16Gi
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
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  creationTimestamp: "2026-03-01T00:00:06Z"
  name: local
  resourceVersion: "6"
  uid: 00000000-0000-4000-8000-000000000006
provisioner: kubernetes.io/no-provisioner
reclaimPolicy: Delete
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolume
metadata:
  creationTimestamp: "2026-03-01T00:00:13Z"
  name: volume-12
  resourceVersion: "13"
  uid: 00000000-0000-4000-8000-000000000013
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 10Gi
  local:
    path: /mnt/disk
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: kubernetes.io/hostname
          operator: In
          values:
          - node-0
  persistentVolumeReclaimPolicy: Retain
  storageClassName: local
  volumeMode: Filesystem
status:
  phase: Available
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  creationTimestamp: "2026-03-01T00:00:24Z"
  name: data-1
  namespace: green
  resourceVersion: "24"
  uid: 00000000-0000-4000-8000-000000000024
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 8Gi
  storageClassName: local
  volumeMode: Filesystem
status:
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-03-01T00:00:36Z"
  labels:
    app: web
    track: stable
  name: pending-35
  namespace: green
  resourceVersion: "36"
  uid: 00000000-0000-4000-8000-000000000036
spec:
  containers:
  - image: registry.example.com/app:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      requests:
        cpu: 100m
        memory: 128Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: -10
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  volumes:
  - name: volume-0
    persistentVolumeClaim:
      claimName: data-1
  - name: volume-1
    persistentVolumeClaim:
      claimName: data-1
status:
  phase: Pending
