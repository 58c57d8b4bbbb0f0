apiVersion: kubeflow.org/v1
kind: JAXJob
metadata:
  name: train
spec:
  jaxReplicaSpecs:
    Worker:
      replicas: 3
      restartPolicy: OnFailure
      template:
        spec:
          containers:
          - name: jax
            image: registry.example/jax:1
            resources:
              requests: {cpu: "2"}
