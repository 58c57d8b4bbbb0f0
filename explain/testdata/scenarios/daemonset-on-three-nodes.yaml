# A DaemonSet that is stuck on two full nodes and on one whose port is taken.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {kubernetes.io/hostname: a}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: b, labels: {kubernetes.io/hostname: b}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: c, labels: {kubernetes.io/hostname: c}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: d, labels: {kubernetes.io/hostname: d}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Pod
metadata: {name: filler-a}
spec: {nodeName: a, containers: [{name: app, image: app, resources: {requests: {cpu: 4}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: filler-b}
spec: {nodeName: b, containers: [{name: app, image: app, resources: {requests: {cpu: 3950m}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: exporter}
spec: {nodeName: c, priority: 2000001000, priorityClassName: system-node-critical, containers: [{name: app, image: app, ports: [{containerPort: 9100, hostPort: 9100}]}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: app, image: app, ports: [{containerPort: 9100, hostPort: 9100}], resources: {requests: {cpu: 200m}}}]}
