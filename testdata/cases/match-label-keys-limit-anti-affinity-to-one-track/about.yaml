situation: Three canary replicas with anti-affinity to their own app arrive at two nodes that both run that app.
  Two are placed.
cause: matchLabelKeys narrows the rule to pods of the same track, so the stable pods do not count but the other
  canaries do.
fix: Run two replicas, or add a node.
