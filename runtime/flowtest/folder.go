package flowtest

import (
	"encoding/json"
	"errors"

	"pinflow/flows"
	"pinflow/runtime/folder"
	"pinflow/runtime/policy"
)

// Around gives the setting with the policies, globals and partners that a flow needs of the folder around its file.
// Its error is a flows.Problems.
func (s Setting) Around(flowPath string, flow *flows.Flow) (Setting, error) {
	shared, err := folder.Shared(flowPath, flow, s.Catalogue.Types())
	if err != nil {
		return s, err
	}
	var problems flows.Problems
	policies := map[string]policy.Compiled{}
	for id, file := range shared.Files.Of(folder.Policies) {
		policies[id], err = policy.Read([]byte(file.Text))
		found, _ := errors.AsType[flows.Problems](err)
		for _, problem := range found {
			problem.File = file.Path
			problems = append(problems, problem)
		}
	}
	sets := func(kind folder.Kind) flows.ValueSets {
		all := map[string]map[string]json.RawMessage{}
		for id, file := range shared.Files.Of(kind) {
			var set struct{ Values map[string]json.RawMessage }
			if json.Unmarshal([]byte(file.Text), &set) != nil || set.Values == nil {
				problems = append(problems, flows.Problem{File: file.Path, Field: "values", Message: "must be a JSON object"})
			}
			all[id] = set.Values
		}
		return flows.ValueSets{all}
	}
	s.Policies, s.Values = policy.Fixed(policies), folderValues{sets(folder.Globals), sets(folder.Partners)}
	return s, shared.Locate(problems).Err()
}

type folderValues struct{ globals, partners flows.ValueSets }

func (v folderValues) Global(set, key string) (json.RawMessage, bool) {
	return v.globals.Value(set, key)
}
func (v folderValues) Partner(id, key string) (json.RawMessage, bool) {
	return v.partners.Value(id, key)
}
func (folderValues) Secret(string) (string, bool) { return "", false }
