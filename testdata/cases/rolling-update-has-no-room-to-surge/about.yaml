situation: A new image is rolled out to two replicas that each fill most of a node. The rollout never moves.
cause: With maxUnavailable 0 no old pod goes until the surge pod is ready, and no node has room for a third pod.
fix: Set maxUnavailable to 1, or add a node.
update: true
recording: The pods of the Deployment in cluster.yaml were scheduled and marked Running and Ready before before.yaml
  was taken. workload.yaml then went in with kubectl apply.
