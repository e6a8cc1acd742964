package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"pinflow/flows"
	"pinflow/runtime/store"
	"pinflow/runtime/suggest"
)

const usualSuggestionDays = 30

func (s *server) suggestionRoutes() {
	route(s, operation("suggestPolicy", "POST /api/retrysuggestions", "Propose a policy from a flow's failures"), s.suggestPolicy)
	route(s, operation("getAIProvider", "GET /api/settings/ai", "Get the AI provider, without its key"), s.getAIProvider)
	route(s, operation("putAIProvider", "PUT /api/settings/ai", "Set the AI provider"), s.putAIProvider)
	route(s, operation("deleteAIProvider", "DELETE /api/settings/ai", "Remove the AI provider and its key"), s.deleteAIProvider)
}

// SuggestionRequest says whose failures to learn from.
type SuggestionRequest struct {
	Flow           string `json:"flow,omitempty"`
	SubscriptionID string `json:"subscriptionId,omitempty" doc:"Another name for flow."`
	Node           string `json:"node,omitempty" doc:"If it is a deployed Retry or Policy, only the failures behind it count."`
	Days           int    `json:"days,omitempty" minimum:"1" maximum:"366" doc:"30 unless given."`
}

func (s *server) suggestPolicy(ctx context.Context, in *struct{ Body SuggestionRequest }) (*answer[suggest.Suggestion], error) {
	flow := cmp.Or(in.Body.Flow, in.Body.SubscriptionID)
	if flow == "" {
		return nil, invalid(flows.Problem{Field: "flow", Message: "is required"})
	}
	if _, err := s.Drafts.Stored(ctx, flow); err != nil {
		return nil, err
	}
	suggestion, err := s.Suggester.Suggest(ctx, flow, in.Body.Node, cmp.Or(in.Body.Days, usualSuggestionDays))
	if errors.Is(err, suggest.ErrNoFailures) {
		return nil, coded(http.StatusConflict, "NO_FAILURES", err.Error())
	}
	if failed, ok := errors.AsType[*suggest.Failure](err); ok {
		status := http.StatusBadGateway
		if failed.Code == suggest.TimedOut {
			status = http.StatusGatewayTimeout
		}
		return nil, coded(status, failed.Code, failed.Message)
	}
	return &answer[suggest.Suggestion]{suggestion}, err
}

// AIProvider is all that can be read of the provider.
type AIProvider struct {
	suggest.AISettings
	HasAPIKey bool `json:"hasApiKey"`
}

// NewAIProvider sets the provider.
type NewAIProvider struct {
	suggest.AISettings
	APIKey    *string `json:"apiKey,omitempty" maxLength:"8000" doc:"Left out, the stored key stays unless the scheme, host or port changes. Empty removes it."`
	HasAPIKey bool    `json:"hasApiKey,omitempty" doc:"Passed over."`
}

func aiProvider(p suggest.Provider) *tagged[AIProvider] {
	return &tagged[AIProvider]{ETag: etag(p.Version), Body: AIProvider{p.AISettings, p.HasKey()}}
}

func (s *server) getAIProvider(ctx context.Context, _ *nothing) (*tagged[AIProvider], error) {
	provider, err := s.Suggester.Provider(ctx)
	return aiProvider(provider), err
}

func (s *server) expectProvider(ctx context.Context, p Precondition) (store.Version, error) {
	current, err := s.Suggester.Provider(ctx)
	return p.expect(current.Version, err)
}

func (s *server) putAIProvider(ctx context.Context, in *struct {
	Precondition
	Body NewAIProvider
},
) (*tagged[AIProvider], error) {
	expect, err := s.expectProvider(ctx, in.Precondition)
	if err != nil {
		return nil, err
	}
	provider, err := s.Suggester.SetProvider(ctx, in.Body.AISettings, in.Body.APIKey, expect)
	return aiProvider(provider), err
}

func (s *server) deleteAIProvider(ctx context.Context, in *Precondition) (*nothing, error) {
	expect, err := s.expectProvider(ctx, *in)
	if err != nil {
		return nil, err
	}
	return nil, s.Suggester.RemoveProvider(ctx, expect)
}
