package config_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"pinflow/engine/config"
	"pinflow/engine/expression"
	"pinflow/flows"
)

type holder struct {
	MaxSize int64 `default:"10000000" min:"1" advanced:"true" help:"Most records."`
}

type auth struct {
	Type  string `default:"Local" choices:"Local,Bearer"`
	Token string `for:"Bearer" required:"true" secret:"value"`
}

type plain struct {
	holder
	Strategy string  `default:"1" choices:"Fixed=1,Progressive=2"`
	Keep     bool    `default:"true"`
	Rate     float64 `max:"100"`
	Codes    []int   `default:"[404]" min:"100"`
	Labels   []string
	Auth     auth
}

func (c *plain) Check() []flows.Problem {
	switch c.MaxSize {
	case 13:
		return []flows.Problem{{Field: "MaxSize", Message: "is unlucky"}}
	case 2:
		return []flows.Problem{{Field: "MaxSize", Message: "is small", Warning: true}}
	}
	return nil
}

type perRecord struct {
	URL     expression.Text `name:"Url" required:"true" example:"http://a"`
	Method  expression.Text `default:"POST" choices:"GET,POST"`
	Status  expression.Int  `default:"200"`
	Headers expression.Map[expression.Text]
	Cases   []struct {
		Name string
		When expression.Condition
	} `pins:"true"`
}

type values map[string]string

func (v values) Global(_, key string) (json.RawMessage, bool) { return []byte(v[key]), v[key] != "" }
func (values) Partner(_, _ string) (json.RawMessage, bool)    { return nil, false }
func (values) Secret(string) (string, bool)                   { return strings.Repeat("hunter2", 20), true }

func decode[C any](raw string) (C, error) {
	scope := expression.NewPool(values{
		"n": "13", "text": `"7"`, "zero": "0", "codes": "[409, 410]", "strategy": `"progressive"`,
		"labels": `["{{ secrets.T }}"]`, "empty": `""`,
	}).Get()
	defer scope.Release()
	return config.Decode[C](json.RawMessage(raw), scope)
}

func TestTheStructGivesTheFields(t *testing.T) {
	wantFields[plain](t, "",
		`{"name":"MaxSize","kind":"integer","help":"Most records.","default":10000000,"min":1,"advanced":true}`,
		`{"name":"Strategy","kind":"choice","default":"Fixed","choices":[{"name":"Fixed","alias":"1"},{"name":"Progressive","alias":"2"}]}`,
		`{"name":"Keep","kind":"boolean","default":true}`,
		`{"name":"Rate","kind":"number","max":100}`,
		`{"name":"Codes","kind":"list","default":[404],"items":{"name":"","kind":"integer","min":100}}`,
		`{"name":"Labels","kind":"list","items":{"name":"","kind":"text"}}`,
		`{"name":"Auth","kind":"object","fields":[{"name":"Type","kind":"choice","default":"Local","choices":[{"name":"Local"},{"name":"Bearer"}]},`+
			`{"name":"Token","kind":"text","required":true,"secret":"value","for":["Bearer"],"chooser":"Type"}]}`)
	wantFields[perRecord](t, "Cases",
		`{"name":"Url","kind":"text","example":"http://a","required":true,"perRecord":true}`,
		`{"name":"Method","kind":"choice","default":"POST","choices":[{"name":"GET"},{"name":"POST"}],"perRecord":true}`,
		`{"name":"Status","kind":"integer","default":200,"perRecord":true}`,
		`{"name":"Headers","kind":"map","perRecord":true,"items":{"name":"","kind":"text","perRecord":true}}`,
		`{"name":"Cases","kind":"list","items":{"name":"","kind":"object","fields":[{"name":"Name","kind":"text"},{"name":"When","kind":"condition","perRecord":true}]}}`)
}

func wantFields[C any](t *testing.T, wantPinsFrom string, want ...string) {
	t.Helper()
	fields, pinsFrom := config.Describe[C]()
	if got, _ := json.Marshal(fields); string(got) != "["+strings.Join(want, ",")+"]" || pinsFrom != wantPinsFrom {
		t.Errorf("got %s, with pins from %q", got, pinsFrom)
	}
}

