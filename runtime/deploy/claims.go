package deploy

import (
	"fmt"

	"pinflow/engine"
	"pinflow/flows"
)

// PathTakenError refuses a second claim of an address.
type PathTakenError struct{ Address, Flow string }

func (e *PathTakenError) Error() string {
	return fmt.Sprintf("the path %s belongs to the running flow %s; change the path, or stop that flow", e.Address, e.Flow)
}

// Listeners gives the listeners of all flows. The pointer changes whenever they do.
func (d *Deployer) Listeners() *engine.Listeners { return d.listeners.Load() }

func (d *Deployer) publishListeners() {
	var running, stopped []engine.Listener
	for _, id := range d.Deployed() {
		switch rev := d.all()[id].current.Load(); {
		case rev == nil:
		case rev.retired():
			stopped = append(stopped, rev.listeners...)
		default:
			running = append(running, rev.listeners...)
		}
	}
	d.listeners.Store(&engine.Listeners{Nodes: append(running, stopped...)})
}

func (d *Deployer) checkClaims(rev *revision) error { return rev.checkClaims(d.serving()) }

// serving gives the revisions that hold their addresses, by flow.
func (d *Deployer) serving() map[string]*revision {
	serving := map[string]*revision{}
	for id, f := range d.all() {
		if rev := f.current.Load(); rev != nil && !rev.retired() {
			serving[id] = rev
		}
	}
	return serving
}

func (r *revision) checkClaims(serving map[string]*revision) error {
	owners := map[[2]string]string{}
	addresses := map[string]bool{}
	for _, node := range r.document.Nodes {
		listener, ok := r.graph.Node(node.ID).(engine.Listener)
		if !ok {
			continue
		}
		address, variant := listener.Claim()
		if owner, taken := owners[[2]string{address, variant}]; taken {
			return flows.Problems{{Node: node.ID, Message: fmt.Sprintf("%s %s is already served by the node %s", variant, address, owner)}}
		}
		owners[[2]string{address, variant}], addresses[address] = node.ID, true
	}
	for id, other := range serving {
		if id == r.graph.Flow {
			continue
		}
		for _, listener := range other.listeners {
			if address, _ := listener.Claim(); addresses[address] {
				return &PathTakenError{Address: address, Flow: id}
			}
		}
	}
	return nil
}
