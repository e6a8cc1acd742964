package web

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

var errEncoding = errors.New("only gzip can be unpacked")

// unpack undoes a body's Content-Encoding, which a record does not carry. The limit holds for the result.
func unpack(body []byte, header http.Header, limit int64) ([]byte, error) {
	encoding := strings.ToLower(first(header, "Content-Encoding"))
	switch {
	// Some servers name their character set here.
	case len(body) == 0 || encoding == "" || encoding == "identity" || encoding == "utf-8":
		return body, nil
	case encoding != "gzip" && encoding != "x-gzip":
		return nil, fmt.Errorf("the Content-Encoding is %.40q, and %w", encoding, errEncoding)
	}
	delete(header, "Content-Encoding")
	packed, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return readBody(packed, -1, limit, nil)
}

// asText reads a body that is not UTF-8 in the character set that its content type names.
func asText(body []byte, contentType string) string {
	if utf8.Valid(body) {
		return string(body)
	}
	encoding, _, _ := charset.DetermineEncoding(body, contentType)
	text, _ := encoding.NewDecoder().Bytes(body) // a byte that fits no character is replaced, not refused
	return string(text)
}
