// Package webhook owns the endpoints that events are sent to: their settings and
// secrets, their health, and the ladder on which a failed delivery is retried.
package webhook

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"pinflow/flows"
	"pinflow/runtime/notify"
	"pinflow/runtime/policy"
	"pinflow/runtime/registry"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

// Kind is the kind of an endpoint's document, and NodeType the type of the nodes that send to endpoints.
const (
	Kind     = "endpoint"
	NodeType = "webhook"
)

// Item is an endpoint with its version.
type Item = registry.Item[*Endpoint]

// Deliveries are the ones that wait in the deployed nodes, in a track for each endpoint.
type Deliveries interface {
	Count(ctx context.Context) (map[string]int64, error)
	Wake(track string)
	PurgeTrack(ctx context.Context, track string) error
	RunTrackNow(ctx context.Context, track string) error
}

// Endpoints are those of a store.
type Endpoints struct {
	// Deliveries must be set before an endpoint is changed.
	Deliveries Deliveries
	Alerts     notify.Alerts
	// MaxHeldBytes bounds what is kept for all stopped endpoints, so that they cannot fill the store. Zero is no bound.
	MaxHeldBytes int64

	store    store.Store
	values   *values.Values
	log      zerolog.Logger
	registry *registry.Registry[*Endpoint]

	// writing lets one endpoint be changed at a time.
	writing sync.Mutex
	// subscribers lists the endpoints by event type, and under no type those that take all.
	subscribers atomic.Pointer[map[string][]*Endpoint]
	indexing    sync.Mutex
	degraded    mirror
}

// Open loads the endpoints.
func Open(ctx context.Context, s store.Store, v *values.Values, alerts notify.Alerts, log zerolog.Logger) (_ *Endpoints, err error) {
	all := &Endpoints{store: s, values: v, Alerts: alerts, log: log}
	if all.registry, err = registry.Open(ctx, s, Kind, all.decode); err != nil {
		return nil, err
	}
	for _, item := range all.List() {
		if item.Value.Locked() {
			log.Error().Str("endpoint", item.ID).Msg("the secret key does not open this webhook endpoint; its deliveries wait until the key is back or it is saved again")
		}
	}
	all.index()
	return all, all.loadMirror(ctx)
}

// Kinds are those of the documents that Reload reads.
var Kinds = []store.Kind{Kind, healthKind}

// Reload takes in what was changed in the store in another way.
func (all *Endpoints) Reload(ctx context.Context) error {
	if err := all.registry.Reload(ctx); err != nil {
		return err
	}
	all.index()
	return all.loadMirror(ctx)
}

// Get gives one endpoint, or store.ErrNotFound.
func (all *Endpoints) Get(id string) (Item, error) { return all.registry.Get(id) }

// List gives the endpoints by id.
func (all *Endpoints) List() []Item { return all.registry.List() }

func (all *Endpoints) index() {
	all.indexing.Lock()
	defer all.indexing.Unlock()
	subscribers := map[string][]*Endpoint{}
	for _, item := range all.List() {
		e := item.Value
		if len(e.EventTypes) == 0 {
			subscribers[""] = append(subscribers[""], e)
		}
		for _, name := range e.EventTypes {
			subscribers[name] = append(subscribers[name], e)
		}
	}
	all.subscribers.Store(&subscribers)
}

// Request is an endpoint as it is written.
type Request struct {
	Settings
	Secret string `json:"secret,omitempty" doc:"whsec_ and base64. A new endpoint gets one if it is left out, and one that exists keeps its own."`
}

// Save stores an endpoint, which running flows follow at once. It gives the secret if it has made one.
// Its error may be a flows.Problems.
func (all *Endpoints) Save(ctx context.Context, id string, body []byte, expect store.Version) (item Item, made string, err error) {
	// What only a read gives is passed over, so that an answer can be sent back.
	given := struct {
		Request
		Status
	}{Request: Request{Settings: defaults()}}
	if err := policy.Decode(body, "", &given); err != nil {
		return item, "", err
	}
	all.writing.Lock()
	defer all.writing.Unlock()
	current, missing := all.Get(id)
	hidden, problems := all.check(&given.Request, current.Value)
	if missing != nil && len(all.List()) >= MaxEndpoints {
		problems = append(problems, flows.Problem{Field: "id", Message: fmt.Sprintf("there may be at most %d endpoints", MaxEndpoints)})
	}
	if problems != nil {
		return item, "", problems
	}
	if hidden.Secrets == nil {
		made = newSecret()
		hidden.Secrets = []secret{{Text: made}}
	}
	var with []store.Change
	if missing != nil {
		with = append(with, healthDeletion(id))
	}
	if item, err = all.registry.Put(ctx, id, all.encode(id, given.Settings, hidden), expect, with...); err != nil {
		return item, "", err
	}
	if all.index(); missing != nil || current.Value.Locked() {
		all.follow(id)
		all.Deliveries.Wake(id)
	}
	return item, made, nil
}

