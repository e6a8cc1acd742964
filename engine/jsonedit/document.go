package jsonedit

// keptMembers bounds the index that a Document keeps for the next bytes.
const keptMembers = 1024

// Document is valid JSON with an index of its top level, which is made at the
// first use and shared by all reads and edits. The zero value is an empty document.
type Document struct {
	data    []byte
	members []member
	indexed bool
}

// Reset points the document at data, which must never change. The index stays if it is the same slice.
func (d *Document) Reset(data []byte) {
	if len(data) > 0 && len(data) == len(d.data) && &data[0] == &d.data[0] {
		return
	}
	d.data, d.indexed = data, false
	if cap(d.members) > keptMembers {
		d.members = nil
	}
}

func (d *Document) index() []member {
	if !d.indexed {
		d.members, d.indexed = appendMembers(d.members[:0], d.data), true
	}
	return d.members
}

// Get gives the value at a path, or nil if there is none.
func (d *Document) Get(path Path) []byte {
	if len(path) == 0 {
		return Get(d.data, nil)
	}
	members := d.index()
	at := find(d.data, members, &path[0])
	if at < 0 {
		return nil
	}
	m := &members[at]
	return descend(d.data[m.value:m.end:m.end], path[1:])
}

// Get gives the value at a path of a document, or nil if there is none.
func Get(doc []byte, path Path) []byte {
	if doc = Trim(doc); len(doc) == 0 {
		return nil
	}
	return descend(doc, path)
}

func descend(value []byte, path Path) []byte {
	for i := 0; i < len(path) && value != nil; i++ {
		value = child(value, &path[i])
	}
	return value
}

func child(parent []byte, step *Step) (value []byte) {
	m := member{end: 1}
	switch {
	case parent[0] == '{' && step.InObject:
		for m.next(parent, true) {
			if string(m.key(parent)) == step.Key {
				value = parent[m.value:m.end:m.end]
			}
		}
	case parent[0] == '[' && step.InList:
		skip := step.Index
		for counter := m; step.Index < 0 && counter.next(parent, false); {
			skip++
		}
		for ; skip >= 0 && m.next(parent, false); skip-- {
			if skip == 0 {
				value = parent[m.value:m.end:m.end]
			}
		}
	}
	return value
}

// find gives the position of the member that a step picks, or -1.
func find(data []byte, members []member, step *Step) int {
	switch kind := first(data); {
	case kind == '{' && step.InObject:
		for i := len(members) - 1; i >= 0; i-- {
			if m := &members[i]; (m.escaped || m.keyEnd-m.start-2 == len(step.Key)) && string(m.key(data)) == step.Key {
				return i
			}
		}
	case kind == '[' && step.InList && step.Index < 0:
		return max(len(members)+step.Index, -1)
	case kind == '[' && step.InList && step.Index < len(members):
		return step.Index
	}
	return -1
}
