package apply

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"pinflow/flows"
	"pinflow/runtime/deploy"
	"pinflow/runtime/drafts"
	"pinflow/runtime/folder"
	"pinflow/runtime/store"
)

func (w *work) stageFlows(ctx context.Context) {
	w.batch.Assume(w.next.Values, w.next.Policies)
	for id, file := range w.files.Of(folder.Flows) {
		w.note(file.Path, w.stageFlow(ctx, id, file))
	}
	for _, id := range w.pruned(folder.Flows) {
		w.note("", w.removeFlow(ctx, id))
	}
	for id, err := range w.batch.Clashes() {
		w.note(folder.Flows.Path(id), err)
	}
}

func (w *work) stageTests(ctx context.Context) {
	for id, file := range w.files.Of(folder.Tests) {
		if tests, problems := flows.ReadTests(file.Path, []byte(file.Text)); w.note(file.Path, problems.Err()) {
			w.change(ctx, drafts.TestsChange(id, tests, store.AnyVersion))
		}
	}
	for _, id := range w.pruned(folder.Tests) {
		w.change(ctx, drafts.TestsChange(id, nil, store.AnyVersion))
	}
}

func (w *work) stageFlow(ctx context.Context, id string, file folder.File) error {
	candidate, err := w.next.Drafts.Prepare(file.Path, []byte(file.Text))
	if err != nil {
		return err
	}
	if candidate.Flow.ID != id {
		return flows.Problem{Field: "id", Message: misnamed(candidate.Flow.ID, id)}
	}
	if err := candidate.Problems.Err(); err != nil {
		return err
	}
	w.problems = append(w.problems, candidate.Problems...)
	w.documents[id] = candidate.Flow
	if _, err := w.next.Values.Keep(ctx, candidate.Cleaned); err != nil {
		return err
	}
	text, held := flows.Format(candidate.Flow), w.batch.Held(id)
	same := bytes.Equal(text, w.deployed[id])
	if same && held != deploy.Failed {
		return w.batch.Check(ctx, candidate.Flow)
	}
	planned, err := w.batch.Deploy(ctx, candidate.Flow)
	if err != nil {
		return err
	}
	step := w.step(file.Path)
	step.Revision, step.Waiting, step.Details = planned.Revision, planned.Stranded, flowDetails(planned.Changes, w.deployed[id] == nil, held)
	if same {
		return nil
	}
	if _, step.LosesDraft, err = w.draftOf(ctx, id, text); err != nil {
		return err
	}
	w.deployed[id] = text
	_, err = w.next.Drafts.Put(ctx, candidate, store.AnyVersion)
	return err
}

func (w *work) removeFlow(ctx context.Context, id string) error {
	planned, err := w.batch.Remove(ctx, id)
	if err != nil {
		return err
	}
	version, edited, err := w.draftOf(ctx, id, nil)
	*w.step(folder.Flows.Path(id)) = PlanStep{Waiting: planned.Stranded, LosesDraft: edited}
	delete(w.deployed, id)
	w.change(ctx, w.next.FlowDeletion(id, version)...)
	return err
}

// draftOf gives the version of a flow's draft, and whether it holds work that neither the deployed revision nor a file has.
// Moving nodes is none.
func (w *work) draftOf(ctx context.Context, id string, file []byte) (version store.Version, edited bool, err error) {
	draft, err := w.next.Drafts.Stored(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return store.Absent, false, nil
	}
	if err != nil || bytes.Equal(draft.Value, w.deployed[id]) {
		return draft.Version, false, err
	}
	work := w.withoutLayout(draft.Value)
	return draft.Version, work != w.withoutLayout(w.deployed[id]) && work != w.withoutLayout(file), nil
}

func (w *work) withoutLayout(file []byte) string {
	flow, _ := w.next.Catalogue.Read("", file)
	if flow == nil {
		return string(file)
	}
	flow.Layout = nil
	return string(flows.Format(flow))
}

func flowDetails(changes flows.Changes, isNew bool, held deploy.State) (details []string) {
	list := func(what string, names []string) {
		if len(names) > 0 && !isNew {
			details = append(details, what+": "+strings.Join(names, ", "))
		}
	}
	list("nodes added", changes.Added)
	list("nodes changed", changes.Changed)
	list("nodes removed", changes.Removed)
	list("wires added", changes.WiresAdded)
	list("wires removed", changes.WiresRemoved)
	switch held {
	case deploy.Failed:
		details = append(details, "has failed to start, and starts again")
	case deploy.Paused, deploy.Stopped:
		details = append(details, "stays "+strings.ToLower(string(held)))
	}
	return details
}
