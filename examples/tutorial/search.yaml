# The search Deployment, with its nodeSelector corrected.
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      nodeSelector: {disk: ssd}
      containers:
      - name: search
        image: search:1
        resources:
          requests: {cpu: 500m}
