package logic

import (
	"hash/maphash"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

type setStateConfig struct {
	Values expression.Map[expression.Value] `required:"true" example:"{\"since\": \"{{ payload.updatedAt }}\"}" help:"The keys to keep, each with its new value. Any expression in this flow reads one as state.KEY."`
}

// Check finds keys that cannot be read or that contradict each other.
func (c *setStateConfig) Check() []flows.Problem {
	if len(c.Values) == 0 {
		return []flows.Problem{{Field: "Values", Message: "name at least one key to keep"}}
	}
	_, problems := newEdits("Values", c.Values, nil)
	return problems
}

// SetState is the node type that changes what a flow remembers.
func SetState() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "set-state", Title: "Set state", Group: "Logic", Icon: "variable",
		Summary: "Keeps values for later records and runs, such as how far a sync has got.",
		Help: "Name a key under Values, and read it anywhere in this flow as `state.KEY`. " +
			"A key that was never set is nil, so give it a start: `state.since ?? \"2020-01-01\"`.\n\n" +
			"Values are stored once the record has come to rest, and outlast deploys and restarts. " +
			"If the branch fails and will run again, they are not stored.\n\n" +
			"A value that builds on the state, such as `{{ (state.count ?? 0) + 1 }}`, stays exact when many records pass at once.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Help: "The record as it came. Nodes here read the new values."}},
	}, func(cfg setStateConfig, setup *engine.Setup) (engine.Node, error) {
		n := &stateSetter{out: setup.Output(engine.OutputPin), scopes: setup.Scopes, log: setup.Log, seed: maphash.MakeSeed()}
		n.edits, _ = newEdits("Values", cfg.Values, nil) // Check has passed
		for i, pair := range cfg.Values {
			if pair.Value.Reads().State {
				n.building = append(n.building, i)
			}
		}
		return n, nil
	})
}

type stateSetter struct {
	*edits
	// building are the indexes of the values that read the state.
	building []int
	seed     maphash.Seed
	scopes   *expression.Pool
	log      zerolog.Logger
	out      *engine.Output
}

func (n *stateSetter) Handle(h *engine.Hop, r record.Record) error {
	scope := h.Scope(r)
	seen, err := scope.State()
	if err != nil {
		return record.Failed(record.TypeIO, "%v", err)
	}
	values, size := make([][]byte, len(n.values)), 0
	for i, value := range n.values {
		if values[i], err = value.AppendJSON(nil, scope); err != nil {
			return err
		}
		size += len(values[i])
	}
	changed, err := n.put(seen, values)
	if err != nil {
		return err
	}
	var kept record.Record
	if n.building != nil {
		kept, size = r, size+len(r.Payload)+len(r.Meta)
	}
	h.ChangeState(changed, size, n.change(kept, maphash.Bytes(n.seed, seen), values))
	return n.out.Send(h, r)
}

// change works out anew the values that build on the state, if another hop has changed that since this one read it.
func (n *stateSetter) change(r record.Record, seen uint64, values [][]byte) engine.StateChange {
	return func(state []byte) []byte {
		fresh, err := values, error(nil)
		if n.building != nil && maphash.Bytes(n.seed, state) != seen {
			fresh, err = n.rebuild(r, state, values)
		}
		var changed []byte
		if err == nil {
			changed, err = n.put(state, fresh)
		}
		if err != nil {
			n.log.Error().Err(err).Msg("the values are not kept, since they no longer fit the state as other records have left it")
			return state
		}
		return changed
	}
}

func (n *stateSetter) rebuild(r record.Record, state []byte, values [][]byte) (fresh [][]byte, err error) {
	scope := n.scopes.Get()
	defer scope.Release()
	scope.Bind(r)
	scope.SetState(state)
	fresh = append(fresh, values...)
	for _, i := range n.building {
		if fresh[i], err = n.values[i].AppendJSON(nil, scope); err != nil {
			return nil, err
		}
	}
	return fresh, nil
}

func (n *stateSetter) put(state []byte, values [][]byte) ([]byte, error) {
	var doc jsonedit.Document
	doc.Reset(state)
	changed, err := n.editor.Apply(&doc, values)
	if err != nil {
		return nil, record.Failed(record.TypeFormat, "%v", err)
	}
	if len(changed) > engine.MaxStateBytes {
		return nil, record.Unrecoverable("the flow's state would have %d bytes, and may have at most %d KiB", len(changed), engine.MaxStateBytes>>10)
	}
	// A cell that cannot be read back would fail every commit.
	if !jsonedit.Valid(changed) {
		return nil, record.Unrecoverable("the flow's state would be nested too deeply")
	}
	return changed, nil
}
