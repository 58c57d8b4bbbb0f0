situation: An Indexed Job with parallelism 8 starts three pods, and one of them is Pending.
cause: A Job never runs more pods than it has completions left, here three, and the nodes hold two.
fix: Request less CPU, or set parallelism to 2.
