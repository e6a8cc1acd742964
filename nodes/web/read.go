package web

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

const (
	// trustedLength is how much is set aside on the word of a Content-Length alone.
	trustedLength = 64 << 10
	firstGuess    = 512

	formType = "application/x-www-form-urlencoded"
	textType = "text/plain; charset=utf-8"
)

var errTooLarge = errors.New("the body is too large")

// readBody reads a body of the declared length (negative if unknown). Memory
// follows the bytes that arrive; grown, if given, is told each time that it does.
func readBody(body io.Reader, declared, limit int64, grown func(size int64)) ([]byte, error) {
	if declared > limit {
		return nil, errTooLarge
	}
	most, size := declared, min(declared, trustedLength)
	if declared < 0 {
		most, size = limit+1, min(limit+1, firstGuess)
	}
	data := make([]byte, 0, size)
	for int64(len(data)) < most {
		if len(data) == cap(data) {
			size = min(most, size*4)
			data = append(make([]byte, 0, size), data...)
			if grown != nil {
				grown(size)
			}
		}
		n, err := body.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	if int64(len(data)) > limit {
		return nil, errTooLarge
	}
	return data[:len(data):len(data)], nil
}

// mediaType gives a content type without its parameters, in lower case.
func mediaType(contentType string) string {
	name, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

func isJSONType(media string) bool {
	return media == record.JSONType || strings.HasSuffix(media, "+json")
}

// withBody makes a body a record's payload. broken says that its content type calls it JSON and it is not.
func withBody(r record.Record, body []byte, contentType string) (_ record.Record, broken bool) {
	media := mediaType(contentType)
	declared := isJSONType(media)
	unmarked := withoutMark(body)
	r.Payload, r.ContentType = body, contentType
	r.JSON = (declared || opensStructure(unmarked)) && jsonedit.Valid(unmarked)
	if r.JSON {
		r.Payload = unmarked
		// curl calls every body a form, and the next server would believe that.
		if media == "" || media == formType {
			r.ContentType = record.JSONType
		}
	}
	return r, declared && !r.JSON
}

// withoutMark drops a byte order mark.
func withoutMark(body []byte) []byte { return bytes.TrimPrefix(body, []byte("\ufeff")) }

func opensStructure(body []byte) bool {
	body = bytes.TrimLeft(body, " \t\r\n")
	return len(body) > 0 && (body[0] == '{' || body[0] == '[')
}

// first gives the first value of a header, whose name must be canonical.
func first(header map[string][]string, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}
