// Package apply turns a server's flows and settings into files, and makes a server what such files say, all or nothing.
package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"pinflow/flows"
	"pinflow/runtime"
	"pinflow/runtime/audit"
	"pinflow/runtime/deploy"
	"pinflow/runtime/folder"
	"pinflow/runtime/store"
)

// Options say how far an apply may go.
type Options struct {
	DryRun          bool           `json:"dryRun,omitempty" doc:"Give the plan, and change nothing."`
	Prune           bool           `json:"prune,omitempty" doc:"Remove what has no file. Secrets, and drafts that were never deployed, stay."`
	Waiting         store.Disposal `json:"waiting,omitempty" enum:"deadLetter,purge" doc:"What becomes of the records in holders and endpoints that go."`
	OverwriteDrafts bool           `json:"overwriteDrafts,omitempty" doc:"Replace drafts that were edited and not deployed."`
	AllowWipe       bool           `json:"allowWipe,omitempty" doc:"Let prune remove most of what the server has."`
	Plan            string         `json:"plan,omitempty" doc:"The digest of a plan. If another is due now, nothing changes."`
	Reason          string         `json:"reason,omitempty" maxLength:"1000" doc:"Why; kept in the audit trail."`
}

// ErrPlanChanged refuses to do other than what a plan has shown.
var ErrPlanChanged = fmt.Errorf("someone changed the server after the plan was made, so nothing was applied: %w", store.ErrConflict)

// UnfinishedError says that all was stored, and something that follows from it failed.
type UnfinishedError struct{ error }

// work is one apply.
type work struct {
	Options
	live  *runtime.Runtime
	batch *deploy.Batch
	files folder.Files
	// next has the settings as they will be, on the stage.
	next  *runtime.Runtime
	stage *stage

	// had is the text of each file that an export would give now, and given says which paths the folder has.
	had   map[string]string
	given map[string]bool
	// deployed maps the ids of flows to their revisions as they will be, and documents has those of the folder.
	deployed  map[string][]byte
	documents map[string]*flows.Flow
	// steps have what only the work on a file can tell of its step, by path.
	steps    map[string]*PlanStep
	problems flows.Problems
	// failure is an error that is no file's fault.
	failure error
}

// Apply makes a runtime what some files say, in one transaction of its store. After an error nothing has changed,
// unless it is an UnfinishedError. Others are flows.Problems, a Refusal or store.ErrConflict.
func Apply(ctx context.Context, r *runtime.Runtime, files folder.Files, o Options) (plan Plan, err error) {
	w := &work{
		Options: o, live: r, files: files, stage: newStage(r.Store),
		had: map[string]string{}, given: map[string]bool{}, documents: map[string]*flows.Flow{}, steps: map[string]*PlanStep{},
	}
	if len(files) == 0 {
		w.refuse("", "files", "there is no file to apply")
	}
	if w.checkFiles(); w.problems != nil {
		return plan, w.problems
	}
	ctx = context.WithoutCancel(ctx)
	err = r.Flows.Together(func(batch *deploy.Batch) (err error) {
		w.batch = batch
		switch plan, err = w.rehearse(ctx); {
		case err != nil || o.DryRun:
			return err
		case o.Plan != "" && o.Plan != plan.Digest:
			return ErrPlanChanged
		case len(plan.Refusals) > 0:
			return plan.Refusals[0]
		}
		return w.commit(ctx, &plan)
	})
	if !plan.Applied {
		return plan, err
	}
	if err = errors.Join(err, w.clearAway(ctx, plan)); err != nil {
		return plan, UnfinishedError{fmt.Errorf("all was applied, but then: %w", err)}
	}
	return plan, nil
}

