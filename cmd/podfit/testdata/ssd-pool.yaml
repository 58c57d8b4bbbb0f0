apiVersion: v1
kind: Node
metadata:
  name: fast-template
  labels: {karpenter.sh/nodepool: fast, disk: ssd}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
