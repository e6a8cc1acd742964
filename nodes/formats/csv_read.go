package formats

import (
	"fmt"
	"slices"
	"strings"

	"pinflow/engine/jsonedit"
)

// arenaBytes are allocated at a time for the JSON of many rows.
const arenaBytes = 64 << 10

// openCSV reads the header first, wherever reading is to go on.
func openCSV(f *Format, input text, from Place, limit int) (batches, error) {
	top := newHeadReader(f, input)
	h, err := top.read()
	if err != nil {
		return nil, err
	}
	if from == (Place{}) && f.reads.Header != headerNo {
		err = top.checkFit(h)
	}
	if err == nil && f.reads.Header != headerNo {
		err = top.checkNames(h)
	}
	if err != nil {
		return nil, atLine(h.line, err)
	}
	if from == (Place{}) || from.Offset < h.body.Offset {
		from = h.body
	}
	rows, err := splitCSV(f, top.rewound(), from, limit, h.dialect)
	rows.parse = newObjectMaker(h, &f.reads, limit).object
	return rows, err
}

// objectMaker turns CSV rows into JSON objects.
type objectMaker struct {
	*head
	rules  *readRules
	reader *cellReader
	limit  int
	// keys are the names as JSON, each with its colon, and types are nil for text.
	keys     []string
	keyBytes int
	types    []cellType
	arena    []byte
}

func newObjectMaker(h *head, rules *readRules, limit int) *objectMaker {
	m := &objectMaker{head: h, rules: rules, reader: newCellReader(h.dialect), limit: limit}
	for _, name := range h.names {
		key := string(jsonedit.AppendString(nil, name)) + ":"
		m.keys, m.types, m.keyBytes = append(m.keys, key), append(m.types, rules.types[name]), m.keyBytes+len(key)
	}
	return m
}

func (m *objectMaker) object(row []byte) ([]byte, error) {
	if err := checkText(row, m.rules.charset); err != nil {
		return nil, err
	}
	cells, err := m.reader.cells(row)
	if err != nil || filled(cells) == 0 || m.repeatsHeader(cells) {
		return nil, err
	}
	if at := m.unnamed(cells); at >= 0 {
		return nil, fmt.Errorf("cell %d, %s, has no column: put quotes around a cell that holds %q, or check Delimiter and SkipRows", at+1, clip(cells[at]), m.delimiters)
	}
	if len(cells) < len(m.names) {
		return nil, fmt.Errorf("the row has cells for %d of %d columns: complete it, or check Delimiter", len(cells), len(m.names))
	}
	if need := m.keyBytes + len(row) + 4*len(m.names) + 2; cap(m.arena) < need {
		m.arena = make([]byte, 0, max(need, arenaBytes))
	}
	object, err := m.appendObject(m.arena, cells)
	if err != nil {
		return nil, err
	}
	if len(object) > m.limit {
		return nil, fmt.Errorf("the row has %d bytes as JSON, and MaxBytes allows %d", len(object), m.limit)
	}
	m.arena = object[len(object):]
	return object, nil
}

func (m *objectMaker) appendObject(object []byte, cells []string) (_ []byte, err error) {
	before := byte('{')
	for i, name := range m.names {
		if name == "" {
			continue
		}
		object, before = append(append(object, before), m.keys[i]...), ','
		if m.types[i] == nil {
			object = jsonedit.AppendString(object, cells[i])
		} else if cell := strings.TrimSpace(cells[i]); cell == "" {
			object = append(object, "null"...)
		} else if object, err = m.types[i](object, cell); err != nil {
			return nil, fmt.Errorf("column %s: %s %w", clip(name), clip(cell), err)
		}
	}
	return append(object, '}'), nil
}

// repeatsHeader finds where one export was pasted below another.
func (m *objectMaker) repeatsHeader(cells []string) bool {
	return len(m.names) > 1 && slices.EqualFunc(cells[:filled(cells)], m.names, func(cell, name string) bool {
		return strings.TrimSpace(strings.TrimPrefix(cell, byteOrderMark)) == name
	})
}
