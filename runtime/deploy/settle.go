package deploy

import (
	"context"
	"errors"
	"fmt"

	"pinflow/engine"
)

// Settle returns once the self-starting sources have ended and nothing waits that can still run.
func (d *Deployer) Settle(ctx context.Context) error { return d.settle(ctx, nil) }

// Finish is Settle for flows that get no more records: lists leave once nothing else can run, full or not.
func (d *Deployer) Finish(ctx context.Context) error { return d.settle(ctx, leftovers{}) }

func (d *Deployer) settle(ctx context.Context, left leftovers) error {
	for flushed := false; ; {
		changed := d.committer.Changed()
		settled, problems := true, error(nil)
		for _, f := range d.all() {
			done, gathering, err := f.settled(left != nil)
			if done && gathering != nil {
				if err := left.rollUp(ctx, gathering); err != nil {
					return err
				}
			}
			settled, problems = settled && done && gathering == nil, errors.Join(problems, err)
		}
		if settled {
			// A condition that is not committed yet may still add an entry.
			if err := d.committer.Flush(); flushed || err != nil {
				return errors.Join(problems, err)
			}
			flushed = true
			continue
		}
		flushed = false
		if err := d.committer.Err(); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// settled, when finishing, leaves aside the holders that gather, and lists those that could send.
func (f *flow) settled(finishing bool) (done bool, gathering []*node, problem error) {
	rev := f.current.Load()
	if rev == nil || rev.retired() {
		return true, nil, f.problem()
	}
	var producing bool
	select {
	case <-rev.produced:
	default:
		producing = true
	}
	f.levels.Lock()
	defer f.levels.Unlock()
	var jam error
	for n, p := range rev.plans() {
		if p == nil {
			return false, nil, nil
		}
		switch {
		case p.holder == nil || n.level() == 0:
		case finishing && p.gathers:
			if _, runs := n.Holding(""); runs && p.getsRoom() {
				gathering = append(gathering, n)
			}
		case n.drains():
			return false, nil, nil
		}
		if _, produces := p.built.(engine.Producer); produces && producing && jam == nil {
			jam = n.jam(p)
		}
	}
	if jam != nil {
		return true, gathering, jam
	}
	return !producing, gathering, f.problem()
}

// drains reports whether a holder's entries will run without anyone's help.
func (n *node) drains() bool {
	p := n.plan.Load()
	return p != nil && n.someTrackRuns(p) && p.getsRoom()
}

// getsRoom reports whether the holders ahead have room, or will without anyone's help.
func (p *plan) getsRoom() bool {
	for _, holder := range p.ahead {
		if holder.full() && !holder.drains() {
			return false
		}
	}
	return true
}

func (n *node) someTrackRuns(p *plan) bool {
	if p.holding.Parks && n.staged.Load() == 0 {
		if stored, _ := n.flow.store.Nodes(context.Background(), n.flow.id); stored[n.id].Parked == stored[n.id].Counts.Waiting {
			return false
		}
	}
	waiting := map[string]int64{"": 1}
	if _, tracked := p.built.(engine.Tracked); tracked && n.staged.Load() == 0 {
		waiting, _ = n.flow.store.Tracks(context.Background(), n.state.Key) // a store that fails drains nothing
	}
	for track := range waiting {
		if _, runs := n.Holding(track); runs {
			return true
		}
	}
	return false
}

// jam says why a source would wait for ever, given that no holder can drain.
func (n *node) jam(p *plan) error {
	if pause := n.flow.autoPause.Load(); pause != nil && n.state.Paused.Load() {
		return fmt.Errorf("%s cannot go on: %w", n.id, pause)
	}
	for _, holder := range p.ahead {
		if holder.full() {
			return fmt.Errorf("%s cannot go on: %s is full and passes nothing on", n.id, holder.id)
		}
	}
	if n.flow.janitor.full.Load() {
		return fmt.Errorf("%s cannot go on: %w", n.id, errDiskFull)
	}
	return nil
}
