package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// How much of a payload a dead letter's details hold, as text and as a hex dump.
const (
	maxShownBytes  = 64 << 10
	maxDumpedBytes = 1 << 10
)

func (s *server) deadLetterRoutes() {
	route(s, operation("listDeadLetters", "GET /api/deadletters", "List dead letters, newest first"), s.listDeadLetters)
	route(s, operation("getDeadLetter", "GET /api/deadletters/{id}", "Get a dead letter with its record"), s.getDeadLetter)
	route(s, operation("discardDeadLetter", "DELETE /api/deadletters/{id}", "Discard a dead letter"), s.discard)
	download := route(s, operation("getDeadLetterPayload", "GET /api/deadletters/{id}/payload", "Download the exact payload"), s.getPayload)
	download.Responses["200"].Content = content(bytesType, &huma.Schema{Type: huma.TypeString, Format: "binary"})
}

// DeadLetter is a record that could not be delivered.
type DeadLetter struct {
	ID         string    `json:"id"`
	Flow       string    `json:"flow"`
	Revision   int       `json:"revision"`
	Node       string    `json:"node" doc:"The node that owns the branch."`
	FailedNode string    `json:"failedNode" doc:"The node that raised the error."`
	RecordID   string    `json:"recordId"`
	Error      string    `json:"error"`
	Reason     string    `json:"reason,omitempty" doc:"Why no retry followed."`
	PinError   string    `json:"pinError,omitempty" doc:"The error of the branch behind the failure pin."`
	Attempts   int       `json:"attempts"`
	FailedAt   time.Time `json:"failedAt"`
}

func deadLetter(e store.Exchange) DeadLetter {
	letter := DeadLetter{
		ID: e.ID.String(), Flow: e.Flow, Revision: e.Revision, Node: e.Node, FailedNode: e.Node, RecordID: e.RecordID.String(),
		Error: errorText(e.Error), Reason: e.Reason, PinError: errorText(e.PinError), Attempts: e.Number, FailedAt: e.FinishedOn.UTC(),
	}
	if e.Error != nil {
		letter.FailedNode = cmp.Or(e.Error.Node, e.Node)
	}
	return letter
}

func (s *server) listDeadLetters(ctx context.Context, in *struct {
	Paging
	Flow string `query:"flow"`
	Node string `query:"node"`
	Text string `query:"q" maxLength:"1000" doc:"Looked for, in any letter case, in the error, the record's id and the payload."`
},
) (*answer[List[DeadLetter]], error) {
	page, err := s.Store.Exchanges(ctx, store.Query{Flow: in.Flow, Node: in.Node, Text: in.Text, DeadLetters: true}, in.paging())
	return listOf(page, deadLetter), err
}

type deadLetterPath struct {
	ID string `path:"id"`
}

func (s *server) findDeadLetter(ctx context.Context, in *deadLetterPath) (store.Exchange, error) {
	missing := fmt.Errorf("dead letter %q: %w", in.ID, store.ErrNotFound)
	id, err := record.ParseID(in.ID)
	if err != nil {
		return store.Exchange{}, missing
	}
	found, err := s.Store.Exchange(ctx, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && (!found.Latest || found.Fate != engine.Dead) {
		err = missing
	}
	return found, err
}

// DeadLetterDetails is a dead letter with its record.
type DeadLetterDetails struct {
	DeadLetter
	Payload     string `json:"payload" doc:"The first 64 KiB, as text, so that digits stay."`
	Binary      bool   `json:"binary,omitempty" doc:"The payload is no text, so payload is a hex dump of its first 1 KiB."`
	Cut         bool   `json:"cut,omitempty" doc:"There is more than payload shows."`
	PayloadSize int    `json:"payloadSize" doc:"The bytes of the whole payload."`
	ContentType string `json:"contentType,omitempty"`
	Meta        string `json:"meta" doc:"A JSON object, as text."`
}

func (s *server) getDeadLetter(ctx context.Context, in *deadLetterPath) (*answer[DeadLetterDetails], error) {
	found, err := s.findDeadLetter(ctx, in)
	if err != nil {
		return nil, err
	}
	r, err := s.Store.Record(ctx, found.ID)
	details := DeadLetterDetails{
		DeadLetter: deadLetter(found), ContentType: r.ContentType, Meta: cmp.Or(string(r.Meta), "{}"), PayloadSize: len(r.Payload),
	}
	details.Payload, details.Binary, details.Cut = shownPayload(r.Payload)
	return &answer[DeadLetterDetails]{details}, err
}

// shownPayload gives the start of a payload, as whole characters or as a hex dump.
func shownPayload(payload []byte) (text string, binary, cut bool) {
	end := min(len(payload), maxShownBytes)
	for end < len(payload) && end > maxShownBytes-utf8.UTFMax && !utf8.RuneStart(payload[end]) {
		end--
	}
	if start := payload[:end]; utf8.Valid(start) && bytes.IndexByte(start, 0) < 0 {
		return string(start), false, end < len(payload)
	}
	return hex.Dump(payload[:min(len(payload), maxDumpedBytes)]), true, len(payload) > maxDumpedBytes
}

// download is never given the record's own content type, under which a browser might run it.
type download struct {
	ContentType string `header:"Content-Type" hidden:"true"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func (s *server) getPayload(ctx context.Context, in *deadLetterPath) (*download, error) {
	found, err := s.findDeadLetter(ctx, in)
	if err != nil {
		return nil, err
	}
	r, err := s.Store.Record(ctx, found.ID)
	name := found.ID.String() + ".bin"
	if r.JSON {
		name = found.ID.String() + ".json"
	}
	return &download{ContentType: bytesType, Disposition: "attachment; filename=" + name, Body: r.Payload}, err
}

func (s *server) discard(ctx context.Context, in *deadLetterPath) (*nothing, error) {
	found, err := s.findDeadLetter(ctx, in)
	if err != nil {
		return nil, err
	}
	return nil, s.Store.Discard(ctx, found.ID, time.Now())
}
