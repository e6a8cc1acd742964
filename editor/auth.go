package editor

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"

	"pinflow/editor/api"
)

// A credential is one way in: it reports whether a request carries it.
type credential func(*http.Request) bool

// authenticate lets a request for the API or the metrics through only with one of the credentials.
func authenticate(next http.Handler, credentials ...credential) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		guarded := strings.HasPrefix(r.URL.Path, "/api/") || r.URL.Path == "/metrics"
		if guarded && !slices.ContainsFunc(credentials, func(carries credential) bool { return carries(r) }) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="pinflow"`)
			api.Refuse(w, http.StatusUnauthorized, "send Authorization: Bearer with the token that the server was given as PINFLOW_ADMIN_TOKEN")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func bearer(token string) credential {
	// Digests are compared, so that the time taken does not tell the token's length either.
	want := sha256.Sum256([]byte(token))
	return func(r *http.Request) bool {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(strings.TrimSpace(given)))
		return token != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
	}
}
