package deploy

import "pinflow/flows"

// Traits says what kind of node a deployed one is. One that is not deployed has none.
func (d *Deployer) Traits(flow, node string) flows.Traits {
	if f := d.all()[flow]; f != nil {
		if rev := f.current.Load(); rev != nil && rev.nodes[node] != nil {
			return rev.graph.Traits(node)
		}
	}
	return flows.Traits{}
}
