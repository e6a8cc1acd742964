package web

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pinflow/runtime/store"
)

func TestCredentialsReachTheTargetAndNoError(t *testing.T) {
	s := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		answering(500, fmt.Sprint(r.RequestURI, r.Header["Authorization"], r.Header["X-Api-Key"]))(w, r)
	})
	withUser := strings.Replace(s.URL, "//", "//u:p%40ss@", 1)
	for config, sent := range map[string]string{
		`"` + s.URL + `?api_key=s3%2Bcret"`:                                    "s3%2Bcret",
		`"` + s.URL + `?token={{ payload.t }}"`:                                "fromrecord",
		`"` + s.URL + `","Headers":{"Authorization":"Token {{ payload.t }}"}`:  "fromrecord",
		`"` + s.URL + `","Auth":{"Type":"ApiKey","Key":"s3cret"}`:              "s3cret",
		`"` + s.URL + `","Auth":{"Type":"Bearer","Token":"s3cret"}`:            "s3cret",
		`"` + s.URL + `","Auth":{"Type":"Basic","User":"u","Password":"p@ss"}`: "dTpwQHNz",
		`"` + withUser + `"`:   "dTpwQHNz",
		`"{{ secrets.HOOK }}"`: "T0/hidden",
	} {
		r := newRig(t)
		_, err := r.Runtime.Values.PutSecret(t.Context(), "HOOK", s.URL+"/T0/hidden", store.AnyVersion)
		must(t, err)
		failure := r.client(`{"Url":%s}`, config).sendFails(`{"t":"fromrecord"}`, "***")
		contains(t, fmt.Sprint(s.last().RequestURI, s.last().Header), sent)
		lacks(t, failure.Error()+failure.Body+r.Logs(), sent)
	}
}

const oauthConfig = `{"Url":%q,"Auth":{"Type":"OAuth2","TokenUrl":%q,"ClientId":"id","ClientSecret":"s3cret","Scopes":["a","b"]}}`

func TestAnOAuth2TokenIsSharedUntilItIsRefused(t *testing.T) {
	var issued, valid atomic.Int64
	login := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		answering(200, fmt.Sprintf(`{"access_token":"token-%d","expires_in":3600}`, issued.Add(1)), "Content-Type", "application/json")(w, r)
	})
	s := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != fmt.Sprint("Bearer token-", valid.Load()) {
			answering(401, got)(w, r)
		}
	})
	r := newRig(t).client(oauthConfig, s.URL, login.URL)
	for range 2 {
		valid.Add(1)
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() { equal(t, r.send("{}"), nil) })
		}
		calls.Wait()
		equal(t, issued.Load(), valid.Load())
	}
	contains(t, login.last().body, "scope=a+b")
	valid.Store(0)
	r.sendFails("{}", "401: Unauthorized: ***")
	equal(t, issued.Load(), 3)
}

func TestARefusedOAuth2SignInSaysSo(t *testing.T) {
	login, s := newTarget(t, answering(400, "bad client s3cret")), newTarget(t, nil)
	newRig(t).client(oauthConfig, s.URL, login.URL).sendFails("{}", "400: BadRequest: bad client ***", "no OAuth2 token from "+login.URL)
	equal(t, len(s.calls()), 0)
}
