package web

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"regexp"
	"strings"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

const (
	multipartType = "multipart/form-data"
	maxFormFields = 10_000
)

// opensForm tells a form from the text, XML or CSV that curl also sends under a form's content type.
var opensForm = regexp.MustCompile(`^[^\s=<{"]+=`)

// form has the JSON values of each name, and the names in the order in which they came.
type form struct {
	names  []string
	values map[string][][]byte
	count  int
}

// withForm turns a payload that is a form into a JSON object, and leaves any other alone.
func withForm(r record.Record) (_ record.Record, err error) {
	var f form
	switch media := mediaType(r.ContentType); {
	case media == formType && opensForm.Match(r.Payload):
		err = f.readEncoded(string(r.Payload), r.ContentType)
	case media == multipartType && len(r.Payload) > 0:
		err = f.readParts(r.Payload, r.ContentType)
	default:
		return r, nil
	}
	r.Payload, r.JSON, r.ContentType = f.object(), true, record.JSONType
	return r, err
}

func (f *form) readEncoded(body, contentType string) error {
	// A line break at the end is that of the file that the body came from.
	for pair := range strings.SplitSeq(strings.TrimRight(body, "\r\n"), "&") {
		if pair == "" {
			continue
		}
		name, value, _ := strings.Cut(pair, "=")
		name, badName := url.QueryUnescape(name)
		value, badValue := url.QueryUnescape(value)
		if err := errors.Join(badName, badValue, f.add(asText([]byte(name), contentType), textValue([]byte(value), contentType))); err != nil {
			return err
		}
	}
	return nil
}

func (f *form) readParts(body []byte, contentType string) error {
	_, parameters, err := mime.ParseMediaType(contentType)
	if err != nil {
		return err
	}
	for parts := multipart.NewReader(bytes.NewReader(body), parameters["boundary"]); ; {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a form that breaks off gives a wrapped one
			return nil
		} else if err != nil {
			return err
		}
		content, err := io.ReadAll(part)
		if err = errors.Join(err, f.add(part.FormName(), partValue(part, content))); err != nil {
			return err
		}
	}
}

func partValue(part *multipart.Part, content []byte) []byte {
	contentType := part.Header.Get("Content-Type")
	if part.FileName() == "" {
		return textValue(content, contentType)
	}
	file := jsonedit.AppendString([]byte(`{"filename":`), part.FileName())
	file = jsonedit.AppendString(append(file, `,"contentType":`...), contentType)
	return append(base64.StdEncoding.AppendEncode(append(file, `,"base64":"`...), content), `"}`...)
}

func textValue(text []byte, contentType string) []byte {
	return jsonedit.AppendString(nil, asText(text, contentType))
}

func (f *form) add(name string, value []byte) error {
	if f.count++; f.count > maxFormFields {
		return fmt.Errorf("it has more than %d fields", maxFormFields)
	}
	if f.values == nil {
		f.values = map[string][][]byte{}
	}
	if f.values[name] == nil {
		f.names = append(f.names, name)
	}
	f.values[name] = append(f.values[name], value)
	return nil
}

// object makes a list of a name that is repeated, or that ends in [].
func (f *form) object() []byte {
	object := []byte{'{'}
	for _, name := range f.names {
		object = appendKey(object, name)
		if values := f.values[name]; len(values) == 1 && !strings.HasSuffix(name, "[]") {
			object = append(object, values[0]...)
		} else {
			object = append(append(append(object, '['), bytes.Join(values, []byte{','})...), ']')
		}
	}
	return append(object, '}')
}
