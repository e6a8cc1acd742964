package files

import (
	"os"
	"strings"
	"testing"
)

func TestAppendKeepsOneHeaderAndItsOrder(t *testing.T) {
	r := newRig(t, Options{})
	r.deploy(source, fileOut(`"Path":"a.csv"`))
	r.send(`[]`, `{"a":1,"b":2}`, `{"b":4,"a":3}`)
	r.restart()
	r.send(`{"b":6}`)
	_, err := r.Call("source", `{"a":7,"c":8}`)
	wantError(t, err, `FormatException: the field "c" has no column`)
	r.wantFile("a.csv", "a,b\n1,2\n3,4\n,6\n")

	r.write("a.csv", byteOrderMark+"c;a;b\r\n0;1;2")
	r.send(`{"a":7,"c":8}`)
	r.wantFile("a.csv", byteOrderMark+"c;a;b\r\n0;1;2\r\n8;7;\r\n")

	r.write("a.csv", "a,c\n")
	r.send(`{"a":"x,y","c":9}`)
	r.wantFile("a.csv", "a,c\n\"x,y\",9\n")

	r.must(os.Rename(r.at("a.csv"), r.at("old.csv")))
	r.send(`{"a":1}`)
	r.wantFile("a.csv", "c;a;b\r\n;1;\r\n")
}

func TestAppendLeavesAFileThatItWouldSpoil(t *testing.T) {
	for _, c := range [][3]string{
		{"a.csv", "a\n\xE9\n", "set Encoding"}, {"a.csv", "\xFF\xFEa\x00", "UTF-16"},
		{"a.xml", "<orders>\n</orders>", "set Root"}, {"a.xml", "<records><record/>", "ends in </records>"},
		{"a.xml", `<?xml version="1.0" encoding="ISO-8859-1"?><records></records>`, "only UTF-8"},
	} {
		r := newRig(t, Options{})
		r.write(c[0], c[1])
		r.deploy(source, fileOut(`"Path":"`+c[0]+`"`))
		_, err := r.Call("source", `{"a":1}`)
		wantError(t, err, c[2])
		r.wantFile(c[0], c[1])
	}
}

const twoAsXML = `<?xml version="1.0" encoding="UTF-8"?>` + "\n<records>\n  <record><a>1</a></record>\n  <record><a>2</a></record>\n</records>\n"

func TestATornRowOfCSVOrXMLIsCutOff(t *testing.T) {
	for name, want := range map[string]string{"a.csv": "a\n1\n2\n", "a.xml": twoAsXML} {
		for _, lost := range []int{1, 3, 5} {
			r := newRig(t, Options{})
			r.abandon(name, `{"a":1}`)
			r.tear(name, `{"a":"x\ny"}`, lost)
			r.abandon(name, `{"a":2}`)
			r.wantFile(name, want)
		}
	}
}

func TestARunBecomesOneCSVOrXMLFile(t *testing.T) {
	for format, want := range map[string]string{"csv": "a\n1\n2\n", "xml": twoAsXML} {
		var stdout strings.Builder
		r := newRig(t, Options{Stdout: &stdout})
		r.write("in.csv", "a\r1\r2")
		r.write("out."+format, "old")
		r.run(fileIn(`"Path":"in.csv"`), fileOut(`"Path":"out.`+format+`","Mode":"Replace"`), `"id":"show","type":"file-out","config":{"Path":"-","Format":"`+format+`"}`)
		r.wantFile("out."+format, want)
		if stdout.String() != want {
			t.Errorf("standard output got %q, want %q", stdout.String(), want)
		}
	}
}

func TestACSVFileThatGrewIsReadOnUnderItsHeader(t *testing.T) {
	r := newRig(t, Options{})
	r.write("in.csv", "Title\na;b\n1;2\n")
	r.run(fileIn(`"Path":"in.csv","SkipRows":1`), sink)
	r.grow("in.csv", "3;4\n")
	r.restart()
	r.Settle()
	r.wantGot(`{"a":"1","b":"2"} {"a":"3","b":"4"}`)
}
