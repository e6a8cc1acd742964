package bolt

import (
	"context"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/rules"
)

// StartRetries implements store.History.
func (s *Store) StartRetries(ctx context.Context, holder engine.NodeKey, retries []store.Retry, now time.Time, documents ...store.Change) error {
	return s.write(ctx, func(t *txn) error {
		n := t.track(holder, "")
		if !n.live {
			return rules.ErrNoLane
		}
		for i := range retries {
			if e := t.chains().StartRetry(&retries[i], now); e != nil {
				t.addEntry(n, *e)
				n.count(engine.Counts{Entered: 1})
			}
		}
		if !n.changed && len(documents) == 0 {
			return errUnchanged
		}
		_, err := t.changeDocuments(documents)
		return err
	})
}

// Hasten implements store.Work.
func (s *Store) Hasten(ctx context.Context, holder engine.NodeKey, exchange record.ID, now time.Time, tracks ...string) (moved int64, err error) {
	for more := true; more && err == nil; {
		var used budget
		err = s.write(ctx, func(t *txn) error {
			for _, n := range t.tracksOf(holder) {
				if tracks != nil && !slices.Contains(tracks, n.name) {
					continue
				}
				for _, at := range t.notDue(n, exchange, now, &used) {
					e, _ := t.takeEntry(n, at)
					e.Due = now
					t.addEntry(n, e)
				}
			}
			if used.rows == 0 {
				return errUnchanged
			}
			return nil
		})
		if more = used.spent(); err == nil {
			moved += int64(used.rows)
		}
	}
	return moved, err
}

// notDue gives a batch of the entries that are due after now: all, or the one that retries an exchange.
func (t *txn) notDue(n *track, exchange record.ID, now time.Time, used *budget) (found []place) {
	from := appendTime(nil, now.Add(1))
	var prefix []byte
	if !exchange.IsZero() {
		x, _ := t.Exchange(exchange)
		if !x.RetryAt.After(now) {
			return nil
		}
		prefix = appendTime(nil, x.RetryAt)
		from = prefix
	}
	if n.timed == 0 {
		return nil
	}
	for key, value := range keys(n.entries, prefix, from) {
		if used.spent() || timeOf(key).Equal(engine.Parked) {
			break
		}
		if value = whole(n.entries, key, value); exchange.IsZero() || t.entry(n, place(key), value).Last == exchange {
			found = append(found, place(key))
			used.spend(len(value))
		}
	}
	return found
}
