// Package runtime puts the store, the values, the drafts and the running flows
// together. The API, the commands and a program that embeds Pinflow all start here.
package runtime

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/audit"
	"pinflow/runtime/brand"
	"pinflow/runtime/deploy"
	"pinflow/runtime/drafts"
	"pinflow/runtime/exchange"
	"pinflow/runtime/notify"
	"pinflow/runtime/policy"
	"pinflow/runtime/schedule"
	"pinflow/runtime/store"
	"pinflow/runtime/suggest"
	"pinflow/runtime/values"
	"pinflow/runtime/webhook"
)

// givenKind holds the digest of the file that was last deployed as each flow.
const givenKind store.Kind = "given"

// Options are what a runtime is made of.
type Options struct {
	Store store.Store
	Types []*engine.NodeType
	// SecretKey is what values.LoadKey gives.
	SecretKey []byte
	// LookupEnv finds the secrets in the environment; nil finds none.
	LookupEnv    func(string) (string, bool)
	Log          zerolog.Logger
	Limits       engine.Limits
	MaxDiskBytes int64
	Retention    deploy.Retention
	Notify       notify.Settings
	Schedules    schedule.Options
	// Hold keeps workers and self-starting sources waiting until Flows.Begin.
	Hold bool
}

// Runtime is a running Pinflow without a server.
type Runtime struct {
	Store     store.Store
	Catalogue *engine.Catalogue
	Values    *values.Values
	Drafts    *drafts.Drafts
	Flows     *deploy.Deployer
	Exchanges *exchange.Exchanges
	Replays   *exchange.Replays
	Policies  *policy.Policies
	Notify    *notify.Notifications
	Suggester *suggest.Suggester
	Webhooks  *webhook.Endpoints
	Limits    engine.Limits
	Audit     *audit.Trail
	Brand     *brand.Brand

	options                     Options
	log                         zerolog.Logger
	schedules                   *schedule.Schedules
	stopSweeping, stopFollowing func()
}

// Start runs the flows that were deployed in the store.
func Start(ctx context.Context, o Options) (*Runtime, error) {
	r, err := openSettings(ctx, o)
	if err != nil {
		return nil, err
	}
	r.schedules = schedule.New(o.Store, o.Schedules)
	r.Flows, err = deploy.Start(ctx, deploy.Options{
		Store: o.Store, Catalogue: r.Catalogue, Values: r.Values, Watcher: r.Notify, Refresh: r.Refresh,
		Services: []any{o.Store, r.schedules, r.Notify, r.Policies, r.Webhooks},
		Log:      o.Log, Limits: o.Limits, MaxDiskBytes: o.MaxDiskBytes, Retention: o.Retention, Hold: o.Hold,
	})
	if err != nil {
		return nil, err
	}
	r.Suggester = &suggest.Suggester{Store: o.Store, Catalogue: r.Catalogue, Values: r.Values, Flows: r.Flows, Policies: r.Policies, Audit: r.Audit}
	r.Webhooks.Deliveries = deploy.Tracks{Deployer: r.Flows, NodeType: webhook.NodeType}
	r.Exchanges = exchange.New(o.Store, r.Flows)
	if r.Replays, err = exchange.StartReplays(ctx, r.Exchanges, o.Log); err != nil {
		return nil, errors.Join(err, r.Flows.Close(ctx))
	}
	r.stopSweeping, r.stopFollowing = r.startSweeping(o.Log), o.Store.Watch((&follower{Runtime: r}).hear)
	return r, nil
}

func openSettings(ctx context.Context, o Options) (*Runtime, error) {
	r := &Runtime{Store: o.Store, Catalogue: engine.NewCatalogue(o.Types...), Audit: audit.New(o.Store, o.Log), Limits: o.Limits, log: o.Log, options: o}
	var err error
	if r.Values, err = values.Open(ctx, o.Store, o.SecretKey, o.LookupEnv); err != nil {
		return nil, err
	}
	r.Brand = brand.New(o.Store)
	r.Notify, err = notify.Open(ctx, notify.Options{
		Settings: o.Notify, Store: o.Store, Types: o.Types, Services: []any{r.Brand}, Values: r.Values, Limits: o.Limits, Log: o.Log,
	})
	if err != nil {
		return nil, err
	}
	if r.Policies, err = policy.Open(ctx, o.Store, r.Notify); err != nil {
		return nil, err
	}
	if r.Webhooks, err = webhook.Open(ctx, o.Store, r.Values, r.Notify, o.Log); err != nil {
		return nil, err
	}
	r.Webhooks.MaxHeldBytes = o.MaxDiskBytes / 3
	r.Drafts = drafts.New(o.Store, r.Catalogue, r.Values, r.exists)
	return r, nil
}

