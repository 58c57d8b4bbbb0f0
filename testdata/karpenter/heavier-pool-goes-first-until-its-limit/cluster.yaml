apiVersion: karpenter.kwok.sh/v1alpha1
kind: KWOKNodeClass
metadata:
  name: default
---
apiVersion: v1
kind: Node
metadata:
  name: system-1
  labels:
    kubernetes.io/hostname: system-1
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    topology.kubernetes.io/zone: zone-a
spec:
  taints:
  - key: CriticalAddonsOnly
    value: 'true'
    effect: NoSchedule
status:
  capacity:
    cpu: '2'
    memory: 8Gi
    pods: '110'
  allocatable:
    cpu: '2'
    memory: 8Gi
    pods: '110'
  conditions:
  - type: Ready
    status: 'True'
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: general
spec:
  template:
    spec:
      nodeClassRef:
        group: karpenter.kwok.sh
        kind: KWOKNodeClass
        name: default
      requirements:
      - key: node.kubernetes.io/instance-type
        operator: In
        values:
        - m.large
        - m.xlarge
        - m.4xlarge
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: reserved
spec:
  template:
    spec:
      nodeClassRef:
        group: karpenter.kwok.sh
        kind: KWOKNodeClass
        name: default
      requirements:
      - key: node.kubernetes.io/instance-type
        operator: In
        values:
        - a.xlarge
  weight: 50
  limits:
    cpu: '4'
