package formats

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestReadingXML(t *testing.T) {
	const one, last = `{"v":"1"}` + "\n", "\n" + `{"v":"9"}`
	between := func(record string) string { return "<r>\n<o><v>1</v></o>\n" + record + "\n<o><v>9</v></o></r>" }
	declared := func(encoding, text string) string {
		return `<?xml version="1.0" encoding="` + encoding + `"?><r><o>` + text + "</o></r>"
	}
	checkReading(t, "a.xml", map[string]readCase{
		"attributes, lists and text": {
			input: `<!-- c --><r xmlns:n="u"><n:o xmlns="v" id="007"> <i>1.10</i><p c="€">a &amp; <![CDATA[<b>]]></p><i/></n:o></r>`,
			want:  `{"@id":"007","i":["1.10",""],"p":{"@c":"€","#text":"a & <b>"}}`,
		},
		"a list of one":        {ReadOptions{Lists: []string{"v"}}, between(""), `{"v":["1"]}` + "\n" + `{"v":["9"]}`},
		"records deep inside":  {ReadOptions{Element: "o"}, "<x><at>now</at>" + between("") + "</x>", one + last},
		"the root as a record": {ReadOptions{Element: "o"}, "<o><v>1</v></o>", one},
		"none under a parent":  {ReadOptions{Element: "r/o"}, "<x><o/><r/></x>", ""},
		"a misspelt element":   {ReadOptions{Element: "p"}, between(""), `stops: no element is called "p": …r, o, v…`},
		"no list of records":   {input: "<o>\n<id>1</id>\n<v>2</v></o>", want: "stops: line 3: …set Element…"},
		"an empty root":        {input: "<r/>"},
		"declared Latin-1":     {input: declared("ISO-8859-1", "\xE9"), want: `"é"`},
		"UTF-16":               {input: utf16(declared("UTF-16", "é"), unicode.LittleEndian), want: `"é"`},
		"UTF-16 in name only":  {input: declared("utf-16", "é"), want: `"é"`},
		"undeclared Latin-1":   {input: between("<o>\xE9</o>"), want: one + "!3: …set Encoding…" + last},
		"a bare ampersand":     {input: between("<o>\n<v>a & b</v></o >"), want: one + "!3: in line 4, …&amp;…" + last},
		"one in an attribute":  {input: between(`<o v="a & b"/>`), want: one + "!3: …&amp;…" + last},
		"an open tag":          {input: between("<o><v></o>"), want: one + "!3: …<v> is closed by </o>" + last},
		"too deep":             {input: between("<o>" + strings.Repeat("<v>", 200) + "</o>"), want: one + "!3: …nested more than 100…" + last},
		"too long":             {input: between("<o>" + strings.Repeat("x", testLimit) + "</o>"), want: one + "!3: …MaxBytes allows 2000…" + last},
		"past all hold":        {input: between("<o>" + strings.Repeat("x", 2*leastHeld) + "</o>"), want: one + "!3: …MaxBytes allows 2000…" + last},
		"an entity":            {input: `<!DOCTYPE r [<!ENTITY e "x">]>` + between("<o>&e;</o>"), want: one + "!3: …DOCTYPE…" + last},
		"cut off in a record":  {input: "<r><o><v>1</v></o>\n<o><v>", want: one + "stops: line 2: the file ends before </o>"},
		"cut off behind one":   {input: "<r><o><v>1</v></o>", want: one + "stops: line 1: the file ends before </r>"},
		"not XML":              {input: "\na,b\n", want: "stops: line 2: …check Format…"},
	})
}

func TestWritingXML(t *testing.T) {
	checkWriting(t, "a.xml", []writeCase{
		{payload: `{"p":1.10,"@id":"\"7","i":[1,[2]],"n":null,"t":{"#text":"</t>&"}}`,
			want: "<?xml…?>\n<records>\n  <record id=\"&#34;7\"><p>1.10</p><i>1</i><i><item>2</item></i><n></n><t>&lt;/t&gt;&amp;</t></record>\n</records>\n"},
		{payload: `{"1 é>":1,"a:b":2,"n:b":3,"@xmlns:n":"u"}`, want: `…<record xmlns:n="u"><_x0031__x0020_é_x003E_>1</…<a_x003A_b>2</…<n:b>3</n:b>…`},
		{Writing{Root: "r", Element: "o"}, `[1,"a"]`, "…<r>\n  <o>1</o>\n  <o>a</o>\n</r>\n"},
		{payload: `{"` + strings.Repeat("a", 1<<20) + `":[` + strings.Repeat("1,", 30) + `1]}`, want: "!the result has more than 48 MiB…"},
		{Writing{Root: "a b"}, `1`, "!Root: …"},
		{payload: `{"a":"\u0001"}`, want: "!XML cannot hold the character U+0001…"},
	})
}
