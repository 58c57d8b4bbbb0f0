apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: api
spec:
  replicas: 4
  selector:
    matchLabels: {app: api}
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: api-template}
  strategy:
    blueGreen: {activeService: api}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api-template
spec:
  replicas: 0
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: api
        image: registry.example/api:1
        resources:
          requests: {cpu: "1"}
