package notify_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/hold"
	"pinflow/nodes/logic"
	"pinflow/nodes/nodetest"
	"pinflow/runtime/notify"
	"pinflow/runtime/store"
)

const quiet = 5 * time.Minute

// rig is a runtime in simulated time, whose channels put what they get into inboxes.
type rig struct {
	*nodetest.Flow
	t *testing.T

	mu      sync.Mutex
	inboxes map[string][]letter
	// trouble is what a channel does before it accepts a letter.
	trouble map[string]func(*engine.Hop) error
}

// letter is one try of a channel.
type letter struct {
	record.Record
	at  time.Time
	key record.ID
}

func (l letter) get(path string) string { return gjson.GetBytes(l.Payload, path).String() }

func simulate(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, inboxes: map[string][]letter{}, trouble: map[string]func(*engine.Hop) error{}}
		r.Flow = nodetest.New(t, hold.Policy(), logic.Notifier(), logic.TryCatch(), logic.Split(),
			r.channelType("plain", flows.Traits{Delivers: true}), r.channelType("writer", flows.Traits{ChannelOnly: true}))
		r.Options.Notify = notify.Settings{PublicURL: "https://flows.example/", Quiet: quiet}
		r.Restart()
		for _, id := range []string{"a", "b", "c"} {
			r.channel(id, "plain", id)
		}
		test(t, r)
	})
}

type paced struct {
	engine.HandlerFunc
	perSecond float64
}

func (p paced) MessagesPerSecond() float64 { return p.perSecond }

func (r *rig) channelType(name string, traits flows.Traits) *engine.NodeType {
	type config struct{ To expression.Text }
	return engine.Define(flows.NodeType{Name: name, Traits: traits}, func(cfg config, _ *engine.Setup) (engine.Node, error) {
		node := paced{HandlerFunc: func(h *engine.Hop, got record.Record) error {
			to, err := cfg.To.Eval(h.Scope(got))
			r.mu.Lock()
			r.inboxes[to] = append(r.inboxes[to], letter{got, time.Now(), h.Delivery()})
			trouble := r.trouble[to]
			r.mu.Unlock()
			if trouble != nil {
				return trouble(h)
			}
			return err
		}}
		if traits.ChannelOnly {
			node.perSecond = 1
		}
		return node, nil
	})
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) channel(id, channelType, to string) {
	r.t.Helper()
	channel := notify.Channel{Name: id, Type: channelType, Config: json.RawMessage(fmt.Sprintf(`{"To":%q}`, to))}
	_, err := r.Runtime.Notify.Channels.Save(r.t.Context(), id, channel, store.AnyVersion)
	r.must(err)
}

func (r *rig) troubled(inbox string, trouble func(*engine.Hop) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trouble[inbox] = trouble
}

func down(*engine.Hop) error { return record.Failed(record.TypeHTTPRequest, "503: down") }

func hanging(h *engine.Hop) error {
	<-h.Context().Done()
	return h.Context().Err()
}

// deploy deploys nodetest.Doc's flow with settings. Its node send fails a record by its payload: "error" or "bad".
func (r *rig) deploy(settings, nodes, wires string) {
	r.t.Helper()
	r.Fail("send", func(got record.Record) error {
		switch strings.Trim(string(got.Payload), `"`) {
		case "error":
			return &record.Error{Kind: record.KindError, Type: record.TypeHTTPRequest, Message: "503: down", Causes: []string{"IOException: deep"}}
		case "bad":
			return &record.Error{Kind: record.KindBadResult, Type: record.TypeBadResult, Message: "400: no"}
		}
		return nil
	})
	if settings != "" {
		settings += ","
	}
	r.must(r.Deploy("{" + settings + nodetest.Doc(nodes, wires)[1:]))
}

func (r *rig) deployDirect(settings string) { r.deploy(settings, "in:source send:sink", "in>send") }

// post sends records one after the other, whether they fail or not.
func (r *rig) post(payloads ...string) {
	for _, payload := range payloads {
		_, _ = r.Call("in", payload)
	}
}

// inbox gives all tries so far, once what is due has been committed and sent.
func (r *rig) inbox(name string) []letter {
	time.Sleep(100 * time.Millisecond)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.inboxes[name]
}

// heard checks one value of each letter in an inbox.
func (r *rig) heard(inbox, path string, want ...string) []letter {
	r.t.Helper()
	letters := r.inbox(inbox)
	var got []string
	for _, l := range letters {
		got = append(got, l.get(path))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		r.t.Fatalf("%s heard %s %q, want %q", inbox, path, got, want)
	}
	return letters
}

// sends checks a channel's recent sends, newest first, each as "state tries suppressed".
func (r *rig) sends(channel string, want ...string) []notify.Send {
	r.t.Helper()
	r.inbox(channel)
	page, err := r.Runtime.Notify.Recent(r.t.Context(), notify.Sends{Channel: channel}, store.Paging{Limit: 100})
	r.must(err)
	var got []string
	for _, send := range page.Items {
		got = append(got, fmt.Sprint(send.State, " ", send.Tries, " ", send.Suppressed))
	}
	equal(r.t, "sends", strings.Join(got, ", "), strings.Join(want, ", "))
	return page.Items
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
