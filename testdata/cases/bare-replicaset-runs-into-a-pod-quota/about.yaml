situation: A ReplicaSet of four has two pods.
cause: The namespace allows three pods and already ran one.
fix: Raise the quota, or run two replicas.
