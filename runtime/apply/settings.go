package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	"pinflow/runtime/folder"
	"pinflow/runtime/notify"
	"pinflow/runtime/policy"
	"pinflow/runtime/store"
	"pinflow/runtime/webhook"
)

// setFile is the file of a set of globals, or of a partner.
type setFile struct {
	ID     string          `json:"id,omitempty"`
	Values json.RawMessage `json:"values"`
}

type channelFile struct {
	notify.Channel
	ID string `json:"id"`
}

func (w *work) stageSets(ctx context.Context, kind folder.Kind) {
	sets := setsOf(w.next, kind)
	for id, file := range w.files.Of(kind) {
		var given setFile
		if !w.note(file.Path, policy.Decode([]byte(file.Text), "", &given)) {
			continue
		}
		if text, err := canonical(setFile{Values: given.Values}); err != nil || string(text) != w.had[file.Path] {
			_, err := sets.Put(ctx, id, given.Values, store.AnyVersion)
			w.note(file.Path, err)
		}
	}
	for _, id := range w.pruned(kind) {
		set, err := sets.Get(ctx, id)
		if w.note("", err) && w.note("", sets.Delete(ctx, id, set.Version)) && kind == folder.Globals {
			w.refuseReaders(id)
		}
	}
}

// refuseReaders finds the files that read a set of globals which would go. They would build, and fail on every record.
func (w *work) refuseReaders(set string) {
	reads := regexp.MustCompile(fmt.Sprintf(`\bglobals(\.%[1]s[.\[?]|\[(\\"|')%[1]s(\\"|')\])`, regexp.QuoteMeta(set)))
	for _, kind := range []folder.Kind{folder.Channels, folder.Flows} {
		for _, file := range w.files.Of(kind) {
			if reads.MatchString(file.Text) {
				w.refuse(file.Path, "", fmt.Sprintf("reads the globals %q, which have no file and would be removed", set))
			}
		}
	}
}

func (w *work) stageChannels(ctx context.Context) {
	channels := w.next.Notify.Channels
	// All go first, so that two can swap their names.
	for _, channel := range channels.List() {
		if w.Prune || w.given[folder.Channels.Path(channel.ID)] {
			w.note("", channels.Delete(ctx, channel.ID, channel.Version))
		}
	}
	byDefault := ""
	for id, file := range w.files.Of(folder.Channels) {
		var given channelFile
		if !w.note(file.Path, policy.Decode([]byte(file.Text), "", &given)) {
			continue
		}
		if given.Default && byDefault != "" {
			w.refuse(file.Path, "default", "the channel "+byDefault+" is the default one already")
		} else if given.Default {
			byDefault = id
		}
		_, err := channels.Save(ctx, id, given.Channel, store.AnyVersion)
		w.note(file.Path, err)
	}
}

func (w *work) stagePolicies(ctx context.Context) {
	for id, file := range w.files.Of(folder.Policies) {
		_, err := w.next.Policies.Save(ctx, id, []byte(file.Text), store.AnyVersion)
		w.note(file.Path, err)
	}
	for _, id := range w.pruned(folder.Policies) {
		if shared, err := w.next.Policies.Get(id); w.note("", err) {
			w.note("", w.next.Policies.Remove(ctx, id, shared.Version))
		}
	}
}

func (w *work) stageEndpoints(ctx context.Context) {
	endpoints := w.next.Webhooks
	before := endpoints.List()
	for id, file := range w.files.Of(folder.Endpoints) {
		if changes, err := endpoints.ReadFile(id, []byte(file.Text)); w.note(file.Path, err) {
			w.change(ctx, changes...)
		}
	}
	waiting, err := w.live.Webhooks.Deliveries.Count(ctx)
	w.note("", err)
	for _, old := range before {
		if path := folder.Endpoints.Path(old.ID); w.Prune && !w.given[path] {
			if w.change(ctx, webhook.Deletion(old)...); waiting[old.ID] > 0 {
				w.step(path).Waiting = map[string]int64{old.ID: waiting[old.ID]}
			}
		}
	}
	if w.note("", endpoints.Reload(ctx)); len(endpoints.List()) > webhook.MaxEndpoints {
		w.refuse(folder.Endpoints.Dir, "", fmt.Sprintf("there may be at most %d endpoints", webhook.MaxEndpoints))
	}
	for _, old := range before {
		if now, err := endpoints.Get(old.ID); err == nil {
			if fields := now.Value.Renewed(old.Value); fields != nil {
				w.step(folder.Endpoints.Path(old.ID)).renewed = fields
			}
		}
	}
}

func (w *work) change(ctx context.Context, changes ...store.Change) {
	_, err := w.stage.Change(ctx, changes...)
	w.note("", err)
}
