package formats

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strings"

	"pinflow/engine"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

type convertConfig struct {
	From string `required:"true" choices:"JSON,CSV,XML" help:"What the payload is."`
	To   string `required:"true" choices:"JSON,CSV,XML" help:"What it becomes."`
	ReadOptions
	Root string `formats:"xml" advanced:"true" example:"records" help:"The element around a list that becomes XML. Empty means records."`
}

// Check finds settings that fit no payload.
func (c convertConfig) Check() []flows.Problem {
	_, err := c.converter()
	if problem, ok := errors.AsType[flows.Problem](err); ok {
		return []flows.Problem{problem}
	}
	return nil
}

// Convert is the node type that changes a payload's format.
func Convert() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "convert", Title: "Convert", Group: "Logic", Icon: "arrow-left-right",
		Summary: "Turns the payload from JSON, CSV or XML into another of them.",
		Help: "CSV becomes a list with an object for each row; put a Split behind it to get a record for each. " +
			"XML becomes one object, or a list if Element names what to pick.\n\n" +
			"An object or a list of objects becomes CSV under a header. In XML, a field whose name starts with `@` is an attribute.\n\n" +
			"The settings describe the side that is CSV or XML. If one row cannot be read, the whole record fails, and the error names the line.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Help: "The record with its new payload."}},
	}, func(cfg convertConfig, setup *engine.Setup) (engine.Node, error) {
		c, err := cfg.converter()
		if err != nil {
			return nil, err
		}
		output := setup.Output(engine.OutputPin)
		return engine.HandlerFunc(func(h *engine.Hop, r record.Record) error {
			payload, err := c.convert(&r)
			if err != nil {
				return record.Failed(record.TypeFormat, "cannot convert %s to %s: %v", cfg.From, cfg.To, err)
			}
			r.Payload, r.JSON, r.ContentType = payload, c.to == JSON, c.to.MediaType()
			return output.Send(h, r)
		}), nil
	})
}

type converter struct {
	from, to *Format
	limit    int
}

func (c convertConfig) converter() (*converter, error) {
	reading, writing := Reading{strings.ToLower(c.From), c.ReadOptions}, Writing{Format: strings.ToLower(c.To), Root: c.Root}
	if c.Element != "" {
		writing.Element = path.Base(c.Element)
	}
	if c.From != "CSV" {
		writing.Delimiter = c.Delimiter
		for _, column := range c.Columns {
			writing.Columns = append(writing.Columns, column.Name)
		}
	}
	if c.From == "JSON" && c.To == "CSV" {
		reading.Encoding, writing.Encoding = "", c.Encoding
	}
	from, err := reading.Choose("")
	if err != nil {
		return nil, err
	}
	from.reads.whole = c.Element == "" && c.To != "CSV"
	to, err := writing.Choose("")
	return &converter{from: from, to: to, limit: c.MaxBytes}, err
}

func (c *converter) convert(r *record.Record) ([]byte, error) {
	value, err := c.read(r)
	if err != nil {
		return nil, err
	}
	var result []byte
	if c.to.tree != nil && value[0] != '[' {
		result, err = c.to.Encode(value, true)
		result = append(append([]byte(xml.Header), result...), '\n')
	} else {
		result, err = c.to.Whole(value, true)
	}
	if len(result) > maxResult {
		return nil, errTooLarge
	}
	return result, err
}

// read gives the payload as JSON: a list of its rows, unless it is one value.
func (c *converter) read(r *record.Record) ([]byte, error) {
	isJSON := c.from.Name == JSON.Name
	if isJSON && r.JSON {
		return jsonedit.Trim(r.Payload), nil
	}
	source := r.Payload
	if r.JSON && bytes.HasPrefix(source, []byte{'"'}) {
		source = jsonedit.Unquote(jsonedit.Trim(source)) // text that a Set node took out of a field
	} else if r.JSON {
		return nil, errors.New("the payload is JSON already: check From")
	}
	list, count, err := c.rows(source)
	single := c.from.Name == xmlFormat.Name && c.from.reads.whole ||
		isJSON && !bytes.HasPrefix(bytes.TrimLeft(source, byteOrderMark+" \t\r\n"), []byte{'['})
	switch {
	case err != nil:
		return nil, err
	case single && count == 0:
		return nil, errors.New("the payload is empty")
	case single && count == 1:
		return list[1 : len(list)-1], nil
	}
	return list, nil
}

func (c *converter) rows(source []byte) (list []byte, count int, err error) {
	list = []byte{'['}
	for reader := c.from.NewReader(bytes.NewReader(source), Place{}, c.limit); len(list) <= maxResult; {
		rows, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return append(list, ']'), count, nil
		}
		if err != nil {
			return nil, 0, err
		}
		for _, row := range rows {
			if row.Err != nil {
				return nil, 0, atLine(row.Line, row.Err)
			}
			if count++; count > 1 {
				list = append(list, ',')
			}
			list = append(list, row.Data...)
		}
	}
	return nil, 0, errTooLarge
}
