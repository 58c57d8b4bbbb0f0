apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: tune
spec:
  entrypoint: python tune.py
  rayClusterSpec:
    headGroupSpec:
      rayStartParams: {}
      template:
        spec:
          containers:
          - name: head
            image: registry.example/head:1
            resources:
              requests: {cpu: "1"}
    workerGroupSpecs:
    - groupName: small
      replicas: 1
      minReplicas: 2
      maxReplicas: 5
      rayStartParams: {}
      template:
        spec:
          containers:
          - name: worker
            image: registry.example/worker:1
            resources:
              requests: {cpu: "2"}
    - groupName: slices
      replicas: 1
      minReplicas: 0
      maxReplicas: 2
      numOfHosts: 2
      rayStartParams: {}
      template:
        spec:
          containers:
          - name: worker
            image: registry.example/worker:1
            resources:
              requests: {cpu: "3"}
  submitterPodTemplate:
    spec:
      restartPolicy: Never
      containers:
      - name: submitter
        image: registry.example/submitter:1
        resources:
          requests: {cpu: "1"}
