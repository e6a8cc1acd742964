package runtime

import (
	"cmp"
	"context"
	"slices"

	"pinflow/flows"
	"pinflow/runtime/policy"
	"pinflow/runtime/store"
	"pinflow/runtime/webhook"
)

// ChannelUse is something that sends through a channel.
type ChannelUse struct {
	Kind string `json:"kind" enum:"flow,policy,endpoint"`
	ID   string `json:"id"`
	Name string `json:"name"`
}

// ChannelUses maps the ids of channels to what uses each: drafts, deployed flows with their alert overrides, shared policies and endpoints.
func (r *Runtime) ChannelUses(ctx context.Context) (map[string][]ChannelUse, error) {
	uses := map[string][]ChannelUse{}
	add := func(channel string, use ChannelUse) {
		if !slices.ContainsFunc(uses[channel], func(u ChannelUse) bool { return u.Kind == use.Kind && u.ID == use.ID }) {
			uses[channel] = append(uses[channel], use)
		}
	}
	byDefault, _ := r.Notify.Channels.Default()
	err := r.eachCurrentFile(ctx, func(_ string, file []byte) {
		flow, _ := r.Catalogue.Read("", file)
		if flow == nil {
			return
		}
		for _, to := range flow.References(r.Catalogue.Types()) {
			if to.Kind == flows.ChannelKind {
				add(cmp.Or(to.ID, byDefault.ID), ChannelUse{"flow", flow.ID, flow.Name})
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for _, id := range r.Flows.Deployed() {
		budgets, err := r.Budgets(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, budget := range budgets {
			if flow := r.Flows.Document(id); flow != nil && budget.Alert.Override.AlertMode == policy.Send {
				add(budget.Alert.Override.AlertChannelID, ChannelUse{"flow", id, flow.Name})
			}
		}
	}
	for _, shared := range r.Policies.List() {
		for _, to := range shared.Value.Channels() {
			add(to.ID, ChannelUse{policy.Kind, shared.ID, shared.Value.Name})
		}
	}
	for _, endpoint := range r.Webhooks.List() {
		add(cmp.Or(endpoint.Value.ChannelID, byDefault.ID), ChannelUse{webhook.Kind, endpoint.ID, endpoint.ID})
	}
	return uses, nil
}

// DeleteChannel deletes a channel that nothing uses.
func (r *Runtime) DeleteChannel(ctx context.Context, id string, expect store.Version) error {
	uses, err := r.ChannelUses(ctx)
	if err != nil {
		return err
	}
	if len(uses[id]) == 0 {
		return r.Notify.Channels.Delete(ctx, id, expect)
	}
	inUse := &InUseError{Kind: flows.ChannelKind, ID: id}
	for _, use := range uses[id] {
		if use.Kind == "flow" {
			inUse.Flows = append(inUse.Flows, use.ID)
		} else {
			inUse.Others = append(inUse.Others, "the "+use.Kind+" "+use.ID)
		}
	}
	return inUse
}
