package flowtest

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"pinflow/engine/jsonedit"
)

const (
	nothing = "(nothing)"
	// shownBytes is how much of a value a difference shows.
	shownBytes = 400
)

// payload takes a string for the payload's exact text, or for a payload that is that JSON string.
func (j *judge) payload(line int, what string, want gjson.Result, payload string, partly bool) {
	got, isJSON := gjson.Parse(payload), jsonedit.Valid([]byte(payload))
	switch {
	case want.Type == gjson.String && want.Str == payload:
	case want.Type == gjson.String && (!isJSON || got.Type != gjson.String):
		j.differ(line, what, want.Str, payload)
	case !isJSON:
		j.add(Difference{Line: line, What: what + " is no JSON", Want: clip(want.Raw), Got: clip(cmp.Or(payload, nothing))})
	default:
		j.compare(line, what, want, got, partly)
	}
}

// compare names each place at which two values differ. Numbers must have the same digits, and keys may come in any order.
func (j *judge) compare(line int, what string, want, got gjson.Result, partly bool) {
	switch {
	case want.IsObject() && got.IsObject():
		j.compareObjects(line, what, want, got, partly)
	case want.IsArray() && got.IsArray():
		wanted, found := want.Array(), got.Array()
		if len(wanted) != len(found) {
			what = fmt.Sprintf("%s has %d items, not %d", what, len(found), len(wanted))
			j.differ(line, what, want.Raw, got.Raw)
			return
		}
		for i := range wanted {
			j.compare(line, fmt.Sprintf("%s[%d]", what, i), wanted[i], found[i], partly)
		}
	case want.Type == gjson.String && got.Type == gjson.String && want.Str == got.Str:
	case want.Raw != got.Raw:
		j.differ(line, what, want.Raw, got.Raw)
	}
}

func (j *judge) compareObjects(line int, what string, want, got gjson.Result, partly bool) {
	wanted, found := want.Map(), got.Map()
	for key, value := range want.ForEach {
		j.compare(line, what+"."+clip(key.Str), value, found[key.Str], partly)
	}
	for key, value := range got.ForEach {
		if _, expected := wanted[key.Str]; !expected && !partly {
			j.differ(line, what+"."+clip(key.Str), "", value.Raw)
		}
	}
}

// differ shows long texts from shortly before the place at which they part.
func (j *judge) differ(line int, what, want, got string) {
	same := 0
	for same < min(len(want), len(got)) && want[same] == got[same] {
		same++
	}
	if from := same - shownBytes/4; same > shownBytes/2 {
		want, got = "…"+want[from:], "…"+got[from:]
	}
	j.add(Difference{Line: line, What: what, Want: clip(cmp.Or(want, nothing)), Got: clip(cmp.Or(got, nothing))})
}

// clip gives one line that is safe for a terminal.
func clip(text string) string {
	if len(text) > shownBytes {
		text = text[:shownBytes] + "…"
	}
	var line strings.Builder
	for _, r := range strings.ToValidUTF8(text, "") {
		if unicode.IsControl(r) {
			line.WriteString(strings.Trim(fmt.Sprintf("%q", r), "'"))
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}
