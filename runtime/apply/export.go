package apply

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"pinflow/flows"
	"pinflow/runtime"
	"pinflow/runtime/deploy"
	"pinflow/runtime/folder"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

// Exported is what a server has, as the files of a folder.
type Exported struct {
	Files   folder.Files        `json:"files"`
	Secrets map[string][]string `json:"secrets" doc:"The secrets that the files name, each with the paths of those files."`
	Drafts  []string            `json:"drafts" doc:"The flows that were never deployed, and have no file."`
	Edited  []string            `json:"edited" doc:"The flows whose draft differs from the deployed revision, which is what their file has."`
	Stopped []string            `json:"stopped" doc:"The flows that are stopped, which no file says."`
}

// Export gives the deployed flows and all settings as canonical files, which hold no secret.
func Export(ctx context.Context, r *runtime.Runtime) (Exported, error) {
	e := Exported{Files: folder.Files{}, Secrets: map[string][]string{}, Drafts: []string{}, Edited: []string{}, Stopped: []string{}}
	err := r.Flows.Together(func(batch *deploy.Batch) error {
		settings, err := r.SettingsIn(ctx, newStage(r.Store))
		if err != nil {
			return err
		}
		deployed, err := deployedFiles(ctx, r)
		if err != nil {
			return err
		}
		if err := e.describe(ctx, settings, deployed); err != nil {
			return err
		}
		drafts, err := settings.Drafts.Files(ctx, store.Paging{})
		for _, draft := range drafts.Items {
			if file := deployed[draft.ID]; file == nil {
				e.Drafts = append(e.Drafts, draft.ID)
			} else if !bytes.Equal(file, draft.Value) {
				e.Edited = append(e.Edited, draft.ID)
			}
			if batch.Held(draft.ID) == deploy.Stopped {
				e.Stopped = append(e.Stopped, draft.ID)
			}
		}
		return err
	})
	return e, err
}

// deployedFiles maps the ids of flows to their current revisions.
func deployedFiles(ctx context.Context, r *runtime.Runtime) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, id := range r.Flows.Deployed() {
		newest, err := r.Flows.Revisions(ctx, id, store.Paging{Limit: 1})
		if err != nil {
			return nil, err
		}
		for _, revision := range newest.Items {
			files[id] = revision.Document
		}
	}
	return files, nil
}

func setsOf(settings *runtime.Runtime, kind folder.Kind) *values.Sets {
	if kind == folder.Globals {
		return settings.Values.Globals
	}
	return settings.Values.Partners
}

// describe adds the files of some settings and flows.
func (e *Exported) describe(ctx context.Context, settings *runtime.Runtime, deployed map[string][]byte) (err error) {
	add := func(path string, thing any, secrets ...string) {
		text, failure := canonical(thing)
		if failure != nil {
			err = errors.Join(err, flows.Problems{{File: path, Message: "cannot be a file: " + failure.Error()}})
		}
		e.add(path, text, secrets)
	}
	for _, kind := range []folder.Kind{folder.Globals, folder.Partners} {
		sets, failure := setsOf(settings, kind).List(ctx, store.Paging{})
		if failure != nil {
			return failure
		}
		for _, set := range sets.Items {
			add(kind.Path(set.ID), setFile{Values: set.Value})
		}
	}
	for _, channel := range settings.Notify.Channels.List() {
		add(folder.Channels.Path(channel.ID), channel.Value, settings.Notify.Channels.SecretsRead(channel.Value)...)
	}
	for _, shared := range settings.Policies.List() {
		add(folder.Policies.Path(shared.ID), shared.Value.Policy)
	}
	for _, endpoint := range settings.Webhooks.List() {
		file, secrets := endpoint.Value.File()
		add(folder.Endpoints.Path(endpoint.ID), file, secrets...)
	}
	for _, id := range sortedKeys(deployed) {
		e.add(folder.Flows.Path(id), deployed[id], values.SecretsIn(deployed[id], settings.Catalogue.Types()))
		if tests, failure := settings.Drafts.Tests(ctx, id); failure == nil {
			e.add(folder.Tests.Path(id), tests.Value, nil)
		} else if !errors.Is(failure, store.ErrNotFound) {
			return failure
		}
	}
	return err
}

func (e *Exported) add(path string, text []byte, secrets []string) {
	e.Files = append(e.Files, folder.File{Path: path, Text: string(text)})
	for _, name := range secrets {
		if e.Secrets != nil && !slices.Contains(e.Secrets[name], path) {
			e.Secrets[name] = append(e.Secrets[name], path)
		}
	}
}

func canonical(thing any) ([]byte, error) {
	data, err := json.Marshal(thing)
	if err != nil {
		return nil, fmt.Errorf("it is no JSON: %w", err)
	}
	return flows.FormatJSON(data)
}
