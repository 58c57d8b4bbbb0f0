package dumpgen

import "flag"

// Flags registers a flag for each field of the returned Config.
func Flags(flags *flag.FlagSet) *Config {
	var c Config
	flags.IntVar(&c.Nodes, "nodes", 1000, "number of nodes")
	flags.IntVar(&c.PodsPerNode, "pods-per-node", 30, "running pods on each node")
	flags.IntVar(&c.Pending, "pending", 400, "number of pending pods")
	flags.IntVar(&c.Specs, "specs", 40, "distinct specs among the pending pods")
	flags.StringVar((*string)(&c.Format), "format", string(JSON), "json or yaml")
	flags.Uint64Var(&c.Seed, "seed", 1, "seed of every random choice")
	return &c
}
