package cli

import (
	"context"
	"errors"
	"slices"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/apply"
	"pinflow/runtime/folder"
)

// shared reads the settings that a valid flow needs of the folder around it.
func (f flowFile) shared(catalogue *engine.Catalogue) (folder.Folder, error) {
	if f.path == standardInput {
		return folder.Folder{}, nil
	}
	return folder.Shared(f.path, f.flow, catalogue.Types())
}

// checkShared adds the problems that a flow has with the folder around it, if that has settings.
func (f *flowFile) checkShared(catalogue *engine.Catalogue) {
	if !f.valid() {
		return
	}
	shared, err := f.shared(catalogue)
	problems, _ := errors.AsType[flows.Problems](err)
	if err == nil && shared.Dir != "" {
		own, missing := apply.Check(shared.Files, f.flow.References(catalogue.Types()))
		problems = slices.Concat(f.flow.Locate(missing), shared.Locate(own))
	}
	f.problems = append(f.problems, problems...)
}

// applyShared stores the settings that a flow needs of the folder around it.
func (in *instance) applyShared(file flowFile) error {
	shared, err := file.shared(in.Catalogue)
	if err != nil || len(shared.Files) == 0 {
		return err
	}
	_, err = apply.Apply(context.Background(), in.Runtime, shared.Files, apply.Options{})
	if problems, ok := errors.AsType[flows.Problems](err); ok {
		return shared.Locate(problems)
	}
	return err
}
