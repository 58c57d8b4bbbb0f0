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
    example.com/rack: "1"
    kubernetes.io/hostname: node-0
  name: node-0
  resourceVersion: "3"
  uid: 00000000-0000-4000-8000-000000000003
spec:
  taints:
  - effect: NoExecute
    key: dedicated
status:
  allocatable:
    cpu: "4"
    ephemeral-storage: 50Gi
    memory: 8Gi
    pods: "110"
  capacity:
    cpu: "4"
    ephemeral-storage: 50Gi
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
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata:
  creationTimestamp: "2026-03-01T00:00:11Z"
  name: node-0
  resourceVersion: "11"
  uid: 00000000-0000-4000-8000-000000000011
spec:
  drivers:
  - allocatable:
      count: 1
    name: block.csi.example.com
    nodeID: node-0
    topologyKeys: null
status: {}
---
apiVersion: v1
kind: PersistentVolume
metadata:
  creationTimestamp: "2026-03-01T00:00:18Z"
  name: volume-17
  resourceVersion: "18"
  uid: 00000000-0000-4000-8000-000000000018
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 10Gi
  claimRef:
    kind: PersistentVolumeClaim
    name: data-1
    namespace: blue
    uid: 00000000-0000-4000-8000-000000000017
  csi:
    driver: block.csi.example.com
    volumeHandle: volume-17
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.kubernetes.io/zone
          operator: In
          values:
          - zone-c
  persistentVolumeReclaimPolicy: Retain
  storageClassName: dynamic
  volumeMode: Filesystem
status:
  phase: Bound
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata:
  creationTimestamp: "2026-03-01T00:00:19Z"
  name: attachment-18
  resourceVersion: "19"
  uid: 00000000-0000-4000-8000-000000000019
spec:
  attacher: block.csi.example.com
  nodeName: node-0
  source:
    persistentVolumeName: volume-17
status:
  attached: false
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    pv.kubernetes.io/bind-completed: "yes"
  creationTimestamp: "2026-03-01T00:00:20Z"
  name: data-0
  namespace: green
  resourceVersion: "20"
  uid: 00000000-0000-4000-8000-000000000020
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 2Gi
  storageClassName: dynamic
  volumeMode: Filesystem
  volumeName: volume-20
status:
  phase: Bound
---
apiVersion: v1
kind: PersistentVolume
metadata:
  creationTimestamp: "2026-03-01T00:00:21Z"
  name: volume-20
  resourceVersion: "21"
  uid: 00000000-0000-4000-8000-000000000021
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 10Gi
  claimRef:
    kind: PersistentVolumeClaim
    name: data-0
    namespace: green
    uid: 00000000-0000-4000-8000-000000000020
  csi:
    driver: block.csi.example.com
    volumeHandle: volume-20
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.kubernetes.io/zone
          operator: In
          values:
          - zone-c
  persistentVolumeReclaimPolicy: Retain
  storageClassName: dynamic
  volumeMode: Filesystem
status:
  phase: Bound
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-03-01T00:01:00Z"
  labels:
    app: db
    track: stable
  name: pending-59
  namespace: green
  resourceVersion: "60"
  uid: 00000000-0000-4000-8000-000000000060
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
          - key: metadata.name
            operator: In
            values:
            - node-0
  containers:
  - image: registry.example.com/app:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      requests:
        cpu: 250m
        memory: 1Gi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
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
    maxSkew: 2
    nodeAffinityPolicy: Ignore
    topologyKey: topology.kubernetes.io/zone
    whenUnsatisfiable: DoNotSchedule
  volumes:
  - name: volume-0
    persistentVolumeClaim:
      claimName: data-0
status:
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-03-01T00:01:01Z"
  labels:
    app: db
    track: stable
  name: pending-60
  namespace: green
  resourceVersion: "61"
  uid: 00000000-0000-4000-8000-000000000061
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
          - key: metadata.name
            operator: In
            values:
            - node-0
  containers:
  - image: registry.example.com/app:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      requests:
        cpu: 250m
        memory: 1Gi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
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
    maxSkew: 2
    nodeAffinityPolicy: Ignore
    topologyKey: topology.kubernetes.io/zone
    whenUnsatisfiable: DoNotSchedule
  volumes:
  - name: volume-0
    persistentVolumeClaim:
      claimName: data-0
status:
  nominatedNodeName: node-0
  phase: Pending
