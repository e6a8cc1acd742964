package flows

import (
	"encoding/json"
	"time"
)

// TestSuffix ends the name of a test file, which lies beside its flow.
const TestSuffix = ".test.json"

// Tests is a parsed test file.
type Tests struct {
	File  string
	Tests []Test
	root  *value
}

// Test is one run of a flow, and what must happen in it.
type Test struct {
	Name  string
	Line  int
	Start time.Time
	// For is zero for a test that lasts until nothing waits.
	For time.Duration
	// Globals and Partners hold the file's values too.
	Globals, Partners ValueSets
	State             json.RawMessage
	Send              []TestRecord
	Mocks             []Script
	Expect            []Expectation
	// FinalState has no Value if the test does not check it.
	FinalState Check
}

// ValueSets are sets of values by id. The first layer that has a key gives its value.
type ValueSets []map[string]map[string]json.RawMessage

// Value gives one value of a set.
func (layers ValueSets) Value(id, key string) (json.RawMessage, bool) {
	for _, sets := range layers {
		if value, found := sets[id][key]; found {
			return value, true
		}
	}
	return nil, false
}

// TestRecord is a record that a test sends, or that a receiver finds.
type TestRecord struct {
	Line          int
	To            PinRef
	At            time.Duration
	Payload, Meta []byte
	// Unreadable says why a receiver cannot read it.
	Unreadable string
}

// Script is the answers of one node.
type Script struct {
	Line    int
	Node    string
	Answers []Answer
}

// Answer is the result of some calls of a node. The zero value is a plain success.
type Answer struct {
	Line        int
	Status      int
	Headers     map[string]string
	Body, Error string
	Records     []TestRecord
	// Times is zero for once.
	Times int
}

// Subject is a kind of thing that a test can expect, named as in the file.
type Subject string

// The subjects.
const (
	AtPin       Subject = "pins"
	Sent        Subject = "sent"
	Replies     Subject = "replies"
	DeadLetters Subject = "deadLetters"
	Logged      Subject = "logged"
)

// Expectation is all that must be seen of a subject.
type Expectation struct {
	Line    int
	Subject Subject
	// Where is a pin for AtPin, and a node for Sent.
	Where PinRef
	Count int
	// Items has the checks of each, unless only the count is given.
	Items [][]Check
}

// Check is one key of an expected item, with its JSON.
type Check struct {
	Line  int
	Key   string
	Value json.RawMessage
}

// FormatTests gives the canonical file.
func FormatTests(t *Tests) []byte { return append(t.root.appendSpread(nil, 0), '\n') }

// Hint ends a message about an unknown name, with the near name or a short list of all.
func Hint(written string, known []string) string { return new(suggester).hint(written, known) }
