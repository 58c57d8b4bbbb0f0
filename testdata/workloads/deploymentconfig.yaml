apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: shop
spec:
  replicas: 2
  selector: {app: shop}
  triggers:
  - type: ImageChange
    imageChangeParams:
      automatic: true
      containerNames: [shop]
      from: {kind: ImageStreamTag, name: "shop:latest"}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
      - name: shop
        image: " "
        resources:
          requests: {cpu: "1"}
