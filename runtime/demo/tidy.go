package demo

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

const (
	keepFor   = 15 * time.Minute
	tidyEvery = time.Minute
)

// keepTidy removes the old history and dead letters of the made-up orders, until stop is called.
func keepTidy(history store.History, log zerolog.Logger) (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		var done time.Time
		for ctx.Err() == nil {
			before := time.Now().Add(-keepFor)
			if err := tidy(ctx, history, done, before); err == nil {
				done = before
			} else if ctx.Err() == nil {
				log.Error().Err(err).Msg("cannot clear away the demo's old orders")
			}
			select {
			case <-time.After(tidyEvery):
			case <-ctx.Done():
			}
		}
	})
	return func() error {
		cancel()
		running.Wait()
		return nil
	}
}

// tidy forgets the made-up orders whose last attempt started between two times.
// The earlier one saves it from reading again all that a user has sent.
func tidy(ctx context.Context, history store.History, after, before time.Time) error {
	for paging := (store.Paging{Limit: 500}); ; {
		page, err := history.Exchanges(ctx, store.Query{Flow: ordersFlow}, paging)
		if err != nil {
			return err
		}
		var chains []record.ID
		for _, x := range page.Items {
			if x.StartedOn.Before(after) {
				page.Next = ""
				break
			}
			if !x.Latest() || x.Fate == engine.Waiting || x.Source != generator || !x.StartedOn.Before(before) {
				continue
			}
			// A user can send a payload of their own through the generator's button.
			order, err := history.Record(ctx, x.ID)
			if err != nil && !errors.Is(err, store.ErrPayloadGone) && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			if gjson.GetBytes(order.Payload, "demo").Type == gjson.True {
				chains = append(chains, x.Chain)
			}
		}
		if err := history.Forget(ctx, chains); err != nil || page.Next == "" {
			return err
		}
		paging.Cursor = page.Next
	}
}
