package deploy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/store"
)

// streaks has a cell for each flow that counts its failures and whose last result was one.
const streaks = "streaks"

// AutoPause says why a flow has paused itself. With At zero, it is the stored form of a streak that is still short.
type AutoPause struct {
	Failures int       `json:"failures" doc:"How many results in a row were failures."`
	At       time.Time `json:"at,omitzero"`
	Exchange record.ID `json:"exchange,omitzero" doc:"The last of them."`
}

func (p *AutoPause) Error() string {
	return fmt.Sprintf("the flow paused itself after %d failures in a row", p.Failures)
}

func endStreak(flow string) store.Change { return store.Change{Kind: streaks, ID: flow} }

// streakCounter pauses a flow in the commit of its Nth failure in a row.
type streakCounter struct {
	*flow
	document *flows.Flow
}

func (c streakCounter) Observe(unit *engine.Unit, results []engine.Attempt) {
	if len(results) == 0 {
		return
	}
	unit.Await = unit.Await || slices.ContainsFunc(results, func(a engine.Attempt) bool { return a.Error != nil })
	unit.Conditions = append(unit.Conditions, func(cells *engine.Cells, then *engine.Unit) {
		for i := range results {
			c.count(cells, then, &results[i])
		}
	})
}

func (c streakCounter) count(cells *engine.Cells, then *engine.Unit, result *engine.Attempt) {
	cell := engine.Cell{Kind: streaks, ID: c.id}
	switch streak := engine.Read[AutoPause](cells, cell); {
	case !streak.At.IsZero():
	case c.Traits(c.id, result.Source).HearsDeadLetters: // noting a failure is neither a success nor another failure
	case result.Error == nil:
		if streak.Failures > 0 {
			engine.Delete[AutoPause](cells, cell)
		}
	case result.Error.Receiving || result.Error.Node == result.Source: // the source could not receive, which a pause would not mend
	default:
		streak = engine.Edit[AutoPause](cells, cell)
		if streak.Failures++; streak.Failures < c.document.AutoPauseAfter {
			return
		}
		streak.At, streak.Exchange = time.Now().UTC(), result.ID
		then.After = append(then.After, c.tripped)
		if watcher := c.options.Watcher; watcher != nil {
			watcher.AutoPaused(then, c.document, result, streak.Failures)
		}
	}
}

// tripped runs on the writer, so it waits for no worker: each sees the pause before its next hop.
func (f *flow) tripped() {
	if err := f.loadAutoPause(context.Background()); err != nil {
		f.log.Error().Err(err).Msg("cannot pause the flow")
	} else if pause := f.autoPause.Load(); pause != nil {
		f.log.Warn().Stringer("exchange", pause.Exchange).Msg(pause.Error())
	}
}

// loadAutoPause follows the store. The writer and a resume both call it after their change, so the later one holds.
func (f *flow) loadAutoPause(ctx context.Context) error {
	f.pausing.Lock()
	defer f.pausing.Unlock()
	pause := new(AutoPause)
	stored, err := f.store.Document(ctx, streaks, f.id)
	if err == nil {
		err = json.Unmarshal(stored.Value, pause)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if pause.At.IsZero() {
		pause = nil
	}
	f.autoPause.Store(pause)
	if rev := f.current.Load(); rev != nil {
		f.applyPauses(rev.plans())
	}
	return nil
}

func (f *flow) paused() bool { return f.settings().Paused || f.autoPause.Load() != nil }
