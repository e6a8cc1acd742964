package web

import (
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/breaker"
	"pinflow/nodes/pace"
)

// Client is the node type http-client.
func Client(outbound *Outbound) *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "http-client", Title: "HTTP client", Group: "Destinations", Icon: "globe",
		Summary: "Calls a web address, to send the record or to look something up.",
		Help: "With only `Url` set, it posts the payload. The answer replaces the payload and its status code is in `meta.status`; " +
			"to keep the record and add the answer to it, set `Into` to a field such as `payload.customer`.\n\n" +
			"The node fails if the other system cannot be reached or answers with a status outside 200 to 299. Put a Retry before it to try again. " +
			"Each attempt carries the same `Idempotency-Key` header, so the other system can tell a repeat.\n\n" +
			"`RatePerSecond` spaces the calls evenly. Nodes with the same host and rate share it, and waiting costs a record no attempt.\n\n" +
			"For an answer in pages, set `NextUrl`. Each page then goes to Output, and after the last one the record goes to Done.\n\n" +
			"When a host keeps failing, calls to it pause for a while and fail at once; a Retry waits for the pause to end.",
		Outputs: []flows.Pin{
			{Name: engine.OutputPin, Help: "Gets the record with the answer in it, once for each page."},
			{Name: engine.DonePin, Help: "The record as it came in, after its last page.", Joins: true, With: "NextUrl"},
		},
		Traits: flows.Traits{Delivers: true, Connects: true, Mockable: true},
	}, func(cfg clientConfig, setup *engine.Setup) (engine.Node, error) {
		if setup.Mock != nil {
			return newMockedClient(cfg, outbound, setup)
		}
		return newClient(cfg, outbound, setup)
	})
}

type httpClient struct {
	cfg        clientConfig
	out, done  *engine.Output
	address    *urlTemplate
	headers    []textField
	authHeader string
	body       bodyTemplate
	into       answerPlace
	// needsAnswer is false if nothing would look at the record with the answer in it.
	needsAnswer bool
	paged       bool

	transport *http.Transport
	tokens    *tokens
	timeouts  timeouts
	pacers    *pace.Set
	// inLine counts the calls that wait for their turn, and page is the one that was asked for last.
	inLine, page atomic.Int64

	breakers *breaker.Set
	settings breaker.Settings
	// breaker is held for as long as the node lives if the URL is fixed, and is otherwise the last call's.
	breaker atomic.Pointer[breaker.Breaker]
}

func newClient(cfg clientConfig, outbound *Outbound, setup *engine.Setup) (_ *httpClient, err error) {
	out, done := setup.Output(engine.OutputPin), setup.Output(engine.DonePin)
	paged := !cfg.NextURL.IsZero() || done.Wired()
	n := &httpClient{
		cfg: cfg, out: out, done: done, paged: paged, needsAnswer: paged || out.Wired() || !cfg.BadResultWhen.IsZero(),
		headers: headerFields(cfg.Headers, framingHeaders), authHeader: cfg.Auth.header(), body: newBodyTemplate(cfg.Body),
		transport: outbound.trusted, timeouts: timeouts{timeout: seconds(cfg.TimeoutSeconds)},
		breakers: outbound.breakers, settings: cfg.Settings(), pacers: outbound.pacers,
	}
	if n.into, err = parseInto(cfg.Into); err != nil {
		return nil, err
	}
	if n.address, err = newURLTemplate(cfg.URL); err != nil {
		return nil, err
	}
	if cfg.Auth.Type == authOAuth2 {
		if n.tokens, err = newTokens(&n.cfg.Auth, outbound.trusted); err != nil {
			return nil, err
		}
	}
	if n.address.recordHost {
		n.transport = outbound.guarded
	}
	if n.address.fixed != nil {
		n.breaker.Store(n.breakers.Hold(destination(n.address.fixed), n.settings))
	}
	return n, nil
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }

func (n *httpClient) Handle(h *engine.Hop, r record.Record) error {
	if n.needsAnswer {
		if err := n.into.Fits(r); err != nil {
			return err
		}
	}
	if n.paged {
		return n.readPages(h, r, n.fetchPage)
	}
	c, err := n.prepare(h, &r)
	if err != nil {
		return err
	}
	a, err := n.callThroughBreaker(h, c)
	if err != nil || !n.needsAnswer {
		return err
	}
	return n.passOn(h, r, c, &a)
}

// passOn sends the record on with a successful answer in it.
func (n *httpClient) passOn(h *engine.Hop, r record.Record, c *call, a *answer) (err error) {
	if r, err = n.withAnswer(h, r, c, a); err != nil {
		return err
	}
	return n.out.Send(h, r)
}

func (n *httpClient) withAnswer(h *engine.Hop, r record.Record, c *call, a *answer) (_ record.Record, err error) {
	if r, err = n.into.put(r, a); err != nil || n.cfg.BadResultWhen.IsZero() {
		return r, err
	}
	bad, err := n.cfg.BadResultWhen.Eval(h.Scope(r))
	if bad {
		return r, badResult(a.Response, c.errorText(a.body))
	}
	return r, err
}

func (n *httpClient) callThroughBreaker(h *engine.Hop, c *call) (a answer, err error) {
	b := n.breaker.Load()
	if n.address.fixed == nil {
		b = n.breakers.Hold(destination(c.url), n.settings)
		defer n.breakers.Release(b)
		n.breaker.Store(b)
	}
	var failure *record.Error
	err = b.Do(h.Context(), h.Repeat(), func() (outcome breaker.Outcome) {
		if n.cfg.RatePerSecond > 0 {
			a, outcome, failure = n.performInTurn(h.Context(), c, b)
			return outcome
		}
		ctx, end := n.timeouts.begin(h.Context())
		defer end()
		a, outcome, failure = n.perform(ctx, c)
		return outcome
	})
	if failure != nil {
		return a, failure
	}
	return a, err
}

func (n *httpClient) Status(engine.Counts) string { return n.breaker.Load().Status() }

func (n *httpClient) Details() (details []engine.Detail) {
	if n.cfg.RatePerSecond > 0 {
		details = append(details, n.rateDetail())
	}
	if page := n.page.Load(); page > 0 {
		details = append(details, engine.Detail{Label: "Reading page", Value: strconv.FormatInt(page, 10)})
	}
	return details
}

func (n *httpClient) Close() error {
	if n.address.fixed != nil {
		n.breakers.Release(n.breaker.Load())
	}
	return nil
}
