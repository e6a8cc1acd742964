package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

type failer interface{ Fatal(...any) }

func readAll(t failer, format *Format, source io.Reader, from Place, limit int) (all []Row) {
	for reader := format.NewReader(source, from, limit); ; {
		rows, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return all
		}
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, rows...)
	}
}

// describe gives "line:data" for each row, with ! before a bad one.
func describe(rows []Row) string {
	var texts []string
	for _, row := range rows {
		text := fmt.Sprintf("%d:%s", row.Line, row.Data)
		if row.Err != nil {
			text = "!" + text
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " ")
}

func utf16(text string, order unicode.Endianness) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestRowsAndTheirLines(t *testing.T) {
	for name, c := range map[string]struct {
		format      *Format
		input, want string
	}{
		"blank lines, CRLF and an open last line": {JSONLines, "1\r\n\r\n  \n{\"a\": 1.10}\r\n3", `1:1 4:{"a": 1.10} 5:3`},
		"UTF-8 mark":                   {JSONLines, "\xEF\xBB\xBF\"é\"\n", `1:"é"`},
		"UTF-16 little-endian":         {JSONLines, utf16("\"é\"\r\n2", unicode.LittleEndian), `1:"é" 2:2`},
		"UTF-16 big-endian":            {JSON, utf16(`["é",2]`, unicode.BigEndian), `1:"é" 1:2`},
		"CR alone":                     {JSONLines, "1\r\r2\r\n3\r", "1:1 3:2 4:3"},
		"CR alone in text":             {Lines, "a\rb", "1:a 2:b"},
		"CR alone in an array":         {JSON, "[\r1,\r2\r]\r", "2:1 3:2"},
		"a broken line":                {JSONLines, "1\n{\n3\n", "1:1 !2:{ 3:3"},
		"Latin-1 is no JSON":           {JSONLines, "\"\xe9\"\n", "!1:\"\xe9\""},
		"text keeps its spaces":        {Lines, " a \r\n\t\nb", "1: a  3:b"},
		"array items":                  {JSON, "[\n {\"a\":[1,\"],\\\"\"]},\n 2 ,\n\n \"x\"\n]\n", `2:{"a":[1,"],\""]} 3:2 5:"x"`},
		"an empty array":               {JSON, " [ ] ", ""},
		"one object":                   {JSON, "\n{\n\"a\":[1]\n}\n", "2:{\n\"a\":[1]\n}"},
		"values one after another":     {JSON, "{\"a\":1}{\"a\":2}\n3\n", `1:{"a":1} 1:{"a":2} 2:3`},
		"a broken item":                {JSON, `[1,{"a":},3]`, `1:1 !1:{"a":} 1:3`},
		"a missing comma":              {JSON, `[{} {},3]`, `!1:{} {} 1:3`},
		"an array that is cut off":     {JSON, `[1,23`, `1:1 !1:23`},
		"an array cut off at a comma":  {JSON, `[1,`, `1:1 !1:`},
		"bytes stay as they are":       {Bytes, "\xEF\xBB\xBF a\r\n", "1:\xEF\xBB\xBF a\r\n"},
		"an empty file is still bytes": {Bytes, "", "1:"},
		"an empty file has no lines":   {Lines, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			for _, source := range []io.Reader{strings.NewReader(c.input), iotest.OneByteReader(strings.NewReader(c.input))} {
				if got := describe(readAll(t, c.format, source, Place{}, 100)); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			}
		})
	}
}

func TestALongRowIsRefusedAndReadingGoesOn(t *testing.T) {
	for _, length := range []int{2001, 1 << 20} {
		long := `"` + strings.Repeat("x", length-2) + `"`
		for format, input := range map[*Format]string{JSONLines: "1\n" + long + "\n3\n", JSON: "[1,\n" + long + ",\n3]"} {
			rows := readAll(t, format, strings.NewReader(input), Place{}, 2000)
			if want := "1:1 !2:" + long[:keptOfLongRow] + " 3:3"; describe(rows)[:100] != want[:100] || describe(rows[2:]) != "3:3" {
				t.Fatalf("%s: got %.120q … %q", format.Name, describe(rows), describe(rows[2:]))
			}
			if !strings.Contains(rows[1].Err.Error(), "MaxBytes allows 2000") || len(rows[1].Data) > keptOfLongRow {
				t.Errorf("%s: %v, with %d bytes", format.Name, rows[1].Err, len(rows[1].Data))
			}
		}
	}
}

