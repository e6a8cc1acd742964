package web

import (
	"cmp"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"strconv"
	"time"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/runtime/webhook"
)

// TestEventType is the type of the event that SendTest sends.
const TestEventType = "webhook.test"

const (
	// maxDrained is how much of an answer is read only so that its connection can be used again.
	maxDrained  = 64 << 10
	maxUnpacked = 1 << 20
)

// delivery is one signed request.
type delivery struct {
	to          *webhook.Endpoint
	id          record.ID
	body        []byte
	contentType string
	scope       *expression.Scope
}

// send follows no redirect. It gives the answer's status, if there was one.
func (d *delivery) send(ctx context.Context, transport *http.Transport) (int, *record.Error) {
	if d.to.Locked() {
		return 0, record.Failed(record.TypeFlow, "%s", webhook.ErrLocked[0].Message)
	}
	ctx, cancel := context.WithTimeout(ctx, d.to.Timeout())
	defer cancel()
	c := d.signed(time.Now())
	request := c.request(http.MethodPost)
	response, err := transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return 0, networkFailure(ctx, c.url, d.to.Timeout(), err)
	}
	defer response.Body.Close()
	if isSuccess(response.StatusCode) {
		if response.Body != http.NoBody {
			_, _ = io.CopyN(io.Discard, response.Body, maxDrained) // the status has said it all
		}
		return response.StatusCode, nil
	}
	for _, credential := range d.to.Credentials() {
		c.scope.Conceal(credential)
	}
	return response.StatusCode, c.refusal(response, maxUnpacked)
}

func (d *delivery) signed(now time.Time) *call {
	id := d.id.String()
	c := &call{scope: d.scope, url: d.to.Address, header: make(http.Header, 8), body: d.body, values: make([]string, 0, 6)}
	c.header["User-Agent"] = userAgent
	c.set("Content-Type", d.contentType)
	c.set("Idempotency-Key", id)
	c.set("Webhook-Id", id)
	c.set("Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10))
	c.set("Webhook-Signature", d.to.Sign(id, now, d.body))
	if user := c.url.User; user != nil {
		password, _ := user.Password()
		c.set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	return c
}

func (d *delivery) mocked(mock engine.Mock) *record.Error {
	given := mock(engine.MockCall{Summary: "POST " + d.to.URL + " (" + d.to.ID + ")", Body: d.body})
	if given.Failure != "" {
		return record.Failed(record.TypeHTTPRequest, "the call to the endpoint %s failed: %s", d.to.ID, given.Failure)
	}
	if status := cmp.Or(given.Status, http.StatusOK); !isSuccess(status) {
		return statusFailure(&http.Response{StatusCode: status}, given.Body)
	}
	return nil
}

// SendTest sends an endpoint one signed event, on a connection of its own. Nothing is stored or counted.
func SendTest(ctx context.Context, to *webhook.Endpoint, scope *expression.Scope) (status int, failure *record.Error) {
	outbound, now := NewOutbound(OutboundOptions{}), time.Now()
	defer outbound.Close()
	body := newEvent(TestEventType, now).envelope(record.Record{JSON: true, Payload: []byte(`{"endpoint":"` + to.ID + `"}`)})
	d := delivery{to: to, id: record.NewID(now), body: body, contentType: record.JSONType, scope: scope}
	return d.send(ctx, outbound.webhooks)
}
