package api

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/engine/credential"
	"pinflow/engine/record"
	"pinflow/runtime/exchange"
	"pinflow/runtime/store"
)

const linesType = "application/x-ndjson"

func (s *server) exportRoute() {
	op := operation("exportDeadLetters", "GET /api/deadletters/export", "Download dead letters with their records, one on each line, newest first")
	ofSelection := upload(operation("exportSelection", "POST /api/deadletters/export", "Download the dead letters of a selection"), maxSelectionBytes)
	lines := &huma.Response{Description: "OK", Content: content(linesType, schemaOf[ExportedDeadLetter](s))}
	op.Responses["200"], ofSelection.Responses["200"] = lines, lines
	route(s, op, s.exportDeadLetters)
	route(s, ofSelection, s.exportSelection)
}

// ExportedDeadLetter is a dead letter with its whole record. It has one of the three payload fields.
type ExportedDeadLetter struct {
	DeadLetter
	Meta          json.RawMessage `json:"meta"`
	Payload       json.RawMessage `json:"payload,omitempty" doc:"A JSON payload, on one line, with its digits and order."`
	PayloadText   *string         `json:"payloadText,omitempty"`
	PayloadBase64 []byte          `json:"payloadBase64,omitempty"`
}

func exported(x store.Exchange, r record.Record) ExportedDeadLetter {
	letter := ExportedDeadLetter{DeadLetter: deadLetter(x), Meta: credential.HideInMeta(r.Meta)}
	switch {
	case !isText(r.Payload):
		letter.PayloadBase64 = r.Payload
	case r.JSON && json.Valid(r.Payload):
		letter.Payload = r.Payload
	default:
		letter.PayloadText = new(string(r.Payload))
	}
	return letter
}

func (s *server) exportDeadLetters(ctx context.Context, in *struct{ Filtering }) (*huma.StreamResponse, error) {
	query, err := s.queryOf(ctx, in.Filtering)
	return s.export(ctx, exchange.Selection{Query: &query}), err
}

func (s *server) exportSelection(ctx context.Context, in *struct{ Body Selecting }) (*huma.StreamResponse, error) {
	selection, _, err := s.selection(in.Body)
	return s.export(ctx, selection), err
}

func (s *server) export(ctx context.Context, selection exchange.Selection) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(response huma.Context) {
		response.SetHeader("Content-Type", linesType)
		response.SetHeader("Content-Disposition", "attachment; filename=dead-letters.jsonl")
		out := bufio.NewWriterSize(response.BodyWriter(), 64<<10)
		if err := errors.Join(s.writeDeadLetters(ctx, selection, json.NewEncoder(out)), out.Flush()); err != nil {
			s.log.Warn().Err(err).Msg("an export of dead letters broke off")
			// Breaking the connection keeps a part from passing for the whole.
			panic(http.ErrAbortHandler)
		}
	}}
}

func (s *server) writeDeadLetters(ctx context.Context, selection exchange.Selection, out *json.Encoder) error {
	out.SetEscapeHTML(false)
	return s.Exchanges.EachDeadLetter(ctx, selection, func(batch []store.Exchange) error {
		for _, x := range batch {
			r, err := s.Store.Record(ctx, x.ID)
			if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrPayloadGone) {
				continue // it has left the inbox since
			}
			if err == nil {
				err = out.Encode(exported(x, r))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
