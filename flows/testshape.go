package flows

import "slices"

func textShape(name, help string) shape {
	return shape{name: name, help: help, kinds: []jsonKind{jsonText}, filled: true}
}

func numberShape(name, help string, least, most int) shape {
	return shape{name: name, help: help, kinds: []jsonKind{jsonNumber}, least: least, most: most}
}

func objectShape(name, help string, keys ...shape) shape {
	return shape{name: name, help: help, kinds: []jsonKind{jsonObject}, keys: keys}
}

func namedShape(name, help string, each shape) shape {
	return shape{name: name, help: help, kinds: []jsonKind{jsonObject}, each: &each, filled: true}
}

func listShape(name, help string, keys ...shape) shape {
	return shape{name: name, help: help, kinds: []jsonKind{jsonList, jsonObject}, each: new(objectShape("", "", keys...))}
}

// seenShape is a count, or all that is seen, in order.
func seenShape(name, help string, keys ...shape) shape {
	s := listShape(name, help, append([]shape{textShape("at", "When it happens, counted from the test's start.").in(durationForm)}, keys...)...)
	s.kinds, s.most = append(s.kinds, jsonNumber), 1_000_000
	return s
}

func (s shape) in(form textForm) shape { s.form = form; return s }
func (s shape) needed() shape          { s.required = true; return s }
func (s shape) notEmpty() shape        { s.filled = true; return s }

var (
	schemaShape = textShape(schemaKey, "Where text editors find this file's JSON Schema.")
	valueShapes = []shape{
		namedShape("globals", "Sets of globals, by id.", objectShape("", "")),
		namedShape("partners", "The values of partners, by id.", objectShape("", "")),
	}
	recordShapes = []shape{{name: "payload", help: "Any JSON. A string is the payload's exact text."}, objectShape("meta", "The record's meta.")}

	sendShape = listShape("send", "The records to send.", append([]shape{
		textShape("to", "A node or node.Pin. It can be left out if the flow has one source."),
		textShape("at", "When it is sent, counted from the test's start.").in(durationForm),
	}, recordShapes...)...)

	answersShape = listShape("", "One answer for each call; the last repeats.",
		numberShape("status", "The status code.", 200, 599),
		namedShape("headers", "The headers of an HTTP answer.", shape{kinds: []jsonKind{jsonText}}),
		shape{name: "body", help: "What the other side answers: any JSON, or a string for exact text."},
		textShape("error", "The call fails, with this message."),
		listShape("records", "What a receiver finds.", append(slices.Clone(recordShapes), textShape("error", "The record cannot be read, for this reason."))...),
		numberShape("times", "How many calls get this answer.", 1, 1_000_000),
	)

	payloadChecks = []shape{
		{name: "payload", help: "The whole payload, in any order of keys. A string is its exact text."},
		{name: "has", help: "A part of the payload: keys that are left out may hold anything.", kinds: []jsonKind{jsonObject, jsonList}, filled: true},
		textShape("contains", "A part of the payload's text."),
	}
	recordChecks = append(slices.Clone(payloadChecks), objectShape("meta", "A part of the meta.").notEmpty(), textShape("error", "A part of the error's text."))
	nodeCheck    = textShape("node", "The id of the node.")

	expectShape = objectShape("expect", "What must happen.",
		namedShape(string(AtPin), "The records that reach each node.Pin.", seenShape("", "", recordChecks...)),
		namedShape(string(Sent), "What each delivering node sends, failed attempts too.",
			seenShape("", "", append([]shape{textShape("call", "The method and address, the SQL statement, or the like.")}, payloadChecks...)...)),
		seenShape(string(Replies), "The answers to callers.", append([]shape{
			nodeCheck, numberShape("status", "The status code.", 100, 599),
			namedShape("headers", "Some of the headers.", shape{kinds: []jsonKind{jsonText}}),
		}, payloadChecks...)...),
		seenShape(string(DeadLetters), "The dead letters. Without this key there may be none.",
			append(append([]shape{nodeCheck}, recordChecks...), textShape("reason", "A part of why no retry followed."))...),
		seenShape(string(Logged), "The lines of the log.", nodeCheck, textShape("message", "The whole line."), textShape("contains", "A part of the line.")),
		objectShape("state", "The flow's whole state at the end."),
	).needed().notEmpty()

	testShape = objectShape("", "", slices.Concat([]shape{
		textShape("name", "What the test shows.").needed(),
		textShape("description", "Notes for its readers."),
		textShape("start", "What the clock shows at the start.").in(timeForm),
		textShape("for", "How long the test lasts. With it, schedules run by the clock.").in(durationForm),
	}, valueShapes, []shape{
		objectShape("state", "The flow's state at the start."), sendShape,
		namedShape("mocks", "Scripted results, by node id.", answersShape), expectShape,
	})...)

	testFileShape = objectShape("", "The tests of a Pinflow flow.", slices.Concat(
		[]shape{schemaShape, numberShape("format", "The version of this format.", 1, FormatVersion)}, valueShapes,
		[]shape{{name: "tests", kinds: []jsonKind{jsonList}, each: &testShape, required: true, filled: true}},
	)...)
)
