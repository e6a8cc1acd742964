// Package audit owns the trail of what operators did: who, to what, when and why.
package audit

import (
	"cmp"
	"context"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/auth"
	"pinflow/runtime/journal"
	"pinflow/runtime/store"
)

const keptFor = 366 * 24 * time.Hour

// Action is what was done.
type Action string

// The actions.
const (
	Deploy       Action = "deploy"
	Apply        Action = "apply"
	Delete       Action = "delete"
	Stop         Action = "stop"
	Pause        Action = "pause"
	Resume       Action = "resume"
	Purge        Action = "purge"
	RunNow       Action = "run-now"
	Retry        Action = "retry"
	BulkRetry    Action = "bulk-retry"
	Discard      Action = "discard"
	Replay       Action = "replay"
	PauseReplay  Action = "pause-replay"
	ResumeReplay Action = "resume-replay"
	ResetBudget  Action = "reset-budget"
	EditState    Action = "edit-state"
	CancelReplay Action = "cancel-replay"

	Backup Action = "backup"

	SuggestPolicy Action = "suggest-retry-policy"

	EnableEndpoint Action = "enable-endpoint"
	RotateSecret   Action = "rotate-secret"
	DeleteEndpoint Action = "delete-endpoint"

	Invite             Action = "invite"
	WithdrawInvitation Action = "withdraw-invitation"
	Join               Action = "join"
	ChangeAccount      Action = "change-account"
	ChangeRole         Action = "change-role"
	RemoveUser         Action = "remove-user"
	CreateToken        Action = "create-token"
	RevokeToken        Action = "revoke-token"
)

// Entry is one action. This is also its stored form.
type Entry struct {
	ID       record.ID `json:"id"`
	At       time.Time `json:"at"`
	Who      string    `json:"who"`
	User     string    `json:"user,omitempty" doc:"The id of the user or token, which stays when a name changes."`
	Action   Action    `json:"action"`
	Flow     string    `json:"flow,omitempty"`
	Node     string    `json:"node,omitempty"`
	Exchange record.ID `json:"exchange,omitzero"`
	What     string    `json:"what,omitempty" doc:"What it was done to, in words."`
	Count    int64     `json:"count,omitempty" doc:"How many records or exchanges it took."`
	Reason   string    `json:"reason,omitempty"`
}

// Trail records actions.
type Trail struct {
	store store.Store
	log   zerolog.Logger
}

// New gives the trail of a store.
func New(s store.Store, log zerolog.Logger) *Trail { return &Trail{s, log} }

func journalOf(flow string) string {
	if flow == "" {
		return "audit"
	}
	return "audit/" + flow
}

// Record signs an action with the time and the caller, and stores it. What is done stays done, so
// if the store fails the entry goes to the log instead.
func (t *Trail) Record(ctx context.Context, e Entry) {
	caller := auth.CallerOf(ctx)
	e.At, e.Who, e.User = time.Now().UTC(), cmp.Or(caller.Name, auth.CommandLine), caller.User
	e.ID = record.NewID(e.At)
	journals := []string{journalOf("")}
	if e.Flow != "" {
		journals = append(journals, journalOf(e.Flow))
	}
	unit := &engine.Unit{Lines: journal.Lines(e.ID, e, e.At.Add(keptFor), journals...)}
	if _, err := t.store.Commit(context.WithoutCancel(ctx), []*engine.Unit{unit}); err != nil {
		t.log.Error().Err(err).Interface("entry", e).Msg("cannot add to the audit trail")
	}
}

// List gives the actions on a flow, or with an empty id all, newest first.
func (t *Trail) List(ctx context.Context, flow string, paging store.Paging) (store.Page[Entry], error) {
	return journal.Read[Entry](ctx, t.store, journalOf(flow), paging)
}
