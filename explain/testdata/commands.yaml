# A fault for each kind of command that a fix prints.
apiVersion: v1
kind: Node
metadata: {name: plain, labels: {kubernetes.io/hostname: plain, disk: ssd}}
status: {capacity: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: resting, labels: {kubernetes.io/hostname: resting, disk: ssd}}
spec: {unschedulable: true}
status: {capacity: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: stained, labels: {kubernetes.io/hostname: stained, disk: ssd}}
spec: {taints: [{key: left-over, value: "yes", effect: NoSchedule}]}
status: {capacity: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
scheduling: {nodeSelector: {disk: SSD}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: typo}
spec:
  selector: {matchLabels: {app: typo}}
  template:
    metadata: {labels: {app: typo}}
    spec: {nodeSelector: {Disk: ssd}, containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cordoned}
spec:
  selector: {matchLabels: {app: cordoned}}
  template:
    metadata: {labels: {app: cordoned}}
    spec: {nodeSelector: {kubernetes.io/hostname: resting}, containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tainted}
spec:
  selector: {matchLabels: {app: tainted}}
  template:
    metadata: {labels: {app: tainted}}
    spec: {nodeSelector: {kubernetes.io/hostname: stained}, containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unlabelled}
spec:
  selector: {matchLabels: {app: unlabelled}}
  template:
    metadata: {labels: {app: unlabelled}}
    spec: {nodeSelector: {tier: edge}, containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-account}
spec:
  selector: {matchLabels: {app: no-account}}
  template:
    metadata: {labels: {app: no-account}}
    spec: {serviceAccountName: robot, containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sandboxed}
spec:
  selector: {matchLabels: {app: sandboxed}}
  template:
    metadata: {labels: {app: sandboxed}}
    spec: {runtimeClassName: sandbox, containers: [{name: app, image: app}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: sandboxed-1
  labels: {app: sandboxed}
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: sandboxed, uid: "1", controller: true}]
spec: {runtimeClassName: sandbox, containers: [{name: app, image: app}]}
