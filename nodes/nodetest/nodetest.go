// Package nodetest runs flows on a real runtime and a temporary store, for tests.
// It works inside testing/synctest.
package nodetest

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/nodes/hold"
	"pinflow/runtime"
	"pinflow/runtime/store"
	"pinflow/runtime/store/bolt"
)

// Flow is one flow under test. Beside the given types, it may use queue and retry,
// "source", which Call starts, and "sink", which keeps what it gets.
type Flow struct {
	Runtime *runtime.Runtime
	// ID is that of the flow deployed last.
	ID string
	// Options are used at the next Restart.
	Options runtime.Options

	t   testing.TB
	dir string

	mu      sync.Mutex
	inlets  map[string]engine.Inlet
	got     map[string][]record.Record
	scripts map[string]func(*engine.Hop, record.Record) error
	logs    bytes.Buffer
}

// New starts a runtime with nothing deployed. The test's end closes it.
func New(t testing.TB, types ...*engine.NodeType) *Flow {
	t.Helper()
	f := &Flow{
		t: t, dir: t.TempDir(), inlets: map[string]engine.Inlet{},
		got: map[string][]record.Record{}, scripts: map[string]func(*engine.Hop, record.Record) error{},
	}
	for _, own := range []*engine.NodeType{hold.Queue(), hold.Retry(), f.sourceType(), f.sinkType()} {
		if !slices.ContainsFunc(types, func(given *engine.NodeType) bool { return given.Name == own.Name }) {
			types = append(slices.Clip(types), own)
		}
	}
	f.Options = runtime.Options{
		Types: types, SecretKey: make([]byte, 32), Log: zerolog.New(logWriter{f}),
		LookupEnv: func(string) (string, bool) { return "", false },
		Limits:    engine.Limits{MaxRetryAfter: 6 * time.Hour},
	}
	f.Open()
	t.Cleanup(f.Close)
	return f
}

// Start is New and a deploy that must work.
func Start(t testing.TB, flow string, types ...*engine.NodeType) *Flow {
	t.Helper()
	f := New(t, types...)
	f.must(f.Deploy(flow))
	return f
}

// Open starts the runtime on the flow's store.
func (f *Flow) Open() {
	f.t.Helper()
	opened, err := bolt.Open(f.dir)
	f.must(err)
	f.Options.Store = opened
	f.Runtime, err = runtime.Start(context.Background(), f.Options)
	f.must(err)
}

// Close stops the runtime, interrupting hops that take more than a second.
func (f *Flow) Close() {
	f.t.Helper()
	if f.Options.Store == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	f.must(f.Runtime.Close(ctx))
	f.must(f.Options.Store.Close())
	f.Options.Store = nil
}

// Restart closes and opens the runtime.
func (f *Flow) Restart() {
	f.t.Helper()
	f.Close()
	f.Open()
}

// Deploy saves and deploys a flow file, changed or not.
func (f *Flow) Deploy(flow string) error { return f.DeployWith(flow, store.Refuse) }

// DeployWith is Deploy with a disposal for the records in holders that go.
func (f *Flow) DeployWith(flow string, waiting store.Disposal) error {
	ctx := context.Background()
	document, problems := f.Runtime.Catalogue.Read("flow.json", []byte(flow))
	if err := problems.Err(); err != nil {
		return err
	}
	draft, err := f.Runtime.Drafts.Save(ctx, "flow.json", document.ID, []byte(flow), store.AnyVersion)
	if err != nil {
		return err
	}
	if _, err = f.Runtime.Deploy(ctx, draft.Flow, waiting); err == nil {
		f.ID = document.ID
	}
	return err
}

// Call sends a payload from a "source" node, as JSON if it is that, and waits as an HTTP caller does.
func (f *Flow) Call(source, payload string) (engine.Answer, error) {
	r := record.Record{Payload: []byte(payload), ContentType: "text/plain"}
	if jsonedit.Valid(r.Payload) {
		r.JSON, r.ContentType = true, record.JSONType
	}
	return f.CallRecord(source, r)
}

// CallRecord is Call for a whole record; it gets an id if it has none.
func (f *Flow) CallRecord(source string, r record.Record) (engine.Answer, error) {
	if r.ID.IsZero() {
		r.ID = record.NewID(time.Now())
	}
	return f.Inlet(source).Call(r, engine.Once{})
}

// Settle waits until the sources are read and nothing waits that can still run.
func (f *Flow) Settle() {
	f.t.Helper()
	f.must(f.Runtime.Flows.Settle(f.t.Context()))
}

// DeadLetters gives the dead letters, oldest first.
func (f *Flow) DeadLetters() []store.Exchange {
	f.t.Helper()
	return f.Exchanges(store.Query{DeadLetters: true})
}

// Exchanges gives all exchanges that match, oldest first.
func (f *Flow) Exchanges(query store.Query) []store.Exchange {
	f.t.Helper()
	var all []store.Exchange
	for paging := (store.Paging{Limit: 500}); ; {
		page, err := f.Runtime.Store.Exchanges(context.Background(), query, paging)
		f.must(err)
		if all, paging.Cursor = append(all, page.Items...), page.Next; page.Next == "" {
			slices.Reverse(all)
			return all
		}
	}
}

// Counts gives a node's counters.
func (f *Flow) Counts(node string) engine.Counts {
	f.t.Helper()
	status, err := f.Runtime.Flows.Status(context.Background(), f.ID)
	f.must(err)
	return status.Nodes[node].Counts
}

// Logs gives all that was logged, as JSON lines.
func (f *Flow) Logs() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.logs.String()
}

func (f *Flow) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

type logWriter struct{ *Flow }

func (w logWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.logs.Write(line)
}
