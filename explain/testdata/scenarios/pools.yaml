# Three full pools, a DaemonSet that takes 1 CPU of every node, and a workload for each answer about them.
apiVersion: v1
kind: Node
metadata: {name: general-a, labels: {kubernetes.io/hostname: general-a, eks.amazonaws.com/nodegroup: general, topology.kubernetes.io/zone: zone-a}}
spec: {taints: [{key: node.kubernetes.io/disk-pressure, effect: NoSchedule}]}
status: {capacity: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: small-b, labels: {kubernetes.io/hostname: small-b, eks.amazonaws.com/nodegroup: small, topology.kubernetes.io/zone: zone-b}}
status: {capacity: {cpu: 2, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: batch-b, labels: {kubernetes.io/hostname: batch-b, eks.amazonaws.com/nodegroup: batch, topology.kubernetes.io/zone: zone-b}}
spec: {taints: [{key: batch, effect: NoSchedule}]}
status: {capacity: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Pod
metadata: {name: filler}
spec:
  containers: [{name: app, image: app, resources: {requests: {cpu: 4}}}]
  nodeName: batch-b
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      tolerations: [{operator: Exists}]
      containers: [{name: app, image: app, resources: {requests: {cpu: 1}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: app, resources: {requests: {cpu: 2}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: in-zone-c}
spec:
  containers: [{name: app, image: app}]
  nodeSelector: {topology.kubernetes.io/zone: zone-c}
---
apiVersion: v1
kind: Pod
metadata: {name: needs-gpu}
spec:
  containers: [{name: app, image: app}]
  nodeSelector: {accelerator: a100}
