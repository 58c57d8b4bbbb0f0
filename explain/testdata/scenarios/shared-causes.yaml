# Workloads that are stuck together: on a typo, on a quota, on a default, and for room.
apiVersion: v1
kind: Node
metadata: {name: general-1, labels: {kubernetes.io/hostname: general-1, eks.amazonaws.com/nodegroup: general, disk: ssd}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Pod
metadata: {name: filler}
spec: {nodeName: general-1, containers: [{name: app, image: app, resources: {requests: {cpu: 2}}}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: typo}
---
apiVersion: v1
kind: Namespace
metadata: {name: quota}
---
apiVersion: v1
kind: Namespace
metadata: {name: limits}
---
apiVersion: v1
kind: Namespace
metadata: {name: room}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: typo-a, namespace: typo}
spec:
  selector: {matchLabels: {app: typo-a}}
  template:
    metadata: {labels: {app: typo-a}}
    spec: {nodeSelector: {disk: SSD}, containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: typo-b, namespace: typo}
spec:
  selector: {matchLabels: {app: typo-b}}
  template:
    metadata: {labels: {app: typo-b}}
    spec: {nodeSelector: {disk: SSD}, containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: typo-c, namespace: typo}
spec:
  selector: {matchLabels: {app: typo-c}}
  template:
    metadata: {labels: {app: typo-c}}
    spec: {nodeSelector: {disk: SSD}, containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: typo-d, namespace: typo}
spec:
  selector: {matchLabels: {app: typo-d}}
  template:
    metadata: {labels: {app: typo-d}}
    spec: {nodeSelector: {disk: SSD}, containers: [{name: app, image: app}]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: cpu, namespace: quota}
spec: {hard: {requests.cpu: 100m}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quota-a, namespace: quota}
spec:
  selector: {matchLabels: {app: quota-a}}
  template:
    metadata: {labels: {app: quota-a}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 200m}}}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quota-b, namespace: quota}
spec:
  selector: {matchLabels: {app: quota-b}}
  template:
    metadata: {labels: {app: quota-b}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 200m}}}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quota-c, namespace: quota}
spec:
  selector: {matchLabels: {app: quota-c}}
  template:
    metadata: {labels: {app: quota-c}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 200m}}}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: generous, namespace: limits}
spec: {limits: [{type: Container, defaultRequest: {cpu: 6}}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: default-a, namespace: limits}
spec:
  selector: {matchLabels: {app: default-a}}
  template:
    metadata: {labels: {app: default-a}}
    spec: {containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: default-b, namespace: limits}
spec:
  selector: {matchLabels: {app: default-b}}
  template:
    metadata: {labels: {app: default-b}}
    spec: {containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: room-a, namespace: room}
spec:
  replicas: 2
  selector: {matchLabels: {app: room-a}}
  template:
    metadata: {labels: {app: room-a}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 3}}}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: room-b, namespace: room}
spec:
  selector: {matchLabels: {app: room-b}}
  template:
    metadata: {labels: {app: room-b}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 2500m}}}]}
