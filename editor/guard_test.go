package editor

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"pinflow/runtime/auth"
	"pinflow/runtime/store/bolt"
)

func TestTheAPILearnsWhoCalls(t *testing.T) {
	db, err := bolt.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	key := auth.NewLinkKey()
	var got auth.Caller
	g := &guard{auth: auth.New(db, key), address: newAddress(PublicURL{}, nil), adminToken: "token"}
	g.next = http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { got = auth.CallerOf(r.Context()) })
	session, err := g.auth.UseLink(t.Context(), key.NewToken())
	if err != nil {
		t.Fatal(err)
	}

	r := httptest.NewRequest(http.MethodGet, "http://localhost/api/flows", nil)
	r.AddCookie(&http.Cookie{Name: g.address.cookie(r).Name, Value: session.Token})
	if g.ServeHTTP(httptest.NewRecorder(), r); got != (auth.Caller{User: "owner", Name: "admin", Role: auth.Admin}) {
		t.Errorf("with a session the caller is %v", got)
	}
	r.Header.Set("Authorization", "Bearer token")
	if g.ServeHTTP(httptest.NewRecorder(), r); got != auth.AdminToken {
		t.Errorf("with the token the caller is %v", got)
	}
}
