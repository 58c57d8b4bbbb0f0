situation: Two urgent replicas arrive at three nodes that are each filled by one pod of lower priority.
cause: The first replica evicts the least important pod. Its nomination keeps that node from the second, which evicts
  the next least important.
fix: Nothing blocks this. Give the urgent class preemptionPolicy Never to spare the batch pods.
