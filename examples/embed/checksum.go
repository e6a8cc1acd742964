package main

import (
	"crypto/sha256"
	"encoding/hex"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

// checksumConfig alone gives the node's form, defaults and validation.
type checksumConfig struct {
	Of     expression.Text `required:"true" help:"The text to sum up." example:"{{ payload.email }}"`
	Field  string          `default:"checksum" help:"The dotted path of the field that gets the sum."`
	Digits int             `default:"64" min:"8" max:"64" help:"How many hexadecimal digits to keep."`
}

func checksumType() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name:    "checksum",
		Title:   "Checksum",
		Group:   "Logic",
		Icon:    "hash",
		Summary: "Adds the SHA-256 sum of a text to the record.",
		Outputs: []flows.Pin{{Name: engine.OutputPin}},
	}, buildChecksum)
}

// buildChecksum runs once for each deploy, and the function that it gives runs for each record.
func buildChecksum(cfg checksumConfig, setup *engine.Setup) (engine.Node, error) {
	field, err := jsonedit.ParsePath(cfg.Field)
	if err != nil {
		return nil, flows.Problem{Field: "Field", Message: err.Error()}
	}
	output := setup.Output(engine.OutputPin)
	return engine.HandlerFunc(func(h *engine.Hop, r record.Record) error {
		if !r.JSON {
			return record.Failed(record.TypeFormat, "the payload is not JSON")
		}
		text, err := cfg.Of.Eval(h.Scope(r))
		if err != nil {
			return err
		}
		sum := sha256.Sum256([]byte(text))
		digits := hex.EncodeToString(sum[:])[:cfg.Digits]
		if r.Payload, err = jsonedit.Set(r.Payload, field, jsonedit.AppendString(nil, digits)); err != nil {
			return err
		}
		return output.Send(h, r)
	}), nil
}
