package fix

// Cost ranks changes in the order in which their owner would take them. Only the order and rough sums matter.
type Cost int

// These undo a mistake where it was made.
const (
	CostTypo   Cost = 10 // it restores what was plainly meant
	CostSupply Cost = 15 // it adds something small that is missing
	CostUndo   Cost = 20 // it takes back what was left behind, or what a default put there
)

// These give the workload what it asked for.
const (
	CostTolerate Cost = 25 // it lets the pod onto a node where it belongs
	CostAdjust   Cost = 27 // it changes a switch, or a number that the pod does not live on
	CostCluster  Cost = 30 // it changes what other teams rely on
	CostNode     Cost = 45 // it costs money
	CostNewPool  Cost = 60 // it takes something that the cluster has none of
)

// These give something up.
const (
	CostTrim   Cost = 100 // it asks for less
	CostLoosen Cost = 115 // it weakens a rule of the workload's, or takes a node that is kept for others
	CostShrink Cost = 145 // it runs less than was asked for
	CostUnsafe Cost = 155 // it lowers safety: a weaker policy, evicted pods, moved data
)

// tier is a place in the order of advice. No sum of costs lifts a plan over one of an earlier tier.
type tier int

const (
	undoes tier = iota
	gives
	tradesOff
	harms
)

func (c Cost) tier() tier {
	switch {
	case c < CostTolerate:
		return undoes
	case c < CostTrim:
		return gives
	case c < CostShrink:
		return tradesOff
	}
	return harms
}

func (s Step) tradeOff() bool { return s.Cost.tier() >= tradesOff }
