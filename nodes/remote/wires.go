package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"
)

var errSilent = errors.New("the server is silent")

// wires are a session's network connections. Neither client library takes a
// context or notices silence, so the work is ended by cutting them.
type wires struct {
	ctx     context.Context
	cut     context.CancelCauseFunc
	timeout time.Duration
	born    time.Time
	// moved is when bytes last did, counted from born.
	moved atomic.Int64
}

func newWires(timeout time.Duration) *wires {
	w := &wires{timeout: timeout, born: time.Now()}
	w.ctx, w.cut = context.WithCancelCause(context.Background())
	return w
}

func (w *wires) touch() { w.moved.Store(int64(time.Since(w.born))) }

// watch runs work, and cuts the wires when ctx ends or nothing moves for too long.
func (w *wires) watch(ctx context.Context, work func() error) error {
	w.touch()
	done := make(chan struct{})
	defer close(done)
	go func() {
		for left := w.timeout; left > 0; left = w.timeout - time.Since(w.born) + time.Duration(w.moved.Load()) {
			select {
			case <-done:
				return
			case <-time.After(left):
			}
		}
		w.cut(errSilent)
	}()
	defer context.AfterFunc(ctx, func() { w.cut(ctx.Err()) })()
	err := work()
	if err != nil && w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return err
}

func (w *wires) dial(address string) (*wire, error) {
	conn, err := new(net.Dialer).DialContext(w.ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &wire{Conn: conn, release: context.AfterFunc(w.ctx, func() { conn.Close() })}, nil
}

type wire struct {
	net.Conn
	release func() bool
}

func (w *wire) Close() error {
	w.release()
	return w.Conn.Close()
}

// moving is a reader whose bytes count as a sign of life.
type moving struct {
	io.Reader
	wires *wires
}

func (m moving) Read(into []byte) (int, error) {
	n, err := m.Reader.Read(into)
	m.wires.touch()
	return n, err
}
