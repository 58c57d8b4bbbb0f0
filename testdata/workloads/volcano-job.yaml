apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: train
spec:
  minAvailable: 4
  schedulerName: volcano
  queue: default
  tasks:
  - name: ps
    replicas: 1
    template:
      spec:
        restartPolicy: Never
        containers:
        - name: ps
          image: registry.example/ps:1
          resources:
            requests: {cpu: "1"}
  - name: worker
    replicas: 3
    template:
      spec:
        restartPolicy: Never
        containers:
        - name: worker
          image: registry.example/worker:1
          resources:
            requests: {cpu: "2"}
