apiVersion: kubeflow.org/v1
kind: XGBoostJob
metadata:
  name: train
spec:
  xgbReplicaSpecs:
    Master:
      replicas: 1
      template:
        spec:
          containers:
          - name: xgboost
            image: registry.example/xgboost:1
            resources:
              requests: {cpu: "1"}
    Worker:
      replicas: 3
      restartPolicy: OnFailure
      template:
        spec:
          containers:
          - name: xgboost
            image: registry.example/xgboost:1
            resources:
              requests: {cpu: "2"}
