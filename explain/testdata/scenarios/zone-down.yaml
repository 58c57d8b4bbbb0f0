# Zone c is down, and three workloads are stuck for it in three ways. unrelated and large would not run if it were up.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: a1, labels: {topology.kubernetes.io/zone: a, kubernetes.io/hostname: a1}}
  status: {allocatable: {cpu: "2", memory: 8Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Node
  metadata: {name: c1, labels: {topology.kubernetes.io/zone: c, kubernetes.io/hostname: c1}}
  spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}, {key: node.kubernetes.io/unreachable, effect: NoExecute}]}
  status: {allocatable: {cpu: "2", memory: 8Gi, pods: "110"}, conditions: [{type: Ready, status: Unknown}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: api-1, labels: {app: api}}
  spec: {nodeName: a1, containers: [{name: app, image: app, resources: {requests: {cpu: 1500m}}}]}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata: {name: api-2, labels: {app: api}}
  spec:
    containers: [{name: app, image: app}]
    topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: api}}}
- apiVersion: v1
  kind: Pod
  metadata: {name: batch}
  spec: {containers: [{name: app, image: app, resources: {requests: {cpu: "1"}}}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: stranded, labels: {app: other}}
  spec: {nodeName: c1, containers: [{name: app, image: app, resources: {requests: {memory: 7Gi}}}]}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata: {name: large}
  spec: {nodeSelector: {topology.kubernetes.io/zone: c}, containers: [{name: app, image: app, resources: {requests: {memory: 4Gi}}}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: zonal}
  spec: {nodeSelector: {topology.kubernetes.io/zone: c}, containers: [{name: app, image: app}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: unrelated}
  spec: {nodeSelector: {disk: tape}, containers: [{name: app, image: app}]}
