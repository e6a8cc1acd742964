package files

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"strings"

	"pinflow/engine/expression"
	"pinflow/engine/record"
)

// pathTemplate is a Path that may hold expressions.
type pathTemplate struct {
	parts []pathPart
	// perRecord says that a value of the record is part of the path.
	perRecord bool
	// key is the same for templates that differ in their expressions at most.
	key uint64
}

type pathPart struct {
	expression.Part
	fromRecord bool
}

func newPathTemplate(text expression.Text) pathTemplate {
	var t pathTemplate
	var shape strings.Builder
	for _, part := range text.Parts() {
		fromRecord := part.IsExpression() && part.Reads().Record
		t.parts, t.perRecord = append(t.parts, pathPart{part, fromRecord}), t.perRecord || fromRecord
		if part.IsExpression() {
			shape.WriteString("{}")
		} else {
			shape.WriteString(part.Literal)
		}
	}
	id := record.IDOf([]byte(path.Clean(shape.String())))
	t.key = binary.BigEndian.Uint64(id[8:])
	return t
}

func (t *pathTemplate) eval(scope *expression.Scope) (string, error) {
	var name []byte
	for _, part := range t.parts {
		if !part.IsExpression() {
			name = append(name, part.Literal...)
			continue
		}
		value, err := part.Eval(scope)
		if err != nil {
			return "", err
		}
		if !part.fromRecord {
			name = append(name, value...)
		} else if name, err = appendNamePart(name, value); err != nil {
			return "", err
		}
	}
	return string(name), nil
}

// appendNamePart escapes a record's value as a URL does, so that it stays within
// one visible name, and different values give different names.
func appendNamePart(name []byte, value string) ([]byte, error) {
	leads := strings.Trim(string(name[strings.LastIndexByte(string(name), '/')+1:]), ".") == ""
	if leads && value == "" {
		return nil, errors.New("the value that starts a file or folder name in Path is empty")
	}
	for i := range len(value) {
		b := value[i]
		if b < ' ' || b == 0x7F || b == '/' || b == '\\' || b == '%' || b == '.' && i == 0 && leads {
			name = fmt.Appendf(name, "%%%02X", b)
		} else {
			name = append(name, b)
		}
	}
	return name, nil
}

// under gives a folder that holds every file that the template can name.
func (t *pathTemplate) under(folder *Folder) string {
	if t.parts[0].IsExpression() {
		return "."
	}
	start, err := folder.resolve(t.parts[0].Literal + "x")
	if err != nil {
		return "."
	}
	return path.Dir(start)
}

// extension is the end of the path if no expression can change it, else "".
func (t *pathTemplate) extension() string {
	if len(t.parts) == 0 || t.parts[len(t.parts)-1].IsExpression() {
		return ""
	}
	return path.Ext(t.parts[len(t.parts)-1].Literal)
}

// sampleName stands for every file of a Path in choosing a format. It is "" if an expression decides the extension.
func sampleName(text expression.Text) string {
	if literal, ok := text.Literal(); ok {
		return literal
	}
	template := newPathTemplate(text)
	if extension := template.extension(); extension != "" {
		return "*" + extension
	}
	return ""
}
