package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"
)

func TestReaderTakesWhatNetHTTPWritesHoweverItIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bodies := rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), 0, 300), 1, 4).Draw(t, "bodies")
		var stream bytes.Buffer
		for _, body := range bodies {
			response := http.Response{StatusCode: http.StatusAccepted, ProtoMajor: 1, ProtoMinor: 1, ContentLength: int64(len(body)),
				Body: io.NopCloser(iotest.OneByteReader(bytes.NewReader(body)))}
			if rapid.Bool().Draw(t, "chunked") {
				response.TransferEncoding, response.Trailer = []string{"chunked"}, http.Header{"Sum": {"1"}}
			}
			if err := response.Write(&stream); err != nil {
				t.Fatal(err)
			}
		}
		r := newMessageReader(iotest.OneByteReader(&stream), 0)
		for _, want := range bodies {
			if status, body, err := r.next(); status != 202 || !bytes.Equal(body, want) || err != nil {
				t.Fatalf("got %d, %q, %v; want 202, %q", status, body, err, want)
			}
		}
	})
}

func TestReaderRefusesBrokenMessages(t *testing.T) {
	for message, want := range map[string]error{
		"HTTP/1.1 OK\r\n\r\n":                                         errMalformed,
		"POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n":               errMalformed,
		"POST / HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n":         errMalformed,
		"POST / HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\nzz\r\n": errMalformed,
		"POST / HTTP/1.1\r\ncontent-length: 5\r\n\r\nabc":             io.ErrUnexpectedEOF,
	} {
		if _, _, err := newMessageReader(strings.NewReader(message), 0).next(); !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", message, err, want)
		}
	}
}

func TestReadingAndCheckingAnOrderAllocatesNothing(t *testing.T) {
	o := newOrders(smallBytes)
	message := fmt.Sprintf("HTTP/1.1 200 OK\r\nDate: today\r\nContent-Length: %d\r\n\r\n%s", o.length, o.order(7))
	r := newMessageReader(strings.NewReader(strings.Repeat(message, 101)), o.length)
	l := newLedger(&checker{orders: o}, 7, 1)
	allocations := testing.AllocsPerRun(100, func() {
		_, body, _ := r.next()
		l.record(body)
	})
	if got := l.read(); allocations != 0 || got.distinct != 1 || got.err != nil {
		t.Fatalf("%v allocations, ledger %+v", allocations, got)
	}
}

func loadOn(t *testing.T, o *orders, count int, answer func(w http.ResponseWriter, order []byte)) load {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if order, err := io.ReadAll(r.Body); err == nil {
			answer(w, order)
		}
	}))
	t.Cleanup(server.Close)
	return load{address: server.Listener.Addr().String(), orders: o, first: 1000, count: count, limit: time.Minute}
}

func TestLoadSendsEachOrderOnceAndChecksTheAnswers(t *testing.T) {
	for _, length := range []int{smallBytes, largeBytes} { // net/http chunks the large answers
		o := newOrders(length)
		received := newLedger(&checker{orders: o}, 1000, 150)
		l := loadOn(t, o, 150, func(w http.ResponseWriter, order []byte) {
			received.record(order)
			_, _ = w.Write(enrich(order))
		})
		l.checkAnswer = (&checker{orders: o, enriched: true}).checkAnswer
		sent, err := l.run(t.Context())
		if got := received.read(); sent != 150 || err != nil || got.distinct != 150 || got.err != nil {
			t.Fatalf("sent %d, %v; received %+v", sent, err, got)
		}
	}
}

func TestLoadFailsOnOneBadAnswer(t *testing.T) {
	o := newOrders(smallBytes)
	for want, misbehave := range map[string]func(http.ResponseWriter){
		"order 1077 was answered with 503":   func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) },
		"order 1077 was answered with order": func(w http.ResponseWriter) { _, _ = w.Write(o.order(1)) },
		"reading the answer to order 1077":   func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	} {
		l := loadOn(t, o, 100, func(w http.ResponseWriter, order []byte) {
			if bytes.Equal(order, o.order(1077)) {
				misbehave(w)
			} else {
				_, _ = w.Write(order)
			}
		})
		l.checkAnswer = (&checker{orders: o}).checkAnswer
		_, err := l.run(t.Context())
		wantError(t, err, want)
	}
}

func TestLoadCountsOnlyWhatItSentBeforeTheLimit(t *testing.T) {
	const count = 10_000_000
	o := newOrders(smallBytes)
	received := newLedger(&checker{orders: o}, 1000, count)
	l := loadOn(t, o, count, func(_ http.ResponseWriter, order []byte) { received.record(order) })
	l.limit = 50 * time.Millisecond
	sent, err := l.run(t.Context())
	if got := received.read().distinct; err != nil || sent == count || got != sent {
		t.Fatalf("sent %d, %v; received %d", sent, err, got)
	}
}

func TestSinkRefusesUntilItHasALedger(t *testing.T) {
	o := newOrders(largeBytes)
	s, err := startSink(t.Context(), o.length)
	if err != nil {
		t.Fatal(err)
	}
	post := func(body io.Reader, want int) {
		t.Helper()
		response, err := http.Post(s.url, "application/json", body)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if response.StatusCode != want {
			t.Fatalf("got status %d, want %d", response.StatusCode, want)
		}
	}
	post(bytes.NewReader(o.order(0)), http.StatusServiceUnavailable)
	l := newLedger(&checker{orders: o}, 0, 3)
	s.ledger.Store(l)
	post(bytes.NewReader(o.order(1)), http.StatusOK)
	post(io.MultiReader(bytes.NewReader(o.order(2))), http.StatusOK) // of unknown length, so chunked
	if got := l.read(); got.distinct != 2 || got.err != nil {
		t.Fatalf("got %+v, want 2 distinct orders", got)
	}
}
