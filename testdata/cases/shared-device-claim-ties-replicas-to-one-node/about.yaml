situation: Three replicas share one ResourceClaim. Two run and the third is Pending beside an empty node.
cause: The claim is allocated on worker-1, so every replica must run there, and worker-1 has CPU for two.
fix: Request less CPU, or run two replicas.
