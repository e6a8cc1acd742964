package expression

import "fmt"

var emptyState = []byte("{}")

// WithState gives a pool whose scopes read a flow's state with load, which gives a JSON object or nil.
func (p *Pool) WithState(load func() ([]byte, error)) *Pool {
	return &Pool{values: p.values, loadState: load}
}

// State gives what `state` holds. It is loaded at its first use, and stays as it is until SetState.
func (s *Scope) State() (_ []byte, err error) {
	if s.state == nil && s.pool.loadState != nil {
		if s.state, err = s.pool.loadState(); err != nil {
			return nil, fmt.Errorf("the flow's state cannot be read: %w", err)
		}
	}
	if s.state == nil {
		s.state = emptyState
	}
	return s.state, nil
}

// SetState makes expressions read another state. With nil it is loaded anew.
func (s *Scope) SetState(state []byte) { s.state = state }

// KnownState is State, but gives nil where that would load.
func (s *Scope) KnownState() []byte { return s.state }
