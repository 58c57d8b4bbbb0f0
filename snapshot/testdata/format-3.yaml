apiVersion: v1
podfit:
  format: 3
  listed:
  - Node
  listedIn:
    Pod:
    - idle
    - shop
  partial:
  - ServiceAccount
items:
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    name: default
    namespace: shop
kind: List
