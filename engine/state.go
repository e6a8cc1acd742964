package engine

import "sync/atomic"

// NodeState is the part of a node that outlives a revision.
type NodeState struct {
	Key    NodeKey
	Paused atomic.Bool

	// A holder stages its counts; every other node's calls are counted here.
	Entered, Succeeded, Failed atomic.Int64

	traffic  traffic
	findings findings
}

// Counts reads the calls counted so far.
func (s *NodeState) Counts() Counts {
	// Entered is read last, so that it is never behind the other two.
	succeeded, failed := s.Succeeded.Load(), s.Failed.Load()
	return Counts{Succeeded: succeeded, Failed: failed, Entered: s.Entered.Load()}
}
