package web

import (
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/retry"
	"pinflow/runtime/webhook"
)

type webhookConfig struct {
	EventType expression.Text `required:"true" example:"order.shipped" help:"What has happened. Each endpoint that subscribes to this type gets the record."`
	Envelope  bool            `default:"true" help:"Send the payload as data, beside type and occurredAt. Without it, the payload goes alone."`
	History   string          `default:"All" choices:"Failures,All" advanced:"true" help:"All also keeps an exchange for each delivery that succeeds at once, so that it can be replayed."`
	Workers   int             `default:"16" min:"1" max:"1024" advanced:"true" help:"How many deliveries to one endpoint are under way at the same time."`
	MaxSize   int64           `default:"10000000" min:"1" advanced:"true" help:"How many deliveries may wait, for all endpoints together but the stopped ones. While it is full, HTTP callers get 503 and other sources wait."`
}

// Webhook is the node type webhook.
func Webhook(outbound *Outbound) *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: webhook.NodeType, Title: "Webhook", Group: "Destinations", Icon: "webhook",
		Summary: "Sends the record, signed, to every endpoint that subscribes to its event type.",
		Help: "Add the endpoints on the Webhooks page. Each gets a delivery of its own, which is on disk before the record's sender is answered, " +
			"so a slow or dead endpoint delays no other. The node needs no Queue or Retry before it.\n\n" +
			"A delivery that fails is tried again for about 22 hours, and then becomes a dead letter. " +
			"After ten failures in a row an endpoint is stopped, and its events are kept until someone re-enables it.\n\n" +
			"Requests are signed as Standard Webhooks describes. The node's counters count deliveries.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Help: "The record as it came, without waiting for any endpoint."}},
		Traits:  flows.Traits{Holder: true, Delivers: true, Mockable: true},
	}, func(cfg webhookConfig, setup *engine.Setup) (engine.Node, error) {
		endpoints, found := engine.Service[*webhook.Endpoints](setup)
		if !found {
			return nil, errors.New("there are no webhook endpoints here")
		}
		n := &webhookNode{cfg: cfg, out: setup.Output(engine.OutputPin), outbound: outbound, mock: setup.Mock, log: setup.Log}
		n.ladder = &webhook.Ladder{Endpoints: endpoints, Pin: setup.Inner(n.attempt), Dry: setup.Mock != nil}
		n.Mechanism = &retry.Mechanism{
			Output: n.ladder.Pin, GaveUp: new(engine.Output), State: setup.State, Limits: setup.Limits, Decider: n.ladder,
			Settings: engine.Holding{Workers: cfg.Workers, MaxSize: cfg.MaxSize}, RecordAll: cfg.History == "All",
		}
		return n, nil
	})
}

// webhookNode holds a delivery for each endpoint, whose first attempt is a hop of its own too.
type webhookNode struct {
	*retry.Mechanism
	cfg      webhookConfig
	out      *engine.Output
	ladder   *webhook.Ladder
	outbound *Outbound
	mock     engine.Mock
	log      zerolog.Logger
	unheard  sync.Once
}

func (n *webhookNode) Handle(h *engine.Hop, r record.Record) error {
	eventType, err := n.cfg.EventType.Eval(h.Scope(r))
	if err != nil {
		return err
	}
	if eventType = strings.TrimSpace(eventType); eventType == "" || len(eventType) > webhook.MaxEventTypeBytes {
		return record.Failed(record.TypeExpression, "EventType must give 1 to %d bytes, and gave %d", webhook.MaxEventTypeBytes, len(eventType))
	}
	now := h.Now()
	// One endpoint that is down must not hold up a key for all the others.
	unordered := r
	unordered.Trace.Order = record.Order{}
	if !n.ladder.Stage(h, eventType, now, addressing(unordered, eventType, now)) {
		n.unheard.Do(func() {
			n.log.Warn().Msg("no endpoint subscribes to the event type " + eventType + ", so nothing is sent")
		})
	}
	return n.out.Send(h, r)
}

// attempt sends one delivery, or replays it.
func (n *webhookNode) attempt(h *engine.Hop, r record.Record) error {
	ev := eventOf(r)
	item, err := n.ladder.Get(ev.endpoint)
	if err != nil {
		return record.Failed(record.TypeFlow, "the endpoint %s was deleted", ev.endpoint)
	}
	body, contentType := r.Payload, contentTypeOf(r)
	if n.cfg.Envelope {
		body, contentType = ev.envelope(r), record.JSONType
	}
	d := delivery{to: item.Value, id: h.Delivery(), body: body, contentType: contentType, scope: h.Scope(r)}
	var failure *record.Error
	if n.mock != nil {
		failure = d.mocked(n.mock)
	} else {
		_, failure = d.send(h.Context(), n.outbound.webhooks)
	}
	if failure != nil {
		return failure
	}
	n.ladder.Delivered(h, d.to)
	return nil
}

// Runs implements engine.Tracked.
func (n *webhookNode) Runs(endpoint string) bool { return n.ladder.Runs(endpoint) }

func (n *webhookNode) Status(counts engine.Counts) string {
	if counts.Waiting == 0 {
		return "Deliveries - Empty"
	}
	return "Deliveries - " + strconv.FormatInt(counts.Waiting, 10)
}

func (n *webhookNode) Details() []engine.Detail {
	if count := n.ladder.CountDegraded(); count > 0 {
		return []engine.Detail{{Label: "Degraded endpoints", Value: strconv.Itoa(count), Alarm: true}}
	}
	return nil
}
