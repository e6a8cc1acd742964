package exchange_test

import (
	"errors"
	"fmt"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/nodetest"
	"pinflow/runtime/exchange"
	"pinflow/runtime/store"
)

// givesUp makes a dead letter of each record that fails once.
var givesUp = nodetest.Doc(`in:source before:sink retry:retry{"MaxRetries":0} send:sink told:sink`, "in>before before>retry retry>send retry.MaxRetries>told")

var current = exchange.Terms{Reset: true}

func down(record.Record) error { return record.Failed(record.TypeHTTPRequest, "down") }

type rig struct {
	*nodetest.Flow
	t *testing.T
}

// simulate runs a test on a flow whose node "send" fails, in simulated time.
func simulate(t *testing.T, flow string, test func(rig), types ...*engine.NodeType) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := rig{nodetest.Start(t, flow, types...), t}
		r.Fail("send", down)
		test(r)
	})
}

// idle lets all that is due run and commit.
func (r rig) idle() { time.Sleep(100 * time.Millisecond); synctest.Wait() }

// send gives the ids of all dead letters, oldest first, once so many more records are in.
func (r rig) send(count int) (dead []record.ID) {
	r.t.Helper()
	for i := range count {
		must(r.Call("in", fmt.Sprintf(`{"n":%d}`, i)))
		time.Sleep(time.Millisecond)
	}
	r.idle()
	return ids(r.DeadLetters())
}

// retry gives the exchange that a manual retry ended as.
func (r rig) retry(id record.ID, terms exchange.Terms) *store.Exchange {
	r.t.Helper()
	started := must(r.Runtime.Exchanges.Retry(r.t.Context(), id, terms, nil))
	r.idle()
	return new(must(r.Runtime.Store.Exchange(r.t.Context(), started)))
}

func (r rig) refuses(id record.ID, terms exchange.Terms, want error) {
	r.t.Helper()
	if _, err := r.Runtime.Exchanges.Retry(r.t.Context(), id, terms, nil); !errors.Is(err, want) {
		r.t.Fatalf("got %v, want %v", err, want)
	}
}

func (r rig) equal(what string, got, want any) {
	r.t.Helper()
	if !reflect.DeepEqual(got, want) {
		r.t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (r rig) filter(filters ...string) exchange.Selection {
	return exchange.Selection{Query: new(must(r.Runtime.Exchanges.Query(filters)))}
}

func ids(exchanges []store.Exchange) (ids []record.ID) {
	for _, x := range exchanges {
		ids = append(ids, x.ID)
	}
	return ids
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func isInvalid(_ any, err error) bool {
	_, invalid := errors.AsType[*exchange.InvalidError](err)
	return invalid
}
