apiVersion: apps/v1
kind: Deployment
metadata:
  name: db
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels:
      app: db
  template:
    metadata:
      labels:
        app: db
    spec:
      containers:
      - name: db
        image: registry.example/db:1
        resources:
          requests:
            cpu: '1'
            memory: 128Mi
      volumes:
      - name: data
        persistentVolumeClaim:
          claimName: data
