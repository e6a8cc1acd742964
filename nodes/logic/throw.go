package logic

import (
	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
)

type throwConfig struct {
	Message expression.Text `example:"Order {{ payload.id }} has no address" help:"What went wrong, for whoever reads the error."`
	Type    string          `default:"FlowException" advanced:"true" help:"A short name for this sort of error, which later nodes can read as error.type."`
	Kind    string          `default:"Error" choices:"Error,BadResult,Unrecoverable" advanced:"true" help:"Error: the work failed. BadResult: the other side refused. Unrecoverable: no Retry or Try catch takes it."`
}

// Throw is the node type that fails every record that reaches it.
func Throw() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "throw", Title: "Throw", Group: "Reliability", Icon: "octagon-alert",
		Summary: "Fails the record with an error of your own.",
		Help: "Wire it behind a Filter or Switch to reject records that must not go on.\n\n" +
			"The error travels back along the wires to the nearest Retry or Try catch. " +
			"If there is none, a caller that is still waiting gets an error, and otherwise the record becomes a dead letter.",
	}, func(cfg throwConfig, setup *engine.Setup) (engine.Node, error) {
		if cfg.Type == "" {
			cfg.Type = record.TypeFlow
		}
		return engine.HandlerFunc(func(h *engine.Hop, r record.Record) error {
			message, err := cfg.Message.Eval(h.Scope(r))
			if err != nil {
				return err
			}
			if message == "" {
				message = "the record reached the Throw node " + setup.Node
			}
			return &record.Error{Kind: record.Kind(cfg.Kind), Type: cfg.Type, Message: message}
		}), nil
	})
}
