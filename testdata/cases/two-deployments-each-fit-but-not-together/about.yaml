situation: Two Deployments of three equal replicas are applied together. Either would fit alone.
cause: The nodes hold four such pods. Which two are left over depends on the queue, but their number and message
  do not.
fix: Add a node, or run fewer or smaller replicas.
