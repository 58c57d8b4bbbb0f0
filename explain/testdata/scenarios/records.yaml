# Failures that only the cluster's own records show, one in each namespace. It was dumped at 12:00.
apiVersion: v1
kind: Node
metadata: {name: worker-1, uid: worker-1, creationTimestamp: "2026-01-01T09:00:00Z"}
status:
  allocatable: {cpu: "8", memory: 16Gi, pods: "110"}
  conditions:
  - {type: Ready, status: "True", lastHeartbeatTime: "2026-01-01T12:00:00Z"}
---
apiVersion: v1
kind: Node
metadata: {name: worker-2, uid: worker-2, creationTimestamp: "2026-01-01T09:00:00Z"}
status:
  allocatable: {cpu: "8", memory: 16Gi, pods: "110"}
  conditions:
  - {type: Ready, status: "True", lastHeartbeatTime: "2026-01-01T12:00:00Z"}
---
apiVersion: v1
kind: Node
metadata: {name: gone, uid: gone, creationTimestamp: "2026-01-01T09:00:00Z"}
status:
  allocatable: {cpu: "8", memory: 16Gi, pods: "110"}
  conditions:
  - {type: Ready, status: "Unknown", lastHeartbeatTime: "2026-01-01T11:20:00Z", lastTransitionTime: "2026-01-01T11:21:00Z",
     reason: NodeStatusUnknown, message: Kubelet stopped posting node status.}
spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]}
---
# The Event is of the newer API version.
apiVersion: v1
kind: Pod
metadata: {namespace: mount, name: mount, uid: mount, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {nodeName: worker-1, containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status: {phase: Pending}
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {namespace: mount, name: mount.1}
regarding: {kind: Pod, namespace: mount, name: mount, uid: mount}
reportingController: kubelet
eventTime: "2026-01-01T11:01:00.000000Z"
series: {count: 30, lastObservedTime: "2026-01-01T11:58:00.000000Z"}
reason: FailedMount
note: 'MountVolume.SetUp failed for volume "tls" : secret "tls" not found'
---
# A later success overtakes the failure.
apiVersion: v1
kind: Pod
metadata: {namespace: recovered, name: recovered, uid: recovered, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {nodeName: worker-1, containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status: {phase: Pending}
---
apiVersion: v1
kind: Event
metadata: {namespace: recovered, name: recovered.failedcreatepodsandbox}
involvedObject: {kind: Pod, name: recovered, uid: recovered}
source: {component: kubelet}
lastTimestamp: "2026-01-01T11:57:00Z"
reason: FailedCreatePodSandBox
message: no address is free
---
apiVersion: v1
kind: Event
metadata: {namespace: recovered, name: recovered.pulling}
involvedObject: {kind: Pod, name: recovered, uid: recovered}
source: {component: kubelet}
lastTimestamp: "2026-01-01T11:59:00Z"
reason: Pulling
message: Pulling image "app"
---
# The failure is that of an earlier pod with the same name.
apiVersion: v1
kind: Pod
metadata: {namespace: namesake, name: namesake, uid: namesake, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {nodeName: worker-1, containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status: {phase: Pending}
---
apiVersion: v1
kind: Event
metadata: {namespace: namesake, name: namesake.failedmount}
involvedObject: {kind: Pod, name: namesake, uid: earlier}
source: {component: kubelet}
lastTimestamp: "2026-01-01T11:59:00Z"
reason: FailedMount
message: timed out
---
apiVersion: v1
kind: Pod
metadata: {namespace: rejected, name: rejected, uid: rejected, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {nodeName: worker-1, containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status: {phase: Failed, reason: OutOfcpu, message: "Pod was rejected: Node didn't have enough resource: cpu"}
---
apiVersion: v1
kind: Pod
metadata: {namespace: stranded, name: stranded, uid: stranded, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {nodeName: gone, containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status: {phase: Pending}
---
apiVersion: v1
kind: Pod
metadata: {namespace: slow, name: slow, uid: slow, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {nodeName: worker-1, containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status:
  phase: Pending
  startTime: "2026-01-01T11:00:00Z"
  containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
---
apiVersion: v1
kind: Pod
metadata: {namespace: huge, name: huge, uid: huge, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {containers: [{name: app, image: app, resources: {requests: {cpu: "64"}}}]}
status: {phase: Pending}
---
apiVersion: v1
kind: Event
metadata: {namespace: huge, name: huge.nottriggerscaleup}
involvedObject: {kind: Pod, name: huge, uid: huge}
source: {component: cluster-autoscaler}
lastTimestamp: "2026-01-01T11:59:00Z"
reason: NotTriggerScaleUp
message: "pod didn't trigger scale-up: 1 max node group size reached"
---
apiVersion: v1
kind: Pod
metadata: {namespace: vetoed, name: vetoed, uid: vetoed, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status:
  phase: Pending
  conditions:
  - {type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: "2026-01-01T11:00:00Z",
     message: "0/3 nodes are available: 3 node(s) had no licence."}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: disks, uid: disks, creationTimestamp: "2026-01-01T11:00:00Z"}
provisioner: disk.example.com
volumeBindingMode: Immediate
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {namespace: unprovisioned, name: data, uid: data, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {storageClassName: disks, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Ti}}}
status: {phase: Pending}
---
apiVersion: v1
kind: Event
metadata: {namespace: unprovisioned, name: data.provisioningfailed}
involvedObject: {kind: PersistentVolumeClaim, name: data, uid: data}
source: {component: disk.example.com}
lastTimestamp: "2026-01-01T11:59:00Z"
reason: ProvisioningFailed
message: the account has no disk quota left
---
apiVersion: v1
kind: Pod
metadata: {namespace: unprovisioned, name: unprovisioned, uid: unprovisioned, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status: {phase: Pending}
---
# The first pod of an update crashes.
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: crashing, name: crashing, uid: crashing, creationTimestamp: "2026-01-01T10:00:00Z", generation: 2}
spec:
  replicas: 2
  selector: {matchLabels: {app: crashing}}
  template:
    metadata: {labels: {app: crashing}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status:
  observedGeneration: 2
  replicas: 2
  readyReplicas: 1
  updatedReplicas: 1
  currentRevision: old
  updateRevision: new
---
apiVersion: v1
kind: Pod
metadata: {namespace: crashing, name: crashing-0, uid: crashing-0, creationTimestamp: "2026-01-01T11:00:00Z",
  labels: {app: crashing, controller-revision-hash: old}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: crashing, uid: crashing, controller: true}]}
spec: {nodeName: worker-1, containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: crashing, name: crashing-1, uid: crashing-1, creationTimestamp: "2026-01-01T11:00:00Z",
  labels: {app: crashing, controller-revision-hash: new}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: crashing, uid: crashing, controller: true}]}
spec: {nodeName: worker-2, containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status:
  phase: Running
  conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-01-01T11:30:00Z"}]
  containerStatuses: [{name: app, state: {waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container=app}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: lingering, name: lingering, uid: lingering, creationTimestamp: "2026-01-01T10:00:00Z", generation: 1}
spec:
  replicas: 1
  selector: {matchLabels: {app: lingering}}
  template:
    metadata: {labels: {app: lingering}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status:
  observedGeneration: 1
  replicas: 1
---
apiVersion: v1
kind: Pod
metadata: {namespace: lingering, name: lingering-0, uid: lingering-0, creationTimestamp: "2026-01-01T11:00:00Z",
  deletionTimestamp: "2026-01-01T11:26:00Z",
  labels: {app: lingering}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: lingering, uid: lingering, controller: true}]}
spec: {nodeName: gone, containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status: {phase: Running}
---
# No pod runs to show the sidecar.
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: outgrown, name: outgrown, uid: outgrown, creationTimestamp: "2026-01-01T10:00:00Z", generation: 1}
spec:
  replicas: 2
  selector: {matchLabels: {app: outgrown}}
  template:
    metadata: {labels: {app: outgrown}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status:
  observedGeneration: 1
  conditions:
  - type: ReplicaFailure
    status: "True"
    reason: FailedCreate
    lastTransitionTime: "2026-01-01T11:55:00Z"
    message: 'pods "outgrown-x" is forbidden: exceeded quota: cpu, requested: requests.cpu=1500m, used: requests.cpu=0, limited: requests.cpu=1'
---
apiVersion: v1
kind: ResourceQuota
metadata: {namespace: outgrown, name: cpu, uid: cpu, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {hard: {requests.cpu: "1"}}
status: {hard: {requests.cpu: "1"}, used: {requests.cpu: "0"}}
---
# Its one pod shows the sidecar.
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: meshed, name: meshed, uid: meshed, creationTimestamp: "2026-01-01T10:00:00Z", generation: 1}
spec:
  replicas: 2
  selector: {matchLabels: {app: meshed}}
  template:
    metadata: {labels: {app: meshed}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status:
  observedGeneration: 1
  replicas: 1
  conditions:
  - type: ReplicaFailure
    status: "True"
    reason: FailedCreate
    lastTransitionTime: "2026-01-01T11:55:00Z"
    message: 'pods "meshed-x" is forbidden: exceeded quota: cpu, requested: requests.cpu=1500m, used: requests.cpu=1500m, limited: requests.cpu=2'
---
apiVersion: v1
kind: ResourceQuota
metadata: {namespace: meshed, name: cpu, uid: cpu, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {hard: {requests.cpu: "2"}}
status: {hard: {requests.cpu: "2"}, used: {requests.cpu: 1500m}}
---
apiVersion: v1
kind: Pod
metadata: {namespace: meshed, name: meshed-a, uid: meshed-a, creationTimestamp: "2026-01-01T11:00:00Z",
  labels: {app: meshed}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: meshed, uid: meshed, controller: true}]}
spec: {nodeName: worker-1, containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}},
  {name: proxy, image: proxy, resources: {requests: {cpu: "1"}}}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: hooked, name: hooked, uid: hooked, creationTimestamp: "2026-01-01T10:00:00Z", generation: 1}
spec:
  replicas: 1
  selector: {matchLabels: {app: hooked}}
  template:
    metadata: {labels: {app: hooked}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status:
  observedGeneration: 1
  conditions:
  - type: ReplicaFailure
    status: "True"
    reason: FailedCreate
    lastTransitionTime: "2026-01-01T11:55:00Z"
    message: 'Internal error occurred: failed calling webhook "guard.example.com": connection refused'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard, uid: guard, creationTimestamp: "2026-01-01T11:00:00Z"}
webhooks:
- name: guard.example.com
  failurePolicy: Fail
  sideEffects: None
  admissionReviewVersions: [v1]
  clientConfig: {service: {namespace: guard, name: guard}}
---
apiVersion: v1
kind: Service
metadata: {namespace: guard, name: guard, uid: guard, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {selector: {app: guard}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {namespace: denied, name: denied, uid: denied, creationTimestamp: "2026-01-01T10:00:00Z", generation: 1}
spec:
  replicas: 1
  selector: {matchLabels: {app: denied}}
  template:
    metadata: {labels: {app: denied}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status:
  observedGeneration: 1
  conditions:
  - type: ReplicaFailure
    status: "True"
    reason: FailedCreate
    lastTransitionTime: "2026-01-01T11:55:00Z"
    message: 'admission webhook "owners.example.com" denied the request: the label owner is missing'
---
# The dump has all namespaces.
apiVersion: v1
kind: Pod
metadata: {namespace: kube-system, name: dns, uid: dns, creationTimestamp: "2026-01-01T11:00:00Z"}
spec: {nodeName: worker-1, containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
