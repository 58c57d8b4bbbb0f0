# The tutorial's cluster, written by hand. A real one comes from podfit capture or kubectl get.
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: {kubernetes.io/hostname: worker-1, topology.kubernetes.io/zone: a, disk: ssd}
status:
  allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels: {kubernetes.io/hostname: worker-2, topology.kubernetes.io/zone: b}
status:
  allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: batch-1
  labels: {kubernetes.io/hostname: batch-1, topology.kubernetes.io/zone: b}
spec:
  taints: [{key: dedicated, value: batch, effect: NoSchedule}]
status:
  allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: shop}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: compute, namespace: shop}
spec:
  hard: {requests.cpu: "7"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: web:1
        resources:
          requests: {cpu: "1"}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-6b8d9c7f54-k2x7p
  namespace: shop
  labels: {app: web, pod-template-hash: 6b8d9c7f54}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-6b8d9c7f54, uid: web, controller: true}]
spec:
  nodeName: worker-1
  containers:
  - name: web
    image: web:1
    resources:
      requests: {cpu: "1"}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-6b8d9c7f54-m9q4z
  namespace: shop
  labels: {app: web, pod-template-hash: 6b8d9c7f54}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-6b8d9c7f54, uid: web, controller: true}]
spec:
  nodeName: worker-2
  containers:
  - name: web
    image: web:1
    resources:
      requests: {cpu: "1"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      containers:
      - name: checkout
        image: checkout:1
        resources:
          requests: {cpu: 2500m}
---
apiVersion: v1
kind: Pod
metadata:
  name: checkout-6b8d9c7f54-t5w8n
  namespace: shop
  labels: {app: checkout, pod-template-hash: 6b8d9c7f54}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: checkout-6b8d9c7f54, uid: checkout, controller: true}]
spec:
  nodeName: worker-2
  containers:
  - name: checkout
    image: checkout:1
    resources:
      requests: {cpu: 2500m}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      nodeSelector: {disk: SSD}
      containers:
      - name: search
        image: search:1
        resources:
          requests: {cpu: 500m}
---
apiVersion: v1
kind: Pod
metadata:
  name: search-6b8d9c7f54-v7h2d
  namespace: shop
  labels: {app: search, pod-template-hash: 6b8d9c7f54}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: search-6b8d9c7f54, uid: search, controller: true}]
spec:
  nodeSelector: {disk: SSD}
  containers:
  - name: search
    image: search:1
    resources:
      requests: {cpu: 500m}