// rehearse makes every change on the stage, and builds every flow there.
func (w *work) rehearse(ctx context.Context) (plan Plan, err error) {
	if w.next, err = w.live.SettingsIn(ctx, w.stage); err != nil {
		return plan, err
	}
	if w.deployed, err = deployedFiles(ctx, w.live); err != nil {
		return plan, err
	}
	var before, after Exported
	if err := before.describe(ctx, w.next, w.deployed); err != nil {
		return plan, err
	}
	for _, file := range before.Files {
		w.had[file.Path] = file.Text
	}
	w.stageSets(ctx, folder.Globals)
	w.stageSets(ctx, folder.Partners)
	w.stageChannels(ctx)
	w.stagePolicies(ctx)
	w.stageEndpoints(ctx)
	w.stageTests(ctx)
	w.stageFlows(ctx)
	if w.failure != nil {
		return plan, w.failure
	}
	if err := w.firstCauses().Err(); err != nil {
		return plan, err
	}
	if err := after.describe(ctx, w.next, w.deployed); err != nil {
		return plan, err
	}
	return w.plan(after.Files), nil
}

func (w *work) commit(ctx context.Context, plan *Plan) error {
	changes := w.stage.changes()
	if len(plan.Steps) == 0 && !slices.ContainsFunc(changes, func(c store.Change) bool { return c.Value != nil }) {
		return nil
	}
	for _, id := range w.pruned(folder.Endpoints) {
		if err := w.live.Webhooks.Release(ctx, id); err != nil {
			return err
		}
	}
	if err := w.batch.Commit(ctx, w.Waiting, changes); errors.Is(err, store.ErrConflict) {
		return ErrPlanChanged
	} else if err != nil {
		return err
	}
	plan.Applied = true
	w.record(ctx, *plan)
	var err error
	for _, id := range w.pruned(folder.Endpoints) {
		// It comes before the workers hear of the removal, or they would make dead letters of them.
		if w.Waiting == store.Purge {
			err = errors.Join(err, w.live.Webhooks.Deliveries.PurgeTrack(ctx, id))
		}
	}
	return errors.Join(err, w.batch.Follow(ctx))
}

// record puts the apply into the audit trail, and each flow's part into that flow's.
func (w *work) record(ctx context.Context, plan Plan) {
	if len(plan.Steps) == 0 {
		return
	}
	for _, step := range plan.Steps {
		if step.Kind != folder.Flows.Noun {
			continue
		}
		entry := audit.Entry{Action: audit.Deploy, Flow: step.ID, What: fmt.Sprintf("revision %d, by an apply", step.Revision), Reason: w.Reason}
		if step.Action == Remove {
			entry.Action, entry.What = audit.Delete, "by an apply"
		}
		if entry.Count = step.waiting(); entry.Count > 0 {
			entry.What += ", with waiting=" + string(w.Waiting)
		}
		w.live.Audit.Record(ctx, entry)
	}
	w.live.Audit.Record(ctx, audit.Entry{Action: audit.Apply, What: plan.summary(), Reason: w.Reason})
}

// clearAway deals with the records and budgets of what is gone.
func (w *work) clearAway(ctx context.Context, plan Plan) error {
	err := w.live.Flows.Dispose(ctx)
	for _, step := range plan.Steps {
		if step.Kind == folder.Endpoints.Noun {
			err = errors.Join(err, w.live.Webhooks.Changed(ctx, step.ID))
		} else if flow := w.documents[step.ID]; step.Kind == folder.Flows.Noun && flow != nil {
			err = errors.Join(err, w.live.Policies.ForgetUnused(ctx, flow))
		}
	}
	if w.stage.units != nil {
		_, failure := w.live.Store.Commit(ctx, w.stage.units)
		err = errors.Join(err, failure)
	}
	return err
}

// pruned gives the ids of the things of a kind that are to go.
func (w *work) pruned(kind folder.Kind) (ids []string) {
	for _, path := range sortedKeys(w.had) {
		if its, id, _ := (folder.File{Path: path}).Thing(); its == kind && w.Prune && !w.given[path] {
			ids = append(ids, id)
		}
	}
	return ids
}

func (w *work) step(path string) *PlanStep {
	if w.steps[path] == nil {
		w.steps[path] = &PlanStep{}
	}
	return w.steps[path]
}

func sortedKeys[T any](items map[string]T) []string { return slices.Sorted(maps.Keys(items)) }
