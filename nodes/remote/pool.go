package remote

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// maxSessions stays under what servers commonly allow one client.
	maxSessions = 4
	// keptIdle ends before servers and firewalls drop a quiet connection.
	keptIdle = 10 * time.Second
	// goodbyeTime bounds the wait for a server that is being left.
	goodbyeTime = time.Second
)

// Pool keeps one node's sessions between calls. Its zero value is ready for use.
type Pool struct {
	mu    sync.Mutex
	lines map[Server]*line
}

// line has the sessions with one server.
type line struct {
	slots chan struct{}
	// users and idle are guarded by the pool's lock.
	users int
	idle  map[*link]*time.Timer
}

type link struct {
	Session
	*wires
}

func (l *link) end() {
	ctx, cancel := context.WithTimeout(context.Background(), goodbyeTime)
	defer cancel()
	_ = l.watch(ctx, l.Close) // nothing depends on the goodbye
	l.cut(nil)
}

// Do runs work on a session. It runs it a second time if a kept session turns out to be dead.
func (p *Pool) Do(ctx context.Context, to Server, work func(Session) error) error {
	line := p.join(to)
	defer p.leave(to, line)
	select {
	case line.slots <- struct{}{}:
		defer func() { <-line.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if kept := p.take(line); kept != nil {
		if err := p.use(ctx, to, line, kept, work); err == nil || Refused(err) || errors.Is(err, errSilent) || ctx.Err() != nil {
			return err
		}
	}
	fresh := &link{wires: newWires(to.timeout)}
	err := fresh.watch(ctx, func() (err error) {
		fresh.Session, err = to.protocol.connect(to, fresh.wires)
		return err
	})
	if err != nil {
		fresh.cut(nil)
		return &connectError{err}
	}
	return p.use(ctx, to, line, fresh, work)
}

func (p *Pool) use(ctx context.Context, to Server, line *line, l *link, work func(Session) error) error {
	err := l.watch(ctx, func() error { return work(l.Session) })
	if err != nil && !Refused(err) {
		l.cut(nil)
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	line.idle[l] = time.AfterFunc(keptIdle, func() { p.drop(to, line, l) })
	return err
}

func (p *Pool) join(to Server) *line {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lines == nil {
		p.lines = map[Server]*line{}
	}
	if p.lines[to] == nil {
		p.lines[to] = &line{slots: make(chan struct{}, maxSessions), idle: map[*link]*time.Timer{}}
	}
	p.lines[to].users++
	return p.lines[to]
}

func (p *Pool) leave(to Server, line *line) {
	p.mu.Lock()
	defer p.mu.Unlock()
	line.users--
	p.forget(to, line)
}

// forget needs the lock.
func (p *Pool) forget(to Server, line *line) {
	if line.users == 0 && len(line.idle) == 0 {
		delete(p.lines, to)
	}
}

func (p *Pool) take(line *line) *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l, timer := range line.idle {
		timer.Stop()
		delete(line.idle, l)
		return l
	}
	return nil
}

// drop ends a session, unless it has been taken meanwhile.
func (p *Pool) drop(to Server, line *line, l *link) {
	p.mu.Lock()
	timer, idle := line.idle[l]
	if idle {
		timer.Stop()
		delete(line.idle, l)
		p.forget(to, line)
	}
	p.mu.Unlock()
	if idle {
		l.end()
	}
}

// Close ends the sessions that are kept. The pool can be used again.
func (p *Pool) Close() error {
	var ending sync.WaitGroup
	p.mu.Lock()
	for to, line := range p.lines {
		for l := range line.idle {
			ending.Go(func() { p.drop(to, line, l) })
		}
	}
	p.mu.Unlock()
	ending.Wait()
	return nil
}
