package web

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"pinflow/engine"
	"pinflow/engine/credential"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

var (
	pageField    = jsonedit.Path{jsonedit.Key("page")}
	headersField = jsonedit.Path{jsonedit.Key("responseHeaders")}
)

// pageFetcher makes the call for a page. The first page has no address but the node's own.
type pageFetcher func(h *engine.Hop, r record.Record, address *url.URL, page int) (*call, answer, error)

// readPages sends each page to Output as a child of the record, and then the record to Done.
func (n *httpClient) readPages(h *engine.Hop, r record.Record, fetch pageFetcher) error {
	defer n.page.Store(0)
	pages := engine.Children{Out: n.out, Done: n.done}
	var address *url.URL
	for number := 1; ; number++ {
		n.page.Store(int64(number))
		c, a, err := fetch(h, r, address, number)
		if err != nil {
			return err
		}
		var page record.Record
		if page, address, err = n.readPage(h, r, c, &a, number); err != nil {
			return err
		}
		pages.Send(h, page)
		if pages.Err() != nil || address == nil {
			return pages.Finish(h, r)
		}
		if number == n.cfg.MaxPages {
			return record.Unrecoverable("%s has more than MaxPages, %d pages; raise it, or check that NextUrl gives nil on the last page", destination(c.url), number)
		}
	}
}

func (n *httpClient) fetchPage(h *engine.Hop, r record.Record, address *url.URL, page int) (*call, answer, error) {
	c, err := n.prepare(h, &r)
	if err != nil {
		return nil, answer{}, err
	}
	c.turnTo(address, page)
	a, err := n.callThroughBreaker(h, c)
	return c, a, err
}

// turnTo makes a call ask for a later page.
func (c *call) turnTo(address *url.URL, page int) {
	if address != nil {
		c.url = address
		// With the same key, a server would answer with the first page again.
		c.set("Idempotency-Key", first(c.header, "Idempotency-Key")+"-"+strconv.Itoa(page))
	}
}

// readPage gives the record for a page, and the address of the next one if there is one.
func (n *httpClient) readPage(h *engine.Hop, r record.Record, c *call, a *answer, number int) (_ record.Record, next *url.URL, err error) {
	if r.Meta, err = jsonedit.Set(r.Meta, pageField, strconv.AppendInt(nil, int64(number), 10)); err != nil {
		return r, nil, err
	}
	// NextUrl sees every header, since a cursor is often called a token.
	if r.Meta, err = jsonedit.Set(r.Meta, headersField, responseHeaders(a.Header, func(string) bool { return false })); err != nil {
		return r, nil, err
	}
	if r, err = n.withAnswer(h, r, c, a); err != nil {
		return r, nil, err
	}
	if next, err = nextURL(n.cfg.NextURL, h.Scope(r), c.url, a.Request.URL); err != nil {
		return r, nil, err
	}
	r.Meta, err = jsonedit.Set(r.Meta, headersField, responseHeaders(a.Header, credential.Named))
	return r, next, err
}

// responseHeaders writes headers as JSON, with Link as an object of addresses by their relation.
func responseHeaders(header http.Header, hidden func(name string) bool) []byte {
	object := []byte{'{'}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if hidden(name) {
			continue
		}
		object = appendKey(object, strings.ToLower(name))
		if value := strings.Join(header[name], ", "); name == "Link" {
			object = appendLinks(object, value, hidden)
		} else {
			object = jsonedit.AppendString(object, value)
		}
	}
	return append(object, '}')
}