var badSecret = flows.Problem{Field: "secret", Message: fmt.Sprintf("must be %s and then base64, %d bytes in all at most; except in a file, leave it out to have one made", secretPrefix, maxSecretBytes)}

// check tidies a request, and gives what is to be encrypted of it. current is nil for a new endpoint.
func (all *Endpoints) check(given *Request, current *Endpoint) (hidden private, problems flows.Problems) {
	problems = given.tidy()
	if current != nil {
		hidden = current.private
	}
	address, whole := current.wholeURL(given.URL)
	if address != hidden.URL {
		hidden.URL, hidden.URLFrom = address, ""
	}
	if !whole {
		problems = append(problems, flows.Problem{Field: "url", Message: "type again what " + values.Mask + " stands for"})
	}
	if given.ChannelID != "" && !all.Alerts.Has(given.ChannelID) {
		problems = append(problems, flows.Problem{Field: "channelId", Message: fmt.Sprintf("there is no channel %.80q", given.ChannelID)})
	}
	switch text := strings.TrimSpace(given.Secret); {
	case text == "" || hidden.Secrets != nil && hidden.Secrets[0].Text == text:
	case validSecret(text):
		hidden.Secrets = []secret{{Text: text}}
	default:
		problems = append(problems, badSecret)
	}
	return hidden, problems
}

// ErrLocked refuses what needs the credentials of a Locked endpoint.
var ErrLocked = flows.Problems{{Field: "url", Message: "the endpoint was saved under another secret key; save it again first"}}

// Rotate gives an endpoint the given secret, or else a new one. The one before signs too for 24 hours.
func (all *Endpoints) Rotate(ctx context.Context, id, given string, expect store.Version) (item Item, text string, err error) {
	all.writing.Lock()
	defer all.writing.Unlock()
	if item, err = all.Get(id); err != nil {
		return item, "", err
	}
	e := item.Value
	if text = cmp.Or(strings.TrimSpace(given), newSecret()); !validSecret(text) {
		return item, "", flows.Problems{badSecret}
	}
	if e.Locked() {
		return item, "", ErrLocked
	}
	hidden := e.private
	hidden.Secrets = rotated(hidden.Secrets, text, time.Now())
	if item, err = all.registry.Put(ctx, id, all.encode(id, e.Settings, hidden), expect); err == nil {
		all.index()
	}
	return item, text, err
}

// Remove deletes an endpoint. While deliveries wait for it, that takes a disposal, or fails with a *store.RecordsWaitingError.
// Whatever is still on its way becomes a dead letter. It gives how many waited.
func (all *Endpoints) Remove(ctx context.Context, id string, expect store.Version, disposal store.Disposal) (waited int64, err error) {
	all.writing.Lock()
	defer all.writing.Unlock()
	current, err := all.Get(id)
	if err != nil {
		return 0, err
	}
	counts, err := all.Deliveries.Count(ctx)
	if waited = counts[id]; err != nil {
		return 0, err
	}
	ctx = context.WithoutCancel(ctx)
	switch {
	case expect != store.AnyVersion && expect != current.Version:
		return 0, store.ErrConflict
	case waited > 0 && disposal == store.Refuse:
		return 0, &store.RecordsWaitingError{Counts: map[string]int64{id: waited}}
	case disposal == store.Purge:
		// It comes first, or the workers would make dead letters of them meanwhile.
		if err := all.Deliveries.PurgeTrack(ctx, id); err != nil {
			return 0, err
		}
	}
	if err := all.Release(ctx, id); err != nil {
		return 0, err
	}
	if err := all.registry.Delete(ctx, id, expect, healthDeletion(id)); err != nil {
		return 0, err
	}
	all.index()
	all.follow(id)
	return waited, all.Deliveries.RunTrackNow(ctx, id)
}
