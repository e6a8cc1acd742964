package api

import (
	"context"
	"strings"

	"pinflow/engine"
	"pinflow/flows"
)

func (s *server) listSamples(ctx context.Context, in *struct {
	FlowPath
	From string `query:"from" required:"true" maxLength:"129" pattern:"^[^.]+\\.[^.]+$" patternDescription:"node.Pin" example:"retry.Output"`
	To   string `query:"to" required:"true" maxLength:"129" pattern:"^[^.]+\\.[^.]+$" patternDescription:"node.Pin" example:"send.Input"`
},
) (*answer[List[engine.Sample]], error) {
	samples, err := s.Flows.Samples(in.ID, flows.Wire{From: pinRef(in.From), To: pinRef(in.To)})
	return &answer[List[engine.Sample]]{List[engine.Sample]{Items: samples, Total: int64(len(samples))}}, s.explain(ctx, in.ID, err)
}

func pinRef(end string) flows.PinRef {
	node, pin, _ := strings.Cut(end, ".")
	return flows.PinRef{Node: node, Pin: pin}
}
