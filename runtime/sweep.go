package runtime

import (
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"pinflow/runtime/store"
)

const (
	sweepEvery = time.Hour
	sweepPage  = 100
)

// startSweeping removes typed secrets and states of schedules that are of no more use, until stop is called.
func (r *Runtime) startSweeping(log zerolog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var sweeping sync.WaitGroup
	sweeping.Go(func() {
		for tick := time.Tick(sweepEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			err := r.Values.Sweep(ctx, func(show func([]byte)) error { return r.eachFlowFile(ctx, show) })
			if err != nil && ctx.Err() == nil {
				log.Error().Err(err).Msg("cannot remove unused secrets")
			}
			if err := r.schedules.Sweep(ctx); err != nil && ctx.Err() == nil {
				log.Error().Err(err).Msg("cannot remove what removed schedules left")
			}
		}
	})
	return func() {
		cancel()
		sweeping.Wait()
	}
}

// eachFlowFile shows every channel, draft and revision. Whatever else comes to hold a typed secret belongs here too.
func (r *Runtime) eachFlowFile(ctx context.Context, show func(file []byte)) error {
	for _, channel := range r.Notify.Channels.List() {
		show(channel.Value.Config)
	}
	drafts, err := r.Drafts.List(ctx, store.Paging{})
	if err != nil {
		return err
	}
	for _, draft := range drafts.Items {
		show(draft.File)
	}
	for paging := (store.Paging{Limit: sweepPage}); ; {
		page, err := r.Flows.AllRevisions(ctx, paging)
		for _, revision := range page.Items {
			show(revision.Document)
		}
		if paging.Cursor = page.Next; err != nil || page.Next == "" {
			return err
		}
	}
}
