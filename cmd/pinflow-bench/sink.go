package main

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// sink is the partner that the relay delivers to. It answers 503 until it is given a ledger.
type sink struct {
	url    string
	ledger atomic.Pointer[ledger]
	// hangs has it read requests and answer none.
	hangs atomic.Bool
	// takes is how many nanoseconds each answer takes.
	takes atomic.Int64
}

// startSink serves on a free loopback port until ctx ends.
func startSink(ctx context.Context, usualBody int) (*sink, error) {
	listener, err := listenOnLoopback(ctx)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	s := &sink{url: "http://" + listener.Addr().String() + "/orders"}
	go func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if err == nil {
				go s.serve(ctx, conn, usualBody)
			}
		}
	}()
	return s, nil
}

func (s *sink) serve(ctx context.Context, conn net.Conn, usualBody int) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	accepted := []byte("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
	unavailable := []byte("HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n")
	requests := newMessageReader(conn, usualBody)
	for {
		_, body, err := requests.next()
		ledger := s.ledger.Load()
		if err != nil {
			// A connection that merely breaks is no fault: contenders get killed.
			if ledger != nil && errors.Is(err, errMalformed) {
				ledger.fail(err)
			}
			return
		}
		if s.hangs.Load() {
			continue
		}
		time.Sleep(time.Duration(s.takes.Load()))
		answer := unavailable
		if ledger != nil {
			ledger.record(body)
			answer = accepted
		}
		if _, err := conn.Write(answer); err != nil {
			return
		}
	}
}

func listenOnLoopback(ctx context.Context) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
}
