package editor

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"pinflow/editor/web"
)

// pagePolicy takes the nonces of scripts and of styles. Scripts need one, as 'self' would admit what a flow answers under /in/.
const pagePolicy = "default-src 'none'; script-src 'nonce-%s' 'strict-dynamic'; style-src 'self' 'nonce-%s'; img-src 'self'; font-src 'self'; " +
	"connect-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'none'"

// pages serves the editor's bundle: its assets, and its one page at every other address.
type pages struct {
	address *address
	index   string
	assets  map[string]*asset
}

// asset is a file of the bundle. Its name changes with its content.
type asset struct {
	file string
	// gzipped is nil for a format that is compressed already.
	gzipped func() []byte
}

func newPages(address *address) *pages {
	// Embedded files can always be read.
	index, _ := web.Bundle.ReadFile("dist/index.html")
	files, _ := fs.Glob(web.Bundle, "dist/assets/*")
	p := &pages{address: address, index: string(index), assets: map[string]*asset{}}
	for _, file := range files {
		a := &asset{file: file}
		if path.Ext(file) != ".woff2" {
			a.gzipped = sync.OnceValue(a.compress)
		}
		p.assets[strings.TrimPrefix(file, "dist")] = a
	}
	return p
}

func (p *pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	if err := p.address.checkHost(r); err != nil {
		http.Error(w, "Pinflow: "+err.Error()+".", http.StatusForbidden)
	} else if a := p.assets[r.URL.Path]; a != nil {
		a.serve(w, r)
	} else if strings.HasPrefix(r.URL.Path, "/assets/") {
		http.NotFound(w, r)
	} else {
		p.serveIndex(w)
	}
}

func (p *pages) serveIndex(w http.ResponseWriter) {
	// The styles' nonce can be read in the page, so scripts have their own.
	scriptNonce, styleNonce := rand.Text(), rand.Text()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(pagePolicy, scriptNonce, styleNonce))
	w.Header().Set("Referrer-Policy", "same-origin")
	page := strings.NewReplacer(
		"__PINFLOW_BASE__", p.address.public.path+"/",
		"__PINFLOW_NONCE__", styleNonce,
		`<script `, `<script nonce="`+scriptNonce+`" `,
		`<link rel="modulepreload" `, `<link rel="modulepreload" nonce="`+scriptNonce+`" `,
	).Replace(p.index)
	_, _ = io.WriteString(w, page) // the caller has gone
}

// takesGzip matches an Accept-Encoding that names gzip with no weight, or with one above zero.
var takesGzip = regexp.MustCompile(`(?i)\bgzip\s*($|,|;\s*q=[0.]*[1-9])`)

func (a *asset) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	w.Header().Set("Vary", "Accept-Encoding")
	if a.gzipped == nil || !takesGzip.MatchString(r.Header.Get("Accept-Encoding")) {
		http.ServeFileFS(w, r, web.Bundle, a.file)
		return
	}
	w.Header().Set("Content-Encoding", "gzip")
	http.ServeContent(w, r, a.file, time.Time{}, bytes.NewReader(a.gzipped()))
}

// compress goes from memory to memory, where nothing fails.
func (a *asset) compress() []byte {
	var packed bytes.Buffer
	data, _ := web.Bundle.ReadFile(a.file)
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}
