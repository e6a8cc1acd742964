package api

import (
	"bytes"
	"context"
	"encoding/hex"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/engine/credential"
	"pinflow/engine/record"
)

// How much of a payload is shown, as text and as a hex dump.
const (
	maxShownBytes  = 64 << 10
	maxDumpedBytes = 1 << 10
)

// ShownRecord is a record for people to read.
type ShownRecord struct {
	Payload     string `json:"payload" doc:"The first 64 KiB, as text, so that digits stay."`
	Binary      bool   `json:"binary,omitempty" doc:"The payload is no text, so payload is a hex dump of its first 1 KiB."`
	Cut         bool   `json:"cut,omitempty" doc:"There is more than payload shows."`
	PayloadSize int    `json:"payloadSize" doc:"The bytes of the whole payload."`
	ContentType string `json:"contentType,omitempty"`
	Meta        string `json:"meta" doc:"A JSON object, as text."`
}

// shown gives the start of a payload as whole characters, or as a hex dump.
func shown(r record.Record) ShownRecord {
	view := ShownRecord{PayloadSize: len(r.Payload), ContentType: r.ContentType, Meta: string(credential.HideInMeta(r.Meta))}
	end := min(len(r.Payload), maxShownBytes)
	for end < len(r.Payload) && end > maxShownBytes-utf8.UTFMax && !utf8.RuneStart(r.Payload[end]) {
		end--
	}
	if view.Binary = !isText(r.Payload[:end]); view.Binary {
		end = min(len(r.Payload), maxDumpedBytes)
		view.Payload = hex.Dump(r.Payload[:end])
	} else {
		view.Payload = string(r.Payload[:end])
	}
	view.Cut = end < len(r.Payload)
	return view
}

func isText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

// download is never given the record's own content type, under which a browser might run it.
type download struct {
	ContentType string `header:"Content-Type" hidden:"true"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func givesBytes(op *huma.Operation) {
	op.Responses["200"].Content = content(bytesType, &huma.Schema{Type: huma.TypeString, Format: "binary"})
}

func (s *server) downloadPayload(ctx context.Context, exchange record.ID) (*download, error) {
	r, err := s.Store.Record(ctx, exchange)
	name := exchange.String() + ".bin"
	if r.JSON {
		name = exchange.String() + ".json"
	}
	return &download{ContentType: bytesType, Disposition: "attachment; filename=" + name, Body: r.Payload}, err
}
