package flows

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Catalogue is the node types that a flow may use.
type Catalogue interface {
	Types() []NodeType
	// CheckConfig applies a type's own rules to a config whose fields are each valid.
	CheckConfig(nodeType string, config json.RawMessage) []Problem
}

// Reads says what the expressions in a config string look at.
type Reads struct {
	// Record is true for payload, meta, id, error, state and partner.
	Record      bool
	Error       bool
	State       bool
	Secrets     []string
	Expressions int
}

// Inspector compiles one config string. With bare, the braces are optional.
type Inspector func(source string, bare bool) (Reads, error)

// maxErrors keeps the report on a file that is all faults within bounds.
const maxErrors = 10_000

// Read parses and validates a flow file, and makes its letter case canonical. It gives
// every problem, by line. The flow is nil only if the file is no JSON object or is past a limit.
func Read(file string, data []byte, c Catalogue, inspect Inspector) (*Flow, Problems) {
	root, refusal := parseFile("a flow", data)
	if refusal != nil {
		refusal.File = file
		return nil, Problems{*refusal}
	}
	r := &reader{
		flow:      &Flow{file: file, lines: map[place]int{{}: root.line}},
		catalogue: c, inspect: inspect,
		types: map[string]*NodeType{}, byID: map[string]*vertex{},
	}
	for _, nodeType := range c.Types() {
		r.types[strings.ToLower(nodeType.Name)] = &nodeType
		r.typeNames = append(r.typeNames, nodeType.Name)
	}
	r.readFlow(root)
	// What is saved is the canonical form, which must be readable in its turn.
	if len(Format(r.flow)) > MaxFileBytes {
		return nil, Problems{{File: file, Line: 1, Message: tooLarge("once formatted, the file")}}
	}
	r.checkGraph()
	slices.SortStableFunc(r.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	if r.errors > maxErrors {
		r.problems = append(r.problems, Problem{Message: fmt.Sprintf("and %d more problems", r.errors-maxErrors)})
	}
	return r.flow, r.flow.Locate(r.problems)
}

func tooLarge(what string) string {
	return fmt.Sprintf("%s is larger than the limit of %d MiB", what, MaxFileBytes>>20)
}

func parseFile(what string, data []byte) (*value, *Problem) {
	_, root, problem := parseText(data)
	if problem != nil {
		return nil, problem
	}
	if root.kind != jsonObject {
		return nil, &Problem{Line: root.line, Message: what + " " + mustBe(jsonObject, root)}
	}
	return root, cmp.Or(overLimit(root, "nodes", MaxNodes), overLimit(root, "wires", MaxWires))
}

func overLimit(root *value, key string, limit int) *Problem {
	list := root.get(key)
	if list == nil || len(list.members) <= limit {
		return nil
	}
	return &Problem{Line: list.line, Field: key, Message: fmt.Sprintf("%d %s are more than the limit of %d", len(list.members), key, limit)}
}

func mustBe[T ~string](want T, got *value) string {
	if got.kind == jsonBoolean {
		return fmt.Sprintf("must be %s, not %s", want, got.text)
	}
	return fmt.Sprintf("must be %s, not %s", want, got.kind)
}

// reader is the state of one Read.
type reader struct {
	suggester
	flow      *Flow
	catalogue Catalogue
	inspect   Inspector
	types     map[string]*NodeType // by name in lower case
	typeNames []string
	vertices  []*vertex
	byID      map[string]*vertex
	nodeIDs   []string
	problems  Problems
	errors    int
	// wiringUnknown is set if a wire could not be followed.
	wiringUnknown bool
}

func (r *reader) report(p Problem) {
	if !p.Warning {
		if r.errors++; r.errors > maxErrors {
			return
		}
	}
	r.problems = append(r.problems, p)
}

func (r *reader) fail(line int, at place, message string) {
	r.report(Problem{Line: line, Node: at.node, Field: at.field, Message: message})
}

func (r *reader) warn(line int, at place, message string) {
	r.report(Problem{Line: line, Node: at.node, Field: at.field, Message: message, Warning: true})
}

// key is one key of the document's own structure.
type key struct {
	name     string
	kind     jsonKind
	required bool
}

var (
	flowKeys = []key{
		{"format", jsonNumber, true}, {"id", jsonText, true}, {"name", jsonText, true}, {"description", jsonText, false},
		{"properties", jsonObject, false}, {"nodes", jsonList, true}, {"wires", jsonList, false}, {"layout", jsonObject, false},
		{notificationsKey, jsonList, false}, {autoPauseKey, jsonNumber, false}, {quietKey, jsonNumber, false}, {schemaKey, jsonText, false},
	}
	nodeKeys = []key{
		{"id", jsonText, true}, {"type", jsonText, true},
		{"name", jsonText, false}, {"notes", jsonText, false}, {"config", jsonObject, false},
	}
	wireKeys = []key{{"from", jsonText, true}, {"to", jsonText, true}}
)

// readKeys gives a value for each key, an empty one where the object has none that can be used.
func (r *reader) readKeys(object *value, at place, keys []key) (map[string]*value, unread) {
	found := make(map[string]*value, len(keys))
	names := namesOf(keys, func(k key) string { return k.name })
	var rest unread
	for _, m := range object.members {
		i := indexFold(names, m.key)
		switch {
		case i < 0:
			r.fail(m.value.line, at.key(m.key), "unknown key "+quoted(m.key)+r.hint(m.key, names))
		case found[names[i]] != nil:
			r.fail(m.value.line, at.key(names[i]), repeatedKey(m.key, found[names[i]]))
			if rest.repeated == nil {
				rest.repeated = map[string]bool{}
			}
			rest.repeated[names[i]] = found[names[i]].kind != ""
		case m.value.kind != keys[i].kind:
			r.fail(m.value.line, at.key(names[i]), mustBe(keys[i].kind, m.value))
			found[names[i]] = &value{line: m.value.line}
		default:
			found[names[i]] = m.value
			if keys[i].required && m.value.kind == jsonText && m.value.isEmpty() {
				r.fail(m.value.line, at.key(names[i]), isRequired)
			}
			continue
		}
		rest.members = append(rest.members, m)
	}
	for _, k := range keys {
		if found[k.name] == nil {
			found[k.name] = &value{line: object.line}
			if k.required {
				r.fail(object.line, at.key(k.name), isRequired)
			}
		}
	}
	return found, rest
}

const isRequired = "is required"

func repeatedKey(key string, first *value) string {
	return fmt.Sprintf("repeated key %s; it is first given on line %d", quoted(key), first.line)
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

func indexFold(names []string, written string) int {
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, written) })
}

