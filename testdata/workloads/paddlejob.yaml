apiVersion: kubeflow.org/v1
kind: PaddleJob
metadata:
  name: train
spec:
  paddleReplicaSpecs:
    Master:
      replicas: 1
      template:
        spec:
          containers:
          - name: paddle
            image: registry.example/paddle:1
            resources:
              requests: {cpu: "1"}
    Worker:
      replicas: 3
      restartPolicy: OnFailure
      template:
        spec:
          containers:
          - name: paddle
            image: registry.example/paddle:1
            resources:
              requests: {cpu: "2"}
