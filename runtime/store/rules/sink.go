package rules

import (
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// Sink takes all that a store holds, to move it into another. What it is given lasts only for the call.
type Sink interface {
	// Spent tells the last node key and version that were given out. Records name nodes that are gone, so neither may be used again.
	Spent(node engine.NodeKey, version store.Version)
	Document(kind store.Kind, document store.Document)
	// Node comes before its entries, which make up its Waiting.
	Node(flow, id string, node store.Node)
	Entry(e engine.Entry)
	// Mark has a key as MarkKey gives it.
	Mark(node engine.NodeKey, key, value []byte, expires time.Time)
	Line(line engine.Line)
	// Chain has its records by correction.
	Chain(c Chain, exchanges []Exchange, records map[record.ID]record.Record)
	// Err gives the first failure, after which the rest may be left out.
	Err() error
}
