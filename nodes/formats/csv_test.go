package formats

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestCSVAsItIsSavedGivesTheCleanRecords(t *testing.T) {
	const clean = "id,name,note\n007,Zoë,\"a\nb\"\n-2,\"5\"\" disk\",\n"
	const want = `{"id":"007","name":"Zoë","note":"a\nb"}` + "\n" + `{"id":"-2","name":"5\" disk","note":""}`
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	columns := []Column{{Name: "id"}, {Name: "name"}, {Name: "note"}}
	cases := map[string]readCase{
		"clean":                         {input: clean},
		"mark, semicolons, blank rows":  {input: byteOrderMark + "\n;;\n" + with(",", ";", "b\"\n", "b\"\n\n;;\n \n") + ";;"},
		"tabs in UTF-16":                {input: utf16(with(",", "\t", "\n", "\r\n"), unicode.LittleEndian)},
		"bars and CR":                   {input: with(",", "|", "\n", "\r")},
		"a sep line":                    {input: "sep=:\r\n" + with(",", ":")},
		"empty columns at the end":      {input: with("note\n", "note,,\n", "b\"\n", "b\",,\n")},
		"an empty first column":         {input: with("id,", ",id,", "007", ",007", "-2", ",-2")},
		"padded names":                  {input: with("id,name,note", " id ,name\u00a0, \"note\"")},
		"space after each comma":        {input: with(",", ", ")},
		"a quote within a plain cell":   {input: with(`"5"" disk"`, `5" disk`)},
		"no last line break":            {input: clean[:len(clean)-1]},
		"the header again":              {input: with("-2", byteOrderMark+"id,name,note\n-2")},
		"a title that is skipped":       {options: ReadOptions{SkipRows: 2}, input: "\"Orders; 5\n\n" + clean},
		"Windows-1252 that is named":    {options: ReadOptions{Encoding: "windows-1252"}, input: with("ë", "\xEB")},
		"a mark overrules the Encoding": {options: ReadOptions{Encoding: "windows-1252"}, input: byteOrderMark + clean},
		"no header":                     {options: ReadOptions{Header: "No", Columns: columns}, input: with("id,name,note\n", "")},
		"names that are replaced":       {options: ReadOptions{Header: "No", SkipRows: 1, Columns: columns}, input: with("id,name", "a,a")},
	}
	for name, c := range cases {
		cases[name] = readCase{c.options, c.input, want}
	}
	checkReading(t, "a.csv", cases)
}

func TestCSVThatDoesNotFitNamesTheLineAndTheSetting(t *testing.T) {
	const one, last = `{"a":"1","b":"2"}` + "\n", "\n" + `{"a":"8","b":"9"}`
	between := func(row string) string { return "a,b\n1,2\n" + row + "\n8,9\n" }
	checkReading(t, "a.csv", map[string]readCase{
		"a title":              {input: "Orders\n\na;b\n1;2\n", want: "stops: line 1: …SkipRows to 2…"},
		"titles":               {input: "Orders\nMarch\nAll\na,b\n1,2\n", want: "stops: line 1: …SkipRows to 3…"},
		"a padded title":       {input: "Orders,March,\n,,\na,b,c\n1,2,3\n", want: "stops: line 1: …SkipRows to 2…"},
		"too much skipped":     {options: ReadOptions{SkipRows: 5}, input: "a,b\n1,2\n", want: "stops: …SkipRows…"},
		"repeated names":       {input: "a,a \n1,2\n", want: `stops: line 1: two columns are called "a"…Header…`},
		"no header":            {input: "1,Ann\n2,Bo\n", want: "stops: line 1: …set Header to No…"},
		"years as names":       {options: ReadOptions{Header: "Yes"}, input: "2023,2024\n1,2\n", want: `{"2023":"1","2024":"2"}`},
		"two delimiters":       {input: "a;b,c\n1;2,3\n", want: "stops: line 1: …set Delimiter…"},
		"a comma in a name":    {input: "a;b, net;c\n1;2,5;3\n", want: `{"a":"1","b, net":"2,5","c":"3"}`},
		"UTF-16 with no mark":  {input: "a\x00,\x00b\x00\n\x00", want: "stops: line 1: …Encoding to UTF-16LE…"},
		"a workbook":           {input: "PK\x03\x04\x14\x00", want: "stops: line 1: …save it as CSV"},
		"a missing column":     {options: ReadOptions{Columns: []Column{{Name: "c"}}}, input: between(""), want: `stops: line 1: …no column "c"…`},
		"an open header":       {input: "a,\"b\n1,2\n", want: "stops: line 1: a quote is opened…"},
		"only a header":        {input: "a,b"},
		"nothing":              {input: "\n,,\n"},
		"Windows-1252":         {input: between("\xEB,4"), want: one + "!3: …set Encoding…" + last},
		"a short row":          {input: between("3"), want: one + "!3: the row has cells for 1 of 2…" + last},
		"a wide row":           {input: between("3,4,5"), want: one + "!3: cell 3…" + last},
		"a wide first row":     {input: "a,b\n3,4,5\n8,9\n", want: "!2: cell 3…" + last},
		"an open quote":        {input: between(`3,"4`), want: one + "!3: a quote is opened…" + last},
		"one before a quote":   {input: between("3,\"4\n\"1\",2"), want: one + "!3: a quote is opened…\n" + one + last},
		"text after a quote":   {input: between(`3,"4"x`), want: one + "!3: text follows…" + last},
		"a long cell":          {input: between(`3,"` + strings.Repeat("4,5\n", testLimit) + `"`), want: one + "!3: …MaxBytes allows 2000…" + last},
		"a line past all hold": {input: between(`3,"` + strings.Repeat("4", 2*leastHeld)), want: one + "!3: …MaxBytes allows 2000…" + last},
	})
}

