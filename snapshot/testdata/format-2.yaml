apiVersion: v1
podfit:
  format: 2
  listed:
  - Node
  - Pod
  - Event
  serverVersion: v1.34.3
items:
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: web
    namespace: shop
    uid: 0b6f0f0e-52f1-4c0b-8a55-3d1f3f1c9a70
  spec:
    containers:
    - image: web
      name: app
      resources: {}
    nodeName: worker-1
  status:
    phase: Pending
- apiVersion: v1
  eventTime: null
  firstTimestamp: null
  involvedObject:
    kind: Pod
    name: web
    namespace: shop
    uid: 0b6f0f0e-52f1-4c0b-8a55-3d1f3f1c9a70
  kind: Event
  lastTimestamp: "2026-01-02T03:14:05Z"
  message: secret "tls" not found
  metadata:
    name: web.1
    namespace: shop
  reason: FailedMount
  reportingComponent: ""
  reportingInstance: ""
  source:
    component: kubelet
  type: Warning
kind: List
