package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"pinflow/engine/credential"
	"pinflow/engine/expression"
	"pinflow/engine/record"
)

const (
	maxErrorBody = 16 << 10
	// secretRoom is read past maxErrorBody, so that a secret on the cut is still whole when it is taken out.
	secretRoom = 8 << 10
)

// statusFailure is the error for an answer whose status is no success.
func statusFailure(response *http.Response, body string) *record.Error {
	failure := badResult(response, body)
	if code := response.StatusCode; code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500 {
		failure.Kind, failure.Type = record.KindError, record.TypeHTTPRequest
		failure.RetryAfter = parseRetryAfter(first(response.Header, "Retry-After"), time.Now())
	}
	return failure
}

func badResult(response *http.Response, body string) *record.Error {
	code := response.StatusCode
	name := strings.ReplaceAll(http.StatusText(code), " ", "")
	if name == "" {
		name = "Unknown"
	}
	return &record.Error{Kind: record.KindBadResult, Type: record.TypeBadResult, Status: code, Body: body, Message: fmt.Sprintf("%d: %s: %s", code, name, body)}
}

// parseRetryAfter reads seconds or a date, and gives zero for all that asks for no wait.
func parseRetryAfter(value string, now time.Time) time.Duration {
	// Past its range, ParseUint gives the largest number, which still fits a Duration.
	if count, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(count) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(date.Sub(now), 0)
	}
	return 0
}

// networkFailure names the cause and the destination, and nothing else of the URL.
func networkFailure(ctx context.Context, u *url.URL, timeout time.Duration, err error) *record.Error {
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return record.Failed(record.TypeTimeout, "%s did not answer within %s", destination(u), timeout)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the connection was closed before the answer was complete (%w)", err)
	}
	return record.Failed(record.TypeHTTPRequest, "the call to %s failed: %v", destination(u), err)
}

// errorText makes an answer's body fit for an error. Servers often quote the request in one.
func (c *call) errorText(body []byte) string {
	c.concealCredentials()
	return errorText(c.scope, body)
}

func errorText(scope *expression.Scope, body []byte) string {
	text := scope.Redact(string(body[:min(len(body), maxErrorBody+secretRoom)]))
	if len(body) >= maxErrorBody+secretRoom {
		text = text[:max(len(text)-secretRoom, 0)] + "…"
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "\ufffd")
}

// concealCredentials covers those that are no stored secret, such as a token from the record.
func (c *call) concealCredentials() {
	concealQuery(c.scope, c.url)
	for cookie := range strings.SplitSeq(first(c.header, "Cookie"), ";") {
		_, value, _ := strings.Cut(cookie, "=")
		conceal(c.scope, value)
	}
	for name, values := range c.header {
		if credential.Named(name) {
			// The last word is the credential, after a scheme such as Bearer.
			value := conceal(c.scope, values[0])
			conceal(c.scope, value[strings.LastIndexByte(value, ' ')+1:])
		}
	}
}

func concealQuery(scope *expression.Scope, u *url.URL) {
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		if name, value, _ := strings.Cut(pair, "="); credential.Named(name) {
			plain, _ := url.QueryUnescape(conceal(scope, value))
			conceal(scope, plain)
		}
	}
}