func TestAnOpenQuoteCostsOneRowOfALargeFile(t *testing.T) {
	const rows = leastHeld / 50
	got := outcome(choose(t, ReadOptions{}, "a.csv"), strings.NewReader("a,b\n1,\"2\n"+strings.Repeat("3,"+strings.Repeat("4", 99)+"\n", rows)))
	if len(got) != rows+1 || !matches(got[0], "!2: a quote is opened…") || strings.Count(strings.Join(got, ""), "!") != 1 {
		t.Errorf("got %d rows, the first %q", len(got), got[0])
	}
}

func TestColumnTypesKeepDigitsAndNeverGuess(t *testing.T) {
	for _, c := range [][4]string{
		{"Number", "", "9007199254740993", "9007199254740993"}, {"Number", "", " -1.10", "-1.10"}, {"Number", "", "+007", "7"},
		{"Number", "", ".5", "0.5"}, {"Number", "", "1.2E+15", "1.2E+15"}, {"Number", "", "", "null"},
		{"Number", "", "1,5", ""}, {"Number", "", "NaN", ""}, {"Number", "", "-", ""}, {"Number", "", "1e", ""},
		{"Number", "1.234,56", "1.234.567,80", "1234567.80"}, {"Number", "1.234,56", "1.5", ""}, {"Number", "1.234,56", "0.500", ""},
		{"Number", "1 234,56", "\u22121\u202f234,5", "-1234.5"}, {"Number", "1,234.56", "1234", "1234"},
		{"Date", "", "2024-02-29", `"2024-02-29"`}, {"Date", "", "01/02/2024", ""}, {"Date", "DD.MM.YYYY", "30.02.2024", ""},
		{"Date", "M/D/YYYY h:mm A", "1/02/2024 3:04 PM", `"2024-01-02T15:04:00"`}, {"Date", "YYYYMMDD", "20240102", `"2024-01-02"`},
		{"Date", "YYYY-MM-DDTHH:mm:ssZ", "2024-01-02T03:04:05.5+02:00", `"2024-01-02T03:04:05.5+02:00"`},
		{"Boolean", "", "TRUE", "true"}, {"Boolean", "", "0", "false"}, {"Boolean", "", "maybe", ""},
	} {
		want := `{"a":"x","v":` + c[3] + "}"
		if c[3] == "" {
			want = `!2: column "v": …Type`
		}
		checkReading(t, "a.csv", map[string]readCase{c[2]: {ReadOptions{Columns: []Column{{"v", c[0], c[1]}}}, "a;v\nx;" + c[2], want}})
	}
}

func TestWrongSettingsNameTheirField(t *testing.T) {
	column := func(kind, notation string) ReadOptions { return ReadOptions{Columns: []Column{{"a", kind, notation}}} }
	for i, c := range []struct {
		options ReadOptions
		field   string
	}{
		{ReadOptions{Delimiter: ";;"}, "Delimiter"}, {ReadOptions{Encoding: "ANSI"}, "Encoding"}, {ReadOptions{Header: "No"}, "Columns"},
		{column("Number", "1.234.56"), "Columns[0].Notation"}, {column("Date", "dd.mm.yyyy"), "Columns[0].Notation"}, {column("Text", "1234,56"), "Columns[0].Notation"},
	} {
		if got := (Reading{ReadOptions: c.options}).Problems(""); len(got) != 1 || got[0].Field != c.field {
			t.Errorf("case %d: %v", i, got)
		}
	}
}

