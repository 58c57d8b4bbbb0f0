situation: Three replicas must spread over two zones. One zone is full of older pods of the same app, and only one
  replica is placed.
cause: matchLabelKeys counts only pods with the new pod-template-hash, so the full zone counts as empty and holds
  the other to one pod.
fix: Free room in zone-b, or raise maxSkew to 3.
