package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAServerWithACertificateSpeaksOnlyHTTPS(t *testing.T) {
	// It lends its certificate for 127.0.0.1, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	private, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	dir := t.TempDir()
	writeFile(t, dir, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	writeFile(t, dir, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	cert, key := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")

	s := serveMainJob(t, newTarget(t, always(http.StatusOK)), 1, "--tls-cert", cert, "--tls-key", key)
	s.client = lender.Client()
	s.post(order(1)).is(http.StatusAccepted)
	link := launch(t, s.dir, "login-link")
	link.exits(0)
	address, token, _ := strings.Cut(strings.TrimSpace(link.stdout.String()), "/login#")
	equal(t, "the link's address", address, s.url)
	signedIn, err := s.send(http.MethodPost, "/api/session/link", `{"token":"`+token+`"}`)
	must(t, err)
	contains(t, signedIn.ok().header.Get("Set-Cookie"), "; Secure")
	contains(t, s.call(http.MethodPost, "/api/invitations", `{"name":"a colleague","role":"Viewer"}`).body, `"https://127.0.0.1:`)

	launch(t, s.dir, "status", "--server", s.url, "--ca-cert", cert).exits(0)
	launch(t, s.dir, "status", "--server", s.url).exits(1, "--ca-cert")
	launch(t, s.dir, "status", "--server", s.url, "--ca-cert", key).exits(2, "no certificate")
	launch(t, s.dir, "status", "--server", strings.Replace(s.url, "https", "http", 1)).exits(1, "400")
	launch(t, dir, "serve", "--tls-cert", cert).exits(2, "--tls-key")
	launch(t, dir, "serve", "--tls-cert", key, "--tls-key", cert).exits(2, "cannot be used")
	launch(t, s.dir, "serve", "--tls-cert", cert, "--tls-key", key, "--files", dir).exits(2, "--tls-key lies within --files")
}

func TestFileNodesCannotBeGivenTheDataFolder(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Symlink(".", filepath.Join(dir, "here")))
	for _, files := range []string{".", "data", "here", "here/data"} {
		launch(t, dir, "serve", "--listen", "127.0.0.1:0", "--files", files).exits(2, "--data lies within --files")
	}
}
