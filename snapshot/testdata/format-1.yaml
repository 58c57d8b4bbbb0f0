apiVersion: v1
podfit:
  format: 1
  listed:
  - Node
  - Pod
  - StorageClass
  serverVersion: v1.34.3
  warnings:
  - code: CaptureForbidden
    message: the capture was not allowed to list resourcequotas, so the snapshot has
      none
items:
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-01-02T03:04:05Z"
    name: shop
    uid: 6f1c2c1e-7a0b-4a57-9d0e-0c8f6f4f2a11
  spec: {}
  status:
    phase: Active
- apiVersion: v1
  kind: Pod
  metadata:
    name: web
    namespace: shop
  spec:
    containers:
    - image: web
      name: app
      resources:
        requests:
          cpu: 500m
  status: {}
kind: List
