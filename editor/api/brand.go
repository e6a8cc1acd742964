package api

import "context"

func (s *server) brandRoutes() {
	route(s, operation("getBrand", "GET /api/brand", "Read the colour of emails"), s.getBrand)
	route(s, operation("putBrand", "PUT /api/brand", "Set the colour of emails"), s.putBrand)
}

// Brand is how the server's emails look.
type Brand struct {
	Colour string `json:"colour" pattern:"^#[0-9a-fA-F]{6}$" patternDescription:"a colour such as #3b5bdb"`
}

func (s *server) getBrand(ctx context.Context, _ *nothing) (*answer[Brand], error) {
	colour, err := s.Brand.Colour(ctx)
	return &answer[Brand]{Brand{colour}}, err
}

func (s *server) putBrand(ctx context.Context, in *struct{ Body Brand }) (*answer[Brand], error) {
	return &answer[Brand]{in.Body}, s.Brand.SetColour(ctx, in.Body.Colour)
}
