package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// samplePeriod is how often the editor asks for a wire's samples.
const samplePeriod = time.Second

// openEditors watches the relay as that many editors would, one of them with a wire selected.
// The function it gives closes them, and fails if one had stopped watching before.
func (p *pinflow) openEditors(parent context.Context, address string, count int) (func() error, error) {
	ctx, cancel := context.WithCancelCause(parent)
	var watching sync.WaitGroup
	closeAll := func() error {
		err := context.Cause(ctx)
		cancel(nil)
		watching.Wait()
		return err
	}
	for range count {
		conn, response, err := new(websocket.Dialer).DialContext(ctx, "ws://"+address+"/api/live?flow=relay&heartbeat=true",
			http.Header{"Authorization": {"Bearer " + p.token}})
		if err != nil {
			return nil, errors.Join(fmt.Errorf("open an editor: %w", err), closeAll())
		}
		response.Body.Close()
		context.AfterFunc(ctx, func() { conn.Close() })
		watching.Go(func() { cancel(fmt.Errorf("an editor lost its connection: %w", drain(conn))) })
	}
	if count > 0 {
		watching.Go(func() { cancel(p.pollSamples(ctx, address)) })
	}
	return closeAll, nil
}

func drain(conn *websocket.Conn) error {
	for {
		_, message, err := conn.NextReader()
		if err == nil {
			_, err = io.Copy(io.Discard, message)
		}
		if err != nil {
			return err
		}
	}
}

func (p *pinflow) pollSamples(ctx context.Context, address string) error {
	for {
		if err := p.get(ctx, "http://"+address+"/api/flows/relay/samples?from=retry.Output&to=send.Input", &struct{}{}); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(samplePeriod):
		}
	}
}

// watched runs a measure with the trial's editors open, if the contender is Pinflow.
func watched(measure rateFunc) rateFunc {
	return func(ctx context.Context, r *rig, count int) (figure, error) {
		p, isPinflow := r.contender.(*pinflow)
		if !isPinflow {
			return measure(ctx, r, count)
		}
		closeEditors, err := p.openEditors(ctx, r.address, r.editors)
		if err != nil {
			return figure{}, err
		}
		f, err := measure(ctx, r, count)
		return f, errors.Join(err, closeEditors())
	}
}
