package editor_test

import (
	"compress/gzip"
	"io"
	"regexp"
	"strings"
	"testing"
)

func TestEveryEditorAddressGivesThePageWithFreshNonces(t *testing.T) {
	s, seen := start(t), map[string]bool{}
	for _, path := range []string{"/", "/flows/orders", "/settings/secrets/a.b", "/apiary", "/index.html"} {
		page := s.browse("GET "+path, "").is(200)
		policy := page.header.Get("Content-Security-Policy")
		nonces := regexp.MustCompile(`script-src 'nonce-(\w+)'.* style-src 'self' 'nonce-(\w+)'.*frame-ancestors 'none'`).FindStringSubmatch(policy)
		if nonces == nil || seen[nonces[1]] || strings.Contains(policy, "unsafe") || page.header.Get("Cache-Control") != "no-store" {
			t.Fatalf("%s: %v", path, page.header)
		}
		seen[nonces[1]] = true
		for _, want := range []string{`<base href="/"`, `<script nonce="` + nonces[1], `content="` + nonces[2]} {
			if !strings.Contains(page.body, want) {
				t.Fatalf("%s lacks %s: %s", path, want, page.body)
			}
		}
	}
	s.browse("GET /assets/gone.js", "").is(404)
	s.browse("POST /orders", "{}").fails(404, "NOT_FOUND")
}

func TestAssetsAndLargeAnswersAreCompressedForThoseWhoAsk(t *testing.T) {
	s := start(t)
	script := regexp.MustCompile(`/assets/[\w-]+\.js`).FindString(s.browse("GET /", "").body)
	for path, caching := range map[string]string{script: "immutable", "/api/nodetypes": "no-store"} {
		plain := s.call("GET "+path, "", "Accept-Encoding", "br, gzip;q=0.0").is(200)
		packed := s.call("GET "+path, "", "Accept-Encoding", "gzip, br").is(200)
		reader, err := gzip.NewReader(strings.NewReader(packed.body))
		if err != nil {
			t.Fatal(path, err)
		}
		if unpacked, err := io.ReadAll(reader); err != nil || string(unpacked) != plain.body {
			t.Errorf("%s differs when compressed (%v)", path, err)
		}
		if h := packed.header; !strings.Contains(h.Get("Cache-Control"), caching) || h.Get("Vary") != "Accept-Encoding" || h.Get("Content-Type") != plain.header.Get("Content-Type") {
			t.Errorf("%s: %v", path, h)
		}
	}
}
