situation: A new image is rolled out to three replicas on roomy nodes. No new pod appears.
cause: The three old pods use the whole CPU quota, and with maxUnavailable 0 none goes before the surge pod is ready.
fix: Set maxUnavailable to 1, or raise the quota by one pod.
update: true
recording: The pods of the Deployment in cluster.yaml were scheduled and marked Running and Ready before before.yaml
  was taken. workload.yaml then went in with kubectl apply.
