package drafts

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"pinflow/flows"
	"pinflow/runtime/store"
)

// TestsKind is the kind of a flow's test file, which has the flow's id and is stored as flows.FormatTests gives it.
const TestsKind store.Kind = "tests"

// TestsFileName is what problems call the tests of a flow that came from no file.
func TestsFileName(id string) string { return id + flows.TestSuffix }

// Tests gives a flow's test file, or store.ErrNotFound.
func (d *Drafts) Tests(ctx context.Context, id string) (store.Document, error) {
	doc, err := d.docs.Document(ctx, TestsKind, id)
	if err != nil {
		return doc, fmt.Errorf("the tests of the flow %q: %w", id, err)
	}
	return doc, nil
}

// PutTests stores a flow's tests, or with nil removes them.
func (d *Drafts) PutTests(ctx context.Context, id string, tests *flows.Tests, expect store.Version) (store.Version, error) {
	return d.docs.Change(ctx, TestsChange(id, tests, expect))
}

// TestsChange is the store change that PutTests makes.
func TestsChange(id string, tests *flows.Tests, expect store.Version) store.Change {
	change := store.Change{Kind: TestsKind, ID: id, Expect: expect}
	if tests != nil {
		change.Value = flows.FormatTests(tests)
	}
	return change
}

// AddTest adds a test to a flow's file, unless that has one of the name. The error is flows.Problems, or wraps store.ErrConflict.
func (d *Drafts) AddTest(ctx context.Context, id, name string, test []byte) error {
	current, err := d.Tests(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		current.Version = store.Absent
	} else if err != nil {
		return err
	}
	if slices.ContainsFunc(gjson.GetBytes(current.Value, "tests.#.name").Array(), func(its gjson.Result) bool { return its.Str == name }) {
		return nil
	}
	tests, problems := flows.AddTest(TestsFileName(id), current.Value, test)
	if tests == nil {
		return problems
	}
	_, err = d.PutTests(ctx, id, tests, current.Version)
	return err
}