func (r *reader) readFlow(root *value) {
	f := r.flow
	var keys map[string]*value
	keys, f.unread = r.readKeys(root, place{}, flowKeys)
	for name, v := range keys {
		f.lines[place{field: name}] = v.line
	}
	r.readFormat(keys["format"])
	f.Schema = keys[schemaKey].text
	f.ID, f.Name, f.Description = keys["id"].text, keys["name"].text, keys["description"].text
	if f.ID != "" && !ValidID(f.ID) {
		r.fail(keys["id"].line, place{field: "id"}, fmt.Sprintf(
			"%s is no slug: use up to %d lower-case letters, digits, - and _, starting with a letter or digit", quoted(f.ID), MaxIDLength))
	}
	r.readProperties(keys["properties"])
	r.readNotificationSettings(keys)
	for i, item := range keys["nodes"].members {
		r.readNode(i, item.value)
	}
	r.readWires(keys["wires"])
	r.readLayout(keys["layout"])
}

func (r *reader) readFormat(v *value) {
	if v.kind != jsonNumber {
		return
	}
	f, at := r.flow, place{field: "format"}
	whole, err := (&Field{Kind: KindInteger}).number(v)
	var format int
	if err == nil {
		format, err = strconv.Atoi(whole.text)
	}
	if err != nil || format < 1 {
		r.fail(v.line, at, fmt.Sprintf("must be %d", FormatVersion))
		f.unread.members = slices.Insert(f.unread.members, 0, member{"format", v})
		delete(f.unread.repeated, "format")
		return
	}
	if f.Format = format; format > FormatVersion {
		r.fail(v.line, at, fmt.Sprintf("format %d is newer than this Pinflow, which reads format %d; upgrade Pinflow", format, FormatVersion))
	}
}

func (r *reader) readLayout(layout *value) {
	f := r.flow
	seen := map[string]*value{}
	for _, m := range layout.members {
		at := place{field: "layout"}.key(m.key)
		position, ok := readPosition(m.value)
		switch {
		case seen[m.key] != nil:
			r.fail(m.value.line, at, repeatedKey(m.key, seen[m.key]))
			f.unreadLayout = append(f.unreadLayout, m)
			continue
		case !ok:
			r.fail(m.value.line, at, "must be two numbers, [x, y]")
			f.unreadLayout = append(f.unreadLayout, m)
		default:
			if f.Layout == nil {
				f.Layout = map[string][2]float64{}
			}
			f.Layout[m.key] = position
			if r.byID[m.key] == nil {
				r.warn(m.value.line, at, r.noSuchNode(m.key))
			}
		}
		seen[m.key] = m.value
	}
}

func readPosition(v *value) (position [2]float64, ok bool) {
	if v.kind != jsonList || len(v.members) != len(position) {
		return position, false
	}
	for i, m := range v.members {
		number, err := strconv.ParseFloat(m.value.text, 64)
		if err != nil || m.value.kind != jsonNumber {
			return position, false
		}
		position[i] = number
	}
	return position, true
}
