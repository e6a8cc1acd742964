// Package expression owns {{ expressions }}: the config types that hold them, their
// compilation with expr-lang, and the scope in which they read a record's bytes.
package expression

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/expr-lang/expr/vm"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

// What one expression may cost.
const (
	maxSourceBytes = 64 << 10
	maxNodes       = 2000
	// maxMemory counts the list items and bytes of text that expr's own functions make.
	maxMemory = 10_000_000
	// maxRounds counts the calls of predicates, as in filter and map.
	maxRounds = 10_000_000
	// maxResultBytes bounds a result, and all the text joined on the way to it.
	maxResultBytes = 128 << 20
)

// keptBytes bounds the buffers that a pooled scope holds on to.
const keptBytes = 64 << 10

// Values are what expressions can read beside the record.
type Values interface {
	Global(set, key string) (json.RawMessage, bool)
	Partner(id, key string) (json.RawMessage, bool)
	Secret(name string) (string, bool)
}

// Pool lends scopes.
type Pool struct {
	values Values
	// loadState may be nil.
	loadState func() ([]byte, error)
	// clock is nil for the machine's.
	clock  func() time.Time
	scopes sync.Pool
}

// NewPool makes a pool whose scopes read the values; nil has none.
func NewPool(values Values) *Pool {
	if values == nil {
		values = noValues{}
	}
	return &Pool{values: values}
}

type noValues struct{}

func (noValues) Global(_, _ string) (json.RawMessage, bool)  { return nil, false }
func (noValues) Partner(_, _ string) (json.RawMessage, bool) { return nil, false }
func (noValues) Secret(string) (string, bool)                { return "", false }

// Get lends a scope that is bound to no record.
func (p *Pool) Get() *Scope {
	if s, ok := p.scopes.Get().(*Scope); ok {
		return s
	}
	return &Scope{pool: p, vm: vm.VM{MemoryBudget: maxMemory}}
}

// Scope is what expressions are evaluated in. It belongs to one goroutine.
type Scope struct {
	pool *Pool
	vm   vm.VM
	run  run

	id            record.ID
	failure       *record.Error
	payload, meta jsonedit.Document
	// text is the payload if that is not JSON.
	text []byte
	// state is nil until it is read.
	state []byte

	concealed []string
	buffer    []byte
	values    [][]byte
}

// run is the state of one evaluation.
type run struct {
	// missing is the last look-up that found nothing, for the error that may follow from it.
	missing *lookup
	// seen holds what was looked up, so that a loop reads each field once.
	seen map[*lookup]any
	// origins gives the bytes that an object or list was decoded from.
	origins        map[origin][]byte
	rounds, joined int
}

// Bind makes expressions read a record.
func (s *Scope) Bind(r record.Record) {
	s.id, s.failure, s.text = r.ID, r.Error, nil
	if !r.JSON {
		s.text, r.Payload = r.Payload, nil
	}
	s.payload.Reset(r.Payload)
	s.meta.Reset(r.Meta)
}

// Release gives the scope back; it may not be used again.
func (s *Scope) Release() {
	s.Bind(record.Record{})
	s.concealed, s.state = nil, nil
	if cap(s.buffer) > keptBytes {
		s.buffer, s.values = nil, nil
	}
	s.pool.scopes.Put(s)
}

// Payload is the bound payload with the index that look-ups have made, or an empty document if it is not JSON.
func (s *Scope) Payload() *jsonedit.Document { return &s.payload }

// Meta is the bound record's meta.
func (s *Scope) Meta() *jsonedit.Document { return &s.meta }

// EvalAll gives the JSON of each value. The results last until the scope's next evaluation.
func (s *Scope) EvalAll(values []Value) (_ [][]byte, err error) {
	s.buffer, s.values = s.buffer[:0], s.values[:0]
	for i := range values {
		start := len(s.buffer)
		if s.buffer, err = values[i].AppendJSON(s.buffer, s); err != nil {
			return nil, err
		}
		s.values = append(s.values, s.buffer[start:])
	}
	return s.values, nil
}
