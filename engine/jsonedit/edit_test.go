package jsonedit_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pinflow/engine/jsonedit"
)

// edit applies changes written as "path=value", or "path" for a removal.
func edit(doc string, changes ...string) (string, error) {
	var editor jsonedit.Editor
	var values [][]byte
	for _, change := range changes {
		dotted, value, sets := strings.Cut(change, "=")
		path, err := jsonedit.ParsePath(dotted)
		if err == nil && sets {
			err, values = editor.Set(path), append(values, []byte(value))
		} else if err == nil {
			err = editor.Remove(path)
		}
		if err != nil {
			return "", err
		}
	}
	var document jsonedit.Document
	document.Reset([]byte(doc))
	edited, err := editor.Apply(&document, values)
	return string(edited), err
}

func TestEditsChangeNothingElse(t *testing.T) {
	for _, c := range []struct{ doc, changes, want string }{
		{`{"id": 9007199254740993, "p": 1.10}`, `z=1 a=2`, `{"id": 9007199254740993, "p": 1.10, "z": 1, "a": 2}`},
		{"{\n  \"a\": 1\n}\n", `b=2`, "{\n  \"a\": 1,\n  \"b\": 2\n}\n"},
		{` { "a" : 1 , "b" : 2 , "c" : 3 } `, `a c=4`, ` { "b" : 2 , "c" : 4 } `},
		{`{"a":1,"b":2}`, `a b c=3`, `{"c":3}`},
		{``, `a.b=1 a.c[0]=2`, `{"a":{"b":1,"c":[2]}}`},
		{`{"a":null}`, `a.b=1`, `{"a":{"b":1}}`},
		{`{"a":1,"\u0061":2,"b":0}`, `a=3`, `{"\u0061":3,"b":0}`},
		{`{"a":1,"a":2}`, `a`, `{}`},
		{`{"a":[1,2,3]}`, `a.0 a[1] a[4]=5 a.3=4`, `{"a":[3,4,5]}`},
		{`{"a.b":1}`, `a\.b=2 a.b=3`, `{"a.b":2,"a":{"b":3}}`},
		{`{"a":1}`, `a.b x.y`, `{"a":1}`},
		{`{}`, `a.x a.c=2 a={"b":1,"x":0}`, `{"a":{"b":1,"c":2}}`},
		{`{"a":{"b":1}}`, `a a.c=2`, `{"a":{"c":2}}`},
		{`[1]`, `a=1`, `cannot set a: the top level is a list, not an object`},
		{`{"a":{"b":"x"}}`, `a.b.c=1`, `cannot set a.b.c: a.b is text, not an object`},
		{`{"a":{}}`, `a[0]=1`, `cannot set a[0]: a is an object, not a list`},
		{`{"a":[]}`, `a[999999999]=1`, `cannot set a[999999999]: the next free position in that list is 0`},
		{`{}`, `a=1 a=2`, `a is changed twice`},
		{`{}`, `a=1 a`, `a is both set and removed`},
		{`{}`, `a..b=1`, `the path "a..b" has an empty key; write \. for a dot in a key`},
	} {
		got, err := edit(c.doc, strings.Fields(c.changes)...)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s with %s:\n got %s\nwant %s", c.doc, c.changes, got, c.want)
		}
	}
}

func TestMalformedPathsAndDocumentsAreRefused(t *testing.T) {
	for _, dotted := range []string{"", ".", "a.", ".a", "a[", "a[x]", "a[-1]", "a[0]b", `a\`, strings.Repeat("a.", 1000) + "a"} {
		if path, err := jsonedit.ParsePath(dotted); err == nil {
			t.Errorf("%.20q was read as %v", dotted, path)
		}
	}
	if got, err := jsonedit.Set([]byte(`{"a":`), jsonedit.Path{jsonedit.Key("a")}, []byte("1")); err == nil {
		t.Errorf("broken JSON gave %s", got)
	}
}

func decode(t *rapid.T, data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); data != nil && (err != nil || !json.Valid(data)) {
		t.Fatalf("%s is not JSON", data)
	}
	return value
}

func drawPath(t *rapid.T) jsonedit.Path {
	steps := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "0", "1", `a\.b`}), 1, 3).Draw(t, "steps")
	dotted := strings.Join(steps, ".")
	path, err := jsonedit.ParsePath(dotted)
	if err != nil || path.String() != dotted {
		t.Fatalf("%s was read as %s, %v", dotted, path, err)
	}
	return path
}

func modelGet(tree any, path jsonedit.Path) any {
	for _, step := range path {
		object, _ := tree.(map[string]any)
		list, _ := tree.([]any)
		if tree = object[step.Key]; step.InList && step.Index < len(list) {
			tree = list[step.Index]
		}
	}
	return tree
}

// modelEdit sets a value in a decoded tree, or removes it if value is nil.
func modelEdit(tree any, path jsonedit.Path, value any) (_ any, ok bool) {
	if len(path) == 0 {
		return value, true
	}
	if tree == nil && value != nil {
		tree = map[string]any{}
	}
	step, removes := path[0], value == nil && len(path) == 1
	switch parent := tree.(type) {
	case map[string]any:
		if _, there := parent[step.Key]; removes || !there && value == nil {
			delete(parent, step.Key)
			return parent, true
		}
		parent[step.Key], ok = modelEdit(parent[step.Key], path[1:], value)
		return parent, ok
	case []any:
		if step.InList && step.Index == len(parent) && value != nil {
			parent = append(parent, nil)
		}
		if !step.InList || step.Index >= len(parent) {
			break
		}
		if removes {
			return slices.Delete(parent, step.Index, step.Index+1), true
		}
		parent[step.Index], ok = modelEdit(parent[step.Index], path[1:], value)
		return parent, ok
	}
	return tree, value == nil
}

func TestReadsAndEditsAgreeWithADecodedTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := []byte(document(t, 4))
		var indexed jsonedit.Document
		indexed.Reset(doc)
		for range 20 {
			path := drawPath(t)
			want := modelGet(decode(t, doc), path)
			if got := jsonedit.Get(doc, path); !reflect.DeepEqual(decode(t, got), want) || !bytes.Equal(got, indexed.Get(path)) {
				t.Fatalf("%s of %s: got %s and %s, want %v", path, doc, got, indexed.Get(path), want)
			}
			for change, value := range map[string]any{path.String(): nil, path.String() + `="new"`: "new"} {
				want, ok := modelEdit(decode(t, doc), path, value)
				got, err := edit(string(doc), change)
				if ok != (err == nil) || ok && !reflect.DeepEqual(decode(t, []byte(got)), want) {
					t.Fatalf("%s in %s: got %s, %v; want %v, %v", change, doc, got, err, want, ok)
				}
			}
		}
	})
}

func TestManyEditsInOnePassEqualOneAfterAnother(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := `{"a":` + document(t, 2) + `, "b":1, "a":{"a":1, "b":2}, "c":3}`
		var changes []string
		for _, path := range rapid.Permutation([]string{"a.a", "a.b", "a.c.d", "b", "c", "d", "e.f", "e.g"}).Draw(t, "paths")[:5] {
			changes = append(changes, path+rapid.SampledFrom([]string{"", "=1.10"}).Draw(t, "value"))
		}
		got, err := edit(doc, changes...)
		for _, change := range changes {
			doc, _ = edit(doc, change)
		}
		if err != nil || !reflect.DeepEqual(decode(t, []byte(got)), decode(t, []byte(doc))) {
			t.Fatalf("got %s, %v; want %s", got, err, doc)
		}
	})
}