// SettingsIn gives a runtime that runs nothing, and has only the settings and drafts of another store.
func (r *Runtime) SettingsIn(ctx context.Context, s store.Store) (*Runtime, error) {
	o := r.options
	o.Store, o.Log = s, zerolog.Nop()
	return openSettings(ctx, o)
}

// Close drains the flows until ctx ends. It leaves the store open.
func (r *Runtime) Close(ctx context.Context) error {
	r.stopFollowing()
	r.stopSweeping()
	r.Replays.Close()
	return r.Flows.Close(ctx)
}

// Deploy runs a flow as a new revision, and forgets the budgets of groups that it no longer has.
func (r *Runtime) Deploy(ctx context.Context, flow *flows.Flow, waiting store.Disposal) (revision int, err error) {
	if revision, err = r.Flows.Deploy(ctx, flow, waiting); err != nil {
		return revision, err
	}
	if err := r.Policies.ForgetUnused(ctx, flow); err != nil {
		r.log.Error().Err(err).Str("flow", flow.ID).Msg("cannot forget the budgets of removed groups")
	}
	return revision, nil
}

// FileResult says what DeployFile did.
type FileResult struct {
	ID string
	// Deployed is false for a file that was given before.
	Deployed bool
	Warnings flows.Problems
}

// DeployFile deploys a file and makes it the flow's draft, unless it is what was
// last given for that flow: so a restart undoes nothing that was done in the editor.
// After an error, which may be flows.Problems, the flow and its draft are as before.
func (r *Runtime) DeployFile(ctx context.Context, name string, data []byte) (FileResult, error) {
	file, err := r.Drafts.Prepare(name, data)
	if err != nil {
		return FileResult{}, err
	}
	result := FileResult{ID: file.Flow.ID}
	// A digest of the original would let a typed password be guessed from the store.
	digest := sha256.Sum256(file.Cleaned.File)
	given, err := r.Store.Document(ctx, givenKind, result.ID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return result, err
	}
	if bytes.Equal(given.Value, digest[:]) {
		return result, nil
	}
	if err := file.Problems.Err(); err != nil {
		return result, err
	}
	if _, err := r.Values.Keep(ctx, file.Cleaned); err != nil {
		return result, err
	}
	revision, err := r.Deploy(ctx, file.Flow, store.Refuse)
	if err != nil {
		if problems, ok := errors.AsType[flows.Problems](err); ok {
			err = file.Flow.Locate(problems)
		}
		return result, err
	}
	r.Audit.Record(ctx, audit.Entry{Action: audit.Deploy, Flow: result.ID, What: fmt.Sprintf("revision %d, from %s", revision, name)})
	result.Deployed, result.Warnings = true, file.Problems
	_, err = r.Drafts.Put(ctx, file, store.AnyVersion, store.Change{Kind: givenKind, ID: result.ID, Value: digest[:]})
	return result, err
}

// DeleteFlow stops a flow and deletes it with its draft. Its file stays given, so a restart does not bring it back.
func (r *Runtime) DeleteFlow(ctx context.Context, id string, expect store.Version, waiting store.Disposal) error {
	if _, err := r.Drafts.Stored(ctx, id); err != nil {
		return err
	}
	return r.Flows.Remove(ctx, id, waiting, r.FlowDeletion(id, expect)...)
}

// FlowDeletion gives the changes that delete a flow's draft, and all else that is kept for the flow but its deployment.
func (r *Runtime) FlowDeletion(id string, expect store.Version) []store.Change {
	return append(policy.FlowDeletion(id), r.Drafts.Deletion(id, expect), drafts.TestsChange(id, nil, store.AnyVersion),
		notify.FlowDeletion(id), store.StateChange(id, nil, store.AnyVersion))
}
