package runtime

import (
	"context"
	"errors"
	"slices"

	"pinflow/runtime/notify"
	"pinflow/runtime/policy"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
	"pinflow/runtime/webhook"
)

// cached is something that memory holds of the store's documents.
type cached struct {
	kinds  []store.Kind
	reload func(context.Context) error
}

// caches are in the order in which they depend on each other.
func (r *Runtime) caches() []cached {
	return []cached{
		{values.Kinds, r.Values.Reload},
		{[]store.Kind{notify.ChannelKind}, r.Notify.Channels.Reload},
		{[]store.Kind{policy.Kind}, r.Policies.Reload},
		{webhook.Kinds, r.Webhooks.Reload},
	}
}

// Refresh takes in all settings as the store has them now.
func (r *Runtime) Refresh(ctx context.Context) (err error) {
	for _, cache := range r.caches() {
		err = errors.Join(err, cache.reload(ctx))
	}
	return err
}

// follower keeps this process in step with the others on its store.
type follower struct {
	*Runtime
	// stale are the kinds that could not be read after they had changed.
	stale []store.Kind
}

func (f *follower) hear(news store.News) {
	ctx := context.Background()
	news.Kinds, f.stale = slices.Concat(f.stale, news.Kinds), nil
	var err error
	for _, cache := range f.caches() {
		if slices.ContainsFunc(cache.kinds, func(kind store.Kind) bool { return slices.Contains(news.Kinds, kind) }) {
			err = errors.Join(err, cache.reload(ctx))
		}
	}
	if err = errors.Join(err, f.Flows.Follow(ctx, news), f.followSchedules(ctx, news), f.Replays.Follow(ctx, news)); err == nil {
		return
	}
	f.stale = slices.Compact(slices.Sorted(slices.Values(news.Kinds)))
	if f.Store.Ready() == nil {
		f.log.Error().Err(err).Msg("cannot follow what another process has changed")
	}
}
