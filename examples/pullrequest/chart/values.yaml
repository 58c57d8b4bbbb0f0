replicaCount: 3
image: registry.example/web:1
nodeSelector:
  pool: general
resources:
  requests:
    cpu: 250m
    memory: 256Mi
