package web

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"pinflow/engine/record"
)

var benchOrder = `{"id":1,"note":"` + strings.Repeat("x", 460) + `"}`

// nullWriter keeps the server's own work out of the measure.
type nullWriter struct {
	header http.Header
	status int
}

func (w *nullWriter) Header() http.Header             { return w.header }
func (w *nullWriter) WriteHeader(status int)          { w.status = status }
func (w *nullWriter) Write(data []byte) (int, error)  { return len(data), nil }
func (w *nullWriter) SetReadDeadline(time.Time) error { return nil }

func BenchmarkInToReply(b *testing.B) {
	router := newRig(b).deploy("f", inOrders, "http-reply").router
	body := strings.NewReader(benchOrder)
	req := httptest.NewRequest(http.MethodPost, "http://127.0.0.1:8420/in/orders", body)
	req.RemoteAddr, req.Body = "127.0.0.1:5000", io.NopCloser(body)
	req.Header.Set("Content-Type", record.JSONType)
	w := &nullWriter{header: http.Header{}}
	b.ReportAllocs()
	for b.Loop() {
		body.Reset(benchOrder)
		router.ServeHTTP(w, req)
	}
	equal(b, w.status, http.StatusOK)
}

// BenchmarkClient includes the work of its target, a net/http server.
func BenchmarkClient(b *testing.B) {
	server := httptest.NewServer(answering(http.StatusNoContent, ""))
	defer server.Close()
	flow := newRig(b).deploy("f", "source", `http-client {"Url":"`+server.URL+`"}`)
	r := record.Record{Payload: []byte(benchOrder), JSON: true}
	b.ReportAllocs()
	for b.Loop() {
		_, err := flow.CallRecord("n0", r)
		must(b, err)
	}
}
