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
    topology.kubernetes.io/zone: zone-a
  name: node-0
  resourceVersion: "3"
  uid: 00000000-0000-4000-8000-000000000003
spec: {}
status:
  allocatable:
    cpu: "4"
    ephemeral-storage: 10Gi
    example.com/widget: "1"
    memory: 16Gi
    pods: "4"
  capacity:
    cpu: "4"
    ephemeral-storage: 10Gi
    example.com/widget: "1"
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
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  creationTimestamp: "2026-03-01T00:00:28Z"
  name: data-2
  namespace: green
  resourceVersion: "28"
  uid: 00000000-0000-4000-8000-000000000028
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 2Gi
  storageClassName: immediate
  volumeMode: Filesystem
status:
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-03-01T00:01:09Z"
  labels:
    app: web
    track: canary
  name: pending-68
  namespace: green
  resourceVersion: "69"
  uid: 00000000-0000-4000-8000-000000000069
spec:
  containers:
  - image: registry.example.com/app:1
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      requests:
        cpu: "1"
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
      claimName: data-2
  - ephemeral:
      volumeClaimTemplate:
        metadata: {}
        spec:
          accessModes:
          - ReadWriteOnce
          resources:
            requests:
              storage: 2Gi
          storageClassName: dynamic
          volumeMode: Filesystem
    name: volume-1
status:
  phase: Pending
