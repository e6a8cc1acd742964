package web

import (
	"fmt"
	"net/http"
	"slices"

	"pinflow/engine/credential"
	"pinflow/engine/expression"
	"pinflow/flows"
	"pinflow/nodes/breaker"
)

type clientConfig struct {
	URL     expression.Text                 `name:"Url" required:"true" secret:"url" example:"https://api.example.com/orders/{{ payload.id }}" help:"The address to call. Values from the record are escaped for you."`
	Method  string                          `default:"POST" choices:"GET,POST,PUT,PATCH,DELETE,HEAD,OPTIONS" help:"GET fetches, POST sends, PUT and PATCH change, DELETE removes."`
	Auth    clientAuth                      `help:"How to sign in to the other system."`
	Headers expression.Map[expression.Text] `secret:"headers" help:"Further headers to send."`
	Body    expression.Value                `help:"What to send. Leave it out to send the payload; GET and HEAD then send nothing."`
	Into    string                          `default:"payload" example:"payload.customer" help:"Where the answer goes: payload replaces the payload, and payload.name or meta.name adds the answer to the record."`

	TimeoutSeconds float64               `default:"30" min:"0.001" max:"86400" help:"How long to wait for the whole answer."`
	RatePerSecond  float64               `default:"0" min:"0" max:"1000000" help:"The most calls a second that the other system allows, retries included. 0 is no limit."`
	AcceptStatus   []int                 `example:"[404]" help:"Status codes that count as success, beside 200 to 299. For a lookup that may find nothing, add 404."`
	NextURL        expression.Expression `name:"NextUrl" example:"meta.responseHeaders.link.next" advanced:"true" help:"For an answer in pages: the address of the next one, or nil after the last. To change only a parameter, write &cursor={{ payload.next }}."`
	MaxPages       int                   `default:"1000" min:"1" max:"1000000" advanced:"true" help:"More pages than this are an error."`
	BadResultWhen  expression.Condition  `example:"payload.ok == false" advanced:"true" help:"For systems that report a refusal inside a successful answer. It sees the record with the answer put at Into."`
	breaker.Config
	MaxResponseBytes int64 `default:"16777216" min:"1" max:"67108864" advanced:"true" help:"The largest answer to take, in bytes."`
}

func (c clientConfig) Check() []flows.Problem {
	problems := append(headerProblems(c.Headers, framingHeaders), c.Auth.problems()...)
	if _, err := parseInto(c.Into); err != nil {
		problems = append(problems, flows.Problem{Field: "Into", Message: err.Error()})
	}
	if slices.ContainsFunc(c.AcceptStatus, func(code int) bool { return code < 200 || code > 599 }) {
		problems = append(problems, flows.Problem{Field: "AcceptStatus", Message: "each status code must be from 200 to 599"})
	}
	if c.RatePerSecond != 0 && c.RatePerSecond < leastRatePerSecond {
		problems = append(problems, flows.Problem{Field: "RatePerSecond", Message: fmt.Sprintf("must be at least %.5f, or 0 for no limit", leastRatePerSecond)})
	}
	address, err := newURLTemplate(c.URL)
	if err != nil {
		return append(problems, flows.Problem{Field: "Url", Message: err.Error()})
	}
	if address.recordHost {
		for _, field := range c.secretFields() {
			problems = append(problems, flows.Problem{Field: field, Message: "a secret cannot be used beside a host that comes from record data, " +
				"which could send it anywhere; type the host into Url with a / after it, or take it from globals or partner"})
		}
	}
	return problems
}

// secretFields names the fields that read a secret, or hold typed text that becomes one when the flow is saved.
func (c *clientConfig) secretFields() (fields []string) {
	note := func(field string, reads flows.Reads, typed bool) {
		if len(reads.Secrets) > 0 || typed && reads.Expressions == 0 {
			fields = append(fields, field)
		}
	}
	note("Url", c.URL.Reads(), false)
	note("NextUrl", c.NextURL.Reads(), false)
	note("Body", c.Body.Reads(), false)
	note("BadResultWhen", c.BadResultWhen.Reads(), false)
	for _, pair := range c.Headers {
		note("Headers."+pair.Key, pair.Value.Reads(), credential.Named(pair.Key))
	}
	auth := &c.Auth
	note("Auth.User", auth.User.Reads(), false)
	note("Auth.TokenUrl", auth.TokenURL.Reads(), false)
	note("Auth.ClientId", auth.ClientID.Reads(), false)
	if field := auth.credential(); field.name != "" {
		note(field.name, field.text.Reads(), true)
	}
	return fields
}

func (c *clientConfig) sendsBody() bool {
	return !c.Body.IsZero() || c.Method != http.MethodGet && c.Method != http.MethodHead
}
