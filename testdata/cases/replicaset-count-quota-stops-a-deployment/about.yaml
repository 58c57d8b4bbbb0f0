situation: A new Deployment has no ReplicaSet and no pods, in a namespace that runs nothing.
cause: Two empty ReplicaSets use up the quota on count/replicasets.apps.
fix: Delete an empty ReplicaSet, or raise the quota.
recording: The refusal is the ReplicaSetCreateError event of the Deployment.
