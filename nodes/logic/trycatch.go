package logic

import (
	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
)

const catchPin = "Catch"

// TryCatch is the node type that hands the errors of one branch to another.
func TryCatch() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "try-catch", Title: "Try catch", Group: "Reliability", Icon: "shield",
		Summary: "Takes another way when something fails.",
		Help: "The record goes to Output. If a node there fails, the record goes to Catch as it first came in, " +
			"and `error.message`, `error.type` and `error.status` say what happened. What was done before the failure is not undone.\n\n" +
			"With nothing wired to Catch, the error travels on as if this node were not there, so no record is lost unnoticed. " +
			"To ignore errors, wire Catch to a Log.\n\n" +
			"It does not see unrecoverable errors, nor errors beyond a Queue or Retry.",
		Outputs: []flows.Pin{
			{Name: engine.OutputPin, Help: "The way to try."},
			{Name: catchPin, Help: "The original record and its error, if that way failed.", Failure: true},
		},
		Traits: flows.Traits{Catches: true},
	}, func(_ struct{}, setup *engine.Setup) (engine.Node, error) {
		out, catch := setup.Output(engine.OutputPin), setup.Output(catchPin)
		return engine.HandlerFunc(func(h *engine.Hop, r record.Record) error {
			branch := out.Try(h, r)
			switch {
			case branch.Error == nil:
				return nil
			case !catch.Wired() || !h.Takes(branch.Error):
				return branch.Error
			}
			return catch.SendFailure(h, &engine.Failure{Branch: branch})
		}), nil
	})
}