func TestWritingCSV(t *testing.T) {
	checkWriting(t, "a.csv", []writeCase{
		{payload: `{"id":9007199254740993,"p":1.10,"t":"a,\"b\"","n":null,"l":[1,` + "\n" + `2]}`, want: "id,p,t,n,l\n9007199254740993,1.10,\"a,\"\"b\"\"\",,\"[1,2]\"\n"},
		{payload: `{"=h":"=1+1","b":"@a","c":"-2+3","d":"\t+x","e":-5,"f":"-1.50","g":"-"}`, want: "'=h,b,c,d,e,f,g\n'=1+1,'@a,'-2+3,'\t+x,-5,-1.50,-\n"},
		{payload: `[{"a":1},{"b":2,"a":3}]`, want: "a,b\n1,\n3,2\n"},
		{payload: `[]`},
		{payload: `5`, want: "!…this is a number…"},
		{payload: `{"a":1,"a":2}`, want: "!…twice"},
		{Writing{Columns: []string{"b", "a"}, Delimiter: ";", Decimal: "Comma", Encoding: "UTF-8-BOM", LineEnding: "CRLF"}, `{"a":-1.5}`, byteOrderMark + "b;a\r\n;-1,5\r\n"},
		{Writing{Columns: []string{"a"}}, `{"b":1}`, `!the field "b" has no column…Columns…`},
		{Writing{Encoding: "Windows-1252"}, `{"é":"€"}`, "\xE9\n\x80\n"},
		{Writing{Encoding: "Windows-1252"}, `{"a":"Ж"}`, "!…set Encoding…"},
	})
}

func TestCSVAndXMLReadBackFromAnyPlace(t *testing.T) {
	cell := rapid.StringOf(rapid.RuneFrom([]rune("aé1 ,;\t\"\n<&'")))
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"a.csv", "a.tsv", "a.xml"}).Draw(t, "name")
		var want []string
		for i := range rapid.IntRange(1, 30).Draw(t, "rows") {
			var row strings.Builder
			encoder := json.NewEncoder(&row)
			encoder.SetEscapeHTML(false)
			if err := encoder.Encode(map[string]string{"a": cell.Draw(t, "a"), "b": fmt.Sprint(i), "c": cell.Draw(t, "c")}); err != nil {
				t.Fatal(err)
			}
			want = append(want, strings.TrimSpace(row.String()))
		}
		writer, _ := Writing{}.Choose(name)
		content, err := writer.Whole([]byte("["+strings.Join(want, ",")+"]"), true)
		if err != nil {
			t.Fatal(err)
		}
		file := strings.ReplaceAll(string(content), "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "ending"))
		if rapid.Bool().Draw(t, "UTF-16") {
			file = utf16(file, unicode.BigEndian)
		}
		format := choose(t, ReadOptions{}, name)
		if got := outcome(format, strings.NewReader(file)); strings.Join(got, "\n") != strings.Join(want, "\n") {
			t.Fatalf("read %q, wrote %q", got, want)
		}
		rows := readAll(t, format, strings.NewReader(file), Place{}, testLimit)
		stop := rapid.IntRange(0, len(rows)-1).Draw(t, "stop")
		for _, source := range []io.Reader{strings.NewReader(file), iotest.HalfReader(strings.NewReader(file))} {
			if rest := readAll(t, format, source, rows[stop].Next, testLimit); describe(rest) != describe(rows[stop+1:]) {
				t.Fatalf("went on with %q, want %q", describe(rest), describe(rows[stop+1:]))
			}
		}
	})
}

func TestAnyTextGivesValidJSONOrAnError(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "b", ",", ";", " ", `"`, "\n", "\r", "\xE9", "<a>", "</a>", "<b>", "</b>", "<b ", "/>", "&", "1"})
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.SampledFrom([][2]string{{"a.csv", ""}, {"a.csv", "a,b\n"}, {"a.csv", "a, b\n"}, {"a.xml", "<a>"}}).Draw(t, "start")
		input := start[1] + strings.Join(rapid.SliceOfN(pieces, 0, 60).Draw(t, "pieces"), "")
		for _, line := range outcome(choose(t, ReadOptions{}, start[0]), strings.NewReader(input)) {
			if line[0] != '!' && !strings.HasPrefix(line, "stops: ") && !json.Valid([]byte(line)) {
				t.Fatalf("%q gave %q", input, line)
			}
		}
	})
}

func BenchmarkReadCSV(b *testing.B) {
	file := "id,time,name,email,country,street,total,note\n" +
		strings.Repeat("ord-000000001,2026-03-14T09:26:00Z,Customer 07,customer07@example.com,de,\"17 Harbour Road, Port Town\",85.37,leave at the door\n", 50_000)
	format := choose(b, ReadOptions{Columns: []Column{{Name: "total", Type: "Number"}}}, "a.csv")
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		var err error
		for reader := format.NewReader(strings.NewReader(file), Place{}, testLimit); err == nil; {
			_, err = reader.Read()
		}
	}
}
