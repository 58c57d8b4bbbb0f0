# Nothing is stuck here: a rollout is half done, one Job has failed and one runs in another cluster.
apiVersion: v1
kind: Node
metadata: {name: worker-1, uid: worker-1, creationTimestamp: "2026-01-01T09:00:00Z"}
status:
  allocatable: {cpu: "8", memory: 16Gi, pods: "110"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: rolling, uid: rolling, generation: 2, creationTimestamp: "2026-01-01T10:00:00Z"}
spec:
  replicas: 2
  selector: {matchLabels: {app: rolling}}
  template:
    metadata: {labels: {app: rolling}}
    spec: {containers: [{name: app, image: "app:2"}]}
status: {observedGeneration: 2, replicas: 2, readyReplicas: 2, currentReplicas: 1, updatedReplicas: 1,
  currentRevision: rolling-old, updateRevision: rolling-new}
---
apiVersion: v1
kind: Pod
metadata:
  name: rolling-0
  uid: rolling-0
  creationTimestamp: "2026-01-01T10:00:00Z"
  labels: {app: rolling, controller-revision-hash: rolling-old}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: rolling, uid: rolling, controller: true}]
spec: {nodeName: worker-1, containers: [{name: app, image: "app:1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: rolling-1
  uid: rolling-1
  creationTimestamp: "2026-01-01T11:59:00Z"
  labels: {app: rolling, controller-revision-hash: rolling-new}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: rolling, uid: rolling, controller: true}]
spec: {nodeName: worker-1, containers: [{name: app, image: "app:2"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: failed, uid: failed, creationTimestamp: "2026-01-01T11:00:00Z"}
spec:
  backoffLimit: 0
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
status:
  startTime: "2026-01-01T11:00:00Z"
  failed: 1
  conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded, message: Job has reached the specified backoff limit}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: remote, uid: remote, creationTimestamp: "2026-01-01T11:00:00Z"}
spec:
  managedBy: kueue.x-k8s.io/multikueue
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
