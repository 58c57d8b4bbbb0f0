apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels:
      app: api
  template:
    metadata:
      labels:
        app: api
    spec:
      containers:
      - name: api
        image: registry.example/api:1
        resources:
          requests:
            cpu: '1'
            memory: 128Mi
      nodeSelector:
        karpenter.kwok.sh/instance-cpu: '16'
