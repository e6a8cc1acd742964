package web

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"pinflow/engine/credential"
	"pinflow/engine/record"
	"pinflow/nodes/logic"
	"pinflow/nodes/nodetest"
)

// paging deploys a client whose pages go to the sink "page" and a Return, and whose Done goes to the sink "done".
func paging(t *testing.T, config string, args ...any) *rig {
	outbound := NewOutbound(OutboundOptions{})
	t.Cleanup(outbound.Close)
	nodes := `n0:source c:http-client` + fmt.Sprintf(config, args...) + ` page:sink done:sink back:return{"Value":"{{ meta.page }}"}`
	return &rig{Flow: nodetest.Start(t, nodetest.Doc(nodes, "n0>c c>page page>back c.Done>done"), Client(outbound), logic.Return()), t: t}
}

// threePages names its next page in every way that servers do.
func threePages(w http.ResponseWriter, r *http.Request) {
	cursor, _ := strings.CutPrefix(r.URL.Query().Get("cursor"), "a&b+")
	page, _ := strconv.Atoi(cursor)
	if page == 2 {
		answering(200, `{"n":2,"next":null}`)(w, r)
		return
	}
	next := fmt.Sprintf("/t?since=5&cursor=a%%26b%%2B%d", page+1)
	answering(200, fmt.Sprintf(`{"n":%d,"next":%q,"cursor":"a&b+%d"}`, page, next, page+1), "X-Next-Token", next, "Set-Cookie", "crumb",
		"Link", fmt.Sprintf(`</t>; rel="first", <http://%s%s>; rel="next"`, r.Host, next))(w, r)
}

func TestEachPageIsAChildAndThenComesDone(t *testing.T) {
	for _, next := range []string{
		"meta.responseHeaders.link.next", "payload.next", "meta.responseHeaders['x-next-token']",
		"&cursor={{ payload.cursor }}", "?since=5&cursor={{ payload.cursor }}",
	} {
		s := newTarget(t, threePages)
		r := paging(t, `{"Url":"%s/t?cursor=&since=5","Method":"GET","Auth":{"Type":"Bearer","Token":"mine"},"NextUrl":%q,"MaxPages":3}`, s.URL, next)
		r.sendOK(`{"run":1}`)
		pages, distinct := r.Got("page"), map[string]bool{}
		equal(t, len(pages), 3)
		for i, call := range s.calls() {
			contains(t, string(pages[i].Payload), fmt.Sprintf(`{"n":%d,`, i))
			lacks(t, string(pages[i].Meta), "x-next-token", "crumb")
			equal(t, call.Header.Get("Authorization")+call.URL.Query().Get("since"), "Bearer mine5")
			distinct[call.Header.Get("Idempotency-Key")], distinct[pages[i].ID.String()] = true, true
		}
		equal(t, len(distinct), 6)
		equal(t, len(r.Got("done")), 1)
		equal(t, string(r.last("done").Payload)+string(r.last("done").Meta), `{"run":1}{"results":[1,2,3]}`)
	}
}

func TestPagingThatCannotFinishFailsWithoutDone(t *testing.T) {
	s, other := newTarget(t, threePages), newTarget(t, nil)
	for config, want := range map[string]string{
		`"NextUrl":"payload.next","MaxPages":2`:                     "UnRecoverableFlowException: " + s.URL + " has more than MaxPages, 2 pages",
		`"NextUrl":"'` + other.URL + `'"`:                           "must stay on the same host",
		`"NextUrl":"'` + other.URL[len("http:"):] + `'"`:            "must stay on the same host",
		`"NextUrl":"payload.n"`:                                     "must give an address or nil",
		`"NextUrl":"'%zz'"`:                                         "not well formed",
		`"NextUrl":"payload.next","BadResultWhen":"meta.page == 2"`: "BadResultException",
	} {
		r := paging(t, `{"Url":%q,%s}`, s.URL, config)
		r.sendFails("{}", want)
		equal(t, len(r.Got("done"))+len(other.calls()), 0)
	}
	r := paging(t, `{"Url":%q,"NextUrl":"payload.next"}`, s.URL)
	r.Fail("page", func(record.Record) error { return record.Failed(record.TypeFlow, "no room") })
	r.sendFails("{}", "no room")
	equal(t, len(r.Got("page"))+len(r.Got("done")), 1)
}

func TestLinkIsReadByRelation(t *testing.T) {
	for header, want := range map[string]string{
		`<a?x=1,2;3>; title="<b>, rel=last; \"c\""; REL="Next last",<d>;rel=prev, <e>; rel=next`: `{"next":"a?x=1,2;3","last":"a?x=1,2;3","prev":"d"}`,
		`<a?api_key=k&page=2>; rel=next`: `{"next":"a?api_key=***&page=2"}`,
		`<a>, nonsense; rel=next`:        `{}`,
	} {
		equal(t, string(appendLinks(nil, header, credential.Named)), want)
	}
}
