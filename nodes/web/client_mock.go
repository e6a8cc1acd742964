package web

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"strings"

	"pinflow/engine"
	"pinflow/engine/record"
)

// hiddenAddress stands for an address that cannot be built without a secret's value, which a dry run lacks.
var hiddenAddress = &urlTemplate{fixed: &url.URL{Scheme: "https", Host: "***"}}

// mockedClient makes its request and judges its answer as a real one does, and opens no connection.
type mockedClient struct {
	client *httpClient
	mock   engine.Mock
}

func newMockedClient(cfg clientConfig, outbound *Outbound, setup *engine.Setup) (engine.Node, error) {
	cfg.Auth, cfg.BreakerFailures = clientAuth{}, 0
	client, err := newClient(cfg, outbound, setup)
	return &mockedClient{client, setup.Mock}, err
}

func (m *mockedClient) Handle(h *engine.Hop, r record.Record) error {
	n := m.client
	if err := n.into.Fits(r); err != nil {
		return err
	}
	if n.paged {
		return n.readPages(h, r, m.fetchPage)
	}
	c, a, err := m.fetchPage(h, r, nil, 1)
	if err != nil {
		return err
	}
	return n.passOn(h, r, c, &a)
}

func (m *mockedClient) fetchPage(h *engine.Hop, r record.Record, next *url.URL, page int) (*call, answer, error) {
	n := m.client
	c, err := n.prepare(h, &r)
	if err != nil && len(n.cfg.URL.Reads().Secrets) > 0 {
		n.address = hiddenAddress // a dry run has one goroutine
		c, err = n.prepare(h, &r)
	}
	if err != nil {
		return nil, answer{}, err
	}
	c.turnTo(next, page)
	address := strings.ReplaceAll(c.url.Redacted(), "%2A", "*")
	given := m.mock(engine.MockCall{Summary: n.cfg.Method + " " + address, Body: c.body, PerSecond: n.cfg.RatePerSecond})
	if given.Failure != "" {
		return nil, answer{}, record.Failed(record.TypeHTTPRequest, "the call to %s failed: %s", destination(c.url), given.Failure)
	}
	if given.Status == 0 && given.Body == "" {
		given.Body = "{}"
	}
	response := &http.Response{
		StatusCode: cmp.Or(given.Status, http.StatusOK), Header: http.Header{}, Request: &http.Request{URL: c.url},
		Body: io.NopCloser(strings.NewReader(given.Body)), ContentLength: int64(len(given.Body)),
	}
	for name, value := range given.Headers {
		response.Header.Set(name, value)
	}
	a, _, failure := n.judge(h.Context(), c, response, nil)
	if failure != nil {
		return nil, answer{}, failure
	}
	return c, a, nil
}
