package formats

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"pinflow/engine/jsonedit"
)

const xmlIndent = "\n  "

// tree is how XML is written.
type tree struct{ root, element string }

func (w Writing) xml() (*Format, error) {
	t := &tree{root: cmp.Or(w.Root, "records"), element: cmp.Or(w.Element, "record")}
	for _, setting := range [][2]string{{"Root", t.root}, {"Element", t.element}} {
		if !isXMLName(setting[1]) {
			return nil, wrong(setting[0], "%q cannot name an element: start with a letter, and use letters, digits, - and _", setting[1])
		}
	}
	format := *xmlFormat
	format.Key, format.tree, format.encode = "xml "+t.root+" "+t.element, t, t.encode
	format.Frame = Frame{Open: xml.Header + "<" + t.root + ">", Before: xmlIndent, Close: "\n</" + t.root + ">\n"}
	return &format, nil
}

// checkStart refuses a file that rows of this tree do not belong in.
func (t *tree) checkStart(file io.Reader) error {
	decoder := xml.NewDecoder(io.LimitReader(file, leastHeld))
	decoder.CharsetReader = func(string, io.Reader) (io.Reader, error) { return nil, errors.New("only UTF-8 can be appended to") }
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if start, ok := token.(xml.StartElement); ok {
			if root := qualified(start.Name); root != t.root {
				return fmt.Errorf("its root is <%s> and not <%s>: set Root, or set Mode to Replace", root, t.root)
			}
			return nil
		}
	}
}

func (t *tree) encode(payload []byte, isJSON bool) ([]byte, error) {
	var w xmlWriter
	err := eachItem(payload, isJSON, func(item []byte) error {
		if w.Len() > 0 {
			w.WriteString(xmlIndent)
		}
		return w.element(t.element, item, []string{"xml", "xmlns"}, 2)
	})
	return w.Bytes(), err
}

type xmlWriter struct{ bytes.Buffer }

// element writes a JSON value under a field's name. prefixes are the namespaces that are declared around it.
func (w *xmlWriter) element(field string, value []byte, prefixes []string, depth int) error {
	if depth > maxXMLDepth {
		return errTooDeep
	}
	if w.Len() > maxResult {
		return errTooLarge
	}
	if value[0] == '{' {
		for key := range jsonedit.Members(value) {
			if prefix, declares := bytes.CutPrefix(key, []byte(attributeMark+"xmlns:")); declares && isXMLName(string(prefix)) {
				prefixes = append(prefixes, string(prefix))
			}
		}
	}
	name := xmlName(field, prefixes)
	w.WriteString("<" + name)
	if err := w.attributes(value, prefixes); err != nil {
		return err
	}
	w.WriteByte('>')
	if err := w.content(value, prefixes, depth); err != nil {
		return err
	}
	w.WriteString("</" + name + ">")
	return nil
}

func (w *xmlWriter) attributes(object []byte, prefixes []string) error {
	if object[0] != '{' {
		return nil
	}
	written := map[string]bool{}
	for key, value := range jsonedit.Members(object) {
		field, isAttribute := bytes.CutPrefix(key, []byte(attributeMark))
		if !isAttribute {
			continue
		}
		name := xmlName(string(field), prefixes)
		if written[name] {
			return fmt.Errorf("the record has the attribute %s twice", clip(name))
		}
		written[name] = true
		w.WriteString(" " + name + `="`)
		if err := w.text(value); err != nil {
			return err
		}
		w.WriteByte('"')
	}
	return nil
}

func (w *xmlWriter) content(value []byte, prefixes []string, depth int) error {
	if value[0] != '{' && value[0] != '[' {
		return w.text(value)
	}
	for key, member := range jsonedit.Members(value) {
		var err error
		if value[0] == '[' {
			// A list within a list has no name for its items.
			err = w.element("item", member, prefixes, depth+1)
		} else if field := string(key); field == textKey {
			err = w.text(member)
		} else if !strings.HasPrefix(field, attributeMark) {
			err = eachItem(member, true, func(item []byte) error { return w.element(field, item, prefixes, depth+1) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *xmlWriter) text(value []byte) error {
	switch value[0] {
	case 'n':
		return nil
	case '"':
		value = jsonedit.Unquote(value)
	}
	// EscapeText would replace these in silence.
	if at := bytes.IndexFunc(value, func(r rune) bool { return r < ' ' && !isSpace(byte(r)) || r == 0xFFFE || r == 0xFFFF }); at >= 0 {
		char, _ := utf8.DecodeRune(value[at:])
		return fmt.Errorf("XML cannot hold the character %U in %s: remove it with a Set node", char, clip(string(value)))
	}
	return xml.EscapeText(w, value)
}

// xmlName writes a character that no name may have as _x0020_, as databases and spreadsheets do.
func xmlName(field string, prefixes []string) string {
	if isXMLName(field) {
		return field
	}
	if prefix, local, _ := strings.Cut(field, ":"); slices.Contains(prefixes, prefix) && isXMLName(local) {
		return field
	}
	var name strings.Builder
	for i, char := range field {
		if isXMLName(string(char)) || i > 0 && isXMLName("_"+string(char)) {
			name.WriteRune(char)
		} else {
			fmt.Fprintf(&name, "_x%04X_", char)
		}
	}
	return cmp.Or(name.String(), "_")
}

// isXMLName takes no prefix. Beyond ASCII it asks the decoder, which has the tables.
func isXMLName(name string) bool {
	ascii := true
	for i, b := range []byte(name) {
		switch {
		case b >= utf8.RuneSelf:
			ascii = false
		case b == '_' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z':
		case i == 0 || b != '-' && b != '.' && (b < '0' || b > '9'):
			return false
		}
	}
	if ascii {
		return name != ""
	}
	_, err := xml.NewDecoder(strings.NewReader("<" + name + ">")).RawToken()
	return err == nil
}
