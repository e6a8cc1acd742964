package logic

import (
	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
)

// DeadLetter is the node type that sets a record aside for a person to look at.
func DeadLetter() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "dead-letter", Title: "Dead letter", Group: "Reliability", Icon: "mail-warning",
		Summary: "Sets the record aside for someone to look at.",
		Help: "The record is kept in the list of dead letters, where you can read it and decide what to do.\n\n" +
			"Behind Catch or MaxRetries, it is kept with its error and as it was before the failed step. " +
			"A record that has just become a dead letter does not become a second one.",
	}, func(_ struct{}, setup *engine.Setup) (engine.Node, error) {
		return engine.HandlerFunc(func(h *engine.Hop, _ record.Record) error {
			h.DeadLetter(setup.Node)
			return nil
		}), nil
	})
}
