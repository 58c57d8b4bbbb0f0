situation: A StatefulSet of three shows one Pending pod and no sign of the other two.
cause: ledger-0 selects a disk label that no node has, and OrderedReady creates no later pod until it is ready.
fix: Select disk=ssd, which the nodes have.
