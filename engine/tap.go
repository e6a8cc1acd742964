package engine

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pinflow/engine/credential"
	"pinflow/engine/expression"
	"pinflow/engine/record"
)

const (
	// MaxSamples is how many records a tap keeps, and how many it takes between two refills.
	MaxSamples = 20
	// MaxSampleBytes bounds each of a sample's payload, meta and error.
	MaxSampleBytes = 32 << 10
	// TapLease is how long a tap takes samples after it was last read.
	TapLease = 10 * time.Second

	refillGap = 500 * time.Millisecond
	// secretRoom is read past MaxSampleBytes, so that a secret on the cut is still whole when it is taken out.
	secretRoom = 8 << 10
)

// Sample is a copy of a record that passed a wire, with secrets taken out.
type Sample struct {
	ID        string    `json:"id" doc:"The record's id."`
	Payload   string    `json:"payload" doc:"As text, so that digits stay."`
	Meta      string    `json:"meta" doc:"A JSON object, as text."`
	Error     string    `json:"error,omitempty" doc:"Behind a failure pin, what expressions read as error: a JSON object, as text."`
	At        time.Time `json:"at"`
	Truncated bool      `json:"truncated" doc:"The payload, meta or error was cut at 32 KiB."`
}

// Tap samples the records on one wire while someone reads it. It outlives revisions.
type Tap struct {
	// allowance is all that a hop reads unless it is to take a sample. Only Read
	// refills it, so a busy wire costs no more than a quiet one.
	allowance atomic.Int32

	mu              sync.Mutex
	refilled, until time.Time
	secrets         []string
	samples         []Sample
}

// Read gives the samples, newest first, and renews the lease. Those taken from now on will not hold these secrets.
func (t *Tap) Read(secrets []string) []Sample {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	t.until, t.secrets = now.Add(TapLease), secrets
	if now.Sub(t.refilled) >= refillGap {
		t.refilled = now
		t.allowance.Store(MaxSamples)
	}
	return append([]Sample{}, t.samples...)
}

// Forget ends the lease and drops the samples.
func (t *Tap) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.allowance.Store(0)
	t.refilled, t.until, t.secrets, t.samples = time.Time{}, time.Time{}, nil, nil
}

func (t *Tap) take(h *Hop, r *record.Record) {
	if t.allowance.Add(-1) < 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if now.After(t.until) {
		t.allowance.Store(0)
		return
	}
	// The hop knows the credentials that it has used, but not one that an earlier hop left in the record.
	known := h.graph.scopes.Get()
	defer known.Release()
	for _, secret := range t.secrets {
		known.Conceal(secret)
	}
	sample := Sample{ID: r.ID.String(), At: now.UTC()}
	copyOf := func(data []byte) string {
		text, cut := excerpt(data, func(text string) string { return known.Redact(h.scope.Redact(text)) })
		sample.Truncated = sample.Truncated || cut
		return text
	}
	sample.Payload = copyOf(r.Payload)
	sample.Meta = copyOf(credential.HideInMeta(r.Meta))
	if r.Error != nil {
		sample.Error = copyOf(expression.ErrorJSON(Shorten(r.Error)))
	}
	t.samples = slices.Insert(t.samples[:min(len(t.samples), MaxSamples-1)], 0, sample)
}

// excerpt copies the start of data, so that a sample never keeps a large payload alive.
func excerpt(data []byte, redact func(string) string) (text string, cut bool) {
	text = redact(string(data[:min(len(data), MaxSampleBytes+secretRoom)]))
	end := min(len(text), MaxSampleBytes)
	if len(data) > MaxSampleBytes+secretRoom {
		end = min(end, max(len(text)-secretRoom, 0))
	}
	return strings.ToValidUTF8(text[:end], "\ufffd"), end < len(text)
}
