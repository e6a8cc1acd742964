package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/auth"
	"pinflow/runtime/store"
)

func (s *server) exchangeRoutes() {
	route(s, operation("listExchanges", "GET /api/xchanges", "Search the exchanges, newest first"), s.listExchanges)
	route(s, operation("listProperties", "GET /api/xchanges/properties", "List the promoted properties of the deployed flows"), s.listProperties)
	route(s, operation("getRetryTree", "GET /api/xchanges/retrytree", "List the chain that an exchange is in, oldest first"), s.getChain)
	route(s, operation("getExchange", "GET /api/xchanges/{id}", "Get an exchange with its record"), s.getExchange)
	givesBytes(route(s, operation("getExchangePayload", "GET /api/xchanges/{id}/payload", "Download the exact payload"), s.getExchangePayload))
}

// Exchange is one recorded attempt.
type Exchange struct {
	ID            record.ID         `json:"id"`
	Flow          string            `json:"flow"`
	Revision      int               `json:"revision"`
	Node          string            `json:"node" doc:"The node that owns the branch."`
	FailedNode    string            `json:"failedNode,omitempty" doc:"The node that raised the error."`
	RecordID      record.ID         `json:"recordId"`
	CorrelationID record.ID         `json:"correlationId" doc:"The id of the record at its source."`
	RetryFor      *string           `json:"retryFor"`
	Attempt       int               `json:"attempt" doc:"Its place in its chain, from 1."`
	Status        engine.Status     `json:"status" enum:"Pending,Success,Error,BadResult"`
	Error         string            `json:"error"`
	Reason        string            `json:"reason" doc:"Why no retry followed."`
	Group         string            `json:"group,omitempty" doc:"The id of the policy group that judged the failure."`
	Endpoint      string            `json:"endpoint,omitempty" doc:"The webhook endpoint that it was sent to."`
	PinError      string            `json:"pinError,omitempty" doc:"The error of the branch behind the failure pin."`
	StartedOn     time.Time         `json:"startedOn"`
	FinishedOn    *time.Time        `json:"finishedOn"`
	Properties    map[string]string `json:"properties"`

	Manual    bool   `json:"manual" doc:"Someone started it."`
	Note      string `json:"note,omitempty" doc:"The reason that they gave."`
	Corrected bool   `json:"corrected,omitempty" doc:"It ran a corrected record."`

	Latest       bool      `json:"latest" doc:"It ends its chain."`
	DeadLetter   bool      `json:"deadLetter"`
	RetryWaiting bool      `json:"retryWaiting" doc:"An automatic retry of it waits."`
	RetryAt      time.Time `json:"retryAt,omitzero" doc:"When the automatic retry of it was set for."`
	PayloadGone  bool      `json:"payloadGone,omitempty"`
}

func exchangeOf(x store.Exchange) Exchange {
	view := Exchange{
		ID: x.ID, Flow: x.Flow, Revision: x.Revision, Node: x.Node, FailedNode: failedNode(x), RecordID: x.RecordID, CorrelationID: x.Correlation,
		Attempt: x.Number, Status: x.Status(), Error: errorText(x.Error), Reason: x.Reason, Group: x.Group, PinError: errorText(x.PinError),
		StartedOn: x.StartedOn.UTC(), Properties: propertiesOf(x), Manual: x.Manual, Note: x.Note, Corrected: !x.Correction.IsZero(),
		Latest: x.Latest(), DeadLetter: x.DeadLetter(), RetryWaiting: x.Latest() && x.Fate == engine.Waiting,
		RetryAt: x.RetryAt.UTC(), PayloadGone: x.PayloadGone,
	}
	if view.Endpoint = x.Destination(); view.Endpoint != "" {
		view.Group = ""
	}
	if !x.RetryFor.IsZero() {
		view.RetryFor = new(x.RetryFor.String())
	}
	if !x.FinishedOn.IsZero() {
		view.FinishedOn = new(x.FinishedOn.UTC())
	}
	return view
}

func failedNode(x store.Exchange) string {
	if x.Error == nil {
		return ""
	}
	return cmp.Or(x.Error.Node, x.Node)
}

