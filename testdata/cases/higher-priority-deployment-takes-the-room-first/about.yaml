situation: An API and a report generator are applied together. The API runs; one report pod of three does not.
cause: The API has the higher priority and takes one node each. What is left holds two report pods, which can preempt
  nothing.
fix: Add a node, or run fewer or smaller report pods.