func TestAFileThatIsNotJSONLinesGetsAdvice(t *testing.T) {
	for input, want := range map[string]string{"[\n1\n]": "set Format to json", "1\x00\n\x00": "UTF-16LE", "\"\xe9\"": "set Encoding"} {
		if err := readAll(t, JSONLines, strings.NewReader(input), Place{}, 100)[0].Err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", input, err)
		}
	}
}

func TestAnOpenLastLineIsReadAgainOnlyIfItGrew(t *testing.T) {
	place := readAll(t, Lines, strings.NewReader("a\nb"), Place{}, 100)[1].Next
	for input, want := range map[string]string{"a\nb": "", "a\nb\r\nc\n": "3:c", "a\nbc\n": "2:bc"} {
		if got := describe(readAll(t, Lines, strings.NewReader(input), place, 100)); got != want {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
}

func TestAReadErrorComesAfterTheWholeRowsBeforeIt(t *testing.T) {
	broken := errors.New("broken")
	reader := Lines.NewReader(io.MultiReader(strings.NewReader("a\nb"), iotest.ErrReader(broken)), Place{}, 100)
	rows, _ := reader.Read()
	if _, err := reader.Read(); describe(rows) != "1:a" || !errors.Is(err, broken) {
		t.Errorf("got %q, then %v", describe(rows), err)
	}
}

func TestWhatIsWrittenReadsBackFromAnyPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom([]*Format{JSONLines, JSON}).Draw(t, "format")
		values := rapid.SliceOfN(rapid.MapOf(rapid.String(), rapid.SliceOf(rapid.String())), 1, 30).Draw(t, "values")
		var batch []byte
		var want []string
		for _, value := range values {
			payload, _ := json.MarshalIndent(value, "", " ")
			row, err := format.Encode(payload, true)
			if err != nil {
				t.Fatal(err)
			}
			batch, want = format.Frame.Append(batch, row), append(want, string(row))
		}
		file := format.Frame.Open + string(format.Frame.First(batch)) + format.Frame.Close
		if rapid.Bool().Draw(t, "UTF-16") {
			file = utf16(file, unicode.LittleEndian)
		}
		rows := readAll(t, format, strings.NewReader(file), Place{}, 1<<20)
		if !slices.EqualFunc(rows, want, func(row Row, text string) bool { return row.Err == nil && string(row.Data) == text }) {
			t.Fatalf("read %q, wrote %q", describe(rows), want)
		}
		stop := rapid.IntRange(0, len(rows)-1).Draw(t, "stop")
		if rest := readAll(t, format, strings.NewReader(file), rows[stop].Next, 1<<20); describe(rest) != describe(rows[stop+1:]) {
			t.Fatalf("went on with %q, want %q", describe(rest), describe(rows[stop+1:]))
		}
	})
}

func TestEncodeFitsAPayloadToTheFormat(t *testing.T) {
	for _, c := range []struct {
		format  *Format
		payload string
		isJSON  bool
		want    string
	}{
		{JSONLines, "{\r\n \"n\": 9007199254740993,\n \"p\": 1.10, \"t\": \"< >\"}\n", true, `{"n":9007199254740993,"p":1.10,"t":"< >"}`},
		{JSONLines, `{"a": 1}`, true, `{"a": 1}`},
		{JSONLines, "007\n\"", false, `"007\n\""`},
		{JSONLines, `12`, false, `"12"`},
		{JSONLines, `{"a":1}`, false, `{"a":1}`},
		{Lines, "text\n", false, "text"},
		{Bytes, "\xff\n", false, "\xff\n"},
	} {
		if got, err := c.format.Encode([]byte(c.payload), c.isJSON); string(got) != c.want || err != nil {
			t.Errorf("%s of %q: got %q, %v; want %q", c.format.Name, c.payload, got, err, c.want)
		}
	}
	if _, err := JSONLines.Encode([]byte{0xff}, false); err == nil {
		t.Error("binary data was written as JSON")
	}
}

func TestChooseGoesByNameThenByExtension(t *testing.T) {
	if format, _ := (Reading{}).Choose("A.JSONL"); format.Name != "jsonl" {
		t.Errorf("A.JSONL is %v", format)
	}
	if format, _ := (Writing{Format: "lines"}).Choose("a.csv"); format != Lines {
		t.Errorf("a.csv as lines is %v", format)
	}
	for _, file := range []string{"a.dat", "a"} {
		if _, err := (Reading{}).Choose(file); err == nil || !strings.Contains(err.Error(), "set Format to") {
			t.Errorf("%s: %v", file, err)
		}
	}
}