func propertiesOf(x store.Exchange) map[string]string {
	properties := make(map[string]string, len(x.Properties))
	for _, p := range x.Properties {
		properties[p.Name] = p.Value
	}
	return properties
}

// Filtering is the parameters of a search.
type Filtering struct {
	Filter []string `query:"filter,explode" doc:"Field:rule:value. All must hold."`
	Flow   string   `query:"flow"`
	Node   string   `query:"node"`
	Text   string   `query:"q" maxLength:"1000" doc:"Looked for, in any letter case, in the error, the record's id, the properties and the payload."`
}

func (s *server) queryOf(ctx context.Context, in Filtering) (store.Query, error) {
	if in.Text != "" {
		in.Filter = append(in.Filter, "Text:4:"+in.Text)
	}
	query, err := s.Exchanges.Query(in.Filter)
	if query.Text != "" && !may(ctx, auth.ViewPayloads) {
		// What is found would spell a payload out, letter by letter.
		return query, forbidden(ctx, "a search in the records' text", auth.ViewPayloads)
	}
	query.Flow, query.Node = in.Flow, in.Node
	return query, err
}

type searchInput struct {
	Paging
	Filtering
}

func (s *server) listExchanges(ctx context.Context, in *searchInput) (*answer[List[Exchange]], error) {
	query, err := s.queryOf(ctx, in.Filtering)
	if err != nil {
		return nil, err
	}
	page, err := s.Store.Exchanges(ctx, query, in.paging())
	return listOf(page, exchangeOf), err
}

func (s *server) listProperties(context.Context, *nothing) (*answer[List[string]], error) {
	return wholeList(s.Flows.Properties(), same), nil
}

// ExchangePath names an exchange.
type ExchangePath struct {
	ID string `path:"id"`
}

// findExchange takes an id that is none for one that is not there.
func (s *server) findExchange(ctx context.Context, text string) (store.Exchange, error) {
	id, _ := record.ParseID(text)
	x, err := s.Store.Exchange(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("exchange %q: %w", text, err)
	}
	return x, err
}

// ExchangeDetails is an exchange with its record, unless the payload is gone, and the other side's answer. Both take payloads.view.
type ExchangeDetails struct {
	Exchange
	ShownRecord
	ResponseStatus int    `json:"responseStatus,omitempty"`
	ResponseBody   string `json:"responseBody,omitempty" doc:"The first 16 KiB of a failed call's answer."`
}

func (s *server) getExchange(ctx context.Context, in *ExchangePath) (*answer[ExchangeDetails], error) {
	x, err := s.findExchange(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	r, err := s.Store.Record(ctx, x.ID)
	if errors.Is(err, store.ErrPayloadGone) {
		x.PayloadGone, err = true, nil
	}
	details := ExchangeDetails{Exchange: exchangeOf(x), ShownRecord: shown(r)}
	if x.Error != nil {
		details.ResponseStatus, details.ResponseBody = x.Error.Status, x.Error.Body
	}
	if !may(ctx, auth.ViewPayloads) {
		details.ShownRecord, details.ResponseBody = ShownRecord{PayloadSize: len(r.Payload)}, ""
	}
	return &answer[ExchangeDetails]{details}, err
}

func (s *server) getExchangePayload(ctx context.Context, in *ExchangePath) (*download, error) {
	x, err := s.findExchange(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	return s.downloadPayload(ctx, x.ID)
}

// Chain is the attempts of one record on one branch.
type Chain struct {
	List[Exchange]
	Omitted int `json:"omitted" doc:"The attempts between the first ten and the last ten, which are not kept."`
}

func (s *server) getChain(ctx context.Context, in *struct {
	ID string `query:"id" required:"true" doc:"Any exchange of the chain."`
},
) (*answer[Chain], error) {
	x, err := s.findExchange(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	kept, err := s.Store.Chain(ctx, x.ID)
	if err != nil {
		return nil, err
	}
	return &answer[Chain]{Chain{List: wholeList(kept, exchangeOf).Body, Omitted: kept[len(kept)-1].Number - len(kept)}}, nil
}
