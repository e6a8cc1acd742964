package webhook

import "pinflow/runtime/registry"

// StandIn gives endpoints for a flow test: just one, which takes every event, with the usual settings. They cannot be changed.
func StandIn() *Endpoints {
	e := &Endpoint{ID: "test", Settings: defaults(), succeeded: resetFailures("test")}
	e.URL = "https://endpoint.example"
	all := &Endpoints{registry: registry.Fixed(Kind, map[string]*Endpoint{e.ID: e})}
	all.index()
	return all
}
