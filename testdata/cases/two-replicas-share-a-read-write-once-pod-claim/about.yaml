situation: A Deployment is scaled to two, and the second replica is Pending on every node, its twin's included.
cause: Both mount one claim with access mode ReadWriteOncePod, which admits one pod in the whole cluster.
fix: Run one replica, or give each its own claim.
