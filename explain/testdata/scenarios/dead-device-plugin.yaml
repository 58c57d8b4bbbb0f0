# A GPU node whose plugin crashes, beside a node that never had a GPU.
apiVersion: v1
kind: Node
metadata: {name: a-general, labels: {kubernetes.io/hostname: a-general}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-1, labels: {gpu: "true"}}
status:
  capacity: {cpu: 4, pods: 110, nvidia.com/gpu: 0}
  allocatable: {cpu: 4, pods: 110, nvidia.com/gpu: 0}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: nvidia-device-plugin}
spec:
  selector: {matchLabels: {app: nvidia-device-plugin}}
  template:
    metadata: {labels: {app: nvidia-device-plugin}}
    spec: {nodeSelector: {gpu: "true"}, containers: [{name: app, image: app}]}
---
apiVersion: v1
kind: Pod
metadata: {name: nvidia-device-plugin-x, labels: {app: nvidia-device-plugin}, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: nvidia-device-plugin, uid: "1", controller: true}]}
spec: {nodeName: gpu-1, containers: [{name: app, image: app}]}
status:
  phase: Running
  conditions: [{type: Ready, status: "False"}]
  containerStatuses: [{name: app, state: {waiting: {reason: CrashLoopBackOff}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: train}
spec: {containers: [{name: app, image: app, resources: {limits: {nvidia.com/gpu: 1}}}]}
