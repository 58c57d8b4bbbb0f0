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
  creationTimestamp: "2026-03-01T00:00:09Z"
  labels:
    example.com/disk: hdd
    example.com/rack: "1"
    kubernetes.io/hostname: node-6
    topology.kubernetes.io/zone: zone-b
  name: node-6
  resourceVersion: "9"
  uid: 00000000-0000-4000-8000-000000000009
spec:
  taints:
  - effect: NoExecute
    key: maintenance
    value: batch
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
kind: PersistentVolumeClaim
metadata:
  annotations:
    pv.kubernetes.io/bind-completed: "yes"
  creationTimestamp: "2026-03-01T00:00:52Z"
  name: data-3
  namespace: green
  resourceVersion: "52"
  uid: 00000000-0000-4000-8000-000000000052
spec:
  accessModes:
  - ReadWriteOncePod
  resources:
    requests:
      storage: 5Gi
  storageClassName: dynamic
  volumeMode: Filesystem
  volumeName: volume-52
status:
  phase: Bound
---
apiVersion: v1
kind: PersistentVolume
metadata:
  creationTimestamp: "2026-03-01T00:00:53Z"
  name: volume-52
  resourceVersion: "53"
  uid: 00000000-0000-4000-8000-000000000053
spec:
  accessModes:
  - ReadWriteOncePod
  capacity:
    storage: 10Gi
  claimRef:
    kind: PersistentVolumeClaim
    name: data-3
    namespace: green
    uid: 00000000-0000-4000-8000-000000000052
  csi:
    driver: block.csi.example.com
    volumeHandle: volume-52
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.kubernetes.io/zone
          operator: In
          values:
          - zone-b
  persistentVolumeReclaimPolicy: Retain
  storageClassName: dynamic
  volumeMode: Filesystem
status:
  phase: Bound
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-03-01T00:01:51Z"
  labels:
    app: cache
    track: stable
  name: pending-110
  namespace: green
  resourceVersion: "111"
  uid: 00000000-0000-4000-8000-000000000111
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: NotIn
            values:
            - zone-b
          - key: topology.kubernetes.io/zone
            operator: NotIn
            values:
            - zone-b
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels:
            app: cache
        topologyKey: kubernetes.io/hostname
  containers:
  - image: registry.example.com/app:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      requests:
        cpu: "4"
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
  tolerations:
  - effect: NoSchedule
    key: maintenance
    value: batch
  volumes:
  - name: volume-0
    persistentVolumeClaim:
      claimName: data-3
  - iscsi:
      iqn: iqn.2026-03.com.example:disk
      iscsiInterface: default
      lun: 0
      readOnly: true
      targetPortal: 192.0.2.10:3260
    name: volume-1
status:
  nominatedNodeName: node-6
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-03-01T00:01:52Z"
  labels:
    app: cache
    track: stable
  name: pending-111
  namespace: blue
  resourceVersion: "112"
  uid: 00000000-0000-4000-8000-000000000112
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: NotIn
            values:
            - zone-b
          - key: topology.kubernetes.io/zone
            operator: NotIn
            values:
            - zone-b
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels:
            app: cache
        topologyKey: kubernetes.io/hostname
  containers:
  - image: registry.example.com/app:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      requests:
        cpu: "4"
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
  tolerations:
  - effect: NoSchedule
    key: maintenance
    value: batch
  volumes:
  - name: volume-0
    persistentVolumeClaim:
      claimName: data-3
  - iscsi:
      iqn: iqn.2026-03.com.example:disk
      iscsiInterface: default
      lun: 0
      readOnly: true
      targetPortal: 192.0.2.10:3260
    name: volume-1
status:
  nominatedNodeName: node-6
  phase: Pending
