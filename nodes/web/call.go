package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"

	"pinflow/engine"
	"pinflow/engine/credential"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/nodes/breaker"
	"pinflow/nodes/guard"
)

const maxRedirects = 10

var userAgent = []string{"Pinflow"}

// call is one record's request, with every value worked out.
type call struct {
	scope  *expression.Scope
	url    *url.URL
	host   string
	header http.Header
	body   []byte
	grant  *grant
	// values backs the header's lists, which would each be an allocation.
	values []string
	room   [4]string
}

// answer is a response whose body has been read.
type answer struct {
	*http.Response
	body []byte
}

func (c *call) set(name, value string) {
	c.values = append(c.values, value)
	end := len(c.values)
	c.header[name] = c.values[end-1 : end : end]
}

func (n *httpClient) prepare(h *engine.Hop, r *record.Record) (_ *call, err error) {
	c := &call{scope: h.Scope(*r), header: http.Header{"User-Agent": userAgent}}
	c.values = c.room[:0]
	if c.url, err = n.address.build(c.scope); err != nil {
		return nil, err
	}
	c.set("Idempotency-Key", h.Delivery().String())
	for _, field := range n.headers {
		value, err := headerValue(field.text, c.scope)
		if err != nil {
			return nil, err
		}
		// A key that came out empty would make all such records look like one.
		if value != "" || field.name != "Idempotency-Key" {
			c.set(field.name, value)
		}
	}
	c.host = first(c.header, "Host")
	if n.cfg.sendsBody() {
		var contentType string
		if c.body, contentType, err = n.body.render(c.scope, r, first(c.header, "Content-Type")); err != nil {
			return nil, err
		}
		if contentType != "" {
			c.set("Content-Type", contentType)
		}
	}
	return c, n.authorize(c)
}

func (c *call) openBody() (io.ReadCloser, error) {
	// net/http writes header and body together only for readers that it knows.
	return io.NopCloser(bytes.NewReader(c.body)), nil
}

func (c *call) request(method string) http.Request {
	request := http.Request{Method: method, URL: c.url, Host: c.host, Header: c.header, ContentLength: int64(len(c.body))}
	if len(c.body) > 0 {
		request.GetBody = c.openBody
		request.Body, _ = c.openBody()
	}
	return request
}

// perform makes a call, and says what that showed of its destination.
func (n *httpClient) perform(ctx context.Context, c *call) (answer, breaker.Outcome, *record.Error) {
	var token string
	for fresh := false; ; fresh = true {
		if c.grant != nil {
			var err error
			if token, err = c.grant.token(ctx, token); err != nil {
				return answer{}, breaker.Unknown, n.tokenFailure(ctx, c, err)
			}
			// The transport may still be reading the header of a request that was refused early.
			c.header = c.header.Clone()
			c.set("Authorization", "Bearer "+conceal(c.scope, token))
		}
		response, err := n.follow(ctx, c)
		if err == nil && response.StatusCode == http.StatusUnauthorized && c.grant != nil && !fresh {
			response.Body.Close()
			continue
		}
		return n.judge(ctx, c, response, err)
	}
}

func (n *httpClient) accepts(status int) bool {
	return isSuccess(status) || slices.Contains(n.cfg.AcceptStatus, status)
}

func isSuccess(status int) bool { return status >= 200 && status < 300 }

// refusal reads the answer to a call whose status is no success, and unpacks it up to a limit.
func (c *call) refusal(response *http.Response, limit int64) *record.Error {
	// The status is the failure, whether or not its body arrives.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody+secretRoom))
	// What cannot be unpacked cannot be cleared of credentials either, and is left out.
	body, _ = unpack(body, response.Header, limit)
	return statusFailure(response, c.errorText(body))
}

// judge reads a response and closes it.
func (n *httpClient) judge(ctx context.Context, c *call, response *http.Response, err error) (answer, breaker.Outcome, *record.Error) {
	a := answer{Response: response}
	if err == nil {
		defer response.Body.Close()
		if !n.accepts(response.StatusCode) {
			failure := c.refusal(response, n.cfg.MaxResponseBytes)
			if failure.Kind == record.KindBadResult {
				return a, breaker.Answered, failure
			}
			return a, breaker.Failed, failure
		}
		if n.cfg.Method != http.MethodHead && response.Body != http.NoBody {
			a.body, err = readBody(response.Body, response.ContentLength, n.cfg.MaxResponseBytes, nil)
		}
		if err == nil && n.needsAnswer {
			a.body, err = unpack(a.body, response.Header, n.cfg.MaxResponseBytes)
		}
	}
	if err == nil {
		return a, breaker.Answered, nil
	}
	if errors.Is(err, errTooLarge) {
		return a, breaker.Answered, record.Unrecoverable("the answer from %s has more than MaxResponseBytes, %d bytes", destination(c.url), n.cfg.MaxResponseBytes)
	}
	c.concealCredentials()
	// A record must not be able to open the breaker of a host that it may not call.
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		return a, breaker.Unknown, record.Failed(record.TypeHTTPRequest, "%v", refusal)
	}
	return a, breaker.Failed, networkFailure(ctx, c.url, n.timeouts.timeout, err)
}

// follow sends a request, and again wherever a redirect that it may follow leads.
func (n *httpClient) follow(ctx context.Context, c *call) (*http.Response, error) {
	request := c.request(n.cfg.Method)
	for redirects := 0; ; redirects++ {
		if redirects > 0 && len(c.body) > 0 {
			request.Body, _ = c.openBody()
		}
		response, err := n.transport.RoundTrip(request.WithContext(ctx))
		if err != nil || redirects == maxRedirects || n.accepts(response.StatusCode) {
			return response, err
		}
		next := redirectTarget(response)
		if next == nil {
			return response, nil
		}
		if !sameHost(request.URL, next) {
			if len(n.cfg.Body.Reads().Secrets) > 0 {
				return response, nil
			}
			request.Host, request.Header = "", n.withoutCredentials(request.Header)
		}
		response.Body.Close()
		request.URL = next
	}
}

// redirectTarget gives where a response sends its request, or nil if that would change its method or body, or end its encryption.
func redirectTarget(response *http.Response) *url.URL {
	request := response.Request
	switch response.StatusCode {
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther:
		if request.Method != http.MethodGet && request.Method != http.MethodHead || request.ContentLength > 0 {
			return nil
		}
	default:
		return nil
	}
	next, err := response.Location()
	if err != nil || next.Hostname() == "" || next.Scheme != "https" && next.Scheme != request.URL.Scheme {
		return nil
	}
	return next
}

// sameHost also holds for a host's move from http to https on the usual ports.
func sameHost(from, to *url.URL) bool {
	return destination(from) == destination(to) || from.Host == to.Host && from.Port() == ""
}

func (n *httpClient) withoutCredentials(header http.Header) http.Header {
	header = header.Clone()
	delete(header, "Authorization")
	delete(header, n.authHeader)
	for _, field := range n.headers {
		if credential.Named(field.name) || len(field.text.Reads().Secrets) > 0 {
			delete(header, field.name)
		}
	}
	return header
}
