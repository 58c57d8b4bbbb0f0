apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: hello
spec:
  template:
    metadata:
      annotations: {autoscaling.knative.dev/min-scale: "3"}
    spec:
      containerConcurrency: 10
      containers:
      - image: registry.example/hello:1
        readinessProbe:
          httpGet: {path: /healthz}
        resources:
          requests: {cpu: "1"}
