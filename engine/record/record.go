// Package record owns what travels along wires: a record, its id and an error.
package record

// JSONType is the content type of a payload that a node built as JSON.
const JSONType = "application/json"

// Record is passed by value. Its slices are never written to or reused, so a
// node changes a record by pointing its copy at new bytes, and branches never
// see each other's changes.
type Record struct {
	ID      ID
	Payload []byte
	// Meta is a JSON object; nil is an empty one.
	Meta        []byte
	ContentType string
	// JSON says that Payload is known to be valid JSON. Expressions see any other payload as text.
	JSON bool
	// Error is set behind a failure pin.
	Error *Error
	Trace Trace
}

// Trace is where a record came from. Children inherit it.
type Trace struct {
	// Source is the id of the source node.
	Source string
	// Correlation is the id that the record had at its source.
	Correlation ID
	// Run is set by a source that reads in runs, such as a file source.
	Run ID
	// Order is set by a Queue that keeps the records of a key in order.
	Order Order
	// Queued counts the Queue entries so far, which bounds cycles.
	Queued int32
}

// EndedRun is the Trace.Run of a record that is retried after its own run has ended.
var EndedRun = ID{15: 1}

// Order is a key in one Queue. While a record that has left the Queue with it waits anywhere, the key's next record stays.
type Order struct {
	// Queue is the store's number for the node, or zero for no order.
	Queue uint64
	Key   ID
}
