package api

import (
	"context"

	"pinflow/runtime/demo"
)

func (s *server) demoRoutes() {
	route(s, operation("getDemo", "GET /api/demo", "Say whether the demo is there, and how it stands"), s.getDemo)
	route(s, operation("switchDemoPartner", "PUT /api/demo/partner", "Take the demo's partner down, or bring it back"), s.switchPartner)
}

// Demo is how the demo stands.
type Demo struct{ demo.State }

// DemoPartner is the demo's switch.
type DemoPartner struct {
	Up bool `json:"up"`
}

func (s *server) getDemo(ctx context.Context, _ *nothing) (*answer[Demo], error) {
	state, err := demo.Look(ctx, s.Runtime)
	return &answer[Demo]{Demo{state}}, err
}

func (s *server) switchPartner(ctx context.Context, in *struct{ Body DemoPartner }) (*answer[Demo], error) {
	if err := demo.SwitchPartner(ctx, s.Runtime, in.Body.Up); err != nil {
		return nil, err
	}
	return s.getDemo(ctx, nil)
}
