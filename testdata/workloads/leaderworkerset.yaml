apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: serve
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 4
    leaderTemplate:
      spec:
        containers:
        - name: leader
          image: registry.example/leader:1
          resources:
            requests: {cpu: "1"}
    workerTemplate:
      spec:
        containers:
        - name: worker
          image: registry.example/worker:1
          resources:
            requests: {cpu: "2"}
