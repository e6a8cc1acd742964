package flows_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"pinflow/flows"
)

func TestFormatPutsKeysInTheirOrderAndKeepsTheRest(t *testing.T) {
	shuffled := edited(t,
		`{"id": "retry", "type": "retry", "config": {"Strategy": 2, "MaxRetries": 5}}`,
		`{"config":{"MaxRetries":5,`+"\n"+`"Strategy":2},"name":"","type":"retry","id":"retry"}`,
		`"type": "queue"`, `"type": "queue", "config": {}`)
	if got := string(flows.Format(mustRead(t, shuffled))); got != sample {
		t.Errorf("got:\n%s", got)
	}
}

func TestFormatKeepsAMalformedWireInItsPlace(t *testing.T) {
	draft := edited(t, `{"from": "queue.Output"`, `{"form": "queue.Output"`)
	if flow, _ := read(draft); string(flows.Format(flow)) != draft {
		t.Errorf("got:\n%s", flows.Format(flow))
	}
}

func TestFormatWritesWhatAProgramChanged(t *testing.T) {
	flow := mustRead(t, sample)
	flow.ID, flow.Nodes[1].Config = "copy", json.RawMessage(` {"Workers":4}`)
	want := edited(t, `"id": "orders"`, `"id": "copy"`, `"type": "queue"`, `"type": "queue", "config": {"Workers": 4}`)
	if got := string(flows.Format(flow)); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestAnyLetterCaseGivesTheSameFlow(t *testing.T) {
	names := regexp.MustCompile(`"\w{2,}": [^[]|"(nodes|wires|Cases)"|"type": "[\w-]+"|\.[A-Z]\w+"|"GET"|"Bearer"`)
	names.Longest()
	rapid.Check(t, func(t *rapid.T) {
		text := names.ReplaceAllStringFunc(sample, func(name string) string {
			return strings.Map(func(r rune) rune {
				return rapid.SampledFrom([]rune{unicode.ToLower(r), unicode.ToUpper(r)}).Draw(t, "letter")
			}, name)
		})
		if flow, problems := read(text); len(problems) > 0 || string(flows.Format(flow)) != sample {
			t.Fatalf("%s\ngives %v", text, problems)
		}
	})
}

var token = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[-\d.]+|\S`)

// draft is the sample with keys and values swapped for others, so it is still JSON.
func draft(t *rapid.T) string {
	tokens := token.FindAllString(sample, -1)
	texts := slices.DeleteFunc(slices.Clone(tokens), func(s string) bool { return s[0] != '"' })
	values := []string{`""`, `0`, `2`, `1e999`, `null`, `true`, `[]`, `{}`, `[1, 2]`, `{"id": "a", "id": "b"}`, `"{{"`, `"\ud800\u0041"`}
	for range rapid.IntRange(1, 12).Draw(t, "edits") {
		i := rapid.IntRange(1, len(tokens)-2).Draw(t, "at")
		text, other := rapid.SampledFrom(texts).Draw(t, "text"), rapid.SampledFrom(values).Draw(t, "value")
		useText := rapid.Bool().Draw(t, "useText")
		switch isKey := tokens[i+1] == ":"; {
		case len(tokens[i]) == 1 && strings.Contains("{}[]:,", tokens[i]):
		case useText:
			tokens[i] = text
		case isKey:
			tokens[i] += ":" + other + "," + token.FindString(tokens[i])
		default:
			tokens[i] = other
		}
	}
	return strings.Join(tokens, " ")
}

// contents counts the texts and numbers of a document, less the keys that Format leaves out when they are empty.
func contents(text string) map[string]int {
	counts := map[string]int{}
	for _, s := range token.FindAllString(text, -1) {
		var decoded string
		if json.Unmarshal([]byte(s), &decoded) == nil && s[0] == '"' {
			counts[strings.ToLower(decoded)]++
		} else if strings.ContainsAny(s, "0123456789") {
			counts[s]++
		}
	}
	for _, s := range []string{"", "id", "type", "name", "notes", "config", "layout"} {
		delete(counts, s)
	}
	return counts
}

// checkRoundTrip holds for any input at all, and gives the canonical form if there is one.
func checkRoundTrip(t rapid.TB, text string) string {
	flow, problems := read(text)
	if flow == nil {
		if problems.Err() == nil {
			t.Fatalf("neither a flow nor an error for %q", text)
		}
		return ""
	}
	once := string(flows.Format(flow))
	again, problemsAgain := read(once)
	if again == nil || string(flows.Format(again)) != once {
		t.Fatalf("not idempotent (%v):\n%s", problemsAgain, once)
	}
	if problems.Err() == nil && problemsAgain.Err() != nil {
		t.Fatalf("formatting broke the flow: %v", problemsAgain)
	}
	return once
}

func TestFormattingADraftIsIdempotentAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := draft(t)
		formatted := checkRoundTrip(t, text)
		kept := contents(formatted)
		for content, count := range contents(text) {
			if kept[content] < count {
				t.Fatalf("%q is lost from\n%s\nin\n%s", content, text, formatted)
			}
		}
	})
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(0, len(sample)).Draw(t, "at")
		end := min(len(sample), at+rapid.IntRange(0, 40).Draw(t, "cut"))
		checkRoundTrip(t, sample[:at]+string(rapid.SliceOfN(rapid.Byte(), 0, 3).Draw(t, "junk"))+sample[end:])
	})
}

func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Add("\xff\xfe{\x00}\x00")
	f.Add(`{"format":0,"format":1,"nodes":1,"nodes":[],"wires":[],"wires":2,"layout":{"a":1,"a":[1,2]}}`)
	for _, fault := range faults {
		f.Add(strings.Replace(sample, fault.old, fault.next, 1))
	}
	f.Fuzz(func(t *testing.T, text string) { checkRoundTrip(t, text) })
}
