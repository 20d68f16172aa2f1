package sim

// Counters returns the totals so far.
func (n *Network) Counters() counters { return n.counters }
