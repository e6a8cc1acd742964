package jsonedit

// rewriter copies one object or list, changing some of its members.
type rewriter struct {
	data     []byte
	members  []member
	inObject bool
	// wrote says that a member was written, so the next one needs a comma.
	wrote bool
}

func (w *rewriter) rewrite(dst []byte, changes, additions []change, values [][]byte) (_ []byte, err error) {
	head := SkipSpace(w.data, 0) + 1
	tail := head
	if len(w.members) > 0 {
		head, tail = w.members[0].start, w.members[len(w.members)-1].end
	}
	dst = append(dst, w.data[:head]...)
	next := 0
	for _, c := range changes {
		m := &w.members[c.at]
		if c.edit != nil {
			dst = w.keep(dst, next, m.value)
			if dst, err = c.edit.appendValue(dst, w.data[m.value:m.end], values); err != nil {
				return nil, err
			}
		} else if next < c.at {
			dst = w.keep(dst, next, w.members[c.at-1].end)
		}
		next = c.at + 1
	}
	if next < len(w.members) {
		dst = w.keep(dst, next, tail)
	}
	for _, c := range additions {
		if dst, err = c.edit.appendValue(w.introduce(dst, c.edit), nil, values); err != nil {
			return nil, err
		}
	}
	return append(dst, w.data[tail:]...), nil
}

// keep copies from a member up to an offset, with the comma before the member if one is needed.
func (w *rewriter) keep(dst []byte, from, end int) []byte {
	start := w.members[from].start
	if w.wrote {
		start = w.members[from-1].end
	}
	w.wrote = true
	return append(dst, w.data[start:end]...)
}

// introduce writes what stands before a new member's value, spaced as the last member is.
func (w *rewriter) introduce(dst []byte, e *edit) []byte {
	var indent []byte
	colon := []byte{':'}
	if len(w.members) > 0 {
		last := &w.members[len(w.members)-1]
		start := last.start
		for w.data[start-1] <= ' ' {
			start--
		}
		indent, colon = w.data[start:last.start], w.data[last.keyEnd:last.value]
	}
	if w.wrote {
		dst = append(append(dst, ','), indent...)
	}
	w.wrote = true
	if w.inObject {
		dst = append(append(dst, e.quotedKey...), colon...)
	}
	return dst
}
