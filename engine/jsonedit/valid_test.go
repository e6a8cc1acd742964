package jsonedit_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pinflow/engine/jsonedit"
)

// document draws JSON whose few keys repeat, some of them escaped, and whose strings look like structure.
func document(t *rapid.T, depth int) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	space := func() string { return pick("", "", "", " ", "\n\t") }
	kind := pick("{}", "{}", "[]", "scalar")
	if depth == 0 || kind == "scalar" {
		return pick(`1.10`, `-0`, `9007199254740993`, `1E+2`, `true`, `false`, `null`, `""`, `"}]"`, `"{["`, `"\\"`, `"\"]}, long enough for a word"`, `"é\ud83d\ude00"`)
	}
	members := make([]string, rapid.IntRange(0, 4).Draw(t, "members"))
	for i := range members {
		if kind == "{}" {
			members[i] = space() + pick(`"a"`, `"b"`, `"\u0061"`, `"0"`, `"a.b"`, `"}"`) + space() + ":"
		}
		members[i] += space() + document(t, depth-1) + space()
	}
	return kind[:1] + strings.Join(members, ",") + space() + kind[1:]
}

func TestValidAgreesWithEncodingJSONOnDamagedDocuments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := []byte(document(t, 3))
		damage := rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte("\"\\,:{}[]0-.eu \n\x00"))).Draw(t, "damage")
		for at := range whole {
			before, after := whole[:at], whole[at+1:]
			for _, data := range [][]byte{whole, before, slices.Concat(before, after), slices.Concat(before, []byte{damage}, after), slices.Concat(before, []byte{damage}, whole[at:])} {
				if want := json.Valid(data); jsonedit.Valid(data) != want || (jsonedit.Explain(data) == nil) != want {
					t.Fatalf("%q: want valid = %v, got %v", data, want, jsonedit.Explain(data))
				}
			}
		}
	})
}

func TestEachByteInAStringIsJudgedAtEachPosition(t *testing.T) {
	for c := range 256 {
		for at := 1; at < 20; at++ {
			data := []byte(`"nnnnnnnnnnnnnnnnnnnn"`)
			if data[at] = byte(c); jsonedit.Valid(data) != json.Valid(data) {
				t.Fatalf("%q: want valid = %v", data, json.Valid(data))
			}
		}
	}
}

func TestExplainSaysWhereAndWhy(t *testing.T) {
	for data, want := range map[string]string{
		" ":                       "expected a JSON value but the text is empty",
		"{\n \"é\": 1,\n}":        "line 3, column 1: expected a key in double quotes but found '}'",
		`{"é" 1}`:                 "line 1, column 6: expected ':' but found '1'",
		`[1`:                      "line 1, column 3: expected ',' or ']' but the text ends",
		`007`:                     "line 1, column 2: expected a number without a leading zero but found '0'",
		`{} {}`:                   "line 1, column 4: expected nothing after the value but found '{'",
		strings.Repeat("[", 1001): "line 1, column 1001: expected at most 1000 levels of nesting but found '['",
	} {
		if err := jsonedit.Explain([]byte(data)); err == nil || err.Error() != want {
			t.Errorf("%.20q: got %v, want %s", data, err, want)
		}
	}
	if deepest := strings.Repeat("[", 1000) + strings.Repeat("]", 1000); !jsonedit.Valid([]byte(deepest)) {
		t.Error("the deepest nesting was refused")
	}
}

func TestStringsReadAndWriteAsEncodingJSONDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })).Draw(t, "text")
		var back string
		if err := json.Unmarshal(jsonedit.AppendString(nil, text), &back); err != nil || back != string([]rune(text)) {
			t.Fatalf("%q came back as %q, %v", text, back, err)
		}
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{`\ud83d`, `\ude00`, `\u00e9`, `\\`, `\/`, `\b`, `\"`, "u", "é"})).Draw(t, "pieces")
		quoted := []byte(`"` + strings.Join(pieces, "") + `"`)
		if err := json.Unmarshal(quoted, &back); err != nil || !bytes.Equal(jsonedit.Unquote(quoted), []byte(back)) {
			t.Fatalf("%s gave %q, want %q, %v", quoted, jsonedit.Unquote(quoted), back, err)
		}
	})
}
