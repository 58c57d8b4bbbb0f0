# Objects that a real API server accepts. A capture must lose every "hunter2".
apiVersion: v1
kind: Namespace
metadata: {name: shop, annotations: {owner: hunter2}}
---
apiVersion: v1
kind: Secret
metadata: {name: hunter2, namespace: shop}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: shop}
---
apiVersion: v1
kind: Node
metadata: {name: a}
status:
  conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-01-02T03:04:05Z"}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast, annotations: {storageclass.kubernetes.io/is-default-class: "true", note: hunter2}}
provisioner: example.com/disk
parameters: {key: hunter2}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk, annotations: {pv.kubernetes.io/provisioned-by: example.com}}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  mountOptions: [password=hunter2]
  csi: {driver: example.com, volumeHandle: disk, volumeAttributes: {key: hunter2}}
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata: {name: web, namespace: shop, annotations: {note: hunter2}}
  spec: &spec
    restartPolicy: OnFailure
    volumes: [{name: host, hostPath: {path: /var/log}}]
    initContainers: [{name: init, image: app, command: [hunter2]}]
    containers:
    - name: app
      image: app
      args: [hunter2]
      env: [{name: PASSWORD, value: hunter2}]
      securityContext: {privileged: true}
      livenessProbe: {exec: {command: [hunter2]}}
      readinessProbe: {httpGet: {host: example.com, port: 80, path: /hunter2, httpHeaders: [{name: Token, value: hunter2}]}}
      lifecycle: {preStop: {exec: {command: [hunter2]}}}
- apiVersion: batch/v1
  kind: CronJob
  metadata: {name: nightly, namespace: shop}
  spec:
    schedule: "@daily"
    jobTemplate:
      metadata: {annotations: {note: hunter2}}
      spec: {template: {metadata: {annotations: {note: hunter2}}, spec: *spec}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: once, namespace: shop}
  spec: {template: {spec: *spec}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: shop, annotations: {deployment.kubernetes.io/revision: "2"}}
  spec: &workload
    selector: {matchLabels: {app: web}}
    template: &template
      metadata: {labels: {app: web}}
      spec: {<<: *spec, restartPolicy: Always}
- {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web, namespace: shop}, spec: *workload}
- {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web, namespace: shop}, spec: *workload}
- {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web, namespace: shop}, spec: *workload}
- {apiVersion: v1, kind: ReplicationController, metadata: {name: web, namespace: shop}, spec: {template: *template}}
