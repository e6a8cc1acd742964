// Package demo owns the demo: two ordinary flows, of which one sends orders and
// the other plays their partner, the switch between them, and their upkeep.
package demo

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"pinflow/engine/jsonedit"
	"pinflow/runtime"
	"pinflow/runtime/store"
)

// The names that the flow files use.
const (
	ordersFlow  = "demo"
	partnerFlow = "demo-partner"
	generator   = "shop"
	partnerPath = "/in/demo/partner"
	globalsSet  = "demo"
	upKey       = "partnerUp"
	urlKey      = "partnerUrl"
	tokenSecret = "DEMO_TOKEN"
)

// The marker tells the demo from a user's flows of the same names.
const markerKind store.Kind = "demo"

const (
	markerID   = "state"
	installing = "installing"
	installed  = "installed"
)

// State is how the demo stands.
type State struct {
	Exists      bool   `json:"exists"`
	Flow        string `json:"flow,omitempty" doc:"The flow that sends the orders."`
	PartnerUp   bool   `json:"partnerUp"`
	DeadLetters int64  `json:"deadLetters"`
}

// Look gives the demo's state. It exists until one of its flows is deleted.
func Look(ctx context.Context, r *runtime.Runtime) (State, error) {
	_, err := r.Store.Document(ctx, markerKind, markerID)
	for _, id := range []string{ordersFlow, partnerFlow} {
		if err == nil {
			_, err = r.Drafts.Stored(ctx, id)
		}
	}
	if errors.Is(err, store.ErrNotFound) {
		return State{}, nil
	} else if err != nil {
		return State{}, err
	}
	up, _ := r.Values.Global(globalsSet, upKey)
	dead, err := r.Store.Exchanges(ctx, store.Query{Flow: ordersFlow, DeadLetters: true}, store.Paging{Limit: 1})
	return State{Exists: true, Flow: ordersFlow, PartnerUp: string(up) == "true", DeadLetters: dead.Total}, err
}

// SwitchPartner takes the partner down or brings it back. Without a demo it gives store.ErrNotFound.
func SwitchPartner(ctx context.Context, r *runtime.Runtime, up bool) error {
	state, err := Look(ctx, r)
	if err != nil {
		return err
	}
	if !state.Exists {
		return fmt.Errorf("the demo: %w", store.ErrNotFound)
	}
	return setGlobal(ctx, r, upKey, strconv.AppendBool(nil, up))
}

// setGlobal leaves alone whatever else the set holds.
func setGlobal(ctx context.Context, r *runtime.Runtime, key string, value []byte) error {
	set, err := r.Values.Globals.Get(ctx, globalsSet)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	object, err := jsonedit.Set(set.Value, jsonedit.Path{jsonedit.Key(key)}, value)
	if err == nil {
		_, err = r.Values.Globals.Put(ctx, globalsSet, object, store.AnyVersion)
	}
	return err
}
