package web

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/nodes/breaker"
)

var errNotHTTPS = errors.New("the address must start with https://, since whoever reads it can post")

// Hook posts JSON to an https address that is a secret as a whole, as the HTTP client would.
type Hook struct{ *httpClient }

// CheckHook finds what is wrong with a hook's address before its expressions have values.
func CheckHook(address expression.Text) error {
	parts := address.Parts()
	if slices.ContainsFunc(parts, expression.Part.FromRecord) {
		return errors.New("the address cannot come from record data; type it, or take it from globals, partner or secrets")
	}
	if len(parts) == 0 || parts[0].IsExpression() {
		return nil
	}
	if !strings.HasPrefix(strings.ToLower(strings.TrimSpace(parts[0].Literal)), "https://") {
		return errNotHTTPS
	}
	_, err := newURLTemplate(address)
	return err
}

// NewHook takes an address that has passed CheckHook. Its owner closes it.
func NewHook(outbound *Outbound, setup *engine.Setup, address expression.Text, guard breaker.Config) (*Hook, error) {
	cfg := clientConfig{URL: address, Method: http.MethodPost, Into: "payload", TimeoutSeconds: 30, MaxResponseBytes: 1 << 20, Config: guard}
	client, err := newClient(cfg, outbound, setup)
	return &Hook{client}, err
}

// Post sends a body; the address is worked out for the record.
func (k *Hook) Post(h *engine.Hop, r record.Record, body []byte) error {
	r.Payload, r.JSON, r.ContentType = body, true, record.JSONType
	c, err := k.prepare(h, &r)
	if err != nil {
		return err
	}
	if c.url.Scheme != "https" {
		return badURL(errNotHTTPS)
	}
	// An error page may quote any part of it. Short parts are words such as "services".
	for part := range strings.SplitSeq(c.url.Path, "/") {
		if len(part) > len("workflows") {
			c.scope.Conceal(part)
		}
	}
	_, err = k.callThroughBreaker(h, c)
	return err
}
