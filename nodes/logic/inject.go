package logic

import (
	"context"
	"time"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

// shortestInterval keeps a timer from taking a whole processor.
const shortestInterval = time.Millisecond

type injectConfig struct {
	Payload      expression.Value `default:"{}" example:"{\"id\": 1, \"at\": \"{{ now() }}\"}" help:"What the record holds."`
	EverySeconds float64          `default:"0" min:"0" max:"31536000" help:"Also sends a record by itself, this many seconds apart. With 0, only the button does."`
}

// Inject is the node type that makes a record at the press of a button, or at an interval.
func Inject() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "inject", Title: "Inject", Group: "Sources", Icon: "play",
		Summary: "Sends a record when you press its button, or at an interval.",
		Help: "Use it to try a flow out: deploy, then press the node's button. Payload may hold expressions such as `{{ now() }}`, " +
			"which are calculated for each record.\n\n" +
			"With EverySeconds, it also sends by itself, the first time that long after the flow starts or is deployed. " +
			"Times that pass while the flow is stopped, paused or busy are not made up for.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Help: "The new record."}},
		Traits:  flows.Traits{Source: true, Injects: true},
	}, func(cfg injectConfig, setup *engine.Setup) (engine.Node, error) {
		button := &injector{payload: cfg.Payload, scopes: setup.Scopes}
		if cfg.EverySeconds == 0 {
			return button, nil
		}
		every := max(time.Duration(cfg.EverySeconds*float64(time.Second)), shortestInterval)
		return &timedInjector{injector: button, every: every, inlet: setup.Inlet}, nil
	})
}

type injector struct {
	payload expression.Value
	scopes  *expression.Pool
}

func (n *injector) Injection(payload []byte) (record.Record, error) {
	r := record.Record{ID: record.NewID(time.Now()), Payload: payload, ContentType: textType}
	if payload != nil {
		if r.JSON = jsonedit.Valid(payload); r.JSON {
			r.ContentType = record.JSONType
		}
		return r, nil
	}
	scope := n.scopes.Get()
	defer scope.Release()
	scope.Bind(r)
	err := replacePayload(&r, n.payload, scope)
	return r, err
}

// timedInjector is a type of its own because a flow with a Producer is never done.
type timedInjector struct {
	*injector
	every time.Duration
	inlet engine.Inlet
}

// Next is for a dry run, which keeps the time itself.
func (n *timedInjector) Next(after time.Time) time.Time { return after.Add(n.every) }

func (n *timedInjector) Produce(ctx context.Context) error {
	ticker := time.NewTicker(n.every)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
			if err := n.tick(ctx); err != nil {
				return err
			}
		}
	}
}

func (n *timedInjector) tick(ctx context.Context) error {
	r, err := n.Injection(nil)
	if err != nil {
		return n.inlet.Reject(ctx, r, record.AsError(err))
	}
	return n.inlet.Feed(ctx, r)
}
