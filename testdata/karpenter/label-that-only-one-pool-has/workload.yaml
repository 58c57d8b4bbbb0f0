apiVersion: apps/v1
kind: Deployment
metadata:
  name: indexer
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels:
      app: indexer
  template:
    metadata:
      labels:
        app: indexer
    spec:
      containers:
      - name: indexer
        image: registry.example/indexer:1
        resources:
          requests:
            cpu: '1'
            memory: 128Mi
      nodeSelector:
        team: search
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ranker
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels:
      app: ranker
  template:
    metadata:
      labels:
        app: ranker
    spec:
      containers:
      - name: ranker
        image: registry.example/ranker:1
        resources:
          requests:
            cpu: '1'
            memory: 128Mi
      nodeSelector:
        team: ranking
