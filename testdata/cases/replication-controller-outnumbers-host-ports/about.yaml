situation: A ReplicationController wants three pods on two nodes, and one stays Pending.
cause: Each pod takes host port 443, so a node holds one.
fix: Run two replicas, or drop the hostPort.
recording: The replication controller ran too, and the dumps include ReplicationControllers.
