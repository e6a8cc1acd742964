package deploy

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

var (
	errStopped    = &engine.Refusal{Reason: "the flow is stopped"}
	errPaused     = &engine.Refusal{Reason: "the flow is paused"}
	errHolderFull = &engine.Refusal{Reason: "too many records are waiting"}
	errDiskFull   = &engine.Refusal{Reason: "the disk limit is reached"}
	errNotStored  = &engine.Refusal{Reason: "the record cannot be stored now; the disk may be full, or the database away"}
)

// refusal says why the source may start no hop now, or gives nil.
func (n *node) refusal(p *plan) error {
	switch {
	case n.state.Paused.Load():
		return errPaused
	case !p.roomAhead():
		return errHolderFull
	case n.flow.janitor.full.Load():
		return errDiskFull
	case len(p.ahead) > 0 && n.flow.Ready() != nil:
		return errNotStored
	}
	return nil
}

// Call runs a hop for a caller that keeps the record until it is answered.
func (n *node) Call(r record.Record, once engine.Once) (engine.Answer, error) {
	if once.Key == "" {
		return n.call(r, nil, engine.Finished)
	}
	sum := sha256.Sum256([]byte(once.Key))
	key := string(sum[:])
	// A repeat waits for the first one's result, so that its hop delivers nothing.
	defer n.calledBy.lock(key)()
	now := time.Now()
	first, err := n.flow.store.Mark(context.Background(), n.state.Key, key, now)
	if err != nil {
		n.flow.log.Error().Err(err).Msg("cannot look for a repeated key")
		return engine.Answer{}, errNotStored
	}
	if first != nil {
		return engine.Answer{ID: record.ID(first)}, nil
	}
	return n.call(r, &engine.Mark{Node: n.state.Key, Key: key, Value: new(r.ID)[:], Expires: now.Add(once.For)}, engine.Finished)
}

// call runs a hop and waits for its commit. A failure is recorded with the given fate.
func (n *node) call(r record.Record, once *engine.Mark, onFailure engine.Fate) (engine.Answer, error) {
	p, err := n.enter()
	if err != nil {
		return engine.Answer{}, err
	}
	defer p.revision.leave()
	if err := n.refusal(p); err != nil {
		return engine.Answer{}, err
	}
	h := p.revision.graph.Begin(p.revision.callers)
	branch := h.RunSource(p.output, r)
	if branch.Error != nil {
		h.RecordOnce(branch, onFailure, engine.NobodyTookIt)
	} else if once != nil {
		h.Require(*once)
	}
	result, files := h.End(nil)
	if result.Interrupted {
		return engine.Answer{}, errStopped
	}
	if result.Unit != nil || files != nil {
		if err := n.flow.committer.Commit(n.flow.job(result.Unit, files)); err != nil {
			return engine.Answer{}, errNotStored
		}
	}
	if branch.Error != nil && onFailure != engine.Dead {
		return engine.Answer{}, branch.Error
	}
	if once != nil && result.Unit.Outcome == engine.Repeated {
		return engine.Answer{ID: record.ID(result.Unit.Earlier)}, nil
	}
	return engine.Answer{ID: r.ID, Reply: result.Reply}, nil
}

// keyLocks has one lock for each key that is in use.
type keyLocks struct{ held sync.Map }

func (k *keyLocks) lock(key string) (unlock func()) {
	released := make(chan struct{})
	for {
		holder, taken := k.held.LoadOrStore(key, released)
		if !taken {
			return func() {
				k.held.Delete(key)
				close(released)
			}
		}
		<-holder.(chan struct{})
	}
}
