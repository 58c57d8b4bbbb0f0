apiVersion: v1
kind: Node
metadata: {name: shared}
status:
  allocatable: {cpu: "2", memory: 8Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: reserved
  labels: {example.com/tenant: bank}
status:
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: v1
kind: Pod
metadata: {name: report, namespace: shop}
spec:
  containers:
  - name: report
    image: registry.example.com/shop/report:2
    resources:
      requests: {cpu: "4"}
