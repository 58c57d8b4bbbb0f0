# Each pod or workload has one fault of its own.
apiVersion: v1
kind: Node
metadata: {name: worker-1, labels: {kubernetes.io/hostname: worker-1, disk: ssd}}
status: {capacity: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Pod
metadata: {name: cache, labels: {app: cache}}
spec:
  containers: [{name: app, image: app}]
  nodeName: worker-1
---
apiVersion: v1
kind: Pod
metadata: {name: contradiction}
spec:
  containers: [{name: app, image: app}]
  nodeSelector: {disk: ssd}
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: NotIn, values: [ssd]}]}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: whole-cpus}
spec:
  containers: [{name: app, image: app, resources: {requests: {cpu: 200}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: loner}
spec:
  containers: [{name: app, image: app}]
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: pulling}
spec:
  containers: [{name: app, image: app}]
  nodeName: worker-1
status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ImagePullBackOff}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: restarts}
spec:
  containers: [{name: app, image: app, restartPolicy: Never, restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [1]}}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: stale}
spec:
  containers: [{name: app, image: app}]
status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "0/3 nodes are available: 3 Insufficient cpu."}]}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: orphan}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  csi: {driver: disk.example.com, volumeHandle: orphan}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-9]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: orphan}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: orphan}
---
apiVersion: v1
kind: Pod
metadata: {name: node-gone}
spec:
  containers: [{name: app, image: app}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: orphan}}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: zonal}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  csi: {driver: disk.example.com, volumeHandle: zonal}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-a]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: zonal}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: zonal}
---
apiVersion: v1
kind: Pod
metadata: {name: no-zones}
spec:
  containers: [{name: app, image: app}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: zonal}}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard}
provisioner: disk.example.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: typo}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: standrad}
---
apiVersion: v1
kind: Pod
metadata: {name: class-typo}
spec:
  containers: [{name: app, image: app}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: typo}}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: shared}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  csi: {driver: disk.example.com, volumeHandle: shared}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shared}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: shared}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sharers, namespace: default}
spec:
  replicas: 2
  selector: {matchLabels: {app: sharers}}
  template:
    metadata: {labels: {app: sharers}}
    spec:
      containers: [{name: app, image: app}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: shared}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: idle-rule, namespace: default}
spec:
  replicas: 2
  selector: {matchLabels: {app: idle-rule}}
  template:
    metadata: {labels: {app: idle-rule}}
    spec:
      containers: [{name: app, image: app}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/host-name, labelSelector: {matchLabels: {app: idle-rule}}}]}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: compute, namespace: metered}
spec: {hard: {requests.cpu: 4}}
---
apiVersion: v1
kind: Namespace
metadata: {name: metered}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unstated, namespace: metered}
spec:
  replicas: 1
  selector: {matchLabels: {app: unstated}}
  template:
    metadata: {labels: {app: unstated}}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Namespace
metadata: {name: leaving}
status: {phase: Terminating}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: late, namespace: leaving}
spec:
  replicas: 1
  selector: {matchLabels: {app: late}}
  template:
    metadata: {labels: {app: late}}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu}
spec: {selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "a"'}}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: gpus}
spec: {driver: gpu.example.com, nodeName: worker-1, pool: {name: gpus, resourceSliceCount: 1}, devices: [{name: gpu-0}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: gpu}
spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: bad-selector}
spec:
  containers: [{name: app, image: app}]
  resourceClaims: [{name: gpu, resourceClaimName: gpu}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: ordered, annotations: {volume.kubernetes.io/selected-node: worker-1}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: standard}
---
apiVersion: v1
kind: Pod
metadata: {name: provisioning, uid: dumped, creationTimestamp: "2026-01-01T00:00:00Z"}
spec:
  containers: [{name: app, image: app}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: ordered}}]
