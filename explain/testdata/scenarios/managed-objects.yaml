# One typo in workloads that Helm, Argo CD and Flux would write back.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {kubernetes.io/hostname: a, disk: ssd}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Pod
metadata: {name: other}
spec: {nodeName: a, containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: helm, labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: shop}}
spec:
  selector: {matchLabels: {app: helm}}
  template:
    metadata: {labels: {app: helm}}
    spec: {nodeSelector: {disk: SSD}, containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: argo, annotations: {argocd.argoproj.io/tracking-id: "shop:apps/Deployment:default/argo"}}
spec:
  selector: {matchLabels: {app: argo}}
  template:
    metadata: {labels: {app: argo}}
    spec: {nodeSelector: {Disk: ssd}, containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: flux, labels: {kustomize.toolkit.fluxcd.io/name: apps}}
spec:
  selector: {matchLabels: {app: flux}}
  template:
    metadata: {labels: {app: flux}}
    spec: {nodeSelector: {disk: Ssd}, containers: [{name: app, image: app}]}
