situation: A Job has no pods and no failure.
cause: It is suspended. Once resumed, its pod would ask for more CPU than any node has.
fix: Set suspend to false and request less CPU.
