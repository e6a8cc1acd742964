package jsonedit

import (
	"fmt"
	"slices"
)

// Set gives a copy of doc with a value at the path. An empty doc is {}, and an empty path replaces it all.
func Set(doc []byte, path Path, rawValue []byte) ([]byte, error) {
	if len(path) == 0 {
		return slices.Clone(rawValue), nil
	}
	if len(doc) > 0 {
		if err := Explain(doc); err != nil {
			return nil, fmt.Errorf("cannot set %s: the document is not JSON: %w", path, err)
		}
	}
	var editor Editor
	if err := editor.Set(path); err != nil {
		return nil, err
	}
	return editor.Apply(&Document{data: doc}, [][]byte{rawValue})
}

// Editor makes a fixed list of changes in one pass. Where one path lies inside another,
// the outer change comes first. Once built, it is safe for concurrent use.
type Editor struct {
	root   edit
	values int
	// room is what the keys and brackets of the paths can add to a document.
	room int
}

// edit is what happens at one step of the paths, and beneath it.
type edit struct {
	Step
	path      Path
	quotedKey []byte
	// value counts the values from 1; 0 keeps what is there.
	value  int
	remove bool
	// sets is a path at or beneath this step that gets a value, or nil.
	sets     Path
	children []*edit
}

// Set adds a path that gets the next of the values given to Apply. Missing parents are made.
func (e *Editor) Set(path Path) error {
	leaf := e.reach(path, path)
	if leaf.value != 0 || leaf.remove {
		return fmt.Errorf("%s is changed twice", path)
	}
	e.values++
	leaf.value = e.values
	return nil
}

// Remove adds a path to take out, if it is there. Positions are those of the list before any removal.
func (e *Editor) Remove(path Path) error {
	leaf := e.reach(path, nil)
	if leaf.value != 0 {
		return fmt.Errorf("%s is both set and removed", path)
	}
	leaf.remove = true
	return nil
}

func (e *Editor) reach(path, sets Path) *edit {
	at := &e.root
	for depth, step := range path {
		i := slices.IndexFunc(at.children, func(c *edit) bool { return c.Key == step.Key })
		if i < 0 {
			i = len(at.children)
			at.children = append(at.children, &edit{Step: step, path: path[:depth+1], quotedKey: AppendString(nil, step.Key)})
			e.room += len(at.children[i].quotedKey) + len(",:{}")
		}
		if sets != nil {
			at.sets, at.children[i].sets = sets, sets
		}
		at = at.children[i]
	}
	return at
}

// Apply gives the changed document, in new bytes.
func (e *Editor) Apply(doc *Document, values [][]byte) ([]byte, error) {
	size := len(doc.data) + e.room
	for _, value := range values {
		size += len(value)
	}
	return e.root.appendEdited(make([]byte, 0, size), doc.data, doc.index(), values)
}

// appendValue writes what is to stand in the place of old, which is nil if there was nothing.
func (e *edit) appendValue(dst, old []byte, values [][]byte) ([]byte, error) {
	if e.value != 0 {
		old = values[e.value-1]
	} else if e.remove {
		old = nil
	}
	if e.children == nil {
		return append(dst, old...), nil
	}
	var few [16]member
	return e.appendEdited(dst, old, appendMembers(few[:0], old), values)
}

// appendEdited writes data with the changes of e's children.
func (e *edit) appendEdited(dst, data []byte, members []member, values [][]byte) ([]byte, error) {
	kind := first(data)
	switch {
	case kind == '{' || kind == '[':
	case e.sets == nil:
		return append(dst, data...), nil
	case kind != 0 && kind != 'n':
		return nil, e.mismatch(e.sets, data)
	case e.sets[len(e.path)].InObject:
		data, kind = []byte("{}"), '{'
	default:
		data, kind = []byte("[]"), '['
	}
	var few [16]change
	changes, added, err := e.place(few[:0], data, members)
	if err != nil {
		return nil, err
	}
	w := rewriter{data: data, members: members, inObject: kind == '{'}
	return w.rewrite(dst, changes[:len(changes)-added], changes[len(changes)-added:], values)
}

// change is an edit with the position of its member. Without an edit, the member is dropped.
type change struct {
	at   int
	edit *edit
}

// place lists the changes by position. The last ones, as many as added says, make new members.
func (e *edit) place(changes []change, data []byte, members []member) (_ []change, added int, _ error) {
	inList := first(data) == '['
	for _, c := range e.children {
		at := find(data, members, &c.Step)
		switch {
		case at >= 0 && c.remove && c.sets == nil:
			changes = append(changes, change{at: at})
		case at >= 0:
			changes = append(changes, change{at, c})
		case c.sets == nil:
		case inList && !c.InList || !inList && !c.InObject:
			return nil, 0, e.mismatch(c.sets, data)
		case inList:
			changes, added = append(changes, change{c.Index, c}), added+1
		default:
			changes, added = append(changes, change{len(members) + added, c}), added+1
		}
		// A reader that takes the first of repeated keys must not see the old value.
		for !inList && at > 0 {
			if at = find(data, members[:at], &c.Step); at >= 0 {
				changes = append(changes, change{at: at})
			}
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return a.at - b.at })
	for i, c := range changes[len(changes)-added:] {
		if c.at != len(members)+i {
			return nil, 0, fmt.Errorf("cannot set %s: the next free position in that list is %d", c.edit.sets, len(members)+i)
		}
	}
	return changes, added, nil
}

func (e *edit) mismatch(target Path, data []byte) error {
	name, wanted := e.path.String(), "an object"
	if name == "" {
		name = "the top level"
	}
	if !target[len(e.path)].InObject {
		wanted = "a list"
	}
	return fmt.Errorf("cannot set %s: %s is %s, not %s", target, name, Kind(data), wanted)
}
