package deploy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"pinflow/engine"
)

// State is where a flow stands.
type State string

// The states of a flow.
const (
	Draft   State = "Draft"
	Running State = "Running"
	Paused  State = "Paused"
	Stopped State = "Stopped"
	Failed  State = "Failed"
)

// Status is a flow's state and counters.
type Status struct {
	State    State `json:"state" enum:"Draft,Running,Paused,Stopped,Failed"`
	Revision int   `json:"revision"`
	// Error says why the flow is Failed.
	Error     string                `json:"error,omitempty"`
	AutoPause *AutoPause            `json:"autoPause,omitempty" doc:"Set while the flow has paused itself."`
	Nodes     map[string]NodeStatus `json:"nodes"`
}

// NodeStatus is a node's counters and status line.
type NodeStatus struct {
	engine.Counts
	Message string          `json:"message"`
	Details []engine.Detail `json:"details,omitempty"`
	Paused  bool            `json:"paused"`
	NextDue time.Time       `json:"nextDue,omitzero"`

	Sent map[string]int64 `json:"sent,omitempty" doc:"The records that each wired output pin has sent since the server started."`
}

// Equal reports whether nothing has changed.
func (s NodeStatus) Equal(other NodeStatus) bool {
	return s.Counts == other.Counts && s.Message == other.Message && s.Paused == other.Paused &&
		s.NextDue.Equal(other.NextDue) && maps.Equal(s.Sent, other.Sent) && slices.Equal(s.Details, other.Details)
}

// Status reads a flow's counters, in a time that does not depend on its backlog.
func (d *Deployer) Status(ctx context.Context, id string) (Status, error) {
	f := d.all()[id]
	if f == nil {
		return Status{State: Draft, Nodes: map[string]NodeStatus{}}, nil
	}
	saved, rev := f.settings(), f.current.Load()
	stored, err := d.store.Nodes(ctx, id)
	if err != nil {
		return Status{}, err
	}
	status := Status{State: Running, Revision: saved.Revision, Nodes: make(map[string]NodeStatus, len(stored))}
	switch problem := f.problem(); {
	case saved.Stopped:
		status.State = Stopped
	case problem != nil:
		status.State, status.Error = Failed, problem.Error()
	case f.paused():
		status.State, status.AutoPause = Paused, f.autoPause.Load()
	}
	for nodeID, kept := range stored {
		status.Nodes[nodeID] = NodeStatus{Counts: kept.Counts}
		if rev != nil && rev.byKey[kept.Key] != nil {
			status.Nodes[nodeID] = rev.byKey[kept.Key].status(kept.Counts, kept.Parked)
		}
	}
	return status, nil
}

func (n *node) status(stored engine.Counts, parked int64) NodeStatus {
	status := NodeStatus{Counts: stored, Paused: n.state.Paused.Load()}
	if n.workers == nil {
		// Processes that share a store show the same numbers, which never go back.
		if !n.flow.store.Shared() {
			status.Counts = n.state.Counts()
		}
	} else if stored.Waiting > 0 {
		status.NextDue = n.workers.NextDue().UTC()
	}
	p := n.plan.Load()
	if p == nil {
		return status
	}
	status.Sent = p.revision.graph.Sent(n.id)
	report := n.report(p, status.Counts)
	status.Message, status.Details = report.Message, report.Details
	if parked > 0 && !p.gathers {
		status.Details = append(status.Details, engine.Detail{Label: "Waiting for their key", Value: strconv.FormatInt(parked, 10)})
	}
	return status
}

// problem says why the flow could not start, or which of its sources has failed.
func (f *flow) problem() error {
	if failure := f.failure.Load(); failure != nil {
		return *failure
	}
	rev := f.current.Load()
	if rev == nil {
		return nil
	}
	for _, described := range rev.document.Nodes {
		n := rev.nodes[described.ID]
		if p := n.plan.Load(); p != nil && p.failure.Load() != nil {
			return fmt.Errorf("%s: %w", n.id, *p.failure.Load())
		}
		if told, _ := n.leadersReport(); told.Failed {
			return fmt.Errorf("%s: %s", n.id, told.Message)
		}
	}
	return nil
}
