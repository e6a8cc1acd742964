package formats

import (
	"testing"

	"pinflow/nodes/nodetest"
)

func TestConvert(t *testing.T) {
	for _, c := range []struct{ config, payload, want string }{
		{`"From":"csv","To":"json"`, "a;b\r\n007;\r\n", `application/json…[{"a":"007","b":""}]`},
		{`"From":"CSV","To":"JSON","Columns":[{"Name":"a","Type":"Number","Notation":"1234,56"}]`, `"a;b\n1,10;x"`, `…[{"a":1.10,"b":"x"}]`},
		{`"From":"CSV","To":"JSON"`, "a,b\n", `… []`},
		{`"From":"CSV","To":"JSON"`, "a,b\n1,2\n3\n", `…FormatException: cannot convert CSV to JSON: line 3: …`},
		{`"From":"CSV","To":"JSON"`, `{"a":1}`, `…check From…`},
		{`"From":"JSON","To":"CSV","Delimiter":";"`, `[{"a":9007199254740993,"b":"=x"}]`, "text/csv…a;b\n9007199254740993;'=x\n"},
		{`"From":"JSON","To":"XML","Element":"o"`, `{"@id":1,"p":1.10}`, "application/xml <?xml…?>\n<o id=\"1\"><p>1.10</p></o>\n"},
		{`"From":"CSV","To":"XML","Root":"r"`, "a\nx\n", "…<r>\n  <record><a>x</a></record>\n</r>\n"},
		{`"From":"XML","To":"JSON"`, `<o id="1"><p>1.10</p><q/></o>`, `… {"@id":"1","p":"1.10","q":""}`},
		{`"From":"XML","To":"JSON","Element":"p"`, `<o><p>1</p><q/></o>`, `… ["1"]`},
		{`"From":"XML","To":"CSV"`, `<r><o><a>1</a></o><o><b>2</b></o></r>`, "… a,b\n1,\n,2\n"},
	} {
		flow := nodetest.New(t, Convert())
		if err := flow.Deploy(`{"format":1.0,"id":"f","name":"F","nodes":[{"id":"in","type":"source"},{"id":"c","type":"convert","config":{` + c.config +
			`}},{"id":"out","type":"sink"}],"wires":[{"from":"in.Output","to":"c.Input"},{"from":"c.Output","to":"out.Input"}]}`); err != nil {
			t.Fatal(err)
		}
		var got string
		if _, err := flow.Call("in", c.payload); err != nil {
			got = err.Error()
		} else {
			r := flow.Got("out")[0]
			got = r.ContentType + " " + string(r.Payload)
		}
		if !matches(got, c.want) {
			t.Errorf("%s of %q: got %q, want %q", c.config, c.payload, got, c.want)
		}
	}
}