func TestDescribePanicsOnWhatItCannotDescribe(t *testing.T) {
	for name, describe := range map[string]func() ([]flows.Field, string){
		"Go map":       config.Describe[struct{ A map[string]string }],
		"pointer":      config.Describe[struct{ A *int }],
		"repeated key": config.Describe[struct{ Ab, AB int }],
		"default out of range": config.Describe[struct {
			A int `default:"0" min:"1"`
		}],
		"range on text": config.Describe[struct {
			A string `min:"1"`
		}],
		"for without Type": config.Describe[struct {
			A string `for:"Basic"`
		}],
		"pins without Name": config.Describe[struct {
			A []string `pins:"true"`
		}],
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if message, _ := recover().(string); !strings.HasPrefix(message, "config field A") {
					t.Errorf("panic: %q", message)
				}
			}()
			describe()
		})
	}
}

func TestDecodeAppliesDefaultsChoicesAndExpressions(t *testing.T) {
	for raw, change := range map[string]func(*plain){
		``:                             func(*plain) {},
		`{"Keep": false, "Codes": []}`: func(c *plain) { c.Keep, c.Codes = false, []int{} },
		`{"strategy": 2, "MaxSize": 2.0, "Rate": 0.5}`: func(c *plain) { c.Strategy, c.MaxSize, c.Rate = "Progressive", 2, 0.5 },
		`{"Auth": "local"}`:                            func(*plain) {},
		`{"Auth": {"Type": "bearer", "Token": 1234}}`:  func(c *plain) { c.Auth = auth{"Bearer", "1234"} },
		`{"MaxSize": "{{ globals.a.n * 2 }}"}`:         func(c *plain) { c.MaxSize = 26 },
		`{"MaxSize": "{{ globals.a.text }}"}`:          func(c *plain) { c.MaxSize = 7 },
		`{"Strategy": "{{ globals.a.strategy }}"}`:     func(c *plain) { c.Strategy = "Progressive" },
		`{"Codes": "{{ globals.a.codes }}"}`:           func(c *plain) { c.Codes = []int{409, 410} },
		`{"Labels": ["n={{ globals.a.n }}"]}`:          func(c *plain) { c.Labels = []string{"n=13"} },
		// A result is data, and is not evaluated again.
		`{"Labels": "{{ globals.a.labels }}"}`: func(c *plain) { c.Labels = []string{"{{ secrets.T }}"} },
	} {
		want := plain{holder: holder{10_000_000}, Strategy: "Fixed", Keep: true, Codes: []int{404}, Auth: auth{Type: "Local"}}
		change(&want)
		if got, err := decode[plain](raw); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v", raw, got, err)
		}
	}
}

func TestDecodeLeavesPerRecordFieldsForLater(t *testing.T) {
	got, err := decode[perRecord](`{"Url": "{{ payload.url }}", "Method": "get", "Headers": {"B": "1", "a": "2"}}`)
	if err != nil {
		t.Fatal(err)
	}
	method, _ := got.Method.Literal()
	status, _ := got.Status.Literal()
	if !got.URL.Reads().Record || method != "GET" || status != 200 || got.Headers[0].Key != "B" || got.Headers[1].Key != "a" {
		t.Errorf("got %+v", got)
	}
}

func TestDecodeNamesTheFieldThatIsWrong(t *testing.T) {
	for raw, want := range map[string]string{
		`{"MaxSize": "{{ globals.a.zero }}"}`:                            "MaxSize: the result of {{ globals.a.zero }}: 0 is out of range",
		`{"MaxSize": "{{ globals.a.n }}"}`:                               "MaxSize: is unlucky",
		`{"MaxSize": "{{ globals.a.missing + 1 }}"}`:                     "MaxSize: ExpressionException",
		`{"Codes": [404, 1]}`:                                            "Codes[1]: 1 is out of range",
		`{"Auth": "Bearer"}`:                                             "Auth.Token: is required",
		`{"Auth": {"Type": "Bearer", "Token": "{{ globals.a.empty }}"}}`: "Auth.Token: is required",
		`{"Auth": "{{ secrets.T }}"}`:                                    "Auth.Type: the result of {{ secrets.T }}: is not valid",
		`{"Other": 1}`:                                                   "Other: unknown key",
	} {
		_, err := decode[plain](raw)
		if _, ok := errors.AsType[flows.Problem](err); !ok || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", raw, err)
		}
	}
}

func TestCheckWaitsForTheDeployIfAPlainFieldHoldsAnExpression(t *testing.T) {
	for raw, want := range map[string]string{
		`{}`:              "",
		`{"MaxSize": 2}`:  "MaxSize: warning: is small",
		`{"MaxSize": 13}`: "MaxSize: is unlucky",
		`{"MaxSize": 13, "Rate": "{{ globals.a.n }}"}`: "",
	} {
		if got := flows.Problems(config.Check[plain](json.RawMessage(raw))).Error(); got != want {
			t.Errorf("%s gives %q", raw, got)
		}
	}
}
