apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cache
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      nodeSelector: {pool: memory}
      tolerations:
      - {key: pool, value: memory, effect: NoSchedule}
      containers:
      - name: cache
        image: registry.example.com/shop/cache:7
        resources:
          requests: {cpu: 500m, memory: 24Gi}
